"""The preview's server: its guards, its pictures, and what it lets a page change and save."""

import signal
import stat
from pathlib import Path

import cv2
import numpy as np
import pytest
from media_kit import Media, make, pattern, turn
from preview_kit import Preview, eventually

INI = """; My look.
[filter.dim]            ; first
type = kernel
file = gain.cu
gain = 0.5      ; not too dark

# Then soften.
[filter.blur]
"""
GAIN = "PARAM(gain, 1, 0, 2)\nPixel apply(Pixel p, Context c) { return {p.rgb() * c.gain, p.a}; }\n"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "look.ini").write_text(INI)
    (tmp_path / "gain.cu").write_text(GAIN)
    make(tmp_path / "in.mkv", pattern(seconds=0.4), "-c:v ffv1")


@pytest.fixture
def preview(framefuse) -> Preview:
    return Preview(framefuse, "look.ini", "-i", "in.mkv")


def assert_gain(preview: Preview, gain: float) -> None:
    """Frames that were already being filtered still come out."""
    eventually(lambda: abs((both := preview.pictures())[1].mean() / both[0].mean() - gain) < 0.02)


def test_a_file_with_no_output_loops_in_real_time_until_ctrl_c(preview, tmp_path):
    progress = eventually(lambda: (p := preview.state()["progress"])["frames"] > 30 and p)
    assert progress["frames"] <= 25 * progress["seconds"] + 2
    preview.process.send_signal(signal.SIGINT)
    assert preview.process.wait(60) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gain.cu", "in.mkv", "look.ini"]


def test_a_job_with_an_output_keeps_every_frame_and_ends(framefuse, tmp_path):
    assert "preview: http://127.0.0.1:" in framefuse("run", "--preview", "-i", "in.mkv", "-o", "out.mkv").stderr
    assert len(Media(tmp_path / "out.mkv").frames) == 10


def test_it_listens_on_loopback_only_with_a_new_token_each_time(framefuse, preview):
    sockets = [
        line.split()
        for name in ("tcp", "tcp6")
        for path in Path("/proc/net").glob(name)
        for line in path.read_text().splitlines()
    ]
    port = f":{preview.url.port:04X}"
    assert [s[1] for s in sockets if s[1].endswith(port) and s[3] == "0A"] == ["0100007F" + port]
    assert len(preview.url.path.strip("/")) == 32
    assert Preview(framefuse, "-i", "in.mkv").url.path != preview.url.path


