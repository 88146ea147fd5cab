"""Makes docs/images/preview.png with build/framefuse and headless Chromium.

python tests/pictures/preview.py
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
from scene import scene

REPOSITORY = Path(__file__).resolve().parents[2]
sys.path.append(str(REPOSITORY / "tests" / "e2e"))

from conftest import Framefuse  # noqa: E402
from media_kit import ffmpeg, make  # noqa: E402
from preview_kit import Preview, open_chromium  # noqa: E402

LOOK = f"""
[filter.adjust]
contrast = 1.1
[filter.blur]
enabled = no
[filter.neon]
type = kernel
file = {REPOSITORY}/config/kernels/edge-glow.cu
background = 0.35
"""


def main(framefuse: Framefuse, folder: Path) -> None:
    cv2.imwrite(str(folder / "scene.png"), scene(896, 504))
    clip = make(
        folder / "scene.mp4", "-loop 1 -r 30 -i", folder / "scene.png", "-t 20 -pix_fmt yuv420p -preset ultrafast"
    )
    (folder / "look.ini").write_text(LOOK)
    preview = Preview(framefuse, "look.ini", "-i", clip)
    preview.set("neon", "gain", 4)
    with open_chromium(1288, 704) as chromium:
        chromium.get(preview.address)
        time.sleep(6)
        chromium.save_screenshot(folder / "page.png")
    to_palette = "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=sierra2_4a"
    ffmpeg("-i", folder / "page.png", to_palette, REPOSITORY / "docs" / "images" / "preview.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        runner = Framefuse(Path(scratch), Path(scratch))
        try:
            main(runner, Path(scratch))
        finally:
            runner.kill_started()
