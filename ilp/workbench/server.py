"""The workbench's server: one folder, on loopback, behind the guard."""

import os
import socket
import webbrowser
from contextlib import suppress
from threading import Thread

from case_frames.pipelines import Choice, with_pipeline
from ilp.workbench.shell.project import Project
from prolog.errors import SortalError
from prolog.progress import listening
from prolog.sandbox import sandbox
from prolog.support.extras import needing
from prolog.support.files import FilePath

SHUTDOWN_SECONDS = 2


@with_pipeline
def serve(
    folder: FilePath = ".", *, port: int = 0, browser: bool = False, pipeline: Choice = None
) -> None:
    """Print the workbench's address, and serve it until Ctrl-C. Port 0 is any free one.

    A process can do this once.
    """
    project = Project(folder)
    os.environ.setdefault("SORTAL_CACHE", str(project.path(".sortal-cache")))
    with needing("workbench", "the workbench"):
        import uvicorn

        from ilp.workbench.application import application
        from ilp.workbench.guard import HOST, AccessGuard, Keys

    with _socket(HOST, port) as listener, sandbox(project.root):
        keys = Keys(listener.getsockname()[1])
        config = uvicorn.Config(
            AccessGuard(application(project, keys.path), keys),
            log_level="warning",
            proxy_headers=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        print(f"The workbench is at {keys.address}", flush=True)  # noqa: T201
        if browser:
            Thread(target=webbrowser.open, args=[keys.single_use_address()], daemon=True).start()
        with suppress(KeyboardInterrupt), listening(lambda stage, done, total: None):
            uvicorn.Server(config).run([listener])


def _socket(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno or 0) if isinstance(error, OSError) else "no such port"
        remedy = "Choose another with --port, or leave that out."
        raise SortalError(f"cannot listen on port {port}: {reason}", remedy=remedy) from error
