"""Live runs with equalize, blur and adjust."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from .jobs import settings
from .process import Failed, failure, started
from .session import Step

CHAIN = "[filter.equalize]\n[filter.blur]\nsigma = {}\n[filter.adjust]\ncontrast = 1.1\nsaturation = 1.2\n"
SECONDS = 3


def pattern(size, rate):
    """A camera's format in."""
    return settings("input.path=pattern", "input.format=yuyv", f"input.size={size}", f"input.rate={rate}")


def save_chain(sigma=2.0):
    Path("next.ini").write_text(CHAIN.format(sigma))
    Path("next.ini").rename("live.ini")


def command(session, frames, arguments, output="null"):
    # A virtual camera's format out.
    chosen = settings(*session.options.set, "output.pixel_format=yuv420p")
    return [session.framefuse, "run", "live.ini", "-o", output, "--frames", frames, *chosen, *arguments]


@contextmanager
def live_run(session, row, frames, *arguments, output="null", **options):
    """Yields the process while it runs, and then adds its figures to `row`."""
    job = command(session, frames, (*arguments, "--report", "live.json"), output)
    with tempfile.TemporaryFile("w+", errors="replace") as log, started(job, stderr=log, **options) as process:
        yield process
        if process.wait() != 0:
            log.seek(0)
            raise failure(job, process.returncode, log.read())
    report = json.loads(Path("live.json").read_text())
    live = report["live"]
    if report["frames"] == 0 or report["frames"] + live["dropped"] < frames:
        raise Failed(f"of {frames} frames, {report['frames']} were written and {live['dropped']} dropped")
    row |= {"frames": report["frames"], "dropped": live["dropped"], **live["latency_ms"], "report": report}


def core_share(process, after, seconds):
    def used():
        user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    time.sleep(after)
    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def resources(process):
    folder = Path(f"/proc/{process.pid}")
    resident = int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
    return {"mib": resident, "threads": len(os.listdir(folder / "task")), "descriptors": len(os.listdir(folder / "fd"))}


@contextmanager
def on_cores(count):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def warm(session, arguments):
    session.media.made("live.ini", lambda path: path.write_text(CHAIN.format(2.0)))
    # On a GPU, a first run also compiles the passes of other values, in the background.
    job = command(session, 3000, (*arguments, "--verbose"))
    with started(job, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stderr:
            if line.startswith(("every value's passes are compiled", "back end: cpu")):
                return


def paced(name, title, rate, source, cores=None):
    """`source` gives a session's arguments for the input."""

    def measure(session):
        row = {"title": title}
        with on_cores(cores), live_run(session, row, rate * SECONDS, *source(session)) as process:
            row["core_share"] = core_share(process, SECONDS / 2, SECONDS / 2)
        yield name, row

    return Step(name, SECONDS + 0.5, measure, lambda session: warm(session, source(session)))


def camera(session):
    return settings(f"input.path={session.media.variant('camera')}", "input.loop=yes")


def slow_sink(session):
    row = {"title": "720p at 60 fps into a pipe that takes a frame every 33.3 ms"}
    arguments = (*pattern("1280x720", 60), *settings("output.format=rawvideo"))
    with live_run(session, row, 60 * SECONDS, *arguments, output="-", stdout=subprocess.PIPE) as process:
        due = None
        while process.stdout.read(1280 * 720 * 3 // 2):
            due = (due or time.monotonic()) + 1 / 30
            time.sleep(max(due - time.monotonic(), 0))
    yield "live/slow-sink", row


def soak(session):
    row = {"samples": {}}
    with live_run(session, row, 110_000, *pattern("160x90", 4000)) as process:
        time.sleep(3)
        for count in range(1, 101):
            save_chain(2 + count % 5 / 10)
            time.sleep(0.23)
            if count in (10, 50, 100):
                row["samples"][str(count)] = resources(process)
    yield "soak/reloads", row


def warm_pattern(session):
    warm(session, pattern("1280x720", 60))


STEPS = [
    paced("live/1080p", "1080p at 60 fps", 60, lambda _: pattern("1920x1080", 60)),
    paced("live/2160p", "2160p at 60 fps", 60, lambda _: pattern("3840x2160", 60)),
    paced("live/mjpeg", "1080p 4:2:2 MJPEG at 30 fps", 30, camera),
    paced("live/480p", "854x480 at 60 fps", 60, lambda _: pattern("854x480", 60)),
    paced(
        "live/cpu",
        "CPU back end on two cores, 1080p at 30 fps",
        30,
        lambda _: (*pattern("1920x1080", 30), "--backend", "cpu"),
        cores=2,
    ),
    Step("live/slow-sink", SECONDS + 0.5, slow_sink, warm_pattern),
    Step("soak/reloads", 28, soak, warm_pattern, extra=True),
]
