"""The filters of a neighbourhood, against OpenCV and numpy in float64."""

import cv2
import numpy as np
import pytest
from filter_kit import YUV8, assert_refused, block_means, every_format, yuv_matrix
from numpy.lib.stride_tricks import sliding_window_view

REPEAT = {"borderType": cv2.BORDER_REPLICATE}


def squares(plane: np.ndarray, radius: int) -> np.ndarray:
    return sliding_window_view(np.pad(plane, radius, "edge"), (2 * radius + 1,) * 2)


def luma_of(form, picture) -> np.ndarray:
    return picture[0] if form.is_yuv else np.dstack(picture) @ yuv_matrix()[0]


@every_format
@pytest.mark.parametrize("sigma", [1, 6])
def test_sharpen_is_an_unsharp_mask_on_luma(framefuse, form, sigma):
    picture = form.noise()
    luma = luma_of(form, picture)
    detail = 0.8 * (luma - cv2.GaussianBlur(luma, (12 * sigma + 1,) * 2, sigma, **REPEAT))
    wanted = [plane + detail if form.spacing(i) == 1 else plane for i, plane in enumerate(picture)]
    form.assert_equal(form.apply(framefuse, picture, f"sharpen amount=0.8 sigma={sigma}"), wanted, 0.2 * form.code)


@every_format
@pytest.mark.parametrize("radius", [1, 2, 25])
def test_box_blur(framefuse, form, radius):
    picture, wanted = form.noise(), []
    for index, plane in enumerate(picture):
        # In quarters of a chroma sample, the box has a whole width.
        fine = 2 * form.spacing(index)
        wide = cv2.blur(plane.repeat(fine, 0).repeat(fine, 1), (4 * radius + 2,) * 2, **REPEAT)
        wanted.append(wide[fine // 2 :: fine, fine // 2 :: fine])
    form.assert_equal(form.apply(framefuse, picture, f"box_blur radius={radius}"), wanted)


@every_format
@pytest.mark.parametrize("radius", [1, 2, 3])
def test_median(framefuse, form, radius):
    picture = form.noise()
    wanted = [np.median(squares(plane, radius), axis=(2, 3)) for plane in picture]
    form.assert_equal(form.apply(framefuse, picture, f"median radius={radius}"), wanted)


@every_format
def test_bilateral(framefuse, form):
    picture, wanted = form.noise(), []
    for index, plane in enumerate(picture):
        sigma = 2 / form.spacing(index)
        near = squares(plane, round(2 * sigma))
        bell = cv2.getGaussianKernel(near.shape[-1], sigma)
        weights = bell * bell.T * np.exp(-((near - plane[..., None, None]) ** 2) / (2 * 0.1**2))
        wanted.append(np.average(near, (2, 3), weights))
    form.assert_equal(form.apply(framefuse, picture, "bilateral sigma=2 range=0.1"), wanted, 1e-4)


@every_format
def test_edges_is_sobel(framefuse, form):
    picture = form.noise()
    size = np.hypot(*(cv2.Sobel(luma_of(form, picture), -1, dx, 1 - dx, **REPEAT) for dx in (0, 1)))
    wanted = [np.minimum(0.9 * size, 1) if form.spacing(i) == 1 else 0 * plane for i, plane in enumerate(picture)]
    form.assert_equal(form.apply(framefuse, picture, "edges gain=0.9"), wanted)


@every_format
@pytest.mark.parametrize(("side", "divisor", "bias"), [(1, 9, 0), (3, 0, 0), (5, 150, 0.2), (7, 0, -0.1)])
def test_convolve_lays_the_matrix_on_the_picture(framefuse, form, side, divisor, bias):
    picture = form.noise()
    matrix = np.random.default_rng(side).integers(-1, 9, (side, side))
    text = " | ".join(" ".join(map(str, row)) for row in matrix)
    wanted = [
        cv2.filter2D(plane, -1, matrix / (divisor or matrix.sum()), **REPEAT) + bias * (form.spacing(i) == 1)
        for i, plane in enumerate(picture)
    ]
    form.assert_equal(form.apply(framefuse, picture, f"convolve matrix={text} divisor={divisor} bias={bias}"), wanted)


@pytest.mark.parametrize("matrix", ["1 1 1 1", "1 2 3", "1 " * 17 * 17])
def test_a_matrix_must_be_a_small_odd_square(framefuse, matrix):
    assert_refused(framefuse, [f"convolve matrix={matrix}"], f"and has {len(matrix.split())} numbers")


@every_format
@pytest.mark.parametrize("size", [8, 10, 100])
def test_pixelate(framefuse, form, size):
    picture = form.noise()
    wanted = [plane.copy() for plane in picture]
    for index, plane in enumerate(wanted):
        side = size // form.spacing(index)
        for y in range(0, plane.shape[0], side):
            for x in range(0, plane.shape[1], side):
                plane[y : y + side, x : x + side] = plane[y : y + side, x : x + side].mean()
    form.assert_equal(form.apply(framefuse, picture, f"pixelate size={size}"), wanted)


@every_format
def test_deband_restores_a_slope_and_leaves_detail(framefuse, form):
    slope = np.tile(np.linspace(0.3, 0.35, 256), (160, 1))
    banded = np.rint(slope / YUV8.code / 2) * YUV8.code * 2 if form.depth > 8 else slope.copy()
    banded[128:] += np.tile([0.1, -0.1], 128)
    picture = form.picture(np.dstack([banded] * 3))
    found = form.apply(framefuse, picture, "deband")
    before, after = (np.abs(block_means(p[0] - slope, 8)[:8, 4:-4]).mean() for p in (picture, found))
    assert after < before / 3
    assert np.array_equal(found[0][128:], picture[0][128:])
