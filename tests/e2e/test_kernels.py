"""Users' kernels: errors, parameters, images, fusion, the compiler, the cache and the examples."""

import re
import stat
from pathlib import Path

import cv2
import numpy as np
import pytest
from scene import scene

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "config" / "kernels"
GAIN = """PARAM(gain, 0.5, 0, 2, "How bright.")
Pixel apply(Pixel p, Context c) { return {p.rgb() * c.gain, p.a}; }
"""
JOB = ["run", "-v", "-y", "-i", "in.png", "-o", "out.png"]


def read(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED).astype(float)


@pytest.fixture(scope="session")
def painted() -> np.ndarray:
    return scene(192, 108)


@pytest.fixture(autouse=True)
def picture(tmp_path, painted) -> np.ndarray:
    cv2.imwrite(str(tmp_path / "in.png"), painted)
    (tmp_path / "gain.cu").write_text(GAIN)
    return painted.astype(float)


@pytest.fixture
def run_gain(framefuse, tmp_path, picture):
    """Checks the result, and returns whether anything was compiled for it."""

    def run(gain=0.5, **options) -> bool:
        log = framefuse(*JOB, "-f", f"kernel file=gain.cu gain={gain}", **options).stderr
        assert np.abs(read(tmp_path / "out.png") - picture * gain).max() <= 0.51
        return bool(re.search("compiled [0-9a-f]+ in", log))

    return run


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("return {p.r * gian, p.g, p.b};", "gian"),
        ("return {p.r, p.g, c.depth};", "depth"),
        ("return {float2(1, 2) + p.rgb(), 1};", "differ in size"),
        ("PARAM(gain, 1, 0, 2)", "outside every function"),
    ],
)
def test_a_compile_error_shows_the_file_line_and_text(framefuse, tmp_path, line, cause):
    (tmp_path / "my look.cu").write_text(f"/* A\n   look. */\nPixel apply(Pixel p, Context c) {{\n  {line}\n}}\n")
    (tmp_path / "out.png").write_text("older")
    before = sorted(tmp_path.iterdir())
    log = framefuse(*JOB, "-f", "invert", "-f", "kernel file=my look.cu", status=2).stderr
    assert re.search(rf"error: my look\.cu:4: .*{cause}.*\n +{re.escape(line)}\n", log)
    assert "users-kernel" not in log and "kernel_0" not in log
    assert sorted(tmp_path.iterdir()) == before
    assert (tmp_path / "out.png").read_text() == "older"


def test_an_error_in_code_names_the_line_of_the_ini(framefuse, tmp_path):
    (tmp_path / "job.ini").write_text("[filter.mine]\ntype = kernel\ncode = return q;\n")
    assert re.search(r"job\.ini:3: .*q.*\n +return q;", framefuse(*JOB, "job.ini", status=2).stderr)
    assert not (tmp_path / "out.png").exists()


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("gain = 3", 'gain must be a number from 0 to 2, not "3"'),
        ("gain = 0,5", "no comma"),
        ("gian = 1", 'Did you mean "gain"'),
    ],
)
def test_parameters_are_checked_like_a_built_in_filters(framefuse, tmp_path, key, said):
    (tmp_path / "job.ini").write_text(f"[filter.kernel]\nfile = gain.cu\n{key}\n")
    assert re.search(rf"job\.ini:3: .*{said}", framefuse(*JOB, "job.ini", status=2).stderr)


