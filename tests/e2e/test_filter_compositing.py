"""chroma_key, overlay, and the keys that limit a filter to a region, a mask or a time."""

import cv2
import numpy as np
import pytest
from filter_kit import (
    RGB8,
    RGB16,
    YUV8,
    YUV16,
    assert_maps_colours,
    assert_refused,
    every_format,
    patch_colours,
    patches,
    smoothstep,
    write_png,
    yuv_matrix,
)
from media_kit import make

SCREENS = np.array([[0, 1, 0], [0, 0.69, 0.25], [0.25, 0.65, 0.3], [0.08, 0.35, 0.14]])  # Pure, paint, cloth, shadow.
SUBJECTS = np.array([[0.85, 0.65, 0.55], [0.35, 0.22, 0.15], [1, 1, 1], [0, 0, 0], [0.9, 0.8, 0.1], [0.2, 0.2, 0.7]])
STAGE = np.resize(np.vstack([SCREENS, SUBJECTS]), (16, 3))
IS_SCREEN = (np.arange(16) % 10 < 4)[:, None]


def flat(colour, width=48, height=32):
    return [np.full((height, width), float(value)) for value in colour]


def gray_film(folder, levels, rate):
    """A lossless video with one flat gray for each frame."""
    for number, level in enumerate(levels):
        write_png(folder / f"gray{number}.png", flat([level] * 3, 16, 16))
    return make(folder / "gray.mkv", f"-framerate {rate} -i", folder / "gray%d.png", "-c:v ffv1")


@every_format
def test_a_screen_gives_way_to_a_colour(framefuse, form):
    text = "chroma_key background=#336699"
    assert_maps_colours(framefuse, form, text, lambda c: np.where(IS_SCREEN, [0.2, 0.4, 0.6], c), form.code, STAGE)


@every_format
def test_a_screen_gives_way_to_an_image_that_fills_the_frame(framefuse, tmp_path, form):
    behind = flat([0.2, 0.4, 0.6], 64, 64)
    behind[0][:16] = behind[0][48:] = 1  # Cut off, as the frame is wider.
    write_png(tmp_path / "behind.png", behind)
    text = "chroma_key image=behind.png"
    assert_maps_colours(framefuse, form, text, lambda c: np.where(IS_SCREEN, [0.2, 0.4, 0.6], c), form.code, STAGE)


def test_a_blue_screen(framefuse):
    found = RGB8.apply(framefuse, RGB8.picture(patches(STAGE[:, [0, 2, 1]])), "chroma_key color=blue")
    assert np.array_equal(patch_colours(found)[:, 3:], ~IS_SCREEN)


@pytest.mark.parametrize(("name", "alpha"), [("out.png", 0), ("out.webm", 0), ("out.mp4", 255)])
def test_a_screen_becomes_transparent_or_else_black(framefuse, tmp_path, name, alpha):
    source = YUV8.write(tmp_path, [YUV8.picture(np.dstack(flat(SCREENS[1])))])
    framefuse("run", "-i", source, "-o", name, "-f", "chroma_key")
    seen = make(
        tmp_path / "seen.png", "-c:v libvpx-vp9" * name.endswith("webm"), "-i", tmp_path / name, "-pix_fmt rgba"
    )
    pixels = cv2.imread(str(seen), cv2.IMREAD_UNCHANGED)
    assert np.all(pixels[..., 3] == alpha)
    assert (pixels[..., :3] * (alpha / 255)).max() <= 1


def test_the_edge_of_a_key_is_soft_and_free_of_spill(framefuse):
    share = np.linspace(0, 1, 200)[None]
    mixed = [0.5 * (1 - share), 0.5 * (1 - share) + share, 0.5 * (1 - share)]
    *colour, alpha = RGB16.apply(framefuse, mixed, "chroma_key threshold=0.4 softness=0.5")
    RGB16.assert_equal([alpha], [1 - smoothstep((share - 0.15) / 0.5)], 1e-4)
    assert np.ptp(colour, axis=0)[alpha > 0].max() < 1e-4


