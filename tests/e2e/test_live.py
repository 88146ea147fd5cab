"""Live runs without a camera: the pattern, paced files, several outputs, and streams on 127.0.0.1."""

import json
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pytest
from media_kit import Media, ffmpeg, make, pattern, tone
from rtsp_camera import RtspCamera

PATTERN = ["-i", "pattern", "--set", "input.size=160x120"]
LOSSLESS = ["--set", "output.codec=ffv1"]
RED = "-f lavfi -i color=red:s=160x120:r=25"
X264 = "-c:v libx264 -preset ultrafast -tune zerolatency -g 5"


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)


def colours(path: Path) -> list[str]:
    """The colour of a corner of each frame that has been written so far."""
    command = ["ffmpeg", "-v", "quiet", "-i", path, "-vf", "crop=8:8:0:0,scale=1:1", "-fps_mode", "passthrough"]
    pixels = subprocess.run([*command, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"], capture_output=True, check=False)
    known = {"red": (255, 0, 0), "cyan": (0, 255, 255), "placeholder": (32, 32, 32), "bar": (191, 191, 191)}
    return [
        next((name for name, colour in known.items() if np.abs(pixel.astype(int) - colour).max() < 16), "other")
        for pixel in np.frombuffer(pixels.stdout, np.uint8).reshape(-1, 3)
    ]


def changes(names: list[str]) -> list[str]:
    return [name for index, name in enumerate(names) if index == 0 or name != names[index - 1]]


def interrupt(process: subprocess.Popen) -> str:
    process.send_signal(signal.SIGINT)
    log = process.communicate(timeout=30)[1]
    assert process.returncode == 0, log
    return log


def report_of(folder: Path) -> dict:
    return json.loads((folder / "report.json").read_text())


def free_port(kind=socket.SOCK_STREAM) -> int:
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_bound(port: int) -> bool:
    """Without connecting, which would use up a server that takes one client."""
    rows = [row.split() for table in ("tcp", "udp") for row in Path(f"/proc/net/{table}").read_text().splitlines()]
    return any(row[1].endswith(f":{port:04X}") and row[3] in ("0A", "07") for row in rows)


@pytest.fixture
def serve() -> Iterator[Callable[[str], subprocess.Popen]]:
    """Starts an ffmpeg that is killed when the test ends."""
    started = []

    def start(arguments: str) -> subprocess.Popen:
        started.append(subprocess.Popen(["ffmpeg", "-nostdin", "-v", "error", "-y", *arguments.split()]))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_a_paced_file_gets_the_pixels_and_times_of_a_file_job(framefuse, tmp_path):
    clip = make(tmp_path / "in.mkv", pattern(rate=10), "-c:v ffv1")
    job = ["run", "-i", clip, "-f", "equalize", "-f", "blur sigma=2", *LOSSLESS]
    framefuse(*job, "-o", "file.mkv")
    framefuse(*job, "-o", "live.mkv", "--set", "input.realtime=yes", "--report", "report.json")
    whole, live, report = Media(tmp_path / "file.mkv"), Media(tmp_path / "live.mkv"), report_of(tmp_path)
    wanted, found = (np.frombuffer(m.decode("null"), np.uint8).reshape(len(m.frames), -1) for m in (whole, live))
    assert np.array_equal(wanted[np.rint(live.times() * 10).astype(int)], found)
    assert report["frames"] == len(found) == 10 - report["live"]["dropped"]
    assert 0 < report["live"]["latency_ms"]["p50"] <= report["live"]["latency_ms"]["p99"]


def test_a_second_output_converts_a_deinterlaced_picture_as_a_whole(framefuse, tmp_path):
    clip = make(tmp_path / "in.y4m", pattern(), "-frames 1 -vf setfield=tff")
    (tmp_path / "job.ini").write_text(
        "[input]\nrealtime = yes\n[filter.deinterlace]\n[output.main]\npath = main.mkv\ncodec = ffv1\n"
        "[output.other]\npath = other.mkv\ncodec = ffv1\npixel_format = yuv444p\n"
    )
    framefuse("run", "job.ini", "-i", clip)
    as_the_second_output = ["--backend", "cpu", "--set", "output.pixel_format=yuv444p"]
    framefuse("run", "-i", "main.mkv", "-o", "wanted.mkv", *LOSSLESS, *as_the_second_output)
    assert Media(tmp_path / "other.mkv").decode("null") == Media(tmp_path / "wanted.mkv").decode("null")


def test_a_loop_keeps_its_time_rising_and_its_sound(framefuse, tmp_path):
    clip = make(tmp_path / "in.mp4", pattern(rate=10, seconds=0.5), tone(0.5))
    framefuse("run", "-i", clip, "-o", "out.mkv", "--set", "input.loop=yes", "--frames", 20)
    result = Media(tmp_path / "out.mkv")
    assert np.all(np.diff(result.times()) > 0.09)
    assert result.times()[-1] == pytest.approx(1.9, abs=0.01)
    assert result.sound_seconds() == pytest.approx(1.9, abs=0.15)


def test_a_pipe_is_live_only_with_realtime(framefuse, tmp_path):
    clip = ffmpeg(pattern(seconds=0.4), "-f nut -")
    job = ["run", "-i", "-", "-o", "null", "--report", "report.json"]
    framefuse(*job, input=clip, text=False)
    assert "live" not in report_of(tmp_path)
    framefuse(*job, "--set", "input.realtime=yes", input=clip, text=False)
    assert report_of(tmp_path)["frames"] + report_of(tmp_path)["live"]["dropped"] == 10


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.ts", "out.webm", "out.mov"])
def test_a_recording_plays_after_kill_9(framefuse, tmp_path, name):
    process = framefuse.start("run", *PATTERN, "-o", name)
    wait_until(lambda: len(colours(tmp_path / name)) >= 10)
    process.kill()
    process.wait()
    assert colours(tmp_path / name)[:10] == ["bar"] * 10
    assert os.listdir(tmp_path) == [name]


def test_ctrl_c_ends_a_recording_whole(framefuse, tmp_path):
    process = framefuse.start("run", *PATTERN, "-o", "out.mp4", "--report", "report.json")
    wait_until(lambda: len(colours(tmp_path / "out.mp4")) > 0)
    log = interrupt(process)
    report = report_of(tmp_path)
    assert len(Media(tmp_path / "out.mp4").frames) == report["frames"]
    assert (report["written"], report["interrupted"]) == ("out.mp4", False)
    assert all(word in log for word in ("p50", "p99", "dropped"))


def test_a_recording_replaces_nothing_unasked(framefuse, tmp_path):
    (tmp_path / "old.mkv").write_text("precious")
    job = ["run", *PATTERN, "--frames", 2, "--set", "output.a.path=new.mkv", "--set", "output.b.path=old.mkv"]
    framefuse(*job, status=2)
    assert os.listdir(tmp_path) == ["old.mkv"]
    framefuse(*job, "-y")
    assert colours(tmp_path / "old.mkv")[0] == "bar"


def test_stalled_and_dead_outputs_hold_up_no_other(framefuse, tmp_path):
    for name in ("stalled.nut", "unopened.nut", "closed.nut"):
        os.mkfifo(tmp_path / name)
    stalled, closed = (os.open(tmp_path / name, os.O_RDONLY | os.O_NONBLOCK) for name in ("stalled.nut", "closed.nut"))
    (tmp_path / "job.ini").write_text(
        "[output.stalled]\npath = stalled.nut\n[output.unopened]\npath = unopened.nut\n"
        f"[output.closed]\npath = closed.nut\n[output.refused]\npath = tcp://127.0.0.1:{free_port()}\n"
        "[output.recording]\npath = out.mkv\ncodec = ffv1\npixel_format = bgr0\n"
    )
    process = framefuse.start("run", "job.ini", *PATTERN, "--report", "report.json")
    wait_until(lambda: len(colours(tmp_path / "out.mkv")) > 0)
    assert select.select([closed], [], [], 60)[0]  # Only a pipe that was opened can break.
    os.close(closed)
    before = len(colours(tmp_path / "out.mkv"))
    wait_until(lambda: len(colours(tmp_path / "out.mkv")) > before + 30)
    interrupt(process)
    os.close(stalled)
    outputs = report_of(tmp_path)["live"]["outputs"]
    assert colours(tmp_path / "out.mkv") == ["bar"] * outputs["output.recording"]["frames"]
    assert outputs["output.stalled"]["dropped"] > 20
    assert "Broken pipe" in outputs["output.closed"]["failure"]
    assert "refused" in outputs["output.refused"]["failure"]


def test_the_run_fails_with_its_only_output(framefuse):
    assert "refused" in framefuse("run", *PATTERN, "-o", f"tcp://127.0.0.1:{free_port()}", status=1).stderr


def test_saves_reload_and_a_broken_one_lets_nothing_unfiltered_through(framefuse, tmp_path):
    clip = make(tmp_path / "in.mkv", RED, "-t 1")
    ini, out, log = tmp_path / "job.ini", tmp_path / "out.mkv", tmp_path / "log"
    ini.write_text("[filter.invert]\n")
    with log.open("w") as file:
        process = framefuse.start("run", ini, "-i", clip, "-o", out, "--set", "input.loop=yes", stderr=file)
    wait_until(lambda: "cyan" in colours(out))
    ini.write_text("[filter.invret]\n")
    wait_until(lambda: "not reloaded" in log.read_text())
    ini.write_text("[filter.invert]\n[filter.grayscale]\n")
    wait_until(lambda: colours(out)[-1] not in ("cyan", "placeholder"))
    interrupt(process)
    assert "red" not in colours(out)


@pytest.mark.parametrize(
    ("server", "url"),
    [
        (f"{X264} -f mpegts -listen 1 http://ADDRESS", "http://ADDRESS"),
        ("-f mpjpeg -listen 1 http://ADDRESS", "http://ADDRESS"),
        (f"{X264} -f mpegts udp://ADDRESS", "udp://ADDRESS"),
        (f"{X264} -f mpegts srt://ADDRESS?mode=listener", "srt://ADDRESS"),
    ],
    ids=["http", "mjpeg", "udp", "srt"],
)
def test_a_stream_that_dies_is_reopened_behind_the_placeholder(framefuse, tmp_path, serve, server, url):
    if url.startswith("srt") and b"srt" not in ffmpeg("-protocols").split():
        pytest.skip("this FFmpeg has no SRT")
    port = free_port(socket.SOCK_STREAM if url.startswith("http") else socket.SOCK_DGRAM)
    server, url = (text.replace("ADDRESS", f"127.0.0.1:{port}") for text in (server, url))
    first = serve(f"-re {RED} {server}")
    wait_until(lambda: url.startswith("udp") or is_bound(port))
    live = ["--set", "input.realtime=yes"] if url.startswith("http") else []
    out = tmp_path / "out.mkv"
    job = ["run", "-i", url, "-o", out, "-f", "invert", "--set", "input.timeout=3", "--report", "report.json"]
    process = framefuse.start(*job, *live)
    wait_until(lambda: "cyan" in colours(out))
    first.kill()
    first.wait()
    before = len(colours(out))
    wait_until(lambda: colours(out)[before:][-1:] == ["placeholder"])
    serve(f"-re {RED.replace('160x120', '96x64')} {server}")
    wait_until(lambda: colours(out)[-1] == "cyan")
    interrupt(process)
    assert set(colours(out)) == {"cyan", "placeholder"}
    # A machine that stalls for a second shows the placeholder at other times too.
    assert "cyan placeholder cyan" in " ".join(changes(colours(out)))
    assert np.all(np.diff(Media(out).times()) > 0)


def test_a_silent_server_times_out(framefuse):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"rtsp://127.0.0.1:{server.getsockname()[1]}/camera"
        log = framefuse("run", "-i", url, "-o", "null", "--set", "input.timeout=0.2", status=1).stderr
    assert "No picture came" in log


def test_an_rtsp_camera(framefuse, tmp_path, serve):
    out = tmp_path / "out.mkv"
    with RtspCamera() as camera:
        serve(f"-re {RED} {X264} -f rtp -sdp_file {tmp_path}/unused.sdp {camera.feed}")
        process = framefuse.start("run", "-i", camera.url, "-o", out, "-f", "invert")
        wait_until(lambda: colours(out).count("cyan") > 10)
        interrupt(process)
    assert set(colours(out)) <= {"cyan", "placeholder"}


def test_an_rtsp_output(framefuse, tmp_path, serve):
    port, out = free_port(), tmp_path / "out.mkv"
    server = serve(f"-rtsp_flags listen -listen_timeout 60 -i rtsp://127.0.0.1:{port}/live -c copy -frames 10 {out}")
    wait_until(lambda: is_bound(port))
    process = framefuse.start(
        "run", *PATTERN, "-o", f"rtsp://127.0.0.1:{port}/live", "--set", "output.rtsp_transport=tcp"
    )
    assert server.wait(60) == 0
    interrupt(process)
    assert colours(out) == ["bar"] * 10


def test_a_network_output_finds_its_server_again(framefuse, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        process = framefuse.start("run", *PATTERN, "-o", f"tcp://127.0.0.1:{server.getsockname()[1]}")
        for name in ("first.ts", "second.ts"):
            with server.accept()[0] as connection:
                (tmp_path / name).write_bytes(connection.recv(188 * 100, socket.MSG_WAITALL))
            assert colours(tmp_path / name)[0] == "bar"
        interrupt(process)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-i /dev/video250 -o null", 1, "framefuse devices lists the cameras"),
        ("-i pattern -o /dev/video250", 1, "modprobe v4l2loopback"),
        ("-i pattern -o /dev/video250 --set output.crf=3", 2, "output.crf"),
        ("-i pattern -o null --set input.size=big", 2, "1280x720"),
        ("-i pattern -o null --set input.realtime=no", 2, "realtime cannot be off"),
        ("-i pattern -o null --set input.microphone=absent", 1, 'microphone "absent"'),
        ("-i pattern -o a.mkv --set output.b.path=./a.mkv", 2, "the same path"),
        ("-i pattern --set output.crf=3 --set output.b.path=a.mkv", 2, '"output" needs a path'),
        ("-i a.mkv -o null --set output.b.path=b.mkv", 2, "only a live run has several outputs"),
        ("-i a.mkv -o null --set input.size=64x64", 2, "applies only to a camera"),
        ("-i - -o null --set input.loop=yes", 2, "cannot be read twice"),
    ],
)
def test_a_refusal_names_its_cause(framefuse, arguments, status, message):
    assert message in framefuse("run", *arguments.split(), status=status).stderr


def test_explain_shows_every_output_and_writes_none(framefuse, tmp_path):
    text = framefuse("explain", *PATTERN, "-o", "a.mp4", "--set", "output.b.path=b.mjpeg").stdout
    assert all(part in text for part in ("live input: 160x120", "tune=zerolatency", "output.b: ", "host conversion"))
    assert os.listdir(tmp_path) == []


def test_a_picture_is_written_only_once_it_is_the_only_one(framefuse, tmp_path):
    framefuse("run", *PATTERN, "-o", "snapshot.png", status=2)
    assert os.listdir(tmp_path) == []
    framefuse("run", *PATTERN, "-o", "snapshot.png", "--frames", 1)
    assert colours(tmp_path / "snapshot.png") == ["bar"]


def test_a_fragmented_recording_keeps_gaps(framefuse, tmp_path):
    gap = "-vf select=not(between(n\\,3\\,9)) -fps_mode passthrough"
    clip = make(tmp_path / "in.mkv", pattern(rate=10, seconds=1.5), gap)
    framefuse("run", "-i", clip, "-o", "out.mp4", "--set", "input.realtime=yes")
    times = Media(tmp_path / "out.mp4").times()
    assert set(np.rint(times * 1000)) <= set(np.rint(Media(clip).times() * 1000))
    assert times[-1] == pytest.approx(1.4)


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("out.mp4", "input.realtime=yes"),
        ("out.mov", "input.realtime=yes"),
        ("out.mp4", "output.movflags=+frag_keyframe+empty_moov"),
        ("out.mp4", "output.movflags=+frag_keyframe"),
        ("out.mp4", "output.movflags=+cmaf"),
        ("out.mkv", "output.live=1"),
    ],
)
def test_a_header_that_comes_first_takes_aac_from_a_transport_stream(framefuse, tmp_path, name, setting):
    clip = make(tmp_path / "in.ts", pattern(), tone(), "-c:a aac")
    framefuse("run", "-i", clip, "-o", name, "--set", setting)
    assert Media(tmp_path / name).sound_seconds() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", ["out.mkv", "out.flv"])
def test_two_pictures_never_share_a_tick_of_the_container(framefuse, tmp_path, name):
    close_pairs = "-vf settb=1/90000,setpts=floor(N/2)*9000+mod(N\\,2)*9 -fps_mode passthrough -enc_time_base 1/90000"
    clip = make(tmp_path / "in.nut", pattern(rate=20, seconds=0.3), close_pairs, "-c:v ffv1")
    framefuse("run", "-i", clip, "-o", name)
    times = Media(tmp_path / name).times()
    assert list(np.rint((times - times[0]) * 1000)) == [0, 1, 100, 101, 200, 201]
