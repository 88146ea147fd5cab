"""Makes small clips with ffmpeg, and says what a viewer of a file sees and hears."""

import json
import struct
import subprocess
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

SIDE = 16  # Pictures are compared as SIDE x SIDE averages, which hides coding noise.


def ffmpeg(*arguments, **options) -> bytes:
    """A string among the arguments is split at spaces; a Path is a file's name."""
    words = [w for a in arguments for w in ([f"file:{a}"] if isinstance(a, Path) else str(a).split())]
    result = subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", "-y", *words], capture_output=True, check=False, **options
    )
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout


def require_filter(name: str) -> None:
    if f" {name} ".encode() not in ffmpeg("-filters"):
        pytest.skip(f"this FFmpeg has no {name} filter")


def hdr_tags(transfer: str) -> str:
    """Newer versions of ffmpeg take colour tags only from the frames."""
    return f"-vf setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={transfer} -pix_fmt yuv420p10le"


def pattern(size="160x120", rate=25, seconds=1) -> str:
    """A moving picture whose colours stay inside the gamut of every matrix."""
    return f"-f lavfi -i testsrc2=s=160x120:r={rate}:d={seconds},hue=s=0.5,lutyuv=y=val*0.6+50,scale=s={size}"


def tone(seconds=1, options="") -> str:
    return f"-f lavfi -i sine=d={seconds}{options}"


def make(path: Path, *arguments) -> Path:
    ffmpeg(*arguments, path)
    return path


def turn(path: Path, a: int, b: int, c: int, d: int) -> None:
    """Writes a display matrix into the first track of an MP4 file, which not every ffmpeg can."""
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(data)


def add_jpeg_segment(path: Path, marker: int, payload: bytes) -> None:
    data = path.read_bytes()
    path.write_bytes(data[:2] + struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload + data[2:])


class Media:
    def __init__(self, path: Path):
        self.path = path
        shown = ["-show_format", "-show_streams", "-show_chapters", "-show_frames"]
        command = ["ffprobe", "-v", "error", "-of", "json", *shown, f"file:{path}"]
        self.found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        self.video = next(s for s in self.tracks("video") if not s["disposition"]["attached_pic"])
        self.frames = self.frames_of(self.video)

    def tracks(self, kind: str) -> list[dict]:
        return [s for s in self.found["streams"] if s.get("codec_type") == kind]

    def frames_of(self, track: dict) -> list[dict]:
        return [f for f in self.found["frames"] if f.get("stream_index") == track["index"]]

    def times(self, track: dict | None = None) -> np.ndarray:
        key = "best_effort_timestamp_time"
        return np.array([float(f[key]) for f in self.frames_of(track or self.video) if key in f])

    def sound_seconds(self, index=0) -> float:
        track = self.tracks("audio")[index]
        return sum(f["nb_samples"] for f in self.frames_of(track)) / int(track["sample_rate"])

    def sound_lead(self, index=0) -> float:
        """Seconds from the first sound to the first picture."""
        return self.times()[0] - self.times(self.tracks("audio")[index])[0]

    def side_data(self) -> dict[str, dict]:
        records = self.frames[0].get("side_data_list", []) + self.video.get("side_data_list", [])
        return {record.get("side_data_type"): record for record in records}

    def size(self) -> tuple[int, int]:
        return self.frames[0]["width"], self.frames[0]["height"]

    def pixel_aspect(self) -> Fraction:
        return Fraction(self.video.get("sample_aspect_ratio", "1:1").replace(":", "/")) or Fraction(1)

    def decode(self, filters: str, before="") -> bytes:
        return ffmpeg(
            before, "-i", self.path, f"-map 0:{self.video['index']} -fps_mode passthrough -vf {filters} -f rawvideo -"
        )

    @cached_property
    def pictures(self) -> np.ndarray:
        """Upright RGB, one row a frame."""
        samples = self.decode(f"scale={SIDE}:{SIDE}:flags=area+accurate_rnd+full_chroma_int,format=rgb24")
        return np.frombuffer(samples, np.uint8).reshape(-1, SIDE * SIDE * 3).astype(float)

    def alpha(self) -> np.ndarray:
        decoder = "-c:v libvpx-vp9" if self.video["codec_name"] == "vp9" else ""
        return np.frombuffer(self.decode("format=rgba,alphaextract", decoder), np.uint8).astype(float)

    def subtitles(self) -> str:
        return ffmpeg("-i", self.path, "-map 0:s:0 -f srt -").decode()


def picture_error(wanted: np.ndarray, found: np.ndarray) -> float:
    """The mean error of the worst frame, of 255."""
    assert len(found) == len(wanted)
    return np.abs(wanted - found).mean(axis=1).max()


def invert(framefuse, source: Path, name: str, *more, **options) -> Media:
    framefuse("run", "-i", source, "-o", name, "-f", "invert", *more, **options)
    return Media(framefuse.folder / name)


def assert_shows_inverse(result: Media, source: Media) -> None:
    assert picture_error(255 - source.pictures, result.pictures) <= 3


def assert_only_pixels_changed(result: Media, source: Media) -> None:
    assert_shows_inverse(result, source)
    was, now = source.times(), result.times()
    if len(was) > 0:
        assert (now - now[0])[: len(was)] == pytest.approx(was - was[0], abs=0.003)
    assert len(result.tracks("audio")) == len(source.tracks("audio"))
    for index in range(len(source.tracks("audio"))):
        assert result.sound_lead(index) == pytest.approx(source.sound_lead(index), abs=0.03)
        assert result.sound_seconds(index) == pytest.approx(source.sound_seconds(index), abs=0.1)
