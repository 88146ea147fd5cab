"""A batch gives what single runs give, goes on past a bad file, and loses nothing when it is run again."""

import glob
import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from media_kit import Media, assert_shows_inverse, ffmpeg, make, pattern, tone

HANG_GUARD = 60  # Seconds.
LEDGER = ".framefuse-batch"
SLOW_ENCODER = ("--set", "output.preset=fast")


@pytest.fixture(scope="module")
def samples(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("samples")
    make(folder / "clip.mp4", pattern(seconds=0.4), tone(0.4))
    make(folder / "long.mp4", pattern("320x240", seconds=8), "-preset ultrafast")
    make(folder / "still.png", pattern(), "-frames:v 1")
    make(folder / "other.png", pattern(), "-vf hflip -frames:v 1")
    return folder


@pytest.fixture
def put(tmp_path, samples):
    """Copies a sample to each name; by default, the one with that extension."""

    def copy(*names: str, sample: str | None = None) -> None:
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            usual = "clip.mp4" if name.lower().endswith((".mp4", ".mov")) else "still.png"
            shutil.copyfile(samples / (sample or usual), tmp_path / name)

    return copy


@pytest.fixture
def batch(framefuse, tmp_path):
    """Runs a batch into out/, and returns its report with the log, and with the outcomes by output."""

    def run(*arguments, status=0) -> dict:
        log = framefuse("batch", "--report", "report.json", "-o", "out", *arguments, status=status).stderr
        report = json.loads((tmp_path / "report.json").read_text())
        outcomes = {file["output"].removeprefix("out/"): file["status"] for file in report["files"]}
        return report | {"log": log, "outcomes": outcomes}

    return run


def tree(folder: Path) -> set[str]:
    """Its files and its hidden folders, without the ledger."""
    found = (path for path in folder.rglob("*") if not path.is_dir() or path.name.startswith("."))
    return {name for path in found if not (name := str(path.relative_to(folder))).startswith(LEDGER)}


def is_writing(folder: Path) -> bool:
    """Unlike Path.glob, glob.glob takes it calmly when a folder goes while it looks."""
    return bool(glob.glob(".framefuse-*/.framefuse-*", root_dir=folder))


def wait_until(condition) -> None:
    deadline = time.monotonic() + HANG_GUARD
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_the_tree_is_mirrored_without_sidecars_and_hidden_files(batch, put, tmp_path):
    put("in/a.mp4", "in/day 1/B.MOV", "in/day 1/deep/c.png", "in/._a.mp4", "in/.cache/d.png", "single/e.png")
    (tmp_path / "in/a.srt").write_text("1\n")
    report = batch("-f", "invert", "in", "single/e.png")
    assert tree(tmp_path / "out") == {"a.mp4", "day 1/B.MOV", "day 1/deep/c.png", "e.png"}
    assert (report["done"], report["frames"], report["passed_over"]) == (4, 22, ["in/a.srt"])
    assert "a.srt" in report["log"]
    for name in ("a.mp4", "day 1/deep/c.png"):
        assert_shows_inverse(Media(tmp_path / "out" / name), Media(tmp_path / "in" / name))


def test_links_are_followed_but_not_in_circles_or_into_the_outputs(batch, put, tmp_path):
    put("in/a.png", "elsewhere/b.png")
    for name, target in {"c.png": "a.png", "far": "../elsewhere", "loop": ".", "made": "../out"}.items():
        (tmp_path / "in" / name).symlink_to(target)
    batch("in")
    assert batch("in")["outcomes"] == dict.fromkeys(["a.png", "c.png", "far/b.png"], "skipped")


@pytest.mark.parametrize("inputs", [["."], ["a.png", "out"]])
def test_outputs_do_not_become_inputs(batch, put, inputs):
    put("a.png")
    batch("a.png")
    assert batch(*inputs)["outcomes"] == {"a.png": "skipped"}


def test_a_name_is_only_a_name(batch, put, tmp_path):
    names = ["-", "null", "pattern", "-y", "f%d.png", "f1.png", "http:x.png", "[a,b]", "a\nb.png", "é" * 125 + ".png"]
    put(*names)
    batch("--extension", "png", "[a,b]", "null", "--", *names)
    assert tree(tmp_path / "out") == {name.removesuffix(".png") + ".png" for name in names}


def test_a_name_that_is_no_utf8_is_finished_like_any_other(batch, put):
    put(os.fsdecode(b"in/caf\xe9.png"))
    assert (batch("in")["done"], batch("in")["skipped"]) == (1, 1)


@pytest.mark.parametrize(
    ("flags", "outputs"),
    [
        (["--extension", ".mkv"], {"a.mkv", "b.mkv", "c.mkv"}),
        (["--extension", "mov=mkv", "--extension", "png=jpg"], {"a.mp4", "b.mkv", "c.jpg"}),
        (["--set", "output.format=matroska"], {"a.mkv", "b.mkv", "c.mkv"}),
    ],
)
def test_the_extension_can_be_chosen(batch, put, tmp_path, flags, outputs):
    put("in/a.mp4", "in/b.MOV", "in/c.png")
    batch(*flags, "in")
    assert tree(tmp_path / "out") == outputs
    assert (tmp_path / "out/b.mkv").read_bytes().startswith(b"\x1a\x45\xdf\xa3")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o out in more", '"in/a.png" and "more/a.png" would both be written to "out/a.png"'),
        ("-o out --shard 2/9 in more", "would both be written"),
        ("-o out --extension mkv in", "would both be written"),
        ("-o in -y in", "both the input and the output folder"),
        ("-o in -y in/a.png", "it is the input"),
        ("-o more -y --set filter.overlay.file=more/a.png -f overlay in", "it is the input"),
        ("-o out empty", "no video or picture"),
        ("-o out", "no input"),
        ("in", "-o FOLDER"),
        ("-o in/a.png more", "not a folder"),
        ("-o null in", "./null"),
        ("-o out --extension mp5 in", "mp5"),
        ("-o out -i in", 'no flag "-i"'),
        ("-o out --set input.loop=yes in", "live"),
        ("-o out -f blru in", "Did you mean"),
    ],
)
def test_wrong_arguments_are_refused_before_anything_is_written(framefuse, put, tmp_path, arguments, cause):
    put("in/a.png", "in/a.mp4", "more/a.png")
    (tmp_path / "empty").mkdir()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert cause in framefuse("batch", *arguments.split(), status=2).stderr
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["-f", "kernel code=return nothing;"], "nothing"), (["--set", "output.crff=20"], "crff")],
)
def test_a_mistake_that_every_file_meets_is_said_once(framefuse, put, tmp_path, flags, cause):
    put("in/a.mp4", "in/b.mp4", "in/c.mp4")
    log = framefuse("batch", "-o", "out", *flags, "in", status=2).stderr
    assert cause in log
    assert sum(line.startswith("error: ") for line in log.splitlines()) == 1
    assert tree(tmp_path / "out") == set()


