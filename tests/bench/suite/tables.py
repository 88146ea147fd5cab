"""Measured rows as Markdown, and their places in a page."""

import re

from .figures import figure, percent, times, toward
from .results import failed_ways, in_group, measured, speed_ratio
from .targets import TARGETS

CHART = "images/performance.svg"


def table(header, lines):
    lines = [header, ["---"] * len(header), *lines]
    return "\n".join("|" + "".join(f" {cell} |" if cell != "" else " |" for cell in line) for line in lines)


def in_two_columns(header, lines):
    half = (len(lines) + 1) // 2
    right = [*lines[half:], [""] * len(header)]
    return table(header * 2, [left + right[number] for number, left in enumerate(lines[:half])])


def targets(rows):
    lines = []
    for target in TARGETS:
        found, verdict = target.judge(rows)
        cells = [found.ours, found.theirs, target.show(found.value, target.at_most)] if found else ["", "", ""]
        lines.append([target.title, *cells, target.goal_text(), verdict.replace("missed", "**missed**")])
    chart = f"![How many times as fast as its peers framefuse is, beside each target]({CHART})"
    return chart + "\n\n" + table(["case", "framefuse", "beside", "result", "target", "verdict"], lines)


def peer_cells(row, noun="frames"):
    """The peer's figure, the ratio, and the peer's command."""
    if "theirs" not in row:
        return ["", "", ""]
    remarks = f" (timed on {row['peer_frames']:,} {noun})" if row.get("peer_cut") else ""
    if failed := failed_ways(row):
        remarks += f" (did not run: {'; '.join(failed)})"
    return [figure(row["theirs"], row["unit"]), times(speed_ratio(row)) if "ours" in row else "", row["peer"] + remarks]


def own_cells(row):
    return [row["title"], f"{row['frames']:,}", figure(row["ours"], row["unit"]), row["limit"]]


FILE_HEADER = ["job", "frames", "framefuse", "its limit", "ffmpeg", "ratio", "ffmpeg's best command"]


def files(rows):
    text = table(FILE_HEADER, [own_cells(row) + peer_cells(row) for row in rows.values()])
    if row := rows.get("files/mjpeg"):
        text += (
            f"\n\nA frame of MJPEG has {row['ours_kb']:.0f} kB and a luma PSNR of {row['ours_psnr']:.2f} dB from "
            f"framefuse, and {row['theirs_kb']:.0f} kB and {row['theirs_psnr']:.2f} dB from ffmpeg."
        )
    return text


def x264(rows):
    ceiling, lines = rows.get("x264/ceiling"), []
    for row in rows.values():
        if row is ceiling:
            lines.append([row["title"], f"{row['peer_frames']:,}", "", "", *peer_cells(row), ""])
        else:
            comparable = ceiling and ceiling["setup"] == row["setup"]
            lines.append(
                [*own_cells(row), *peer_cells(row), percent(row["ours"] / ceiling["theirs"]) if comparable else ""]
            )
    return table([*FILE_HEADER, "share of the ceiling"], lines)


def batch(rows):
    lines = [
        [row["title"], figure(row["ours"], row["unit"]), figure(row["peak_mib"], "MiB"), *peer_cells(row, "files")]
        for row in rows.values()
    ]
    return table(["files", "framefuse", "its memory", "ffmpeg", "ratio", "ffmpeg's best command"], lines)


def scaling(rows):
    def change(row, key, unit):
        small, large = row["small"][key], row["large"][key]
        return f"{figure(small)} to {figure(large, unit)} ({times(large / small, up=True)})"

    lines = [
        [
            row["title"],
            f"{row['small']['frames']:,} to {row['large']['frames']:,}",
            change(row, "seconds", "s"),
            change(row, "peak_mib", "MiB"),
        ]
        for row in rows.values()
    ]
    return table(["change", "frames", "time", "peak memory"], lines)


def segments(rows):
    lines = [
        [
            title,
            f"{side['frames']:,}",
            figure(side["ours"], "fps"),
            side["limit"],
            f"{side['bytes'] / 1e6:.2f} MB",
            f"{side['psnr']:.2f} dB",
            figure(side["peak_mib"], "MiB"),
        ]
        for title, key in (
            ("One decoder, one encoder", "serial"),
            ("Decoders as by default, three encoders", "parallel"),
        )
        for side in [rows["segments/x264"][key]]
    ]
    return table(["run", "frames", "speed", "limit", "video", "luma PSNR", "peak memory"], lines)


OVERLAPS = {
    "kernel_beside_upload": "Of the kernels' time, an upload ran too in",
    "kernel_beside_download": "Of the kernels' time, a download ran too in",
    "upload_beside_download": "Of the uploads' time, a download ran too in",
}


