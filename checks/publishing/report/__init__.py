"""Reports: a folder with a PDF, its source and its figures."""
