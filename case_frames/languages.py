"""Chooses the language. This is the only module that imports a language's package."""

from case_frames.english.language import English
from case_frames.language import Language
from prolog.errors import Place, SortalError

DEFAULT: Language = English()
LANGUAGES = {language.code: language for language in (DEFAULT,)}


def language_of(code: str, file: Place = None, line: int | None = None) -> Language:
    """The language with this code, such as that of `Analysis.language`."""
    if code not in LANGUAGES:
        names = " and ".join(language.name for language in LANGUAGES.values())
        raise SortalError(
            f"Sortal analyses only {names}, and not the language {code:.20}", file, line
        )
    return LANGUAGES[code]
