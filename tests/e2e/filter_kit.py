"""Sends exact samples through filters, as PNG or Y4M files, and holds the standards' arithmetic in float64.

A picture is a list of planes: R G B from 0 to 1, or Y from 0 to 1 with U and V from -0.5 to 0.5.
"""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest

Picture = list[np.ndarray]
BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
PATCH = 8


def yuv_matrix(weights=BT601) -> np.ndarray:
    red, blue = weights
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])


def write_png(path: Path, picture, depth=8) -> Path:
    codes = np.rint(np.dstack(picture) * (2**depth - 1)).astype(f"u{depth // 8}")
    assert cv2.imwrite(str(path), codes[..., [2, 1, 0, 3][: len(picture)]] if len(picture) > 1 else codes)
    return path


def read_png(path: Path) -> Picture:
    codes = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    order = [2, 1, 0, 3][: codes.shape[2]] if codes.shape[2] > 1 else [0]
    return [codes[..., channel] / np.iinfo(codes.dtype).max for channel in order]


@dataclass(frozen=True)
class Format:
    """RGB, or limited-range BT.601 4:2:0. Either plays at 25 frames a second."""

    is_yuv: bool
    depth: int

    def __str__(self):
        return f"{'yuv420' if self.is_yuv else 'rgb'}-{self.depth}"

    @property
    def code(self) -> float:
        """One step of luma or of RGB."""
        return 1 / (219 << self.depth - 8 if self.is_yuv else 2**self.depth - 1)

    def spacing(self, plane: int) -> int:
        return 2 if self.is_yuv and plane > 0 else 1

    def centres(self, plane=0, width=48, height=32) -> tuple[np.ndarray, np.ndarray]:
        """x and y of a plane's samples, in pixels from the picture's corner."""
        spacing = self.spacing(plane)
        y, x = (np.mgrid[:height:spacing, :width:spacing]) + spacing / 2
        return x - self.leftward(plane) * spacing, y

    def leftward(self, plane: int) -> float:
        """Of a sample, from the middle of its pixels. Only 8-bit Y4M can say that chroma is centred."""
        return 0.25 if self.spacing(plane) == 2 and self.depth > 8 else 0

    def codes(self, plane: int) -> tuple[int, int]:
        """The code of zero, and how many make one."""
        if not self.is_yuv:
            return 0, 2**self.depth - 1
        return tuple(code << self.depth - 8 for code in ((128, 224) if plane else (16, 219)))

    def stored(self, picture: Picture) -> Picture:
        """Rounded and clipped as a file holds it."""
        return [
            (np.clip(np.rint(plane * span + zero), 0, 2**self.depth - 1) - zero) / span
            for plane, (zero, span) in zip(picture, map(self.codes, range(4)), strict=False)
        ]

    def colours(self, rgb: np.ndarray) -> np.ndarray:
        """The last axis, from R G B to this format's channels."""
        return rgb @ yuv_matrix().T if self.is_yuv else np.asarray(rgb, float)

    def rgb(self, colours: np.ndarray) -> np.ndarray:
        return colours @ np.linalg.inv(yuv_matrix()).T if self.is_yuv else colours

    def picture(self, rgb: np.ndarray) -> Picture:
        planes = np.moveaxis(self.colours(rgb), -1, 0)
        return self.stored([block_means(plane, self.spacing(index)) for index, plane in enumerate(planes)])

    def noise(self, width=48, height=32, seed=0) -> Picture:
        """Every sample is independent, and leaves room for overshoot."""
        random = np.random.default_rng(seed)
        sides = [(height // self.spacing(plane), width // self.spacing(plane)) for plane in range(3)]
        return self.stored([random.uniform(0.3, 0.7, side) - (self.spacing(i) - 1) / 2 for i, side in enumerate(sides)])

    def write(self, folder: Path, frames: list[Picture], tags="") -> Path:
        """`tags` override those of the Y4M header, such as It or A2:1."""
        if not self.is_yuv:
            for number, picture in enumerate(frames):
                write_png(folder / f"in-{number}.png", picture, self.depth)
            return folder / "in-%d.png"
        height, width = frames[0][0].shape
        layout = "420jpeg" if self.depth == 8 else f"420p{self.depth}"
        data = f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 C{layout} {tags}".strip().encode() + b"\n"
        for picture in frames:
            data += b"FRAME\n"
            for index, plane in enumerate(picture):
                zero, span = self.codes(index)
                data += np.rint(plane * span + zero).astype("u1" if self.depth == 8 else "<u2").tobytes()
        (folder / "in.y4m").write_bytes(data)
        return folder / "in.y4m"

    def run(self, framefuse, frames: list[Picture], *filters, tags="", more=()) -> list[Picture]:
        folder = Path(tempfile.mkdtemp(dir=framefuse.folder))
        output = folder / ("out.y4m" if self.is_yuv else "out-%03d.png")
        framefuse("run", "-i", self.write(folder, frames, tags), "-o", output, *flags(*filters), *more)
        return read_y4m(output) if self.is_yuv else [read_png(path) for path in sorted(folder.glob("out-*.png"))]

    def apply(self, framefuse, picture: Picture, *filters, **options) -> Picture:
        (result,) = self.run(framefuse, [picture], *filters, **options)
        return result

    def assert_equal(self, found: Picture, wanted: Picture, slack=3e-6) -> None:
        """Within the rounding to codes, and `slack`, which by default is that of floats."""
        assert [plane.shape for plane in found] == [plane.shape for plane in wanted]
        errors = [np.abs(one - other).max() for one, other in zip(found, wanted, strict=True)]
        assert max(errors) <= self.code / 2 + slack, f"errors in codes: {np.array(errors) / self.code}"


RGB8, RGB16, YUV8, YUV16 = FORMATS = [Format(is_yuv, depth) for is_yuv in (False, True) for depth in (8, 16)]
every_format = pytest.mark.parametrize("form", FORMATS, ids=str)


def flags(*filters: str) -> list[str]:
    return [word for text in filters for word in ("-f", text)]


def read_y4m(path: Path) -> list[Picture]:
    header, _, data = path.read_bytes().partition(b"\n")
    width, height, depth = re.search(r"W(\d+) H(\d+).* C420(?:p(\d+))?", header.decode()).groups("8")
    form, frames, at = Format(True, int(depth)), [], 0
    while at < len(data):
        at += len(b"FRAME\n")
        frames.append([])
        for plane in range(3):
            shape = [-(-int(side) // form.spacing(plane)) for side in (height, width)]
            codes = np.frombuffer(data, "u1" if form.depth == 8 else "<u2", shape[0] * shape[1], at)
            at += codes.nbytes
            zero, span = form.codes(plane)
            frames[-1].append((codes.reshape(shape).astype(float) - zero) / span)
    return frames


def block_means(plane: np.ndarray, side: int) -> np.ndarray:
    return plane.reshape(plane.shape[0] // side, side, -1, side).mean(axis=(1, 3))


def swatches(count=192) -> np.ndarray:
    """Rows of R G B: grays, the cube's corners, and random colours."""
    corners = np.array(np.meshgrid(*[[0, 1]] * 3)).reshape(3, -1).T
    grays = np.linspace(0, 1, 16)[:, None].repeat(3, 1)
    return np.vstack([grays, corners, np.random.default_rng(3).random((count - 24, 3))])


def patches(colours: np.ndarray) -> np.ndarray:
    """Flat squares, 16 in a row, at whose centres the way of interpolating chroma does not matter."""
    return colours.reshape(-1, 16, colours.shape[-1]).repeat(PATCH, 0).repeat(PATCH, 1)


def patch_colours(picture: Picture) -> np.ndarray:
    steps = [plane.shape[1] // 16 for plane in picture]
    return np.stack([p[s // 2 :: s, s // 2 :: s].ravel() for p, s in zip(picture, steps, strict=True)], -1)


def assert_maps_colours(framefuse, form: Format, text: str, oracle, slack=3e-6, colours=None) -> None:
    """`oracle` takes rows of R G B to those that the filter should give."""
    picture = form.picture(patches(swatches() if colours is None else colours))
    wanted = form.colours(np.clip(oracle(form.rgb(patch_colours(picture))), 0, 1))
    form.assert_equal([patch_colours(form.apply(framefuse, picture, text))], [wanted], slack)


def with_noise(form, frames, sigma=4 / 255):
    random = np.random.default_rng(5)
    return [form.stored([plane + random.normal(0, sigma, plane.shape) for plane in frame]) for frame in frames]


def woven(fields, order: str):
    frames = [[plane.copy() for plane in picture] for picture in fields[::2]]
    later = np.s_[1::2] if order == "t" else np.s_[::2]
    for frame, second in zip(frames, fields[1::2], strict=True):
        for plane, other in zip(frame, second, strict=True):
            plane[later] = other[later]
    return frames


def smoothstep(value):
    t = np.clip(value, 0, 1)
    return t * t * (3 - 2 * t)


def psnr(found, wanted) -> float:
    return -10 * np.log10(np.mean((np.asarray(found) - wanted) ** 2) + 1e-12)


def assert_refused(framefuse, filters: list[str], cause: str) -> None:
    """On a picture of 48 x 32."""
    source = YUV8.write(framefuse.folder, [YUV8.noise()])
    assert cause in framefuse("run", "-i", source, "-o", "refused.y4m", *flags(*filters), status=2).stderr
    assert not list(framefuse.folder.glob("*refused*"))
