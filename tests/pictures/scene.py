"""Paints a lake at sunset with balloons: smooth gradients, fine detail, hard edges and every hue.

    python tests/pictures/scene.py OUT.png [WIDTH HEIGHT [SECONDS]]

The same arguments give the same picture. The balloons and the water move with SECONDS.
"""

import sys
from functools import cache

import cv2
import numpy as np

HORIZON = 0.60
SUN = (1.22, 0.40)


def rgb(code: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(code), np.uint8).astype(np.float32) / 255


def ramp(value: np.ndarray, stops: dict[float, str]) -> np.ndarray:
    colours = np.array([rgb(code) for code in stops.values()])
    return np.stack([np.interp(value, list(stops), channel) for channel in colours.T], -1).astype(np.float32)


def smoothstep(low, high, value):
    t = np.clip((value - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


@cache
def lattice(seed: int) -> np.ndarray:
    return np.random.RandomState(seed).uniform(-1, 1, (128, 128)).astype(np.float32)


def noise(x, y, seed: int, octaves=5) -> np.ndarray:
    """Fractal noise from about -1 to 1, with features one unit across."""
    x, y = (np.array(a, np.float32) for a in np.broadcast_arrays(x, y))
    return sum(
        0.55**n * cv2.remap(lattice(seed + n), x * 2**n, y * 2**n, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
        for n in range(octaves)
    )


class Canvas:
    """`y` runs from 0 at the top to 1, and `x` from 0 to 16/9."""

    def __init__(self, width: int, height: int):
        self.y, self.x = np.mgrid[:height, :width].astype(np.float32)
        self.x *= 16 / 9 / width
        self.y /= height
        self.pixels = np.zeros((height, width, 3), np.float32)

    def paint(self, colour, cover) -> None:
        self.pixels += (colour - self.pixels) * np.asarray(cover, np.float32)[..., None]


def paint_sky(c: Canvas) -> None:
    c.paint(ramp(c.y, {0: "1d4596", 0.2: "4f86cf", 0.34: "c7a9c4", 0.46: "ffb069", 0.6: "ff7d45"}), 1)
    from_sun = np.hypot(c.x - SUN[0], c.y - SUN[1])
    c.paint(rgb("ffe2a0"), 0.9 * np.exp(-from_sun * 6))
    c.paint(rgb("fffdf0"), smoothstep(0.04, 0.03, from_sun))
    depth = 1 / (0.72 - np.minimum(c.y, HORIZON))
    cloud, lower = (noise((c.x - 0.9) * depth * 1.3 + 20, depth * 4 + step, 1, 6) for step in (0, 0.15))
    colour = ramp(0.5 + 1.1 * (cloud - lower), {0: "6a5f96", 0.5: "f0a6a0", 1: "fff0d2"})
    c.paint(colour, 0.9 * smoothstep(0.1, 0.8, cloud) * smoothstep(0.5, 0.3, c.y))


def paint_land(c: Canvas) -> None:
    valley = smoothstep(0, 0.75, np.abs(c.x[:1] - SUN[0]))
    for seed, height, colour, snow in ((11, 0.27, "6f6398", 0.9), (23, 0.15, "3f4f78", 0), (37, 0.06, "22503f", 0)):
        ridge = HORIZON - height * (0.5 + 0.55 * valley - 0.3 * np.abs(noise(c.x[:1] * 3.5, 0, seed, 7)))
        rock, beside = (noise(c.x * 11 + step + c.y * 4, c.y * 10, seed + 50, 6) for step in (0, 0.06))
        snowy = snow * smoothstep(0.44, 0.40, c.y + 0.05 * rock)[..., None]
        ground = rgb(colour) + (rgb("f4dfe6") - rgb(colour)) * snowy
        ground = ground * (1 + (rock - beside)[..., None] * np.float32([0.9, 0.65, 0.35]))
        haze = (1.8 * height * smoothstep(0.4, HORIZON, c.y))[..., None]
        c.paint(ground + (rgb("f7a878") - ground) * haze, c.y > ridge)
    random = np.random.RandomState(3)
    for place in np.concatenate([random.uniform(0, 0.75, 90), random.uniform(1.5, 1.8, 40)]):
        tall = random.uniform(0.03, 0.06) + 0.16 * max(0.35 - place, place - 1.55, 0)
        down = (c.y[:, :1] - HORIZON + tall) / tall
        tree = np.abs(c.x[:1] - place) < tall * 0.2 * down * (0.6 + 0.6 * (down * 9 % 1))
        c.pixels[tree & (down < 1)] = rgb("15382a") * random.uniform(0.5, 1.5)


def paint_balloon(c: Canvas, centre_x: float, centre_y: float, radius: float, colours: list[str]) -> None:
    x, y = (c.x[:1] - centre_x) / radius, (c.y[:, :1] - centre_y) / radius
    half = np.where(y < 0.45, np.sqrt(np.maximum(1 - y * y, 1e-6)), np.interp(y, [0.45, 0.8, 1.35], [0.89, 0.66, 0.17]))
    across = np.clip(x / half, -1, 1)
    gore = (np.arcsin(across) / np.pi + 0.5) * 9
    cloth = np.array([rgb(code) for code in colours])[gore.astype(int) % len(colours)]
    light = (0.8 + 0.3 * across - 0.14 * y) * (0.82 + 0.22 * np.abs(np.sin(gore * np.pi)) ** 0.5)
    c.paint(cloth * light[..., None], (np.abs(x) < half) & (y > -1) & (y < 1.35))
    c.paint(rgb("33241c"), (np.abs(np.abs(x) - 0.12) < 0.012) & (y > 1.35) & (y < 1.55))
    c.paint(rgb("6b4423"), (np.abs(x) < 0.13) & (y > 1.52) & (y < 1.72))


def paint_lake(c: Canvas, seconds: float) -> None:
    below = np.maximum(c.y - HORIZON, 0)
    depth = 1 / (below + 0.06)
    ripple = noise((c.x - 0.9) * depth * 2.2 + 40, depth * 16 + seconds * 1.5, 71, 3)
    height, width = c.y.shape
    columns = (c.x + 0.03 * below * ripple) * width * 9 / 16
    rows = (HORIZON - below * (1 + 0.16 * ripple)) * height - 1
    mirrored = cv2.remap(c.pixels, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    water = mirrored + (rgb("0d4f6b") - mirrored) * (0.2 + below * (1 + 0.5 * ripple))[..., None]
    c.paint(water, c.y > HORIZON)


def paint_meadow(c: Canvas) -> None:
    random = np.random.RandomState(5)
    scale = np.array([c.y.shape[1] * 9 / 16, c.y.shape[0]])
    c.paint(rgb("16301a"), c.y > 0.84 + 0.16 * c.x**2)
    for number in range(2600):
        x = random.uniform(0, 1.25)
        foot = np.array([x, 0.84 + 0.16 * x * x + random.uniform(0, 0.22)])
        tip = foot + np.array([random.normal(0.005, 0.012), -random.uniform(0.03, 0.08)])
        ends = [tuple((point * scale).astype(int).tolist()) for point in (foot, tip)]
        green = rgb("3f7a2a") * random.uniform(0.4, 1.5) + np.float32([random.uniform(0, 0.15), 0, 0])
        cv2.line(c.pixels, *ends, green.tolist(), max(1, round(scale[1] / 500)))
        if number > 1500 and number % 7 == 0:
            size = scale[1] * random.uniform(0.004, 0.008)
            petal = rgb(random.choice(["e8302a", "ffd23a", "f6f1ea", "c65bd6"]))
            for turn in np.arange(5) * 2 * np.pi / 5 + number:
                place = (round(ends[1][0] + size * np.cos(turn)), round(ends[1][1] + 0.7 * size * np.sin(turn)))
                cv2.circle(c.pixels, place, round(size * 0.7), (petal * random.uniform(0.75, 1)).tolist(), -1)
            cv2.circle(c.pixels, ends[1], round(size * 0.45), rgb("5a3a10").tolist(), -1)


@cache
def backdrop(width: int, height: int) -> np.ndarray:
    c = Canvas(width, height)
    paint_sky(c)
    paint_land(c)
    return c.pixels


def scene(width=960, height=540, seconds=0.0) -> np.ndarray:
    """8-bit BGR, as cv2.imwrite takes it."""
    c = Canvas(2 * width, 2 * height)  # Shrinking it smooths the edges.
    c.pixels = backdrop(2 * width, 2 * height).copy()
    rainbow = ["e8302a", "ff9420", "ffdf3a", "35b558", "1e8fe0", "8a48c8"]
    paint_balloon(c, 1.52 - 0.04 * seconds, 0.2 - 0.01 * seconds, 0.055, ["19b5b0", "fff4e0"])
    paint_balloon(c, 0.95 + 0.03 * seconds, 0.33 - 0.02 * seconds, 0.032, ["e0307a", "ffd23a"])
    paint_balloon(c, 0.56 + 0.09 * seconds, 0.24 - 0.01 * seconds, 0.15, rainbow)
    paint_lake(c, seconds)
    paint_meadow(c)
    small = cv2.resize(np.clip(c.pixels, 0, 1), (width, height), interpolation=cv2.INTER_AREA)
    return np.rint(small[..., ::-1] * 255).astype(np.uint8)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4, 5):
        sys.exit(__doc__)
    if not cv2.imwrite(sys.argv[1], scene(*map(int, sys.argv[2:4]), *map(float, sys.argv[4:]))):
        sys.exit(f"cannot write {sys.argv[1]}")
