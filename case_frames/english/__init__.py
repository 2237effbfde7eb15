"""All that knows English: its parser, names, arguments, tense and word lists."""
