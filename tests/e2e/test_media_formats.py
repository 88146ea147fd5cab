"""Choosing containers, codecs and options; pipes, sequences and names."""

import functools
import http.server
import os
import select
import socket
import subprocess
import threading

import numpy as np
import pytest
from media_kit import (
    Media,
    assert_only_pixels_changed,
    assert_shows_inverse,
    ffmpeg,
    invert,
    make,
    pattern,
    picture_error,
    tone,
)


@pytest.fixture
def clip(tmp_path):
    return make(tmp_path / "clip.mp4", pattern(seconds=0.4), tone(0.4))


def settings(*pairs: str) -> list[str]:
    return [word for pair in pairs for word in ("--set", "output." + pair)]


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *((suffix, "h264") for suffix in (".mp4", ".MOV", ".mkv", ".avi", ".ts", ".m2ts", ".flv", ".m4v")),
        *((".webm", "vp9"), (".gif", "gif"), (".y4m", "rawvideo")),
    ],
)
def test_the_extension_picks_the_codec(framefuse, clip, suffix, codec):
    result = invert(framefuse, clip, "out" + suffix)
    assert result.video["codec_name"] == codec
    assert_shows_inverse(result, Media(clip))


@pytest.mark.parametrize("pixels", ["yuv444p", "yuyv422", "rgb24", "gray"])
def test_an_8_bit_source_becomes_an_mp4_that_browsers_play(framefuse, tmp_path, pixels):
    source = make(
        tmp_path / "in.nut", pattern(seconds=0.2), tone(0.2), f"-c:v rawvideo -pix_fmt {pixels} -c:a pcm_s16le"
    )
    result = invert(framefuse, source, "out.mp4")
    assert (result.video["profile"], result.tracks("audio")[0]["codec_name"]) == ("High", "aac")
    assert_only_pixels_changed(result, Media(source))


def test_an_animated_png_stays_animated(framefuse, tmp_path):
    source = make(tmp_path / "in.png", pattern(seconds=0.2), "-f apng")
    assert_only_pixels_changed(invert(framefuse, source, "out.png"), Media(source))


def test_prores_stays_prores(framefuse, tmp_path):
    source = make(tmp_path / "in.mov", pattern(seconds=0.2), "-c:v prores_ks -pix_fmt yuv422p10le")
    result = invert(framefuse, source, "out.mov")
    assert (result.video["codec_name"], result.video["pix_fmt"]) == ("prores", "yuv422p10le")


@pytest.mark.parametrize(
    "codec", ["hevc", "vp8", "av1", "mpeg4", "mpeg2video", "mjpeg", "prores", "ffv1", "utvideo", "png", "rawvideo"]
)
def test_a_named_codec_is_used(framefuse, clip, codec):
    result = invert(framefuse, clip, "out.mkv", *settings(f"codec={codec}"))
    assert result.video["codec_name"] == codec
    assert_only_pixels_changed(result, Media(clip))


def test_options_reach_the_encoder_and_the_muxer(framefuse, clip):
    options = settings("codec=libx264", "crf=31", "pixel_format=yuv422p", "movflags=+faststart")
    result = invert(framefuse, clip, "out.mp4", *options)
    data = result.path.read_bytes()
    assert b"crf=31.0" in data
    assert data.index(b"moov") < data.index(b"mdat")
    assert result.video["pix_fmt"] == "yuv422p"


@pytest.mark.parametrize(
    ("codec", "option", "kept"),
    [
        ("vp9", "quality=good", "crf=20"),
        ("vp9", "lossless=0", "crf=20"),
        ("vp8", "crf=4", "b=50M"),
        ("h264", "q=2", "crf=18"),
    ],
)
def test_an_option_that_sets_no_quality_leaves_the_default(framefuse, clip, codec, option, kept):
    result = framefuse("explain", "-i", clip, "-o", "out.mkv", *settings(f"codec={codec}", option))
    assert kept in result.stdout
    assert ("ignores output.q" in result.stderr) == (option == "q=2")


