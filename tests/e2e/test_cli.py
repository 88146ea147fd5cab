"""The command line: arguments, exit statuses, logs, progress, signals and the report."""

import fcntl
import json
import os
import pty
import re
import resource
import select
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest

SIDE = 32
FRAMES = 10
Y4M_HEADER = f"YUV4MPEG2 W{SIDE} H{SIDE} F25:1 Ip A1:1 C420mpeg2\n".encode()
Y4M_FRAME = b"FRAME\n" + bytes(16 + i % 200 for i in range(SIDE * SIDE)) + bytes([128]) * (SIDE * SIDE // 2)
EXAMPLES = sorted((Path(__file__).parents[2] / "config").glob("*.ini"))


def generate(path: Path, source: str, *options: str) -> Path:
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *options, path], check=True)
    return path


def count_frames(path: Path) -> int:
    probe = ["ffprobe", "-v", "error", "-count_frames", "-select_streams", "v", "-of", "json", "-show_streams", path]
    return int(json.loads(subprocess.check_output(probe))["streams"][0]["nb_read_frames"])


def read_until(descriptor: int, pattern: bytes | None = None) -> bytes:
    """Reads until `pattern` has appeared, or to the end where there is none."""
    text = b""
    while pattern is None or not re.search(pattern, text):
        assert select.select([descriptor], [], [], 60)[0], f"nothing more came after {text!r}"
        try:
            more = os.read(descriptor, 4096)
        except OSError:  # A terminal's way of saying that its other end is closed.
            more = b""
        if not more:
            assert pattern is None, f"{pattern!r} never came in {text!r}"
            break
        text += more
    return text


@pytest.fixture
def clip(tmp_path: Path) -> Path:
    (tmp_path / "clip.y4m").write_bytes(Y4M_HEADER + Y4M_FRAME * FRAMES)
    return tmp_path / "clip.y4m"


@pytest.fixture
def start_held_job(framefuse, tmp_path):
    """Starts a job of known length that cannot end until its standard output is read."""

    def start(*arguments, **options) -> subprocess.Popen:
        (tmp_path / "long.y4m").write_bytes(Y4M_HEADER + Y4M_FRAME * 2000)
        job = ["-i", "long.y4m", "-o", "-", "--set", "output.format=yuv4mpegpipe", "-f", "invert"]
        return framefuse.start("run", *job, *arguments, text=False, **options)

    return start


@pytest.fixture
def terminal():
    """The two ends of a terminal of 70 columns. The test closes the program's end."""
    screen, program_end = pty.openpty()
    fcntl.ioctl(program_end, termios.TIOCSWINSZ, struct.pack("4H", 24, 70, 0, 0))
    yield screen, program_end
    os.close(screen)


def test_help_and_version_go_to_standard_output(framefuse):
    assert re.fullmatch(r"framefuse \d+\.\d+\.\d+\n", framefuse("--version").stdout)
    overview = framefuse("--help")
    assert overview.stderr == ""
    for command in ("run", "explain", "filters", "devices"):
        assert re.search(rf"^  {command} ", overview.stdout, re.MULTILINE)


def test_every_flag_is_documented(framefuse, repository):
    flags = set(re.findall(r"--[a-z]+", framefuse("run", "--help").stdout))
    assert {"--set", "--backend", "--frames", "--report", "--watch"} <= flags
    page = (repository / "docs" / "configuration.md").read_text()
    assert [flag for flag in flags if flag not in page] == []


def test_filters_lists_keys_ranges_and_defaults(framefuse):
    blur = framefuse("filters", "blur").stdout
    assert re.search(r"sigma .*\n +a number from 0.1 to 500; default \d", blur)
    everything = framefuse("filters").stdout
    own_keys, scope_keys = blur.split("\nTo limit or weaken it\n")
    assert own_keys in everything
    assert everything.endswith(scope_keys)
    assert {"adjust", "blur", "equalize", "grayscale", "invert"} <= set(
        re.findall(r"^(\w+):", everything, re.MULTILINE)
    )


