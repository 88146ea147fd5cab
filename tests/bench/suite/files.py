"""Whole processes on one file."""

from dataclasses import dataclass
from pathlib import Path

from . import jobs, ours, peer
from .jobs import JPEG, MJPEG, NO_ENCODER, X264, Chain, Coding
from .media import RATE
from .process import run
from .session import Step

MINUTE = 60
QUALITY_FRAMES = 30


@dataclass(frozen=True)
class Job:
    chain: Chain
    coding: Coding
    seconds: float
    variant: str = None
    title: str = None
    frames_per_frame: int = 1

    def clip(self, session):
        return session.media.looped(session.frames(self.seconds), self.variant)

    def prepare(self, session):
        session.media.cube()
        ours.warm(session, self.clip(session), self.chain, self.coding)

    def measure_ours(self, session, *more, **options):
        clip = self.clip(session)
        frames = clip.frames * self.frames_per_frame
        return ours.figures(ours.measure(session, clip, self.chain, self.coding, *more, frames=frames, **options))

    def measure(self, session):
        row = {"title": self.title or self.chain.title, **self.measure_ours(session)}
        if self.chain.ways:
            row |= peer.Contest(session, self.clip(session), self.coding).on_long_clip(self.chain.ways)
        return row

    def step(self, name, seconds, **options):
        return Step(name, seconds, lambda session: [(name, self.measure(session))], self.prepare, **options)


class ShortJob(Job):
    """One second, or for JPEG one picture."""

    def clip(self, session):
        return session.media.still() if self.coding is JPEG else session.media.looped(RATE)

    def measure(self, session):
        row = {"title": self.title, **self.measure_ours(session)}
        row |= peer.Contest(session, self.clip(session), self.coding).on_short_clip(self.chain.ways)
        return row | {"unit": "ms", **{side: 1e3 * row["frames"] / row[side] for side in ("ours", "theirs")}}


class MjpegJob(Job):
    """Each side is compared with the pictures that went into its encoder: only framefuse converts the matrix."""

    def measure(self, session):
        row = super().measure(session)
        media, source = session.media, self.clip(session).path
        as_jpeg = jobs.filters("colorspace matrix=bt601 range=full")
        run(*ours.command(session, source, "ours.y4m", *as_jpeg, "--backend", "cpu", "--frames", QUALITY_FRAMES))
        plain = ("-an", "-frames:v", QUALITY_FRAMES, "-fps_mode", "passthrough", "-pix_fmt", "yuvj420p")
        media.convert("-i", source, *plain, "-strict", "unofficial", "theirs.y4m")
        for side, output in (("ours", "ours.mov"), ("theirs", "theirs0.mov")):
            row[f"{side}_psnr"] = media.luma_psnr(output, f"{side}.y4m")
            row[f"{side}_kb"] = media.video_bytes(output) / media.frames_in(output) / 1e3
            Path(output).unlink()
        return row


def share_of_minute(session, processes):
    return session.media.looped(session.frames(MINUTE / processes))


def prepare_ceiling(session):
    for way in jobs.CEILING_WAYS:
        share_of_minute(session, way.processes)


def measure_ceiling(session):
    contest = peer.Contest(session, share_of_minute(session, 1), X264, lambda count: share_of_minute(session, count))
    row = contest.on_long_clip(jobs.CEILING_WAYS, always_whole=True)
    yield "x264/ceiling", {"title": "The encoder's ceiling: no filter", "unit": "fps", **row}


def blur_alone(title, seconds, variant=None):
    return Job(jobs.blur(), NO_ENCODER, seconds, variant, title)


def on_x264(name, seconds, chain, length=MINUTE, **options):
    return Job(chain, X264, length, **options).step(f"x264/{name}", seconds)


INTERLACED = jobs.preset("old-interlaced-video", *jobs.settings("filter.deinterlace.order=top"))
SHORT_BLUR = jobs.blur("yuv420p")

HEADLINE_STEPS = [
    blur_alone("`blur sigma=2`, no encoder", 5 * MINUTE).step("files/blur", 21),
    MjpegJob(jobs.TO_MJPEG, MJPEG, 5 * MINUTE, title="No filter, to MJPEG").step("files/mjpeg", 25),
    ShortJob(SHORT_BLUR, X264, 1, title="`blur sigma=2`, a one-second clip, x264").step("small/clip", 8),
    ShortJob(Chain("", SHORT_BLUR.ours, SHORT_BLUR.ways[:1]), JPEG, 0, title="`blur sigma=2`, one 1080p JPEG").step(
        "small/still", 1
    ),
    Step("x264/ceiling", 14, measure_ceiling, prepare_ceiling),
    on_x264("equalize", 15, jobs.EQUALIZE),
    on_x264("grade", 28, jobs.GRADE),
]
X264_STEPS = [
    on_x264("blur", 24, SHORT_BLUR),
    on_x264("low-light-webcam", 9, jobs.preset("low-light-webcam")),
    on_x264("green-screen", 8, jobs.preset("green-screen")),
    on_x264("privacy-blur", 8, jobs.preset("privacy-blur")),
    on_x264("hdr-to-sdr", 8, jobs.preset("hdr-to-sdr"), variant="hdr"),
    on_x264("old-interlaced-video", 8, INTERLACED, MINUTE / 2, frames_per_frame=2),
    Job(Chain("No filter", ()), X264, MINUTE).step("x264/none", 8, extra=True),
]
SIZE_STEPS = [
    blur_alone("`blur sigma=2`, no encoder, 854x480 H.264", 2 * MINUTE, "480p").step("sizes/480p", 8),
    blur_alone("`blur sigma=2`, no encoder, 1279x719 VP9", MINUTE, "odd").step("sizes/odd", 8),
    blur_alone("`blur sigma=2`, no encoder, 1080p 10-bit HEVC", MINUTE, "hdr").step("sizes/10-bit", 9),
    blur_alone("`blur sigma=2`, no encoder, 8K HEVC", 8, "8k").step("sizes/8k", 7),
]
