"""The inputs, each made once in the current folder, and what is checked in the outputs."""

import json
import re
import shutil
import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .process import Failed, run

RATE = 30  # Lengths are counted in frames, at this rate.
FAST_X264 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-pix_fmt", "yuv420p")
FAST_X265 = ("-c:v", "libx265", "-preset", "ultrafast", "-crf", "24", "-x265-params", "log-level=error:open-gop=0")
FAST_VP9 = ("-c:v", "libvpx-vp9", "-deadline", "realtime", "-cpu-used", "8", "-row-mt", "1", "-b:v", "6M")
AS_HDR10 = "format=yuv420p10,setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084"

# name: the frames that are taken from the clip, their filters, their encoder, the suffix.
VARIANTS = {
    "480p": (RATE, "scale=854:480", FAST_X264, ".mp4"),
    "odd": (RATE, "scale=1279:719,format=yuv420p", FAST_VP9, ".webm"),
    "hdr": (RATE, f"scale=1920:1080,{AS_HDR10}", FAST_X265, ".mp4"),
    "hevc": (12, "scale=1920:1080,format=yuv420p", FAST_X265, ".mp4"),
    "8k": (12, "scale=7680:4320:flags=bilinear,format=yuv420p", FAST_X265, ".mp4"),
    # Forwards and then backwards, so that the loop has no cuts, at which an encoder starts afresh anyway.
    "seamless": (RATE * 2, f"trim=end_frame={RATE},split[a][b];[b]reverse[r];[a][r]concat", FAST_X264, ".mp4"),
    "camera": (RATE, "scale=1920:1080", ("-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-q:v", "5"), ".avi"),
    "raw": (RATE, "scale=1920:1080,format=yuv420p", ("-c:v", "rawvideo"), ".nut"),
}


@dataclass(frozen=True)
class Clip:
    path: Path
    frames: int


class Media:
    """Several threads may ask for one input at once."""

    def __init__(self, ffmpeg, clip, photo):
        self.ffmpeg, self.ffprobe = ffmpeg, ffmpeg.with_name("ffprobe")
        self.locks = defaultdict(threading.Lock)
        self.clip = clip or self.made("noisy.mp4", self.write_noisy_clip)
        self.photo = photo or self.clip

    def convert(self, *arguments):
        return run(self.ffmpeg, "-v", "error", "-y", *arguments)

    def made(self, name, write):
        path = Path(name)
        with self.locks[name]:
            if not path.exists():
                write(path)
        return path

    def write_noisy_clip(self, path):
        """Moving shapes on a drifting texture, with grain, at the bit rate of a phone."""
        picture = (
            f"testsrc2=s=1920x1080:r={RATE}:d=2[shapes];"
            f"color=gray:s=480x270:r={RATE}:d=2,noise=alls=90,scroll=h=0.002:v=0.001,scale=1920:1080[texture];"
            "[shapes][texture]blend=all_opacity=0.5,noise=alls=6:allf=t"
        )
        coding = ("-c:v", "libx264", "-preset", "veryfast", "-b:v", "14M", "-g", RATE, "-pix_fmt", "yuv420p")
        self.convert("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=d=2", *coding, path)

    def variant(self, name):
        frames, graph, coding, suffix = VARIANTS[name]
        timing = ("-vf", f"{graph},setpts=N/{RATE}/TB", "-r", RATE, "-frames:v", frames)
        return self.made(name + suffix, lambda path: self.convert("-i", self.clip, "-an", *timing, *coding, path))

    def looped(self, frames, variant=None):
        """The clip with its sound, or a variant, repeated or cut to a length without encoding."""
        source = self.variant(variant) if variant else self.clip
        loop = ("-stream_loop", "-1", "-i", source, "-map", "0:v:0", "-map", "0:a:0?", "-c", "copy")
        name = f"{variant or 'clip'}-{frames}{source.suffix}"
        return Clip(self.made(name, lambda path: self.convert(*loop, "-frames:v", frames, path)), frames)

    def still(self):
        fit = ("-vf", "scale=1920:1080:force_original_aspect_ratio=increase,crop=1920:1080,setsar=1")
        coding = ("-frames:v", "1", "-pix_fmt", "yuvj420p", "-q:v", "3")
        return Clip(self.made("still.jpg", lambda path: self.convert("-i", self.photo, *fit, *coding, path)), 1)

    def copies(self, source, count):
        def write(folder):
            folder.mkdir()
            for number in range(count):
                shutil.copyfile(source, folder / f"{number:04}{source.suffix}")

        return self.made(f"{count}-of-{source.stem}", write)

    def cube(self):
        steps = [step / 32 for step in range(33)]
        entries = (f"{r**0.9:.5f} {g:.5f} {b**1.1:.5f}\n" for b in steps for g in steps for r in steps)
        return self.made("look.cube", lambda path: path.write_text("LUT_3D_SIZE 33\n" + "".join(entries)))

    def probe(self, entries, *source):
        asked = ("-select_streams", "v:0", "-show_entries", entries, "-of", "json")
        found = json.loads(run(self.ffprobe, "-v", "error", *asked, *source).output)
        if not found["streams"]:
            raise Failed(f"{source[-1]} has no video")
        return found

    def description(self):
        stream = self.probe("stream=codec_name,width,height", self.clip)["streams"][0]
        return "{width}x{height} {codec_name}".format(**stream)

    def frames_in(self, *paths):
        """Of one file, or of several of one kind together."""
        source = paths
        if len(paths) > 1:
            Path("list.txt").write_text("".join(f"file {path}\n" for path in paths))
            source = ("-f", "concat", "list.txt")
        return int(self.probe("stream=nb_read_packets", "-count_packets", *source)["streams"][0]["nb_read_packets"])

    def video_bytes(self, path):
        return sum(int(packet["size"]) for packet in self.probe("stream=index:packet=size", path)["packets"])

    def luma_psnr(self, path, reference):
        """Of the code values, frame by frame, as far as the shorter one goes."""
        plain = "extractplanes=y,setparams=range=pc,settb=1,setpts=N"
        graph = f"[0:v]{plain}[a];[1:v]{plain}[b];[a][b]psnr=shortest=1"
        compare = ("-filter_complex", graph, "-an", "-fps_mode", "passthrough", "-f", "null", "-")
        return float(re.search(r"PSNR y:(\S+)", run(self.ffmpeg, "-i", path, "-i", reference, *compare).log)[1])