@pytest.mark.parametrize("key", ["crf", "crf:v"])
def test_lossless_video_keeps_its_chroma(framefuse, tmp_path, key):
    source = make(tmp_path / "in.mkv", pattern(seconds=0.2), "-pix_fmt yuv444p")
    assert invert(framefuse, source, "out.mp4", *settings(f"{key}=0")).video["pix_fmt"] == "yuv444p"


def test_a_recording_gets_its_index_at_the_front(framefuse, tmp_path):
    source = ["-i", "pattern", "--set", "input.size=160x120", "--frames", 30]
    framefuse("run", *source, "-o", "out.mkv", *settings("cues_to_front=1"))
    data = (tmp_path / "out.mkv").read_bytes()
    cues, cluster = b"\x1c\x53\xbb\x6b", b"\x1f\x43\xb6\x75"
    assert data[: data.index(cluster)].count(cues) == 2  # The table of contents names them too.


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("out.mp5", [], '".mp4"'),
        ("out", [], "output.format"),
        ("out.mp3", [], "output.format"),
        ("out.mp4", ["format=matroksa"], '"matroska"'),
        ("out.mp4", ["codec=libx246"], '"libx264"'),
        ("out.mp4", ["prest=fast"], '"preset"'),
        ("out.mp4", ["preset=quick"], "quick"),
        ("out.mp4", ["crf=low"], "output.crf"),
        ("out.mp4", ["x264-params=keyitn=5"], "keyitn"),
        ("out.mp4", ["pixel_format=yuv420"], '"yuv420p"'),
        ("out.webm", ["codec=libx264"], "cannot hold h264"),
        ("out.flv", ["codec=mpeg4"], "cannot hold mpeg4"),
        ("out.mov", ["codec=smc"], "smc keeps one palette"),
        ("out.png", [], "%04d"),
        ("out.m3u8", [], "not one file"),
        ("file://out.m3u8", [], "not one file"),
    ],
)
def test_a_wrong_choice_is_an_error_that_helps(framefuse, tmp_path, clip, name, options, said):
    assert said in framefuse("run", "-i", clip, "-o", name, *settings(*options), status=2).stderr
    assert os.listdir(tmp_path) == [clip.name]


def test_numbered_pictures_go_out_and_come_back(framefuse, tmp_path, clip):
    folder = tmp_path / "100%d"
    folder.mkdir()
    framefuse("run", "-i", clip, "-o", folder / "50%_%03d.png")
    assert sorted(os.listdir(folder)) == [f"50%_{number:03}.png" for number in range(1, 11)]
    assert_shows_inverse(invert(framefuse, folder / "50%_%03d.png", "out.mp4"), Media(clip))


def test_numbered_webp_pictures_are_a_file_each(framefuse, tmp_path, clip):
    framefuse("run", "-i", clip, "-o", "%d.webp")
    assert [len(Media(tmp_path / f"{number}.webp").frames) for number in (1, 10)] == [1, 1]


def test_a_private_numbered_picture_stays_private(framefuse, tmp_path, clip):
    (tmp_path / "2.png").touch(0o600)
    framefuse("run", "-y", "-i", clip, "-o", "%d.png")
    assert (tmp_path / "2.png").stat().st_size > 0
    assert (tmp_path / "2.png").stat().st_mode & 0o777 == 0o600


LATE_QUOTA = """
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int close(int file) {
  char link[64], name[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  int is_output = readlink(link, name, sizeof name - 1) > 0 && strstr(name, "/.framefuse-");
  int result = syscall(SYS_close, file);
  return is_output ? (errno = EDQUOT, -1) : result;
}
"""


def test_a_write_error_that_comes_on_closing_fails_the_job(framefuse, tmp_path, tmp_path_factory, clip):
    """As on NFS."""
    library = tmp_path_factory.mktemp("quota") / "quota.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=LATE_QUOTA, text=True, check=True)
    result = framefuse("run", "-i", clip, "-o", "out.mp4", env={"LD_PRELOAD": library}, status=1)
    assert "quota exceeded" in result.stderr
    assert os.listdir(tmp_path) == [clip.name]


