"""Every frame at its own time, with its sound; and cuts."""

import numpy as np
import pytest
from media_kit import Media, assert_only_pixels_changed, ffmpeg, invert, make, pattern, picture_error, tone

GAP = "-vf select=lt(t\\,0.4)+gt(t\\,{})*not(mod(n\\,3)) -fps_mode vfr"
KINDS = {
    "variable_rate.mp4": (pattern(seconds=3), tone(3), GAP.format(2)),
    "long_gap.mkv": (pattern(rate=5, seconds=42), tone(42), GAP.format(41), "-c:a ac3"),
    "long_gap.ts": (pattern(rate=5, seconds=16), tone(16), GAP.format(15), "-c:v libx264 -bf 0"),
    "late_video.mkv": ("-itsoffset 0.7", pattern(), tone(), "-fps_mode passthrough"),
    "late_sound.mp4": (pattern(), "-itsoffset 0.5", tone()),
    "late_start.ts": (pattern(), tone(), "-output_ts_offset 5000"),
    "negative_start.mp4": (pattern(), tone(), "-output_ts_offset -0.2"),
    "wrap.ts": (pattern(seconds=2), tone(2), "-output_ts_offset 95441.5"),
    "reordered.avi": (pattern(), tone(), "-c:v mpeg4 -bf 2"),
    "reordered_twice.avi": (pattern(), tone(), "-c:v libx264"),
    "ntsc.flv": (pattern(rate="30000/1001"), tone(), "-c:v libx264 -c:a aac"),
    "fragmented.mp4": (pattern(), tone(), "-movflags frag_keyframe+empty_moov"),
    "opus.webm": (pattern(), tone(), "-c:v libvpx -c:a libopus"),
    "raw.h264": (pattern(),),
}


@pytest.mark.parametrize("suffix", ["same", ".mp4", ".mkv"])
@pytest.mark.parametrize("name", KINDS)
def test_times_are_kept(framefuse, tmp_path, name, suffix):
    source = make(tmp_path / name, *KINDS[name])
    result = invert(framefuse, source, "out" + (source.suffix if suffix == "same" else suffix))
    assert_only_pixels_changed(result, Media(source))


@pytest.mark.parametrize("name", ["variable_rate.mp4", "late_sound.mp4"])
def test_the_last_frame_keeps_its_duration(framefuse, tmp_path, name):
    source = make(tmp_path / name, *KINDS[name])
    assert invert(framefuse, source, "out.mp4").video["duration"] == Media(source).video["duration"]


def test_a_raw_stream_is_timed_by_its_own_rate(framefuse, tmp_path):
    result = invert(framefuse, make(tmp_path / "in.h264", pattern(rate=50)), "out.mp4")
    assert result.times() == pytest.approx(np.arange(50) / 50, abs=0.001)


def test_an_edit_list_hides_what_it_hid(framefuse, tmp_path):
    whole = make(tmp_path / "whole.mp4", pattern(seconds=3), tone(3), "-g 50")
    source = make(tmp_path / "in.mp4", "-ss 0.9 -i", whole, "-c copy")
    assert_only_pixels_changed(invert(framefuse, source, "out.mp4"), Media(source))


@pytest.mark.parametrize("offsets", [(100, 0), (0, 0), (0, 3000)])
def test_a_jump_of_the_clock_is_closed(framefuse, tmp_path, offsets):
    parts = [ffmpeg(pattern(), tone(), f"-c:v libx264 -output_ts_offset {offset} -f mpegts -") for offset in offsets]
    (tmp_path / "in.ts").write_bytes(b"".join(parts))
    result = invert(framefuse, tmp_path / "in.ts", "out.mkv")
    assert result.times() - result.times()[0] == pytest.approx(np.arange(50) / 25, abs=0.1)
    assert result.times(result.tracks("audio")[0])[-1] == pytest.approx(result.times()[-1], abs=0.1)
    assert result.sound_seconds() == pytest.approx(2, abs=0.1)


def test_a_gif_keeps_each_delay(framefuse, tmp_path):
    source = make(tmp_path / "in.gif", pattern(rate=10, seconds=2), GAP.format(1), "-final_delay 150")
    result = invert(framefuse, source, "out.gif")
    assert_only_pixels_changed(result, Media(source))
    assert result.video["duration"] == Media(source).video["duration"]


def test_a_fast_video_keeps_its_speed_as_a_gif(framefuse, tmp_path):
    run = framefuse("run", "-i", make(tmp_path / "in.mp4", pattern(rate=100)), "-o", "out.gif")
    assert Media(tmp_path / "out.gif").times() == pytest.approx(np.arange(50) / 50)
    assert "50 frames" in run.stderr


def test_a_format_without_times_says_that_it_lost_them(framefuse, tmp_path):
    source = make(tmp_path / "in.mp4", *KINDS["variable_rate.mp4"])
    assert "constant frame rate" in framefuse("run", "-i", source, "-o", "out.y4m").stderr
    assert len(Media(tmp_path / "out.y4m").frames) == len(Media(source).frames)


