"""All that knows English: parsing, names, coreference, arguments, modality and word lists."""