def test_devices_names_the_cpu(framefuse):
    assert "cpu" in framefuse("devices").stdout.lower()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "a command is needed"),
        (["rnu"], "run, batch, join, explain, filters, devices"),
        (["filters", "blru"], 'Did you mean "blur"?'),
        (["run", "--frame", "3"], 'no flag "--frame"'),
        (["run", "-i"], "--input"),
        (["run", "a.ini", "-f", "blur", "sigma=2"], "needs quotes"),
        (["run", "missing.ini"], "No such file"),
        (["run", "."], "not a regular file"),
        (["run", "-o", "out.mkv"], "input"),
        (["run", "-i", "clip.y4m"], "output"),
        (["run", "-i", "clip.y4m", "-o", "out.mkv", "--backend", "gpu"], "auto, cuda, cpu"),
        (["run", "-i", "clip.y4m", "-o", "out.mkv", "--frames", "0"], "frames must be"),
        (["run", "-i", "clip.y4m", "-o", "out.mkv", "-f", "blur sigma=1,5"], "no comma"),
        (["run", "-i", "clip.y4m", "-o", "out.mkv", "--set", "output.crff=1"], "crff"),
    ],
)
def test_wrong_arguments_exit_2_with_one_error(framefuse, clip, arguments, cause):
    result = framefuse(*arguments, status=2)
    errors = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert len(errors) == 1
    assert cause in errors[0]
    assert result.stdout == ""
    assert list(clip.parent.iterdir()) == [clip]


def test_a_failure_exits_1_with_one_error(framefuse, clip):
    clip.write_bytes(b"")
    result = framefuse("run", "-q", "-i", clip, "-o", "out.mkv", status=1)
    assert re.fullmatch(r"error: .*clip\.y4m.*\n", result.stderr)


def test_a_damaged_input_exits_3(framefuse, tmp_path):
    whole = generate(tmp_path / "in.mp4", "testsrc2=s=128x96:d=2", "-movflags", "+faststart")
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    result = framefuse("run", "-i", whole, "-o", "out.mkv", "--report", "report.json", status=3)
    assert "damaged" in result.stderr
    assert json.loads((tmp_path / "report.json").read_text())["damaged"] > 0


def test_a_huge_ini_is_refused_without_being_read(framefuse, tmp_path):
    with (tmp_path / "huge.ini").open("wb") as file:
        file.write(b"; comment\n" * 200_000)
        file.truncate(1 << 36)
    cap = 2 << 30
    result = framefuse(
        "run", "huge.ini", status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    )
    assert "at most 1 MiB" in result.stderr


def test_a_file_and_flags_describe_the_same_job(framefuse, clip, tmp_path):
    (tmp_path / "jobs").mkdir()
    ini = "\ufeff[Input]\npath = ../clip.y4m\nframes = 9\n[filter.invert]\n[output]\npath = é #1 100%.y4m ; note\n"
    (tmp_path / "jobs" / "job.ini").write_text(ini, encoding="utf-8", newline="\r\n")
    framefuse("run", "-f", "blur", "jobs/job.ini", "--set", "filter.blur.sigma=3", "--frames", 4)
    framefuse("run", "-i", clip, "-o", "flags.y4m", "-f", "invert", "-f", "blur sigma=3", "--set", "input.frames=4")
    assert (tmp_path / "jobs" / "é #1 100%.y4m").read_bytes() == (tmp_path / "flags.y4m").read_bytes()
    assert count_frames(tmp_path / "flags.y4m") == 4
    assert Y4M_FRAME not in (tmp_path / "flags.y4m").read_bytes()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_every_example_runs(framefuse, tmp_path, example):
    clip = generate(tmp_path / "in.mp4", "testsrc2=s=96x64:d=1.4")
    framefuse("run", example, "-i", clip, "-o", "out.mp4", "--frames", 5)
    assert count_frames(tmp_path / "out.mp4") == (10 if "rate = field" in example.read_text() else 5)


@pytest.mark.parametrize(
    ("own", "source", "keys"),
    [
        ("/dev/video250", "in.y4m", "size=64x48 rate=5 format=mjpeg on_demand=yes microphone=default timeout=1"),
        ("absent.mkv", "pattern", "start=5 stream=1 format=matroska realtime=no"),
    ],
)
def test_keys_for_another_kind_of_input_are_passed_over(framefuse, tmp_path, own, source, keys):
    (tmp_path / "in.y4m").write_bytes(Y4M_HEADER + Y4M_FRAME * FRAMES)
    (tmp_path / "job.ini").write_text("\n".join(["[input]", f"path = {own}", *keys.split()]))
    log = framefuse("run", "job.ini", "-i", source, "-o", "out.y4m", "--frames", 1).stderr
    assert sorted(re.findall(r"job\.ini:\d+: (\w+) is passed over", log)) == sorted(re.findall(r"(\w+)=", keys))
    assert count_frames(tmp_path / "out.y4m") == 1


