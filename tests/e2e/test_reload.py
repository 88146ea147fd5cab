"""--watch, on a job that reads and writes pipes, so that a test decides when each frame goes through."""

import json
import re
import subprocess
import threading
import time

import numpy as np
import pytest
from media_kit import make

SIDE = 64
HEADER = f"YUV4MPEG2 W{SIDE} H{SIDE} F25:1 Ip A1:1 C444 XCOLORRANGE=FULL\n".encode()
FRAME_BYTES = len(b"FRAME\n") + 3 * SIDE * SIDE
INI = "[filter.mark]\ntype = kernel\nfile = mark.cu\n"


def marker(value: str) -> str:
    """A kernel that paints the top half in a gray of `value`, and keeps the frame's number in the bottom half."""
    body = f"return c.v < 0.5 ? Pixel{{float3({value}) / 255, 1}} : p;"
    return f"PARAM(level, 10, 0, 255)\nPixel apply(Pixel p, Context c) {{\n  {body}\n}}\n"


class PipedJob:
    def __init__(self, framefuse, *flags):
        pipes = ["-i", "-", "-o", "-", "--set", "output.format=yuv4mpegpipe", "--report", "report.json"]
        self.folder = framefuse.folder
        with (self.folder.parent / f"{self.folder.name}-{len(flags)}.log").open("wb") as log:
            self.log_name = log.name
            self.process = framefuse.start(
                "run", "job.ini", "-v", *pipes, *flags, stdin=subprocess.PIPE, stderr=log, text=False
            )
        self.sent = 0
        self.numbers: list[int] = []
        self.marks: list[int] = []
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()
        self.process.stdin.write(HEADER)

    def read(self) -> None:
        self.process.stdout.readline()
        while frame := self.process.stdout.read(FRAME_BYTES):
            top, bottom = np.frombuffer(frame, np.uint8, SIDE * SIDE, len(b"FRAME\n")).reshape(2, -1)
            self.marks.append(int(top[0]) if np.all(top == top[0]) else -1)
            self.numbers.append(int(bottom[0]))

    def log(self) -> str:
        with open(self.log_name, encoding="utf-8") as log:
            return log.read()

    def feed_until(self, condition) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline and self.process.poll() is None, self.log()
            self.process.stdin.write(b"FRAME\n" + bytes([self.sent % 256]) * SIDE**2 + b"\x80" * 2 * SIDE**2)
            self.process.stdin.flush()
            self.sent += 1
            time.sleep(0.005)

    def feed_until_marked(self, mark: int) -> None:
        self.feed_until(lambda: self.marks[-1:] == [mark])

    def feed_until_logged(self, text: str, times=1) -> None:
        self.feed_until(lambda: self.log().count(text) >= times)

    def feed_more(self, frames: int) -> None:
        wanted = self.sent + frames
        self.feed_until(lambda: len(self.marks) >= wanted)

    def finish(self) -> list[int]:
        """Checks that every frame came out, in order. Returns the marks that they bore, without repeats."""
        self.process.stdin.close()
        assert self.process.wait(60) == 0, self.log()
        self.reader.join()
        assert self.numbers == [number % 256 for number in range(self.sent)]
        return [mark for index, mark in enumerate(self.marks) if index == 0 or mark != self.marks[index - 1]]


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "job.ini").write_text(INI)
    (tmp_path / "mark.cu").write_text(marker("c.level"))


@pytest.fixture
def job(framefuse) -> PipedJob:
    started = PipedJob(framefuse, "--watch")
    started.feed_until_marked(10)
    return started


def test_saves_swap_between_two_frames_with_none_dropped(job, tmp_path):
    (tmp_path / "mark.cu").write_text(marker("2 * c.level"))
    job.feed_until_marked(20)
    (tmp_path / "job.ini").write_text(INI + "level = 40\n")
    job.feed_until_marked(80)
    job.feed_until_logged("reloaded 1 filter", 2)
    assert job.finish() == [10, 20, 80]
    assert json.loads((tmp_path / "report.json").read_text())["reloads"] == 2


def test_a_changed_value_compiles_nothing(framefuse, job, tmp_path):
    def compiles(chains: int) -> int:
        if framefuse.backend == "cuda":  # Other values' passes are compiled ahead, in the background.
            job.feed_until_logged("every value's passes are compiled", chains)
        return len(re.findall("compiled [0-9a-f]+ in", job.log()))

    before = compiles(1)
    assert before >= 1 if framefuse.backend == "cuda" else before == 1
    (tmp_path / "job.ini").write_text(INI + "level = 40\n")
    job.feed_until_marked(40)
    assert compiles(2) == before
    assert job.finish() == [10, 40]


