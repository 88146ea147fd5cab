"""colorspace and tonemap, against zimg and the formulas of BT.2100 and BT.2390."""

import numpy as np
import pytest
from filter_kit import (
    BT601,
    BT709,
    BT2020,
    RGB16,
    YUV8,
    YUV16,
    assert_maps_colours,
    assert_refused,
    every_format,
    flags,
    patch_colours,
    patches,
    swatches,
    yuv_matrix,
)
from media_kit import Media, ffmpeg, hdr_tags, make, pattern, require_filter

# ITU-R BT.2087.
TO_BT2020 = np.array([[0.627404, 0.329283, 0.043313], [0.069097, 0.919540, 0.011362], [0.016391, 0.088013, 0.895595]])
M1, M2, C1, C2, C3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
MUTED = 0.25 + 0.5 * swatches()  # Inside every gamut, and away from black, where the curves are steep.
TAGS = ("color_space", "color_range", "color_primaries", "color_transfer")
HDR_RECORDS = {"Mastering display metadata", "Content light level metadata"}


def pq_of(nits):
    return ((C1 + C2 * (nits / 1e4) ** M1) / (1 + C3 * (nits / 1e4) ** M1)) ** M2


def nits_of_pq(signal):
    return 1e4 * (np.maximum(signal ** (1 / M2) - C1, 0) / (C2 - C3 * signal ** (1 / M2))) ** (1 / M1)


def nits_of_hlg(signal):
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene * (scene @ yuv_matrix(BT2020)[0])[:, None] ** 0.2


def tone_mapped(nits: np.ndarray, peak=1000, white=203) -> np.ndarray:
    """BT.2020 light to BT.709's signal, by the EETF of BT.2390 on the brightest channel."""
    light = np.maximum(nits @ np.linalg.inv(TO_BT2020).T, 0)
    brightest = np.maximum(light.max(1, keepdims=True), 1e-9)
    level, top = np.minimum(pq_of(brightest) / pq_of(peak), 1), pq_of(white) / pq_of(peak)
    knee = 1.5 * top - 0.5
    t = (level - knee) / (1 - knee)
    spline = (2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee) + (3 * t**2 - 2 * t**3) * top
    return (light / brightest * nits_of_pq(np.where(level < knee, level, spline) * pq_of(peak)) / white) ** (1 / 2.4)


def tags_of(path) -> list:
    return [Media(path).frames[0].get(tag) for tag in TAGS]


@every_format
@pytest.mark.parametrize(
    ("keys", "oracle"),
    [
        ("primaries=bt2020", lambda c: (c**2.4 @ TO_BT2020.T) ** (1 / 2.4)),
        ("transfer=linear", lambda c: c**2.4),
        ("from_transfer=srgb transfer=gamma22", lambda c: ((c + 0.055) / 1.055) ** (2.4 / 2.2)),
    ],
)
def test_colorspace_keeps_the_light(framefuse, form, keys, oracle):
    assert_maps_colours(framefuse, form, f"colorspace {keys}", oracle, colours=MUTED)


@pytest.mark.parametrize(
    ("keys", "oracle"),
    [
        ("from_transfer=hlg transfer=pq", lambda c: pq_of(nits_of_hlg(c))),
        ("from_transfer=hlg transfer=pq, colorspace transfer=hlg", lambda c: c),
    ],
)
def test_hlg_and_pq_convert_to_each_other(framefuse, keys, oracle):
    found = RGB16.apply(framefuse, RGB16.picture(patches(MUTED)), *f"colorspace {keys}".split(", "))
    assert patch_colours(found) == pytest.approx(oracle(MUTED), abs=3e-5)


@pytest.mark.parametrize("form", [YUV8, YUV16], ids=str)
def test_a_wrong_matrix_tag_is_overruled(framefuse, form):
    picture = form.picture(patches(MUTED))
    found = form.apply(framefuse, picture, "colorspace from_matrix=bt709 matrix=bt601")
    wanted = patch_colours(picture) @ (yuv_matrix(BT601) @ np.linalg.inv(yuv_matrix(BT709))).T
    form.assert_equal([patch_colours(found)], [wanted])


def test_a_wrong_range_tag_is_overruled(framefuse):
    picture = YUV8.noise()
    wanted = [(picture[0] * 219 + 16) / 255, picture[1] * 224 / 255, picture[2] * 224 / 255]
    YUV8.assert_equal(YUV8.apply(framefuse, picture, "colorspace from_range=full range=limited"), wanted)


