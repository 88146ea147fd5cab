"""What a file holds beside its video."""

import re

import numpy as np
import pytest
from media_kit import Media, assert_only_pixels_changed, ffmpeg, invert, make, pattern, tone, turn

CHAPTER = "[CHAPTER]\nTIMEBASE=1/1\nSTART={}\nEND={}\ntitle={}\n"


def tags(item: dict) -> dict:
    return {key.lower(): value for key, value in item.get("tags", {}).items()}


def chapters(media: Media) -> list[tuple]:
    return [(float(c["start_time"]), float(c["end_time"]), c["tags"]["title"]) for c in media.found["chapters"]]


@pytest.fixture
def film(tmp_path):
    """Two languages, subtitles, chapters and an attached font."""
    (tmp_path / "text.srt").write_text("1\n00:00:00,200 --> 00:00:01,500\nGrüezi\n", encoding="utf-8")
    (tmp_path / "tags.txt").write_text(
        ";FFMETADATA1\ntitle=Film\n" + CHAPTER.format(0, 1, "One") + CHAPTER.format(1, 2, "Two")
    )
    (tmp_path / "font.ttf").write_bytes(b"letters")
    return make(
        tmp_path / "film.mkv",
        *(pattern(seconds=2), tone(2), tone(2, ":f=900"), "-i", tmp_path / "text.srt", "-i", tmp_path / "tags.txt"),
        "-map 0 -map 1 -map 2 -map 3 -map_metadata 4 -c:a flac -c:s srt -disposition:a:0 0 -disposition:a:1 default",
        "-metadata:s:a:0 language=eng -metadata:s:a:1 language=deu -metadata:s:s language=gsw",
        *("-metadata:s:t mimetype=font/ttf -attach", tmp_path / "font.ttf"),
    )


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".mov", ".webm"])
def test_tracks_chapters_and_tags_are_kept(framefuse, film, suffix):
    result = invert(framefuse, film, "out" + suffix)
    assert_only_pixels_changed(result, Media(film))
    assert [s["disposition"]["default"] for s in result.tracks("audio")] == [0, 1]
    assert [tags(s)["language"] for s in result.tracks("audio")] == ["eng", "ger" if suffix == ".mov" else "deu"]
    assert "Grüezi" in result.subtitles()
    assert [title for _, _, title in chapters(result)] == ["One", "Two"]
    assert tags(result.found["format"])["title"] == "Film"


def test_attachments_are_kept_or_named(framefuse, film):
    assert [s["extradata_size"] for s in invert(framefuse, film, "out.mkv").tracks("attachment")] == [len(b"letters")]
    assert "font.ttf" in framefuse("run", "-i", film, "-o", "out.mp4").stderr


def test_what_a_container_cannot_hold_is_named(framefuse, film):
    said = framefuse("run", "-i", film, "-o", "out.flv").stderr
    for lost in ("audio track 2", "subtitle track 3", "chapters"):
        assert lost in said
    assert "audio track 1" not in said


def test_a_cut_moves_subtitles_and_chapters(framefuse, film):
    result = invert(framefuse, film, "out.mp4", "--set", "input.start=0.8", "--set", "input.duration=0.6")
    assert "00:00:00,000 --> 00:00:00,600" in result.subtitles()
    assert chapters(result) == [(0, 0.2, "One"), (0.2, 0.6, "Two")]


@pytest.mark.parametrize(
    ("codec", "suffix"), [("aac", ".mp4"), ("ac3", ".ts"), ("flac", ".mkv"), ("pcm_s24le", ".mov")]
)
def test_sound_is_copied_where_it_fits(framefuse, tmp_path, codec, suffix):
    source = make(tmp_path / "in.mkv", pattern(), tone(), f"-c:a {codec}")
    result = invert(framefuse, source, "out" + suffix)
    assert ffmpeg("-i", result.path, "-map a -c copy -f md5 -") == ffmpeg("-i", source, "-map a -c copy -f md5 -")


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".ts", ".flv", ".avi"])
@pytest.mark.parametrize("sound", ["-c:a wavpack -ar 96000", "-c:a pcm_s32be -ac 6", "-c:a libvorbis -ar 8000"])
def test_sound_is_converted_where_it_does_not_fit(framefuse, tmp_path, sound, suffix):
    source = make(tmp_path / "in.mkv", pattern(), tone(), sound)
    result = invert(framefuse, source, "out" + suffix)
    assert result.tracks("audio")[0]["channels"] == Media(source).tracks("audio")[0]["channels"]
    assert result.sound_seconds() == pytest.approx(1, abs=0.3 if "8000" in sound else 0.1)


def test_converted_sound_keeps_its_gaps_and_may_change_format(framefuse, tmp_path):
    first = ffmpeg(pattern(seconds=2), tone(1), "-f mpegts -")
    second = ffmpeg(pattern(), tone(), "-ac 2 -ar 48000 -output_ts_offset 2.04 -f mpegts -")
    (tmp_path / "in.ts").write_bytes(first + second)
    assert invert(framefuse, tmp_path / "in.ts", "out.mp4").sound_seconds() == pytest.approx(3, abs=0.1)


def loudness(path, channels: int) -> np.ndarray:
    return np.frombuffer(ffmpeg("-i", path, "-map a -f f32le -"), np.float32).reshape(-1, channels).std(axis=0)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_the_last_of_three_unnamed_channels_is_no_subwoofer(framefuse, tmp_path, suffix):
    (np.sin(np.arange(48000) / 3)[:, None] * [0, 0, 16384]).astype(">i2").tofile(tmp_path / "samples")
    source = make(tmp_path / "in.mkv", pattern(), "-f s16be -ar 48000 -ac 3 -i", tmp_path / "samples", "-c:a copy")
    assert loudness(invert(framefuse, source, "out" + suffix).path, 3) == pytest.approx([0, 0, 0.35], abs=0.02)


