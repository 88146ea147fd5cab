"""Choosing containers, codecs and options; pipes, sequences and names."""

import functools
import http.server
import os
import subprocess
import threading

import pytest
from media_kit import Media, assert_only_pixels_changed, assert_shows_inverse, ffmpeg, invert, make, pattern, tone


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
