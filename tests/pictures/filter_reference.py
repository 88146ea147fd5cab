"""Rewrites the part of docs/filters.md below its marker from what `build/framefuse filters` prints.

python tests/pictures/filter_reference.py
"""

import subprocess
from pathlib import Path

from filter_examples import EXAMPLES

REPOSITORY = Path(__file__).resolve().parents[2]
PAGE = REPOSITORY / "docs" / "filters.md"
MARKER = "<!-- tests/pictures/filter_reference.py writes everything below. -->\n"


def table(lines: list[str]) -> list[str]:
    """Each key has two lines: its name and meaning, then its values and default."""
    rows = []
    for first, second in zip(lines[::2], lines[1::2], strict=True):
        key, meaning = first.split(maxsplit=1)
        values, _, default = second.strip().partition("; default ")
        cells = [f"`{key}`", values.partition(" (or on/off")[0], default and f"`{default}`", meaning]
        rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return ["| key | values | default | meaning |", "| --- | --- | --- | --- |", *rows, ""] if rows else []


def section(heading: str, summary: str, name: str, keys: list[str]) -> list[str]:
    command = " ".join(f"-f '{text}'" for text in EXAMPLES[name].filters.split(" + "))
    picture = f"![Before and after](images/filter-{name}.jpg)"
    return [heading, "", summary, "", *table(keys), f"    {command}", "", picture, ""]


def page(listing: str) -> str:
    """The whole page, for the output of `framefuse filters`."""
    *filters, (scope, *scope_keys) = (block.splitlines() for block in listing.split("\n\n"))
    links, sections = [], []
    for title, *keys in filters:
        name, summary = title.split(": ", 1)
        links.append(f"[`{name}`](#{name})")
        sections += section(f"### {name}", summary, name, keys)
    lines = [*section("## Scope keys", f"{scope}:", "scope", scope_keys), "## Reference", "", ",\n".join(links), ""]
    return "\n".join([PAGE.read_text().partition(MARKER)[0] + MARKER, *lines, *sections])


if __name__ == "__main__":
    PAGE.write_text(page(subprocess.check_output([REPOSITORY / "build" / "framefuse", "filters"], text=True)))
