"""Checks that each thing that Sortal needs is installed, by using it."""

import platform
import sys
import warnings
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from case_frames.languages import DEFAULT
from case_frames.parsing import ParseCache
from case_frames.pipelines import Choice, current_pipeline, with_pipeline
from prolog import KnowledgeBase, installation
from prolog.errors import SortalError, SortalWarning
from prolog.support.extras import python_remedy
from prolog.support.files import cache_folder
from prolog.swipl import REMEDY as PROLOG_REMEDY
from sorts import WORDNET_VERSION, wordnet

if TYPE_CHECKING:
    from pandas import DataFrame


class Check(NamedTuple):
    part: str
    ok: bool
    found: str
    remedy: str = ""


@with_pipeline
def check_installation(*, pipeline: Choice = None) -> "DataFrame":
    """A row for each part: whether it works, what was found, and how to mend it if it does not."""
    from pandas import DataFrame

    return DataFrame(checks())


def checks() -> list[Check]:
    """The rows of `check_installation`. This works even if pandas is broken."""
    reinstall = "pip", "install", "--force-reinstall"
    # Never by name: Sortal is installed from its own source folder.
    again = f"Go to Sortal's source folder. {python_remedy(*reinstall, '.')}"
    return [
        _check("Python", _python, again),
        _check("SWI-Prolog", _prolog, PROLOG_REMEDY),
        _check("spaCy", _spacy, python_remedy(*reinstall, "spacy>=3.8,<3.9")),
        _check(
            "Language model", _model, python_remedy("spacy", "download", DEFAULT.default_pipeline)
        ),
        _check("WordNet", _wordnet, again),
        _check("Cache", _cache, 'Run: export SORTAL_CACHE="$HOME/sortal-cache"'),
    ]


def _check(part: str, use: Callable[[], str], remedy: str) -> Check:
    try:
        return Check(part, True, use())
    except SortalError as error:
        found = str(SortalError(error.cause, error.file))
        return Check(part, False, found, error.remedy or remedy)
    except Exception as error:  # A broken library can raise anything, and the other checks go on.
        return Check(part, False, f"{type(error).__name__}: {error}", remedy)


def _python() -> str:
    import pandas

    return f"{platform.python_version()} with pandas {pandas.__version__}, at {sys.executable}"


def _prolog() -> str:
    found = installation()
    with KnowledgeBase() as knowledge:
        if not knowledge.holds("true") or knowledge.holds("fail"):
            raise SortalError("it gives wrong answers", found.path)
    return f"{found.version} at {found.path}, answers queries"


def _spacy() -> str:
    from spacy.about import __version__

    return __version__


def _model() -> str:
    pipeline = current_pipeline()
    version = pipeline.label
    # Not through `parse`, which would answer from the cache without loading the model.
    words = pipeline.parser().parse("The cat chased a mouse.")
    if [word.lemma for word in words if word.dep == "ROOT"] != ["chase"]:
        raise SortalError(f"{version} cannot find the verb of a simple sentence")
    return f"{version}, parses a sentence"


def _wordnet() -> str:
    hierarchy = wordnet()
    if not hierarchy.subsumes("animal", "dog"):
        raise SortalError("its hierarchy is damaged")
    return f"{WORDNET_VERSION}, {len(hierarchy.links):,} sorts"


def _cache() -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("error", SortalWarning)  # A cache that fails only warns.
        try:
            with closing(ParseCache("doctor")) as cache:
                cache.put("", ())
        except SortalWarning as warning:
            raise SortalError(str(warning)) from warning
    return f"{cache_folder()}, writable"
