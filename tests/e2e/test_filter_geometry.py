"""scale, crop, pad, flip and rotate, against numpy, OpenCV and zimg."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from filter_kit import RGB8, RGB16, YUV8, YUV16, assert_refused, every_format, flags, read_y4m
from media_kit import Media, make, require_filter

KERNELS = {
    "bilinear": lambda x: np.maximum(1 - x, 0),
    "bicubic": lambda x: np.where(x < 1, 1.5 * x**3 - 2.5 * x**2 + 1, (x < 2) * (-0.5 * x**3 + 2.5 * x**2 - 4 * x + 2)),
    "lanczos": lambda x: (x < 3) * np.sinc(x) * np.sinc(x / 3),
}


def weights(method: str, inputs: int, outputs: int, leftward=0.0) -> np.ndarray:
    """The matrix that resizes one axis, with the edge repeated."""
    step = inputs / outputs
    places = np.arange(-4 * inputs, 5 * inputs)
    offset = places + 0.5 - leftward - (np.arange(outputs)[:, None] + 0.5 - leftward) * step
    if method == "nearest":
        wide = 1.0 * ((offset > -0.5 + 1e-9) & (offset <= 0.5 + 1e-9))
    elif method == "area":
        wide = np.maximum(np.minimum(offset + 0.5, step / 2) - np.maximum(offset - 0.5, -step / 2), 0)
    else:
        wide = KERNELS[method](np.abs(offset) / max(step, 1))
    return wide / wide.sum(1, keepdims=True) @ np.eye(inputs)[np.clip(places, 0, inputs - 1)]


def slopes(form, width=48, height=32, place=lambda x, y: (x, y)):
    """Planes that are linear in `place`, so that any right interpolation gives them exactly."""
    planes = []
    for index, (across, down) in enumerate([(1, 1), (1, -0.5), (-0.5, 1)]):
        x, y = place(*form.centres(index, width, height))
        planes.append((across * (x - 24) + down * (y - 16)) / 100 + (0.5 if form.spacing(index) == 1 else 0))
    return planes


def inner(picture, margin=4):
    return [plane[margin:-margin, margin:-margin] for plane in picture]


@every_format
@pytest.mark.parametrize("size", [(18, 14), (110, 50)], ids=str)
@pytest.mark.parametrize("method", ["nearest", "area", *KERNELS])
def test_scale_equals_its_kernel(framefuse, form, method, size):
    picture = form.noise()
    wanted = [
        weights(method, p.shape[0], size[1] // form.spacing(i))
        @ p
        @ weights(method, p.shape[1], size[0] // form.spacing(i), form.leftward(i)).T
        for i, p in enumerate(picture)
    ]
    form.assert_equal(form.apply(framefuse, picture, f"scale width={size[0]} height={size[1]} method={method}"), wanted)


@pytest.mark.parametrize("width", [30, 96])
def test_scale_equals_zimg_with_chroma_on_the_left(framefuse, tmp_path, width):
    require_filter("zscale")
    source = YUV8.write(tmp_path, [YUV8.noise()], "C420mpeg2")
    framefuse("run", "-i", source, "-o", "out.y4m", "-f", f"scale width={width}")
    peer = make(tmp_path / "peer.y4m", "-i", source, f"-vf zscale={width}:{width * 2 // 3}:f=lanczos:cin=left:c=left")
    found, wanted = (inner(read_y4m(path)[0], 3) for path in (tmp_path / "out.y4m", peer))
    YUV8.assert_equal(found, wanted, slack=0.51 * YUV8.code)  # zimg rounds between its two axes.


@pytest.mark.parametrize("method", ["area", *KERNELS])
def test_shrinking_turns_fine_stripes_gray(framefuse, method):
    stripes = [np.tile([0.0, 1.0], (32, 100))] * 3
    found = RGB8.apply(framefuse, stripes, f"scale width=38 height=32 method={method}")
    assert np.abs(np.array(inner(found)) - 0.5).max() < 0.1


@pytest.mark.parametrize(
    ("aspect", "keys", "size"),
    [
        ("1:1", "width=24", (24, 16)),
        ("1:1", "height=50", (76, 50)),
        ("1:1", "width=24 height=24 mode=fit", (24, 16)),
        ("1:1", "width=200 height=16 mode=fit", (24, 16)),
        ("1:1", "width=24 height=24 mode=fill", (24, 24)),
        ("4:3", "", (64, 32)),
        ("4:3", "width=48", (48, 24)),
        ("4:3", "width=32 height=32 mode=fit", (32, 16)),
    ],
)
def test_scale_keeps_the_shape_that_is_shown(framefuse, tmp_path, aspect, keys, size):
    framefuse("run", "-i", YUV8.write(tmp_path, [YUV8.noise()], f"A{aspect}"), "-o", "out.y4m", "-f", f"scale {keys}")
    assert f"W{size[0]} H{size[1]} F25:1 Ip A1:1".encode() in (tmp_path / "out.y4m").read_bytes()


@pytest.mark.parametrize(
    ("aspect", "size", "place"),
    [
        ("1:1", (64, 64), lambda x, y: (8 + x / 2, y / 2)),
        ("1:1", (96, 32), lambda x, y: (x / 2, 8 + y / 2)),
        ("2:1", (64, 64), lambda x, y: (16 + x / 4, y / 2)),
    ],
)
def test_fill_cuts_both_sides_alike(framefuse, aspect, size, place):
    text = f"scale width={size[0]} height={size[1]} mode=fill method=bilinear"
    found = YUV16.apply(framefuse, slopes(YUV16), text, tags=f"A{aspect}")
    YUV16.assert_equal(inner(found), inner(slopes(YUV16, *size, place)), YUV16.code)


@pytest.mark.parametrize(
    ("text", "size", "place"),
    [
        ("scale width=96 method=bilinear", (96, 64), lambda x, y: (x / 2, y / 2)),
        ("crop x=2 y=4 width=40 height=24", (40, 24), lambda x, y: (x + 2, y + 4)),
        ("flip direction=vertical", (48, 32), lambda x, y: (x, 32 - y)),
    ],
)
def test_fields_stay_apart_and_in_place(framefuse, text, size, place):
    def with_bright_top_field(picture):
        return [plane + 0.05 * (np.arange(len(plane)) % 2 == 0)[:, None] for plane in picture]

    found = YUV16.apply(framefuse, with_bright_top_field(slopes(YUV16)), text, tags="It")
    YUV16.assert_equal(inner(found), inner(with_bright_top_field(slopes(YUV16, *size, place))), YUV16.code)


@every_format
@pytest.mark.parametrize(
    ("text", "oracle"),
    [
        ("crop x=6 y=2 width=20 height=10", lambda p, s: p[2 // s : 12 // s, 6 // s : 26 // s]),
        ("crop width=20 height=12", lambda p, s: p[10 // s : 22 // s, 14 // s : 34 // s]),
        ("crop x=8 y=4", lambda p, s: p[4 // s :, 8 // s :]),
        ("flip", lambda p, _: p[:, ::-1]),
        ("flip direction=vertical", lambda p, _: p[::-1]),
        ("flip direction=both", lambda p, _: p[::-1, ::-1]),
        ("rotate", lambda p, _: np.rot90(p, -1)),
        ("rotate angle=180", lambda p, _: np.rot90(p, 2)),
        ("rotate angle=-90", lambda p, _: np.rot90(p)),
    ],
)
def test_whole_samples_move_unchanged(framefuse, form, text, oracle):
    picture = form.noise()
    form.assert_equal(form.apply(framefuse, picture, text), [oracle(p, form.spacing(i)) for i, p in enumerate(picture)])


SHIFTS = [
    ("crop x=3 y=5 width=40 height=24", (40, 24), lambda x, y: (x + 3, y + 5)),
    ("crop x=3 y=5 width=38 height=23", (38, 23), lambda x, y: (x + 3, y + 5)),
    ("pad x=3 y=1 width=52 height=34", (52, 34), lambda x, y: (x - 3, y - 1)),
]
TURNS = [
    ("crop x=0 y=0 width=47 height=31, flip direction=both", (47, 31), lambda x, y: (47 - x, 31 - y)),
    ("rotate angle=270, crop x=1 y=1 width=30 height=40", (30, 40), lambda x, y: (47 - y, x + 1)),
]


@pytest.mark.parametrize(
    ("form", "text", "size", "place"),
    [(form, *move) for form in (RGB16, YUV8) for move in SHIFTS + TURNS] + [(YUV16, *move) for move in SHIFTS],
)
def test_odd_offsets_keep_chroma_on_its_luma(framefuse, form, text, size, place):
    """A chroma sample that is half a pixel off is wrong by more than one 8-bit code."""
    found = form.apply(framefuse, slopes(form), *text.split(", "))
    form.assert_equal(inner(found), inner(slopes(form, *size, place)), form.code / 2 + 3e-6)


def test_deep_y4m_of_an_odd_width_can_be_read_again(framefuse, tmp_path):
    picture = YUV16.noise()
    framefuse("run", "-i", YUV16.write(tmp_path, [picture] * 2), "-o", "out.y4m", "-f", "crop x=0 width=39")
    luma = np.frombuffer(Media(tmp_path / "out.y4m").decode("extractplanes=y"), "<u2").reshape(2, 32, 39)
    YUV16.assert_equal([(luma[1] - 4096.0) * YUV16.code], [picture[0][:, :39]])


@every_format
def test_pad_surrounds_the_picture_with_its_colour(framefuse, form):
    picture = form.noise()
    wanted = [
        np.pad(p, np.array([[4, 4], [6, 6]]) // form.spacing(i), constant_values=form.colours([1, 0.4, 0])[i])
        for i, p in enumerate(picture)
    ]
    form.assert_equal(form.apply(framefuse, picture, "pad width=60 height=40 color=#ff6600"), wanted)


def test_a_transparent_pad_adds_alpha(framefuse):
    picture = RGB8.noise()
    found = RGB8.apply(framefuse, picture, "pad x=3 y=1 color=transparent")
    RGB8.assert_equal([plane[1:, 3:] for plane in found[:3]], picture)
    assert np.array_equal(found[3], np.pad(np.ones((32, 48)), [(1, 0), (3, 0)]))


def test_transparent_colour_does_not_bleed_when_scaled(framefuse):
    left = np.tile(1.0 * (np.arange(48) < 23), (32, 1))
    red, green, _, alpha = RGB8.apply(framefuse, [left, 1 - left, 0 * left, left], "scale width=20 method=bilinear")
    assert 0.1 < alpha[0, 9] < 0.9
    assert red[alpha > 0].min() == 1
    assert green[alpha > 0].max() == 0


@every_format
@pytest.mark.parametrize(("keys", "size"), [("angle=17", (48, 32)), ("angle=-30 size=expand", (58, 52))])
def test_rotate_equals_opencv(framefuse, form, keys, size):
    picture = form.stored([cv2.GaussianBlur(plane, (0, 0), 0.8) for plane in form.noise()])
    found = form.apply(framefuse, picture, f"rotate {keys} color=red")
    for index, plane in enumerate(picture):
        shape, grown = np.array(plane.shape[::-1]), np.array(size) // form.spacing(index)
        turn = cv2.getRotationMatrix2D(tuple((shape - 1) / 2), -float(keys.split()[0][6:]), 1)
        turn[:, 2] += (grown - shape) / 2 + (np.eye(2) - turn[:, :2])[:, 0] * form.leftward(index)
        wanted, cover = (cv2.warpAffine(p, turn, tuple(grown.tolist())) for p in (plane, np.ones_like(plane)))
        inside, outside = cv2.erode(cover, None) > 1 - 1e-6, cv2.dilate(cover, None) == 0
        form.assert_equal([found[index][inside]], [wanted[inside]], 0.003)  # OpenCV's places are in 32nds.
        form.assert_equal([found[index][outside]], [cover[outside] + form.colours([1, 0, 0])[index]])


@pytest.mark.parametrize(("text", "aspect"), [("rotate", "3/4"), ("crop width=20", "4/3"), ("rotate angle=5", "4/3")])
def test_the_pixel_aspect_follows(framefuse, tmp_path, text, aspect):
    framefuse("run", "-i", YUV8.write(tmp_path, [YUV8.noise()], "A4:3"), "-o", "out.mp4", *flags(text))
    assert Media(tmp_path / "out.mp4").pixel_aspect() == Fraction(aspect)


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        (["crop x=40 width=10"], "a crop of 10x32 at 40,0 reaches outside the picture, which is 48x32"),
        (["crop height=33"], "reaches outside the picture"),
        (["crop x=48"], "reaches outside the picture"),
        (["scale width=24", "crop width=30"], "which is 24x16"),
        (["pad width=40"], "take 48x32, more than 40x32"),
        (["pad color=blak"], 'Did you mean "black"?'),
        (["scale height=16000"], "a side can be 16384 at most"),
        (["rotate strength=0.5"], "changes the size"),
    ],
)
def test_impossible_geometry_is_refused(framefuse, filters, cause):
    assert_refused(framefuse, filters, cause)
