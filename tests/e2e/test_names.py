"""Presets and example kernels go by their names in any folder, and the user's own files win."""

import re

import pytest
from media_kit import make, pattern
from preview_kit import Preview, eventually

SWAP = "Pixel apply(Pixel p, Context c) { return {p.b, p.g, p.r, p.a}; }\n"


@pytest.fixture
def result(framefuse, tmp_path):
    """The frames that a job with these arguments makes of a clip."""
    make(tmp_path / "in.y4m", pattern(seconds=0.08))
    return lambda *words: framefuse("run", *words, "-i", "in.y4m", "-o", "-", *Y4M, text=False).stdout


Y4M = ("--set", "output.format=y4m")


def test_a_preset_is_its_file(result, repository, tmp_path):
    (tmp_path / "enhance").mkdir()
    assert result("enhance") == result("Enhance") == result(repository / "config" / "enhance.ini") != result()


def test_a_local_ini_file_wins(result, tmp_path):
    (tmp_path / "enhance.ini").write_text("[filter.invert]\n")
    assert result("enhance") == result("-f", "invert")
    (tmp_path / "enhance").write_text("[filter.flip]\n")
    assert result("enhance") == result("-f", "flip")


def test_an_example_kernel_is_its_file_until_a_local_one_wins(result, repository, tmp_path):
    example = result("-f", f"kernel file={repository}/config/kernels/sepia.cu")
    assert result("-f", "kernel file=sepia") == example
    (tmp_path / "looks").mkdir()
    (tmp_path / "looks" / "old.ini").write_text("[filter.kernel]\nfile = sepia\n")
    (tmp_path / "looks" / "sepia.cu").write_text(SWAP)
    assert result("looks/old.ini") == result("-f", "kernel file=looks/sepia.cu") != example


def test_every_preset_works_as_a_copy(framefuse, repository, tmp_path):
    make(tmp_path / "in.y4m", pattern(seconds=2))
    for preset in (repository / "config").glob("*.ini"):
        (tmp_path / "copy.ini").write_bytes(preset.read_bytes())
        assert "pass" in framefuse("explain", "copy.ini", "-i", "in.y4m", "-o", "out.mp4").stdout


def test_the_paths_of_a_preset_lead_to_the_current_folder(framefuse, tmp_path):
    make(tmp_path / "holiday.mp4", pattern(seconds=1.2))
    framefuse("run", "whole-job")
    assert (tmp_path / "holiday-soft.mp4").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["enhanse"], r'no file "enhanse.ini".* The presets are: black-and-white, enhance, .* Did you mean "enhance"'),
        (["-f", "blur", "sigma=1.5"], "needs quotes"),
        (["enhance.ini"], r'no file "enhance.ini". For the preset, write just "enhance"'),
        (["-f", "kernel file=sepai"], r'The example kernels are: crt, .*sepia.* Did you mean "sepia"'),
        (["-f", "kernel file=sepia.cu"], r'no file "sepia.cu". For the example kernel, write just "sepia"'),
        (["-f", "kernel file=watermark logo=logo.png"], r'no file "logo.png"'),
        (["-f", "overlay file=logo"], "No such file"),
    ],
)
def test_a_missing_file_is_never_replaced_by_an_example(framefuse, arguments, message):
    assert re.search(message, framefuse("run", *arguments, "-i", "pattern", "-o", "null", status=2).stderr)


def test_saving_a_preset_makes_a_copy_that_takes_its_place(framefuse, repository, tmp_path):
    make(tmp_path / "in.y4m", pattern(seconds=0.2))
    preset = (repository / "config" / "enhance.ini").read_text()
    copy = tmp_path / "enhance.ini"
    preview = Preview(framefuse, "enhance", "-i", "in.y4m")
    for value in ("0.2", "0.3"):
        preview.set("equalize", "strength", value)
        preview.post("save")
        assert copy.read_text() == preset.replace("0.6", value)
    assert (repository / "config" / "enhance.ini").read_text() == preset
    copy.write_text(preset.replace("1.15", "2"))
    eventually(lambda: preview.values()["adjust.saturation"] == "2")
