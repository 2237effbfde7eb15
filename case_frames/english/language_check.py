"""Whether a text is clearly in another language than English, by its script and function words.

The check errs towards English: a short text, a mixed one and a list of names all pass.
"""

import re
from collections import Counter

from case_frames.english.word_lists import word_list, word_table

_ENGLISH = word_list("languages.english")
_OTHERS = {name: set(words.split()) for name, words in word_table("languages.others").items()}
_PARTICLES = word_list("languages.particles")

_WORD = re.compile(r"(?<![\w@#/.'’-])[^\W\d_]++(?![\w@/-]|\.\w)")  # Not a part of an address.
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff\uff21-\uff5a]")
_ALPHABETIC = re.compile(r"(?=[^\W\d_])[\u0370-\u1cff\u1f00-\u1fff]")
_SYLLABIC = re.compile(r"[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # Each is worth three letters.
_SAMPLE = 2000  # Characters, from the start, the middle and the end.
_FEWEST_LETTERS, _FEWEST_WORDS = 45, 12


def other_language(text: str) -> str | None:
    if 1000 * text.count(" the ") > len(text):  # This settles most English texts.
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
    for language in sorted(_OTHERS, key=lambda name: -sum(counts[word] for word in _OTHERS[name])):
        own, shared = counts.keys() & _OTHERS[language], counts.keys() & _PARTICLES
        found = sum(counts[word] for word in own | shared)
        if len(own) >= 2 and len(own | shared) >= 3 and found >= max(len(words) / 6, 15 * english):
            return f"it looks like {language}"
    return None
