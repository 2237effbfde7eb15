"""The record of an experiment, from which it can be run again."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ilp.studies.plans import Plan, PlanFile, read_plan
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_text
from prolog.support.output_guard import Kind

NAME = "manifest.json"
VERSION = 1
_FIELDS = {"plan": str, "folder": str, "paths": dict, "fingerprints": dict}


def _has_results(folder: Path) -> bool:
    visible = any(folder.glob("[!.]*"))
    return not visible or '"sortal_manifest"' in read_text(folder / NAME)


RESULTS = Kind("results", _has_results, folder=True)


def write_manifest(plan: Plan, folder: Path) -> None:
    """Paths are relative to the manifest, so that a project can move with its results."""
    source, here = plan.source, folder.resolve()
    manifest = {
        "sortal_manifest": VERSION,
        "plan": source.text,
        "folder": os.path.relpath(source.folder, here),
        "paths": {name: os.path.relpath(path, here) for name, path in source.paths.items()},
        "fingerprints": plan.fingerprints,
    }
    write_text(folder / NAME, json.dumps(manifest, indent=2) + "\n")


def load_plan(file: Path, paths: Mapping[str, FilePath]) -> Plan:
    """The plan in a TOML file or in a manifest. What has changed since a manifest is a warning."""
    text, here = read_text(file), file.resolve().parent
    given = {name: str(Path(path).expanduser().resolve()) for name, path in paths.items()}
    if not text.lstrip().startswith("{"):
        return read_plan(PlanFile(text, file, here, given))
    manifest = _parsed(text, file)
    recorded = {name: str((here / str(path)).resolve()) for name, path in manifest["paths"].items()}
    folder = (here / manifest["folder"]).resolve()
    plan = read_plan(PlanFile(manifest["plan"], file, folder, recorded | given))
    then, now = manifest["fingerprints"], plan.fingerprints
    if changed := [name for name in then | now if then.get(name) != now.get(name)]:
        warn(f"results may differ, as these have changed: {'; '.join(changed)}", file)
    return plan


def _parsed(text: str, file: Path) -> dict[str, Any]:
    remedy = f"Give a TOML plan, or the {NAME} of an experiment."
    try:
        manifest: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SortalError(f"this is not a manifest: {error}", file, remedy=remedy) from error
    if (version := manifest.get("sortal_manifest", VERSION)) != VERSION:
        cause = f"this manifest has version {version}, and this Sortal knows only {VERSION}"
        raise SortalError(cause, file, remedy="Upgrade Sortal.")
    for name, kind in (_FIELDS | {"sortal_manifest": int}).items():
        if not isinstance(manifest.get(name), kind):
            raise SortalError(f"this is not a manifest: it has no {name}", file, remedy=remedy)
    return manifest
