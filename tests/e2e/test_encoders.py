"""Several encoders on one output give the stream that one would."""

import json
import signal
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import pytest
from media_kit import Media, ffmpeg, make, pattern, picture_error, tone


def packets(path: Path, entries="pts,dts,duration", streams="v") -> list[dict]:
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_data_hash", "crc32", "-show_entries"]
    command += [f"packet={entries}", *(["-select_streams", streams] if streams else []), path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["packets"]


def keyframes(path: Path) -> list[int]:
    return [index for index, packet in enumerate(packets(path, "flags")) if "K" in packet["flags"]]


def output_keys(keys: str) -> list[str]:
    return [word for key in keys.split() for word in ("--set", f"output.{key}")]


def encode(framefuse, source: Path, name: str, keys: str) -> Path:
    framefuse("run", "-i", source, "-o", name, *output_keys(keys))
    return framefuse.folder / name


@pytest.fixture(scope="module")
def uneven(tmp_path_factory) -> Path:
    """301 frames, so that the last run may have one, at a rate that keeps changing."""
    times = "-vf settb=1/1000,setpts=N*80+mod(N*N\\,7)*11 -fps_mode passthrough -enc_time_base 1:1000 -frames:v 301"
    return make(tmp_path_factory.mktemp("clips") / "uneven.mp4", pattern("96x64", seconds=13), tone(24), times)


@pytest.mark.parametrize(
    ("extension", "keys"),
    [
        ("mp4", "g=50"),
        ("ts", "g=50"),
        ("mp4", "codec=libx265 g=50"),
        ("webm", "g=50 cpu-used=8"),
        ("mkv", "codec=libaom-av1 g=50 cpu-used=8 usage=realtime"),
        ("mp4", "codec=mpeg4 bf=2"),
        ("mkv", "codec=ffv1"),
        ("mov", "codec=prores_ks"),
    ],
)
def test_frames_times_and_sound_are_those_of_one_encoder(framefuse, uneven, extension, keys):
    one = encode(framefuse, uneven, f"one.{extension}", f"{keys} encoders=1")
    plan = framefuse("explain", "-i", uneven, "-o", f"x.{extension}", *output_keys(f"{keys} encoders=3")).stdout
    assert "encoders: 3 at once" in plan
    three = encode(framefuse, uneven, f"three.{extension}", f"{keys} encoders=3")
    for time_key in ("pts",) if extension in ("mkv", "webm") else ("pts", "dts"):
        assert sorted(p[time_key] for p in packets(three)) == sorted(p[time_key] for p in packets(one))
    shown = Media(uneven).pictures
    assert picture_error(shown, Media(three).pictures) < picture_error(shown, Media(one).pictures) + 0.5
    sound = "pts,duration,size"
    assert packets(three, sound, "a") == packets(one, sound, "a")


def test_runs_start_where_one_encoder_puts_keyframes(framefuse, tmp_path):
    scenes = make(tmp_path / "scenes.mp4", pattern(seconds=28), "-vf vflip,negate=enable=between(n\\,130\\,449)")
    one = encode(framefuse, scenes, "one.mp4", "encoders=1")
    three = encode(framefuse, scenes, "three.mp4", "encoders=3")
    assert keyframes(three) == keyframes(one) == [0, 130, 380, 450]
    assert three.read_bytes().count(b"x264 - core") == 1
    assert three.stat().st_size < 1.02 * one.stat().st_size


def test_later_runs_with_fewer_threads_decode_as_one_stream(framefuse, tmp_path):
    tall = make(tmp_path / "tall.mp4", pattern("64x720", seconds=13))
    many = encode(framefuse, tall, "many.mp4", "g=100 encoders=16 qp=0")
    assert picture_error(Media(tall).pictures, Media(many).pictures) == 0


def test_sound_stays_beside_its_pictures(framefuse, uneven):
    three = encode(framefuse, uneven, "three.mkv", "g=150 encoders=3")
    times = [float(p["pts_time"]) for p in packets(three, "pts_time", "")]
    assert max(earlier - later for earlier, later in pairwise(times)) < 1


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("b=200k", "a bitrate"),
        ("maxrate=200k bufsize=400k", "a bitrate"),
        ("x264-params=vbv_maxrate=200:vbv_bufsize=400", '"vbv"'),
        ("codec=mpeg4 b=200k", "a bitrate"),
        ("codec=flv", "pieces from flv"),
    ],
)
def test_what_cannot_be_split_runs_on_one_encoder(framefuse, uneven, keys, reason):
    result = framefuse("run", "-i", uneven, "-o", "out.mkv", "--frames", 5, *output_keys(f"{keys} encoders=3"))
    assert "one encoder does all the work" in result.stderr
    assert reason in result.stderr


@pytest.mark.parametrize(
    ("extension", "keys"),
    [
        ("mp4", "codec=mpeg4"),
        ("ts", "codec=mpeg4 bf=2"),
        ("mov", "codec=mjpeg"),
        ("mkv", "codec=flv"),
        ("mp4", "codec=libx264"),
        ("mp4", "codec=libx265"),
    ],
)
def test_a_bitrate_is_met_and_times_stay_exact(framefuse, tmp_path, extension, keys):
    times = "-vf noise=alls=40:allf=t,settb=1/1000,setpts=N*40+mod(N*N\\,7)*5 -fps_mode passthrough"
    source = make(tmp_path / "in.mp4", pattern(seconds=10), times, "-enc_time_base 1:1000 -crf 10 -preset ultrafast")
    result = encode(framefuse, source, f"out.{extension}", f"{keys} b=500k")
    assert 8 * sum(int(packet["size"]) for packet in packets(result, "size")) / 10 == pytest.approx(500e3, rel=0.25)
    was, now = Media(source).times(), Media(result).times()
    assert now - now[0] == pytest.approx(was - was[0], abs=0.0011)


def test_a_stop_leaves_an_unbroken_start_with_its_sound(framefuse, tmp_path):
    short = make(tmp_path / "short.mkv", pattern("320x240", seconds=4), tone(4))
    long = make(tmp_path / "long.mkv", "-stream_loop 500 -i", short, "-c copy")
    job = framefuse.start("run", "-i", long, "-o", "out.mkv", *output_keys("encoders=3 flush_packets=1"))
    while job.poll() is None and sum(file.stat().st_size for file in tmp_path.glob(".framefuse-*")) < 100_000:
        time.sleep(0.02)
    job.send_signal(signal.SIGINT)
    assert job.wait(30) == 130
    partial = Media(tmp_path / "out.partial.mkv")
    ffmpeg("-xerror -i", partial.path, "-f null -")
    times = partial.times()
    assert max(times[1:-4] - times[:-5]) < 0.1  # The last few may lack the B-frames between them.
    assert partial.sound_seconds() == pytest.approx(times[-1], abs=1)


def test_a_picture_holds_only_its_own_codec(framefuse, uneven):
    result = framefuse("run", "-i", uneven, "--frames", 1, "-o", "a.jpg", *output_keys("codec=libx264"), status=2)
    assert "cannot hold h264" in result.stderr
    framefuse("run", "-i", uneven, "--frames", 1, "-o", "a.jpg", *output_keys("codec=mjpeg q=3"))
    assert Media(framefuse.folder / "a.jpg").video["codec_name"] == "mjpeg"
