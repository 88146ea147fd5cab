"""lut, curves, levels, white_balance, threshold, vignette, clahe and dithering, against independent answers."""

import cv2
import numpy as np
import pytest
from filter_kit import (
    BT709,
    RGB8,
    RGB16,
    YUV8,
    YUV16,
    assert_maps_colours,
    assert_refused,
    block_means,
    every_format,
    patch_colours,
    patches,
    read_png,
    smoothstep,
    swatches,
    write_png,
    yuv_matrix,
)
from media_kit import make
from scene import scene

CUBE = np.random.default_rng(4).random((5, 5, 5, 3)).round(6)  # Indexed by blue, green, red.
SHAPER = (np.linspace(0, 1, 7)[:, None] ** [0.5, 1, 2]).round(6)
TWO = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n"


def rows(table: np.ndarray) -> str:
    return "".join("{:.6f} {:.6f} {:.6f}\n".format(*row) for row in table.reshape(-1, 3))


def shaped(rgb: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(rgb[:, c], np.linspace(0, 1, len(SHAPER)), SHAPER[:, c]) for c in range(3)], -1)


def tetrahedral(rgb: np.ndarray) -> np.ndarray:
    results = []
    for place in np.clip(rgb[:, ::-1], 0, 1) * 4:
        corner = np.minimum(place.astype(int), 3)
        fractions, value = place - corner, CUBE[tuple(corner)]
        for axis in np.argsort(-fractions):
            last = CUBE[tuple(corner)]
            corner[axis] += 1
            value = value + fractions[axis] * (CUBE[tuple(corner)] - last)
        results.append(value)
    return np.array(results)


CUBES = {
    "3D": (f'# A comment\nTITLE "a # look"\nLUT_3D_SIZE 5\n\n{rows(CUBE)}', tetrahedral),
    "1D": (f"LUT_1D_SIZE 7\n{rows(SHAPER)}", shaped),
    "3D with a domain": (
        f"LUT_3D_SIZE 5\nDOMAIN_MIN 0.1 0 -1\nDOMAIN_MAX 0.9 2 1\n{rows(CUBE)}",
        lambda rgb: tetrahedral((rgb - [0.1, 0, -1]) / [0.8, 2, 2]),
    ),
    "shaper with ranges": (
        f"LUT_1D_SIZE 7\nLUT_1D_INPUT_RANGE 0 2\nLUT_3D_SIZE 5\nLUT_3D_INPUT_RANGE 0 0.8\n{rows(SHAPER)}{rows(CUBE)}",
        lambda rgb: tetrahedral(shaped(rgb / 2) / 0.8),
    ),
    "from Windows": ("\ufeff" + f"LUT_3D_SIZE\t5\n{rows(CUBE)}".replace("\n", " \r\n"), tetrahedral),
}


@every_format
@pytest.mark.parametrize("kind", CUBES)
def test_lut_interpolates_its_file(framefuse, tmp_path, form, kind):
    (tmp_path / "look.cube").write_bytes(CUBES[kind][0].encode())
    assert_maps_colours(framefuse, form, "lut file=look.cube", CUBES[kind][1])


def test_lut_equals_ffmpeg(framefuse, tmp_path):
    (tmp_path / "look.cube").write_text(f"LUT_3D_SIZE 5\n{rows(CUBE)}")
    picture = RGB16.picture(patches(swatches()))
    source = write_png(tmp_path / "in.png", picture, 16)
    peer = make(tmp_path / "peer.png", "-i", source, f"-vf format=gbrp16le,lut3d={tmp_path}/look.cube")
    RGB16.assert_equal(RGB16.apply(framefuse, picture, "lut file=look.cube"), read_png(peer), RGB16.code)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "bad.cube:1: there is no LUT_1D_SIZE or LUT_3D_SIZE"),
        ("LUT_3D_SIZE 2\n0 0 0\n", "bad.cube:2: the file ends after 1 of its 8 entries"),
        (TWO + "1 1 1\n", "bad.cube:4: there are more than the 2 entries"),
        ("0 0 0\n", "must come before the entries"),
        ("LUT_3D_SIZE 1000\n", "a whole number from 2 to 129"),
        ("LUT_1D_SIZE 2\n0 0\n", "bad.cube:2: this line needs 3 numbers, and has 2"),
        ("LUT_1D_SIZE 2\n0,5 0 0\n", "decimals follow a point"),
        ("LUT_1D_SIZE 2\n0 nan 0\n", '"nan" is not a number'),
        ("LUT_1D_SIZE 2\n0 +-1 0\n", '"+-1" is not a number'),
        ("DOMAIN_MAX 0 1 1\n" + TWO, "maximum must be above its minimum"),
        ("<html>\n", "bad.cube:1: "),
    ],
)
def test_a_malformed_cube_is_refused(framefuse, tmp_path, text, cause):
    (tmp_path / "bad.cube").write_text(text)
    assert_refused(framefuse, ["lut file=bad.cube"], cause)


