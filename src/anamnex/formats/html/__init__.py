"""The view of a note, for a file, a notebook and the server's page."""