def test_the_report_may_lie_among_the_outputs_but_replaces_none(framefuse, put, tmp_path):
    put("in/a.png")
    for name in ("out/a.png", "in/a.png"):
        assert "would overwrite" in framefuse("batch", "-o", "out", "--report", name, "in", status=2).stderr
    framefuse("batch", "-o", "new", "--report", "new/report.json", "in")
    assert tree(tmp_path / "new") == {"a.png", "report.json"}


def test_bad_files_are_named_and_do_not_stop_the_rest(batch, put, tmp_path):
    put("in/a.mp4", "in/z.png")
    (tmp_path / "in/text.mp4").write_text("no video " * 100000)
    (tmp_path / "in/empty.png").touch()
    (tmp_path / "in/link.mp4").symlink_to("nowhere")
    os.mkfifo(tmp_path / "in/pipe.mp4")
    bad = {"in/text.mp4", "in/empty.png", "in/link.mp4", "in/pipe.mp4", "missing.mp4"}
    report = batch("-j", "1", "in", "missing.mp4", status=1)
    assert {file["input"] for file in report["files"] if file.get("error")} == bad
    assert all(name in report["log"].splitlines()[-1] for name in bad)
    assert tree(tmp_path / "out") == {"a.mp4", "z.png"}


def test_damage_is_named_remembered_and_shows_no_other_file(framefuse, batch, tmp_path):
    (tmp_path / "in").mkdir()
    whole = make(tmp_path / "in/a.jpg", pattern("320x240"), "-frames:v 1 -q:v 2").read_bytes()
    (tmp_path / "in/b.jpg").write_bytes(whole[: len(whole) // 2])
    for outcome in ("done", "skipped"):
        report = batch("-j", "1", "-f", "invert", "--extension", "png", "in", status=3)
        assert (report["outcomes"]["b.png"], report["damaged"]) == (outcome, 1)
        assert "in/b.jpg: part of the input is damaged" in report["log"]
    framefuse("run", "-i", "in/b.jpg", "-o", "alone.png", "-f", "invert", status=3)
    assert ffmpeg("-i", tmp_path / "out/b.png", "-f rawvideo -") == ffmpeg(
        "-i", tmp_path / "alone.png", "-f rawvideo -"
    )


def test_what_is_left_out_is_said_with_the_files_name(batch, tmp_path):
    (tmp_path / "in").mkdir()
    make(tmp_path / "in/two.mkv", pattern(seconds=0.2), pattern(seconds=0.2), "-map 0 -map 1")
    report = batch("in")
    (loss,) = report["files"][0]["left_out"]
    assert [line for line in report["log"].splitlines() if loss in line] == [f"warning: in/two.mkv: left out: {loss}"]


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_output_is_that_of_a_run_of_its_own(framefuse, batch, tmp_path, jobs):
    """Curves, earlier frames and footage all carry something from frame to frame, but not from file to file."""
    (tmp_path / "in").mkdir()
    looks = {"a": "eq=gamma=1.1", "b": "noise=alls=6:allf=t", "c": "scale=96:64", "d": "setfield=tff", "e": "null"}
    for name, look in looks.items():
        make(tmp_path / f"in/{name}.y4m", pattern(seconds=0.24), f"-vf {look}")
    make(tmp_path / "logo.mkv", pattern("32x24", seconds=0.16), "-vf negate")
    filters = ["equalize", "clahe", "white_balance", "denoise", "overlay file=logo.mkv", "kernel file=trails"]
    flags = [word for text in filters for word in ("-f", text)]
    batch("-j", jobs, *flags, "in")
    for name in looks:
        framefuse("run", "-i", f"in/{name}.y4m", "-o", f"{name}.y4m", *flags)
        assert (tmp_path / f"out/{name}.y4m").read_bytes() == (tmp_path / f"{name}.y4m").read_bytes(), name


def test_a_preset_keeps_all_but_its_paths(batch, put, tmp_path):
    put("in/a.mp4", "in/b.png")
    (tmp_path / "job.ini").write_text(
        "[input]\npath = /dev/video0\nsize = 640x480\n[filter.invert]\n"
        "[output]\npath = /dev/video10\ncodec = mpeg4\ng = 5\n"
    )
    batch("job.ini", "in")
    assert b"mp4v" in (tmp_path / "out/a.mp4").read_bytes()
    assert (tmp_path / "out/b.png").read_bytes().startswith(b"\x89PNG")
    assert_shows_inverse(Media(tmp_path / "out/b.png"), Media(tmp_path / "in/b.png"))
    assert batch("negative", "in/b.png")["outcomes"] == {"b.png": "done"}


@pytest.mark.parametrize("config", ["look", "look.conf", "negative"])
def test_a_configuration_is_not_taken_for_an_input(framefuse, put, tmp_path, config):
    put("in/a.png")
    for name in ("look.ini", "look.conf"):
        (tmp_path / name).write_text("[filter.invert]\n")
    folder = config.removesuffix(".conf")
    for summary in ("1 file written,", "0 files written, 1 skipped as finished, in"):
        assert summary in framefuse("batch", config, "-o", folder, "in", "--backend", framefuse.backend).stderr


def test_pictures_go_without_the_keys_that_only_video_has(framefuse, batch, put, tmp_path):
    put("in/a.mp4", "in/b.png")
    keys = ["--set", "output.crf=31", "--set", "output.movflags=+faststart", "--set", "output.pred=paeth"]
    assert batch(*keys[:4], "in")["done"] == 2
    assert b"crf=31" in (tmp_path / "out/a.mp4").read_bytes()
    assert batch(*keys, "in/b.png")["done"] == 1
    assert "crff" in framefuse("batch", "-o", "out", "--set", "output.crff=1", "in/b.png", status=2).stderr


def test_a_file_that_the_settings_do_not_fit_fails_by_name_every_time(batch, put, tmp_path):
    put("in/a.png", "in/c.tod")
    make(tmp_path / "in/b.png", pattern("32x24"), "-frames:v 1")
    for outcome in ("done", "skipped"):
        report = batch("-f", "crop width=100 height=100", "in", status=1)
        assert report["outcomes"] == {"a.png": outcome, "b.png": "failed", "c.tod": "failed"}
        assert "--extension tod=mp4" in report["log"]


def test_a_second_run_does_only_what_has_changed(batch, put, tmp_path):
    put("in/same.png", "in/edited.png", "in/gone.png")
    batch("-f", "blur", "in")
    put("in/new.png", "in/edited.png", sample="other.png")
    (tmp_path / "out/gone.png").unlink()
    redone = dict.fromkeys(["edited.png", "gone.png", "new.png"], "done")
    assert batch("-f", "blur", "in")["outcomes"] == redone | {"same.png": "skipped"}
    assert batch("-f", "blur", "-y", "-j", "3", "--set", "pipeline.threads=2", tmp_path / "in")["skipped"] == 4
    for more in ("filter.blur.sigma=5", "output.pixel_format=gray", "output.compression_level=1", "input.frames=9"):
        assert batch("-f", "blur", "in")["failed"] == 0
        assert batch("-f", "blur", "--set", more, "in")["done"] == 4


def test_an_input_that_changes_behind_its_size_and_time_is_done_again(batch, tmp_path):
    picture = tmp_path / "a.pgm"
    for level in (b"\x10", b"\x20"):
        picture.write_bytes(b"P5 2 2 255\n" + level * 4)
        os.utime(picture, (1, 1))
        batch("a.pgm")
        assert (tmp_path / "out/a.pgm").read_bytes().endswith(level * 4)


@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("lut", "look.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 0.{}\n"),
        ("kernel", "look.cu", "Pixel apply(Pixel p, Context c) {{ p.r = 0.{}; return p; }}\n"),
        ("overlay", "logo.pgm", "P2 2 1 9\n1 {}\n"),
    ],
)
def test_the_contents_of_a_filters_file_are_a_setting(batch, put, tmp_path, kind, name, text):
    put("in/a.png")
    for value, outcome in ((1, "done"), (1, "skipped"), (2, "done")):
        (tmp_path / name).write_text(text.format(value))
        assert batch("-f", f"{kind} file={name}", "in")["outcomes"] == {"a.png": outcome}