@pytest.mark.parametrize("stem", ["100% sure", "a%20dog", "%d", "http:x", "12:30", 'Zürich\'s "best"', "a*[b]?"])
@pytest.mark.parametrize("suffix", [".mp4", ".png"])
def test_a_name_is_only_a_name(framefuse, tmp_path, stem, suffix):
    plain = make(tmp_path / ("plain" + suffix), pattern(), "-frames:v 1")
    os.link(plain, tmp_path / (stem + suffix))
    framefuse("run", "-i", stem + suffix, "-o", f"{stem}2{suffix}", "-f", "invert")
    assert_shows_inverse(Media((tmp_path / f"{stem}2{suffix}").rename(tmp_path / ("out" + suffix))), Media(plain))


@pytest.mark.parametrize("container", ["matroska", "nut", "mpegts", "yuv4mpegpipe", "mp4"])
def test_pipes_work_both_ways(framefuse, tmp_path, clip, container):
    fragments = "-movflags frag_keyframe+empty_moov" if container == "mp4" else ""
    sent = ffmpeg("-i", clip, f"-q:v 2 {fragments} -f {container} -")
    chosen = [] if container == "matroska" else settings(f"format={container}")
    received = framefuse("run", "-i", "-", "-o", "-", "-f", "invert", *chosen, input=sent, text=False).stdout
    ffmpeg("-i - -fps_mode passthrough -c:v ffv1 -c:a flac", tmp_path / "out.mkv", input=received)
    result = Media(tmp_path / "out.mkv")
    assert_shows_inverse(result, Media(clip))
    assert len(result.tracks("audio")) == (container != "yuv4mpegpipe")


@pytest.mark.parametrize("container", ["matroska", "nut", "mp4", "flv"])
def test_aac_from_a_transport_stream_reaches_a_pipe(framefuse, tmp_path, clip, container):
    source = make(tmp_path / "in.ts", "-i", clip, "-c copy")
    received = framefuse("run", "-i", source, "-o", "-", *settings(f"format={container}"), text=False).stdout
    (tmp_path / "received").write_bytes(received)
    assert Media(tmp_path / "received").sound_seconds() == pytest.approx(Media(source).sound_seconds(), abs=0.05)


def test_a_url_is_read(framefuse, tmp_path, clip):
    make(tmp_path / "in.mkv", "-i", clip, "-c copy")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        result = invert(framefuse, f"http://127.0.0.1:{server.server_port}/in.mkv", "out.mp4", env={"no_proxy": "*"})
        server.shutdown()
    assert_shows_inverse(result, Media(clip))


def test_null_writes_nothing(framefuse, tmp_path, clip):
    assert "10 frames" in framefuse("run", "-i", clip, "-o", "null", "-f", "invert").stderr
    assert os.listdir(tmp_path) == [clip.name]


def test_the_null_format_leaves_a_file_of_that_name_alone(framefuse, tmp_path, clip):
    (tmp_path / "old.mp4").write_text("old")
    framefuse("run", "-y", "-i", clip, "-o", "old.mp4", *settings("format=null"))
    assert (tmp_path / "old.mp4").read_text() == "old"


STRONG = "-f lavfi -i testsrc2=s=160x120:d=0.08,hue=s=0.5"
FULL_RANGE = "-vf scale=out_range=pc,format=yuv420p,setparams=range=pc -color_range pc -c:v ffv1"


@pytest.mark.parametrize(
    ("name", "codec"), [("out.nut", "rawvideo"), ("out.avi", "ffv1"), ("out.mov", "v210"), ("out.mkv", "magicyuv")]
)
def test_full_range_becomes_limited_where_a_lossless_output_has_no_tag(framefuse, tmp_path, name, codec):
    source = Media(make(tmp_path / "in.mkv", STRONG, FULL_RANGE))
    log = framefuse("run", "-i", source.path, "-o", name, *settings(f"codec={codec}")).stderr
    assert "left out: the exact samples" in log
    assert picture_error(source.pictures, Media(tmp_path / name).pictures) < 1.5


