"""Times whole processes of framefuse beside ffmpeg, both found on PATH.

usage: files.py CLIP [--backend cuda|cpu] [--frames N] [--repeat N] [--only REGEX] [GROUP...]

CLIP is looped to N frames. The groups are encode, kernel, filters, small, memory and reload; all by default.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

X264 = {"codec": "libx264", "preset": "veryfast", "crf": "23"}
OURS_X264 = [word for key, value in X264.items() for word in ("--set", f"output.{key}={value}")]
THEIRS_X264 = ["-c:v", X264["codec"], "-preset", X264["preset"], "-crf", X264["crf"], "-pix_fmt", "yuv420p"]
INVERT = "kernel code=return {1 - p.r, 1 - p.g, 1 - p.b, p.a};"


GRADE = ["adjust contrast=1.1 saturation=1.2", "lut file=look.cube", "sharpen", "vignette"]
GRADE_GRAPH = "eq=contrast=1.1:saturation=1.2,lut3d=look.cube,unsharp,vignette"
TO_LINEAR = (
    "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084:range=tv,"
    "zscale=t=linear,format=gbrpf32le,zscale=p=709"
)
# FFmpeg has no CLAHE for the CPU. Where its nearest filter is another algorithm, the docs say so.
EQUIVALENTS = {
    "adjust contrast=1.1 saturation=1.2": "eq=contrast=1.1:saturation=1.2",
    "bilateral": "bilateral=sigmaS=1.5:sigmaR=0.1:planes=7",
    "blur sigma=2": "gblur=sigma=2",
    "box_blur": "avgblur=2",
    "chroma_key": "chromakey=green:0.15:0.1",
    "colorspace primaries=bt2020": "colorspace=iall=bt709:all=bt709:primaries=bt2020",
    "convolve": "convolution=" + ":".join(["0 -1 0 -1 5 -1 0 -1 0"] * 3),
    "crop x=64 y=64": "crop=1856:1016:64:64",
    "curves all=0.5/0.6": "curves=all='0/0 0.5/0.6 1/1'",
    "deband": "deband",
    "deinterlace order=top": "bwdif=send_frame:tff",
    "denoise": "hqdn3d",
    "edges": "sobel=planes=1",
    "equalize": "histeq",
    "flip": "hflip",
    "grayscale": "hue=s=0",
    "invert": "negate",
    "levels black=0.05": "colorlevels=rimin=0.05:gimin=0.05:bimin=0.05",
    "lut file=look.cube": "lut3d=look.cube",
    "median": "median",
    "overlay file=logo.png": "movie=logo.png[logo];[in][logo]overlay",
    "pad x=64 y=64": "pad=1984:1144:64:64",
    "pixelate": "pixelize",
    "rotate angle=10": "rotate=10*PI/180",
    "scale width=1280": "scale=1280:720:flags=lanczos",
    "sharpen": "unsharp",
    "threshold": "lutyuv=y='if(gt(val,125),235,16)':u=128:v=128",
    "colorspace from_transfer=pq;tonemap": TO_LINEAR + ",tonemap=hable,zscale=t=709:m=709:r=tv",
    "vignette": "vignette",
    "white_balance temperature=4000": "colortemperature=4000",
    ";".join(GRADE): GRADE_GRAPH,
}


def write_cube():
    steps = [step / 32 for step in range(33)]
    entries = "".join(f"{r**0.9:.5f} {g:.5f} {b**1.1:.5f}\n" for b in steps for g in steps for r in steps)
    Path("look.cube").write_text("LUT_3D_SIZE 33\n" + entries)


def measure(command):
    """Seconds, and peak resident MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def ffmpeg(source, *rest):
    return ["ffmpeg", "-v", "error", "-y", "-i", source, *rest[:-1], "-fps_mode", "passthrough", rest[-1]]


