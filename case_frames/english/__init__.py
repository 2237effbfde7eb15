"""All that knows English: parsing, names, coreference, arguments, polarity and word lists."""
