"""`run --shard` and `join` give what one run gives."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from filter_examples import EXAMPLES
from media_kit import Media, ffmpeg, hdr_tags, make, pattern, picture_error, tone, turn

SMALL = "96x64"
LOSSLESS = ("--set", "output.crf=0")
UNEVEN = "-vf settb=1/1000,setpts=N*40+mod(N*N\\,7)*5 -fps_mode passthrough -enc_time_base 1:1000"


def probe(path: Path, *shown) -> dict:
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_data_hash", "md5", *shown, f"file:{path}"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def contents(path: Path, pixels=True) -> dict:
    """All but the bytes of the video's packets."""
    found = probe(path, "-show_format", "-show_streams", "-show_chapters", "-show_packets")
    for described in (found["format"], *found["streams"]):
        for key in ("filename", "size", "bit_rate"):
            described.pop(key, None)
    videos = {s["index"] for s in found["streams"] if s["codec_type"] == "video"}
    packets = found.pop("packets")
    found["video"] = sorted(p.get("pts", p.get("dts", 0)) for p in packets if p["stream_index"] in videos)
    found["others"] = sorted(
        (p["stream_index"], p.get("pts", 0), p.get("duration", 0), p["data_hash"])
        for p in packets
        if p["stream_index"] not in videos
    )
    if pixels:
        found["pixels"] = ffmpeg("-i", path, "-map 0:V -fps_mode passthrough -f framemd5 -").decode().splitlines()
    return found


def shards(framefuse, source, count: int, *job, extension="mp4", status=0, stem="part") -> list[str]:
    names = [f"{stem}{index}.{extension}" for index in range(1, count + 1)]
    for index, name in enumerate(names, 1):
        framefuse("run", "-i", source, "-o", name, "--shard", f"{index}/{count}", *job, status=status)
    return names


def assert_joins_to_one_run(framefuse, source, *job, count=3, extension="mp4", pixels=True) -> None:
    whole, joined = (framefuse.folder / f"{name}.{extension}" for name in ("whole", "joined"))
    framefuse("run", "-i", source, "-o", whole, *job)
    framefuse("join", "-o", joined, *reversed(shards(framefuse, source, count, *job, extension=extension)))
    assert contents(joined, pixels) == contents(whole, pixels)
    if not pixels:
        assert picture_error(Media(whole).pictures, Media(joined).pictures) < 4


def plan(framefuse, source, shard: str, *job) -> str:
    return framefuse("explain", "-i", source, "-o", "part.mp4", "--shard", shard, *job).stdout


@pytest.fixture(scope="module")
def clip(tmp_path_factory) -> Path:
    return make(tmp_path_factory.mktemp("clip") / "clip.mp4", pattern(SMALL, seconds=5), tone(5), "-g 20")


@pytest.mark.parametrize(
    ("name", "options", "skips"),
    [
        ("closed.mp4", "-g 20", True),
        ("open.mkv", "-x264-params open-gop=1:keyint=20:b-adapt=0", True),
        ("open_hevc.mp4", "-c:v libx265 -x265-params keyint=20:b-adapt=0:log-level=none", True),
        ("open.ts", "-c:v libx264 -x264-params open-gop=1:keyint=20:b-adapt=0", True),
        ("uneven.mp4", f"{UNEVEN} -g 20", True),
        ("vp9.webm", "-g 20 -cpu-used 8 -deadline realtime", True),
        ("one_keyframe.mp4", "-g 1000", False),
        ("refresh.mp4", "-x264-params intra-refresh=1:keyint=20", False),
        ("mpeg2.mpg", "-c:v mpeg2video -bf 2", False),
        ("reordered.avi", "-c:v libx264 -g 20", False),
        ("raw.h264", "-g 20 -an", False),
    ],
)
def test_inputs(framefuse, tmp_path, name, options, skips):
    source = make(tmp_path / name, pattern(SMALL, seconds=5), tone(5), options)
    assert ("decoded from the keyframe" in plan(framefuse, source, "3/3")) == skips
    assert_joins_to_one_run(framefuse, source, "-f", "invert", *LOSSLESS)