class Bench:
    def __init__(self, options):
        self.options = options

    def ours(self, source, output, filters, *rest, backend=None):
        flags = [word for text in filters for word in ("-f", text)]
        backend = backend or self.options.backend
        return ["framefuse", "run", "-q", "-y", "--backend", backend, "-i", source, "-o", output, *flags, *rest]

    def looped(self, frames):
        path = f"looped_{frames}.mp4"
        if not Path(path).exists():
            loop = ["-stream_loop", "-1", "-i", self.options.clip, "-c", "copy", "-frames:v", str(frames), path]
            subprocess.run(["ffmpeg", "-v", "error", *loop], check=True)
        return path

    def compare(self, title, frames, ours, theirs):
        if not re.search(self.options.only, title):
            return
        measure([*ours, "--frames", "1"])  # Fills the cache of compiled code.
        rounds = [(measure(ours)[0], measure(theirs)[0]) for _ in range(self.options.repeat)]
        mine, other = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(
            f"{title:34} framefuse {mine:6.2f} s {frames / mine:6.0f} fps   "
            f"ffmpeg {other:6.2f} s {frames / other:6.0f} fps   {other / mine:5.2f}x",
            flush=True,
        )

    def encode(self):
        frames = self.options.frames
        clip = self.looped(frames)
        for title, filters, graph, backend in (
            ("no filter", [], "null", "auto"),
            ("equalize", ["equalize"], "histeq", None),
            ("blur sigma=2", ["blur sigma=2"], "gblur=sigma=2", None),
            ("grading chain", GRADE, GRADE_GRAPH, None),
        ):
            ours = self.ours(clip, "a.mp4", filters, *OURS_X264, backend=backend)
            self.compare(
                f"{title}, x264", frames, ours, ffmpeg(clip, "-vf", graph, *THEIRS_X264, "-c:a", "copy", "b.mp4")
            )

    def kernel(self):
        """On raw frames, since decoding would take longer than the kernel."""
        frames = 240
        subprocess.run(ffmpeg(self.looped(frames), "-an", "raw.y4m"), check=True)
        ours = self.ours("raw.y4m", "null", [INVERT], backend="cpu")
        graph = "geq=lum='251-lum(X,Y)':cb='256-cb(X,Y)':cr='256-cr(X,Y)':interpolation=nearest"
        self.compare("kernel on the CPU", frames, ours, ffmpeg("raw.y4m", "-vf", graph, "-f", "null", "-"))

    def filters(self):
        """The CPU back end on raw frames, so that only reading and filtering count."""
        frames = 120
        subprocess.run(ffmpeg(self.looped(frames), "-an", "raw.y4m"), check=True)
        logo = ["-frames:v", "1", "-vf", "scale=480:270,format=rgba,colorchannelmixer=aa=0.7", "logo.png"]
        subprocess.run(ffmpeg("raw.y4m", *logo), check=True)
        for flags, graph in {"": "null", **EQUIVALENTS}.items():
            ours = self.ours("raw.y4m", "null", flags.split(";") if flags else [], backend="cpu")
            theirs = ffmpeg("raw.y4m", "-vf", graph, "-pix_fmt", "yuv420p", "-f", "null", "-")
            self.compare(
                " ".join(part.split()[0] for part in flags.split(";") if part) or "no filter", frames, ours, theirs
            )

    def small(self):
        clip = self.looped(30)
        theirs = ffmpeg(clip, "-vf", "gblur=sigma=2", *THEIRS_X264, "-c:a", "copy", "b.mp4")
        for backend in ("auto", "cpu"):
            ours = self.ours(clip, "a.mp4", ["blur sigma=2"], *OURS_X264, backend=backend)
            self.compare(f"blur, 30 frames, {backend}", 30, ours, theirs)
        subprocess.run(ffmpeg(clip, "-frames:v", "1", "-q:v", "2", "still.jpg"), check=True)
        ours = self.ours("still.jpg", "a.jpg", ["blur sigma=2"], backend="auto")
        self.compare("blur, one JPEG, auto", 1, ours, ffmpeg("still.jpg", "-vf", "gblur=sigma=2", "-q:v", "2", "b.jpg"))

    def memory(self):
        for frames in (1000, 10000):
            seconds, peak = measure(self.ours(self.looped(frames), "null", ["equalize", "blur sigma=2", "grayscale"]))
            print(f"{frames:5} frames, no encoder: peak {peak:.0f} MiB, {frames / seconds:.0f} fps", flush=True)

    def reload(self):
        """From saving new code to the first changed frame out of a pipe, with frames fed one by one."""
        width, height = 1920, 1080
        frame = b"FRAME\n" + bytes([128]) * (width * height * 3 // 2)
        kernel = Path("live.cu")

        def save(level):
            kernel.write_text(f"Pixel apply(Pixel p, Context c) {{ return p * {level}; }}\n")

        save(1)
        pipes = ["--watch", "--set", "output.format=yuv4mpegpipe"]
        feeder = ["ffmpeg", "-v", "quiet", "-re", "-f", "lavfi", "-i", f"color=gray:s={width}x{height}:r=60"]
        with subprocess.Popen(
            [*feeder, "-f", "yuv4mpegpipe", "-"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as source:
            command = self.ours("-", "-", [f"kernel file={kernel}"], *pipes)
            with subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.PIPE) as job:
                job.stdout.readline()
                delays = []
                for step in range(1, 6):
                    for _ in range(60):
                        before = job.stdout.read(len(frame))[6]
                    start = time.perf_counter()
                    save(1 - step / 7)
                    while job.stdout.read(len(frame))[6] == before:
                        pass
                    delays.append(time.perf_counter() - start)
                job.kill()
            source.kill()
        print(f"save to first changed frame: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s")

        command = [word for word in self.ours(self.looped(30), "null", [INVERT], "-v") if word != "-q"]
        logs = [subprocess.run(command, check=True, capture_output=True, text=True).stderr for _ in range(4)]
        ready = [float(re.search(r"made ready in (\S+) ms", log)[1]) for log in logs[1:]]
        print(f"a cached kernel is ready in {statistics.median(ready):.1f} ms", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=os.path.abspath)
    parser.add_argument("groups", nargs="*", default=["encode", "kernel", "filters", "small", "memory", "reload"])
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--frames", type=int, default=1800)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--only", default="", help="compare only where the title matches")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        write_cube()
        for group in options.groups:
            getattr(Bench(options), group)()


if __name__ == "__main__":
    main()
