"""How soon a user's kernel takes effect, and how fast it is without a GPU."""

import re
import statistics
import subprocess
import time
from pathlib import Path

from . import jobs, ours
from .files import Job
from .process import Failed, run, started
from .session import Step

SAVES = 3
PATIENCE_SECONDS = 60


def reload(session):
    frame_bytes = len(b"FRAME\n") + 1920 * 1080 * 3 // 2
    kernel = Path("live.cu")

    def save(level):
        kernel.write_text(f"Pixel apply(Pixel p, Context c) {{ return p * {level}; }}\n")

    def next_luma():
        frame = job.stdout.read(frame_bytes)
        if len(frame) < frame_bytes:
            raise Failed(f"framefuse ended with status {job.wait()}")
        return frame[len(b"FRAME\n")]

    save(1)
    feeder = (session.ffmpeg, "-v", "quiet", "-re", "-f", "lavfi", "-i", "color=gray:s=1920x1080:r=60")
    watching = ("-q", "--watch", *jobs.filters(f"kernel file={kernel}"), *jobs.settings("output.format=yuv4mpegpipe"))
    delays = []
    with (
        started((*feeder, "-f", "yuv4mpegpipe", "-"), stdout=subprocess.PIPE) as source,
        started(ours.command(session, "-", "-", *watching), stdin=source.stdout, stdout=subprocess.PIPE) as job,
    ):
        job.stdout.readline()
        for number in range(1, SAVES + 1):
            before = [next_luma() for _ in range(30)][-1]
            start = time.perf_counter()
            save(1 - number / (SAVES + 2))
            while next_luma() == before:
                if time.perf_counter() - start > PATIENCE_SECONDS:
                    raise Failed("the saved kernel never took effect")
            delays.append(time.perf_counter() - start)
    title = "From saving new code to the first changed frame, 1080p60 through pipes"
    yield "kernels/reload", {"title": title, "unit": "ms", "ours": 1e3 * statistics.median(delays)}


def cached(session):
    kernel = jobs.filters("kernel code=return {p.b, p.g, p.r, p.a};")
    job = ours.command(session, session.media.still().path, None, "-v", *kernel)
    logs = [run(*job).log for _ in range(4)]
    ready = [float(re.search(r"made ready in (\S+) ms", log)[1]) for log in logs[1:]]
    yield "kernels/cached", {"title": "Making a cached kernel ready", "unit": "ms", "ours": statistics.median(ready)}


STEPS = [
    Step("kernels/reload", 4, reload),
    Step("kernels/cached", 2, cached),
    Job(jobs.NEGATIVE_KERNEL, jobs.NO_ENCODER, 8, "raw", "A negative on the CPU, raw 1080p frames").step(
        "kernels/cpu", 5
    ),
]
