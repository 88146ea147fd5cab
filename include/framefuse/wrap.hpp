// Views of the caller's memory. OpenCV's matrices are known by their members, so nothing here needs OpenCV.
#pragma once

#include <string>

#include "framefuse/error.hpp"
#include "framefuse/image.hpp"

namespace framefuse {

/// A type from a format's name, such as "nv12". Throws Error for an unknown name.
ImageType image_type(int width, int height, std::string_view format, Colour colour = {});

/// An image of one plane. Gray is taken as full range.
inline Image wrap(const void* data, std::ptrdiff_t pitch, int width, int height, std::string_view format,
                  Memory memory = Memory::host) {
  return {image_type(width, height, format,
                     {.full_range = format.starts_with("gray") || format.starts_with("ya")}),
          {Plane{const_cast<void*>(data), pitch}},
          false,
          memory};
}

/// A cv::Mat, a cv::cuda::GpuMat or a region of either: gray, BGR or BGRA, of 8 bits, 16 bits or floats
/// from 0 to 1. `format` names another order, such as "rgb24".
template <class Matrix>
Image wrap(const Matrix& matrix, std::string_view format = {}) {
  constexpr const char* names[3][4] = {{"gray", nullptr, "bgr24", "bgra"},
                                       {"gray16", nullptr, "bgr48", "bgra64"},
                                       {"grayf32", nullptr, "bgrf32", "bgraf32"}};
  constexpr bool on_host = requires { matrix.dims; };
  const int depth = matrix.depth() == 0 ? 0 : matrix.depth() == 2 ? 1 : matrix.depth() == 5 ? 2 : -1;
  if (matrix.rows < 1 || matrix.cols < 1) throw Error("the matrix is empty or has more than two dimensions");
  if (format.empty()) {
    const char* name = depth < 0 || matrix.channels() > 4 ? nullptr : names[depth][matrix.channels() - 1];
    if (name == nullptr) throw Error("a matrix must have 1, 3 or 4 channels of CV_8U, CV_16U or CV_32F");
    format = name;
  }
  const Image image = wrap(matrix.data, static_cast<std::ptrdiff_t>(static_cast<std::size_t>(matrix.step)),
                           matrix.cols, matrix.rows, format, on_host ? Memory::host : Memory::device);
  const PixelFormat& found = *image.type.format;
  if (found.plane_count() != 1 || found.row_bytes(0, matrix.cols) != matrix.cols * matrix.elemSize()) {
    throw Error("the matrix's elements are not pixels of " + found.name);
  }
  return image;
}

}  // namespace framefuse
