"""One run, in a new process of its own. Failure is an outcome like any other."""

import subprocess
import tempfile
import traceback
import warnings
from concurrent.futures import Future
from pathlib import Path

from case_frames.parsing import parse
from ilp.studies.datasets import opened
from ilp.studies.peers import last_lines
from ilp.studies.runs import Outcome, Run
from ilp.studies.trials import trial
from prolog.errors import SortalError
from prolog.parallel.children import Overran, WorkerDied
from prolog.parallel.file_bundle import FileBundle, with_original_paths


def perform(run: Run, bundle: FileBundle | None) -> Outcome:
    """With a bundle, the run reads its files from that."""
    if bundle is not None:
        from ilp.studies.run_files import moved

        run = moved(run, bundle.unpack())
    with warnings.catch_warnings(record=True) as caught:
        outcome = _tried(run, parsed=bundle is None)
    outcome["message"] = with_original_paths(outcome["message"])
    said = (with_original_paths(str(warning.message)) for warning in caught)
    return outcome | {"warnings": list(dict.fromkeys(said))}


def outcome_of(run: Run, future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Overran:
        return {"status": "timeout", "message": f"killed after {run.kill_after:g} s (kill_after)"}
    except WorkerDied as death:
        how, output = death.args
        return {"status": "crash", "message": f"{how}: {last_lines(output)}"}


def parse_ahead(run: Run) -> None:
    """Fill the cache of parses, so that no run's time includes what the others use."""
    if run.dataset.kind == "corpora" and ":" not in run.spec.use:
        with opened(run.dataset) as examples:
            for documents in (*examples.strata, *(examples.test or ())):
                parse(documents)


def _tried(run: Run, parsed: bool) -> Outcome:
    try:
        if not parsed:
            parse_ahead(run)
        return {"status": "ok", "message": ""} | trial(run, Path(tempfile.mkdtemp()))
    except subprocess.TimeoutExpired as error:
        return {"status": "timeout", "message": f"killed after {error.timeout:g} s (timeout)"}
    except SortalError as error:
        return {"status": "error", "message": str(error)}
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return {"status": "error", "message": f"{place}: {type(error).__name__}: {error}"}
