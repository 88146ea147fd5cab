"""Built-in filters and pixel formats through the whole program, against OpenCV's and ffmpeg's answers."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from media_kit import Media, ffmpeg, make, pattern, tone

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
# A format of each layout and depth. The first ones have no chroma to interpolate.
FULL_CHROMA = """gray gray10le gray16le ya8 rgb24 bgr24 rgba bgra rgb48le bgr48le rgba64le bgra64le gbrp gbrp10le
    gbrap gbrap16le yuv444p yuv444p12le yuv444p16le yuva444p"""
HALF_CHROMA = "yuv420p yuv420p10le yuv420p16le yuv422p yuv422p10le yuva420p nv12 nv21 yuyv422 uyvy422"
EXACT = "flags=accurate_rnd+full_chroma_int+full_chroma_inp+bilinear"
SWAP_AND_HALVE = "kernel code=return {p.b / 2, p.g / 2, p.r / 2, p.a};"


def samples(path: Path, pixel_format: str, dtype=np.uint8, options="") -> np.ndarray:
    filters = f"scale={EXACT}{options},format={pixel_format}"
    return np.frombuffer(ffmpeg("-i", path, f"-fps_mode passthrough -vf {filters} -f rawvideo -"), dtype).astype(float)


def gradients(path: Path, pixel_format: str, *encoding, options="") -> Path:
    """Smooth in every channel, so that ways of interpolating chroma agree on it."""
    source = "nullsrc=s=70x38:d=0.08,format=gbrap,geq=r=60+2*X:g=50+2*Y+X:b=200-X-Y:a=255-X-2*Y"
    return make(path, f"-f lavfi -i {source},scale={EXACT}{options},format={pixel_format}", *encoding)


def test_the_headline_command_gives_the_right_picture_with_its_sound(framefuse, tmp_path):
    source = Media(make(tmp_path / "phone.mp4", pattern(), tone(), "-pix_fmt yuv420p"))
    framefuse("run", "-i", source.path, "-o", "out.mp4", "-f", "equalize", "-f", "blur sigma=2", "-f", "grayscale")
    result = Media(tmp_path / "out.mp4")

    assert result.times() == pytest.approx(source.times(), abs=0.001)
    sound = "-map 0:a -f s16le -"
    assert ffmpeg("-i", result.path, sound) == ffmpeg("-i", source.path, sound) != b""
    before, after = (samples(m.path, "yuv420p").reshape(25, 180, 160) for m in (source, result))
    assert np.abs(after[:, 120:] - 128).max() <= 1
    luma = np.rint((before[0, :120] - 16) * 255 / 219).astype(np.uint8)
    wanted = cv2.GaussianBlur(cv2.equalizeHist(luma).astype(float), (0, 0), 2, borderType=cv2.BORDER_REPLICATE)
    assert np.abs(after[0, :120] - (16 + wanted * 219 / 255)).mean() < 2  # The encoder's loss.


HISTOGRAMS = {
    "uniform": lambda random, shape: random.integers(0, 256, shape),
    "narrow": lambda random, shape: random.normal(100, 6, shape),
    "dark": lambda random, shape: random.exponential(14, shape),
    "two values": lambda random, shape: random.choice([40, 41], shape, p=[0.9, 0.1]),
    "flat": lambda _, shape: np.full(shape, 77),
}


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (67, 131), (480, 641)], ids=str)
@pytest.mark.parametrize("histogram", HISTOGRAMS)
def test_equalize_equals_opencv(framefuse, tmp_path, histogram, shape):
    picture = np.clip(HISTOGRAMS[histogram](np.random.default_rng(1), shape), 0, 255).astype(np.uint8)
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    framefuse("run", "-i", "in.png", "-o", "out.png", "-f", "equalize")
    assert np.array_equal(cv2.imread(str(tmp_path / "out.png"), cv2.IMREAD_UNCHANGED), cv2.equalizeHist(picture))


@pytest.mark.parametrize("more", [[], ["--watch"]], ids=["passed through", "through an empty chain"])
@pytest.mark.parametrize(
    ("pixels", "name", "codec"),
    [
        ("yuv420p", "out.mkv", ["codec=libx264", "qp=0"]),
        ("yuv422p10le", "out.mkv", ["codec=ffv1"]),
        ("yuv444p", "out.y4m", []),
        ("rgba64le", "out.nut", ["codec=rawvideo"]),
    ],
)
def test_no_filter_is_bit_identical(framefuse, tmp_path, pixels, name, codec, more):
    noisy = f"-vf noise=alls=100:allf=t,format={pixels} -c:v rawvideo"  # Illegal values too.
    source = make(tmp_path / "in.nut", pattern("70x38", seconds=0.2), noisy)
    framefuse("run", "-i", source, "-o", name, *(f"--set=output.{key}" for key in codec), *more)
    decoded = "-f rawvideo -"
    assert ffmpeg("-i", tmp_path / name, decoded) == ffmpeg("-i", source, decoded)


@pytest.mark.parametrize(
    ("pixels", "tolerance"), [(p, 2.5) for p in FULL_CHROMA.split()] + [(p, 4) for p in HALF_CHROMA.split()]
)
def test_a_format_is_read_and_written_as_ffmpeg_does(framefuse, tmp_path, pixels, tolerance):
    """Tolerances are of 255, and cover 8-bit rounding in two conversions on each side."""
    source = gradients(tmp_path / "in.nut", pixels, "-c:v rawvideo")
    job = ["-i", source, "-o", "out.nut", "--set", "output.codec=rawvideo", "--set", f"output.pixel_format={pixels}"]
    framefuse("run", *job, "-f", SWAP_AND_HALVE, "--report", "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["input"].split()[1] == report["output"].split()[1] == pixels.removesuffix("le")

    before, after = (samples(path, "rgba").reshape(-1, 4) for path in (source, tmp_path / "out.nut"))
    assert np.abs(after - before[:, [2, 1, 0, 3]] * [0.5, 0.5, 0.5, 1]).max() <= tolerance


@pytest.mark.parametrize("pixels", ["gbrpf32le", "grayf32le"])
def test_floats_keep_their_precision(framefuse, tmp_path, pixels):
    """No container holds raw floats, so they travel as PFM pictures."""
    shape = (9, 13, 3) if pixels.startswith("gbr") else (9, 13)
    picture = np.random.default_rng(2).random(shape, np.float32)
    cv2.imwrite(str(tmp_path / "in.pfm"), picture)
    framefuse("run", "-i", "in.pfm", "-o", "out.pfm", "-f", "invert")
    before, after = (np.frombuffer(ffmpeg("-i", tmp_path / n, "-f rawvideo -"), "<f4") for n in ("in.pfm", "out.pfm"))
    assert len(before) == picture.size
    assert after == pytest.approx(1 - before, abs=1e-6)


@pytest.mark.parametrize("levels", ["tv", "pc"])
@pytest.mark.parametrize(("matrix", "tag"), [("bt601", "smpte170m"), ("bt709", "bt709"), ("bt2020", "bt2020nc")])
def test_each_matrix_and_range_is_read_and_written_as_ffmpeg_does(framefuse, tmp_path, matrix, tag, levels):
    encoding = f"-c:v ffv1 -colorspace {tag} -color_range {levels}"
    source = gradients(
        tmp_path / "in.mkv", "yuv444p10le", encoding, options=f":out_color_matrix={matrix}:out_range={levels}"
    )
    framefuse("run", "-i", source, "-o", "out.mkv", "--set", "output.codec=ffv1", "-f", SWAP_AND_HALVE)
    reading = f":in_color_matrix={matrix}:in_range={levels}"
    before, after = (samples(p, "rgb24", options=reading).reshape(-1, 3) for p in (source, tmp_path / "out.mkv"))
    assert np.abs(after - before[:, ::-1] / 2).max() <= 1.5


@pytest.fixture
def job(tmp_path) -> list:
    return ["-i", make(tmp_path / "in.y4m", pattern("32x32", seconds=0.1)), "-o", "out.y4m", "-f", "invert"]


def run_of_unknown_length(framefuse, job, *more, **options) -> str:
    """Through a pipe, a job may be of any size. Gives the log."""
    piped = ["-i", "-", *job[2:], "--backend", "auto", *more]
    return framefuse("run", *piped, input=job[1].read_bytes(), text=False, **options).stderr.decode()


def test_auto_keeps_a_small_job_on_the_cpu(framefuse, job):
    assert re.search("back end: cpu .*before CUDA", framefuse("run", *job, "--backend", "auto").stderr)


def test_auto_states_its_choice_and_the_reason(framefuse, tmp_path, job):
    log = run_of_unknown_length(framefuse, job, "--report", "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert re.search(rf"back end: {report['backend']} \(.+\): {re.escape(report['backend_reason'])}", log)
    assert re.search("GPU|CUDA|driver", report["backend_reason"])
    assert "before CUDA" not in report["backend_reason"]
    assert report["backend"] == "cuda" or framefuse.backend == "cpu"


def test_auto_takes_the_cpu_without_a_gpu(framefuse, job):
    log = run_of_unknown_length(framefuse, job, env=NO_GPU)
    assert re.search("back end: cpu .*(GPU|CUDA|driver)", log)
    assert "before CUDA" not in log


def test_cuda_without_a_gpu_is_an_error(framefuse, tmp_path, job):
    result = framefuse("run", *job, "--backend", "cuda", env=NO_GPU, status=1)
    assert "the cuda back end cannot be used" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.y4m"]
