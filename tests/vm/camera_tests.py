"""Tests against the real vivid, v4l2loopback and snd-aloop drivers. `scripts/test camera` runs them in QEMU."""

import array
import json
import os
import subprocess
import time
import unittest
from pathlib import Path

from guest import (
    CAMERA,
    FEED,
    METADATA,
    PROGRAM,
    VIRTUAL,
    Feeder,
    Run,
    colour_of,
    control,
    load_camera,
    shell,
    wait_until,
    watch,
)

SMALL = f"-i {CAMERA} --set input.size=320x180 --set input.rate=10"
PICTURE_BYTES = 320 * 180 * 3 // 2
FIELD_AFTER_FIELD, BOTTOM_FIELD_FIRST = 5, 9  # V4L2_FIELD_SEQ_TB and V4L2_FIELD_INTERLACED_BT.


class WithDrivers(unittest.TestCase):
    loopback = "v4l2loopback"

    @classmethod
    def setUpClass(cls):
        load_camera()
        shell(f"driver {cls.loopback} video_nr=10,11 exclusive_caps=1,1")
        cls.addClassCleanup(shell, "busybox rmmod vivid v4l2loopback")

    def refusal(self, arguments: str, status: int) -> str:
        run = Run(self, arguments)
        run.end(status)
        return run.log()

    def record(self, arguments: str, name: str) -> Path:
        run = Run(self, f"{arguments} -o {name}")
        run.end()
        return run.folder / name