def test_a_clock_that_jumps(framefuse, tmp_path):
    half = make(tmp_path / "half.ts", pattern(SMALL, seconds=2.4), tone(2.4), "-c:v libx264 -g 20").read_bytes()
    (tmp_path / "twice.ts").write_bytes(half + half)
    assert_joins_to_one_run(framefuse, "twice.ts", *LOSSLESS, count=3)


@pytest.mark.parametrize("cut", ["start=1.3", "start=0.5 duration=4.1", "frames=101", "start=1.1 frames=70"])
def test_cuts(framefuse, clip, cut):
    keys = [word for key in cut.split() for word in ("--set", f"input.{key}")]
    assert_joins_to_one_run(framefuse, clip, *keys, *LOSSLESS)


@pytest.mark.parametrize(
    ("extension", "keys", "exact"),
    [
        ("mp4", "movflags=+faststart", False),
        ("mp4", "codec=libx265", False),
        ("mp4", "b=300k threads=1", True),
        ("ts", "", False),
        ("webm", "cpu-used=8", False),
        ("avi", "codec=ffv1", True),
        ("mov", "codec=prores_ks", True),
        ("y4m", "", True),
        ("gif", "", True),
    ],
)
def test_outputs(framefuse, tmp_path, extension, keys, exact):
    source = make(tmp_path / "uneven.mp4", pattern(SMALL, seconds=4), tone(4), UNEVEN, "-g 20")
    job = [word for key in keys.split() for word in ("--set", f"output.{key}")]
    assert_joins_to_one_run(framefuse, source, *job, extension=extension, pixels=exact)
    if "faststart" in keys:
        joined = (tmp_path / "joined.mp4").read_bytes()
        assert joined.index(b"moov") < joined.index(b"mdat")


@pytest.mark.parametrize("extension", ["mkv", "mp4"])
def test_tracks_and_records(framefuse, tmp_path, extension):
    (tmp_path / "text.srt").write_text("1\n00:00:01,000 --> 00:00:03,500\nAcross a cut\n\n")
    (tmp_path / "tags").write_text(";FFMETADATA1\ntitle=Trip\n[CHAPTER]\nTIMEBASE=1/1\nSTART=1\nEND=4\ntitle=Lake\n")
    cover = make(tmp_path / "cover.png", "-f lavfi -i color=red:s=32x32 -frames:v 1")
    hdr = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1):max-cll=900,300"
    source = make(
        tmp_path / "rich.mkv",
        *(pattern(SMALL, seconds=4), tone(4), "-i", tmp_path / "text.srt", "-i", tmp_path / "tags"),
        "-map 0 -map 1 -map 1 -map 2 -map_metadata 3 -c:a:0 pcm_s16le -c:a:1 libopus -metadata:s:a:1 language=deu",
        *("-attach", cover, "-metadata:s:t mimetype=image/png -metadata:s:t filename=cover.png"),
        f"{hdr_tags('smpte2084')} -c:v libx265 -preset ultrafast -x265-params keyint=20:log-level=none:{hdr}",
    )
    assert_joins_to_one_run(framefuse, source, extension=extension, pixels=False)
    joined = Media(tmp_path / f"joined.{extension}")
    assert joined.side_data()["Content light level metadata"]["max_content"] == 900
    assert "Across a cut" in joined.subtitles()
    assert (len(joined.tracks("audio")), len(joined.tracks("video")), len(joined.found["chapters"])) == (2, 2, 1)


REMEMBERING = ["clahe", "denoise", "equalize", "white_balance"]


def test_filters_that_forget_need_no_lead_in(framefuse, clip):
    """A new filter that remembers earlier frames fails here until the shards know of it."""
    apart = {*REMEMBERING, "deinterlace", "kernel", "chroma_key", "lut", "overlay", "crop", "threshold", "tonemap"}
    chain = [one for name, example in EXAMPLES.items() if name not in apart for one in example.filters.split(" + ")]
    chain += ["equalize smoothing=0", "clahe smoothing=0", "denoise temporal=0", "white_balance mode=manual"]
    chain += ["white_balance temperature=5000"]
    job = [word for one in chain for word in ("-f", one)]
    assert "decoded from the keyframe" in plan(framefuse, clip, "2/2", *job)
    assert_joins_to_one_run(framefuse, clip, *job, *LOSSLESS, count=2)


