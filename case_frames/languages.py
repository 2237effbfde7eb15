"""Chooses the language. This is the only module that imports a language's package."""

from case_frames.english.language import English
from case_frames.language import Language
from prolog.errors import SortalError

DEFAULT: Language = English()
LANGUAGES = {language.code: language for language in (DEFAULT,)}


def language_of(code: str) -> Language:
    """The language with this code, such as that of `Analysis.language`."""
    if code not in LANGUAGES:
        names = " and ".join(language.name for language in LANGUAGES.values())
        raise SortalError(f"Sortal analyses only {names}, and not the language {code}")
    return LANGUAGES[code]
