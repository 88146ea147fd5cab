"""Each preset of config/ does to generated footage what its first line promises."""

import cv2
import numpy as np
import pytest
from filter_kit import YUV8, psnr, read_y4m, with_noise, woven
from media_kit import Media, hdr_tags, make, pattern
from scene import scene


@pytest.fixture
def preset(framefuse, repository):
    def run(name: str, frames, tags=""):
        return YUV8.run(framefuse, frames, tags=tags, more=[repository / "config" / f"{name}.ini"])

    return run


def lake(seconds=0.0) -> np.ndarray:
    return scene(240, 136, seconds)[..., ::-1] / 255


def test_low_light_webcam_is_brighter_and_calmer(preset):
    dim = with_noise(YUV8, [YUV8.picture(lake() * 0.4)] * 10)
    before, after = (np.array([frame[0] for frame in frames[-3:]]) for frames in (dim, preset("low-light-webcam", dim)))
    assert after.mean() > 1.4 * before.mean()
    assert after.std(axis=0).mean() < 0.6 * before.std(axis=0).mean()


def test_green_screen_keeps_the_subject_alone(preset):
    stage = np.ones((64, 96, 3)) * [0.2, 0.67, 0.3] * np.linspace(0.6, 1, 96)[:, None]
    wanted = np.ones_like(stage) * [0x2B, 0x3A, 0x55] / 255
    stage[16:, 32:64] = wanted[16:, 32:64] = [0.8, 0.6, 0.5]
    found = preset("green-screen", with_noise(YUV8, [YUV8.picture(stage)] * 4, 2 / 255))[-1]
    for plane, right in zip(found, YUV8.picture(wanted), strict=True):
        assert np.quantile(np.abs(plane - right), 0.9) < 2 / 255


def test_hdr_to_sdr_gives_bt709(framefuse, repository, tmp_path):
    source = make(tmp_path / "in.mkv", pattern(seconds=0.1), hdr_tags("arib-std-b67"), "-c:v ffv1")
    framefuse("run", repository / "config" / "hdr-to-sdr.ini", "-i", source, "-o", "out.mp4")
    video = Media(tmp_path / "out.mp4").video
    assert [video[key] for key in ("codec_name", "pix_fmt", "color_transfer")] == ["h264", "yuv420p", "bt709"]


def test_old_interlaced_video_has_each_field_in_square_pixels(framefuse, repository, tmp_path):
    truth = [YUV8.picture(np.roll(lake(), 6 * number, axis=1)) for number in range(6)]
    source = YUV8.write(tmp_path, woven(truth, "b"), "Ib A4:3")
    framefuse("run", repository / "config" / "old-interlaced-video.ini", "-i", source, "-o", "out.y4m")
    assert b"W320 H136 F50:1 Ip A1:1" in (tmp_path / "out.y4m").read_bytes()
    for found, wanted in zip(read_y4m(tmp_path / "out.y4m"), truth, strict=True):
        assert psnr(found[0], cv2.resize(wanted[0], (320, 136), interpolation=cv2.INTER_CUBIC)) > 28


def test_privacy_blur_hides_the_middle_and_keeps_the_sides(preset):
    picture = YUV8.noise(320, 240)
    ((luma, _, _),) = preset("privacy-blur", [picture])
    assert luma[40:130, 110:210].std() < 0.02 * picture[0].std()
    assert np.array_equal(luma[:, :56], picture[0][:, :56])
