"""Measures live runs of the framefuse on PATH, with equalize, blur and adjust.

usage: live.py [--backend cuda|cpu] [--clip FILE] [GROUP...]

The groups are raw, mjpeg, cpu, slow and soak; all by default, in about 80 s. The MJPEG is made by the ffmpeg on
PATH, from CLIP or from a test picture.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

CHAIN = "[filter.equalize]\n[filter.blur]\nsigma = {}\n[filter.adjust]\ncontrast = 1.1\nsaturation = 1.2\n"
GROUPS = ["raw", "mjpeg", "cpu", "slow", "soak"]


def pattern(size, rate):
    """A camera's format in."""
    return ["input.path=pattern", "input.format=yuyv", f"input.size={size}", f"input.rate={rate}"]


def save_chain(sigma=2.0):
    Path("next.ini").write_text(CHAIN.format(sigma))
    Path("next.ini").rename("live.ini")


class Run:
    def __init__(self, backend, frames, settings, output="null", **options):
        save_chain()
        # A virtual camera's format out.
        flags = [word for setting in [*settings, "output.pixel_format=yuv420p"] for word in ("--set", setting)]
        job = ["live.ini", "-q", "--backend", backend, "-o", output, "--frames", str(frames), "--report", "live.json"]
        self.process = subprocess.Popen(["framefuse", "run", *job, *flags], stdin=subprocess.DEVNULL, **options)
        self.folder = Path(f"/proc/{self.process.pid}")

    def core_share(self, after, seconds):
        def used():
            user, system = (self.folder / "stat").read_text().split()[13:15]
            return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

        time.sleep(after)
        before = used()
        time.sleep(seconds)
        return (used() - before) / seconds

    def resources(self):
        resident = int((self.folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
        threads, descriptors = (len(os.listdir(self.folder / name)) for name in ("task", "fd"))
        return f"{resident:.1f} MiB, {threads} threads, {descriptors} descriptors"

    def finish(self, title, remark=""):
        if self.process.wait() != 0:
            raise SystemExit(f"failed: {self.process.args}")
        report = json.loads(Path("live.json").read_text())
        latency = report["live"]["latency_ms"]
        print(
            f"{title:28} p50 {latency['p50']:6.2f} ms  p99 {latency['p99']:6.2f} ms  {report['frames']:6} frames "
            f"{report['live']['dropped']:4} dropped  {remark.format(**report)}",
            flush=True,
        )


def raw(options):
    for size in ("1920x1080", "3840x2160"):
        run = Run(options.backend, 600, pattern(size, 60))
        run.finish(f"raw {size} at 60 fps", f"{run.core_share(5, 4):.1%} of a core")


def mjpeg(options):
    source = ["-i", options.clip] if options.clip else ["-f", "lavfi", "-i", "testsrc2=s=1920x1080"]
    coding = [
        "-an",
        "-frames:v",
        "30",
        "-vf",
        "setpts=N/30/TB",
        "-r",
        "30",
        "-s",
        "1920x1080",
        "-c:v",
        "mjpeg",
        "-pix_fmt",
        "yuvj422p",
    ]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *source, *coding, "-q:v", "5", "camera.avi"], check=True)
    run = Run(options.backend, 300, ["input.path=camera.avi", "input.loop=yes"])
    run.finish("MJPEG 1920x1080 at 30 fps", f"{Path('camera.avi').stat().st_size // 30_000} kB a frame")


def cpu(_options):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    run = Run("cpu", 300, pattern("1920x1080", 30))
    os.sched_setaffinity(0, cores)
    run.finish("2 CPU cores, 1080p at 30 fps", f"{run.core_share(2, 6):.1%} of a core")


def slow(options):
    period = 1 / 30
    settings = [*pattern("1280x720", 60), "output.format=rawvideo"]
    run = Run(options.backend, 360, settings, "-", stdout=subprocess.PIPE)
    due = None
    while run.process.stdout.read(1280 * 720 * 3 // 2):
        due = (due or time.monotonic()) + period
        time.sleep(max(due - time.monotonic(), 0))
    run.finish("sink at half of 60 fps", f"two of its frames are {2000 * period:.1f} ms")


def soak(options):
    run = Run(options.backend, 110_000, pattern("160x90", 4000))
    time.sleep(3)
    samples = []
    for count in range(1, 101):
        save_chain(2 + count % 5 / 10)
        time.sleep(0.23)
        if count in (10, 50, 100):
            samples.append(f"\n  after {count:3} saves: {run.resources()}")
    run.finish("soak, 160x90 at 4000 fps", "{reloads} reloads" + "".join(samples))


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--clip", type=os.path.abspath)
    parser.add_argument("groups", nargs="*")
    options = parser.parse_intermixed_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for group in options.groups or GROUPS:
            globals()[group](options)


if __name__ == "__main__":
    main()
