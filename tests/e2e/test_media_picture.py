"""Shape, colour and depth of the picture, in videos and stills."""

import struct
from fractions import Fraction

import numpy as np
import pytest
from media_kit import (
    Media,
    add_jpeg_segment,
    assert_shows_inverse,
    ffmpeg,
    hdr_tags,
    invert,
    make,
    pattern,
    picture_error,
    turn,
)

MATRICES = [(-1, 0, 0, 1), (-1, 0, 0, -1), (1, 0, 0, -1), (0, 1, 1, 0), (0, 1, -1, 0), (0, -1, -1, 0), (0, -1, 1, 0)]
# By EXIF's number, from 2; the same turns as MATRICES.
TURNS = ["hflip", "hflip,vflip", "vflip", "transpose=0", "transpose=1", "transpose=3", "transpose=2"]
COLOUR_TAGS = ("color_space", "color_range", "color_primaries", "color_transfer", "chroma_location")
HDR10 = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400"
FADING_ALPHA = "-vf format=rgba,geq=r=r(X\\,Y):g=g(X\\,Y):b=b(X\\,Y):a={}"


def exif(orientation: int) -> bytes:
    return b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)


def interlaced(path, order="tff", size="160x120"):
    return make(path, pattern(size, rate=50), f"-vf interlace=scan={order} -flags +ilme+ildct -c:v libx264")


@pytest.mark.parametrize(("matrix", "filters"), list(zip(MATRICES, TURNS, strict=True)))
def test_a_display_matrix_is_applied(framefuse, tmp_path, matrix, filters):
    source = make(tmp_path / "in.mp4", pattern(seconds=0.2), "-vf setsar=4/3")
    upright = Media(make(tmp_path / "upright.mkv", "-i", source, f"-vf {filters} -c:v ffv1"))
    turn(source, *matrix)
    result = invert(framefuse, source, "out.mp4")
    assert "Display Matrix" not in result.side_data()
    assert (result.size(), result.pixel_aspect()) == (upright.size(), upright.pixel_aspect())
    assert_shows_inverse(result, upright)


@pytest.mark.parametrize(("number", "filters"), list(enumerate(TURNS, start=2)))
def test_exif_orientation_is_applied(framefuse, tmp_path, number, filters):
    source = make(tmp_path / "in.jpg", pattern(), "-frames:v 1 -q:v 2")
    upright = Media(make(tmp_path / "upright.png", "-i", source, f"-vf {filters}"))
    add_jpeg_segment(source, 0xE1, exif(number))
    result = invert(framefuse, source, "out.jpg")
    assert result.size() == upright.size()
    assert_shows_inverse(result, upright)


def test_motion_jpeg_on_standard_input_is_no_still(framefuse, tmp_path):
    with make(tmp_path / "in.mjpeg", pattern(seconds=0.2)).open("rb") as file:
        assert len(invert(framefuse, "-", "out.mp4", stdin=file).frames) == 5


def test_no_second_picture_survives_in_a_jpeg(framefuse, tmp_path):
    preview = ffmpeg(pattern("32x24"), "-frames:v 1 -f mjpeg -")
    source = make(tmp_path / "in.jpg", pattern(), "-frames:v 1")
    add_jpeg_segment(source, 0xE1, exif(1) + preview)
    source.write_bytes(source.read_bytes() + preview)
    result = invert(framefuse, source, "out.jpg")
    assert result.size() == (160, 120)
    assert result.path.read_bytes().count(b"\xff\xd8") == 1


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("order", ["tff", "bff"])
def test_field_order_is_kept(framefuse, tmp_path, order, suffix):
    result = invert(framefuse, interlaced(tmp_path / "in.ts", order), "out" + suffix)
    assert {(f["interlaced_frame"], f["top_field_first"]) for f in result.frames} == {(1, order == "tff")}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("in.ts", "-flags +ilme+ildct -c:v libx264 -qp 1"),
        ("only_the_container_says.mkv", "-field_order tt -c:v huffyuv"),
    ],
)
def test_filters_do_not_mix_the_fields(framefuse, tmp_path, name, encoding):
    stripes = "-vf geq=lum=50+150*mod(Y\\,2):cb=128:cr=128,setfield=tff"
    source = make(tmp_path / name, pattern(seconds=0.2), stripes, encoding)
    framefuse("run", "-i", source, "-o", "out.y4m", "-f", "blur sigma=3")
    luma = np.frombuffer(Media(tmp_path / "out.y4m").decode("extractplanes=y"), np.uint8).reshape(-1, 2, 160)
    assert luma.mean(axis=(0, 2)) == pytest.approx([50, 200], abs=2)
    framefuse("run", "-i", source, "-o", "whole.y4m", "-f", "deinterlace")
    first = np.frombuffer(Media(tmp_path / "whole.y4m").decode("extractplanes=y"), np.uint8, 160 * 120)
    assert first.mean() == pytest.approx(50, abs=5)


