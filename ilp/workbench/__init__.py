"""The workbench, which serves a folder to a browser: one package for each page, and `shell`."""
