"""No failure of an input or an output loses anything, hangs, or goes unsaid."""

import itertools
import json
import os
import random
import resource
import select
import signal
import socket
import struct
import subprocess
import time
import zlib

import pytest
from media_kit import Media, ffmpeg, invert, make, pattern, tone

HANG_GUARD = 30  # Seconds.
OLD = b"the old output"


@pytest.fixture
def clip(tmp_path):
    return make(tmp_path / "clip.mp4", pattern(), tone())


@pytest.fixture
def old_output(tmp_path):
    (tmp_path / "out.mp4").write_bytes(OLD)
    return tmp_path / "out.mp4"


def assert_one_error(stderr: str, cause: str) -> None:
    errors = [line for line in stderr.splitlines() if "error" in line.lower()]
    assert errors == stderr.splitlines()[-1:], stderr
    assert cause in errors[0]


def limit(kind: int, value: int):
    return lambda: resource.setrlimit(kind, (value, value))


def start_stalled_job(framefuse, output: str) -> subprocess.Popen:
    """A job that has read 200 frames, more than a pipe and the queues hold, and waits for more."""
    job = framefuse.start("run", "-i", "-", "-o", output, "-y", "-f", "invert", stdin=subprocess.PIPE, text=False)
    job.stdin.write(ffmpeg(pattern(seconds=8), "-f yuv4mpegpipe -"))
    job.stdin.flush()
    return job


def test_an_existing_output_needs_y(framefuse, clip, old_output):
    assert_one_error(framefuse("run", "-i", clip, "-o", old_output, status=2).stderr, "-y")
    assert old_output.read_bytes() == OLD


def test_a_replaced_output_keeps_its_link_and_permissions(framefuse, tmp_path, clip, old_output):
    old_output.chmod(0o600)
    (tmp_path / "link.mp4").symlink_to("out.mp4")
    assert len(invert(framefuse, clip, "link.mp4", "-y").frames) == 25
    assert (tmp_path / "link.mp4").is_symlink()
    assert old_output.stat().st_mode & 0o777 == 0o600


def test_an_existing_numbered_picture_needs_y(framefuse, tmp_path, clip):
    (tmp_path / "f07.png").write_bytes(OLD)
    assert_one_error(framefuse("run", "-i", clip, "-o", "f%02d.png", status=2).stderr, "f07.png")
    assert sorted(os.listdir(tmp_path)) == ["clip.mp4", "f07.png"]


@pytest.mark.parametrize("output", ["clip.mp4", "folder/../clip.mp4", "soft.mp4", "hard.mp4", "file://clip.mp4", "-"])
@pytest.mark.parametrize("source", ["clip.mp4", "file://clip.mp4", "-"])
def test_the_input_is_never_overwritten(framefuse, tmp_path, clip, source, output):
    before = clip.read_bytes()
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft.mp4").symlink_to(clip)
    os.link(clip, tmp_path / "hard.mp4")
    with clip.open("rb") as reading, clip.open("ab") as appending:
        run = framefuse("run", "-i", source, "-o", output, "-y", stdin=reading, stdout=appending, status=2)
    assert_one_error(run.stderr, "it is the input")
    assert clip.read_bytes() == before


@pytest.mark.parametrize("line", ["file clip.mp4", "  file\t'clip.mp4'\r", "file clip.mp4 # a note", "file inner.txt"])
def test_a_file_that_a_playlist_names_is_never_overwritten(framefuse, tmp_path, clip, line):
    before = clip.read_bytes()
    (tmp_path / "inner.txt").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    (tmp_path / "list.ffconcat").write_text(f"ffconcat version 1.0\n{line}\n")
    assert_one_error(framefuse("run", "-i", "list.ffconcat", "-o", clip, "-y", status=2).stderr, "input")
    assert clip.read_bytes() == before


@pytest.mark.parametrize("source", ["list.m3u8", "master.m3u8"])
@pytest.mark.parametrize("output", ["init.mp4", "part0.mp4"])
def test_a_file_of_an_hls_stream_is_never_overwritten(framefuse, tmp_path, source, output):
    parts = "-hls_segment_type fmp4 -hls_segment_filename part%d.mp4"
    ffmpeg(pattern(seconds=0.2), parts, "list.m3u8", cwd=tmp_path)
    (tmp_path / "master.m3u8").write_text("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlist.m3u8\n")
    assert_one_error(framefuse("run", "-i", source, "-o", output, "-y", status=2).stderr, "input")


