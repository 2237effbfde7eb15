"""A model as it is sent to workers: its text, the files that it imports and its plug-ins."""

import pickle
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from case_frames.knowledge import Knowledge
from ilp.extraction.model import Model, RuleModel
from ilp.extraction.model_checking import imported_clauses
from ilp.extraction.model_reading import parse_any_model
from ilp.extraction.pattern_model import PatternModel
from ilp.patterns import RuleBase, parse_rules
from ilp.patterns.plugins import REGISTERED, Function
from prolog.digests import digest, files_digest
from prolog.errors import SortalError
from prolog.file_bundle import FileBundle, whole_path
from prolog.files import files_read
from prolog.reading import read_program

Tool = Model | Knowledge  # What is applied to documents. Knowledge alone analyses them.


_unpacked: dict[str, tuple[Tool, Model | None]] = {}  # In a worker: the latest job's models.


@dataclass(frozen=True)
class SerializedModel:
    source: Knowledge | tuple[str, str]  # Or a model's text and file.
    imports: dict[str, str] | None = None  # Of DIAL rules, as they were when those were loaded.
    plugins: bytes = b""
    tagger: str | None = None  # The text of a tagger whose fills the model reads as annotations.
    bundle: FileBundle | None = None
    key: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(cls, tool: Tool, tagger: Model | None, with_files: bool) -> "SerializedModel":
        text = tagger.text if tagger else None
        if isinstance(tool, Knowledge):
            return cls(replace(tool), tagger=text)  # Without the hierarchy that it has built.
        imports = dict(tool.base.files.texts) if isinstance(tool, PatternModel) else None
        bundle = FileBundle.of(prolog_files(tool)) if with_files else None
        file = whole_path(tool.file) if with_files else tool.file
        return cls((tool.text, file), imports, _pickled_plugins(tool), text, bundle)

    def unpacked(self) -> tuple[Tool, Model | None]:
        """The model and its tagger. A worker reads them once for all of a job's batches."""
        if self.key not in _unpacked:
            _unpacked.clear()
            root = self.bundle.unpack() if self.bundle else ""
            with warnings.catch_warnings(action="ignore"):  # The caller has had them.
                self._register()
                tagger = parse_any_model(self.tagger, "<tagger>") if self.tagger else None
                _unpacked[self.key] = self._tool(root), tagger
        return _unpacked[self.key]

    def _register(self) -> None:
        try:
            REGISTERED.update(pickle.loads(self.plugins) if self.plugins else {})
        except Exception as error:
            cause = f"a worker cannot load the plug-ins: {type(error).__name__}: {error}"
            raise SortalError(cause, remedy="Install what they import on each machine.") from error

    def _tool(self, root: str) -> Tool:
        if isinstance(self.source, Knowledge):
            return self.source
        text, file = self.source[0], root + self.source[1]
        if root:  # Imports may start with `..`.
            Path(file).parent.mkdir(parents=True, exist_ok=True)
        if self.imports is None:
            return parse_any_model(text, file)
        rules = parse_rules(text, file, self.imports)
        return PatternModel(text, file, rules, rules.files.knowledge)


def fingerprint(tool: Tool) -> str:
    """Equal for two tools only if they, their imports and their plug-ins' sources are equal."""
    if isinstance(tool, Knowledge):
        return digest([[text for text, _ in part] for part in (tool.sorts, tool.valency)])
    imports = tool.base.files.texts if isinstance(tool, PatternModel) else {}
    plugins = {name: _source_digest(function) for name, function in _plugins(tool).items()}
    return digest([tool.text, imports, files_digest(prolog_files(tool)), plugins])


def is_bound_here(tool: Tool) -> bool:
    """Whether its plug-ins have effects, which the caller may wait to see, or cannot travel."""
    if (rules := _rule_base(tool)) is None or not rules.scope.required:
        return False
    effects = (effect.call.value for rule in rules.all_rules() for effect in rule.effects)
    if not rules.scope.required.keys().isdisjoint(effects):
        return True
    with suppress(SortalError):
        _pickled_plugins(tool)
        return False
    return True


def prolog_files(model: Model) -> list[Path]:
    """The files that SWI-Prolog will open when it loads the model."""
    with files_read() as paths, warnings.catch_warnings(action="ignore"):
        if isinstance(model, PatternModel):
            for text, file, _ in model.base.files.prolog:
                list(imported_clauses(read_program(text, file), file))
        elif isinstance(model, RuleModel):
            parse_any_model(model.text, model.file)
    return paths


def _rule_base(tool: Tool) -> RuleBase | None:
    if isinstance(tool, RuleModel):
        return tool.annotator
    return tool.base if isinstance(tool, PatternModel) else None


def _plugins(tool: Tool) -> dict[str, Function]:
    required = rules.scope.required if (rules := _rule_base(tool)) else {}
    return {name: REGISTERED[name] for name in required if name in REGISTERED}


def _pickled_plugins(tool: Tool) -> bytes:
    """A function from a script, a notebook or --plugin goes whole, with the values that it uses."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(_plugins(tool)))
    except (pickle.PicklingError, TypeError, ValueError) as error:
        remedy = "Open files and connections inside the function, or use --jobs 1."
        raise SortalError(f"a plug-in cannot be sent to workers: {error}", remedy=remedy) from error


def _source_digest(function: Function) -> str:
    """Of the file that defines it. One typed at a prompt has no source to trust, and so is new."""
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    if code is None or not Path(code.co_filename).is_file():
        return uuid4().hex
    return files_digest([Path(code.co_filename)])
