"""The stored form of a run: its rows by name, each with the machine that it was measured on."""

import json

VERSION = 1


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(path.name + ".part")
    unfinished.write_text(json.dumps({"version": VERSION, "rows": rows}, indent=1) + "\n")
    unfinished.replace(path)


def merge(paths):
    """A later file's row wins, unless it was skipped."""
    rows = {}
    for path in paths:
        try:
            stored = json.loads(path.read_text())
            version, found = stored["version"], stored["rows"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"error: {path} holds no results: {error}") from error
        if version != VERSION:
            raise SystemExit(f"error: {path} has version {version}, and only {VERSION} is known.")
        rows |= {name: row for name, row in found.items() if "skipped" not in row or name not in rows}
    # A whole group that was skipped or failed in one run may have been measured in another.
    groups = {name.split("/")[0] for name in measured(rows)}
    return {name: row for name, row in rows.items() if name.removesuffix("/*") not in groups}


def measured(rows):
    return {name: row for name, row in rows.items() if "skipped" not in row and "failed" not in row}


def in_group(rows, *groups):
    """By their names within the group."""
    return {name.split("/")[1]: row for name, row in rows.items() if name.split("/")[0] in groups}


def failed_ways(row):
    """Those of the peer's commands that did not run. One of them might have been its best."""
    return [way for way, found in row.get("tried", {}).items() if isinstance(found, str)]


def speed_ratio(row):
    """Above 1 where framefuse is faster."""
    return row["ours"] / row["theirs"] if row["unit"] in ("fps", "files/s") else row["theirs"] / row["ours"]
