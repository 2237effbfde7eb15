"""Files to documents: listing a folder, recognising formats, and reading and writing each."""
