"""scripts/bench gives no figure for work that was not done, and no verdict that the figures do not bear out."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest


@pytest.fixture
def bench(repository, tmp_path):
    """Runs a copy of the script, so that --update-docs leaves the real page alone."""
    for part in ("scripts", "tests/bench/suite"):
        shutil.copytree(repository / part, tmp_path / part)
    (tmp_path / "docs/images").mkdir(parents=True)
    shutil.copy(repository / "docs/performance.md", tmp_path / "docs")

    def run(*arguments, status=0):
        command = [tmp_path / "scripts/bench", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, timeout=120)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def render(bench, tmp_path):
    def run(*runs, flags=(), status=0):
        for number, rows in enumerate(runs):
            stored = {name: {"setup": "a machine"} | row for name, row in rows.items()}
            (tmp_path / f"{number}.json").write_text(json.dumps({"version": 1, "rows": stored}))
        return bench(*flags, "--render", *(f"{number}.json" for number in range(len(runs))), status=status)

    return run


def cells(text, title):
    return [cell.strip() for cell in next(line for line in text.splitlines() if f"| {title}" in line).split("|")[2:-1]]


def npp(ours, theirs):
    return {"unit": "µs", "ours": ours, "theirs": theirs, "copy": 10, "peer": "NPP"}


def job(ours, theirs, **more):
    figures = {"unit": "fps", "ours": ours, "theirs": theirs, "frames": 1800, "peer_frames": 90}
    return {"title": "job", "limit": "encode", "peer": "plain", "tried": {"plain": theirs}, **figures, **more}


def test_verdicts_follow_the_figures(render):
    text = render({"npp/blur_3": npp(50, 199.99), "npp/scale_half": npp(20, 60), "npp/grayscale": npp(11.501, 20)})
    assert cells(text, "Gaussian")[2:] == ["3.99x", "4x", "**missed**"]
    assert cells(text, "Lanczos")[2:] == ["3.00x", "3x", "met"]
    assert cells(text, "RGB to gray")[2:] == ["1.16x", "at most 1.15x", "**missed**"]
    assert cells(text, "NV12 to RGB") == ["", "", "", "2.8x", "not measured"]


def test_a_peer_that_was_cut_short_or_lacked_a_command_says_so(render):
    text = render({"files/blur": job(600, 100, peer_cut=True, tried={"plain": 100, "Vulkan": "exit status 1"})})
    assert cells(text, "job | 1,800")[-2:] == ["6.00x", "plain (timed on 90 frames) (did not run: Vulkan)"]
    assert cells(text, "A file: blur")[1] == "100 fps: plain (not every command ran)"


@pytest.mark.parametrize(("psnr", "size", "met"), [(45, 100, True), (44.5, 100, False), (45, 120, False)])
def test_mjpeg_counts_only_at_equal_quality(render, psnr, size, met):
    text = render({"files/mjpeg": job(400, 100, ours_psnr=psnr, ours_kb=size, theirs_psnr=45, theirs_kb=100)})
    assert cells(text, "A file to MJPEG")[-1] == ("met" if met else "**missed**: unequal quality")


@pytest.mark.parametrize(("whole", "verdict"), [(True, ["2.00x", "2x", "met"]), (False, ["", "2x", "not measured"])])
def test_the_cpu_mean_needs_every_filter(render, whole, verdict):
    shared = {"unit": "ms", "ours": 1, "OpenCV": None, "peer": "FFmpeg", "size": "1920x1080", "whole_group": whole}
    times = {"cpu/a": 0.5, "cpu/b": 8.001, "cpu/a+b": 100}
    text = render({name: shared | {"FFmpeg": time, "theirs": time} for name, time in times.items()})
    assert cells(text, "CPU: the filters' geometric mean")[2:] == verdict


def test_a_later_run_wins_unless_it_skipped(render):
    first = {"npp/blur_3": npp(10, 50), "npp/scale_half": npp(10, 50), "files/blur": job(600, 100)}
    second = {"npp/blur_3": npp(25, 50), "npp/scale_half": {"skipped": "no GPU"}, "files/blur": {"failed": "crash"}}
    text = render(first, second, status=1)
    assert [cells(text, title)[2] for title in ("Gaussian", "Lanczos", "A file: blur")] == ["2.00x", "5.00x", ""]
    assert "- files/blur: crash" in text


def test_only_measured_tables_are_rewritten(render, tmp_path):
    page = tmp_path / "docs/performance.md"
    before = page.read_text().split("<!-- ")
    render({"npp/blur_3": npp(12.5, 100)}, flags=["--update-docs"])
    changed = [new for old, new in zip(before, page.read_text().split("<!-- "), strict=True) if old != new]
    assert [text.split()[0] for text in changed] == ["bench:targets", "bench:npp"]
    assert all("8.00x" in text and "a machine" in text for text in changed)
    assert "8.00x" in ElementTree.parse(tmp_path / "docs/images/performance.svg").getroot().itertext()


@pytest.mark.parametrize(("sabotage", "complaint"), [("", None), ("--frames 29", "29, not 30"), ("-f no", "status 2")])
def test_a_run_counts_only_if_it_did_the_work(bench, framefuse, tmp_path, sabotage, complaint):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=s=64x48:d=1", tmp_path / "a.mp4"], check=True
    )
    (tmp_path / "framefuse").write_text(f'#!/bin/sh\nexec "{framefuse.program}" "$@" {sabotage}\n')
    (tmp_path / "framefuse").chmod(0o755)
    bench("--programs", ".", "--clip", "a.mp4", "--only", "small/clip", status=1 if complaint else 0)
    row = json.loads((tmp_path / "build/bench.json").read_text())["rows"]["small/clip"]
    if complaint:
        assert complaint in row["failed"] and "ours" not in row
    else:
        assert (row["frames"], row["peer_frames"]) == (30, 30)