def test_the_token_the_host_and_the_origin_are_checked(preview, tmp_path):
    port, root = preview.url.port, preview.url.path
    preview.set("blur", "sigma", 3)
    change = {"filter": "dim", "key": "gain", "value": "2", "fraction": "0"}
    wrong_token = root[:-2] + ("0/" if root[-2] != "0" else "1/")
    for wrong in (
        {"root": "/"},
        {"root": wrong_token},
        {"root": root[:-2] + "/"},
        {"Host": f"site.invalid:{port}"},
        {"Host": f"site.invalid:{port}", "Origin": f"http://site.invalid:{port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://site.invalid"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        for path in ("", "main.js", "state", "pictures"):
            assert preview.request(path, **wrong).status == 403, (path, wrong)
        for path in ("set", "seek", "save"):
            assert preview.request(path, change, **wrong).status == 403, (path, wrong)
    assert preview.request("set", change, Origin=None).status == 403
    assert preview.request("save").status == preview.request("../look.ini").status == 404
    assert preview.request("state", Host=f"localhost:{port}").status == 200
    assert preview.values()["dim.gain"] == "0.5"
    assert (tmp_path / "look.ini").read_text() == INI


def test_wrong_values_and_all_text_are_refused_and_change_nothing(preview):
    before = preview.values()
    for name, key, value, said in (
        ("dim", "gain", "3", "gain must be a number from 0 to 2"),
        ("dim", "gain", "nan", "gain must be"),
        ("dim", "gain", "1\nfile = other.cu", "gain must be"),
        ("dim", "enabled", "maybe", "enabled must be yes or no"),
        ("dim", "file", "other.cu", "only in the INI file"),
        ("dim", "code", "return p;", "only in the INI file"),
        ("dim", "type", "invert", "there is no filter"),
        ("dim", "code=return p;//.gain", "1", "there is no filter"),
        ("output", "path", "out.mkv", "there is no filter"),
    ):
        assert said in preview.set(name, key, value, status=400)
    assert preview.values() == before
    assert not preview.state()["unsaved"]
    assert_gain(preview, 0.5)


def test_a_chain_that_cannot_be_built_leaves_the_last_good_one(framefuse, tmp_path):
    (tmp_path / "look.ini").write_text(INI + "[filter.bad]\ntype = kernel\ncode = return q;\nenabled = no\n")
    preview = Preview(framefuse, "look.ini", "-i", "in.mkv")
    assert "look.ini:11" in preview.set("bad", "enabled", "yes", status=400)
    assert preview.values()["bad.enabled"] == "no"
    preview.set("dim", "gain", 0.25)
    assert_gain(preview, 0.25)


def test_an_edit_lasts_until_the_file_changes_the_same_key(preview, tmp_path):
    preview.set("dim", "gain", 0.25)
    (tmp_path / "look.ini").write_text(INI + "sigma = 0.5\n")
    eventually(lambda: preview.values()["blur.sigma"] == "0.5")
    assert_gain(preview, 0.25)
    (tmp_path / "look.ini").write_text(INI.replace("gain = 0.5", "gain = 0.75"))
    assert_gain(preview, 0.75)
    assert not preview.state()["unsaved"]


def test_save_goes_through_a_link_and_keeps_permissions(framefuse, tmp_path):
    (tmp_path / "look.ini").chmod(0o640)
    (tmp_path / "link.ini").symlink_to("look.ini")
    preview = Preview(framefuse, "link.ini", "-i", "in.mkv", "--set", "filter.dim.gain=0.1")
    for typed, saved in (("\n+0.250\n", "0.25"), ("0.1", "0.1 "), ("0.75", "0.75")):
        preview.set("dim", "gain", typed)
        preview.post("save")
        assert (tmp_path / "look.ini").read_text() == INI.replace("0.5 ", saved)
        assert_gain(preview, float(saved))
    assert (tmp_path / "link.ini").is_symlink()
    assert stat.S_IMODE((tmp_path / "look.ini").stat().st_mode) == 0o640
    assert len(list(tmp_path.iterdir())) == 4


def test_save_says_what_it_cannot_keep(framefuse, tmp_path):
    preview = Preview(framefuse, "look.ini", "-i", "in.mkv", "-f", "adjust")
    preview.set("adjust", "gamma", 2)
    preview.set("blur", "sigma", 3)
    assert "no section for adjust" in preview.post("save", status=400)
    assert (tmp_path / "look.ini").read_text() == INI + "sigma = 3\n"
    assert preview.state()["unsaved"]
    assert "no INI file" in Preview(framefuse, "-i", "in.mkv").post("save", status=400)


def test_seek_goes_to_a_place_in_the_file(framefuse, tmp_path):
    make(tmp_path / "long.mkv", "-f lavfi -i nullsrc=s=16x16:r=5:d=1000,geq=lum=16+T*0.219:cb=128:cr=128 -c:v ffv1")
    preview = Preview(framefuse, "-i", "long.mkv")
    for fraction in (0.8, 0.3):
        preview.post("seek", fraction=fraction)
        eventually(lambda f=fraction: -0.01 < preview.pictures()[0].mean() / 255 - f < 0.05)
        eventually(lambda f=fraction: -0.01 < preview.state()["progress"].get("fraction", -1) - f < 0.05)
    for wrong in ("2", "nan", "soon", ""):
        preview.post("seek", status=400, fraction=wrong)


@pytest.mark.parametrize(
    ("name", "size", "encoding", "shown"),
    [
        ("turned.mp4", "1920x1080", "-pix_fmt yuv420p -colorspace bt709 -preset ultrafast", (1280, 720)),
        ("deep.mkv", "131x67", "-pix_fmt yuv422p10le -c:v ffv1", (67, 131)),
        ("wide.png", "2560x64", "-pix_fmt rgb48be", (32, 1280)),
        ("gray.png", "161x121", "-pix_fmt gray", (121, 161)),
    ],
)
def test_pictures_are_upright_and_true_in_colour(framefuse, tmp_path, name, size, encoding, shown):
    source = make(tmp_path / name, pattern(size), encoding, "-frames:v 1")
    if name == "turned.mp4":
        turn(source, 0, 1, -1, 0)
    before, after = Preview(framefuse, "-i", name, "-f", "invert").pictures()
    assert before.shape[:2] == after.shape[:2] == shown
    for picture in (before, 255 - after):
        small = cv2.resize(picture, (16, 16), interpolation=cv2.INTER_AREA)[..., ::-1]
        assert np.abs(small.ravel() - Media(source).pictures[0]).mean() < 3


def test_a_matrix_that_cannot_be_shown_is_named_and_the_job_goes_on(framefuse, tmp_path):
    make(tmp_path / "ictcp.mp4", pattern(), "-vf setparams=colorspace=ictcp")
    preview = Preview(framefuse, "-i", "ictcp.mp4", "-f", "blur")
    answer = preview.await_pictures()
    assert answer.status == 400 and b"ICtCp" in answer.body
    preview.set("blur", "sigma", 3)


def test_keys_that_limit_a_filter_are_marked_and_can_be_set(preview):
    knobs = {knob["key"]: knob["limits"] for knob in preview.state()["filters"][0]["knobs"]}
    assert knobs["strength"] and not knobs["gain"] and not knobs["enabled"]
    preview.set("dim", "strength", 0.5)
    assert_gain(preview, 0.75)
    preview.set("dim", "start", "10:00:00")
    assert_gain(preview, 1)


def test_pictures_may_differ_in_size_but_the_output_keeps_its_own(framefuse):
    preview = Preview(framefuse, "-i", "in.mkv", "-f", "crop width=64 height=100")
    preview.set("crop", "x", 10)
    assert "takes a new run" in preview.set("crop", "width", 32, status=400)
    assert "takes a new run" in preview.set("crop", "enabled", "no", status=400)
    assert [picture.shape[:2] for picture in preview.pictures()] == [(120, 160), (100, 64)]
    assert preview.values()["crop.width"] == "64"