@pytest.mark.parametrize(
    "filter_",
    [
        *REMEMBERING,
        "invert start=1.9 end=3.1",
        "overlay file=second.mp4 width=40",
        "kernel code=return {p.r, (c.frame % 7) / 7.0, c.time / 5, 1};",
        "kernel code=return p * 0.1 + c.previous() * 0.9;",
    ],
)
def test_filters_that_depend_on_the_past(framefuse, tmp_path, clip, filter_):
    make(tmp_path / "second.mp4", "-f lavfi -i testsrc=s=64x48:r=10:d=4")
    assert_joins_to_one_run(framefuse, clip, "-f", filter_, *LOSSLESS, count=2)


@pytest.mark.parametrize("rate", ["frame", "field"])
@pytest.mark.parametrize("options", ["-c:v prores_ks -flags +ildct", "-c:v libx264 -flags +ildct+ilme -g 20"])
def test_deinterlacing(framefuse, tmp_path, rate, options):
    source = make(tmp_path / "fields.mov", pattern(SMALL, 50, 4), tone(4), "-vf interlace", options)
    assert_joins_to_one_run(
        framefuse, source, "-f", f"deinterlace rate={rate}", "--set", "output.codec=ffv1", extension="mkv"
    )


def test_more_shards_than_the_video_has_use_for(framefuse, clip):
    assert "it is empty" in plan(framefuse, clip, "7/7")
    assert_joins_to_one_run(framefuse, clip, *LOSSLESS, count=7)


def test_a_pipe_goes_into_the_first_part(framefuse, tmp_path, clip):
    stream = ffmpeg("-i", clip, "-c copy -f matroska -")
    framefuse("run", "-i", "-", "-o", "whole.mp4", input=stream, text=False)
    for index in (1, 2):
        framefuse("run", "-i", "-", "-o", f"{index}.mp4", "--shard", f"{index}/2", input=stream, text=False)
    framefuse("join", "-o", "joined.mp4", "1.mp4", "2.mp4")
    assert contents(tmp_path / "joined.mp4") == contents(tmp_path / "whole.mp4")


def test_numbered_pictures(framefuse, tmp_path, clip):
    framefuse("run", "-i", clip, "-o", "whole%d.png")
    framefuse("join", "-o", "joined%d.png", *shards(framefuse, clip, 2, extension="png"))
    assert len(list(tmp_path.glob("joined*"))) == 125
    assert all(
        p.read_bytes() == (tmp_path / p.name.replace("whole", "joined")).read_bytes() for p in tmp_path.glob("whole*")
    )


@pytest.mark.parametrize(("of_parts", "of_whole"), [("mp4", "mkv"), ("mkv", "ts"), ("ts", "mkv")])
@pytest.mark.parametrize("keys", ["crf=0", "codec=mpeg4"])
def test_joining_into_another_container(framefuse, tmp_path, clip, of_parts, of_whole, keys):
    framefuse("run", "-i", clip, "-o", f"whole.{of_whole}", "--set", f"output.{keys}")
    parts = shards(framefuse, clip, 2, "--set", f"output.{keys}", extension=of_parts)
    framefuse("join", "-o", f"joined.{of_whole}", *parts)
    whole, joined = (Media(tmp_path / f"{name}.{of_whole}") for name in ("whole", "joined"))
    assert list(joined.times()) == list(whole.times())
    assert picture_error(whole.pictures, joined.pictures) < 2
    assert joined.sound_seconds() == whole.sound_seconds()


