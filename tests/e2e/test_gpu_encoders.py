"""nvJPEG writes what libavcodec would, and NVENC works or says why not."""

import re

import numpy as np
import pytest
from filter_kit import psnr
from media_kit import Media, add_jpeg_segment, assert_only_pixels_changed, ffmpeg, make, pattern, tone

IN_SOFTWARE = ["--set", "output.encoder=cpu"]


def samples(path) -> np.ndarray:
    return np.frombuffer(ffmpeg("-i", path, "-map 0:v -f rawvideo -"), np.uint8) / 255


def luma_steps(path) -> bytes:
    """The first quantisation table. Sizes differ even so: libavcodec rounds small coefficients down."""
    data = ffmpeg("-i", path, "-map 0:v -frames 1 -c copy -f rawvideo -")
    return data[data.index(b"\xff\xdb") + 4 :][:65]


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("layout", "size", "q"), [("yuv420p", "320x240", 2), ("yuv422p", "323x241", 5), ("yuv444p", "320x240", 12)]
)
def test_nvjpeg_has_the_steps_and_the_quality_of_libavcodec(framefuse, tmp_path, layout, size, q):
    noisy = f"{pattern(size)},noise=alls=8:allf=t,setsar=4/3"
    source = make(tmp_path / "in.mkv", noisy, tone(), f"-c:v ffv1 -pix_fmt {layout}")
    job = ["-i", source, "-f", "invert", "--set", "output.codec=mjpeg"]
    assert "on nvJPEG" in framefuse("explain", *job, "-o", "gpu.mkv").stdout
    framefuse("run", *job, "-o", "gpu.mkv", "--set", f"output.q={q}")
    framefuse("run", *job, "-o", "cpu.mkv", "--set", f"output.q={q}", *IN_SOFTWARE)
    framefuse("run", *job, "-o", "best.mkv", "--set", "output.q=1", "--set", "output.qmin=1", *IN_SOFTWARE)
    gpu, cpu, best = (tmp_path / f"{name}.mkv" for name in ("gpu", "cpu", "best"))
    assert psnr([samples(gpu)], [samples(best)]) > psnr([samples(cpu)], [samples(best)]) - 0.2
    assert luma_steps(gpu) == luma_steps(cpu)
    assert_only_pixels_changed(Media(gpu), Media(source))
    for key in ("width", "height", "pix_fmt", "sample_aspect_ratio", "color_range"):
        assert Media(gpu).frames[0][key] == Media(cpu).frames[0][key]


@pytest.mark.usefixtures("gpu")
def test_nvjpeg_keeps_a_stills_colour_profile(framefuse, tmp_path):
    source = make(tmp_path / "in.jpg", pattern(), "-frames 1")
    profile = bytes(16) + b"RGB " + bytes(range(200))
    add_jpeg_segment(source, 0xE2, b"ICC_PROFILE\0\1\1" + profile)
    framefuse("run", "-i", source, "-o", "out.jpg", "-f", "invert", "--set", "input.decoder=gpu")
    assert profile in (tmp_path / "out.jpg").read_bytes()
    assert np.abs(255 - Media(source).pictures - Media(tmp_path / "out.jpg").pictures).mean() < 2


@pytest.mark.usefixtures("gpu")
def test_a_bit_rate_leaves_jpeg_to_libavcodec(framefuse, tmp_path):
    source = make(tmp_path / "in.mp4", pattern())
    job = ["-i", source, "-o", "out.avi", "--set", "output.codec=mjpeg", "--set", "output.b=1M"]
    assert "nvJPEG takes a fixed q" in framefuse("run", *job).stderr
    assert len(Media(tmp_path / "out.avi").frames) == 25


def test_nvenc_works_or_names_the_cause_and_the_remedy(framefuse, tmp_path):
    if b"h264_nvenc" not in ffmpeg("-encoders"):
        pytest.skip("this FFmpeg has no NVENC")
    source = make(tmp_path / "in.mp4", pattern("320x240"), tone())
    result = framefuse(
        "run", "-i", source, "-o", "out.mp4", "-f", "invert", "--set", "output.codec=h264_nvenc", status=None
    )
    if re.search(r"encoders: .*h264_nvenc", framefuse("devices").stdout):
        assert result.returncode == 0, result.stderr
        assert_only_pixels_changed(Media(tmp_path / "out.mp4"), Media(source))
    else:
        assert result.returncode == 2
        assert re.search("h264_nvenc.*NVENC.*libx264", result.stderr), result.stderr
        assert [path.name for path in tmp_path.iterdir()] == ["in.mp4"]
