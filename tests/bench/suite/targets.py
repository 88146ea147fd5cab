"""The speed that framefuse aims at, and whether the measured rows reach it."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from .figures import figure, percent, times, toward
from .results import failed_ways, in_group, speed_ratio

PLAIN_PASSES = [f"gpu/{name}" for name in ("adjust", "grayscale", "invert", "threshold", "vignette")]
X264_CHAINS = (
    *("equalize", "grade", "blur"),
    *("low-light-webcam", "green-screen", "privacy-blur", "hdr-to-sdr", "old-interlaced-video"),
)
EQUAL_QUALITY_DB = 0.2
EQUAL_SIZE = 1.1


@dataclass(frozen=True)
class Finding:
    value: float
    ours: str
    theirs: str
    ratio: float = None  # To a peer's speed, for the chart.
    flaw: str = None  # Why the target is missed whatever the value.


@dataclass(frozen=True)
class Target:
    title: str
    find: Callable  # Of the measured rows. It raises KeyError if one that it needs is missing.
    goal: float
    show: Callable = times
    at_most: bool = False

    def judge(self, rows):
        """The finding, or None, and the verdict."""
        try:
            found = self.find(rows)
        except KeyError:
            return None, "not measured"
        if found.flaw:
            return found, f"missed: {found.flaw}"
        return found, "met" if (found.value <= self.goal if self.at_most else found.value >= self.goal) else "missed"

    def goal_text(self):
        text = {times: f"{self.goal:g}x", percent: f"{self.goal:.0%}", microseconds: f"{self.goal:g} µs"}[self.show]
        return f"at most {text}" if self.at_most else text


def microseconds(value, up):
    return toward(value, 1, up) + " µs"


def together(*rows):
    """Rows of different machines or clips say nothing about each other."""
    if len({row["setup"] for row in rows}) > 1:
        raise KeyError("setup")


def of_row(row, flaw=None, name=""):
    ratio, unit = speed_ratio(row), row["unit"]
    ours = f"{name} {figure(row['ours'], unit)}".strip()
    remark = " (not every command ran)" if failed_ways(row) else ""
    return Finding(ratio, ours, f"{figure(row['theirs'], unit)}: {row['peer']}{remark}", ratio, flaw)


def beside_peer(name):
    return lambda rows: of_row(rows[name])


def equalize_time(rows):
    worst = max(rows[name]["ours"] for name in ("npp/equalize", "npp/equalize_flat"))
    return Finding(worst, figure(worst, "µs"), "")


def beside_copy(*names):
    def find(rows):
        worst = max(names, key=lambda name: rows[name]["ours"] / rows[name]["copy"])
        time, copy = rows[worst]["ours"], rows[worst]["copy"]
        label = f"`{worst.split('/')[1]}` " if len(names) > 1 else ""
        return Finding(time / copy, label + figure(time, "µs"), f"{figure(copy, 'µs')}: a copy")

    return find


def share_of_link(rows):
    limit, chains = rows["link/limit"], [rows["link/invert"], rows["link/equalize_blur_grayscale"]]
    together(limit, *chains)
    pairs = [(row[height]["fps"], limit[height]["fps"]) for row in chains for height in ("1080", "2160")]
    ours, theirs = min(pairs, key=lambda pair: pair[0] / pair[1])
    return Finding(ours / theirs, figure(ours, "fps"), f"{figure(theirs, 'fps')}: the link's limit")


def mjpeg(rows):
    row = rows["files/mjpeg"]
    equal = (
        row["ours_psnr"] >= row["theirs_psnr"] - EQUAL_QUALITY_DB and row["ours_kb"] <= row["theirs_kb"] * EQUAL_SIZE
    )
    return of_row(row, None if equal else "unequal quality")


def share_of_ceiling(rows):
    ceiling, chains = rows["x264/ceiling"], [rows[f"x264/{name}"] for name in X264_CHAINS]
    together(ceiling, *chains)
    worst = min(chains, key=lambda row: row["ours"])
    theirs = f"{figure(ceiling['theirs'], 'fps')}: the encoder's ceiling"
    return Finding(worst["ours"] / ceiling["theirs"], f"{worst['title']} {figure(worst['ours'], 'fps')}", theirs)


def cpu_rows(rows, chains):
    group = in_group(rows, "cpu")
    chosen = {name: row for name, row in group.items() if ("+" in name) == chains and "theirs" in row}
    if not chosen or not any(row["whole_group"] for row in group.values()):
        raise KeyError("cpu")
    return chosen


def slowest_on_cpu(chains):
    def find(rows):
        name, row = min(cpu_rows(rows, chains).items(), key=lambda item: speed_ratio(item[1]))
        return of_row(row, name=f"`{name}`")

    return find


def cpu_mean(rows):
    chosen = cpu_rows(rows, chains=False).values()
    together(*chosen)
    mean = statistics.geometric_mean(map(speed_ratio, chosen))
    return Finding(mean, f"{len(chosen)} filters", "the faster of FFmpeg and OpenCV", mean)


def growth(name, key, unit):
    def find(rows):
        small, large = (rows[name][size][key] for size in ("small", "large"))
        return Finding(large / small, figure(large, unit), f"{figure(small, unit)}: itself")

    return find


def segment_growth(rows):
    serial, parallel = (rows["segments/x264"][side] for side in ("serial", "parallel"))
    flaw = None if parallel["psnr"] >= serial["psnr"] - EQUAL_QUALITY_DB else "unequal quality"
    ours, theirs = (figure(side["bytes"] / 1e6, "MB") for side in (parallel, serial))
    return Finding(parallel["bytes"] / serial["bytes"] - 1, ours, f"{theirs}: a serial run", flaw=flaw)


TARGETS = [
    Target("Gaussian of sigma 3, one 2160p plane", beside_peer("npp/blur_3"), 4),
    Target("NV12 to RGB, 2160p", beside_peer("npp/nv12_to_rgb"), 2.8),
    Target("Lanczos to half, one 2160p plane", beside_peer("npp/scale_half"), 3),
    Target("Equalisation, one 2160p plane", beside_peer("npp/equalize"), 2),
    Target("Equalisation, one flat 2160p plane", beside_peer("npp/equalize_flat"), 2),
    Target("Equalisation, the slower of those: time", equalize_time, 20, microseconds, at_most=True),
    Target("RGB to gray, 2160p: time", beside_copy("npp/grayscale"), 1.15, at_most=True),
    Target("The slowest plain per-pixel pass: time", beside_copy(*PLAIN_PASSES), 1.15, at_most=True),
    Target("NV12, five colour operations, sharpen", beside_peer("npp/grade_nv12"), 6),
    Target("Host to GPU to host, the worst case", share_of_link, 0.95, percent),
    Target("A file: blur, no encoder", beside_peer("files/blur"), 5),
    Target("A file to MJPEG, at equal quality", mjpeg, 3),
    Target("A file to x264: the slowest chain", share_of_ceiling, 0.95, percent),
    Target("A file to x264: equalize", beside_peer("x264/equalize"), 6),
    Target("A file to x264: the grading chain", beside_peer("x264/grade"), 4.5),
    Target("One still", beside_peer("small/still"), 1),
    Target("A one-second clip", beside_peer("small/clip"), 1),
    Target("A batch of short clips", beside_peer("batch/clips"), 3),
    Target("A batch of stills", beside_peer("batch/stills"), 5),
    Target("CPU: the worst filter", slowest_on_cpu(chains=False), 1),
    Target("CPU: the filters' geometric mean", cpu_mean, 2),
    Target("CPU: the worst chain", slowest_on_cpu(chains=True), 3),
    Target("Ten times the length: time", growth("scaling/length", "seconds", "s"), 10, at_most=True),
    Target("Ten times the length: memory", growth("scaling/length", "peak_mib", "MiB"), 10, at_most=True),
    Target("1080p to 8K: time", growth("scaling/pixels", "seconds", "s"), 16, at_most=True),
    Target("1080p to 8K: memory", growth("scaling/pixels", "peak_mib", "MiB"), 16, at_most=True),
    Target("Parallel segments: growth in size", segment_growth, 0.02, percent, at_most=True),
]