@pytest.mark.parametrize(
    ("name", "output"),
    [("in.mp4", "out.mp4"), ("in.mp4", "out.mkv"), ("in.mkv", "out.mp4"), ("in.ts", "out.mp4"), ("in.mov", "out.webm")],
)
def test_start_and_duration_cut_to_the_frame_with_sound(framefuse, tmp_path, name, output):
    beep_at_3 = "-af volume=0:enable=lt(t\\,3)"
    source = make(
        tmp_path / name, pattern(seconds=5), tone(5, ":samples_per_frame=441"), beep_at_3, "-c:v libx264 -g 40 -c:a aac"
    )
    original = Media(source)
    start = 2.4 + original.times()[0] - float(original.found["format"]["start_time"])
    result = invert(framefuse, source, output, "--set", f"input.start={start}", "--set", "input.duration=1.2")
    errors = [picture_error(255 - original.pictures[first : first + 30], result.pictures) for first in (59, 60, 61)]
    assert np.argmin(errors) == 1
    assert result.sound_seconds() == pytest.approx(1.2, abs=0.06)
    sound = np.frombuffer(ffmpeg("-i", result.path, "-ar 8000 -f s16le -"), np.int16)
    assert np.argmax(sound > 2000) / 8000 - result.sound_lead() == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize("name", ["in.ts", "in.avi", "in.mkv", "in.h264"])
def test_a_late_start_finds_its_frame_among_open_groups(framefuse, tmp_path, name):
    source = make(tmp_path / name, pattern(seconds=6), "-c:v libx264 -x264-params open-gop=1:keyint=15")
    framefuse("run", "-i", source, "-o", "out.y4m", "--set", "input.start=5")
    found = Media(tmp_path / "out.y4m").decode("null")
    assert len(found) // (160 * 180) == (27 if name == "in.avi" else 25)  # AVI plays two frames late.
    assert Media(source).decode("null").endswith(found)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", "-g 10"),
        ("in.mkv", "-g 10"),
        ("fragmented.mp4", "-g 10 -movflags frag_keyframe+empty_moov+global_sidx+default_base_moof"),
        ("slow_refresh.mp4", "-x264-params intra-refresh=1:keyint=80:scenecut=0 -s 1280x16"),
        ("slow_refresh.mkv", "-x264-params intra-refresh=1:keyint=80:scenecut=0 -s 1280x16"),
        ("late_video.mkv", "-vf setpts=PTS+25/TB -fps_mode passthrough -t 30"),
        ("late_video.mp4", "-vf setpts=PTS+25/TB -fps_mode passthrough -t 30"),
        ("palette.avi", "-c:v rawvideo -pix_fmt pal8"),
        ("palette.mov", "-c:v rawvideo -pix_fmt pal8"),
    ],
)
def test_a_start_far_into_a_file_loses_no_picture_and_no_sound(framefuse, tmp_path, name, options):
    source = make(tmp_path / name, pattern("64x48", 5, 30), tone(30, ":r=8000"), "-c:a aac", options)
    framefuse("run", "-i", source, "-o", "whole.nut")
    framefuse("run", "-i", source, "-o", "cut.nut", "--set", "input.start=26.9")
    cut = Media(tmp_path / "cut.nut")
    assert len(cut.frames) >= 15
    assert Media(tmp_path / "whole.nut").decode("null").endswith(cut.decode("null"))
    if name.startswith("late_video"):
        framefuse("run", "-i", source, "-o", "early.nut", "--set", "input.start=15")
        assert Media(tmp_path / "early.nut").sound_seconds() == pytest.approx(15, abs=0.5)


def test_a_subtitle_of_any_age_is_shown_at_the_start(framefuse, tmp_path):
    (tmp_path / "in.srt").write_text("1\n00:00:01,000 --> 00:00:29,000\nA sign\n")
    source = make(tmp_path / "in.mkv", pattern("64x48", 5, 30), "-i", tmp_path / "in.srt", "-g 5")
    assert "A sign" in invert(framefuse, source, "out.mkv", "--set", "input.start=28").subtitles()


def test_new_headers_before_the_start_reach_the_decoder(framefuse, tmp_path):
    first, second = (
        ffmpeg(pattern(seconds=3), f"-c:v libx264 -g 10 -bf 0 {options} -f flv -")
        for options in ("-profile:v baseline", "-output_ts_offset 3")
    )
    (tmp_path / "in.flv").write_bytes(first + second[13:])
    (tmp_path / "second.flv").write_bytes(second)
    framefuse("run", "-i", "in.flv", "-o", "out.y4m", "--set", "input.start=5.6")
    assert Media(tmp_path / "out.y4m").decode("null") == Media(tmp_path / "second.flv").decode("trim=start_frame=65")


@pytest.mark.parametrize("name", ["in.y4m", "in.avi", "in.mp4", "in.mkv"])
@pytest.mark.parametrize(
    ("start", "duration", "frames"), [(0.01, 0.1, (1, 3)), (0, 0.05, (0, 2)), (0.08, 0.08, (2, 4))]
)
def test_a_cut_between_frames_is_the_same_in_any_time_base(framefuse, tmp_path, name, start, duration, frames):
    source = make(tmp_path / name, pattern(seconds=0.2))
    cut = ["--set", f"input.start={start}", "--set", f"input.duration={duration}"]
    framefuse("run", "-i", source, "-o", "out.y4m", *cut)
    wanted = Media(source).decode("trim=start_frame={}:end_frame={}".format(*frames))
    assert Media(tmp_path / "out.y4m").decode("null") == wanted


def test_the_sound_ends_with_the_last_frame_asked_for(framefuse, tmp_path):
    result = invert(framefuse, make(tmp_path / "in.mp4", pattern(seconds=3), tone(3)), "out.mp4", "--frames", 10)
    assert len(result.frames) == 10
    assert result.sound_seconds() == pytest.approx(0.4, abs=0.03)
