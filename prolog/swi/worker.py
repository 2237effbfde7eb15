"""The worker process, run as a script: the only code that imports pyswip.

Its arguments are the descriptors of the request and reply pipes, a Prolog goal that serves them,
and a limit on memory in bytes.
"""

import ctypes
import gc
import os
import resource
import select
import signal
import sys
import threading


def die_with_parent(requests: int) -> None:
    hang_up = select.poll()
    hang_up.register(requests, 0)
    hang_up.poll()
    os.killpg(0, signal.SIGKILL)


def start_prolog() -> None:
    """Start Prolog before pyswip does, because pyswip's options load the user's `init.pl`."""
    home = b"--home=" + os.environb[b"SWI_HOME_DIR"]
    options = [b"swipl", home, b"-q", b"-f", b"none", b"--nosignals", b"--no-tty"]
    # Prolog keeps the pointers, so the array has to last as long as the process.
    start_prolog.__dict__["options"] = array = (ctypes.c_char_p * (len(options) + 1))(*options)
    library = ctypes.CDLL(os.environ["LIBSWIPL_PATH"], mode=ctypes.RTLD_GLOBAL)
    library.PL_initialise(len(options), array)


def main(requests: str, replies: str, goal: str, memory: str) -> None:
    os.set_inheritable(int(requests), False)
    os.set_inheritable(int(replies), False)
    threading.Thread(target=die_with_parent, args=[int(requests)], daemon=True).start()
    allowed, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if not 0 <= allowed < int(memory):
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory), hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    start_prolog()
    gc.disable()  # Python does nothing more than this import.

    from pyswip import Prolog

    try:
        list(Prolog.query(goal))
    finally:
        os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
