"""Times the CPU back end beside libavfilter and OpenCV, on yuv420p frames in memory and with as many threads.

Each reads a frame, leaves it intact and writes another, rotating over more frames than the caches hold. Rows have
the median milliseconds a frame, or null where a peer lacks the filter. A + in a name joins the filters of a chain.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from cases import Frame, cases

DISTINCT_FRAMES = 6


def noisy_pictures(width, height):
    """A slow pan over blotches of colour, with fine detail and noise."""
    random = np.random.default_rng(1)

    def blotches(rows):
        small = random.integers(0, 256, (rows, rows * 2, 3), np.uint8)
        return cv2.resize(small, (width + 2 * DISTINCT_FRAMES, height), interpolation=cv2.INTER_CUBIC)

    scene = cv2.addWeighted(blotches(6), 0.8, blotches(150), 0.15, 0)
    for left in range(0, 2 * DISTINCT_FRAMES, 2):
        yield cv2.add(scene[:, left : left + width], random.integers(0, 12, (height, width, 3), np.uint8))


def clip_pictures(path, width, height):
    clip = cv2.VideoCapture(str(path))
    for _ in range(DISTINCT_FRAMES):
        found, picture = clip.read()
        if not found:
            raise SystemExit(f"cannot read {DISTINCT_FRAMES} frames from {path}")
        yield cv2.resize(picture, (width, height), interpolation=cv2.INTER_CUBIC)


def median_time(request, call):
    """Outputs rotate over the frames that the warm-up reached: all, unless the filter is too slow for it to matter."""
    now = time.process_time if request["cpu_time"] else time.perf_counter
    frames = request["frames"]
    outputs, end = 0, now() + request["seconds"]
    while outputs < 2 or (outputs < frames and now() < end):
        call(outputs % frames, outputs % frames)
        outputs += 1
    times, end = [], now() + request["seconds"]
    while len(times) < 3 or now() < end:
        index = outputs + len(times)
        start = now()
        call(index % frames, index % min(outputs, frames))
        times.append(now() - start)
    return 1e3 * statistics.median(times)


def measure(options, program):
    width, height = options.size
    frames = max(2, options.megabytes * 2**20 // (width * height * 3 // 2))
    pictures = clip_pictures(options.clip, width, height) if options.clip else noisy_pictures(width, height)
    raw = np.stack([cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420) for picture in pictures])
    raw.tofile("yuv420p")
    (raw.astype("<u2") << 2).tofile("yuv420p10")
    inputs = [Frame(width, height) for _ in range(frames)]
    for index, frame in enumerate(inputs):
        frame.whole[:] = raw[index % len(raw)]
    outputs = {}
    shared = {"width": width, "height": height, "frames": frames}
    shared |= {key: vars(options)[key] for key in ("threads", "seconds", "cpu_time")}

    def ask(case, **job):
        print(json.dumps(shared | job | {"path": case.format, "format": case.format}), file=program.stdin, flush=True)
        return float(program.stdout.readline() or sys.exit(f"{case.name} failed"))

    def time_opencv(case, call):
        size = case.size or options.size
        targets = outputs.setdefault(size, [Frame(*size) for _ in inputs])
        return median_time(shared, lambda source, target: call(inputs[source], targets[target]))

    for case in cases(width, height):
        if re.search(options.only, case.name):
            graphs, calls = ([], []) if options.no_peers else (case.graphs, case.calls)
            yield {
                "name": case.name,
                "ours": ask(case, filters=case.filters),
                "ffmpeg": min(filter(None, (ask(case, graph=graph) for graph in graphs)), default=None),
                "opencv": min((time_opencv(case, call) for call in calls), default=None),
            }


def ratio(row):
    return min(filter(None, (row["ffmpeg"], row["opencv"])), default=row["ours"]) / row["ours"]


def parse_size(text):
    width, height = map(int, text.split("x"))
    if width % 4 or height % 4 or width < 480 or height < 272:
        raise argparse.ArgumentTypeError("both sides must be multiples of 4, from 480x272")
    return width, height


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[3] / "build/tests/framefuse_cpu_peers"
    parser.add_argument("--program", type=os.path.abspath, default=built)
    parser.add_argument("--json", type=os.path.abspath, help="write the rows to this file")
    parser.add_argument("--clip", type=os.path.abspath, help="take the pictures from this video")
    parser.add_argument("--size", type=parse_size, default=(1920, 1080), metavar="WxH")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=0.1, help="for each median")
    parser.add_argument("--megabytes", type=int, default=128, help="of input frames to rotate over")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the names to measure")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    # Peers that know no limit on their threads get no more cores either.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    cv2.setNumThreads(options.threads)
    rows = []
    print(f"{'ms a frame':32}{'ours':>9}{'ffmpeg':>9}{'opencv':>9}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with subprocess.Popen([options.program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
            for row in measure(options, program):
                rows.append(row)
                times = "".join(f"{row[key]:9.3f}" if row[key] else " " * 9 for key in ("ours", "ffmpeg", "opencv"))
                print(f"{row['name']:32}{times}{ratio(row):7.2f}", flush=True)
    if singles := [ratio(row) for row in rows if "+" not in row["name"]]:
        print(f"geometric mean of the single filters' ratios: {statistics.geometric_mean(singles):.2f}")
    if options.json:
        Path(options.json).write_text(json.dumps(rows, indent=1) + "\n")


if __name__ == "__main__":
    main()
