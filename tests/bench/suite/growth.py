"""framefuse against itself: longer clips, larger pictures, and parallel segments."""

from concurrent.futures import ThreadPoolExecutor

from . import jobs
from .files import MINUTE, Job, blur_alone
from .session import Step


def scaling(name, seconds, title, small, large):
    def measure(session):
        first, second = small.measure_ours(session), large.measure_ours(session)
        yield name, {"title": title, "small": first, "large": second}

    return Step(name, seconds, measure, lambda session: [job.prepare(session) for job in (small, large)])


SEAMLESS = Job(jobs.Chain("", ()), jobs.X264, MINUTE, "seamless")


def segments(session):
    serial = jobs.settings("input.decoders=1", "output.encoders=1")
    row = {
        "serial": SEAMLESS.measure_ours(session, *serial, stem="serial"),
        "parallel": SEAMLESS.measure_ours(session, *jobs.settings("output.encoders=3"), stem="parallel"),
    }
    source = SEAMLESS.clip(session).path

    def inspect(side):
        output = SEAMLESS.coding.output(side)
        row[side] |= {"bytes": session.media.video_bytes(output), "psnr": session.media.luma_psnr(output, source)}

    with ThreadPoolExecutor() as pool:
        list(pool.map(inspect, row))
    yield "segments/x264", row


STEPS = [
    scaling("scaling/length", 3, "Ten times the length", blur_alone("", MINUTE / 2), blur_alone("", 5 * MINUTE)),
    scaling("scaling/pixels", 5, "1080p to 8K, HEVC", blur_alone("", 8, "hevc"), blur_alone("", 8, "8k")),
    Step("segments/x264", 22, segments, SEAMLESS.prepare),
]
