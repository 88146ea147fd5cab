"""The filters and encoder settings, each in framefuse's words and in FFmpeg's."""

from dataclasses import dataclass
from pathlib import Path

PRESETS = Path(__file__).resolve().parents[3] / "config"


def filters(*texts):
    return tuple(word for text in texts for word in ("-f", text))


def settings(*texts):
    return tuple(word for text in texts for word in ("--set", text))


@dataclass(frozen=True)
class Coding:
    suffix: str  # Empty for no output.
    ours: tuple = ()
    theirs: tuple = ()

    def output(self, stem):
        return stem + self.suffix if self.suffix else None


NO_ENCODER = Coding("")
X264 = Coding(
    ".mp4",
    settings("output.codec=libx264", "output.preset=veryfast", "output.crf=23"),
    ("-c:v", "libx264", "-preset", "veryfast", "-crf", "23", "-pix_fmt", "yuv420p", "-c:a", "copy"),
)
# q=2 is framefuse's default.
JPEG = Coding(".jpg", (), ("-c:v", "mjpeg", "-q:v", "2", "-pix_fmt", "yuvj420p"))
MJPEG = Coding(".mov", settings("output.codec=mjpeg"), (*JPEG.theirs, "-c:a", "copy"))


@dataclass(frozen=True)
class Way:
    """One of the commands that FFmpeg has for a job."""

    name: str
    stages: tuple = ("null",)  # From FFmpeg 7.1 each may be a graph of its own, and so has its own thread.
    before: tuple = ()
    after: tuple = ()
    needs_gpu: bool = False
    processes: int = 1


@dataclass(frozen=True)
class Chain:
    title: str
    ours: tuple
    ways: tuple = ()


NVDEC = ("-hwaccel", "cuda")
NVDEC_STAYING = (*NVDEC, "-hwaccel_output_format", "cuda", "-init_hw_device", "cuda=gpu", "-filter_hw_device", "gpu")
VULKAN = ("-init_hw_device", "vulkan=gpu", "-filter_hw_device", "gpu")


def blur(download=None):
    """Without a format to `download`, the GPU's ways leave their frames there."""

    def on_vulkan(name, upload, before, pixels):
        back = f",hwdownload,format={pixels}" if download else ""
        return Way(f"`gblur_vulkan`{name}", (f"{upload}gblur_vulkan=sigma=2:size=13{back}",), before, needs_gpu=True)

    ways = (
        Way("`gblur`", ("gblur=sigma=2",)),
        on_vulkan("", "hwupload,", VULKAN, download),
        on_vulkan(", NVDEC", "hwupload=derive_device=vulkan,", NVDEC_STAYING, "nv12"),
    )
    return Chain("`blur sigma=2`", filters("blur sigma=2"), ways)


EQUALIZE = Chain(
    "`equalize`",
    filters("equalize"),
    (Way("`histeq`", ("histeq",)), Way("`histeq`, 3 graphs", ("format=rgba", "histeq", "format=yuv420p"))),
)

GRADE_STAGES = ("eq=contrast=1.1:saturation=1.2", "lut3d=look.cube", "format=yuv420p,unsharp", "vignette")
ON_PLACEBO = "libplacebo=contrast=1.1:saturation=1.2:lut=look.cube:lut_type=normalized:format=yuv420p,format=yuv420p"
GRADE = Chain(
    "`adjust, lut, sharpen, vignette`",
    filters("adjust contrast=1.1 saturation=1.2", "lut file=look.cube", "sharpen", "vignette"),
    (
        Way("`eq,lut3d,unsharp,vignette`", (",".join(GRADE_STAGES),)),
        Way("`eq,lut3d,unsharp,vignette`, 4 graphs", GRADE_STAGES),
        Way("`libplacebo,unsharp,vignette`, 3 graphs", (ON_PLACEBO, *GRADE_STAGES[2:]), VULKAN, needs_gpu=True),
    ),
)

NEGATIVE_KERNEL = Chain(
    "A kernel for a negative, on the CPU",
    ("--backend", "cpu", *filters("kernel code=return {1 - p.r, 1 - p.g, 1 - p.b, p.a};")),
    (Way("`geq`", ("geq=lum='251-lum(X,Y)':cb='256-cb(X,Y)':cr='256-cr(X,Y)':interpolation=nearest",)),),
)

TO_MJPEG = Chain(
    "No filter",
    (),
    (
        Way("frame threads"),
        Way("fixed Huffman tables", after=("-huffman", "default")),
        Way("fixed Huffman tables, NVDEC", before=NVDEC, after=("-huffman", "default"), needs_gpu=True),
    ),
)

CEILING_WAYS = (
    Way("one process"),
    Way("4 processes", processes=4),
    Way("4 processes, NVDEC", before=NVDEC, needs_gpu=True, processes=4),
)


def preset(name, *more):
    return Chain(f"`{name}.ini`", (PRESETS / f"{name}.ini", *more))