def test_only_y_replaces_what_a_batch_cannot_make_again(batch, put, tmp_path):
    put("in/edited.png", "first/taken.png")
    batch("in", "first")
    put("in/foreign.png", "in/taken.png", "in/link.png", sample="other.png")
    for name in ("edited.png", "foreign.png"):
        (tmp_path / "out" / name).write_text("the user's")
    (tmp_path / "out/link.png").symlink_to("nowhere")
    (tmp_path / "out/foreign.png").chmod(0o600)
    before = {path: path.lstat().st_ino for path in (tmp_path / "out").glob("*.png")}
    errors = [file["error"] for file in batch("-f", "invert", "in", status=1)["files"]]
    for error, cause in zip(errors, ["has changed", "no batch wrote", "no batch wrote", "another input"], strict=True):
        assert cause in error
        assert "-y" in error
    assert {path: path.lstat().st_ino for path in before} == before
    assert batch("-f", "invert", "-y", "in")["done"] == 4
    assert (tmp_path / "out/foreign.png").stat().st_mode & 0o777 == 0o600


def test_a_failure_keeps_the_last_output_and_calls_it_by_its_name(batch, put, tmp_path):
    put("in/a.png")
    batch("in")
    old = (tmp_path / "out/a.png").read_bytes()
    put("in/a.png", sample="clip.mp4")
    put("in/b.png")
    assert '"out/a.png"' in batch("in", "--set", "input.format=mp4", status=1)["files"][0]["error"]
    assert (tmp_path / "out/a.png").read_bytes() == old


