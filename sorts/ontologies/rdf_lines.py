"""The lines on which a well-formed RDF file describes things. RDF parsers do not keep them.

In a description of a blank node, such as a list of disjoint classes, the first node with an IRI
stands for the subject.
"""

import re
from contextlib import suppress
from urllib.parse import urljoin
from xml.parsers import expat

from sorts.ontologies.triples import RDF, VOCABULARIES, Lines

_XML_BASE = "http://www.w3.org/XML/1998/namespacebase"
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:").match
_TURTLE = re.compile(
    r"""
    \#.* | "{3}(?:[^\\]|\\.)*?"{3} | '{3}(?:[^\\]|\\.)*?'{3}
    | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+'
    | (?i:@?prefix)\s+(?P<prefix>[^\s:]*):\s*<(?P<namespace>[^>]*)>
    | (?i:@?base)\s*<(?P<base>[^>]*)>
    | <(?P<iri>[^>]*)>
    | (?P<name>(?:\w[\w.-]*+)?:(?:[\w:%-]|\\.|\.+(?=[\w:%-]))*+)
    | \w[\w-]*+ | \.[0-9] | (?P<end>\.) | (?P<blank>\[)
    """,
    re.VERBOSE,
)


def turtle_lines(text: str, base: str) -> Lines:
    lines: Lines = {}
    prefixes: dict[str, str] = {}
    subject, is_blank, line, counted = None, False, 1, 0
    for token in _TURTLE.finditer(text):
        match token.lastgroup:
            case "namespace":
                prefixes[token["prefix"]] = _resolved(token["namespace"], base)
            case "base":
                base = _resolved(token["base"], base)
            case "end":
                subject, is_blank = None, False
            case "blank":
                is_blank = True
            case "iri" | "name" as kind:
                prefix, _, local = token[0].replace("\\", "").partition(":")
                if kind == "name" and prefix not in prefixes:
                    is_blank = True
                    continue
                iri = _resolved(token["iri"], base) if kind == "iri" else prefixes[prefix] + local
                line, counted = line + text.count("\n", counted, token.start()), token.start()
                if subject is not None:
                    lines.setdefault((subject, iri), line)
                elif not is_blank:
                    lines.setdefault(subject := iri, line)
                elif not iri.startswith(VOCABULARIES):
                    subject = iri
    return lines


def xml_lines(text: str, base: str) -> Lines:
    lines: Lines = {}
    parser = expat.ParserCreate(namespace_separator="")
    bases, subjects = [base], [""]

    def start(tag: str, attributes: dict[str, str]) -> None:
        own_base = attributes.get(_XML_BASE)
        bases.append(bases[-1] if own_base is None else _resolved(own_base, bases[-1]))
        line, subject = parser.CurrentLineNumber, subjects[-1]
        about = attributes.get(RDF + "about")
        if RDF + "ID" in attributes:
            about = "#" + attributes[RDF + "ID"]
        named = attributes.get(RDF + "resource", about)
        iri = None if named is None else _resolved(named, bases[-1])
        if subject:
            lines.setdefault((subject, iri or tag), line)
        if iri and about is not None:
            if len(subjects) <= 2 or (iri not in lines and RDF + "ID" in attributes):
                lines[iri] = line
            lines.setdefault(iri, line)
            lines.setdefault((iri, tag), line)
            if not subject and len(subjects) > 2:
                subjects[2:] = [iri] * (len(subjects) - 2)
            subject = iri
        subjects.append(subject)

    def end(_: str) -> None:
        del bases[-1], subjects[-1]

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.Parse(text, True)
    return lines


def _resolved(reference: str, base: str) -> str:
    if _ABSOLUTE(reference):
        return reference
    if not reference or reference.startswith("#"):
        return base.partition("#")[0] + reference
    with suppress(ValueError):
        return urljoin(base, reference) + ("#" if reference.endswith("#") else "")
    return reference