def test_an_image_is_found_beside_the_ini(framefuse, tmp_path, picture):
    (tmp_path / "look").mkdir()
    tile = np.random.default_rng(3).integers(0, 256, (5, 7, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "look" / "tile.png"), tile)
    (tmp_path / "look" / "tile.cu").write_text(
        "IMAGE(tile)\nPixel apply(Pixel p, Context c) { return c.tile.at(c.x % c.tile.width, c.y); }"
    )
    (tmp_path / "look" / "job.ini").write_text("[filter.kernel]\nfile = tile.cu\ntile = tile.png\n")
    framefuse(*JOB, "look/job.ini")
    rows, columns = np.indices(picture.shape[:2])
    assert np.array_equal(read(tmp_path / "out.png"), tile[np.minimum(rows, 4), columns % 7])

    for path, said in (("", ": tile must be set"), ("gone.png", ".tile: .*gone.png"), ("gain.cu", ".tile: .*gain.cu")):
        log = framefuse(*JOB, "look/job.ini", "--set", f"filter.kernel.tile={path}", status=2).stderr
        assert re.search(f"filter.kernel{said}", log)


def test_explain_shows_what_fuses(framefuse):
    def passes(*filters) -> list[str]:
        plan = framefuse("explain", "-i", "in.png", *(f"--filter={each}" for each in filters)).stdout
        return re.split(r"^pass \d+", plan, flags=re.MULTILINE)[1:]

    (only,) = passes("invert", "kernel file=gain.cu", "kernel code=return {p.b, p.g, p.r};", "adjust gamma=2")
    assert re.search("invert.*kernel.*kernel2.*adjust", only, re.DOTALL)
    first, second = passes("invert", "kernel code=return c.at(1, 0);", "adjust gamma=2")
    assert "invert" in first and "adjust" not in first and "adjust" in second


@pytest.mark.parametrize("env", [{"PATH": "/nowhere"}, {"FRAMEFUSE_CXX": "no-such-compiler"}], ids=str)
def test_a_missing_compiler_is_a_clear_error(framefuse, tmp_path, env):
    log = framefuse(*JOB, "--backend", "cpu", "-f", "kernel file=gain.cu", env=env, status=1).stderr
    assert "needs a C++ compiler" in log and "install g++" in log
    assert not (tmp_path / "out.png").exists()


def test_the_cache_is_private_and_keyed_on_code_but_not_values(framefuse, tmp_path, run_gain):
    assert run_gain()
    assert stat.S_IMODE((framefuse.cache / "framefuse").stat().st_mode) == 0o700
    assert not run_gain(0.25)
    (tmp_path / "gain.cu").write_text(GAIN.replace("p.rgb() * c.gain", "c.gain * p.rgb()"))
    assert run_gain()


def test_a_cache_that_others_can_write_to_is_not_used(framefuse, run_gain):
    assert run_gain()
    (framefuse.cache / "framefuse").chmod(0o777)
    assert run_gain()


def test_damaged_entries_are_compiled_again(framefuse, run_gain):
    run_gain()
    for damage in (
        lambda _: b"",
        lambda data: data[:-100],
        lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:],
    ):
        for entry in (framefuse.cache / "framefuse").iterdir():
            entry.write_bytes(damage(entry.read_bytes()))
        assert run_gain()
    assert not run_gain()


def test_concurrent_runs_share_one_cache(framefuse, tmp_path, picture, run_gain):
    jobs = [framefuse.start("run", "-i", "in.png", "-o", f"{n}.png", "-f", "kernel file=gain.cu") for n in range(4)]
    for number, job in enumerate(jobs):
        assert job.wait(120) == 0, job.stderr.read()
        assert np.abs(read(tmp_path / f"{number}.png") - picture / 2).max() <= 0.51
    assert all(re.fullmatch("[0-9a-f]{32}", entry.name) for entry in (framefuse.cache / "framefuse").iterdir())
    assert not run_gain()


def test_a_read_only_home_only_costs_the_cache(run_gain):
    """Not even root can make a folder in /proc."""
    for _ in range(2):
        assert run_gain(env={"HOME": "/proc/self", "XDG_CACHE_HOME": ""})


def check_sepia(before, after):
    blue, green, red = after.mean(axis=(0, 1))
    assert red > green + 10 > blue + 20
    assert np.corrcoef(after[..., 1].ravel(), (before @ [0.0722, 0.7152, 0.2126]).ravel())[0, 1] > 0.9


