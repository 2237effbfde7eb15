import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from ilp.workbench.shell.jobs import in_process, stop_workers
from prolog.errors import SortalError, warn
from prolog.support.files import read_text


def test_a_worker_is_kept_after_an_error_killed_by_cancelling_and_replaced_after_a_crash():
    said = []

    def run(*job):
        return in_process(partial(*job), said, print)

    async def steps():
        first = await run(os.getpid)
        await run(warn, "take care")
        with pytest.raises(SortalError, match="nothing: cannot be read"):
            await run(read_text, "nothing")
        assert (await run(os.getpid), said) == (first, ["take care"])
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run(time.sleep, 600), 0.1)
        with pytest.raises(SortalError, match="crashed"):
            await run(os._exit, 1)
        assert await run(os.getpid) != first
        await stop_workers()
        with pytest.raises(ProcessLookupError):
            os.kill(first, 0)

    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running in this one.
        thread.submit(asyncio.run, steps()).result()