def test_a_ledger_of_the_first_format_is_read_and_a_later_one_refused(framefuse, batch, tmp_path):
    (tmp_path / "out" / LEDGER).mkdir(parents=True)
    for name in ("a.pgm", "out/a.pgm"):
        (tmp_path / name).write_bytes(b"P5 1 1 255\n.")
        os.utime(tmp_path / name, (1, 1))
    ledger = tmp_path / "out" / LEDGER / "1.ledger"
    entry = "dc93af48a62bcfb4 0298a6f6ae79552a 986497074fef5e6d 0298a6f6ae79552a dd34056645611fbe 0"
    ledger.write_text(f"framefuse batch ledger 1\n{entry}\n{entry[:40]}")
    (tmp_path / "out" / LEDGER / "2.ledger").write_text("framefuse batch led")
    assert batch("-f", "blur sigma=3", "--set", "output.q=3", "a.pgm")["skipped"] == 1
    ledger.write_text("framefuse batch ledger 2\n")
    assert "later release" in framefuse("batch", "-o", "out", "a.pgm", status=1).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_goes_on_where_it_was(framefuse, batch, put, tmp_path, how):
    put("in/a.mp4", "in/b.mp4", "in/c.mp4", sample="long.mp4")
    out = tmp_path / "out"
    job = framefuse.start("batch", "-o", "out", "-j", "1", *SLOW_ENCODER, "in")
    wait_until(lambda: (out / "a.mp4").exists() and is_writing(out))
    job.send_signal(how)
    assert job.wait(HANG_GUARD) == (130 if how == signal.SIGINT else -how)
    assert [path.name for path in out.glob("[!.]*")] == ["a.mp4"]
    if how == signal.SIGINT:
        assert tree(out) == {"a.mp4"}
        assert "2 left" in job.stderr.read()
    assert batch(*SLOW_ENCODER, "in")["outcomes"] == {"a.mp4": "skipped", "b.mp4": "done", "c.mp4": "done"}
    assert tree(out) == {"a.mp4", "b.mp4", "c.mp4"}