@pytest.mark.parametrize("spill", [0, 0.5, 1])
def test_spill_takes_the_screens_tint_from_what_stays(framefuse, spill):
    tinted = np.array([0.5, 0.56, 0.5])
    *colour, alpha = np.array(RGB16.apply(framefuse, flat(tinted), f"chroma_key spill={spill}"))[:, 0, 0]
    assert alpha == 1
    assert colour == pytest.approx(tinted + spill * (yuv_matrix()[0] @ tinted - tinted), abs=3e-5)


@every_format
@pytest.mark.parametrize(
    ("keys", "left", "top"),
    [("x=6 y=4", 6, 4), ("anchor=bottom_right x=2 y=4", 26, 16), ("anchor=center", 14, 10), ("x=-4 y=26", -4, 26)],
)
def test_overlay_blends_by_alpha_and_touches_nothing_else(framefuse, tmp_path, form, keys, left, top):
    logo = RGB8.stored([*flat([0.8, 0.4, 0.2], 20, 12), np.tile(np.linspace(0, 1, 12)[:, None], 20)])
    write_png(tmp_path / "logo.png", logo)
    picture = form.noise()
    found = form.apply(framefuse, picture, f"overlay file=logo.png opacity=0.9 {keys}")
    cover = 0.9 * cv2.warpAffine(logo[3], np.float32([[1, 0, left], [0, 1, top]]), (48, 32), flags=cv2.INTER_NEAREST)
    for index in range(1 if form.is_yuv else 3):
        wanted = picture[index] + cover * (form.colours([0.8, 0.4, 0.2])[index] - picture[index])
        form.assert_equal([found[index]], [wanted])
    assert_untouched(form, found, picture, cover)


def assert_untouched(form, found, picture, cover):
    """Bit for bit, in every sample that shares no pixel with `cover`."""
    for index, (plane, was) in enumerate(zip(found, picture, strict=True)):
        clear = cv2.resize(cover, plane.shape[::-1], interpolation=cv2.INTER_AREA) == 0
        assert clear.any()
        assert np.array_equal(plane[clear], was[clear]), f"plane {index}"


@every_format
def test_an_overlay_is_scaled_and_keeps_its_colour(framefuse, tmp_path, form):
    write_png(tmp_path / "logo.png", flat([0.8, 0.4, 0.2], 10, 5))
    wanted = np.full((32, 48, 3), 0.6)
    found = form.apply(framefuse, form.picture(wanted), "overlay file=logo.png width=32 x=4 y=8")
    wanted[8:24, 4:36] = [0.8, 0.4, 0.2]
    form.assert_equal(found, form.picture(wanted))


def test_a_second_video_plays_at_its_own_rate_and_then_stays(framefuse, tmp_path):
    gray_film(tmp_path, [0.2, 0.4, 0.6], rate=10)
    found = YUV8.run(framefuse, [YUV8.noise()] * 10, "overlay file=gray.mkv")
    assert [frame[0][4, 4] for frame in found] == pytest.approx([0.2] * 3 + [0.4] * 2 + [0.6] * 5, abs=YUV8.code)


def rectangle(x, y):
    return np.hypot(np.maximum(np.abs(x - 22) - 12, 0), np.maximum(np.abs(y - 14) - 8, 0))


REGIONS = {
    "region=10 6 24 16": lambda x, y: 1.0 * (rectangle(x, y) == 0),
    "region=11 7 22 13": lambda x, y: 1.0 * ((x > 11) & (x < 33) & (y > 7) & (y < 20)),
    "region=50% 0 100% 25%": lambda x, y: 1.0 * ((x > 24) & (y < 8)),
    "region=10 6 24 16 outside=yes": lambda x, y: 1.0 * (rectangle(x, y) > 0),
    "region=10 6 24 16 feather=5 strength=0.5": lambda x, y: 0.5 * (1 - smoothstep(rectangle(x, y) / 5)),
    "region=10 6 24 16 shape=ellipse": lambda x, y: 1.0 * (np.hypot((x - 22) / 12, (y - 14) / 8) <= 1),
    "region=14 6 16 16 shape=ellipse feather=4": lambda x, y: 1 - smoothstep((np.hypot(x - 22, y - 14) - 8) / 4),
}


