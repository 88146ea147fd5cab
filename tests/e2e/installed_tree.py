"""What `cmake --install` and CPack deliver. `scripts/test package` runs this with FRAMEFUSE in a prefix, and with
FRAMEFUSE_BUILD as the build that it came from."""

import gzip
import os
import pty
import re
import select
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from media_kit import make, pattern
from preview_kit import Preview


def output(*command, **options) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False, **options)
    assert result.returncode == 0, result.stdout.decode()
    return result.stdout.decode()


@pytest.fixture
def prefix(framefuse) -> Path:
    return framefuse.program.parents[1]


def test_a_moved_tree_filters_with_its_own_presets(framefuse, prefix, repository, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved here", symlinks=True)
    (tmp_path / "link").symlink_to(moved / "bin" / "framefuse")
    assert f"from {moved}/share/framefuse:" in output(tmp_path / "link", "presets")
    output(repository / "tests" / "package" / "check-program", moved / "bin" / "framefuse", framefuse.backend)


def test_the_cluster_scripts_are_installed(prefix, repository):
    installed = prefix / "share" / "framefuse" / "cluster"
    assert sorted(os.listdir(installed)) == sorted(os.listdir(repository / "cluster"))
    assert os.access(installed / "submit", os.X_OK)


def test_a_program_without_its_presets_says_where_they_belong(framefuse, tmp_path):
    (tmp_path / "bin").mkdir()
    framefuse.program = shutil.copy(framefuse.program, tmp_path / "bin")
    assert f"presets are missing from {tmp_path}/share/framefuse" in framefuse("run", "enhance", status=2).stderr


def test_the_preview_never_saves_over_an_installed_preset(framefuse, prefix, tmp_path):
    make(tmp_path / "in.y4m", pattern(seconds=0.2))
    preset = prefix / "share" / "framefuse" / "enhance.ini"
    text = preset.read_text()
    (tmp_path / "link.ini").symlink_to(preset)
    for name, status in ((preset, 400), ("link.ini", 400), ("enhance", 200)):
        preview = Preview(framefuse, name, "-i", "in.y4m")
        preview.set("equalize", "strength", 0.2)
        assert ("installed preset" in preview.post("save", status=status)) == (status == 400)
        assert preset.read_text() == text
    assert (tmp_path / "enhance.ini").read_text() == text.replace("0.6", "0.2")


def test_the_manual_page_is_well_formed_and_has_every_command_flag_and_preset(framefuse, prefix):
    page = gzip.decompress((prefix / "share" / "man" / "man1" / "framefuse.1.gz").read_bytes())
    assert output("mandoc", "-T", "lint", "-W", "warning", input=page) == ""
    text = re.sub(".\b", "", output("mandoc", "-T", "ascii", input=page))
    commands = re.findall(r"^  ([a-z]+)  ", framefuse("--help").stdout, re.MULTILINE)
    assert {"run", "presets"} < set(commands)
    for command in commands:
        assert f"framefuse {command}\n" in text
        assert set(re.findall(r"--\w[\w-]*", framefuse(command, "--help").stdout)) <= set(re.findall(r"--[\w-]+", text))
    assert {path.stem for path in (prefix / "share" / "framefuse").rglob("*.[ic][nu]*")} <= set(text.split())


COMPLETIONS = {
    "expl": "explain",
    "run enh": "run enhance",
    "run my": "run my look.ini",
    "run --prev": "run --preview",
    "run --backend cu": "run --backend cuda",
    "run -f vig": "run -f vignette",
    "run -f 'vig": "run -f vignette",
    "run -y -i hol": "run -y -i holiday.mp4",
    "run --frames hol": "run --frames hol",
    "batch enhance -o out --ext": "batch enhance -o out --extension",
    "batch -o out hol": "batch -o out holiday.mp4",
    "join -o out.mp4 hol": "join -o out.mp4 holiday.mp4",
    "run --sha": "run --shard",
    "filters tonem": "filters tonemap",
}


@pytest.fixture
def shell_options(prefix, tmp_path) -> dict:
    (tmp_path / "holiday.mp4").touch()
    (tmp_path / "my look.ini").touch()
    path = f"{prefix}/bin:{os.environ['PATH']}"
    return {
        "cwd": tmp_path,
        "env": {"PATH": path, "HOME": tmp_path, "TERM": "vt100", "XDG_DATA_DIRS": prefix / "share"},
    }


@pytest.mark.parametrize(
    ("shell", "set_up"),
    [
        ("bash --norc", ". /usr/share/bash-completion/bash_completion"),
        ("zsh -f", "fpath=($XDG_DATA_DIRS/zsh/*/ $fpath); autoload compinit; compinit -u; bindkey -e"),
    ],
)
def test_the_tab_key_completes(shell, set_up, shell_options):
    terminal, its_end = pty.openpty()
    streams = {"stdin": its_end, "stdout": its_end, "stderr": its_end}

    def printed(keys: str) -> str:
        """Types a command, and gives what it would get as arguments. Ctrl-A goes to the start of the line."""
        os.write(terminal, f"{keys}\x01show \n".encode())
        text = ""
        while not (found := re.search(r"<(.*)> done.*ready", text, re.DOTALL)):
            assert select.select([terminal], [], [], 60)[0], text
            text += os.read(terminal, 4096).decode()
        return found[1].rpartition("<")[2]

    with subprocess.Popen(shell.split(), start_new_session=True, **streams, **shell_options) as process:
        try:
            os.write(terminal, f'{set_up}; show() {{ echo "<$*>" d\\one; }}; PS1=re\\ady; show\n'.encode())
            text = b""
            while b"ready" not in text:
                assert select.select([terminal], [], [], 60)[0], text
                text += os.read(terminal, 4096)
            found = {typed: printed(f"framefuse {typed}\t").removeprefix("framefuse ") for typed in COMPLETIONS}
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)
    assert found == COMPLETIONS