@every_format
def test_curves_apply_each_channel_and_then_all(framefuse, form):
    def oracle(rgb):
        red, green, blue = np.clip(rgb, 0, 1).T
        return 0.1 + 0.8 * np.stack([1 - red, np.clip(2 * green - 0.5, 0, 1), blue], -1)

    slack = 1.6 / 255 / 8 if form.depth == 8 else 3e-6  # 8 bits take the nearest quarter code; the slope is 1.6.
    assert_maps_colours(framefuse, form, "curves red=0/1 1/0 green=0.25/0 75%/1 all=0/0.1 1/0.9", oracle, slack)


def test_a_curve_is_smooth_and_meets_its_points_without_overshoot(framefuse):
    ramp = np.linspace(0, 1, 1001)[None]
    curve = RGB16.apply(framefuse, [ramp] * 3, "curves all=0/0 0.2/0.1 0.4/0.8 0.6/0.8 1/1")[0][0]
    assert curve[[0, 200, 400, 500, 600, 1000]] == pytest.approx([0, 0.1, 0.8, 0.8, 0.8, 1], abs=3e-5)
    assert np.diff(curve).min() >= 0
    assert np.abs(np.diff(curve, 2)).max() < 3e-4  # Straight lines would bend by 3e-3.


@every_format
def test_levels(framefuse, form):
    text = "levels black=0.11 white=0.8 gamma=1.4 output_black=0.05 output_white=0.9"
    assert_maps_colours(framefuse, form, text, lambda c: 0.05 + 0.85 * np.clip((c - 0.11) / 0.69, 0, 1) ** (1 / 1.4))


@every_format
@pytest.mark.parametrize(
    ("kelvin", "x", "y"), [(2856, 0.4476, 0.4074), (4000, 0.3805, 0.3768), (10000, 0.2807, 0.2884)]
)
def test_a_temperature_makes_its_light_that_of_6500_kelvin(framefuse, form, kelvin, x, y):
    """`x` and `y` are on the CIE's Planckian locus."""

    def signal(x, y):
        return (cv2.cvtColor(np.float32([[[x, y, 1 - x - y]]]), cv2.COLOR_XYZ2RGB)[0, 0] / y / 4) ** (1 / 2.4)

    found = form.apply(framefuse, form.picture(np.full((8, 8, 3), signal(x, y))), f"white_balance temperature={kelvin}")
    shares = form.rgb(np.array([plane[0, 0] for plane in found])) / signal(0.3135, 0.3237)
    assert np.ptp(shares) < 0.005 + 4 * form.code


def test_tint_takes_green_away_and_keeps_luma(framefuse):
    found = np.array(RGB16.apply(framefuse, [np.full((2, 2), 0.5)] * 3, "white_balance tint=0.2"))[:, 0, 0]
    assert found[0] == found[2] > 0.52 > 0.5 > found[1]
    assert yuv_matrix(BT709)[0] @ found == pytest.approx(0.5, abs=1e-4)


def tinted(form, cast, level=0.6):
    shades = np.tile(np.linspace(0.3, 1, 16), 6)[:, None] * level
    return form.picture(patches(shades * cast))


def cast_of(form, picture) -> float:
    red, _, blue = form.rgb(patch_colours(picture)).mean(0)
    return red / blue


@every_format
def test_automatic_balance_removes_a_cast(framefuse, form):
    found = form.rgb(patch_colours(form.apply(framefuse, tinted(form, [1.2, 1, 0.75]), "white_balance")))
    assert np.ptp(found, axis=1).max() < 0.015


def test_automatic_balance_is_steady_and_starts_anew_at_a_cut(framefuse):
    frames = [tinted(RGB16, cast) for cast in ([1, 1, 1], [1.1, 1, 1], [0.7, 1, 1.3])]
    casts = [cast_of(RGB16, picture) for picture in RGB16.run(framefuse, frames, "white_balance")]
    assert casts == pytest.approx([1, 1.1**0.9, 1], abs=0.01)