def test_upside_down_fields_change_places(framefuse, tmp_path):
    source = interlaced(tmp_path / "in.mp4")
    turn(source, -1, 0, 0, -1)
    result = invert(framefuse, source, "out.mp4")
    assert {(f["interlaced_frame"], f["top_field_first"]) for f in result.frames} == {(1, 0)}
    assert_shows_inverse(result, Media(source))


def test_interlaced_video_on_its_side_keeps_its_matrix(framefuse, tmp_path):
    source = interlaced(tmp_path / "in.mp4")
    turn(source, 0, 1, -1, 0)
    result = invert(framefuse, source, "out.mp4")
    assert result.size() == (160, 120)
    assert_shows_inverse(result, Media(source))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov", ".ts"])
@pytest.mark.parametrize(
    "colour",
    [
        "bt709:color_primaries=bt709:color_trc=bt709:range=pc",
        "smpte170m:color_primaries=smpte170m:color_trc=smpte170m:range=tv -chroma_sample_location center",
        "bt2020nc:color_primaries=bt2020:color_trc=arib-std-b67:range=tv,format=yuv420p10",
    ],
)
def test_colour_tags_depth_and_pixel_aspect_are_kept(framefuse, tmp_path, colour, suffix):
    source = Media(make(tmp_path / "in.mp4", pattern(seconds=0.2), f"-vf setsar=32/27,setparams=colorspace={colour}"))
    result = invert(framefuse, source.path, "out" + suffix)
    for tag in (*COLOUR_TAGS, "pix_fmt", "sample_aspect_ratio"):
        assert result.video[tag] == source.video[tag]
    assert_shows_inverse(result, source)


def test_untagged_video_stays_untagged(framefuse, tmp_path):
    result = invert(framefuse, make(tmp_path / "in.mp4", pattern("1280x720", seconds=0.1)), "out.mp4")
    assert result.video.get("color_space", "unknown") == "unknown"


@pytest.mark.parametrize(("size", "matrix"), [("1280x720", "bt709"), ("640x480", "bt601")])
def test_untagged_video_is_read_as_players_read_it(framefuse, tmp_path, size, matrix):
    source = make(tmp_path / "in.mp4", pattern(size), "-frames:v 1")
    seen = make(
        tmp_path / "seen.png", "-i", source, f"-vf scale=in_color_matrix={matrix}:flags=accurate_rnd+full_chroma_int"
    )
    framefuse("run", "-i", source, "-o", "out.png")
    assert picture_error(Media(seen).pictures, Media(tmp_path / "out.png").pictures) < 1


@pytest.mark.parametrize("name", ["out.jpg", "out.png", "out.gif", "out.bmp", "out.tiff", "out.mpg"])
def test_tagged_colours_survive_formats_with_colours_of_their_own(framefuse, tmp_path, name):
    source = make(tmp_path / "in.mp4", pattern(), "-frames:v 1 -vf setparams=colorspace=bt709:range=pc")
    assert_shows_inverse(invert(framefuse, source, name), Media(source))


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m", "unknown"])
@pytest.mark.parametrize(("codec", "name"), [("vc2", "out.ts"), ("vc2", "out.mkv"), ("speedhq", "out.mkv")])
def test_codecs_with_a_matrix_of_their_own_show_the_picture(framefuse, tmp_path, codec, name, matrix):
    source = make(tmp_path / "in.mp4", pattern("352x288", seconds=0.2), f"-vf setparams=colorspace={matrix}")
    assert_shows_inverse(invert(framefuse, source, name, "--set", f"output.codec={codec}"), Media(source))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".webm"])
def test_hdr10_data_is_kept(framefuse, tmp_path, suffix):
    source = make(tmp_path / "in.mp4", pattern(seconds=0.2), f"-pix_fmt yuv420p10le -c:v libx265 -x265-params {HDR10}")
    records = invert(framefuse, source, "out" + suffix).side_data()
    assert float(Fraction(records["Mastering display metadata"]["red_x"])) == pytest.approx(0.68)
    assert float(Fraction(records["Mastering display metadata"]["max_luminance"])) == pytest.approx(1000)
    assert records["Content light level metadata"]["max_average"] == 400