def assert_mixed(framefuse, form, text, keys, cover, tags=""):
    picture = form.noise()
    whole, found = (form.apply(framefuse, picture, f"{text} {more}", tags=tags) for more in ("", keys))
    for index in range(1 if form.is_yuv else 3):
        form.assert_equal([found[index]], [picture[index] + cover * (whole[index] - picture[index])], form.code * 0.7)
    if not tags:
        assert_untouched(form, found, picture, cover)
    if not tags and cover.max() == 1:
        inside = cv2.erode(cover, np.ones((5, 5))) == 1
        parts = [inside[:: form.spacing(index), :: form.spacing(index)] for index in range(3)]
        form.assert_equal(*([p[part] for p, part in zip(x, parts, strict=True)] for x in (found, whole)), form.code)


@every_format
@pytest.mark.parametrize("keys", REGIONS)
def test_a_region_limits_a_filter(framefuse, form, keys):
    assert_mixed(framefuse, form, "blur", keys, REGIONS[keys](*RGB8.centres()))


@pytest.mark.parametrize("text", ["levels gamma=2", "clahe", "flip", "denoise", "kernel code=return c.at(1, 0);"])
def test_every_kind_of_filter_takes_a_region(framefuse, text):
    keys = "region=10 6 24 16"
    assert_mixed(framefuse, YUV8, text, keys, REGIONS[keys](*RGB8.centres()))


def test_a_region_lies_in_the_same_place_in_both_fields(framefuse):
    keys = "region=11 7 22 13"
    assert_mixed(framefuse, YUV8, "invert", keys, REGIONS[keys](*RGB8.centres()), tags="It")


@every_format
@pytest.mark.parametrize("as_alpha", [False, True], ids=["gray", "alpha"])
def test_a_mask_is_stretched_over_the_frame(framefuse, tmp_path, form, as_alpha):
    mask = np.zeros((8, 12))
    mask[1:6, 2:7], mask[4:, 9:] = 1, 0.4
    write_png(tmp_path / "mask.png", [*flat([1, 1, 1], 12, 8), mask] if as_alpha else [mask], 16)
    assert_mixed(framefuse, form, "invert", "mask=mask.png", cv2.resize(mask, (48, 32)))


def test_a_mask_may_be_a_video(framefuse, tmp_path):
    gray_film(tmp_path, [0, 1, 0.2], rate=25)
    found = YUV16.run(framefuse, [flat([0, 0, 0], 2, 2)[:1] + flat([0, 0], 1, 1)] * 3, "invert mask=gray.mkv")
    assert [frame[0][0, 0] for frame in found] == pytest.approx([0, 1, 0.2], abs=1e-4)


@every_format
def test_strength_mixes_every_plane(framefuse, form):
    picture = form.noise()
    wanted = [0.7 * plane + 0.3 * plane[::-1] for plane in picture]
    form.assert_equal(form.apply(framefuse, picture, "flip direction=vertical strength=0.3"), wanted)


@every_format
@pytest.mark.parametrize(
    ("keys", "more", "filtered"),
    [
        ("start=0.08 end=0:00.2", [], [2, 3, 4]),
        ("start=0.1", [], [3, 4, 5]),
        ("end=0.08", ["input.start=0.08"], [0, 1]),
    ],
)
def test_a_time_range_leaves_other_frames_untouched(framefuse, form, keys, more, filtered):
    picture = form.noise()
    found = form.run(framefuse, [picture] * 6, f"levels gamma=2 {keys}", more=[f"--set={key}" for key in more])
    assert [n for n, frame in enumerate(found) if not all(map(np.array_equal, frame, picture))] == filtered


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chroma_key color=gray", "must have a hue"),
        ("chroma_key image=absent.png", "absent.png"),
        ("overlay", "must name a picture or a video"),
        ("overlay file=in.y4m x=48", "the overlay lies outside the picture, which is 48x32"),
        ("blur region=1 2 3", "X Y WIDTH HEIGHT"),
        ("blur region=48 0 10 10", "lies outside the picture, which is 48x32"),
        ("blur start=2 end=1", "must come after start"),
        ("blur outside=yes", "needs a region or a mask"),
        ("blur mask=absent.png", "absent.png"),
        ("scale strength=0.5", 'no key "strength"'),
    ],
)
def test_wrong_keys_are_refused(framefuse, text, cause):
    assert_refused(framefuse, [text], cause)