def link(rows):
    heights, lines = ("1080", "2160"), []
    for name, row in in_group(rows, "link").items():
        if name == "overlap":
            lines += [[title, *(percent(row[height][key]) for height in heights)] for key, title in OVERLAPS.items()]
        else:
            title = "The link's limit" if name == "limit" else f"`{name}`"
            lines.append([title, *(figure(row[each]["fps"], "fps") if each in row else "" for each in heights)])
    return table(["case", "1080p", "2160p"], lines)


def gpu(rows):
    lines = [[f"`{name}`", figure(row["ours"]), copies(row)] for name, row in in_group(rows, "gpu").items()]
    return in_two_columns(["workload", "µs", "copies"], lines)


def copies(timing):
    return toward(timing["ours"] / timing["copy"], 2, up=True)


def heights(rows):
    sizes = {"480": "853x480", "1080": "1080p", "4320": "8K"}
    lines = [
        [f"`{name}`", *(f"{figure(row[size]['ours'])} ({copies(row[size])})" for size in sizes)]
        for name, row in in_group(rows, "heights").items()
    ]
    return table(["µs (copies)", *sizes.values()], lines)


def npp(rows):
    lines = [
        [f"`{name}`", figure(row["ours"]), figure(row["theirs"]), times(speed_ratio(row))]
        for name, row in in_group(rows, "npp").items()
    ]
    return in_two_columns(["workload", "framefuse, µs", "NPP, µs", "ratio"], lines)


def cpu(rows):
    lines = [
        [
            f"`{name.split('/')[1]}`",
            *(figure(row[key]) if row[key] else "" for key in ("ours", "FFmpeg", "OpenCV")),
            times(speed_ratio(row)) if "theirs" in row else "",
        ]
        for name, row in rows.items()
    ]
    size = next(iter(rows.values()))["size"]
    return table([f"filter, {size}", "framefuse, ms", "FFmpeg, ms", "OpenCV, ms", "ratio to the faster"], lines)


def live(rows):
    lines = [
        [
            row["title"],
            row["frames"],
            f"{row['p50']:.2f} ms",
            f"{row['p99']:.2f} ms",
            row["dropped"],
            f"{row['core_share']:.0%}" if "core_share" in row else "",
        ]
        for row in rows.values()
    ]
    return table(["case", "frames", "p50", "p99", "dropped", "share of one core"], lines)


def soak(rows):
    samples = rows["soak/reloads"]["samples"]
    lines = [[count, f"{each['mib']:.1f} MiB", each["threads"], each["descriptors"]] for count, each in samples.items()]
    return table(["saves", "resident memory", "threads", "descriptors"], lines)


def kernels(rows):
    lines = [[row["title"], figure(row["ours"], row["unit"]), *peer_cells(row)] for row in rows.values()]
    return table(["case", "framefuse", "ffmpeg", "ratio", "ffmpeg's command"], lines)


# A section's name, how it is written, and the groups of its rows.
SECTIONS = {
    "targets": (targets, None),
    "files": (files, ("files", "sizes", "small")),
    "x264": (x264, ("x264",)),
    "segments": (segments, ("segments",)),
    "batch": (batch, ("batch",)),
    "scaling": (scaling, ("scaling",)),
    "link": (link, ("link",)),
    "gpu": (gpu, ("gpu",)),
    "heights": (heights, ("heights",)),
    "npp": (npp, ("npp",)),
    "cpu": (cpu, ("cpu",)),
    "cpu-480p": (cpu, ("cpu-480p",)),
    "live": (live, ("live",)),
    "soak": (soak, ("soak",)),
    "kernels": (kernels, ("kernels",)),
}


def sections(rows):
    """The text of each section that has a measured row, ending with where its rows were measured."""
    texts = {}
    for section, (write, groups) in SECTIONS.items():
        own = {name: row for name, row in measured(rows).items() if not groups or name.split("/")[0] in groups}
        if own:
            setups = dict.fromkeys(row["setup"] for row in own.values())
            texts[section] = write(own) + "\n\n*Measured with: " + ". Other rows with: ".join(setups) + ".*"
    return texts


def report(rows):
    parts = [f"## {section}\n\n{text}" for section, text in sections(rows).items()]
    for kind in ("skipped", "failed"):
        if lines := [f"- {name}: {row[kind]}" for name, row in rows.items() if kind in row]:
            parts.append(f"## {kind}\n\n" + "\n".join(lines))
    return "\n\n".join(parts)


def rewrite(page, rows):
    """The page with each measured section replaced between its markers. The others stay as they are."""
    for section, text in sections(rows).items():
        place = re.search(rf"<!-- bench:{section} -->\n(.*?)<!-- /bench -->", page, re.DOTALL)
        if not place or "<!-- bench:" in place[1]:
            raise SystemExit(f"error: the page lacks the markers <!-- bench:{section} --> and <!-- /bench -->.")
        page = f"{page[: place.start(1)]}\n{text}\n\n{page[place.end(1) :]}"
    return page
