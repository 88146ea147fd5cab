"""The example that docs/filters.md shows for each filter, and for the keys that limit one."""

from typing import NamedTuple


class Example(NamedTuple):
    filters: str  # As for -f, with " + " between two.
    source: str = "lake"  # One of the inputs of filters.py.


EXAMPLES = {
    "adjust": Example("adjust contrast=1.3 saturation=1.8", "hazy"),
    "bilateral": Example("bilateral sigma=3 range=0.15"),
    "blur": Example("blur sigma=3"),
    "box_blur": Example("box_blur radius=4"),
    "chroma_key": Example("chroma_key image=lake.png", "green"),
    "clahe": Example("clahe clip=3", "hazy"),
    "colorspace": Example("colorspace from_primaries=bt2020 primaries=bt709"),
    "convolve": Example("convolve matrix=-2 -1 0 | -1 1 1 | 0 1 2"),
    "crop": Example("crop x=50 y=8 width=180 height=120"),
    "curves": Example("curves all=0/0 0.3/0.2 0.7/0.8 1/1 blue=0/0.15 1/0.85"),
    "deband": Example("deband threshold=14 radius=10", "banded"),
    "deinterlace": Example("deinterlace order=top", "combed"),
    "denoise": Example("denoise spatial=10 temporal=10", "noisy"),
    "edges": Example("edges"),
    "equalize": Example("equalize", "hazy"),
    "flip": Example("flip"),
    "grayscale": Example("grayscale"),
    "invert": Example("invert"),
    "kernel": Example("kernel code=return {p.b, p.g, p.r, p.a};"),
    "levels": Example("levels black=0.28 white=0.72", "hazy"),
    "lut": Example("lut file=teal-orange.cube"),
    "median": Example("median", "specked"),
    "overlay": Example("overlay file=logo.png anchor=bottom_right x=12 y=12 width=150"),
    "pad": Example("scale width=240 + pad width=320 height=180 color=#203040"),
    "pixelate": Example("pixelate size=8"),
    "rotate": Example("rotate angle=10"),
    "scale": Example("scale width=160 height=160 mode=fill"),
    "sharpen": Example("sharpen amount=2", "soft"),
    "threshold": Example("threshold level=0.55 softness=0.05"),
    "tonemap": Example("colorspace from_transfer=pq + tonemap", "pq"),
    "vignette": Example("vignette amount=0.8"),
    "white_balance": Example("white_balance temperature=4000", "warm"),
    "scope": Example("grayscale region=20% 0 26% 54% shape=ellipse feather=20 outside=yes"),
}