def test_numbered_inputs_are_never_overwritten(framefuse, tmp_path):
    make(tmp_path / "f%d.png", pattern(seconds=0.2))
    assert_one_error(framefuse("run", "-i", "f%d.png", "-o", "f%d.png", "-y", status=2).stderr, "it is the input")


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.y4m", "out%d.png"])
def test_a_failed_write_leaves_only_the_old_output(framefuse, tmp_path, clip, name):
    old = tmp_path / name.replace("%d", "1")
    old.write_bytes(OLD)
    # The kernel cache may not be written under the limit either, which must not matter.
    run = framefuse("run", "-i", clip, "-o", name, "-y", preexec_fn=limit(resource.RLIMIT_FSIZE, 4000), status=1)
    assert_one_error(run.stderr, "File too large")
    assert old.read_bytes() == OLD
    assert sorted(os.listdir(tmp_path)) == [clip.name, old.name]


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.ts"])
def test_a_recording_that_fails_before_it_plays_leaves_the_old_output(framefuse, tmp_path, name):
    (tmp_path / name).write_bytes(OLD)
    run = framefuse("run", "-i", "pattern", "-o", name, "-y", preexec_fn=limit(resource.RLIMIT_FSIZE, 1000), status=1)
    assert "File too large" in run.stderr
    assert (tmp_path / name).read_bytes() == OLD
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("output", ["-o top.mkv", "-o file://top.mkv", "-o null --set output.b.path=top.mkv"])
@pytest.mark.parametrize("reader", ["overlay file=top.mkv", "blur mask=top.mkv", "overlay file=top.mkv enabled=no"])
def test_a_file_that_a_filter_reads_is_never_overwritten(framefuse, tmp_path, reader, output):
    before = make(tmp_path / "top.mkv", pattern(seconds=0.1)).read_bytes()
    run = framefuse("run", "-i", "pattern", "--frames", 1, "-f", reader, *output.split(), "-y", status=2)
    assert_one_error(run.stderr, "is also the output")
    assert (tmp_path / "top.mkv").read_bytes() == before


def test_a_full_disk_is_named(framefuse, clip):
    run = framefuse("run", "-i", clip, "-o", "/dev/full", "--set", "output.format=matroska", status=1)
    assert_one_error(run.stderr, "No space left")


def test_a_missing_folder_is_named(framefuse, clip):
    assert_one_error(framefuse("run", "-i", clip, "-o", "nowhere/out.mp4", status=1).stderr, "No such file")


def test_kill_9_leaves_the_old_output(framefuse, tmp_path, old_output):
    job = start_stalled_job(framefuse, "out.mp4")
    job.kill()
    job.wait(HANG_GUARD)
    assert old_output.read_bytes() == OLD
    assert [name for name in os.listdir(tmp_path) if not name.startswith(".")] == ["out.mp4"]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".gif"])
def test_ctrl_c_leaves_a_playable_partial_file(framefuse, tmp_path, suffix):
    kept = [tmp_path / ("out" + suffix), tmp_path / ("out.partial" + suffix)]
    for path in kept:
        path.write_bytes(OLD)
    job = start_stalled_job(framefuse, "out" + suffix)
    job.send_signal(signal.SIGINT)
    assert job.wait(HANG_GUARD) == 130
    assert [path.read_bytes() for path in kept] == [OLD, OLD]
    assert len(Media(tmp_path / ("out.partial-2" + suffix)).pictures) > 25
    assert len(os.listdir(tmp_path)) == 3


def test_ctrl_c_does_not_wait_for_a_slow_encoder(framefuse, tmp_path):
    """With these settings each picture takes minutes."""
    source = make(tmp_path / "in.y4m", pattern("1920x1080", seconds=0.1), "-vf noise=alls=60:allf=t")
    slow = ["--set", "output.codec=libaom-av1", "--set", "output.cpu-used=0"]
    job = framefuse.start("run", "-i", source, "-o", "out.mkv", *slow)
    while job.poll() is None and len(os.listdir(tmp_path)) == 1:
        time.sleep(0.05)
    time.sleep(0.5)
    job.send_signal(signal.SIGINT)
    assert job.wait(HANG_GUARD / 2) == 130
    assert os.listdir(tmp_path) == [source.name]
    assert "Interrupted: 0 frames" in job.stderr.read()


def test_ctrl_c_ends_a_write_that_nobody_reads(framefuse, clip):
    job = framefuse.start("run", "-i", clip, "-o", "-", "--set", "output.format=y4m", text=False)
    assert select.select([job.stdout], [], [], HANG_GUARD)[0]
    job.send_signal(signal.SIGINT)
    assert job.wait(HANG_GUARD) == 130