@pytest.mark.parametrize(("name", "codec"), [("out.mkv", "ffv1"), ("out.y4m", "rawvideo")])
def test_full_range_stays_exact_where_it_has_a_tag(framefuse, tmp_path, name, codec):
    source = Media(make(tmp_path / "in.mkv", STRONG, FULL_RANGE))
    assert "left out" not in framefuse("run", "-i", source.path, "-o", name, *settings(f"codec={codec}")).stderr
    result = Media(tmp_path / name)
    assert (result.video["color_range"], result.decode("null")) == ("pc", source.decode("null"))


@pytest.mark.parametrize(
    ("name", "codec", "wanted"),
    [("out.nut", "rawvideo", [0, 85, 255]), ("out.mkv", "png", [0, 85, 255]), ("out.mkv", "ffv1", [16, 89, 235])],
)
def test_limited_gray_becomes_full_where_it_has_no_tag(framefuse, tmp_path, name, codec, wanted):
    (tmp_path / "in.y4m").write_bytes(b"YUV4MPEG2 W6 H4 F25:1 Cmono XCOLORRANGE=LIMITED\nFRAME\n" + b"\x10\x59\xeb" * 8)
    framefuse("run", "-i", "in.y4m", "-o", name, *settings(f"codec={codec}"))
    assert list(Media(tmp_path / name).decode("null")) == wanted * 8


def test_bare_samples_keep_their_range(framefuse, tmp_path):
    source = Media(make(tmp_path / "in.mkv", STRONG, FULL_RANGE))
    assert "left out: the range tag" in framefuse("run", "-i", source.path, "-o", "out.yuv").stderr
    assert (tmp_path / "out.yuv").read_bytes() == source.decode("null")


@pytest.mark.parametrize("name", ["out.m4v", "out.3gp"])
def test_a_relative_of_mp4_without_colour_tags_gets_the_assumed_matrix(framefuse, tmp_path, name):
    source = make(tmp_path / "in.mkv", STRONG, "-vf setparams=colorspace=bt709 -colorspace bt709 -c:v ffv1")
    assert_shows_inverse(invert(framefuse, source, name, *settings("codec=mpeg4")), Media(source))


@pytest.mark.parametrize("pixels", ["gbrpf32le", "grayf32le"])
def test_floats_become_the_deepest_ffv1_that_is_not_experimental(framefuse, tmp_path, pixels):
    source = make(tmp_path / "in.pfm", pattern(), f"-frames 1 -pix_fmt {pixels}")
    assert "left out: 32-bit depth" in framefuse("run", "-i", source, "-o", "o.mkv", *settings("codec=ffv1")).stderr
    result = Media(tmp_path / "o.mkv")
    assert result.video["pix_fmt"] == pixels.replace("f32", "16")
    wanted = np.frombuffer(Media(source).decode("null"), "<f4").clip(0, 1) * 65535
    assert np.abs(np.frombuffer(result.decode("null"), "<u2") - wanted).max() <= 1


@pytest.mark.parametrize(("query", "largest"), [("", 1316), ("?pkt_size=376", 376)])
def test_a_datagram_holds_whole_transport_packets(framefuse, clip, query, largest):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        framefuse("run", "-i", clip, "-o", f"udp://127.0.0.1:{receiver.getsockname()[1]}{query}")
        datagrams = []
        while select.select([receiver], [], [], 0)[0]:
            datagrams.append(receiver.recv(2048))
    assert max(map(len, datagrams)) == largest
    assert all(len(datagram) % 188 == 0 and set(datagram[::188]) == {0x47} for datagram in datagrams)


@pytest.mark.parametrize(("name", "frames"), [("out.mkv", 1), ("out.mp4", 2)])
@pytest.mark.parametrize("unset_byte", [85, 170])
def test_the_shortest_hevc_has_its_times(framefuse, tmp_path, name, frames, unset_byte):
    source = make(tmp_path / "in.mp4", pattern(), f"-frames {frames}")
    result = invert(framefuse, source, name, *settings("codec=hevc"), env={"MALLOC_PERTURB_": unset_byte})
    assert list(result.times()) == [0, 0.04][:frames]
