"""One module for each file format, and the one way in which files are written."""