def test_saves_by_rename_are_seen_every_time(job, tmp_path):
    for name, text, mark in (
        ("job.ini", INI + "level = 30\n", 30),
        ("job.ini", INI + "level = 50\n", 50),
        ("mark.cu", marker("c.level + 1"), 51),
    ):
        (tmp_path / "new").write_text(text)
        (tmp_path / name).rename(tmp_path / "backup~")
        (tmp_path / "new").rename(tmp_path / name)
        job.feed_until_marked(mark)
    assert job.finish() == [10, 30, 50, 51]


@pytest.mark.parametrize(
    ("name", "broken", "said", "mended"),
    [
        ("mark.cu", marker("c.levle"), r"mark\.cu:3: .*levle", marker("70")),
        ("job.ini", INI + "level = 999\n", r"job\.ini:4: level must be", INI + "level = 70\n"),
        ("job.ini", "", r"job\.ini lists no filter", INI + "level = 70\n"),
        ("job.ini", "; Half a save\n[input]\n", r"job\.ini lists no filter", INI + "level = 70\n"),
    ],
    ids=["kernel", "ini", "emptied", "cut"],
)
def test_a_broken_save_is_reported_and_the_last_good_chain_goes_on(job, tmp_path, name, broken, said, mended):
    (tmp_path / name).write_text(broken)
    job.feed_until(lambda: re.search(said, job.log()))
    job.feed_more(5)
    (tmp_path / name).write_text(mended)
    job.feed_until_marked(70)
    assert job.finish() == [10, 70]


def test_a_job_without_watch_never_changes(framefuse, tmp_path, job):
    """The watching job shows that the save has had time to work."""
    unwatched = PipedJob(framefuse)
    unwatched.feed_until_marked(10)
    (tmp_path / "job.ini").write_text(INI + "level = 40\n")
    job.feed_until_marked(40)
    unwatched.feed_more(20)
    assert unwatched.finish() == [10]


def test_a_flag_does_not_hide_an_emptied_file_and_enabled_switches_off(framefuse, tmp_path):
    job = PipedJob(framefuse, "--watch", "-f", "flip enabled=no")
    job.feed_until_marked(10)
    (tmp_path / "job.ini").write_text("")
    job.feed_until_logged("lists no filter")
    job.feed_more(5)
    assert set(job.marks) == {10}
    (tmp_path / "job.ini").write_text(INI + "enabled = no\n")
    job.feed_until_logged("reloaded 0 filters")
    job.feed_more(5)
    job.finish()
    assert job.marks[-1] == job.numbers[-1]


def export_overlay(path, gray: int):
    """Covers the top half. Uncompressed, and far longer than a reader's buffer."""
    source = f"-f lavfi -i color=0x{f'{gray:02x}' * 3}:s={SIDE}x{SIDE // 2}:r=25:d=120,format=rgb24"
    return make(path, source, "-c:v rawvideo")


@pytest.fixture
def overlay(tmp_path):
    (tmp_path / "job.ini").write_text("[filter.overlay]\nfile = top.nut\n")
    return export_overlay(tmp_path / "top.nut", 50)


def test_a_save_decodes_only_changed_footage_and_ahead_of_the_swap(framefuse, tmp_path, overlay):
    job = PipedJob(framefuse, "--watch")
    job.feed_more(50)
    (tmp_path / "job.ini").write_text("[filter.overlay]\nfile = top.nut\nopacity = 1\n")
    job.feed_until_logged("reloaded 1 filter")
    assert "new footage" not in job.log()
    export_overlay(tmp_path / "new.nut", 90).rename(overlay)
    job.feed_until_marked(90)
    assert job.finish() == [50, 90]
    assert float(re.findall(r"new footage is decoded up to ([\d.]+) s", job.log())[0]) >= 49 / 25


def cut_short(overlay):
    """Leaves it open, as an export that has only begun."""
    file = overlay.open("r+b")
    file.truncate(600_000)
    return file


def test_an_overlay_that_is_exported_again_holds_its_picture(framefuse, tmp_path, overlay):
    job = PipedJob(framefuse, "--watch")
    job.feed_until_marked(50)
    with cut_short(overlay):
        job.feed_until_logged("Its last picture stays")
        job.feed_more(5)
        export_overlay(overlay, 90)
    job.feed_until_marked(90)
    assert job.finish() == [50, 90]
    assert job.log().count("Its last picture stays") == 1


def test_a_damaged_overlay_fails_a_job_without_watch(framefuse, overlay):
    cut_short(overlay).close()
    clip = make(overlay.with_name("in.y4m"), f"-f lavfi -i color=s={SIDE}x{SIDE}:d=10")
    assert "is damaged" in framefuse("run", "job.ini", "-i", clip, "-o", "null", status=1).stderr
