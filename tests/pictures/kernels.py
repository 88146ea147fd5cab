"""Makes the pictures of docs/kernels.md, and the example logo, with build/framefuse.

python tests/pictures/kernels.py
"""

import re
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from scene import scene

REPOSITORY = Path(__file__).resolve().parents[2]
KERNELS = REPOSITORY / "config" / "kernels"
WIDTH, HEIGHT = 480, 270


def logo() -> np.ndarray:
    cover = np.zeros((256, 1024), np.uint8)
    cv2.rectangle(cover, (12, 12), (1011, 243), 255, 14)
    cv2.putText(cover, "framefuse", (70, 185), cv2.FONT_HERSHEY_DUPLEX, 5.5, 255, 16)
    alpha = cv2.resize(cover, (256, 64), interpolation=cv2.INTER_AREA)
    return np.dstack([np.full_like(alpha, 255)] * 3 + [alpha])


def illustrate(name: str, kernel: str, folder: Path, frames=1) -> None:
    """Writes docs/images/kernel-NAME.jpg: the last of `frames` frames, of a scene that moves fast."""
    for number in range(frames):
        cv2.imwrite(str(folder / f"{name}-{number}.png"), scene(WIDTH, HEIGHT, (number + 1 - frames) / 3))
    files = ["-i", folder / f"{name}-%d.png", "-o", folder / f"out-{name}-%d.png"]
    subprocess.run([REPOSITORY / "build" / "framefuse", "run", "-q", *files, "-f", f"kernel {kernel}"], check=True)
    last = max(folder.glob(f"out-{name}-*.png"), key=lambda path: (len(path.name), path.name))
    picture = REPOSITORY / "docs" / "images" / f"kernel-{name}.jpg"
    assert cv2.imwrite(str(picture), cv2.imread(str(last)), [cv2.IMWRITE_JPEG_QUALITY, 80])


def main(folder: Path) -> None:
    assert cv2.imwrite(str(KERNELS / "logo.png"), logo())
    illustrate("none", "code=return p;", folder)
    tutorial = (REPOSITORY / "docs" / "kernels.md").read_text()
    for code, name in re.findall(r"```cpp\n(// (\w+)\.cu\n.*?)```", tutorial, re.DOTALL):
        (folder / "step.cu").write_text(code)
        illustrate(name, f"file={folder}/step.cu", folder)
    for path in sorted(KERNELS.glob("*.cu")):
        keys = f"logo={KERNELS}/logo.png size=0.3" if path.stem == "watermark" else ""
        illustrate(path.stem, f"file={path} {keys}", folder, frames=9 if path.stem == "trails" else 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