@every_format
@pytest.mark.parametrize(
    ("keys", "step"), [("level=0.41", lambda y: y > 0.41), ("softness=0.4", lambda y: smoothstep((y - 0.3) / 0.4))]
)
def test_threshold(framefuse, form, keys, step):
    assert_maps_colours(framefuse, form, f"threshold {keys}", lambda c: step(c @ yuv_matrix()[[0] * 3].T), 1e-5)


@every_format
def test_vignette(framefuse, form):
    picture, wanted = form.noise(), []
    for index, plane in enumerate(picture):
        x, y = form.centres(index)
        wanted.append(plane * (1 - 0.8 * smoothstep((np.hypot(x / 24 - 1, y / 16 - 1) / np.sqrt(2) - 0.2) / 0.6)))
    form.assert_equal(form.apply(framefuse, picture, "vignette amount=0.8 radius=0.2 softness=0.6"), wanted)


@pytest.mark.parametrize(("form", "output"), [(YUV16, "yuv420p"), (RGB16, "rgb24")], ids=str)
def test_a_gradient_is_dithered_when_depth_drops(framefuse, form, output):
    ramp = np.tile(np.linspace(0.4, 0.41, 256), (32, 1))
    picture = form.picture(np.dstack([ramp] * 3))
    found = form.apply(framefuse, picture, "flip direction=vertical", more=["--set", f"output.pixel_format={output}"])
    assert np.abs(found[0] - ramp).max() < 1 / 219
    assert np.abs(block_means(found[0] - ramp, 8)).max() < 0.1 / 219  # Rounding alone leaves half a code.


def gray_scene(width=160, height=96) -> np.ndarray:
    return cv2.cvtColor(scene(width, height), cv2.COLOR_BGR2GRAY)


@pytest.mark.parametrize("shape", [(96, 160), (96, 157), (91, 160), (83, 131), (11, 13)], ids=str)
@pytest.mark.parametrize(("clip", "tiles"), [(2, 8), (40, 3), (0, 4)])
def test_clahe_equals_opencv(framefuse, shape, clip, tiles):
    gray = gray_scene()[: shape[0], : shape[1]].copy()
    unrounded = ["--set", "output.pixel_format=gray16be"]
    (found,) = RGB8.apply(framefuse, [gray / 255], f"clahe clip={clip} tiles={tiles}", more=unrounded)
    RGB8.assert_equal([found], [cv2.createCLAHE(clip, (tiles, tiles)).apply(gray) / 255], RGB16.code)


@pytest.mark.parametrize("form", [YUV8, YUV16, RGB16], ids=str)
def test_clahe_is_alike_at_every_depth_and_keeps_colour(framefuse, form):
    gray = gray_scene(480, 272)
    picture = form.picture(np.dstack([gray / 255] * 3))
    if form.is_yuv:
        picture[1:] = form.noise(480, 272)[1:]
    found = form.apply(framefuse, picture, "clahe")
    assert np.abs(found[0] - cv2.createCLAHE(2, (8, 8)).apply(gray) / 255).mean() < 3 / 255
    form.assert_equal(found[1:], picture[1:] if form.is_yuv else found[:1] * 2)


def test_clahe_is_steady_and_starts_anew_at_a_cut(framefuse):
    first = gray_scene()
    visited = first.copy()
    visited[:8, :24] = 250
    frames = [first, visited, first // 4]
    own = [cv2.createCLAHE(4, (2, 2)).apply(frame) / 255 for frame in frames]
    found = [p[0] for p in RGB8.run(framefuse, [[frame / 255] for frame in frames], "clahe clip=4 tiles=2")]
    rest = np.s_[8:40, :70]
    assert np.abs(found[1] - found[0])[rest].mean() < 0.2 * np.abs(own[1] - own[0])[rest].mean()
    assert np.abs(found[2] - own[2]).max() < 1.1 / 255


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lut", "must name a .cube file"),
        ("lut file=absent.cube", "absent.cube"),
        ("curves all=0/0 0.5", "INPUT/OUTPUT points"),
        ("curves red=0.5/0 0.2/1", "rising inputs"),
        ("curves red=0/0 128/140 255/255", "from 0 to 1"),
        ("curves red=dark", '"dark", which is not a number'),
        ("levels black=0.6 white=0.5", "must be above black"),
    ],
)
def test_wrong_keys_are_refused(framefuse, text, cause):
    assert_refused(framefuse, [text], cause)
