"""The flat groups of words and the kinds of clause that the graphs of a corpus count."""

from case_frames.semantics.structures import Word

_KINDS = {
    **dict.fromkeys(("det", "adj", "num", "noun", "propn", "pron", "sym"), "np"),
    **dict.fromkeys(("aux", "part", "adv", "verb"), "vp"),
    **dict.fromkeys(("cconj", "sconj"), "conjunction"),
    "adp": "pp",
    "punct": "punctuation",
}
CLAUSE_KINDS = {
    "ccomp": "complement",
    "csubj": "subject",
    "xcomp": "infinitive",
    "advcl": "adverbial",
    "relcl": "relative",
    "acl": "attributive",
    "conj": "coordinate",
}


def constituent_kind(word: Word) -> str:
    if word.tag == "POS" or word.dep in ("amod", "compound", "quantmod"):
        return "np"
    return "vp" if word.dep == "prt" else _KINDS.get(word.pos.lower(), "other")


def opens_constituent(word: Word, before: Word) -> bool:
    return word.pos in ("DET", "PRON") or word.tag == "TO" or before.tag == "PRP"