def test_surround_sound_becomes_the_aac_that_players_know(framefuse, tmp_path):
    source = make(tmp_path / "in.mkv", pattern(), tone(), "-af pan=5.1(side)|SL=c0 -c:a wavpack")
    result = invert(framefuse, source, "out.mp4")
    assert result.tracks("audio")[0]["extradata_size"] <= 5  # No table of channels.
    assert loudness(result.path, 6) == pytest.approx([0, 0, 0, 0, 0.088, 0], abs=0.01)


def test_channels_that_cannot_be_mixed_do_not_fail_the_job(framefuse, tmp_path):
    (tmp_path / "samples").write_bytes(bytes(2 * 11 * 8000))
    source = make(tmp_path / "in.mkv", pattern(), "-f s16le -ar 8000 -ac 11 -i", tmp_path / "samples", "-c:a copy")
    assert (
        "left out: audio track 1 (pcm_s16le): its 11 channels" in framefuse("run", "-i", source, "-o", "o.mp4").stderr
    )
    assert len(Media(tmp_path / "o.mp4").frames) == 25


@pytest.mark.parametrize(
    ("sound", "suffix", "codec"),
    [
        ("-c:a flac -ac 8", ".ts", "aac"),
        ("-c:a aac -ac 8", ".ts", "aac"),
        ("-c:a truehd -ac 2 -strict -2", ".ts", "aac"),
        ("-c:a truehd -ac 2 -strict -2", ".m2ts", "truehd"),
    ],
)
def test_a_transport_stream_gets_only_sound_that_it_can_describe(framefuse, tmp_path, sound, suffix, codec):
    result = invert(framefuse, make(tmp_path / "in.mkv", pattern(), tone(), "-ar 48000", sound), "out" + suffix)
    assert result.tracks("audio")[0]["codec_name"] == codec
    assert result.sound_seconds() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".webm"])
def test_closed_captions_keep_their_times_to_the_last(framefuse, tmp_path, suffix):
    show, clear = "94ae 94ae 9420 9420 9470 9470 {} 942f 942f", "942c 942c"
    lines = {1: show.format("c8e5 ecec ef80"), 3: clear, 4: show.format("57ef f2ec 6480"), 5: clear}
    text = "".join(f"00:00:0{second}:00\t{codes}\n\n" for second, codes in lines.items())
    (tmp_path / "text.scc").write_text("Scenarist_SCC V1.0\n\n" + text)
    source = make(tmp_path / "in.mov", pattern(rate=2, seconds=6), "-i", tmp_path / "text.scc", "-c:s copy")
    said = r"(\S+ --> \S+)\s.*(Hello|World)"
    wanted = re.findall(said, ffmpeg("-i", source, "-f srt -").decode())  # ffprobe 5.1 never ends on this file.
    assert [word for _, word in wanted] == ["Hello", "World"]
    assert re.findall(said, invert(framefuse, source, "out" + suffix).subtitles()) == wanted


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_cover_art_is_kept(framefuse, tmp_path, suffix):
    cover = make(tmp_path / "cover.jpg", "-f lavfi -i smptebars=s=320x240", "-frames:v 1")
    source = make(
        tmp_path / "in.mp4", pattern(), "-i", cover, "-map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic"
    )
    result = invert(framefuse, source, "out" + suffix)
    assert result.size() == (160, 120)
    assert [s["disposition"]["attached_pic"] for s in result.tracks("video")] == [0, 1]
    assert cover.read_bytes() in result.path.read_bytes()


@pytest.mark.parametrize("turned", ["null", "transpose=1"])
def test_a_thumbnail_in_the_place_of_cover_art_is_left_out(framefuse, tmp_path, turned):
    thumbnail = make(tmp_path / "small.jpg", pattern("80x60"), f"-frames:v 1 -vf {turned}")
    source = make(
        tmp_path / "in.mp4", pattern(), "-i", thumbnail, "-map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic"
    )
    turn(source, 0, 1, -1, 0)
    assert "unfiltered picture" in framefuse("run", "-i", source, "-o", "out.mp4").stderr
    assert len(Media(tmp_path / "out.mp4").tracks("video")) == 1


@pytest.mark.parametrize(("choice", "size"), [((), (160, 120)), (("--set", "input.stream=0"), (80, 60))])
def test_only_one_video_stream_comes_through(framefuse, tmp_path, choice, size):
    source = make(tmp_path / "in.mkv", pattern("80x60"), pattern(), "-map 0 -map 1 -disposition:v 0")
    assert "only one video stream" in framefuse("run", "-i", source, "-o", "out.mkv", *choice).stderr
    assert [(s["width"], s["height"]) for s in Media(tmp_path / "out.mkv").tracks("video")] == [size]


@pytest.mark.parametrize(
    ("sound", "codec"),
    [("-c:a aac", "pcm_s16le"), ("-c:a pcm_s16le", "pcm_s16le"), ("-c:a pcm_s24le -ar 48000", "pcm_s24le")],
)
def test_mxf_gets_sound_at_the_one_rate_that_it_holds(framefuse, tmp_path, sound, codec):
    result = invert(framefuse, make(tmp_path / "in.mov", pattern(), tone(), sound), "out.mxf")
    assert [result.tracks("audio")[0][key] for key in ("codec_name", "sample_rate")] == [codec, "48000"]
    assert result.sound_seconds() == pytest.approx(1, abs=0.1)
