// Each filter that NPP has too, beside it, on the format that NPP takes.
#include <npp.h>

#include <cmath>
#include <functional>

#include "tests/bench/on_device.hpp"

namespace framefuse::bench {
namespace {

/// One call's arguments, in NPP's terms.
struct Call {
  const Npp8u* from;
  int from_pitch;
  NppiSize size;
  Npp8u* to;
  int to_pitch;
  NppiSize to_size;
  const Npp8u* chroma;
  Npp8u* to_chroma;
  Npp8u* spare;          ///< Device memory for two RGBA frames.
  const float* weights;  ///< On the device: 49, of which the first 21 are a Gaussian.
  NppStreamContext context;

  [[nodiscard]] NppiRect all() const { return {0, 0, size.width, size.height}; }
  [[nodiscard]] NppiRect to_all() const { return {0, 0, to_size.width, to_size.height}; }
};

struct Pair {
  Workload ours;
  std::function<NppStatus(const Call&)> theirs;
};

constexpr NppiPoint corner{0, 0};
constexpr NppiBorderType edge = NPP_BORDER_REPLICATE;

NppStatus tables(const Call& c) {
  const Npp8u* each[] = {c.spare, c.spare + 256, c.spare + 512};
  return nppiLUTPalette_8u_C3R_Ctx(c.from, c.from_pitch, c.to, c.to_pitch, c.size, each, 8, c.context);
}

constexpr Npp32f some_matrix[3][4] = {{1.1F, -0.1F, 0, 3}, {0, 1.1F, -0.1F, 3}, {-0.1F, 0, 1.1F, 3}};

NppStatus twist(const Call& c) {
  return nppiColorTwist32f_8u_C3R_Ctx(c.from, c.from_pitch, c.to, c.to_pitch, c.size, some_matrix, c.context);
}

NppStatus nv12_to_rgb(const Call& c) {
  return nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx(std::array{c.from, c.chroma}.data(), c.from_pitch, c.to,
                                           c.to_pitch, c.size, c.context);
}

/// NPP has no step from the histogram to the table, so that costs it nothing here.
NppStatus equalize(const Call& c) {
  const NppStatus counted =
      nppiHistogramEven_8u_C1R_Ctx(c.from, c.from_pitch, c.size, reinterpret_cast<Npp32s*>(c.spare), 257, 0,
                                   256, c.spare + 4096, c.context);
  return std::min(counted, nppiLUTPalette_8u_C1R_Ctx(c.from, c.from_pitch, c.to, c.to_pitch, c.size, c.spare,
                                                     8, c.context));
}

/// One call for each step. The unsharp mask is one 7x7 matrix on luma, which is faster than FilterUnsharp.
NppStatus grade_nv12(const Call& c) {
  const int pitch = 3 * c.from_pitch;
  Npp8u* rgb = c.spare + 4096;
  Npp8u* other = rgb + static_cast<std::ptrdiff_t>(pitch) * c.size.height;
  Call step = c;
  step.to = rgb;
  step.to_pitch = pitch;
  NppStatus status = nv12_to_rgb(step);
  step.from_pitch = pitch;
  for (const auto operation : {twist, tables, twist, tables, twist}) {
    step.from = rgb;
    step.to = other;
    status = std::min(status, operation(step));
    std::swap(rgb, other);
  }
#if NPP_VER_MAJOR >= 13
  status = std::min(status, nppiRGBToNV12_8u_ColorTwist32f_C3P2R_Ctx(
                                rgb, pitch, std::array{other, c.to_chroma}.data(),
                                std::array{c.to_pitch, c.to_pitch}.data(), c.size, some_matrix, c.context));
#else
  status = NPP_NOT_IMPLEMENTED_ERROR;
#endif
  return std::min(status, nppiFilterBorder32f_8u_C1R_Ctx(other, c.to_pitch, c.size, corner, c.to, c.to_pitch,
                                                         c.size, c.weights, {7, 7}, {3, 3}, edge, c.context));
}

std::vector<Pair> pairs(int height) {
  const int width = type_for(height, "gray").width;
  const auto median = [](int side) {
    return [=](const Call& c) {
      return nppiFilterMedianBorder_8u_C1R_Ctx(c.from, c.from_pitch, c.size, corner, c.to, c.to_pitch, c.size,
                                               {side, side}, {side / 2, side / 2}, c.spare, edge, c.context);
    };
  };
  return {
      {{"adjust", {"adjust saturation=1.2 brightness=0.02"}, "rgb24"}, twist},
      {{"bilateral", {"bilateral"}, "gray"},
       [](const Call& c) {
         return nppiFilterBilateralGaussBorder_8u_C1R_Ctx(c.from, c.from_pitch, c.size, corner, c.to,
                                                          c.to_pitch, c.size, 3, 1, 650, 2.25F, edge,
                                                          c.context);
       }},
      // Twice one axis is faster than FilterGaussAdvanced.
      {{"blur_3", {"blur sigma=3"}, "gray"},
       [](const Call& c) {
         const NppStatus across =
             nppiFilterRowBorder32f_8u_C1R_Ctx(c.from, c.from_pitch, c.size, corner, c.spare, c.from_pitch,
                                               c.size, c.weights, 21, 10, edge, c.context);
         return std::min(across, nppiFilterColumnBorder32f_8u_C1R_Ctx(c.spare, c.from_pitch, c.size, corner,
                                                                      c.to, c.to_pitch, c.size, c.weights, 21,
                                                                      10, edge, c.context));
       }},
      {{"box_blur", {"box_blur"}, "gray"},
       [](const Call& c) {
         return nppiFilterBoxBorder_8u_C1R_Ctx(c.from, c.from_pitch, c.size, corner, c.to, c.to_pitch, c.size,
                                               {5, 5}, {2, 2}, edge, c.context);
       }},
      {{"convolve", {"convolve"}, "gray"},
       [](const Call& c) {
         return nppiFilterBorder32f_8u_C1R_Ctx(c.from, c.from_pitch, c.size, corner, c.to, c.to_pitch, c.size,
                                               c.weights + 6, {3, 3}, {1, 1}, edge, c.context);
       }},
      {{"crop", {"crop x=70 y=70"}, "gray"},
       [](const Call& c) {
         return nppiCopy_8u_C1R_Ctx(c.from + 70 * c.from_pitch + 70, c.from_pitch, c.to, c.to_pitch,
                                    c.to_size, c.context);
       }},
      {{"curves", {"curves all=0.5/0.6"}, "rgb24"}, tables},
      {{"edges", {"edges"}, "gray"},
       [](const Call& c) {
         return nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
             c.from, c.from_pitch, c.size, corner, nullptr, 0, nullptr, 0, reinterpret_cast<Npp16s*>(c.spare),
             2 * c.to_pitch, nullptr, 0, c.size, NPP_MASK_SIZE_3_X_3, nppiNormL2, edge, c.context);
       }},
      {{"equalize", {"equalize"}, "gray"}, equalize},
      {{"equalize_flat", {"equalize"}, "gray", "gray", true}, equalize},
      {{"flip", {"flip"}, "gray"},
       [](const Call& c) {
         return nppiMirror_8u_C1R_Ctx(c.from, c.from_pitch, c.to, c.to_pitch, c.size, NPP_VERTICAL_AXIS,
                                      c.context);
       }},
      {{"grade_nv12",
        {"white_balance temperature=4000", "levels black=0.05 white=0.95", "adjust contrast=1.1",
         "curves all=0.5/0.6", "adjust saturation=1.2 hue=10", "sharpen"},
        "nv12"},
       grade_nv12},
      {{"grayscale", {"grayscale"}, "rgb24", "gray"},
       [](const Call& c) {
         return nppiRGBToGray_8u_C3C1R_Ctx(c.from, c.from_pitch, c.to, c.to_pitch, c.size, c.context);
       }},
      {{"levels", {"levels black=0.05 white=0.95"}, "rgb24"}, tables},
      {{"lut", {"lut file=@/look.cube"}, "rgba"},
       [](const Call& c) {
         std::array<Npp8u, 33> levels{};
         for (int i = 0; i < 33; ++i) levels[i] = std::min(8 * i, 255);
         Npp8u* each[] = {levels.data(), levels.data(), levels.data()};
         int sizes[] = {33, 33, 33};
         return nppiLUT_Trilinear_8u_AC4R_Ctx(c.from, c.from_pitch, c.to, c.to_pitch, c.size,
                                              reinterpret_cast<Npp32u*>(c.spare), each, sizes, c.context);
       }},
      {{"median_1", {"median"}, "gray"}, median(3)},
      {{"median_2", {"median radius=2"}, "gray"}, median(5)},
      {{"nv12_to_rgb", {}, "nv12", "rgb24"}, nv12_to_rgb},
      {{"overlay", {fmt::format("overlay file=@/{}.pam", height)}, "rgba"},
       [](const Call& c) {
         return nppiAlphaComp_8u_AC4R_Ctx(c.spare, c.from_pitch, c.from, c.from_pitch, c.to, c.to_pitch,
                                          c.size, NPPI_OP_ALPHA_OVER, c.context);
       }},
      {{"pad", {"pad x=70 y=70"}, "gray"},
       [](const Call& c) {
         return nppiCopyConstBorder_8u_C1R_Ctx(c.from, c.from_pitch, c.size, c.to, c.to_pitch, c.to_size, 70,
                                               70, 16, c.context);
       }},
      {{"rotate_10", {"rotate angle=10"}, "gray"},
       [=](const Call& c) {
         return nppiRotate_8u_C1R_Ctx(c.from, c.size, c.from_pitch, c.all(), c.to, c.to_pitch, c.all(), 10,
                                      -0.0412 * width, 0.162 * height, NPPI_INTER_LINEAR, c.context);
       }},
      {{"rotate_90", {"rotate"}, "gray"},
       [](const Call& c) {
         return nppiTranspose_8u_C1R_Ctx(c.from, c.from_pitch, c.to, c.to_pitch, c.size, c.context);
       }},
      {{"scale_half", {fmt::format("scale width={} height={}", width / 2, height / 2)}, "gray"},
       [](const Call& c) {
         return nppiResize_8u_C1R_Ctx(c.from, c.from_pitch, c.size, c.all(), c.to, c.to_pitch, c.to_size,
                                      c.to_all(), NPPI_INTER_LANCZOS, c.context);
       }},
      {{"sharpen", {"sharpen"}, "gray"},
       [](const Call& c) {
         return nppiFilterUnsharpBorder_8u_C1R_Ctx(c.from, c.from_pitch, corner, c.to, c.to_pitch, c.size, 3,
                                                   1, 1, 0, edge, c.spare, c.context);
       }},
      {{"threshold", {"threshold"}, "gray"},
       [](const Call& c) {
         return nppiCompareC_8u_C1R_Ctx(c.from, c.from_pitch, 127, c.to, c.to_pitch, c.size, NPP_CMP_GREATER,
                                        c.context);
       }},
      {{"white_balance", {"white_balance temperature=4000"}, "rgb24"}, twist},
  };
}

NppStreamContext context_of_the_gpu() {
  cudaDeviceProp gpu{};
  cuda::check(cudaGetDeviceProperties(&gpu, 0), "ask the GPU's properties");
  return {nullptr,
          0,
          gpu.multiProcessorCount,
          gpu.maxThreadsPerMultiProcessor,
          gpu.maxThreadsPerBlock,
          gpu.sharedMemPerBlock,
          gpu.major,
          gpu.minor,
          cudaStreamNonBlocking,
          0};
}

void npp_on_device(benchmark::State& state, const Pair& pair) {
  Backend& gpu = *gpu_for(state);
  std::array<float, 49> gaussian{};
  for (int tap = 0; tap < 49; ++tap) gaussian[tap] = std::exp(-(tap - 10) * (tap - 10) / 18.0F) / 7.52F;
  const auto weights = gpu.allocate(gaussian.size() * sizeof(float), gaussian.data());
  static const auto spare = [&] {
    std::vector<char> noise((1 << 20) +
                            8UL * std::ranges::max(heights()) * (std::ranges::max(heights()) * 2 + 64));
    std::ranges::generate(noise, std::minstd_rand(1));
    return gpu.allocate(noise.size(), noise.data());
  }();
  NppStreamContext context = context_of_the_gpu();
  time_on_device(state, pair.ours, [&](const Image& from, const Image& to, cudaStream_t stream) {
    context.hStream = stream;
    const NppStatus status = pair.theirs({static_cast<Npp8u*>(from.planes[0].data),
                                          static_cast<int>(from.planes[0].pitch),
                                          {from.type.width, from.type.height},
                                          static_cast<Npp8u*>(to.planes[0].data),
                                          static_cast<int>(to.planes[0].pitch),
                                          {to.type.width, to.type.height},
                                          static_cast<Npp8u*>(from.planes[1].data),
                                          static_cast<Npp8u*>(to.planes[1].data),
                                          reinterpret_cast<Npp8u*>(spare.get()),
                                          reinterpret_cast<float*>(weights.get()),
                                          context});
    if (status < 0) state.SkipWithError(("NPP's status is " + std::to_string(status)).c_str());
  });
}

[[maybe_unused]] const bool registered = [] {
  for (const int height : heights()) {
    for (const Pair& pair : pairs(height)) {
      register_chain("peer/" + pair.ours.name + "/framefuse", height, pair.ours);
      register_on_device("peer/" + pair.ours.name + "/npp", height,
                         [pair](benchmark::State& state) { npp_on_device(state, pair); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace framefuse::bench
