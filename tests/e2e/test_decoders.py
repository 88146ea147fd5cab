"""Parallel segments, NVDEC and nvJPEG give what one software decoder gives."""

import random
import re

import numpy as np
import pytest
from media_kit import Media, add_jpeg_segment, ffmpeg, make, pattern, tone, turn

SERIAL = ["--set", "input.decoder=cpu", "--set", "input.decoders=1"]
PARALLEL = ["--set", "input.decoders=4"]
ON_GPU = ["--set", "input.decoder=gpu"]
CLIP = f"{pattern('192x160', seconds=12)} {tone(12)}"
X264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -x264-params keyint=12:scenecut=0"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=12:min-keyint=12"
VP9 = "-c:v libvpx-vp9 -g 12 -cpu-used 8 -deadline realtime"

SPLIT = {
    "closed.mp4": X264,
    "no_b_frames.mp4": f"{X264}:bframes=0",
    "open.mp4": f"{X264}:open-gop=1:b-adapt=0:bframes=4",
    "open.ts": f"{X264}:open-gop=1:b-adapt=0:bframes=4",
    "variable.mkv": f"-vf select=mod(n\\,7)*mod(n\\,5) -fps_mode vfr {X264}",
    "cropped.mp4": f"{X264}:crop-rect=6,4,2,8",
    "full_range.mp4": f"{X264}:fullrange=on",
    "raw.h264": f"-an {X264}",
    "open_hevc.mp4": f"-pix_fmt yuv420p {X265}:open-gop=1:b-adapt=0",
    "closed_10_bit.mkv": f"-pix_fmt yuv420p10le {X265}:open-gop=0",
    "even.webm": f"-vf scale=190:158 -pix_fmt yuv420p {VP9}",
    "ten_bit.webm": f"-pix_fmt yuv420p10le {VP9}",
    "odd.webm": f"-vf scale=191:159 -pix_fmt yuv420p {VP9}",
    "ten_bit_h264.mkv": f"{X264} -pix_fmt yuv420p10le",
}
NOT_FOR_NVDEC = ("ten_bit_h264.mkv", "odd.webm")
NOT_SPLIT = {
    "refresh.mp4": f"{X264}:intra-refresh=1:bframes=0",
    "one_group.mp4": f"{X264}:keyint=infinite",
    "interlaced.ts": f"{X264}:tff=1",
    "untimed.avi": X264,
    "lossless.mp4": f"{X264} -qp 0",
    "mpeg2.ts": "-c:v mpeg2video -bf 2",
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return lambda name: (
        folder / name if (folder / name).exists() else make(folder / name, CLIP, (SPLIT | NOT_SPLIT)[name])
    )


def packets(framefuse, source, *more, status=0) -> tuple[list[str], str]:
    """The time and the checksum of every raw picture and sound packet, and the log."""
    raw = ["--set", "output.codec=rawvideo"]
    log = framefuse("run", "-v", "-y", "-i", source, "-o", "out.nut", *raw, *more, status=status).stderr
    return ffmpeg("-copyts -i", framefuse.folder / "out.nut", "-map 0 -c copy -f framecrc -").splitlines(), log


def pictures_of_pieces(log: str) -> list[int]:
    return [int(count) for count in re.findall(r"decoded a piece of (\d+) pictures", log)]


@pytest.mark.parametrize("name", SPLIT | NOT_SPLIT)
def test_several_decoders_give_the_frames_times_and_sound_of_one(framefuse, clip, name):
    wanted, _ = packets(framefuse, clip(name), *SERIAL)
    found, log = packets(framefuse, clip(name), *PARALLEL)
    assert found == wanted
    assert len(wanted) > 200
    assert (len(pictures_of_pieces(log)) >= 4) == (name in SPLIT), log
    if framefuse.backend == "cuda" and name in SPLIT:
        assert ("decoding in software" in log) == (name in NOT_FOR_NVDEC), log
        assert ("on NVDEC" in log) == (name not in NOT_FOR_NVDEC), log


@pytest.mark.parametrize(
    "more",
    [
        ["-f", "denoise", "-f", "equalize"],
        ["--frames", "101"],
        ["--set", "input.start=2.3", "--set", "input.duration=7.1"],
    ],
    ids=["filters with memory", "frames", "cut"],
)
def test_several_decoders_change_nothing_else(framefuse, clip, more):
    source = clip("open.mp4")
    assert packets(framefuse, source, *PARALLEL, *more)[0] == packets(framefuse, source, *SERIAL, *more)[0]


def test_headers_that_come_only_once_or_change_reach_every_picture(framefuse, tmp_path):
    parts = [ffmpeg(pattern(size, seconds=3), f"{X264}:{more} -f h264 -") for size, more in
             [("192x160", "cabac=1"), ("160x128", "cabac=0"), ("192x160", "cabac=1")]]  # fmt: skip
    headers = re.compile(rb"\x00\x00\x00\x01\x67.*?(?=\x00\x00\x01[\x06\x65])", re.DOTALL)
    once = [headers.search(part)[0] + headers.sub(b"", part) for part in parts]
    for name, data in {"repeated.h264": parts, "once.h264": once}.items():
        (tmp_path / name).write_bytes(b"".join(data))
        wanted, _ = packets(framefuse, name, *SERIAL)
        assert packets(framefuse, name, *PARALLEL)[0] == wanted
        assert len(wanted) > 225


def test_times_that_only_count_the_packets_lose_no_picture(framefuse, tmp_path):
    avi = make(tmp_path / "in.avi", pattern("192x160", seconds=12), SPLIT["open.mp4"])
    source = make(tmp_path / "in.mkv", "-fflags +genpts -i", avi, "-c copy")
    wanted, _ = packets(framefuse, source, *SERIAL)
    assert packets(framefuse, source, *PARALLEL)[0] == wanted
    assert len(wanted) > 300


@pytest.mark.parametrize("name", ["open.mp4", "closed.mp4"])
def test_a_damaged_keyframe_counts_once_at_the_start_of_a_piece_too(framefuse, clip, tmp_path, name):
    whole = clip(name).read_bytes()
    keys = [frame for frame in Media(clip(name)).frames if frame.get("pict_type") == "I"]
    for key in keys[6:9]:
        at = int(key["pkt_pos"]) + int(key["pkt_size"]) // 2
        (tmp_path / "damaged.mp4").write_bytes(whole[:at] + b"\0\0\1" * 30 + whole[at + 90 :])
        serial, parallel = (
            re.search(r"damaged: (\d+)", packets(framefuse, "damaged.mp4", *SERIAL, *more, status=3)[1])[1]
            for more in ([], PARALLEL)
        )
        assert parallel == serial


def test_damage_in_a_later_piece_is_counted_but_not_beyond_the_cut(framefuse, clip, tmp_path):
    data = bytearray(clip("open.ts").read_bytes())
    at = len(data) * 3 // 4 // 188 * 188
    data[at : at + 188 * 40] = random.Random(1).randbytes(188 * 40)
    (tmp_path / "damaged.ts").write_bytes(data)
    packets(framefuse, "damaged.ts", *PARALLEL, status=3)
    packets(framefuse, "damaged.ts", *PARALLEL, "--frames", "100")
    packets(framefuse, "damaged.ts", *PARALLEL, "--set", "input.duration=3")


def test_explain_says_how_the_input_is_split_or_why_not(framefuse, clip):
    assert "parallel segments: 3 more decoders" in framefuse("explain", "-i", clip("closed.mp4"), *PARALLEL).stdout
    assert "cannot be split: interlaced" in framefuse("explain", "-i", clip("interlaced.ts"), *PARALLEL).stdout


def test_asking_for_the_gpu_on_the_cpu_back_end_says_so_and_works(framefuse, clip):
    found, log = packets(framefuse, clip("closed.mp4"), "--backend", "cpu", *ON_GPU, "--frames", "5")
    assert "codecs run in software" in log
    assert found == packets(framefuse, clip("closed.mp4"), "--backend", "cpu", "--frames", "5")[0]


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("name", ["one_group.mp4", "interlaced.ts", "cropped.mp4", "closed_10_bit.mkv", "mpeg2.ts"])
def test_one_nvdec_session_gives_the_software_pictures(framefuse, clip, name):
    found, log = packets(framefuse, clip(name), *ON_GPU)
    assert found == packets(framefuse, clip(name), *SERIAL)[0]
    assert ("decoding in software" in log) == (name == "mpeg2.ts"), log


@pytest.mark.usefixtures("gpu")
def test_nvdec_keeps_the_tags_the_turn_and_the_hdr_records(framefuse, tmp_path):
    hdr = ":colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc:max-cll=900,300"
    source = make(tmp_path / "hdr.mp4", pattern("192x160"), f"-pix_fmt yuv420p10le {X265}{hdr}")
    turn(source, 0, 1, -1, 0)
    framefuse("run", "-i", source, "-o", "gpu.mp4", *ON_GPU)
    framefuse("run", "-i", source, "-o", "cpu.mp4", *SERIAL)
    assert "on NVDEC" in framefuse("explain", "-i", source, *ON_GPU).stdout
    assert (tmp_path / "gpu.mp4").read_bytes() == (tmp_path / "cpu.mp4").read_bytes()


@pytest.mark.usefixtures("gpu")
def test_what_the_card_refuses_is_decoded_in_software_and_logged(framefuse, tmp_path):
    source = make(tmp_path / "tiny.mp4", pattern("16x16", seconds=4), X264)
    wanted, _ = packets(framefuse, source, *SERIAL)
    for more in (ON_GPU, PARALLEL):
        found, log = packets(framefuse, source, *more)
        assert found == wanted
        assert log.count("decoding in software: NVDEC") == 1, log


def samples(framefuse, source, *more, status=0) -> tuple[np.ndarray, str]:
    log = framefuse("run", "-v", "-y", "-i", source, "-o", "out.yuv", *more, status=status).stderr
    return np.fromfile(framefuse.folder / "out.yuv", np.uint8).astype(int), log


@pytest.mark.parametrize("layout", ["yuvj420p", "yuvj422p", "yuvj444p"])
@pytest.mark.parametrize("size", ["192x160", "163x121"])
def test_mjpeg_on_several_decoders_differs_only_by_rounding(framefuse, tmp_path, layout, size):
    source = make(tmp_path / "in.avi", pattern(size, seconds=3), f"-c:v mjpeg -q 3 -pix_fmt {layout}")
    found, log = samples(framefuse, source, *PARALLEL, *ON_GPU)
    # JPEG does not fix the inverse transform's rounding.
    assert np.abs(found - samples(framefuse, source, *SERIAL)[0]).max() <= (2 if framefuse.backend == "cuda" else 0)
    assert len(pictures_of_pieces(log)) >= 4
    assert "decoding in software" not in log


@pytest.mark.usefixtures("gpu")
def test_nvjpeg_takes_a_cameras_pictures_without_huffman_tables(framefuse, tmp_path):
    cv2 = pytest.importorskip("cv2")
    rgb = np.frombuffer(ffmpeg(pattern("320x240"), "-pix_fmt rgb24 -f rawvideo -"), np.uint8).reshape(-1, 240, 320, 3)
    layout = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422, cv2.IMWRITE_JPEG_RST_INTERVAL, 20]
    files = [cv2.imencode(".jpg", picture, layout)[1].tobytes() for picture in rgb]
    bare = [data[: data.index(b"\xff\xc4")] + data[data.index(b"\xff\xdd") :] for data in files]
    (tmp_path / "camera.mjpeg").write_bytes(b"".join(bare))
    found, log = samples(framefuse, "camera.mjpeg", *ON_GPU)
    assert "decoding in software" not in log
    assert np.abs(found - samples(framefuse, "camera.mjpeg", *SERIAL)[0]).max() <= 2

    middle = len(bare[9]) // 2
    bare[9] = bare[9][:middle] + bare[9][middle + len(bare[9]) // 8 :]
    (tmp_path / "camera.mjpeg").write_bytes(b"".join(bare))
    assert "decoding in software" in samples(framefuse, "camera.mjpeg", *ON_GPU, status=None)[1]


@pytest.mark.usefixtures("gpu")
def test_nvjpeg_keeps_a_stills_orientation_and_leaves_a_cut_one_to_software(framefuse, tmp_path):
    source = make(tmp_path / "in.jpg", pattern("320x240"), "-frames 1 -q 2 -pix_fmt yuvj420p")
    turned = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    add_jpeg_segment(source, 0xE1, turned)
    assert "on nvJPEG" in framefuse("explain", "-i", source, *ON_GPU).stdout
    framefuse("run", "-i", source, "-o", "out.png", *ON_GPU)
    result = Media(tmp_path / "out.png")
    assert result.size() == (240, 320)
    assert np.abs(result.pictures - Media(source).pictures).mean() < 2

    (tmp_path / "cut.jpg").write_bytes(source.read_bytes()[:-3000])
    assert "decoding in software" in samples(framefuse, "cut.jpg", *ON_GPU, status=3)[1]


def test_a_jpeg_that_ends_early_shows_nothing_of_another_file(framefuse, tmp_path):
    (tmp_path / "in").mkdir()
    noise = "noise=alls=30:all_seed=1 -frames 1 -q 2 -pix_fmt yuvj420p"
    make(tmp_path / "in" / "red.jpg", f"-f lavfi -i color=red:640x480 -vf {noise}")
    whole = make(tmp_path / "gray.jpg", f"-f lavfi -i color=gray:640x480 -vf {noise}").read_bytes()
    (tmp_path / "in" / "short.jpg").write_bytes(whole[: len(whole) // 3] + b"\xff\xd9")
    job = ["--backend", framefuse.backend, "-j", "1", "-f", "flip", "--extension", "png", "-o", "out", "in"]
    framefuse("batch", *ON_GPU, *job, status=3)
    red, green, _ = Media(tmp_path / "out" / "short.png").pictures.reshape(-1, 3).T
    assert (red - green).max() < 100
