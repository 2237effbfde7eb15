"""The process of one run. Its argument is a folder with request.json; it adds outcome.json."""

import json
import os
import select
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from pathlib import Path

from ilp.studies.datasets import Dataset
from ilp.studies.runs import Entrant, Outcome, Run
from ilp.studies.trials import trial
from prolog.errors import SortalError
from prolog.files import write_text


def _die_with_parent(lifeline: int) -> None:
    select.select([lifeline], [], [])
    os.killpg(0, signal.SIGKILL)


def _outcome(run: Run, scratch: Path) -> Outcome:
    try:
        return {"status": "ok", "message": ""} | trial(run, scratch)
    except subprocess.TimeoutExpired as error:
        return {"status": "timeout", "message": f"killed after {error.timeout:g} s (timeout)"}
    except SortalError as error:
        return {"status": "error", "message": str(error)}
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return {"status": "error", "message": f"{place}: {type(error).__name__}: {error}"}


def main(scratch: Path) -> None:
    threading.Thread(target=_die_with_parent, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    request = json.loads((scratch / "request.json").read_text())
    sys.path[:] = request["path"]
    parts = request["run"]
    parts |= {"dataset": Dataset(**parts["dataset"]), "entrant": Entrant(**parts["entrant"])}
    with warnings.catch_warnings(record=True) as caught:
        outcome = _outcome(Run(**parts), scratch)
    outcome["warnings"] = list(dict.fromkeys(str(warning.message) for warning in caught))
    write_text(scratch / "outcome.json", json.dumps(outcome))
    os._exit(0)  # Threads that a learner left running must not hold up the plan.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
