"""The manual's commands, INI files and kernels work, and its links lead somewhere. See docs/development.md."""

import os
import re
import shlex
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import REPOSITORY, TIMEOUT_SECONDS
from media_kit import make, pattern, tone

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(?:<!-- needs: (?P<needs>\w+) -->\n+)?"
    r"(?:^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```|(?<=\n\n)(?P<indented>(?:^    .*\n)+))",
    re.MULTILINE,
)
CALLS_FRAMEFUSE = re.compile(r"(?<![\w/=-])(build/)?framefuse +(--)?[a-z]")
NOT_TO_RUN = re.compile(r"^(sudo|error:) |\[[A-Z-]")  # The last is a synopsis.
# No example may reach a real device or the network.
STAND_INS = {
    r"/dev/video0\b|/dev/v4l/\S+": "pattern",
    r"(?<=-i )\w+://\S+": "pattern",
    r"/dev/video\d+|\w+://\S+|(?<=microphone = )\w+": "null",
}


@dataclass
class Block:
    place: str
    language: str
    text: str
    needs: str | None

    def can_run(self) -> bool:
        return self.needs is None or (self.needs == "gpu" and os.environ.get("FRAMEFUSE_BACKEND") == "cuda")


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = []
    for found in BLOCK.finditer(text):
        line = text.count("\n", 0, found.start()) + 1
        body = found["fenced"] or textwrap.dedent(found["indented"])
        blocks.append(Block(f"{page.name}:{line}", found["language"] or "sh", body, found["needs"]))
    assert len([block for block in blocks if block.needs]) == len(re.findall(r"^<!-- needs", text, re.MULTILINE))
    return blocks


def with_stand_ins(text: str) -> str:
    for real, stand_in in STAND_INS.items():
        text = re.sub(real, stand_in, text)
    return text


def script_of(block: Block, folder: Path) -> str:
    """The commands that try a block, or none for a diagram, a message or another program's."""
    text = with_stand_ins(block.text)
    if block.language == "ini":
        (folder / "example.ini").write_text(text)
        paths = ("" if "[input]" in text else "-i holiday.mp4 ") + ("" if "[output" in text else "-o null")
        return f"framefuse run example.ini -y --frames 2 {paths}"
    if kernel := re.match(r"// (\w+\.cu)\n", text):
        (folder / kernel[1]).write_text(text)
        return f"framefuse explain -i in.mp4 -f 'kernel file={kernel[1]}'"
    commands = []
    for line in text.replace("\\\n", "").splitlines() if block.language == "sh" else []:
        if line.startswith("-f "):
            commands.append(f"framefuse explain -i in.mp4 {line}")
        elif CALLS_FRAMEFUSE.search(line) and not NOT_TO_RUN.search(line):
            endless = re.search(r"run .*(pattern|--preview|loop=)", line)
            commands.append(line.replace(" run ", " run --frames 2 ", 1) if endless else line)
        elif re.match(r"(for|do|done|mkdir|cp|ffmpeg)\b", line):
            commands.append(line)
    return "\n".join(commands)


@pytest.fixture(scope="session")
def samples(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("samples")
    clip = make(folder / "in.mp4", pattern("320x180", rate=10, seconds=4), tone(4), "-g 5 -preset ultrafast")
    make(folder / "holiday.mp4", pattern("1280x720", seconds=0.08), "-preset ultrafast")
    for name in ("lake.png", "logo.png", "photos/a.jpg", "photos/b.jpg"):
        (folder / name).parent.mkdir(exist_ok=True)
        make(folder / name, pattern(), "-frames:v 1")
    for name in ("recording.mp4", "long.mp4", "film.mp4", "clips/a.mp4", "clips/b.mp4"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(clip, folder / name)
    for name in ("look.ini", "job.ini"):
        (folder / name).write_text("[filter.blur]\n")
    (folder / "teal-orange.cube").write_text("LUT_1D_SIZE 2\n0 .1 .1\n1 .9 .8\n")
    (folder / "my kernels").mkdir()
    (folder / "my kernels" / "glow.cu").write_text(
        "PARAM(amount, 1, 0, 4)\nPixel apply(Pixel p, Context c) { return p; }"
    )
    (folder / "config").symlink_to(REPOSITORY / "config")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, framefuse, samples, tmp_path):
    shutil.copytree(samples, tmp_path, symlinks=True, dirs_exist_ok=True)
    programs = tmp_path / "build"
    programs.mkdir()
    (programs / "framefuse").symlink_to(framefuse.program)
    (programs / "ffplay").write_text(f"#!/bin/sh\nexec {shlex.quote(shutil.which('ffprobe'))} -count_frames -\n")
    (programs / "ffplay").chmod(0o755)
    added = {"PATH": f"{programs}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(framefuse.cache), "HOME": str(tmp_path)}
    (programs / "alsa.conf").write_text("pcm.null { type null }\n")
    added["ALSA_CONFIG_PATH"] = str(programs / "alsa.conf")
    for block in filter(Block.can_run, blocks_of(page)):
        script = script_of(block, tmp_path)
        if "parallel " in script and not shutil.which("parallel"):
            pytest.skip(f"{block.place} needs GNU parallel")
        if "out.mp4" in re.findall(r"-o (\S+)", script):
            (tmp_path / "out.mp4").unlink(missing_ok=True)
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=os.environ | added,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        assert result.returncode == 0, f"{block.place}:\n{script}\n{result.stderr.decode(errors='replace')}"


for_other_machines = [block for page in PAGES for block in blocks_of(page) if not block.can_run()]


@pytest.mark.parametrize("block", for_other_machines, ids=lambda block: block.place)
def test_examples_for_other_machines(block):
    assert block.needs in ("camera", "cluster", "gpu", "root")
    pytest.skip(f"{block.place} needs: {block.needs}")


def test_the_examples_are_found(tmp_path):
    scripts = [script_of(block, tmp_path) for page in PAGES for block in blocks_of(page)]
    for start, least in (("framefuse run example.ini", 5), ("framefuse explain", 30), ("build/framefuse run", 1)):
        assert sum(script.startswith(start) for script in scripts) >= least


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_and_the_scripts_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path
    for path in re.findall(r"(?<![\w/.])(?:scripts|tests|packaging)/[\w/.-]*\w", text):
        assert (REPOSITORY / path).exists(), path


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_librarys_examples_are_those_that_the_consumer_compiles():
    compiled = "".join(path.read_text() for path in (REPOSITORY / "tests" / "consumer").glob("*pp"))
    examples = [block for block in blocks_of(REPOSITORY / "docs" / "library.md") if block.language == "cpp"]
    assert examples
    assert [block.place for block in examples if block.text not in compiled] == []
    installed = next(block for block in blocks_of(REPOSITORY / "docs" / "library.md") if block.language == "cmake")
    built = (REPOSITORY / "tests" / "consumer" / "CMakeLists.txt").read_text()
    assert set(installed.text.splitlines()) <= set(built.splitlines())


def test_the_troubleshooting_page_quotes_real_messages():
    folders = ("app", "cmake", "config", "io", "kernels", "pipeline", "scripts")
    files = [path for folder in folders for path in (REPOSITORY / folder).rglob("*") if path.is_file()]
    sources = re.sub(r'"\s+"', "", "".join(path.read_text(errors="replace") for path in files))
    messages = re.findall(r"^\| `(.*?)` \|", (REPOSITORY / "docs" / "troubleshooting.md").read_text(), re.MULTILINE)
    assert len(messages) > 20
    assert [
        text for text in messages if not re.search(".{1,30}".join(map(re.escape, text.split("..."))), sources)
    ] == []
