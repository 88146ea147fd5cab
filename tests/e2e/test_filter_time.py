"""denoise against the clean picture, and deinterlace against the progressive one and beside bwdif."""

from functools import cache

import cv2
import numpy as np
import pytest
from filter_kit import YUV8, YUV16, assert_refused, every_format, psnr, read_y4m, with_noise, woven
from media_kit import Media, ffmpeg, make, pattern, tone
from scene import scene

MOTIONS = {"still": (0, 0), "slow pan": (0.6, 0.3), "fast pan": (5, 1.5)}  # Pixels in each picture.


@cache
def film(motion: str, count=12) -> list[np.ndarray]:
    """R G B pictures of 192 x 128. With "balloons", only they and the water move."""
    if motion == "balloons":
        return [scene(240, 136, number / 6)[:128, :192, ::-1] / 255 for number in range(count)]
    whole = scene(320, 180)[..., ::-1] / 255
    # Away from the scene's edges, which some versions of OpenCV warp to black.
    corners = [np.array([4, 30]) + number * np.array(MOTIONS[motion]) for number in range(count)]
    shifts = [np.hstack([np.eye(2), -corner[:, None]]) for corner in corners]
    return [np.clip(cv2.warpAffine(whole, shift, (192, 128), flags=cv2.INTER_CUBIC), 0, 1) for shift in shifts]


def plane_psnr(found, wanted, plane=0) -> float:
    return psnr([frame[plane] for frame in found], [frame[plane] for frame in wanted])


@every_format
@pytest.mark.parametrize(("motion", "least_gain"), [("still", 6), ("slow pan", 0.5), ("fast pan", 1.5)])
def test_denoise_comes_closer_to_the_clean_picture(framefuse, form, motion, least_gain):
    clean = [form.picture(rgb) for rgb in film(motion)]
    noisy = with_noise(form, clean)
    found = form.run(framefuse, noisy, "denoise")
    gains = [plane_psnr(found[6:], clean[6:], plane) - plane_psnr(noisy[6:], clean[6:], plane) for plane in range(3)]
    assert min(gains) > least_gain


@every_format
def test_denoise_leaves_no_ghost_across_a_cut(framefuse, form):
    first = film("still")[0]
    frames = with_noise(form, [form.picture(rgb) for rgb in [first] * 3 + [first[::-1, ::-1]]])
    form.assert_equal(form.run(framefuse, frames, "denoise")[3], form.apply(framefuse, frames[3], "denoise"))


def test_denoise_leaves_no_trail_behind_what_moves(framefuse):
    clean = [np.full((32, 96, 3), 0.4) for _ in range(8)]
    for number, rgb in enumerate(clean):
        rgb[8:24, 10 * number : 10 * number + 10] = 0.47
    last = YUV8.run(framefuse, with_noise(YUV8, map(YUV8.picture, clean)), "denoise")[-1][0]
    assert [last[9:23, 61:69].mean(), last[9:23, 71:79].mean()] == pytest.approx([0.4, 0.47], abs=1 / 255)


@pytest.mark.parametrize("motion", [*MOTIONS, "balloons"])
@pytest.mark.parametrize("rate", ["frame", "field"])
@pytest.mark.parametrize(("form", "order"), [(YUV8, "t"), (YUV8, "b"), (YUV16, "t")], ids=str)
def test_deinterlace_is_as_good_as_bwdif(framefuse, tmp_path, form, order, rate, motion):
    truth = with_noise(form, [form.picture(rgb) for rgb in film(motion)], 0.5 / 255)
    source = form.write(tmp_path, woven(truth, order), f"I{order}")
    framefuse("run", "-i", source, "-o", "out.y4m", "-f", f"deinterlace rate={rate}")
    make(tmp_path / "peer.y4m", "-i", source, f"-vf bwdif=send_{rate} -strict -1")
    found, peer = read_y4m(tmp_path / "out.y4m"), read_y4m(tmp_path / "peer.y4m")
    truth = truth if rate == "field" else truth[::2]
    assert len(found) == len(truth)
    for part in (np.s_[:], np.s_[2:-2]):  # With and without the ends, which lack neighbours.
        for plane in range(3):
            ours, theirs = (plane_psnr(frames[part], truth[part], plane) for frames in (found, peer))
            print(f"plane {plane} of {len(truth[part])} frames: {ours:.2f} dB, bwdif {theirs:.2f} dB")
            assert ours > theirs - 0.3


@every_format
@pytest.mark.parametrize("order", ["top", "bottom"])
def test_a_forced_order_keeps_each_field_in_its_turn(framefuse, form, order):
    fields = [form.noise(seed=seed) for seed in range(6)]
    found = form.run(framefuse, woven(fields, order[0]), f"deinterlace rate=field order={order}")
    for number, (picture, field) in enumerate(zip(found, fields, strict=True)):
        rows = np.s_[(number + (order == "bottom")) % 2 :: 2]
        form.assert_equal([plane[rows] for plane in picture], [plane[rows] for plane in field])


@pytest.mark.parametrize(("rate", "copies"), [("frame", 1), ("field", 2)])
def test_progressive_frames_are_left_alone(framefuse, rate, copies):
    frames = [YUV8.noise(seed=seed) for seed in range(3)]
    found = YUV8.run(framefuse, frames, f"deinterlace rate={rate}")
    assert len(found) == 3 * copies
    for number, picture in enumerate(found):
        YUV8.assert_equal(picture, frames[number // copies])


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
@pytest.mark.parametrize(("rate", "per_second"), [("frame", 25), ("field", 50)])
def test_deinterlaced_video_is_progressive_and_in_time_with_its_sound(framefuse, tmp_path, name, rate, per_second):
    coding = "-vf tinterlace=interleave_top,setfield=tff -flags +ildct+ilme -c:v mpeg2video -c:a aac"
    source = Media(make(tmp_path / "in.ts", pattern("64x64", 50, 0.4), tone(0.4), coding))
    assert source.frames[0]["interlaced_frame"] == 1
    framefuse("run", "-i", source.path, "-o", name, "-f", f"deinterlace rate={rate}")
    result = Media(tmp_path / name)
    assert result.times() - result.times()[0] == pytest.approx(np.arange(per_second * 0.4) / per_second, abs=1e-3)
    assert result.video["r_frame_rate"] == f"{per_second}/1"
    assert result.video["field_order"] == "progressive"
    assert not any(frame["interlaced_frame"] for frame in result.frames)
    assert result.sound_lead() == pytest.approx(source.sound_lead(), abs=0.002)
    assert ffmpeg("-i", result.path, "-map 0:a -f s16le -") == ffmpeg("-i", source.path, "-map 0:a -f s16le -")


def test_fields_are_evenly_spaced_where_packets_last_for_one_field(framefuse, tmp_path):
    """As from a camcorder that codes field by field."""
    coding = "-vf select=not(mod(n\\,2)),setfield=tff -fps_mode passthrough -flags +ildct -c:v libx264"
    source = make(tmp_path / "in.ts", pattern("64x64", 50, 0.8), coding)
    framefuse("run", "-i", source, "-o", "out.mp4", "-f", "deinterlace rate=field")
    assert np.diff(Media(tmp_path / "out.mp4").times()) == pytest.approx([0.02] * 39, abs=1e-4)


def test_deinterlace_must_come_first(framefuse):
    assert_refused(framefuse, ["invert", "deinterlace"], "must be the first filter")