@pytest.mark.parametrize(("own", "flags"), [("a.mkv", []), ("pattern", ["--set", "input.size=64x48"])])
def test_a_key_that_was_never_for_another_input_is_refused(framefuse, tmp_path, clip, own, flags):
    (tmp_path / "job.ini").write_text(f"[input]\npath = {own}\nsize = 64x48\n")
    assert "size applies only" in framefuse("run", "job.ini", "-i", clip, "-o", "null", *flags, status=2).stderr


def test_explain_prints_a_plan_and_writes_nothing(framefuse, clip):
    plan = framefuse("explain", "-i", clip, "-o", "out.mkv", "-f", "invert", "--report", "report.json").stdout
    assert "invert" in plan
    assert list(clip.parent.iterdir()) == [clip]


def test_y_replaces_an_output(framefuse, clip, tmp_path):
    (tmp_path / "out.y4m").write_text("old")
    assert framefuse("run", "-i", clip, "-o", "out.y4m", status=None).returncode != 0
    assert (tmp_path / "out.y4m").read_text() == "old"
    framefuse("run", "-i", clip, "-o", "out.y4m", "-y")
    assert count_frames(tmp_path / "out.y4m") == FRAMES


def test_verbosity(framefuse, clip):
    quiet, normal, verbose = (framefuse("run", "-i", clip, "-o", "null", *flag) for flag in (["-q"], [], ["-v"]))
    assert quiet.stderr == ""
    assert re.search(rf"^Done: {FRAMES} frames in .* limited by \w+", normal.stderr, re.MULTILINE)
    assert "decode worked for" in verbose.stderr
    assert "decode worked for" not in normal.stderr
    assert quiet.stdout == normal.stdout == verbose.stdout == ""


def test_the_report_holds_the_documented_fields(framefuse, clip, tmp_path, repository):
    result = framefuse("run", "-i", clip, "-o", b"caf\xe9.y4m", "-f", "invert", "--report", "report.json")
    report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    assert report["frames"] == FRAMES
    assert report["backend"] == framefuse.backend
    assert report["written"].endswith("caf\ufffd.y4m")
    assert report["limiting_stage"] in report["stage_seconds"]
    assert f"limited by {report['limiting_stage']}" in result.stderr
    assert (report["damaged"], report["left_out"], report["interrupted"]) == (0, [], False)
    page = (repository / "docs" / "configuration.md").read_text()
    assert [field for field in report if f"`{field}`" not in page] == []


@pytest.mark.parametrize(
    "report", ["clip.y4m", "hard-link", "job.ini", "./out.y4m", "link-to-output", "missing/report.json", "."]
)
def test_a_report_path_that_would_do_harm_or_fail_stops_the_job(framefuse, clip, tmp_path, report):
    (tmp_path / "job.ini").write_text("[input]\npath = clip.y4m\n[output]\npath = out.y4m\noverwrite = yes\n")
    (tmp_path / "hard-link").hardlink_to(clip)
    (tmp_path / "link-to-output").symlink_to("out.y4m")

    def contents():
        return {path.name: path.exists() and path.read_bytes() for path in tmp_path.iterdir()}

    before = contents()
    assert "cannot write the report" in framefuse("run", "job.ini", "--report", report, status=2).stderr
    assert contents() == before


