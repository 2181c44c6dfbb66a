"""Data frames, the server, spaCy and Spark."""
