"""The facts by which a model declares its relations and merged templates, read and written."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from ilp.models.features.tuples import MOST_SLOTS, Pool, TupleShape
from ilp.models.rule_set import Linking
from prolog.errors import SortalError, suggestion
from prolog.terms import Compound, Term, compound

LONGEST_REACH = 1_000_000
RECORD_FORMS = {
    "sortal_relation": f"sortal_relation(Name, [2 to {MOST_SLOTS} different slots], Predicate, "
    "a threshold from 0 to 1)",
    "sortal_tuples": "sortal_tuples(Relation, [filled(Slots) or annotation(Labels), for each "
    "slot], Sentences)",
    "sortal_merge": "sortal_merge([different slots], Predicate, a threshold from 0 to 1)",
    "sortal_record": "sortal_record(Template, Predicate)",
}


def declarations(linking: Linking) -> Iterator[Term]:
    rest = linking.slots, linking.predicate, linking.threshold
    if linking.kind == "record":
        yield compound("sortal_record", linking.name, linking.predicate)
    elif linking.kind == "merge":
        yield compound("sortal_merge", *rest)
    else:
        yield compound("sortal_relation", linking.name, *rest)
    if linking.shape is not None:
        pools = tuple(compound(pool.source, pool.labels) for pool in linking.shape.pools)
        yield compound("sortal_tuples", linking.name, pools, linking.shape.reach)


@dataclass
class RecordReader:
    file: str
    found: dict[str | None, tuple[Linking, int]] = field(default_factory=dict)  # By template.
    shapes: dict[str, tuple[TupleShape, int]] = field(default_factory=dict)

    def declare(self, fact: Term, line: int) -> bool:
        """Whether this is a valid declaration."""
        match fact:
            case Compound("sortal_relation", (str(name), slots, str(head), int() | float() as t)):
                linking = Linking("relation", name, head, _names(slots), t)
                return 2 <= linking.arity <= MOST_SLOTS and self._add(name, linking, line)
            case Compound("sortal_merge", (slots, str(head), int() | float() as t)):
                linking = Linking("merge", head, head, _names(slots), t)
                return bool(linking.slots) and self._add(None, linking, line)
            case Compound("sortal_record", (str(name), str(head))):
                return self._add(name, Linking("record", name, head), line)
            case Compound("sortal_tuples", (str(name), tuple(terms), int(reach))):
                pools = tuple(filter(None, map(_pool, terms)))
                self.shapes[name] = TupleShape(pools, reach), line
                return len(pools) == len(terms) and 0 <= reach <= LONGEST_REACH
        return False

    def _add(self, name: str | None, linking: Linking, line: int) -> bool:
        if name in self.found:
            what = "sortal_merge" if name is None else f"the template {name}"
            raise SortalError(f"{what} is declared twice", self.file, line, "Keep one.")
        self.found[name] = linking, line
        return 0 <= linking.threshold <= 1

    def linkings(self, slots: Collection[str]) -> Iterator[Linking]:
        """Those declared, once all that they name is known to exist."""
        for name, (shape, line) in self.shapes.items():
            if name not in self.found or len(self.found[name][0].slots) != len(shape.pools):
                cause = f"there is no relation {name} with {len(shape.pools)} slots"
                raise SortalError(cause, self.file, line, "Make this agree with sortal_relation.")
            filled = [s for pool in shape.pools if pool.source == "filled" for s in pool.labels]
            self._check_slots(filled, slots, line)
        for key, (linking, line) in self.found.items():
            if linking.kind == "merge":
                self._check_slots(linking.slots, slots, line)
            elif linking.kind == "record" and None not in self.found:
                cause = f"nothing merges fills into the records of {linking.name}"
                raise SortalError(cause, self.file, line, f"Add {RECORD_FORMS['sortal_merge']}.")
            yield replace(linking, shape=self.shapes[key][0]) if key in self.shapes else linking

    def _check_slots(self, used: Collection[str], slots: Collection[str], line: int) -> None:
        for slot in used:
            if slot not in slots:
                remedy = suggestion(slot, slots) or "Declare it with a slot/4 fact."
                raise SortalError(f"{slot} is not a slot of this model", self.file, line, remedy)


def _names(term: Term) -> tuple[str, ...]:
    """The atoms of a list of different atoms. Anything else has none."""
    items = term if isinstance(term, tuple) else ()
    names = tuple(dict.fromkeys(item for item in items if isinstance(item, str)))
    return names if len(names) == len(items) else ()


def _pool(term: Term) -> Pool | None:
    match term:
        case Compound("filled" | "annotation" as source, (labels,)) if _names(labels):
            return Pool(source, _names(labels))
    return None