def test_a_kill_while_an_output_is_made_again_keeps_the_old_one_finished(framefuse, batch, put, tmp_path):
    put("in/a.mp4", sample="long.mp4")
    batch("--frames", "1", "in")
    job = framefuse.start("batch", "-o", "out", *SLOW_ENCODER, "in")
    wait_until(lambda: is_writing(tmp_path / "out"))
    job.kill()
    job.wait(HANG_GUARD)
    assert batch("--frames", "1", "in")["skipped"] == 1
    assert tree(tmp_path / "out") == {"a.mp4"}


def test_a_file_that_appears_during_its_job_is_not_replaced(framefuse, batch, put, tmp_path):
    put("in/a.mp4", sample="long.mp4")
    job = framefuse.start("batch", "-o", "out", *SLOW_ENCODER, "in")
    wait_until(lambda: is_writing(tmp_path / "out"))
    job.send_signal(signal.SIGSTOP)
    assert "another batch is writing it" in batch(*SLOW_ENCODER, "in", status=1)["log"]
    (tmp_path / "out/a.mp4").write_text("the user's")
    job.send_signal(signal.SIGCONT)
    assert job.wait(HANG_GUARD) == 1
    assert (tmp_path / "out/a.mp4").read_text() == "the user's"


def test_shards_at_once_do_each_file_once_and_keep_their_shares(framefuse, batch, put, tmp_path):
    names = [f"{number % 3}/{number}.png" for number in range(30)]
    put(*(f"in/{name}" for name in names))
    jobs = [framefuse.start("batch", "-o", "out", "--shard", f"{k}/3", "--report", f"{k}.json", "in") for k in "123"]
    assert [job.wait(HANG_GUARD) for job in jobs] == [0, 0, 0]
    shares = [{file["output"][4:] for file in json.loads((tmp_path / f"{k}.json").read_text())["files"]} for k in "123"]
    assert all(shares)
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert batch("in")["skipped"] == 30
    shutil.rmtree(tmp_path / "in/0")
    assert set(batch("--shard", "2/3", "in")["outcomes"]) == {name for name in shares[1] if name[0] != "0"}