def test_fish_completes(shell_options):
    for typed, whole in COMPLETIONS.items():
        lines = output("fish", "-c", "complete -C $argv[1]", f"framefuse {typed}", **shell_options).splitlines()
        before, _, last = typed.rpartition(" ")
        assert f"{before} {lines[0].split(chr(9))[0] if lines else last}".strip() == whole


@pytest.fixture
def unit(prefix) -> Path:
    return prefix / "share" / "systemd" / "user" / "framefuse-camera.service"


def test_systemd_accepts_the_unit(unit, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    environment = os.environ | {"XDG_RUNTIME_DIR": tmp_path}
    assert output("systemd-analyze", "--user", "--man=no", "verify", unit, env=environment) == ""


def test_the_units_commands_copy_the_preset_once_and_open_its_camera(framefuse, unit, tmp_path):
    copy, start = (shlex.split(line.replace("$$", "$")) for line in re.findall(r"ExecStart\w*=(.*)", unit.read_text()))
    output(*copy, cwd=tmp_path)
    ini = tmp_path / "webcam.ini"
    ini.write_text(ini.read_text().replace("/dev/video0", "/dev/v4l/by-id/no-such-camera"))
    output(*copy, cwd=tmp_path)
    assert start[0] == str(framefuse.program)
    assert "no-such-camera" in framefuse(*start[1:], "-o", "null", status=1).stderr


def test_the_deb_needs_ffmpeg_and_no_cuda(tmp_path):
    if os.environ.get("FRAMEFUSE_FFMPEG_PREFIX"):
        pytest.skip("a .deb takes the system's FFmpeg")
    output("cpack", "--config", f"{os.environ['FRAMEFUSE_BUILD']}/CPackConfig.cmake", "-B", tmp_path)
    (deb,) = tmp_path.glob("*.deb")
    needs = output("dpkg-deb", "--field", deb, "Depends", "Recommends")
    assert "libavcodec" in needs
    assert "g++" in needs
    assert not re.search("cuda|nv", needs)
    output("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert "enhance" in output(tmp_path / "root/usr/bin/framefuse", "presets")
    assert (tmp_path / "root/usr/share/zsh/vendor-completions/_framefuse").exists()
    assert '="/usr/bin/framefuse"' in (tmp_path / "root/usr/share/systemd/user/framefuse-camera.service").read_text()


def test_fetchcontent_leaves_the_parent_as_it_was(repository, tmp_path):
    """Only configures: scripts/test-install builds it too."""
    options = [f"-DFETCHCONTENT_SOURCE_DIR_FRAMEFUSE={repository}", "-DFRAMEFUSE_URL=unused", "-G", "Ninja"]
    output("cmake", "-S", repository / "tests" / "package" / "fetcher", "-B", tmp_path, *options)
    commands = output("ninja", "-C", tmp_path, "-t", "commands").splitlines()
    (own,) = (line for line in commands if line.endswith("fetcher/main.cpp"))
    assert not re.search(r" -[OWD]", own)
    assert " -O2 " in next(line for line in commands if line.endswith("routines.cpp"))
    assert not any("-Werror" in line or "command_line.cpp" in line for line in commands)
    output("cmake", "--install", tmp_path, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