def check_edge_glow(before, after):
    luma = before @ [0.0722, 0.7152, 0.2126] / 255
    slope = np.hypot(*(cv2.Sobel(luma, -1, *way, borderType=cv2.BORDER_REPLICATE) for way in ((1, 0), (0, 1)))) / 2
    assert np.abs(after - 0.2 * before)[slope < 0.029].max() <= 1
    assert after[slope > 0.3].max(axis=1).min() > 200


def check_swirl(before, after):
    y, x = np.indices(before.shape[:2]) + 0.5
    offset = (x - 96) + 1j * (y - 54)
    place = offset * np.exp(1j * np.radians(200) * np.clip(1 - abs(offset) / 54, 0, 1) ** 2) + (95.5 + 53.5j)
    wanted = cv2.remap(before, np.float32(place.real), np.float32(place.imag), cv2.INTER_LINEAR)
    assert np.abs(after - wanted).max() <= 6  # OpenCV rounds places to 1/32 of a pixel.


def check_halftone(before, after):
    assert np.mean((after < 40) | (after > 215)) > 0.55 > np.mean((before < 40) | (before > 215))
    from_afar = [cv2.resize(each, (12, 6), interpolation=cv2.INTER_AREA).ravel() for each in (before, after)]
    assert np.corrcoef(*from_afar)[0, 1] > 0.95


def check_crt(before, after):
    assert not after[[0, 0, -1, -1], [0, -1, 0, -1]].any()
    rows = after[:, 86:106].sum(axis=(1, 2)) / before[:, 86:106].sum(axis=(1, 2))
    assert np.abs(np.fft.rfft(rows))[5:].argmax() + 5 == 27


def check_watermark(before, after):
    alpha = read(EXAMPLES / "logo.png")[..., 3:] / 255
    alpha = 0.85 * cv2.resize(alpha, (128, 32), interpolation=cv2.INTER_AREA)[..., None]
    wanted = before.copy()
    wanted[76:, :128] += (255 - before[76:, :128]) * alpha
    assert np.abs(after - wanted).max() <= 1


STILL_EXAMPLES = {
    "crt": ("lines=27", check_crt),
    "edge-glow": ("", check_edge_glow),
    "halftone": ("dots=12", check_halftone),
    "sepia": ("", check_sepia),
    "swirl": ("", check_swirl),
    "watermark": (f'logo="{EXAMPLES}/logo.png" size={128 / 192} across=0 down=1', check_watermark),
}


@pytest.mark.parametrize("name", sorted({path.stem for path in EXAMPLES.glob("*.cu")} - {"trails"}))
def test_an_example_does_what_it_says(framefuse, tmp_path, picture, name):
    keys, check = STILL_EXAMPLES[name]
    framefuse(*JOB, "-f", f'kernel file="{EXAMPLES / name}.cu" {keys}')
    check(picture, read(tmp_path / "out.png"))


def test_the_trails_example_fades_what_was_bright(framefuse, tmp_path, picture):
    for number, frame in enumerate([picture, picture * 0, picture * 0], 1):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame.astype(np.uint8))
    framefuse("run", "-i", "%d.png", "-o", "out%d.png", "-f", f'kernel file="{EXAMPLES}/trails.cu" keep=0.5')
    for number, left in enumerate([1, 0.5, 0.25], 1):
        assert np.abs(read(tmp_path / f"out{number}.png") - picture * left).max() <= 0.6


def test_the_tutorials_kernels_run(framefuse, tmp_path, picture):
    steps = re.findall(r"```cpp\n(.*?)```", (REPOSITORY / "docs" / "kernels.md").read_text(), re.DOTALL)
    assert len(steps) >= 4
    for code in steps:
        (tmp_path / "step.cu").write_text(code)
        framefuse(*JOB, "-f", "kernel file=step.cu")
        assert np.abs(read(tmp_path / "out.png") - picture).mean() > 3
