"""Measures framefuse beside its peers, and prints the tables of docs/performance.md."""

import argparse
import math
import os
import shutil
import tempfile
from pathlib import Path

from . import results, runner, tables
from .chart import chart
from .process import Failed, Skipped

REPOSITORY = Path(__file__).resolve().parents[3]


def absolute(text):
    return Path(os.path.abspath(text))


def existing(text):
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return absolute(text)


def program(text):
    if not (found := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"there is no program {text}")
    return absolute(found)


def positive(text):
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("it must be above 0")
    return float(text)


def parse_options():
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--clip", type=existing, help="a video of a second or more, which is looped; by default a noisy one is made")
    add("--photo", type=existing, help="a picture for the stills; by default the clip's first")
    add("--only", nargs="+", default=[], metavar="GROUP[/ROW]", help="may hold wildcards; '*' includes the extra rows")
    add("--list", action="store_true", help="print the groups and rows, with their times")
    add(
        "--programs", type=existing, metavar="FOLDER", help="take framefuse and its benchmarks from here; build nothing"
    )
    add("--ffmpeg", type=program, metavar="PROGRAM", help="the peer, with ffprobe beside it; by default that on PATH")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="for framefuse's command line")
    add("--patience", type=positive, default=16, metavar="SECONDS", help="time a slower peer on a part (16)")
    add("--deadline", type=positive, default=math.inf, metavar="SECONDS", help="start no row that would end later")
    add("--shorten", type=positive, default=1, metavar="FACTOR", help="divide lengths and counts, for a trial")
    add("--results", type=absolute, default=REPOSITORY / "build/bench.json", metavar="FILE", help="build/bench.json")
    add("--render", type=existing, nargs="+", metavar="FILE", help="measure nothing; merge results, the later winning")
    add("--update-docs", action="store_true", help="rewrite the measured tables and the chart in docs/")
    options = parser.parse_args()
    for pattern in options.only:
        if not any(step.is_chosen([pattern]) for step in runner.STEPS):
            parser.error(f"no group or row is named {pattern}; --list shows them")
    if not options.list and not options.render:
        options.ffmpeg = options.ffmpeg or shutil.which("ffmpeg")
        if not options.ffmpeg or not options.programs:
            parser.error("measuring needs ffmpeg and --programs")
        options.ffmpeg = absolute(options.ffmpeg)
    return options


def main():
    options = parse_options()
    if options.list:
        print(runner.estimate([step for step in runner.STEPS if step.is_chosen(options.only or ["*"])]))
        return 0
    if options.render:
        rows = results.merge(options.render)
    else:
        with tempfile.TemporaryDirectory(prefix="framefuse-bench-") as folder:
            os.chdir(folder)
            try:
                rows = runner.measure([step for step in runner.STEPS if step.is_chosen(options.only)], options)
            except (Failed, Skipped, OSError) as error:
                raise SystemExit(f"error: {error}") from error
        options.results.with_suffix(".svg").write_text(chart(results.measured(rows)))
        runner.log(f"The results are in {options.results}, with their chart beside them.")
    print(tables.report(rows))
    if options.update_docs and results.measured(rows):
        page = REPOSITORY / "docs/performance.md"
        page.write_text(tables.rewrite(page.read_text(), rows))
        (page.parent / tables.CHART).write_text(chart(results.measured(rows)))
    return int(any("failed" in row for row in rows.values()))


raise SystemExit(main())
