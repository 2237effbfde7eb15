"""Whether a text is clearly in another language than English, by its script and function words.

The check errs towards English: a short text, a mixed one and a list of names all pass.
"""

import re
from collections import Counter

from case_frames.documents import Document
from prolog.errors import SortalError

_FUNCTION_WORDS = {
    "German": "aber als auch auf aus bei das dass dem die durch ein eine einem einen einer er es "
    "für haben hat ich ist mit nach nicht noch oder sich sie sind über um und vom werden wie wir "
    "wird wurde zum zur",
    "Dutch": "aan als bij dat deze die door een en er geen hebben heeft het hij ik maar met naar "
    "niet nog om ook uit voor werd wij wordt zijn",
    "French": "à au aux avec ce ces cette dans elle en est et été il ils je leur mais ne nous ont "
    "par pas pour que qui sa se ses son sont sur un une vous était",
    "Spanish": "como con cuando en era es esta este está fue ha han lo muy más para pero por que "
    "se sin sobre son su sus también un una",
    "Portuguese": "ao aos com como ela ele em era está foi mais mas na nas nos não os para pela "
    "pelo por que se seu sua são também um uma é",
    "Italian": "alla anche che con era gli ha hanno il ma nel nella non per più questo si sono "
    "stato sua suo sul un una è",
    "Swedish, Danish or Norwegian": "att av ble blev det efter en er ett fra från för han har hun "
    "ikke inte jeg med och og om på sig som til var är",
    "Polish or Czech": "ale był była byl byla dla jak jako jest jsou już který która który nie "
    "od oraz po pro przez se się tak w z za ze że že",
}
# These count towards a language, but cannot settle it, since lists of names are full of them.
_PARTICLES = "al da das de del della den der des di do dos du e el la las le les los van von y zu"
_ENGLISH_WORDS = (
    "about and be been but could from his how it its not of our said she that the their there "
    "they this were what when which who with would you your"
)
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
_OWN = {name: frozenset(words.split()) for name, words in _FUNCTION_WORDS.items()}
_SHARED = frozenset(_PARTICLES.split())

_WORD = re.compile(r"(?<![\w@#/.'’-])[^\W\d_]++(?![\w@/-]|\.\w)")  # Not a part of an address.
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff\uff21-\uff5a]")
_ALPHABETIC = re.compile(r"(?=[^\W\d_])[\u0370-\u1cff\u1f00-\u1fff]")
_SYLLABIC = re.compile(r"[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # Each is worth three letters.
_SAMPLE = 2000  # Characters, from the start, the middle and the end.
_FEWEST_LETTERS, _FEWEST_WORDS = 45, 12


def is_english(document: Document, errors: list[SortalError]) -> bool:
    """Whether it may be English. If not, the refusal is added to `errors`."""
    if evidence := _other_language(document.text):
        cause = f"this text is not English, the only language that Sortal analyses: {evidence}"
        errors.append(SortalError(cause, document.place))
    return not evidence


def _other_language(text: str) -> str | None:
    if 1000 * text.count(" the ") > len(text):  # Most English texts need no more than this.
        return None
    if len(text) > 3 * _SAMPLE:
        text = " ".join((text[:_SAMPLE], text[len(text) // 2 :][:_SAMPLE], text[-_SAMPLE:]))
    words = _WORD.findall(text)
    english = sum(word.lower() in _ENGLISH for word in words)
    if not text.isascii():
        letters = len(_ALPHABETIC.findall(text)) + 3 * len(_SYLLABIC.findall(text))
        if letters >= max(_FEWEST_LETTERS, 4 * len(_LATIN.findall(text)), 200 * english):
            return "it is not in the Latin alphabet"
    if len(words) < _FEWEST_WORDS:
        return None
    counts = Counter(filter(str.islower, words))  # With a capital, it may be a name or a code.
    for language in sorted(_OWN, key=lambda name: -sum(counts[word] for word in _OWN[name])):
        own, shared = counts.keys() & _OWN[language], counts.keys() & _SHARED
        found = sum(counts[word] for word in own | shared)
        if len(own) >= 2 and len(own | shared) >= 3 and found >= max(len(words) / 6, 15 * english):
            return f"it looks like {language}"
    return None
