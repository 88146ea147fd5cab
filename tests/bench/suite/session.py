"""What the measurements of one run share."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .media import RATE, Media
from .process import Failed, Skipped, run


@dataclass(frozen=True)
class Step:
    """Measures the row GROUP/NAME, or all that it finds for GROUP/*."""

    name: str
    seconds: float  # Roughly, on an H100 with 16 cores.
    measure: Callable  # Of a Session. It yields each row's name and figures.
    prepare: Callable = lambda session: None  # Makes inputs and fills caches, beside other steps' preparation.
    extra: bool = False  # Runs only when it is asked for.

    def is_chosen(self, patterns):
        if not patterns:
            return not self.extra
        group, name = self.name.split("/")
        return any(fnmatchcase(name, each) or name == "*" for each in names_in(group, patterns))


def names_in(group, patterns):
    """The patterns for a group's rows among those of the form GROUP or GROUP/NAME."""
    parts = (pattern.partition("/") for pattern in patterns or ["*"])
    return [name or "*" for first, _, name in parts if fnmatchcase(group, first)]


class Session:
    """It works in the current folder."""

    def __init__(self, options):
        self.options = options
        self.cores = len(os.sched_getaffinity(0))
        self.framefuse = self.program("framefuse")
        self.ffmpeg = options.ffmpeg
        self.media = Media(self.ffmpeg, options.clip, options.photo)
        self.unencoded_runs = {}  # Rows that have one in common share its time.
        self.stalled_ways = set()
        try:
            plan = run(self.framefuse, "explain", "--backend", "cuda", "-f", "invert", "-i", "pattern", "-o", "null")
            self.gpu = re.search(r"back end: cuda \((.+)\):", plan.output + plan.log)[1]
        except Failed:
            self.gpu = None

    def program(self, name):
        folder = self.options.programs
        if found := shutil.which(name, path=f"{folder}:{folder / 'tests'}"):
            return found
        raise Skipped(f"{name} is not in {folder}")

    def need_gpu(self):
        if not self.gpu:
            raise Skipped("there is no GPU")

    def frames(self, seconds):
        return max(4, round(seconds * RATE / self.options.shorten))

    def description(self):
        processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
        parts = [
            self.gpu or "No GPU",
            f"{self.cores} cores" + (f" of {processor[1]}" if processor else ""),
            "FFmpeg " + run(self.ffmpeg, "-version").output.split()[2],
            f"{'a' if self.options.clip else 'a generated'} clip of {self.media.description()}",
            *(f"`{setting}`" for setting in self.options.set),
            *([f"lengths divided by {self.options.shorten:g}"] if self.options.shorten != 1 else []),
        ]
        return "; ".join(parts)