@pytest.mark.parametrize("name", ["out.jpg", "out.png", "out.mp4"])
def test_an_icc_profile_is_kept(framefuse, tmp_path, name):
    profile = struct.pack(">I8x4s4s", 400, b"mntr", b"RGB ").ljust(400, b"\0")
    source = make(tmp_path / "in.jpg", pattern(), "-frames:v 1")
    add_jpeg_segment(source, 0xE2, b"ICC_PROFILE\0\1\1" + profile)
    assert {"ICC profile", "ICC Profile"} & invert(framefuse, source, name).side_data().keys()


@pytest.mark.parametrize(
    ("name", "encoding", "output"),
    [
        ("in.webm", "-pix_fmt yuva420p -crf 10", "out.webm"),
        ("in.mov", "-c:v qtrle", "out.webm"),
        ("in.mov", "-c:v png", "out.mov"),
        ("in.mov", "-c:v png", "out.mkv"),
        ("in.png", "-frames:v 1", "out.png"),
    ],
)
def test_alpha_is_kept(framefuse, tmp_path, name, encoding, output):
    source = make(tmp_path / name, pattern(seconds=0.2), FADING_ALPHA.format("X"), encoding)
    assert np.abs(invert(framefuse, source, output).alpha() - Media(source).alpha()).mean() < 1


def float_pixel(path) -> list[float]:
    """G B R A of the top left pixel, as an EXR file stores it."""
    return np.frombuffer(ffmpeg("-i", path, "-f rawvideo -"), "<f4").reshape(4, -1)[:, 0].tolist()


def test_premultiplied_alpha_is_filtered_and_shown_as_such(framefuse, tmp_path):
    source = make(tmp_path / "in.exr", "-f lavfi -i color=0x404040@0.5:s=16x16,format=rgba,format=gbrapf32 -frames:v 1")
    *_, stored, alpha = float_pixel(source)
    straight = stored / alpha

    framefuse("run", "-i", source, "-o", "same.exr")
    assert float_pixel(tmp_path / "same.exr") == float_pixel(source)
    framefuse("run", "-i", source, "-o", "inverse.exr", "-f", "invert")
    assert float_pixel(tmp_path / "inverse.exr") == pytest.approx([(1 - straight) * alpha] * 3 + [alpha], abs=1e-4)
    framefuse("run", "-i", source, "-o", "straight.png")
    shown = ffmpeg("-i", tmp_path / "straight.png", "-f rawvideo -pix_fmt rgba -")
    assert list(shown[:4]) == pytest.approx([255 * straight] * 3 + [255 * alpha], abs=1)
    framefuse("run", "-i", "straight.png", "-o", "back.exr")
    assert float_pixel(tmp_path / "back.exr") == pytest.approx(float_pixel(source), abs=1e-4)

    gray = make(tmp_path / "gray.png", "-f lavfi -i color=0x808080:s=16x16,format=rgb24 -frames:v 1")
    framefuse("run", "-i", gray, "-o", "over.png", "-f", "overlay file=in.exr")
    over = ffmpeg("-i", tmp_path / "over.png", "-f rawvideo -pix_fmt rgb24 -")
    assert over[0] == pytest.approx(255 * stored + 128 * (1 - alpha), abs=1)


@pytest.mark.parametrize("matrix", ["ycgco", "ictcp", "bt2020c"])
def test_an_unusual_matrix_is_kept_and_never_taken_for_another(framefuse, tmp_path, matrix):
    source = make(tmp_path / "in.mp4", pattern(seconds=0.2), f"-vf setparams=colorspace={matrix}")
    framefuse("run", "-i", source, "-o", "out.mp4", "-f", "blur")
    assert Media(tmp_path / "out.mp4").video["color_space"] == matrix
    for job in (("-o", "%d.png"), ("-o", "%d.jpg"), ("-o", "curved.mp4", "-f", "white_balance")):
        assert "its matrix" in framefuse("run", "-i", source, *job, status=2).stderr
    assert sorted(path.name for path in tmp_path.glob("*.*")) == ["in.mp4", "out.mp4"]
    framefuse("run", "-i", source, "-o", "%d.png", "-f", "colorspace from_matrix=bt2020")


