"""Through the library: the rows of framefuse_bench, and of cpu/peers.py."""

import fnmatch
import importlib.util
import json
import sys
from pathlib import Path

from .process import Skipped, run
from .session import Step, names_in

OTHER_HEIGHTS = "480 1080 4320"
AT_OTHER_HEIGHTS = ("invert", "blur_2", "equalize", "adjust_lut_sharpen_vignette")


def benchmarks(session, prefix, patterns, heights="2160"):
    """Runs those named PREFIX/PATTERN/..., and returns the later parts of each one's name with its result."""
    session.need_gpu()
    program = ("env", f"FRAMEFUSE_BENCH_HEIGHTS={heights}", session.program("framefuse_bench"))
    names = [name for name in run(*program, "--benchmark_list_tests").output.split() if name.startswith(f"{prefix}/")]
    if not names:
        raise Skipped("framefuse_bench was built without NPP")
    names = [name for name in names if any(fnmatch.fnmatchcase(name.split("/")[1], each) for each in patterns)]
    if not names:
        return []
    found = json.loads(run(*program, f"--benchmark_filter=^({'|'.join(names)})$", "--benchmark_format=json").output)
    return [(each["name"].split("/")[1:], each) for each in found["benchmarks"]]


def collect(group, found, figures, **shared):
    """A row for each name, from what `figures` makes of the rest of a name and its result."""
    rows = {}
    for (name, *rest), result in found:
        own = {"failed": result["error_message"]} if result.get("error_occurred") else figures(rest, result)
        rows.setdefault(f"{group}/{name}", dict(shared)).update(own)
    return rows.items()


def timing(result):
    return {"ours": result["real_time"], "copy": result["copy_us"]}


def on_gpu(session):
    found = benchmarks(session, "device", names_in("gpu", session.options.only))
    return collect("gpu", found, lambda _, result: timing(result), unit="µs")


def at_other_heights(session):
    found = benchmarks(session, "device", AT_OTHER_HEIGHTS, OTHER_HEIGHTS)
    return collect("heights", found, lambda rest, result: {rest[0]: timing(result)})


def beside_npp(session):
    def figures(rest, result):
        return {"theirs": result["real_time"]} if rest[0] == "npp" else timing(result)

    found = benchmarks(session, "peer", names_in("npp", session.options.only))
    return collect("npp", found, figures, unit="µs", peer="NPP")


def over_the_link(session):
    def figures(rest, result):
        return {rest[0]: {key: value for key, value in result.items() if key == "fps" or "_beside_" in key}}

    return collect("link", benchmarks(session, "link", ["limit", *names_in("link", session.options.only)]), figures)


def on_cpu(group, size):
    def measure(session):
        if not importlib.util.find_spec("cv2"):
            raise Skipped("Python has no OpenCV")
        patterns = names_in(group, session.options.only)
        chosen = "|".join(f"^{fnmatch.translate(pattern)}" for pattern in patterns)
        script = Path(__file__).resolve().parents[1] / "cpu/peers.py"
        seconds = 0.05 / session.options.shorten
        options = ("--size", size, "--only", chosen, "--seconds", seconds, "--json", "cpu.json")
        run(sys.executable, script, "--program", session.program("framefuse_cpu_peers"), *options)
        for found in json.loads(Path("cpu.json").read_text()):
            row = {"unit": "ms", "ours": found["ours"], "FFmpeg": found["ffmpeg"], "OpenCV": found["opencv"]}
            if peers := [name for name in ("FFmpeg", "OpenCV") if row[name]]:
                row |= {"peer": min(peers, key=row.get), "theirs": min(map(row.get, peers))}
            yield f"{group}/{found['name']}", row | {"size": size, "whole_group": "*" in patterns}

    return measure


GPU_STEPS = [
    Step("npp/*", 18, beside_npp),
    Step("gpu/*", 16, on_gpu),
    Step("heights/*", 4, at_other_heights),
    Step("link/*", 8, over_the_link),
]
CPU_STEPS = [
    Step("cpu/*", 16, on_cpu("cpu", "1920x1080")),
    Step("cpu-480p/*", 12, on_cpu("cpu-480p", "856x480"), extra=True),
]
