"""The model folder and the one extraction path. Nothing here needs torch."""
