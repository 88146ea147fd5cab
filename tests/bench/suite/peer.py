"""Finds FFmpeg's best command for a job, and times it."""

import os
import re
import selectors
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from .process import Failed, Run, expect, failure, median_run, run, started

TRIAL_SECONDS = 1.0
STEADY_SECONDS = 2.5
STALL_SECONDS = 15


class Stalled(Failed):
    pass


def command(session, source, way, coding, output, *first):
    if len(way.stages) == 1:
        video = ["-map", "0:v:0", "-vf", way.stages[0]]
    else:
        labels = ["[0:v:0]", *(f"[stage{number}]" for number in range(len(way.stages)))]
        graphs = (labels[number] + stage + labels[number + 1] for number, stage in enumerate(way.stages))
        video = [*(word for graph in graphs for word in ("-filter_complex", graph)), "-map", labels[-1]]
    sound = ["-map", "0:a:0?"] if "-c:a" in coding.theirs else []
    target = [output] if output else ["-f", "null", "-"]
    start = [session.ffmpeg, "-v", "error", "-y", *first, *way.before, "-i", source]
    return [*start, *video, *sound, *coding.theirs, *way.after, "-fps_mode", "passthrough", *target]


def last_count(progress):
    return int([0, *re.findall(r"^frame=(\d+)$", progress, re.MULTILINE)][-1])


class Contest:
    """One job. A way of several processes gives each the clip that `share` returns for their number."""

    def __init__(self, session, clip, coding, share=None):
        self.session, self.clip, self.coding, self.share = session, clip, coding, share

    def parts(self, way, *first):
        """Each process's command and output, and the frames that each should write."""
        clip = self.share(way.processes) if way.processes > 1 else self.clip
        outputs = [self.coding.output(f"theirs{number}") for number in range(way.processes)]
        for output in filter(None, outputs):
            Path(output).unlink(missing_ok=True)
        first = ("-progress", "pipe:1", *first)
        return [command(self.session, clip.path, way, self.coding, each, *first) for each in outputs], outputs, clip

    def whole(self, way, **options):
        commands, outputs, clip = self.parts(way)
        with ThreadPoolExecutor(len(commands)) as pool:
            start = time.perf_counter()
            runs = list(pool.map(lambda each: run(*each, **options), commands))
            seconds = time.perf_counter() - start
        for done, output in zip(runs, outputs, strict=True):
            found = self.session.media.frames_in(output) if output else last_count(done.output)
            expect("frames in FFmpeg's output", found, clip.frames)
        return Run(seconds, report={"frames": clip.frames * len(runs)})

    def steady(self, way, seconds, check=False):
        """The frames, and the time for them, from when every process has written its first.

        With `check` the processes are asked to stop, and must have written what they counted.
        """
        commands, outputs, _ = self.parts(way, "-stats_period", "0.02")
        with ExitStack() as stack, tempfile.TemporaryFile("w+", errors="replace") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "bufsize": 0}
            processes = [stack.enter_context(started(each, **pipes)) for each in commands]
            counts, frames, elapsed, ended = follow(processes, seconds)
            if check or ended:
                for process, each, output, count in zip(processes, commands, outputs, counts, strict=True):
                    process.communicate(b"q", timeout=4 * STALL_SECONDS)
                    if process.returncode != 0:
                        log.seek(0)
                        raise failure(each, process.returncode, log.read())
                    if frames == 0 or (output and self.session.media.frames_in(output) < count):
                        raise Failed("FFmpeg wrote too few frames")
        return Run(elapsed, report={"frames": frames})

    def best(self, ways, try_one):
        """The fastest way, and each one's frames a second or failure."""
        ways = [way for way in ways if self.session.gpu or not way.needs_gpu]
        rates, tried = {}, {}
        for way in ways:
            try:
                if way.name in self.session.stalled_ways:
                    raise Failed("it stalled in an earlier row")
                rates[way] = tried[way.name] = rate(try_one(way))
            except (Failed, subprocess.TimeoutExpired) as error:
                tried[way.name] = str(error)
                if isinstance(error, Stalled):
                    self.session.stalled_ways.add(way.name)
        if not rates:
            raise Failed(f"no command of FFmpeg's ran: {tried}")
        return max(rates, key=rates.get), tried

    def on_long_clip(self, ways, always_whole=False):
        """The trials warm each way. One too slow for the whole clip is timed in mid-run, without its start-up."""
        way, tried = self.best(ways, lambda way: self.steady(way, TRIAL_SECONDS))
        if always_whole or self.clip.frames / tried[way.name] <= self.session.options.patience:
            return figures(way, tried, median_run(lambda: self.whole(way)))
        return figures(way, tried, self.steady(way, STEADY_SECONDS, check=True)) | {"peer_cut": True}

    def on_short_clip(self, ways):
        way, tried = self.best(ways, lambda way: self.whole(way, timeout=STALL_SECONDS))
        return figures(way, tried, median_run(lambda: self.whole(way)))


def follow(processes, seconds):
    """Reads the progress. Where a process ends before the time is up, all of the run so far counts."""
    counts = [0] * len(processes)
    launch = changed = time.perf_counter()
    start, frames_at_start = None, 0
    with selectors.DefaultSelector() as selector:
        for number, process in enumerate(processes):
            selector.register(process.stdout, selectors.EVENT_READ, number)
        while start is None or changed - start < seconds:
            if time.perf_counter() - changed > STALL_SECONDS:
                raise Stalled(f"no frame for {STALL_SECONDS} s")
            for key, _ in selector.select(1):
                progress = os.read(key.fd, 1 << 16).decode()
                if not progress:
                    return counts, sum(counts), time.perf_counter() - launch, True
                if (count := last_count(progress)) > counts[key.data]:
                    counts[key.data], changed = count, time.perf_counter()
                    if start is None and all(counts):
                        start, frames_at_start = changed, sum(counts)
    return counts, sum(counts) - frames_at_start, changed - start, False


def rate(done):
    return done.report["frames"] / done.seconds


def figures(way, tried, done):
    return {"theirs": rate(done), "peer": way.name, "peer_frames": done.report["frames"], "tried": tried}