def test_a_report_on_standard_output_keeps_the_log_before_it(framefuse, clip, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        framefuse("run", "-i", clip, "-o", "null", "--report", "/dev/stdout", stdout=log)
    earlier, report = (tmp_path / "log").read_text().split("\n", 1)
    assert (earlier, json.loads(report)["frames"]) == ("earlier", FRAMES)


def test_a_failed_job_leaves_no_report(framefuse, tmp_path):
    assert framefuse("run", "-i", "missing.mp4", "-o", "null", "--report", "report.json", status=None).returncode != 0
    assert list(tmp_path.iterdir()) == []


def test_a_terminal_gets_a_bar_that_log_lines_do_not_garble(start_held_job, terminal):
    screen, program_end = terminal
    job = start_held_job("-v", stderr=program_end, env={"TERM": "xterm"})
    os.close(program_end)
    shown = read_until(screen, rb"\[[#.]+\] \d+%, [1-9]\d* frames?, [\d.]+ fps, \d+:\d\d left")
    job.communicate(timeout=60)
    assert job.returncode == 0

    lines = (shown + read_until(screen)).decode().split("\r\n")
    bars = [bar for line in lines for bar in line.split("\r\x1b[K")[:-1]]
    assert bars
    assert all(re.fullmatch(r"\[[#.]+\] .* left", bar) and len(bar) < 70 for bar in bars)
    left_on_screen = [line.split("\r\x1b[K")[-1] for line in lines]
    assert any(line.startswith("Done: 2000 frames") for line in left_on_screen)
    assert not any("%, " in line for line in left_on_screen)
    assert left_on_screen[-1] == ""


def test_a_log_gets_plain_progress_lines(start_held_job):
    job = start_held_job()
    log = read_until(job.stderr.fileno(), rb"(?m)^\d+%, \d+ frames?, [\d.]+ fps, .* left\n")
    log += job.communicate(timeout=60)[1]
    assert job.returncode == 0
    assert b"\r" not in log
    assert b"\x1b" not in log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_ends_the_job_with_a_playable_partial_file(framefuse, tmp_path, terminal, number):
    screen, program_end = terminal
    arguments = ["run", "-i", "-", "-o", "out.mkv", "--set", "output.codec=ffv1", "--report", "report.json"]
    options = {"env": {"TERM": "xterm"}, "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    job = framefuse.start(*arguments, stdin=subprocess.PIPE, stderr=program_end, text=False, **options)
    os.close(program_end)
    job.stdin.write(Y4M_HEADER + Y4M_FRAME * 300)
    job.stdin.flush()
    read_until(screen, rb"[1-9]\d* frames?, ")
    job.send_signal(number)
    assert job.wait(timeout=60) == 130

    report = json.loads((tmp_path / "report.json").read_text())
    assert report["interrupted"]
    assert "partial" in Path(report["written"]).name
    assert count_frames(tmp_path / report["written"]) == report["frames"] > 0
    assert report["written"].encode() in read_until(screen)
    assert not (tmp_path / "out.mkv").exists()


def test_an_ignored_hang_up_stays_ignored(framefuse, tmp_path):
    nohup = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)}
    job = framefuse.start("run", "-i", "-", "-o", "out.y4m", stdin=subprocess.PIPE, text=False, **nohup)
    job.stdin.write(Y4M_HEADER + Y4M_FRAME * 300)  # More than a pipe holds, so the job has begun.
    job.send_signal(signal.SIGHUP)
    job.communicate(Y4M_FRAME * 300, timeout=60)
    assert job.returncode == 0
    assert count_frames(tmp_path / "out.y4m") == 600


def test_a_second_signal_kills(framefuse, clip, tmp_path):
    os.mkfifo(tmp_path / "unread")  # The program waits here, where a stop cannot reach it.
    job = framefuse.start("run", "-i", clip, "-o", "null", "--report", "unread")
    read_until(job.stderr.fileno(), rb"Done: ")
    for _ in range(200):
        job.send_signal(signal.SIGINT)
        if select.select([job.stdout], [], [], 0.3)[0]:
            break
    assert job.wait(timeout=60) == -signal.SIGINT


def test_a_closed_pipe_is_an_error_not_a_signal(start_held_job):
    job = start_held_job("-q")
    job.stdout.close()
    assert job.wait(timeout=60) == 1
    assert re.fullmatch(rb"error: .*pipe.*\n", job.stderr.read())


def test_a_file_size_limit_is_an_error_not_a_signal(framefuse, clip):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert "too large" in framefuse("run", "-i", clip, "-o", "out.y4m", status=1, preexec_fn=limit).stderr
    assert list(clip.parent.iterdir()) == [clip]


def test_text_that_cannot_be_printed_is_an_error(framefuse):
    with open("/dev/full", "w") as full:
        assert "No space left" in framefuse("filters", stdout=full, status=1).stderr
