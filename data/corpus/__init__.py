"""Our own corpus and the recipe for the bundled models. Run the modules from the `data` folder's parent."""
