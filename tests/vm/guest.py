"""What the camera tests use inside the guest, where only Python's standard library is at hand."""

import fcntl
import json
import os
import signal
import struct
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from pathlib import Path

PROGRAM = os.environ.get("FRAMEFUSE", str(Path(__file__).resolve().parents[2] / "build" / "framefuse"))
CAMERA, METADATA, VIRTUAL, FEED = "/dev/video0", "/dev/video1", "/dev/video10", "/dev/video11"
PATIENCE = 60  # Seconds; the processor is emulated.


def shell(command: str) -> bytes:
    result = subprocess.run(command, shell=True, capture_output=True, timeout=PATIENCE, check=False)
    assert result.returncode == 0, f"{command}: {result.stderr.decode()}"
    return result.stdout


def wait_until(condition: Callable[[], bool], failure: Callable[[], str] = str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"the condition never came true\n{failure()}"
        time.sleep(0.1)


def load_camera() -> None:
    """A webcam that shows plain red, and its metadata node. Its second input is an S-Video card."""
    shell("driver vivid n_devs=1 node_types=0x20001 num_inputs=2 input_types=8 vid_cap_nr=0 meta_cap_nr=1")
    control("test_pattern=7,osd_text_mode=2")


def control(setting: str) -> None:
    shell(f"v4l2-ctl -d {CAMERA} -c {setting}")


def watch(frames=1) -> bytes:
    """What a client of the virtual camera gets."""
    shell(f"v4l2-ctl -d {VIRTUAL} --stream-mmap --stream-count={frames} --stream-to=/dev/shm/watched")
    return Path("/dev/shm/watched").read_bytes()


def colour_of(picture: bytes, width=320, height=180) -> str:
    """Names the first pixel of a yuv420p picture, which must be limited-range BT.601."""
    found = picture[0], picture[width * height], picture[width * height * 5 // 4]
    for name, wanted in {"red": (81, 90, 240), "cyan": (170, 166, 16), "placeholder": (43, 128, 128)}.items():
        if all(abs(a - b) <= 3 for a, b in zip(found, wanted, strict=True)):
            return name
    return str(found)


class Feeder:
    """Plays a camera that delivers these pictures, again and again, through a loopback device."""

    def __init__(self, fourcc: bytes, pictures: list[bytes], field=0):
        set_format, output, start = 0xC0D05605, 2, 0x40045612
        self._device = os.open(FEED, os.O_RDWR)
        fcntl.ioctl(self._device, set_format, bytearray(struct.pack("I4xII4sI184x", output, 320, 180, fourcc, field)))
        fcntl.ioctl(self._device, start, struct.pack("I", output))
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._feed, args=[pictures])

    def _feed(self, pictures: list[bytes]) -> None:
        count = 0
        while not self._stop.wait(0.1):
            os.write(self._device, pictures[count % len(pictures)])
            count += 1

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._thread.join()
        os.close(self._device)


class Run:
    """`framefuse run`, in the background."""

    def __init__(self, test: unittest.TestCase, arguments: str):
        self.folder = Path(tempfile.mkdtemp())
        with (self.folder / "log").open("w") as log:
            command = [PROGRAM, "run", "--backend", "cpu", "--report", "report.json", *arguments.split()]
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log)
        test.addCleanup(self.process.wait)
        test.addCleanup(self.process.kill)

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def await_log(self, text: str, times=1) -> None:
        wait_until(lambda: self.log().count(text) >= times or self.process.poll() is not None, self.log)
        assert self.log().count(text) >= times, self.log()

    def await_virtual_camera(self) -> None:
        self.await_log("live input")
        wait_until(lambda: b"Video Capture" in shell(f"v4l2-ctl -d {VIRTUAL} --info"), self.log)

    def await_colour(self, name: str) -> None:
        """Until the virtual camera shows it. The camera's own red must never be seen."""
        seen = []
        wait_until(lambda: seen.append(colour_of(watch())) or seen[-1] == name, lambda: f"{seen}\n{self.log()}")
        assert "red" not in seen

    def has_open(self, device: str) -> bool:
        return any(os.path.realpath(link) == device for link in Path(f"/proc/{self.process.pid}/fd").iterdir())

    def end(self, *statuses: int) -> dict:
        """Waits for the run to end, and returns its report, if any."""
        assert self.process.wait(PATIENCE) in (statuses or [0]), self.log()
        report = self.folder / "report.json"
        return json.loads(report.read_text()) if report.exists() else {}

    def interrupt(self) -> dict:
        self.process.send_signal(signal.SIGINT)
        return self.end()
