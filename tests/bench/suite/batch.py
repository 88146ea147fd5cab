"""Many files: `framefuse batch` beside ffmpeg under GNU parallel."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from . import jobs, ours, peer
from .jobs import GRADE, Coding, Way
from .media import RATE
from .process import Skipped, expect, median_run, run
from .session import Step

ONE_THREAD = ("-threads", "1")
WAYS = (
    Way("GNU parallel", GRADE.ways[0].stages),
    Way("GNU parallel, one thread each", GRADE.ways[0].stages, ("-filter_threads", "1", *ONE_THREAD), ONE_THREAD),
)
OUTPUTS = Path("batch")


@dataclass(frozen=True)
class Batch:
    name: str
    title: str
    count: int
    coding: Coding

    def inputs(self, session):
        """One of them, and their folder."""
        one = session.media.still() if self.coding is jobs.JPEG else session.media.looped(RATE, "480p")
        return one, session.media.copies(one.path, max(2, round(self.count / session.options.shorten)))

    def prepare(self, session):
        session.media.cube()
        ours.warm(session, self.inputs(session)[0], GRADE, self.coding)

    def measure(self, session):
        if not shutil.which("parallel"):
            raise Skipped("GNU parallel is not installed")
        one, folder = self.inputs(session)
        files = sorted(folder.iterdir())

        def timed(count, *command):
            shutil.rmtree(OUTPUTS, ignore_errors=True)
            OUTPUTS.mkdir()
            done = run(*command)
            written = sorted(path for path in OUTPUTS.rglob("*" + self.coding.suffix) if path.name[0] != ".")
            expect("files written", len(written), count)
            expect("frames written", session.media.frames_in(*written), count * one.frames)
            done.report = {"frames": count}
            return done

        def theirs(way, count):
            each = peer.command(session, "{}", way, self.coding, OUTPUTS / "{/}", "-nostdin")
            return timed(
                len(files[:count]), "parallel", "--quote", "--jobs", session.cores, *each, ":::", *files[:count]
            )

        chosen = jobs.settings(*session.options.set)
        batch = (session.framefuse, "batch", *chosen, *GRADE.ours, *self.coding.ours, "-o", OUTPUTS, folder)
        mine = median_run(lambda: timed(len(files), *batch))
        way, tried = peer.Contest(session, one, self.coding).best(WAYS, lambda way: theirs(way, session.cores))
        # Whole rounds of jobs, so that no core idles at the end.
        rounds = max(2, int(tried[way.name] * session.options.patience / session.cores))
        other = theirs(way, rounds * session.cores)
        row = {"title": f"{len(files):,} {self.title}", "unit": "files/s", "ours": peer.rate(mine)}
        row |= {"seconds": mine.seconds, "peak_mib": mine.peak_mib, "repeats": mine.repeats}
        yield self.name, row | peer.figures(way, tried, other) | {"peer_cut": other.report["frames"] < len(files)}

    def step(self, seconds):
        return Step(self.name, seconds, self.measure, self.prepare)


STEPS = [
    Batch("batch/clips", "one-second clips of 854x480, x264", 200, jobs.X264).step(20),
    Batch("batch/stills", "JPEG stills of 1080p", 1000, jobs.JPEG).step(23),
]
