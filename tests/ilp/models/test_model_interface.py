"""Only the modules that implement the kinds of model know them apart."""

import ast
import pickle
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Annotation, Document
from ilp.models.load_model import EmptyModel, parse_any_model
from ilp.models.model import Applied, Model
from ilp.tagging import Tagger
from prolog.errors import SortalError

ROOT = Path(ilp.__file__).parent
KINDS = [*Model.__subclasses__(), *Applied.__subclasses__()]
NAMES = {"RuleSet", *(kind.__name__ for kind in KINDS)}
EDITOR = ROOT / "workbench" / "rules"  # It highlights a text, which may be no model yet.
DOCUMENT = Document("a", "Acme bought Bolt.", (Annotation(0, 4, "buyer"),))


def kind_tests(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, kinds]) | ast.MatchClass(
                kinds
            ):
                if NAMES.intersection(getattr(part, "id", "") for part in ast.walk(kinds)):
                    yield node
            case ast.Call(ast.Name("type" | "hasattr" | "getattr"), [subject, *_]):
                if ast.unparse(subject).endswith(("model", "application", "applied")):
                    yield node
            case ast.Compare(left) if ast.unparse(left).endswith(
                ("model.suffix", "model.language")
            ):
                yield node


def test_nothing_outside_models_asks_which_kind_of_model_it_has():
    assert EmptyModel in KINDS
    found = []
    for path in {*ROOT.rglob("*.py")} - {*(ROOT / "models").rglob("*.py")}:
        text = path.read_text(encoding="utf-8")
        if "model" in text.lower():
            found += (f"{path.name}: {ast.unparse(node)}" for node in kind_tests(ast.parse(text)))
        if path.parent != EDITOR and "is_dial(" in text:
            found.append(f"{path.name}: is_dial")
    assert not found


@pytest.mark.parametrize(
    "code",
    [
        "isinstance(x, RuleModel | PatternModel)",
        "match x:\n case TaggerModel(): pass",
        "hasattr(job.model, 'base')",
        "{1: 2}[type(model)]",
        "model.suffix == '.dial'",
    ],
)
def test_each_way_of_asking_is_noticed(code):
    assert list(kind_tests(ast.parse(code)))


def tagger():
    trained = Tagger()
    for _ in range(3):
        trained.update(DOCUMENT, ["buyer"])
    return ilp.load_model(trained)


@pytest.mark.parametrize(
    "make",
    [
        lambda: parse_any_model("buyer(Doc, X) :- token(Doc, X), word(X, acme).", "a.pl"),
        lambda: parse_any_model('Deal(buyer) :- "Acme" -> buyer;', "a.dial"),
        tagger,
    ],
)
def test_a_loader_builds_the_same_model_in_another_process(make):
    model = make()
    again = pickle.loads(pickle.dumps(model.loader()))(model.file)
    assert again.text == model.text
    assert ilp.extract(again, [DOCUMENT]).text.tolist() == ["Acme"]


def test_rules_cannot_be_given_as_facts():
    rules = parse_any_model('Deal(buyer) :- "Acme" -> buyer;', "a.dial")
    with pytest.raises(SortalError, match="only a tagger can be given as facts"):
        ilp.extract(rules, [DOCUMENT], facts=rules)
