"""Makes the before-and-after pictures of docs/filters.md with build/framefuse.

python tests/pictures/filters.py
"""

import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from filter_examples import EXAMPLES, Example
from scene import Canvas, paint_balloon, rgb, scene

REPOSITORY = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 320, 180
RANDOM = np.random.RandomState(1)


def lake(seconds=0.0) -> np.ndarray:
    return scene(WIDTH, HEIGHT, seconds).astype(float)


def combed() -> np.ndarray:
    picture = lake()
    picture[1::2] = lake(0.4)[1::2]
    return picture


def green_screen() -> np.ndarray:
    canvas = Canvas(2 * WIDTH, 2 * HEIGHT)
    canvas.paint(rgb("30b048"), 1 - 0.3 * np.abs(canvas.x - 0.9))
    paint_balloon(canvas, 1.2, 0.4, 0.28, ["e8302a", "fff4e0"])
    return cv2.resize(canvas.pixels, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)[..., ::-1] * 255


def filtered(folder: Path, frames: list[np.ndarray], text: str) -> np.ndarray:
    """The last frame."""
    work = Path(tempfile.mkdtemp(dir=folder))
    for number, frame in enumerate(frames):
        cv2.imwrite(str(work / f"in-{number}.png"), as_bytes(frame))
    files = ["-i", work / "in-%d.png", "-o", work / "out-%03d.png"]
    flags = [word for each in text.split(" + ") for word in ("-f", each)]
    subprocess.run([REPOSITORY / "build" / "framefuse", "run", "-q", *files, *flags], check=True, cwd=folder)
    return cv2.imread(str(max(work.glob("out-*.png"))))


def as_bytes(picture: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(picture), 0, 255).astype(np.uint8)


def inputs(folder: Path) -> dict[str, list[np.ndarray]]:
    plain = lake()
    return {
        "lake": [plain],
        "hazy": [70 + 0.45 * plain],
        "warm": [plain * [0.68, 0.88, 1]],
        "soft": [cv2.GaussianBlur(plain, (0, 0), 0.9)],
        "noisy": [plain + RANDOM.normal(0, 10, plain.shape) for _ in range(10)],
        "specked": [np.where(RANDOM.rand(HEIGHT, WIDTH, 1) < 0.04, 255, plain)],
        "banded": [np.rint(plain / 14) * 14],
        "combed": [combed()],
        "green": [green_screen()],
        "pq": [filtered(folder, [plain], "colorspace primaries=bt2020 transfer=pq")],
    }


def framed(picture: np.ndarray) -> np.ndarray:
    """In the middle of a white panel."""
    down, across = HEIGHT - picture.shape[0], WIDTH + 4 - picture.shape[1]
    margins = [(down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)]
    return np.pad(as_bytes(picture), margins, constant_values=255)


def illustrate(name: str, example: Example, frames: list[np.ndarray], folder: Path) -> None:
    pair = np.hstack([framed(frames[-1]), framed(filtered(folder, frames, example.filters))])
    options = [cv2.IMWRITE_JPEG_QUALITY, 74, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    assert cv2.imwrite(str(REPOSITORY / "docs" / "images" / f"filter-{name}.jpg"), pair, options)


def main(folder: Path) -> None:
    cv2.imwrite(str(folder / "lake.png"), as_bytes(lake()))
    (folder / "logo.png").write_bytes((REPOSITORY / "config" / "kernels" / "logo.png").read_bytes())
    (folder / "teal-orange.cube").write_text(
        "LUT_3D_SIZE 2\n0 .1 .14\n1 .35 .05\n.1 .7 .6\n1 .8 .3\n0 .35 .55\n.8 .4 .4\n.1 .8 .85\n1 .95 .8\n"
    )
    pictures = inputs(folder)
    for name, example in EXAMPLES.items():
        illustrate(name, example, pictures[example.source], folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