@pytest.mark.parametrize(("profile", "base", "tags", "status"), [(5, 0, "", 1), (5, 0, "pq", 0), (8, 1, "", 0)])
def test_dolby_vision_needs_a_base_that_shows_by_itself(framefuse, tmp_path, profile, base, tags, status):
    source = make(tmp_path / "in.mp4", pattern(seconds=0.2), hdr_tags("smpte2084") if tags else "")
    data = bytearray(source.read_bytes())
    # The record takes the place of a box that nothing needs.
    struct.pack_into(">4sBBHB", data, data.rindex(b"btrt"), b"dvcC", 1, 0, profile << 9 | 0b101, base << 4)
    source.write_bytes(data)
    assert "Dolby Vision" in framefuse("run", "-i", source, "-o", "out.mp4", status=status).stderr
    assert (tmp_path / "out.mp4").exists() == (status == 0)


def test_a_gif_keeps_its_transparency_and_mp4_names_its_loss(framefuse, tmp_path):
    palette = ",split[a][b];[a]palettegen[p];[b][p]paletteuse"
    source = make(tmp_path / "in.gif", pattern(seconds=0.2), FADING_ALPHA.format("255*gt(X\\,40+10*N)") + palette)
    assert np.array_equal(invert(framefuse, source, "out.gif").alpha(), Media(source).alpha())
    assert "transparency" in framefuse("run", "-i", source, "-o", "out.mp4").stderr


def test_an_animated_avif_is_read_as_its_animation(framefuse, tmp_path):
    source = make(tmp_path / "in.avif", pattern(seconds=0.2), "-cpu-used 8")
    assert len(invert(framefuse, source, "out.mp4").frames) == 5


@pytest.mark.parametrize("pixels", ["pal8", "rgb565le", "bgr0", "yuv411p", "yuv440p", "yuv420p10be", "xyz12le"])
def test_rare_formats_are_read(framefuse, tmp_path, pixels):
    source = make(tmp_path / "in.nut", pattern(seconds=0.2), f"-c:v rawvideo -pix_fmt {pixels}")
    assert_shows_inverse(invert(framefuse, source, "out.mkv", "--set", "output.codec=ffv1"), Media(source))


def test_one_bit_pictures_are_read(framefuse, tmp_path):
    source = make(tmp_path / "in.png", pattern(), "-frames:v 1 -pix_fmt monob")
    assert invert(framefuse, source, "out.png").decode("format=gray") == Media(source).decode("format=gray,negate")


@pytest.mark.parametrize("pixels", ["gray", "gray16be", "ya8", "rgb24", "rgba", "rgb48be", "rgba64be"])
def test_a_png_comes_back_bit_for_bit(framefuse, tmp_path, pixels):
    source = make(tmp_path / "in.png", pattern("131x67"), f"-frames:v 1 -pix_fmt {pixels}")
    framefuse("run", "-i", source, "-o", "out.png")
    assert Media(tmp_path / "out.png").decode("null") == Media(source).decode("null")


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p10le", "yuv444p16le", "yuva420p", "gray", "bgr0", "gbrp12le"])
def test_a_lossless_video_comes_back_bit_for_bit(framefuse, tmp_path, pixels):
    source = make(tmp_path / "in.mkv", pattern("131x67", seconds=0.2), f"-c:v ffv1 -pix_fmt {pixels}")
    framefuse("run", "-i", source, "-o", "out.mkv")
    assert Media(tmp_path / "out.mkv").decode("null") == Media(source).decode("null")


@pytest.mark.parametrize(("suffix", "size"), [(".mp4", (162, 122)), (".webm", (161, 121))])
def test_an_odd_size_grows_only_where_it_must(framefuse, tmp_path, suffix, size):
    source = make(tmp_path / "in.mkv", pattern("161x121", seconds=0.2), "-vf drawgrid=w=21:h=21:t=3 -c:v ffv1")
    result = invert(framefuse, source, "out" + suffix)
    assert result.size() == size
    assert picture_error(255 - Media(source).pictures, result.pictures) < 1.5


@pytest.mark.parametrize("change", ["-s 320x240", "-pix_fmt yuv444p10le", "-vf scale=out_range=pc -color_range pc"])
def test_a_change_midway_is_fitted_to_the_first_picture(framefuse, tmp_path, change):
    parts = [
        make(tmp_path / f"{n}.h264", pattern(seconds=0.2), "-bf 0 -colorspace smpte170m", options)
        for n, options in enumerate(["", change])
    ]
    (tmp_path / "in.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
    result = invert(framefuse, tmp_path / "in.h264", "out.mp4")
    assert {(f["width"], f["height"], f["pix_fmt"]) for f in result.frames} == {(160, 120, "yuv420p")}
    assert picture_error(255 - np.concatenate([Media(part).pictures for part in parts]), result.pictures) <= 3
