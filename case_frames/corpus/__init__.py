"""Files to documents: listing a folder, recognising formats, and aligning annotations."""