@pytest.mark.parametrize(
    ("options", "codec", "of_parts", "of_whole", "lost"),
    [
        ("-vf setparams=range=pc -color_range pc", "ffv1", "mkv", "nut", ["the range tag"]),
        ("-vf setparams=range=pc -color_range pc", "h264", "mkv", "nut", []),
        ("-vf setparams=colorspace=bt709 -colorspace bt709", "mpeg4", "mp4", "ts", ["the colour matrix tag"]),
        ("-vf format=yuva420p,lutyuv=a=128", "vp9", "webm", "mp4", ["transparency"]),
        ("-vf format=yuva420p,lutyuv=a=128", "vp9", "webm", "mkv", []),
        ("", "mjpeg", "mkv", "nut", []),
    ],
)
def test_join_names_what_another_container_loses(framefuse, tmp_path, options, codec, of_parts, of_whole, lost):
    source = make(tmp_path / "in.mkv", pattern(SMALL, seconds=0.2), options, "-c:v ffv1")
    parts = shards(framefuse, source, 1, "--set", f"output.codec={codec}", extension=of_parts)
    framefuse("join", "-o", f"out.{of_whole}", "--report", "report.json", *parts)
    assert [loss.split(":")[0] for loss in json.loads((tmp_path / "report.json").read_text())["left_out"]] == lost


def test_join_names_a_rotation_that_another_container_loses(framefuse, tmp_path):
    source = make(tmp_path / "in.mp4", pattern(SMALL, 50, 0.2), "-vf interlace -flags +ildct")
    turn(source, 0, 1, -1, 0)
    parts = shards(framefuse, source, 1)
    assert "left out" not in framefuse("join", "-o", "out.mov", *parts).stderr
    assert "left out: Display Matrix" in framefuse("join", "-o", "out.ts", *parts).stderr


def test_parts_may_differ_in_extension_and_move(framefuse, tmp_path, clip):
    framefuse("run", "-i", clip, "-o", "part1.mp4", "--shard", "1/2")
    framefuse("run", "-i", shutil.copy(clip, tmp_path / "copy.mp4"), "-o", "part2.mkv", "--shard", "2/2")
    (tmp_path / "part1.mp4").rename(tmp_path / "[a,b]")
    (tmp_path / "part2.mkv").rename(tmp_path / "-z")
    (tmp_path / "copy.mp4").unlink()
    framefuse("join", "-o", "out.mp4", "--report", "report.json", "[a,b]", "--", "-z")
    assert len(Media(tmp_path / "out.mp4").frames) == 125
    assert json.loads((tmp_path / "report.json").read_text())["frames"] == 125


def test_damage_in_the_input_is_reported_by_the_join(framefuse, tmp_path):
    source = make(tmp_path / "clip.mkv", pattern(SMALL, seconds=6), "-g 20")
    source.write_bytes(source.read_bytes()[:-2500])
    framefuse("run", "-i", source, "-o", "whole.mp4", *LOSSLESS, status=3)
    framefuse("join", "-o", "joined.mp4", *shards(framefuse, source, 2, *LOSSLESS, status=None), status=3)
    assert contents(tmp_path / "joined.mp4") == contents(tmp_path / "whole.mp4")