@pytest.mark.parametrize(
    ("keys", "zimg", "tags"),
    [
        ("matrix=bt601 range=full", "m=470bg:r=full", ["smpte170m", "pc", "bt709", "bt709"]),
        ("primaries=smpte170m", "p=170m", ["bt709", "tv", "smpte170m", "bt709"]),
        ("primaries=p3 transfer=srgb", "p=smpte432:t=iec61966-2-1", ["bt709", "tv", "smpte432", "iec61966-2-1"]),
        (
            "matrix=bt2020 primaries=bt2020 transfer=pq",
            "m=2020_ncl:p=2020:t=smpte2084:npl=203",
            ["bt2020nc", "tv", "bt2020", "smpte2084"],
        ),
    ],
)
def test_colorspace_equals_zimg_and_tags_its_output(framefuse, tmp_path, keys, zimg, tags):
    require_filter("zscale")
    tagged = "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv -pix_fmt yuv444p10le -c:v ffv1"
    source = make(tmp_path / "in.mkv", "-i", RGB16.write(tmp_path, [RGB16.picture(patches(MUTED))]), tagged)
    framefuse("run", "-i", source, "-o", "out.mkv", "--set", "output.codec=ffv1", "-f", f"colorspace {keys}")
    found = np.frombuffer(ffmpeg("-i", tmp_path / "out.mkv", "-f rawvideo -"), "<u2").astype(int)
    assert (
        np.abs(found - np.frombuffer(ffmpeg("-i", source, f"-vf zscale={zimg}:agamma=0 -f rawvideo -"), "<u2")).max()
        <= 1
    )
    assert tags_of(tmp_path / "out.mkv") == tags


@pytest.mark.parametrize("form", [RGB16, YUV16], ids=str)
@pytest.mark.parametrize(("transfer", "nits"), [("pq", nits_of_pq), ("hlg", nits_of_hlg)])
@pytest.mark.parametrize("keys", [{}, {"peak": 4000, "white": 100}], ids=str)
def test_tonemap_follows_bt2390(framefuse, form, transfer, nits, keys):
    picture = form.picture(patches(0.15 * swatches() + np.linspace(0.02, 0.84, 192)[:, None]))
    text = " ".join(["tonemap", *(f"{key}={value}" for key, value in keys.items())])
    deep = ["--set", f"output.pixel_format={'yuv420p16le' if form.is_yuv else 'rgb48be'}"]
    found = patch_colours(form.apply(framefuse, picture, f"colorspace from_transfer={transfer}", text, more=deep))
    found = found @ np.linalg.inv(yuv_matrix(BT709)).T if form.is_yuv else found
    wanted = tone_mapped(nits(form.rgb(patch_colours(picture))), **keys)
    assert np.abs(found) ** 2.4 == pytest.approx(wanted**2.4, abs=2e-4)


def hdr_clip(path, transfer: str, peak=1000):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)"
    coding = f"-c:v libx265 -preset ultrafast -x265-params log-level=none:master-display={display}:max-cll={peak},200"
    return make(path, pattern("64x64", seconds=0.08), coding, hdr_tags(transfer))


@pytest.mark.parametrize(("transfer", "name"), [("smpte2084", "out.mp4"), ("arib-std-b67", "out.mkv")])
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_tonemapped_video_says_that_it_is_sdr(framefuse, tmp_path, transfer, name, codec):
    source = hdr_clip(tmp_path / "in.mp4", transfer)
    assert set(Media(source).side_data()) >= HDR_RECORDS
    framefuse("run", "-i", source, "-o", name, "-f", "tonemap", "--set", f"output.codec={codec}")
    result = Media(tmp_path / name)
    assert tags_of(result.path) == ["bt709", "tv", "bt709", "bt709"]
    assert result.video["pix_fmt"] == "yuv420p"
    assert not HDR_RECORDS & set(result.side_data())


@pytest.mark.parametrize(("recorded", "peak"), [(400, 400), (0, 4000)])
def test_tonemap_takes_the_peak_from_the_file(framefuse, tmp_path, recorded, peak):
    source = hdr_clip(tmp_path / "in.mp4", "smpte2084", peak=recorded)
    for name, keys in (("told", ""), ("same", f"peak={peak}"), ("other", "peak=1000")):
        framefuse("run", "-i", source, "-o", f"{name}.y4m", *flags(f"tonemap {keys}"))
    told, same, other = ((tmp_path / f"{name}.y4m").read_bytes() for name in ("told", "same", "other"))
    assert told == same != other


def test_hdr_that_is_only_scaled_keeps_its_tags_and_records(framefuse, tmp_path):
    framefuse("run", "-i", hdr_clip(tmp_path / "in.mp4", "smpte2084"), "-o", "out.mp4", "-f", "scale width=32")
    assert tags_of(tmp_path / "out.mp4") == ["bt2020nc", "tv", "bt2020", "smpte2084"]
    assert set(Media(tmp_path / "out.mp4").side_data()) >= HDR_RECORDS


@every_format
def test_tonemap_leaves_sdr_alone(framefuse, form):
    form.assert_equal(form.apply(framefuse, form.noise(), "tonemap"), form.noise())


def test_colorspace_does_not_clip_hdr(framefuse):
    assert_refused(framefuse, ["colorspace from_transfer=pq transfer=bt709"], "use the tonemap filter")
