"""The text that adds some DIAL rules, and all that they need, to another DIAL file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from ilp.patterns import (
    Edit,
    Node,
    RuleBase,
    apply,
    parse_rules,
    quote,
)
from ilp.patterns.syntax.imports import Statement

_NAMING = ("name", "call", "feature", "variable", "head", "class", "setting")


def dial_addition(
    base: RuleBase, labels: Sequence[str], text: str, file: str
) -> tuple[list[str], list[str]]:
    """The `RuleCopier` for DIAL. A helper is renamed if the file has another of its name."""
    own = parse_rules(text, file)
    rules = [rule for rule in base.all_rules() if rule.label in labels]
    predicates = list(dict.fromkeys(rule.predicate for rule in rules))
    chosen = [each for each in base.statements if each.node in {rule.node for rule in rules}]
    names: dict[str, str] = {}
    helpers: dict[str, None] = {}

    def written(statement: Statement) -> str:
        return _written(statement, names, Path(base.tree.source.file).parent, Path(file).parent)

    for name in reversed(_needed(base, chosen, predicates)):
        for names[name] in (f"{name}{n}" if n > 1 else name for n in count(1)):
            texts = [written(each) for each in _about(base, name)]
            there = [_written(each, {}, Path(), Path()) for each in _about(own, names[name])]
            if there == texts or not (there or (names[name] != name and _about(base, names[name]))):
                break
        helpers |= dict.fromkeys([] if there else texts)
    present = {_unlabelled(_written(each, {}, Path(), Path()), each) for each in own.statements}
    used, blocks, added = {rule.label for rule in own.all_rules()}, [], []
    for rule in rules:
        statement = next(each for each in chosen if each.node is rule.node)
        if (bare := _unlabelled(written(statement), statement)) not in present:
            free = (rule.label, *(f"{rule.predicate}_{n + 1}" for n in range(len(used) + 1)))
            used.add(label := next(each for each in free if each not in used))
            opening = "".join(f"{_opening(b, names)} {{ " for b in statement.blocks)
            blocks.append(f"{opening}{label}: {bare[len(opening) :]}")
            added.append(label)
    declared = [*_imports(base, own, file), *_declarations(base, own, predicates)]
    return list(filter(None, ["\n".join(declared), *blocks, "\n".join(helpers)])), added


def _subjects(node: Node) -> Iterator[str]:
    """The names that a statement defines, or says something about."""
    if node.kind == "rule":
        yield node.children[0].value
        for call in node.children[2].walk() if len(node.children) > 2 else ():
            if call.kind == "call" and call.value in ("Mark", "Score", "Set") and call.children:
                yield call.children[0].value
    elif node.kind == "declaration":
        parts = node.children[0].children
        yield from (part.value for part in parts[: None if node.value == "require" else 1])
    elif node.kind != "block":
        yield node.value


def _about(base: RuleBase, name: str) -> list[Statement]:
    """The statements about a name. Its template is left out, or a helper would be extracted."""
    found = (each for each in base.statements if name in _subjects(each.node))
    return [
        each for each in found if (each.node.kind, each.node.value) != ("declaration", "template")
    ]


def _needed(base: RuleBase, chosen: Sequence[Statement], predicates: Sequence[str]) -> list[str]:
    defined = {name for each in base.statements for name in _subjects(each.node)}
    found: dict[str, None] = {}
    pending = list(chosen)
    for statement in pending:
        body = statement.node.children[statement.node.kind == "rule" :]
        for part in (*body, *(block.children[0] for block in statement.blocks)):
            for node in part.walk():
                name = node.value.lstrip("@")
                if node.kind in _NAMING and name in defined and name not in (*found, *predicates):
                    found[name] = None
                    pending += _about(base, name)
    return list(found)


def _renamed(root: Node, names: Mapping[str, str], more: Sequence[Edit] = ()) -> str:
    edits = list(more)
    for node in root.walk():
        if node.kind in _NAMING and (name := node.value.lstrip("@")) in names:
            start = node.start + node.text.index(name)
            edits.append(Edit(start, start + len(name), names[name]))
    moved = (Edit(start - root.start, end - root.start, text) for start, end, text in edits)
    return apply(root.source.text[root.start : root.stop], moved)


def _opening(block: Node, names: Mapping[str, str]) -> str:
    return f"{block.value} {_renamed(block.children[0], names)}"


def _written(statement: Statement, names: Mapping[str, str], source: Path, target: Path) -> str:
    """A statement's text inside its blocks, with word lists named from the target's folder."""
    node, folder = statement.node, (source / statement.key).parent if statement.key else source
    lists = [part.children[0] for part in node.children if node.kind == "class" and part.children]
    paths = [Edit(n.start, n.end, _relative(folder / n.value, target)) for n in lists]
    opening = "".join(f"{_opening(block, names)} {{ " for block in statement.blocks)
    return opening + _renamed(node, names, paths) + " }" * len(statement.blocks)


def _unlabelled(text: str, statement: Statement) -> str:
    node = statement.node
    if node.kind != "rule":
        return text
    return text.replace(node.source.text[node.start : node.children[0].start], "", 1)


def _relative(path: Path, folder: Path) -> str:
    return quote(Path(os.path.relpath(path, folder)).as_posix())


def _imports(base: RuleBase, own: RuleBase, file: str) -> Iterator[str]:
    """Imports of the model's Prolog, sorts and valency files. Imported DIAL rules are copied."""
    folder = Path(base.tree.source.file).parent
    for key in base.files.resources:
        if base.files.texts[key] not in own.files.texts.values():
            yield f"import {_relative(folder / key, Path(file).parent)};"


def _declarations(base: RuleBase, own: RuleBase, predicates: Sequence[str]) -> Iterator[str]:
    """Templates and overlap policies. A file with any template extracts only what has one."""
    new = [name for name in predicates if name not in own.scope.templates]
    if own.scope.templates or any(name in base.scope.templates for name in new):
        outputs = ({} if own.scope.templates else own.outputs) | {n: base.outputs[n] for n in new}
        for name, slots in outputs.items():
            bare = 0 in (own.scope.arities.get(name), base.scope.arities.get(name))
            yield f"template {name};" if bare else f"template {name}({', '.join(slots)});"
    for name in predicates:
        if name not in own.rules and base.scope.policy(name) != own.scope.policy(name):
            yield f"overlap {name} {base.scope.policy(name)};"
