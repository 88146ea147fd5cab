"""Each filter as framefuse, libavfilter and OpenCV do it: from the planes of one yuv420p frame to those of another."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

EDGE = cv2.BORDER_REPLICATE
AS_PQ = "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084:range=tv,"


class Frame:
    """Planes that lie together, as OpenCV's I420 conversions need them."""

    def __init__(self, width, height):
        self.whole = np.empty((height * 3 // 2, width), np.uint8)
        self.planes = [self.whole[:height], *self.whole[height:].reshape(2, height // 2, width // 2)]


@dataclass
class Case:
    """`graphs` and `calls` are the ways that a peer has; the fastest counts."""

    name: str
    filters: list
    graphs: list
    calls: list = ()
    size: tuple = None
    format: str = "yuv420p"


def planes(luma, chroma=None):
    """A call from one for luma and one for chroma, each of a source and a target."""

    def call(source, target):
        for each, a, b in zip((luma, chroma or luma, chroma or luma), source.planes, target.planes, strict=True):
            each(a, b)

    return call


def copy(a, b):
    np.copyto(b, a)


def neutral(_, b):
    b.fill(128)


def table(curve):
    entries = np.clip(np.rint(curve(np.arange(256.0))), 0, 255).astype(np.uint8)
    return lambda a, b: cv2.LUT(a, entries, b)


def affine(gain, lift):
    return lambda a, b: cv2.convertScaleAbs(a, b, gain, lift)


def gaussian(sigma):
    return lambda a, b: cv2.GaussianBlur(a, (0, 0), sigma, b, borderType=EDGE)


def resize(method):
    return planes(lambda a, b: cv2.resize(a, b.shape[::-1], b, interpolation=method))


def write_assets():
    """Writes look.cube and logo.pam into the current folder, and returns the logo."""
    steps = [step / 32 for step in range(33)]
    entries = "".join(f"{r**0.9:.5f} {g:.5f} {b**1.1:.5f}\n" for b in steps for g in steps for r in steps)
    Path("look.cube").write_text("LUT_3D_SIZE 33\n" + entries)
    logo = np.random.default_rng(1).integers(0, 256, (270, 480, 4), np.uint8)
    header = b"P7\nWIDTH 480\nHEIGHT 270\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    Path("logo.pam").write_bytes(header + logo.tobytes())
    return logo


def cases(width, height):
    """Both sides must be multiples of 4, and at least 480x270."""
    logo = write_assets()
    rgb = np.empty((height, width, 3), np.uint8)
    slopes = np.empty((2, height, width), np.float32)
    clahe = cv2.createCLAHE(2, (8, 8))
    kernel = np.float32([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
    distance = np.hypot(*np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height)))
    shade = np.uint8(255 - 60 * distance**2)
    small_shade = shade[::2, ::2].copy()
    small_lift = np.uint8(128 - small_shade // 2)
    layers = {}
    for step in (1, 2):
        alpha = np.float32(logo[::step, ::step, 3] / 255)
        layers[width // step] = (logo[::step, ::step, 0].copy(), alpha, 1 - alpha)

    def in_rgb(change):
        def call(source, target):
            cv2.cvtColor(source.whole, cv2.COLOR_YUV2RGB_I420, rgb)
            change(rgb, rgb)
            cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420, target.whole)

        return call

    def sobel(a, b):
        cv2.Sobel(a, cv2.CV_32F, 1, 0, slopes[0], borderType=EDGE)
        cv2.Sobel(a, cv2.CV_32F, 0, 1, slopes[1], borderType=EDGE)
        cv2.convertScaleAbs(cv2.magnitude(*slopes, slopes[0]), b)

    def overlay(a, b):
        top, alpha, rest = layers[a.shape[1]]
        copy(a, b)
        part = b[: top.shape[0], : top.shape[1]]
        cv2.blendLinear(top, part, alpha, rest, part)

    def pad(margin):
        return lambda a, b: cv2.copyMakeBorder(a, margin, 0, margin, 0, cv2.BORDER_CONSTANT, b, 128)

    def pixelate(block):
        def call(a, b):
            means = cv2.resize(a, None, fx=1 / block, fy=1 / block, interpolation=cv2.INTER_AREA)
            cv2.resize(means, b.shape[::-1], b, interpolation=cv2.INTER_NEAREST)

        return call

    def rotate(a, b):
        size = a.shape[::-1]
        cv2.warpAffine(a, cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), -10, 1), size, b)

    def sharpen(a, b):
        cv2.addWeighted(a, 2, gaussian(1)(a, b), -1, 0, b)

    def blur(sigma):
        call = planes(gaussian(sigma), gaussian(sigma / 2))
        return Case(f"blur_{sigma}", [f"blur sigma={sigma}"], [f"gblur=sigma={sigma}"], [call])

    def scale(name, share, method, flag, calls):
        size = (round(width * share / 4) * 4, round(height * share / 4) * 4)
        ours = f"scale width={size[0]} height={size[1]} method={method}"
        return Case(name, [ours], [f"scale={size[0]}:{size[1]}:flags={flag}"], calls, size)

    singles = [
        Case(
            "adjust",
            ["adjust contrast=1.1 saturation=1.2"],
            ["eq=contrast=1.1:saturation=1.2"],
            [
                planes(affine(1.1, -13), affine(1.2, -26)),
                planes(table(lambda v: 1.1 * v - 13), table(lambda v: 1.2 * v - 26)),
            ],
        ),
        Case(
            "adjust_gamma",
            ["adjust gamma=1.2"],
            ["eq=gamma=1.2"],
            [planes(table(lambda v: 255 * (v / 255) ** (1 / 1.2)), copy)],
        ),
        Case(
            "bilateral",
            ["bilateral"],
            ["bilateral=sigmaS=1.5:sigmaR=0.1:planes=7"],
            [
                planes(
                    lambda a, b: cv2.bilateralFilter(a, 7, 22, 1.5, b, EDGE),
                    lambda a, b: cv2.bilateralFilter(a, 5, 22, 0.75, b, EDGE),
                )
            ],
        ),
        blur(2),
        blur(10),
        Case(
            "box_blur",
            ["box_blur"],
            ["avgblur=2", "boxblur=2:1:1:1"],
            [
                planes(
                    lambda a, b: cv2.blur(a, (5, 5), b, borderType=EDGE),
                    lambda a, b: cv2.blur(a, (3, 3), b, borderType=EDGE),
                )
            ],
        ),
        Case("chroma_key", ["chroma_key"], ["chromakey=green:0.15:0.1"]),
        Case("clahe", ["clahe"], [], [planes(clahe.apply, copy)]),
        Case("colorspace", ["colorspace primaries=bt2020"], ["colorspace=iall=bt709:all=bt709:primaries=bt2020"]),
        Case(
            "convolve",
            ["convolve"],
            ["convolution=" + ":".join(["0 -1 0 -1 5 -1 0 -1 0"] * 3)],
            [planes(lambda a, b: cv2.filter2D(a, -1, kernel, b, borderType=EDGE))],
        ),
        # FFmpeg's crop alone only moves pointers.
        Case(
            "crop",
            ["crop x=64 y=64"],
            ["crop=iw-64:ih-64:64:64,copy"],
            [planes(lambda a, b: copy(a[64:, 64:], b), lambda a, b: copy(a[32:, 32:], b))],
            (width - 64, height - 64),
        ),
        Case(
            "curves",
            ["curves all=0.5/0.6"],
            ["curves=all='0/0 0.5/0.6 1/1'"],
            [in_rgb(table(lambda v: 255 * (v / 255) ** 0.74))],
        ),
        Case("deband", ["deband"], ["deband"]),
        Case("deinterlace", ["deinterlace order=top"], ["bwdif=send_frame:tff"]),
        Case("denoise", ["denoise"], ["hqdn3d"]),
        Case("edges", ["edges"], ["sobel=planes=1"], [planes(sobel, neutral)]),
        Case("equalize", ["equalize"], ["histeq"], [planes(cv2.equalizeHist, copy)]),
        Case("flip", ["flip"], ["hflip"], [planes(lambda a, b: cv2.flip(a, 1, b))]),
        Case("grayscale", ["grayscale"], ["hue=s=0", "lutyuv=u=128:v=128"], [planes(copy, neutral)]),
        Case("invert", ["invert"], ["negate"], [planes(cv2.bitwise_not)]),
        Case(
            "levels",
            ["levels black=0.05"],
            ["colorlevels=rimin=0.05:gimin=0.05:bimin=0.05"],
            [in_rgb(table(lambda v: (v - 12.75) / 0.95))],
        ),
        Case("lut", ["lut file=look.cube"], ["lut3d=look.cube"]),
        Case("median", ["median"], ["median", "removegrain=4"], [planes(lambda a, b: cv2.medianBlur(a, 3, b))]),
        Case("overlay", ["overlay file=logo.pam"], ["null[a];movie=logo.pam[b];[a][b]overlay"], [planes(overlay)]),
        Case(
            "pad", ["pad x=64 y=64"], ["pad=iw+64:ih+64:64:64"], [planes(pad(64), pad(32))], (width + 64, height + 64)
        ),
        Case("pixelate", ["pixelate"], ["pixelize"], [planes(pixelate(16), pixelate(8))]),
        Case("rotate_10", ["rotate angle=10"], ["rotate=10*PI/180"], [planes(rotate)]),
        Case(
            "rotate_90",
            ["rotate"],
            ["transpose=clock"],
            [planes(lambda a, b: cv2.rotate(a, cv2.ROTATE_90_CLOCKWISE, b))],
            (height, width),
        ),
        # OpenCV's Lanczos does not filter against aliasing when it shrinks.
        scale("scale_down", 2 / 3, "lanczos", "lanczos", []),
        scale("scale_half_area", 1 / 2, "area", "area", [resize(cv2.INTER_AREA)]),
        scale("scale_up", 4 / 3, "bicubic", "bicubic", [resize(cv2.INTER_CUBIC)]),
        Case("sharpen", ["sharpen"], ["unsharp"], [planes(sharpen, copy)]),
        Case(
            "threshold",
            ["threshold"],
            ["lutyuv=y='if(gt(val,125),235,16)':u=128:v=128"],
            [planes(lambda a, b: cv2.threshold(a, 125, 235, cv2.THRESH_BINARY, b), neutral)],
        ),
        Case(
            "tonemap",
            ["colorspace from_transfer=pq", "tonemap"],
            [
                AS_PQ + "zscale=t=linear,format=gbrpf32le,zscale=p=709,tonemap=hable,zscale=t=709:m=709:r=tv",
                AS_PQ + "scale=out_primaries=bt709:out_transfer=bt709:out_color_matrix=bt709:intent=perceptual",
            ],
            format="yuv420p10",
        ),
        Case(
            "vignette",
            ["vignette"],
            ["vignette"],
            [
                planes(
                    lambda a, b: cv2.multiply(a, shade, b, 1 / 255),
                    lambda a, b: cv2.add(cv2.multiply(a, small_shade, b, 1 / 255), small_lift, b),
                )
            ],
        ),
        Case(
            "white_balance",
            ["white_balance temperature=4000"],
            ["colortemperature=4000"],
            [in_rgb(lambda a, b: cv2.transform(a, np.diag([0.87, 1.02, 1.3]), b))],
        ),
    ]

    def chain(*names):
        parts = [next(case for case in singles if case.name == name) for name in names]
        graph = ",".join(part.graphs[0] for part in parts)
        return Case("+".join(names), [text for part in parts for text in part.filters], [graph])

    return [
        *singles,
        chain("adjust", "lut", "sharpen", "vignette"),
        chain("equalize", "blur_2", "grayscale"),
        chain("denoise", "adjust", "sharpen"),
        chain("deinterlace", "scale_down", "sharpen"),
        chain("crop", "flip", "adjust"),
    ]
