"""Makes the README's picture with build/framefuse.

python tests/pictures/readme.py
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from filters import REPOSITORY, as_bytes, filtered
from scene import scene


def labelled(picture: np.ndarray, text: str) -> np.ndarray:
    panel = np.pad(as_bytes(picture), [(0, 34), (3, 3), (0, 0)], constant_values=255)
    cv2.putText(panel, text, (6, panel.shape[0] - 11), cv2.FONT_HERSHEY_DUPLEX, 0.6, (40, 40, 40), 1, cv2.LINE_AA)
    return panel


def main(folder: Path) -> None:
    hazy = 70 + 0.45 * scene(448, 252, 0.0).astype(float)
    clear = "levels black=0.28 white=0.72"
    panels = [
        labelled(hazy, "before"),
        labelled(filtered(folder, [hazy], clear), "after levels"),
        labelled(filtered(folder, [hazy], f"{clear} + kernel file=crt"), "and the example kernel crt"),
    ]
    assert cv2.imwrite(
        str(REPOSITORY / "docs" / "images" / "readme.jpg"), np.hstack(panels), [cv2.IMWRITE_JPEG_QUALITY, 85]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