class Capture(WithDrivers):
    def test_devices_lists_modes_and_loopbacks(self):
        text = shell(f"{PROGRAM} devices").decode()
        self.assertRegex(text, rf"{CAMERA}: vivid\n +yuyv: 320x180@60 ")
        self.assertRegex(text, rf"{VIRTUAL}: .*\(free\)")
        self.assertNotIn(f"{METADATA}:", text)

    def test_raw_formats_reach_a_client_filtered(self):
        for name in ("yuyv", "uyvy", "nv12"):
            with self.subTest(name):
                run = Run(self, f"{SMALL} --set input.format={name} -f invert -o {VIRTUAL}")
                run.await_virtual_camera()
                seen = watch()
                run.interrupt()
                self.assertEqual(colour_of(seen), "cyan")
                self.assertIn(f"mode: {name} 320x180 at 10 fps; the driver writes into the ring", run.log())

    def test_compressed_formats_and_a_bad_jpeg(self):
        shell(
            "cd /dev/shm && ffmpeg -v error -f lavfi -i color=red:s=320x180 "
            "-frames 1 red.jpg -frames 1 -c:v libx264 -preset ultrafast -tune zerolatency red.h264"
        )
        jpeg, h264 = Path("/dev/shm/red.jpg").read_bytes(), Path("/dev/shm/red.h264").read_bytes()
        cut = jpeg[: (jpeg.index(b"\xff\xda") + len(jpeg)) // 2]
        for fourcc, pictures, is_damaged in [(b"MJPG", [jpeg, cut, b"\0" * 99], True), (b"H264", [h264], False)]:
            with self.subTest(fourcc), Feeder(fourcc, pictures):
                run = Run(self, f"-i {FEED} -f invert -o {VIRTUAL}")
                run.await_virtual_camera()
                seen = watch(8)
                report = run.interrupt()
                self.assertEqual(colour_of(seen), "cyan")
                self.assertTrue(seen == seen[:PICTURE_BYTES] * 8, "a half-drawn picture got through")
                self.assertEqual(report["damaged"] > 0, is_damaged)

    def test_rgb_of_limited_range_is_stretched(self):
        control("quantization=2")
        self.addCleanup(control, "quantization=0")
        picture = self.record(f"{SMALL} --set input.format=rgb24 --frames 1", "out.ppm").read_bytes()
        self.assertEqual(tuple(picture[-3:]), (255, 0, 0))

    def test_the_video_standard_gives_the_field_order(self):
        self.addCleanup(shell, f"v4l2-ctl -d {CAMERA} --set-input 0")
        for standard, size, tag in [("ntsc", "320x240", b" Ib "), ("pal", "320x480", b" It ")]:
            with self.subTest(standard):
                shell(f"v4l2-ctl -d {CAMERA} --set-input 1 --set-standard {standard}")
                path = self.record(f"-i {CAMERA} --set input.size={size} --frames 1", "out.y4m")
                self.assertIn(tag, path.read_bytes()[:80])

    def test_deinterlace_keeps_the_older_field(self):
        pictures = [(bytes([top] * 320 + [top + 170] * 320) * 90).ljust(PICTURE_BYTES, b"\x80") for top in (20, 60)]
        with Feeder(b"YU12", pictures, BOTTOM_FIELD_FIRST):
            path = self.record(f"-i {FEED} -f deinterlace --frames 1", "out.y4m")
        self.assertGreater(min(path.read_bytes()[-PICTURE_BYTES:][: 320 * 180]), 180)

    def test_pictures_that_cannot_be_read_are_refused(self):
        with Feeder(b"YU12", [bytes(PICTURE_BYTES)], FIELD_AFTER_FIELD):
            self.assertIn("not interleaved", self.refusal(f"-i {FEED} --frames 1 -o null", 1))
        with Feeder(b"YV12", [bytes(PICTURE_BYTES)]):
            self.assertIn("no format that framefuse reads", self.refusal(f"-i {FEED} -o null", 1))
        self.assertIn("nothing writes to", self.refusal(f"-i {FEED} -o null", 1))

    def test_refusals_name_cause_and_remedy(self):
        log = self.refusal(f"-i {CAMERA} --set input.size=3840x2160 --set input.rate=60 -o null", 2)
        self.assertRegex(log, r"no mode 3840x2160 at 60 fps(.|\n)*yuyv: 320x180@60")
        self.assertIn("metadata node", self.refusal(f"-i {METADATA} -o null", 1))
        self.assertIn("modprobe v4l2loopback", self.refusal(f"-i pattern -o {CAMERA}", 2))
        first = Run(self, f"{SMALL} -o {VIRTUAL}")
        first.await_virtual_camera()
        self.assertIn("another program is using it", self.refusal(f"{SMALL} -o null", 1))
        self.assertIn("another program is using it", self.refusal(f"-i pattern -o {VIRTUAL}", 1))
        program = os.open(PROGRAM, os.O_RDONLY)  # Its folder may be closed to other users.
        self.addCleanup(os.close, program)
        command = [f"/proc/self/fd/{program}", "run", "--backend", "cpu", "-i", CAMERA, "-o", "null"]
        denied = subprocess.run(command, user="nobody", cwd="/", pass_fds=[program], capture_output=True, check=False)
        self.assertIn(b"video group", denied.stderr)

    def test_ffmpeg_reads_an_odd_size_made_even(self):
        run = Run(self, f"-i pattern --set input.size=161x91 --set output.pixel_format=yuyv422 -o {VIRTUAL}")
        run.await_virtual_camera()
        pixels = shell(f"ffmpeg -v error -f v4l2 -i {VIRTUAL} -frames 1 -pix_fmt rgb24 -f rawvideo -")
        run.interrupt()
        self.assertEqual(len(pixels), 160 * 90 * 3)
        red_bar = 3 * (160 * 50 + 110)
        for found, wanted in zip(pixels[red_bar : red_bar + 3], (191, 0, 0), strict=True):
            self.assertAlmostEqual(found, wanted, delta=4)


class Recovery(WithDrivers):
    def test_one_run_outlasts_every_fault(self):
        run = Run(self, f"{SMALL} --set input.timeout=2 -f invert -o {VIRTUAL} --set output.all.path=all.nut")
        run.await_virtual_camera()
        run.await_colour("cyan")
        control("inject_v4l2_buf_flag_error=1")
        watch(3)
        control("percentage_of_dropped_buffers=50")
        watch(12)

        control("percentage_of_dropped_buffers=100")  # Frozen.
        run.await_colour("placeholder")
        run.await_log("No picture came")
        control("percentage_of_dropped_buffers=0")
        run.await_colour("cyan")

        for count, fault in enumerate(["inject_fatal_streaming_error", "inject_vidioc_qbuf_error"], start=2):
            control(f"{fault}=1")
            run.await_log("the input is back", count)

        with open(CAMERA, "rb"):  # vivid stays unplugged until its last user has left.
            shell(f"v4l2-ctl -d {CAMERA} -c disconnect=1 || true")
            run.await_colour("placeholder")
            run.await_log("it is unplugged")
        run.await_colour("cyan")

        report = run.interrupt()
        self.assertGreaterEqual(report["live"]["reconnections"], 4)
        self.assertGreater(report["live"]["dropped"], 0)
        self.assertGreater(report["damaged"], 0)
        recorded = shell(
            f"ffmpeg -v error -i {run.folder}/all.nut -fps_mode passthrough -pix_fmt yuv420p -f rawvideo -"
        )
        seen = {colour_of(recorded[at : at + PICTURE_BYTES]) for at in range(0, len(recorded), PICTURE_BYTES)}
        self.assertLessEqual({"cyan", "placeholder"}, seen)
        self.assertNotIn("red", seen)


class Readers(WithDrivers):
    loopback = "v4l2loopback-new"

    def test_the_camera_is_on_only_while_it_is_watched(self):
        run = Run(self, f"{SMALL} --set input.on_demand=yes -f invert -o {VIRTUAL}")
        run.await_log("the camera is released")
        self.assertFalse(run.has_open(CAMERA))
        self.assertEqual(colour_of(watch(40)[-PICTURE_BYTES:]), "cyan")
        run.await_log("the camera is released", 2)
        self.assertFalse(run.has_open(CAMERA))
        shell(f"v4l2-ctl -d {CAMERA} --set-fmt-video width=640,height=360")
        run.interrupt()
        self.assertIn(b"640/360", shell(f"v4l2-ctl -d {CAMERA} --get-fmt-video"), "stopping has started the camera")

    def test_a_virtual_camera_that_keeps_its_format_takes_one_writer(self):
        shell(f"v4l2-ctl -d {FEED} --set-fmt-video-out width=320,height=180,pixelformat=YU12")
        shell(f"v4l2-ctl -d {FEED} -c keep_format=1")
        job = f"-i pattern --set input.size=320x180 --set input.rate=10 -o {FEED}"
        run = Run(self, job)
        wait_until(lambda: run.process.poll() is not None or b"(in use)" in shell(f"{PROGRAM} devices"), run.log)
        self.assertIn("another program is using it", self.refusal(job, 1))
        self.assertGreater(run.interrupt()["frames"], 0)


class Microphone(WithDrivers):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shell("driver snd-aloop")
        tone = "ffmpeg -v error -nostdin -f lavfi -i sine=r=48000 -ac 2 -f alsa hw:Loopback,0"
        player = subprocess.Popen(tone.split())
        cls.addClassCleanup(player.wait)
        cls.addClassCleanup(player.kill)
        wait_until(lambda: "RUNNING" in Path("/proc/asound/card0/pcm0p/sub0/status").read_text())

    def test_sound_goes_on_between_rare_pictures(self):
        slides = "-i pattern --set input.size=64x48 --set input.rate=0.3 --frames 2"
        path = self.record(f"{slides} --set input.microphone=hw:Loopback,1 --set output.codec=ffv1", "out.mkv")
        self.assertGreater(len(shell(f"ffmpeg -v error -i {path} -vn -f s16le -")) / (4 * 48000), 2)

    def test_a_recording_has_true_times_and_the_microphone(self):
        control("percentage_of_dropped_buffers=40")
        self.addCleanup(control, "percentage_of_dropped_buffers=0")
        started = time.monotonic()
        path = self.record(
            f"{SMALL} --set input.microphone=hw:Loopback,1 --frames 30 --set output.codec=ffv1", "out.mkv"
        )
        elapsed = time.monotonic() - started
        packets = json.loads(shell(f"ffprobe -v error -of json -show_entries packet=codec_type,pts_time {path}"))
        video, sound = (
            [float(packet["pts_time"]) for packet in packets["packets"] if packet["codec_type"] == kind]
            for kind in ("video", "audio")
        )
        self.assertTrue(3.05 < video[-1] < elapsed, f"the gaps of lost frames are closed: {video}")
        self.assertAlmostEqual(sound[-1], video[-1], delta=1)
        self.assertGreater(max(array.array("h", shell(f"ffmpeg -v error -i {path} -vn -f s16le -"))), 1000)


if __name__ == "__main__":
    unittest.main(verbosity=2)