def test_ctrl_c_ends_the_wait_for_a_silent_server(framefuse):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(HANG_GUARD)
        job = framefuse.start("run", "-i", f"tcp://127.0.0.1:{server.getsockname()[1]}", "-o", "out.mp4")
        with server.accept()[0]:
            time.sleep(0.1)
            job.send_signal(signal.SIGINT)
            assert job.wait(HANG_GUARD / 2) == 130


def test_a_closed_pipe_is_named(framefuse, clip):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        assert_one_error(framefuse("run", "-i", clip, "-o", "-", stdout=pipe, status=1).stderr, "Broken pipe")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", "-movflags faststart"),
        *(("in.mkv", ""), ("in.avi", ""), ("in.ts", ""), ("in.flv", ""), ("in.y4m", ""), ("in.h264", "")),
        *(("in.webm", "-c:v libvpx"), ("in.gif", ""), ("in.jpg", "-frames:v 1")),
    ],
)
def test_a_truncated_input_gives_every_frame_that_decodes(framefuse, tmp_path, name, options):
    source = make(tmp_path / name, pattern(seconds=2), options)
    os.truncate(source, source.stat().st_size * 5 // 8)
    assert "damaged" in framefuse("run", "-i", source, "-o", "out.mp4", status=3).stderr
    assert len(Media(tmp_path / "out.mp4").frames) == len(Media(source).frames)


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts", "in.avi"])
def test_a_damaged_input_is_read_to_its_end(framefuse, tmp_path, name):
    source = make(tmp_path / name, pattern(seconds=4), tone(4), "-g 10")
    data = bytearray(source.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = random.Random(1).randbytes(3000)
    source.write_bytes(data)
    assert "damaged" in framefuse("run", "-i", source, "-o", "out.mkv", status=3).stderr
    assert len(Media(tmp_path / "out.mkv").frames) == len(Media(source).frames)


@pytest.mark.parametrize("empty", [[1], [3], [3, 4], [6]])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_an_empty_file_costs_a_sequence_only_its_picture(framefuse, tmp_path, suffix, empty):
    make(tmp_path / f"f%d{suffix}", pattern(), "-frames:v 6")
    for number in empty:
        os.truncate(tmp_path / f"f{number}{suffix}", 0)
    assert "damaged" in framefuse("run", "-i", f"f%d{suffix}", "-o", "out.mkv", status=3).stderr
    kept = [number for number in range(1, 7) if number not in empty]
    times = Media(tmp_path / "out.mkv").times()
    assert times - times[0] == pytest.approx([(number - kept[0]) / 25 for number in kept])


@pytest.mark.parametrize("tail", [b"\n", bytes(300), b"Made with a tool."], ids=["line", "padding", "text"])
def test_bytes_after_the_end_of_a_gif_are_no_damage(framefuse, tmp_path, tail):
    source = make(tmp_path / "in.gif", pattern(seconds=0.2))
    source.write_bytes(source.read_bytes() + tail)
    assert len(invert(framefuse, source, "out.mp4").frames) == 5


@pytest.mark.parametrize(("late", "label"), [(pattern(), "video track 1"), (tone(1), "audio track 1")])
def test_a_track_that_appears_midway_is_named_and_counts(framefuse, tmp_path, late, label):
    joined = ffmpeg(pattern(seconds=8), "-f mpegts -") + ffmpeg(late, "-mpegts_start_pid 300 -f mpegts -")
    job = ("run", "-i", "-", "-o", "out.y4m", "-y", "--report", "report.json")
    run = framefuse(*job, input=joined, text=False, status=3)
    assert f"left out: {label}".encode() in run.stderr
    assert json.loads((tmp_path / "report.json").read_text())["left_out"][0].startswith(label)
    assert b"left out" not in framefuse(*job, "--set", "input.duration=7", input=joined, text=False).stderr


@pytest.fixture(scope="module")
def transport_packets() -> list[bytes]:
    """Every picture stands alone, so the decoder cannot miss one."""
    data = ffmpeg(pattern(seconds=2), tone(2), "-c:v libx264 -g 1 -f mpegts -")
    return [data[at : at + 188] for at in range(0, len(data), 188)]


@pytest.mark.parametrize("source", ["in.ts", "-"])
@pytest.mark.parametrize("harm", ["garbled", "zeroed", "lost", "flagged", "headless"])
def test_a_picture_lost_from_a_transport_stream_counts(framefuse, tmp_path, transport_packets, harm, source):
    packets = list(transport_packets)
    starts = [index for index, packet in enumerate(packets) if packet[1:3] == b"\x41\x00"]
    first, end = next((a, b) for a, b in itertools.pairwise(starts[20:]) if count_video(packets[a:b]) % 16 != 0)
    for index in range(first, end):
        packets[index] = {
            "garbled": random.Random(index).randbytes(188).replace(b"G", b"g"),
            "zeroed": bytes(188),
            "lost": b"",
            "flagged": b"G\x9f\xff" + packets[index][3:],
            "headless": packets[index].replace(b"\0\0\1\xe0", b"\7\7\7\7"),
        }[harm]
    (tmp_path / "in.ts").write_bytes(b"".join(packets))
    run = framefuse("run", "-i", source, "-o", "out.y4m", input=b"".join(packets), text=False, status=3)
    assert b"damaged" in run.stderr
    assert len(Media(tmp_path / "out.y4m").frames) == 49


def count_video(packets: list[bytes]) -> int:
    return sum(packet[1] & 0x1F == 1 and packet[2] == 0 for packet in packets)


@pytest.mark.parametrize("shape", ["plain", "m2ts", "late", "joined"])
def test_a_whole_transport_stream_has_no_damage(framefuse, tmp_path, transport_packets, shape):
    whole = b"".join(transport_packets)
    stamped = b"".join(bytes(4) + packet for packet in transport_packets)
    shapes = {"plain": whole, "m2ts": stamped, "late": whole[len(whole) // 2 + 7 :], "joined": whole * 3}
    (tmp_path / "in.ts").write_bytes(shapes[shape])
    framefuse("run", "-i", "in.ts", "-o", "null")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.mp4", "No such file"),
        ("empty.mp4", "empty"),
        ("-", "empty"),
        ("sound.m4a", "no video"),
        ("text.mp4", "as a video or a picture"),
        ("notes.txt", "as a video or a picture"),
        ("text.png", "no picture decodes"),
        (".", "Is a directory"),
        ("gap%d.png", "gap2.png"),
    ],
)
def test_an_unusable_input_is_named(framefuse, tmp_path, name, cause):
    (tmp_path / "empty.mp4").touch()
    for text in ("text.mp4", "notes.txt", "text.png", "gap1.png", "gap3.png"):
        (tmp_path / text).write_text("Not a video.\n" * 500)
    make(tmp_path / "sound.m4a", tone())
    assert_one_error(framefuse("run", "-i", name, "-o", "out.mp4", status=1).stderr, cause)
    assert not (tmp_path / "out.mp4").exists()


def test_a_start_past_the_end_is_named(framefuse, clip):
    assert_one_error(
        framefuse("run", "-i", clip, "-o", "out.mp4", "--set", "input.start=9", status=1).stderr, "input.start"
    )


def png_header(width: int, height: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND")


@pytest.mark.parametrize("size", [(16385, 12000), (60000, 60000)])
@pytest.mark.parametrize("name", ["in.png", "in.y4m"])
def test_too_large_a_picture_is_refused_under_a_memory_cap(framefuse, tmp_path, name, size):
    y4m = b"YUV4MPEG2 W%d H%d F25:1 C444p16\nFRAME\n" % size
    (tmp_path / name).write_bytes(png_header(*size) if name == "in.png" else y4m)
    cap = limit(resource.RLIMIT_DATA, 1 << 30)
    run = framefuse("run", "-i", name, "-o", "out.mp4", "--backend", "cpu", preexec_fn=cap, status=1)
    assert_one_error(run.stderr, "{}x{}".format(*size))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{}/a.ts\n#EXT-X-ENDLIST\n"),
        ("list.ffconcat", "ffconcat version 1.0\nfile http://{}/a.ts\n"),
    ],
)
def test_a_local_playlist_opens_no_network_address(framefuse, tmp_path, name, text):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(f"127.0.0.1:{server.getsockname()[1]}"))
        framefuse("run", "-i", name, "-o", "out.mp4", status=1, timeout=HANG_GUARD, env={"no_proxy": "*"})
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_a_damaged_sound_header_in_mpeg_ts_costs_only_its_packet(framefuse, tmp_path, name):
    data = bytearray(make(tmp_path / "in.ts", pattern(seconds=2), tone(2), "-c:v libx264 -c:a aac").read_bytes())
    at = data.index(b"\xff\xf1", data.index(b"\0\0\1\xc0", len(data) // 2))
    data[at : at + 4] = bytes(4)
    (tmp_path / "in.ts").write_bytes(data)
    framefuse("run", "-i", "in.ts", "-o", name, status=3)
    result = Media(tmp_path / name)
    assert len(result.frames) == 50
    assert result.sound_seconds() > 1.9
