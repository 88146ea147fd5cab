#pragma once

#include <benchmark/benchmark.h>

#include <random>

#include "framefuse/framefuse.hpp"
#include "pipeline/ring.hpp"

namespace framefuse::bench {

struct Workload {
  std::string name;
  std::vector<std::string> filters;
  const char* input = "yuv420p";
  const char* output = input;
};

inline std::vector<Workload> workloads() {
  const std::vector<std::string> five{"kernel code=return {1 - p.r, 1 - p.g, 1 - p.b, p.a};",
                                      "kernel code=return {p.b, p.g, p.r, p.a};",
                                      "kernel code=return {p.rgb() * 1.2 - 0.1, p.a};",
                                      "kernel code=return {p.r * 1.1, p.g, p.b * 0.9, p.a};",
                                      "kernel code=return {mix(luma(p), p.rgb(), 1.3), p.a};"};
  return {
      {"invert", {"invert"}},
      {"adjust", {"adjust brightness=0.05 contrast=1.1 saturation=1.2"}},
      {"adjust_gamma", {"adjust gamma=1.2"}},
      {"equalize", {"equalize"}},
      {"equalize_plane", {"equalize"}, "gray"},
      {"equalize_16bit", {"equalize"}, "gray16"},
      {"blur_2", {"blur sigma=2"}},
      {"blur_3_plane", {"blur sigma=3"}, "gray"},
      {"blur_3_rgb", {"blur sigma=3"}, "rgb24"},
      {"blur_6", {"blur sigma=6"}},
      {"blur_30", {"blur sigma=30"}},
      {"blur_500", {"blur sigma=500"}},
      {"equalize_blur_grayscale", {"equalize", "blur sigma=2", "grayscale"}},
      {"rgb_to_gray", {"grayscale"}, "rgb24", "gray"},
      {"nv12_to_rgb", {}, "nv12", "rgb24"},
      {"one_kernel_yuv", {five[0]}},
      {"five_kernels_yuv", five},
      {"one_kernel_rgba", {five[0]}, "rgba"},
      {"five_kernels_rgba", five, "rgba"},
      {"kernel_with_neighbours",
       {"kernel code=return p * 5 - c.at(-1, 0) - c.at(1, 0) - c.at(0, -1) - c.at(0, 1);"}},
  };
}

/// The benchmark's argument is the height of a 16:9 picture.
inline ImageType type_for(const benchmark::State& state, const char* format) {
  const auto height = static_cast<int>(state.range(0));
  return image_type(height * 16 / 9, height, format);
}

inline void fill_with_noise(const Image& image) {
  std::minstd_rand random(1);
  for (std::byte& byte : span_of(image)) byte = static_cast<std::byte>(random() >> 8);
}

}  // namespace framefuse::bench
