"""Fixtures for the end-to-end tests, which run the built program as a user does.

FRAMEFUSE names the program (default: build/framefuse) and FRAMEFUSE_BACKEND its back end (default: cpu).
"""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 120


class Framefuse:
    """Runs the program in a test's own folder, with a cache of its own."""

    def __init__(self, folder: Path, cache: Path):
        self.program = Path(os.environ.get("FRAMEFUSE", REPOSITORY / "build" / "framefuse")).resolve()
        self.backend = os.environ.get("FRAMEFUSE_BACKEND", "cpu")
        self.folder = folder
        self.cache = cache
        self._started: list[subprocess.Popen] = []

    def __call__(self, *arguments, status: int | None = 0, **options) -> subprocess.CompletedProcess:
        """Runs to the end and checks the exit status, unless `status` is None.

        `options` go to subprocess.run. Both outputs are captured as text; `text=False` gives bytes.
        """
        options.setdefault("timeout", TIMEOUT_SECONDS)
        result = subprocess.run(self.command(*arguments), check=False, **self._with_defaults(options))
        if status is not None:
            assert result.returncode == status, f"exit status {result.returncode}:\n{result.stderr}"
        return result

    def start(self, *arguments, **options) -> subprocess.Popen:
        """Starts the program and returns at once. It is killed when the test ends."""
        self._started.append(subprocess.Popen(self.command(*arguments), **self._with_defaults(options)))
        return self._started[-1]

    def command(self, *arguments) -> list[str]:
        """The command line. A job gets the back end under test unless it names one."""
        words = [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in arguments]
        if words[:1] in (["run"], ["batch"], ["explain"]) and not any(
            "backend" in word for word in words if "/" not in word
        ):
            words[1:1] = ["--backend", self.backend]
        return [str(self.program), *words]

    def kill_started(self) -> None:
        for process in self._started:
            with process:
                process.kill()

    def _with_defaults(self, options: dict) -> dict:
        """`env` adds to the environment; it does not replace it."""
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        if options.get("text", True):
            defaults |= {"encoding": "utf-8", "errors": "replace"}
        added = {name: str(value) for name, value in options.get("env", {}).items()}
        return defaults | options | {"env": os.environ | {"XDG_CACHE_HOME": str(self.cache)} | added}


@pytest.fixture
def framefuse(tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Framefuse]:
    """`framefuse("run", "-i", clip, "-o", "out.mp4", status=0)`, with `tmp_path` as the current folder."""
    runner = Framefuse(tmp_path, tmp_path_factory.mktemp("cache"))
    yield runner
    runner.kill_started()


@pytest.fixture
def gpu(framefuse: Framefuse) -> None:
    if framefuse.backend != "cuda":
        pytest.skip("needs a GPU: set FRAMEFUSE_BACKEND=cuda")


@pytest.fixture(scope="session")
def repository() -> Path:
    return REPOSITORY
