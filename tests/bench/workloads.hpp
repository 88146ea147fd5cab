#pragma once

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "framefuse/framefuse.hpp"
#include "pipeline/ring.hpp"

namespace framefuse::bench {

/// Of the 16:9 pictures that are timed: FRAMEFUSE_BENCH_HEIGHTS, such as "480 1080 4320", or else 2160.
inline std::vector<int> heights() {
  const char* given = std::getenv("FRAMEFUSE_BENCH_HEIGHTS");
  std::istringstream text(given != nullptr ? given : "2160");
  std::vector<int> all(std::istream_iterator<int>(text), {});
  if (!text.eof() || all.empty() || std::ranges::min(all) < 144 || std::ranges::max(all) > 4320) {
    fmt::print(stderr, "FRAMEFUSE_BENCH_HEIGHTS must be numbers from 144 to 4320, parted by spaces\n");
    std::exit(2);
  }
  return all;
}

/// The width may be odd, except in NV12, where NPP refuses that.
inline ImageType type_for(int height, std::string_view format) {
  const int width = height * 16 / 9;
  return image_type(format == "nv12" ? width + width % 2 : width, height, format);
}

/// The folder of a 33-point `look.cube`, and of pictures with alpha: `270.pam`, and one for each height.
inline std::string asset_folder() {
  struct Folder {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("framefuse-bench-" + std::to_string(::getpid()));
    Folder() {
      std::filesystem::create_directory(path);
      std::ofstream cube(path / "look.cube");
      cube << "LUT_3D_SIZE 33\n";
      for (int i = 0; i < 33 * 33 * 33; ++i)
        cube << i % 33 / 33.0 << ' ' << i / 33 % 33 / 32.0 << ' ' << i / 1089 / 34.0 << '\n';
      std::vector<int> sizes = heights();
      sizes.push_back(270);
      for (const int height : sizes) {
        const int width = type_for(height, "rgba").width;
        std::string pixels(4UL * width * height, 0);
        std::ranges::generate(pixels, std::minstd_rand(1));
        std::ofstream(path / fmt::format("{}.pam", height))
            << "P7\nWIDTH " << width << "\nHEIGHT " << height
            << "\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
            << pixels;
      }
    }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  };
  static const Folder folder;
  return folder.path;
}

struct Workload {
  std::string name;
  std::vector<std::string> filters;
  const char* input = "yuv420p";
  const char* output = input;
  bool flat = false;    ///< Every byte of the input is the same.
  bool aligned = true;  ///< Otherwise pitches are odd.

  /// An @ in a filter stands for the folder of the assets.
  [[nodiscard]] Config config() const {
    Config result{.filters = filters};
    for (std::string& filter : result.filters) {
      if (const std::size_t at = filter.find('@'); at != std::string::npos)
        filter.replace(at, 1, asset_folder());
    }
    return result;
  }

  [[nodiscard]] ImageType output_for(const ImageType& type) const {
    const ImageType sized = output_type(config(), type);
    return image_type(sized.width, sized.height, output);
  }
};

inline std::vector<Workload> workloads() {
  const std::vector<std::string> five{"kernel code=return {1 - p.r, 1 - p.g, 1 - p.b, p.a};",
                                      "kernel code=return {p.b, p.g, p.r, p.a};",
                                      "kernel code=return {p.rgb() * 1.2 - 0.1, p.a};",
                                      "kernel code=return {p.r * 1.1, p.g, p.b * 0.9, p.a};",
                                      "kernel code=return {mix(luma(p), p.rgb(), 1.3), p.a};"};
  return {
      {"adjust", {"adjust brightness=0.05 contrast=1.1 saturation=1.2"}},
      {"adjust_gamma", {"adjust gamma=1.2"}},
      {"bilateral", {"bilateral"}},
      {"blur_2", {"blur sigma=2"}},
      {"blur_2_unaligned", {"blur sigma=2"}, "yuv420p", "yuv420p", false, false},
      {"blur_6", {"blur sigma=6"}},
      {"blur_30", {"blur sigma=30"}},
      {"blur_500", {"blur sigma=500"}},
      {"blur_region", {"blur region=10%,10%,20%,20% feather=20"}},
      {"box_blur", {"box_blur"}},
      {"chroma_key", {"chroma_key"}},
      {"clahe", {"clahe"}},
      {"colorspace", {"colorspace primaries=bt2020"}},
      {"convolve", {"convolve"}},
      {"crop", {"crop x=64 y=64"}},
      {"curves", {"curves all=0.5/0.6"}},
      {"deband", {"deband"}},
      {"deinterlace", {"deinterlace order=top"}},
      {"denoise", {"denoise"}},
      {"edges", {"edges"}},
      {"equalize", {"equalize"}},
      {"equalize_10bit", {"equalize"}, "yuv420p10"},
      {"equalize_16bit", {"equalize"}, "yuv420p16"},
      {"equalize_flat", {"equalize"}, "yuv420p", "yuv420p", true},
      {"flip", {"flip"}},
      {"grayscale", {"grayscale"}},
      {"invert", {"invert"}},
      {"invert_unaligned", {"invert"}, "yuv420p", "yuv420p", false, false},
      {"levels", {"levels black=0.05 white=0.95"}},
      {"lut", {"lut file=@/look.cube"}},
      {"median", {"median"}},
      {"overlay", {"overlay file=@/270.pam"}},
      {"pad", {"pad x=64 y=64"}},
      {"pixelate", {"pixelate"}},
      {"rotate_10", {"rotate angle=10"}},
      {"rotate_90", {"rotate"}},
      {"scale_to_1280", {"scale width=1280"}},
      {"scale_to_5120", {"scale width=5120"}},
      {"sharpen", {"sharpen"}},
      {"threshold", {"threshold"}},
      {"tonemap", {"colorspace from_transfer=pq", "tonemap"}, "yuv420p10", "yuv420p"},
      {"vignette", {"vignette"}},
      {"white_balance", {"white_balance"}},
      {"equalize_blur_grayscale", {"equalize", "blur sigma=2", "grayscale"}},
      {"adjust_lut_sharpen_vignette", {"adjust contrast=1.1", "lut file=@/look.cube", "sharpen", "vignette"}},
      {"one_kernel_yuv", {five[0]}},
      {"five_kernels_yuv", five},
      {"one_kernel_rgba", {five[0]}, "rgba"},
      {"five_kernels_rgba", five, "rgba"},
      {"kernel_with_neighbours",
       {"kernel code=return p * 5 - c.at(-1, 0) - c.at(1, 0) - c.at(0, -1) - c.at(0, 1);"}},
  };
}

/// The benchmark's argument is the height.
inline ImageType type_for(const benchmark::State& state, const char* format) {
  return type_for(static_cast<int>(state.range(0)), format);
}

/// A slope with noise on it: neither flat nor, for tables and histograms, unlike any picture.
inline void fill_with_noise(const Image& image) {
  std::minstd_rand random(1);
  const PixelFormat& format = *image.type.format;
  const bool narrow =
      format.depth > 8 && format.depth < 16;  // The high byte must leave its unused bits zero.
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    for (int y = 0; y < format.rows(plane, image.type.height); ++y) {
      auto* row = static_cast<unsigned char*>(image.planes[plane].data) + y * image.planes[plane].pitch;
      for (std::size_t x = 0, bytes = format.row_bytes(plane, image.type.width); x < bytes; ++x) {
        row[x] = (x / 23 + y / 11 + 60 * plane + random() % 24) % 256 >>
                 (narrow && x % 2 == 1 ? 16 - format.depth : 0);
      }
    }
  }
}

}  // namespace framefuse::bench
