"""Runs framefuse on files."""

import json
import uuid
from contextlib import suppress
from pathlib import Path

from .jobs import settings
from .process import Failed, expect, median_run, run


def command(session, source, output, *arguments):
    chosen = settings(*session.options.set)
    return [session.framefuse, "run", "-y", "-i", source, "-o", output or "null", *chosen, *arguments]


def warm(session, clip, chain, coding):
    """Fills the cache of compiled code, for the pixel format of each decoder that `auto` may choose."""
    choices = [()]
    if session.gpu and "--backend" not in chain.ours:
        choices = [settings("pipeline.backend=cuda", f"input.decoder={place}") for place in ("cpu", "gpu")]
    for choice in choices:
        output = coding.output(f"warm-{uuid.uuid4().hex}")
        with suppress(Failed):  # What matters fails again when it is timed.
            run(*command(session, clip.path, output, *chain.ours, *coding.ours, *choice, "--frames", 1))


def measure(session, clip, chain, coding, *more, frames=None, stem="ours"):
    """`frames` is the output's length, where it differs from the clip's."""
    output = coding.output(stem)

    def run_once():
        if output:
            Path(output).unlink(missing_ok=True)
        done = run(*command(session, clip.path, output, *chain.ours, *coding.ours, *more, "--report", "report.json"))
        done.report = json.loads(Path("report.json").read_text())
        expect("frames in framefuse's report", done.report["frames"], frames or clip.frames)
        if output:
            expect("frames in framefuse's output", session.media.frames_in(output), frames or clip.frames)
        return done

    if output:
        return median_run(run_once)
    job = (clip, chain.ours, more)
    if job not in session.unencoded_runs:
        session.unencoded_runs[job] = median_run(run_once)
    return session.unencoded_runs[job]


def figures(done):
    report = done.report
    return {
        "unit": "fps",
        "ours": report["frames"] / done.seconds,
        "frames": report["frames"],
        "seconds": done.seconds,
        "repeats": done.repeats,
        "peak_mib": done.peak_mib,
        "limit": report["limiting_stage"],
        "report": report,
    }