def test_jobs_that_would_pass_the_memory_bound_wait(batch, put):
    put(*(f"in/{number}.mp4" for number in range(6)))
    report = batch("-j", "6", "--set", "pipeline.memory=1", "-f", "blur", "in")
    assert (report["done"], report["jobs"]) == (6, 1)


def test_files_are_spread_over_the_gpus(framefuse, batch, put, tmp_path):
    if framefuse.backend != "cuda":
        pytest.skip("needs FRAMEFUSE_BACKEND=cuda and a GPU")
    put(*(f"in/{number}.mp4" for number in range(12)))
    report = batch("-j", "4", "--set", "pipeline.devices=0,0", "-f", "invert", "in")
    assert (report["backend"], report["gpus"]) == ("cuda", [0, 0])
    assert {file["gpu"] for file in report["files"]} == {0, 1}
    for number in range(12):
        assert_shows_inverse(Media(tmp_path / f"out/{number}.mp4"), Media(tmp_path / f"in/{number}.mp4"))


def test_a_gpu_that_is_demanded_and_missing_fails_the_batch(framefuse, put, tmp_path):
    put("in/a.mp4")
    flags = ["--backend", "cuda", "--set", "pipeline.devices=255", "-f", "invert"]
    assert "cuda back end cannot be used" in framefuse("batch", "-o", "out", *flags, "in", status=1).stderr
    assert tree(tmp_path / "out") == set()


def test_another_file_at_the_same_path_does_not_cost_the_earlier_output(batch, put, tmp_path):
    outputs = []
    for sample in ("still.png", "other.png", "still.png"):
        put("card/a.png", sample=sample)
        report = batch("-f", "invert", "card")
        outputs.append((tmp_path / "out/a.png").read_bytes())
    assert "out/.framefuse-replaced/a.2.png" in report["log"]
    assert [(tmp_path / "out/.framefuse-replaced" / name).read_bytes() for name in ("a.png", "a.2.png")] == outputs[:2]
    assert outputs[0] != outputs[1]


def test_not_even_y_replaces_an_original(framefuse, batch, put, tmp_path):
    put("in/a.mp4", "out/a.mp4", "out/1.png", "in/1.png")
    (tmp_path / "out/a.ffconcat").write_text("ffconcat version 1.0\nfile a.mp4\n")
    before = {name: (tmp_path / name).read_bytes() for name in ("out/a.mp4", "out/1.png")}
    assert "among the inputs" in batch("-y", "-f", "invert", "in", "out", status=1)["log"]
    assert "part of the input" in batch("-y", "--extension", "mp4", "out/a.ffconcat", status=1)["log"]
    overlay = ["-y", "-f", "overlay file=out/%d.png"]
    framefuse("batch", *overlay, "-o", "out", "in/1.png", status=2)
    framefuse("run", *overlay, "-i", "in/1.png", "-o", "out/1.png", status=2)
    framefuse("batch", "-y", "--set", "output.format=null", "-o", "out", "in", status=2)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


def test_a_videos_bit_rate_and_profile_do_not_reach_photos(framefuse, batch, tmp_path):
    make(tmp_path / "a.jpg", pattern("640x480"), "-frames:v 1")
    keys = ["b=100k", "maxrate=1M", "profile=high", "pixel_format=yuv420p10le"]
    batch(*(word for key in keys for word in ("--set", f"output.{key}")), "a.jpg")
    framefuse("batch", "-o", "plain", "a.jpg")
    assert (tmp_path / "out/a.jpg").read_bytes() == (tmp_path / "plain/a.jpg").read_bytes()