def test_join_refuses_by_name(framefuse, tmp_path, clip):
    one, two, three = shards(framefuse, clip, 3)
    other = make(tmp_path / "other.mp4", pattern(SMALL, seconds=5), tone(5), "-g 20 -crf 30")
    turned = Path(shutil.copy(clip, tmp_path / "upside_down.mp4"))
    turn(turned, -1, 0, 0, -1)
    for name, source, more in [
        ("turned.mp4", turned, ["--shard", "2/3"]),
        ("input.mp4", other, ["--shard", "2/3"]),
        ("filter.mp4", clip, ["--shard", "2/3", "-f", "invert"]),
        ("quality.mp4", clip, ["--shard", "2/3", "--set", "output.crf=30"]),
        ("count.mp4", clip, ["--shard", "2/4"]),
        ("codec.webm", clip, ["--shard", "2/3"]),
    ]:
        framefuse("run", "-i", source, "-o", name, *more)
    good = (tmp_path / two).read_bytes()
    (tmp_path / "twin.mp4").write_bytes(good)
    (tmp_path / "cut.mp4").write_bytes(good[:-1])
    (tmp_path / "empty.mp4").write_bytes(b"")
    (tmp_path / "hole.mp4").write_bytes(good[:200] + bytes(8) + good[208:])
    (tmp_path / "future.mp4").write_bytes(good[:15] + b"\2" + good[16:])
    before = set(tmp_path.iterdir())
    for parts, status, words in [
        ([one], 2, "parts 2/3, 3/3 are missing"),
        ([one, two, "twin.mp4", three], 2, 'part 2/3 is given twice, as "part2.mp4" and "twin.mp4"'),
        (["input.mp4", one, three], 2, 'join "input.mp4" with "part3.mp4": it was made from another input'),
        ([one, three, "turned.mp4"], 2, '"turned.mp4" with "part1.mp4": it was made from another input'),
        ([one, "filter.mp4", three], 2, 'join "filter.mp4" with "part3.mp4": it was made with other settings'),
        ([one, three, "quality.mp4"], 2, 'join "quality.mp4" with "part1.mp4": it was made with other settings'),
        ([one, three, "count.mp4"], 2, '"count.mp4" with "part1.mp4": it is one of 4 parts, not of 3'),
        ([one, three, "codec.webm"], 2, '"codec.webm" with "part1.mp4": its video was encoded differently'),
        ([one, "cut.mp4", three], 1, '"cut.mp4": it is unfinished'),
        ([one, "empty.mp4", three], 1, '"empty.mp4": it is unfinished'),
        ([one, "hole.mp4", three], 1, '"hole.mp4": it is damaged'),
        ([one, "future.mp4", three], 1, '"future.mp4": it is a part of format 2'),
        ([one, "other.mp4", three], 1, '"other.mp4": it is no part'),
        ([one, "absent.mp4", three], 1, '"absent.mp4": No such file'),
        ([], 2, "nothing to join"),
    ]:
        assert words in framefuse("join", "-o", "out.mp4", *parts, status=status).stderr
    for output, words in [("other.mp4", "Add -y"), ("out.webm", "hold h264"), ("out.avi", "hold h264")]:
        assert words in framefuse("join", "-o", output, one, two, three, status=2).stderr
    assert "it is the input" in framefuse("join", "-y", "-o", two, one, two, three, status=2).stderr
    assert "framefuse join" in framefuse("run", "-i", one, "-o", "null", status=1).stderr
    assert set(tmp_path.iterdir()) == before
    framefuse("join", "-y", "-o", "other.mp4", one, two, three)


@pytest.mark.parametrize(
    "more", [["-o", "-"], ["-o", "f%d.png"], ["-o", "a.mp4", "--watch"], ["-o", "a.mp4", "-i", "pattern"]]
)
def test_what_has_no_parts_is_refused(framefuse, clip, more):
    source = [] if "-i" in more else ["-i", clip]
    assert "--shard" in framefuse("run", *source, "--shard", "1/2", *more, status=2).stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_shard_that_is_ended_keeps_the_old_part(framefuse, tmp_path, clip, ending):
    parts = shards(framefuse, clip, 2)
    good = (tmp_path / parts[1]).read_bytes()
    again = ["run", "-i", clip, "-o", parts[1], "--shard", "2/2"]
    assert "Add -y" in framefuse(*again, status=2).stderr
    job = framefuse.start(*again, "-y", "-f", "scale width=1920", "--set", "output.preset=placebo")
    while job.poll() is None and not list(tmp_path.glob(".framefuse-*")):
        time.sleep(0.01)
    job.send_signal(ending)
    assert job.wait(30) == (130 if ending == signal.SIGINT else -ending)
    assert (tmp_path / parts[1]).read_bytes() == good
    assert sorted(path.name for path in tmp_path.glob("part*")) == parts
    framefuse(*again, "-y")
    framefuse("join", "-o", "out.mp4", *parts)
    assert len(Media(tmp_path / "out.mp4").frames) == 125


def test_an_empty_part_needs_nothing_of_its_encoder(framefuse, tmp_path):
    source = make(tmp_path / "in.mp4", pattern(seconds=0.2))
    framefuse("join", "-o", "whole.apng", *shards(framefuse, source, 2, extension="apng"))
    assert len(Media(tmp_path / "whole.apng").frames) == 5
