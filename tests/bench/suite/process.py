"""Runs and times programs."""

import os
import shlex
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field


class Failed(Exception):
    """A run did not do its work, so it has no figure."""


class Skipped(Exception):
    """This machine lacks something that the row needs."""


@dataclass
class Run:
    seconds: float
    peak_mib: float = 0
    output: str = ""
    log: str = ""
    report: dict = field(default_factory=dict)
    repeats: int = 1


def words(*parts):
    return [str(part) for part in parts]


def failure(command, status, log):
    lines = log.strip().splitlines()
    return Failed(f"exit status {status}: {' / '.join(lines[-3:])} ({shlex.join(words(*command))[:400]})")


@contextmanager
def started(command, **options):
    """A process that is killed if the block ends first."""
    with subprocess.Popen(words(*command), **{"stdin": subprocess.DEVNULL, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


def run(*command, timeout=3600):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        with started(command, stdout=output, stderr=log) as process:
            watchdog = threading.Timer(timeout, process.kill)
            watchdog.daemon = True
            watchdog.start()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            watchdog.cancel()
        output.seek(0)
        log.seek(0)
        if process.returncode != 0:
            raise failure(command, process.returncode, log.read())
        return Run(seconds, usage.ru_maxrss / 1024, output.read(), log.read())


def median_run(run_once):
    """The middle one of five runs under 0.7 s or three under 2 s. A longer run stands alone."""
    runs = [run_once()]
    repeats = 5 if runs[0].seconds < 0.7 else 3 if runs[0].seconds < 2 else 1
    runs += [run_once() for _ in range(repeats - 1)]
    middle = sorted(runs, key=lambda each: each.seconds)[repeats // 2]
    middle.repeats = repeats
    return middle


def expect(what, found, wanted):
    if found != wanted:
        raise Failed(f"{what}: {found}, not {wanted}")
