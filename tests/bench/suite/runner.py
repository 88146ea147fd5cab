"""Prepares the chosen steps together, and then times them one by one."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from . import batch, files, growth, library, live, results, user_kernels
from .figures import figure, times
from .process import Failed, Skipped
from .session import Session

# The targets come first, so that a run that is cut short has them.
STEPS = [
    *files.HEADLINE_STEPS,
    *library.GPU_STEPS,
    *batch.STEPS,
    *library.CPU_STEPS,
    *growth.STEPS,
    *files.X264_STEPS,
    *files.SIZE_STEPS,
    *live.STEPS,
    *user_kernels.STEPS,
]


def log(text):
    print(text, file=sys.stderr, flush=True)


def estimate(steps):
    groups = {}
    for step in steps:
        groups.setdefault(step.name.split("/")[0], []).append(step)
    lines = [
        f"{group:9}{sum(step.seconds for step in own):4.0f} s  "
        + " ".join(step.name.split("/")[1] + "(extra)" * step.extra for step in own)
        for group, own in groups.items()
    ]
    total = sum(step.seconds for step in steps)
    return "\n".join(
        [*lines, f"{'together':9}{total:4.0f} s  on an H100 with 16 cores, after some seconds of preparation"]
    )


def outcome(work):
    """What `work` returns, and None; or None, and the row that says why not. One step's fault spares the others."""
    try:
        return work(), None
    except Skipped as reason:
        return None, {"skipped": str(reason)}
    except Failed as error:
        return None, {"failed": str(error)}
    except Exception as error:
        return None, {"failed": repr(error)}


def summary(row):
    if problem := row.get("skipped") or row.get("failed"):
        return f"{'skipped' if 'skipped' in row else 'FAILED'}: {problem}"
    parts = [f"{side} {figure(row[side], row['unit'])}" for side in ("ours", "theirs") if side in row]
    if len(parts) == 2:
        parts.append(times(results.speed_ratio(row)))
    if "limit" in row:
        parts.append(f"limit: {row['limit']}")
    for way, found in row.get("tried", {}).items():
        parts.append(f"[{way}: {found[:100] if isinstance(found, str) else figure(found)}]")
    return "  ".join(parts)


def measure(steps, options):
    """Returns the rows, which it also saves after each step."""
    start = time.monotonic()
    os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")
    session = Session(options)
    setup = session.description()
    log(f"{estimate(steps)}\n{setup}")
    with ThreadPoolExecutor(session.cores) as pool:
        problems = list(pool.map(lambda step: outcome(lambda: step.prepare(session))[1], steps))
    os.sync()  # Or the inputs would be written to disk during the first rows.
    log(f"{time.monotonic() - start:4.0f} s  prepared")

    rows = {}
    for step, unprepared in zip(steps, problems, strict=True):
        if time.monotonic() - start + step.seconds > options.deadline:
            found, problem = None, {"skipped": "it would have passed the deadline"}
        elif unprepared:
            found, problem = None, unprepared
        else:
            found, problem = outcome(lambda step=step: dict(step.measure(session)))
        found = found or {step.name: problem or {"failed": "no row has that name"}}
        rows |= {name: row | {"setup": setup} for name, row in found.items()}
        results.save(options.results, rows)
        remark = summary(found[step.name]) if step.name in found else f"{len(found)} rows"
        log(f"{time.monotonic() - start:4.0f} s  {step.name:26}{remark}")
    return rows
