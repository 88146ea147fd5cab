#include "kernels/cpu/routines.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

// Vectors of unknown size cannot be members of a Lane. SSSE3 alone is too rare to compile for.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#define FRAMEFUSE_UNROLL HWY_UNROLL(9)
#define FRAMEFUSE_LAMBDA HWY_ATTR

HWY_BEFORE_NAMESPACE();
namespace framefuse::HWY_NAMESPACE {

#include "kernels/cpu/vector_lane.hpp"

namespace loops {

template <class Sample>
using Samples = hn::Rebind<Sample, Floats>;

/// The first of each `Group` samples, from memory at any alignment.
template <class Sample, int Group>
HWY_INLINE Lane load_samples(const char* bytes) {
  const Samples<Sample> tag;
  Sample copy[lanes * Group];
  std::memcpy(copy, bytes, sizeof copy);
  auto first = hn::LoadU(tag, copy);
  [[maybe_unused]] auto b = first;
  [[maybe_unused]] auto c = first;
  [[maybe_unused]] auto d = first;
  if constexpr (Group == 2) hn::LoadInterleaved2(tag, copy, first, b);
  if constexpr (Group == 3) hn::LoadInterleaved3(tag, copy, first, b, c);
  if constexpr (Group == 4) hn::LoadInterleaved4(tag, copy, first, b, c, d);
  if constexpr (hwy::IsFloat<Sample>()) {
    return first;
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Integers(), first));
  }
}

template <class Sample, int Group>
HWY_INLINE int load_vectors(const char* samples, float scale, int count, float* row) {
  int x = 0;
  // The last group may end with the sample that is wanted, so it is left to the caller.
  for (; x + lanes + (Group > 1 ? 1 : 0) <= count; x += lanes) {
    store_lane(load_samples<Sample, Group>(samples + sizeof(Sample) * Group * x) * scale, row + x);
  }
  return x;
}

template <class Sample>
void load_as(const char* samples, long long stride, float scale, int count, float* row) {
  constexpr long long size = sizeof(Sample);
  int x = stride == size       ? load_vectors<Sample, 1>(samples, scale, count, row)
          : stride == 2 * size ? load_vectors<Sample, 2>(samples, scale, count, row)
          : stride == 3 * size ? load_vectors<Sample, 3>(samples, scale, count, row)
          : stride == 4 * size ? load_vectors<Sample, 4>(samples, scale, count, row)
                               : 0;
  for (; stride == -size && x + lanes <= count; x += lanes) {
    store_lane(
        Lane(hn::Reverse(Floats(), load_samples<Sample, 1>(samples - (x + lanes - 1) * size).v)) * scale,
        row + x);
  }
  for (; x < count; ++x) {
    Sample sample;
    std::memcpy(&sample, samples + x * stride, sizeof sample);
    row[x] = static_cast<float>(sample) * scale;
  }
}

void load(const char* samples, long long stride, const Layout& layout, int count, float* row) {
  const float scale = 1 / static_cast<float>(layout.maximum << layout.shift);
  if (layout.bytes == 1) load_as<std::uint8_t>(samples, stride, scale, count, row);
  if (layout.bytes == 2) load_as<std::uint16_t>(samples, stride, scale, count, row);
  if (layout.bytes == 4) load_as<float>(samples, stride, scale, count, row);
}

template <class Sample>
HWY_INLINE hn::Vec<Samples<Sample>> to_samples(const float* row, float maximum, int shift) {
  if constexpr (hwy::IsFloat<Sample>()) {
    return load_lane(row).v;
  } else {
    auto codes = nearest_step(load_lane(row), maximum);
    if constexpr (sizeof(Sample) == 2) codes = hn::ShiftLeftSame(codes, shift);
    return hn::DemoteTo(Samples<Sample>(), codes);
  }
}

template <class Sample, int Group>
void store_groups(const float* const* given, const Layout& layout, int count, char* samples) {
  const Samples<Sample> tag;
  const auto maximum = static_cast<float>(layout.maximum);
  const int shift = layout.shift;
  const float* rows[Group];
  std::copy_n(given, Group, rows);
  for (int x = 0; x < count; x += lanes) {
    hn::Vec<Samples<Sample>> v[Group];
    HWY_UNROLL(4) for (int i = 0; i < Group; ++i) v[i] = to_samples<Sample>(rows[i] + x, maximum, shift);
    Sample spare[lanes * Group];
    char* to = samples + sizeof(Sample) * Group * x;
    const bool direct = x + lanes <= count && reinterpret_cast<std::uintptr_t>(to) % sizeof(Sample) == 0;
    Sample* target = direct ? reinterpret_cast<Sample*>(to) : spare;
    if constexpr (Group == 1) hn::StoreU(v[0], tag, target);
    if constexpr (Group == 2) hn::StoreInterleaved2(v[0], v[1], tag, target);
    if constexpr (Group == 3) hn::StoreInterleaved3(v[0], v[1], v[2], tag, target);
    if constexpr (Group == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], tag, target);
    if (HWY_UNLIKELY(!direct)) std::memcpy(to, spare, sizeof(Sample) * Group * std::min(lanes, count - x));
  }
}

template <class Sample>
void store_as(const float* const* rows, int interleaved, const Layout& layout, int count, char* samples) {
  if (interleaved == 1) store_groups<Sample, 1>(rows, layout, count, samples);
  if (interleaved == 2) store_groups<Sample, 2>(rows, layout, count, samples);
  if (interleaved == 3) store_groups<Sample, 3>(rows, layout, count, samples);
  if (interleaved == 4) store_groups<Sample, 4>(rows, layout, count, samples);
}

void store(const float* const* rows, int interleaved, const Layout& layout, int count, char* samples) {
  if (layout.bytes == 1) store_as<std::uint8_t>(rows, interleaved, layout, count, samples);
  if (layout.bytes == 2) store_as<std::uint16_t>(rows, interleaved, layout, count, samples);
  if (layout.bytes == 4) store_as<float>(rows, interleaved, layout, count, samples);
}

void zip(const float* a, const float* b, int count, float* out) {
  for (int x = 0; x < count; x += lanes) {
    hn::StoreInterleaved2(load_lane(a + x).v, load_lane(b + x).v, Floats(), out + 2 * x);
  }
}

void average_pairs(const float* a, const float* b, int count, float* out) {
  for (int x = 0; x < count; x += lanes) {
    const Lane low = load_lane(a + 2 * x) + load_lane(b + 2 * x);
    const Lane high = load_lane(a + 2 * x + lanes) + load_lane(b + 2 * x + lanes);
#if HWY_TARGET == HWY_SCALAR
    const Lane sum = low + high;
#else
    const Lane sum = hn::Add(hn::ConcatEven(Floats(), high.v, low.v), hn::ConcatOdd(Floats(), high.v, low.v));
#endif
    store_lane(sum * 0.25F, out + x);
  }
}

void weighted_sum(const float* const* rows, const float* weights, int taps, int count, float* out) {
  // Four sums at once hide the latency of each.
  for (int x = 0; x < count; x += 4 * lanes) {
    Lane sums[4];
    for (int tap = 0; tap < taps; ++tap) {
      const Lane weight = weights[tap];
      const float* row = rows[tap] + x;
      HWY_UNROLL(4)
      for (int i = 0; i < 4; ++i) sums[i] = hn::MulAdd(load_lane(row + i * lanes).v, weight.v, sums[i].v);
    }
    HWY_UNROLL(4) for (int i = 0; i < 4; ++i) store_lane(sums[i], out + x + i * lanes);
  }
}

void banded_sum(const float* row, const int* firsts, const float* weights, int span, int blocks, float* out) {
  for (int block = 0; block < blocks; ++block, weights += span * band_outputs, out += band_outputs) {
    const float* inputs = row + firsts[block];
    for (int x = 0; x < band_outputs; x += lanes) {
      Lane even;
      Lane odd;
      int i = 0;
      for (; i + 1 < span; i += 2) {
        even = mul_add(load_lane(weights + i * band_outputs + x), inputs[i], even);
        odd = mul_add(load_lane(weights + (i + 1) * band_outputs + x), inputs[i + 1], odd);
      }
      if (i < span) even = mul_add(load_lane(weights + i * band_outputs + x), inputs[i], even);
      store_lane(even + odd, out + x);
    }
  }
}

void scale(float* row, float factor, float offset, int count) {
  if (factor == 0) {  // The row may hold anything, NaN too.
    for (int x = 0; x < count; x += lanes) store_lane(offset, row + x);
  } else {
    for (int x = 0; x < count; x += lanes) store_lane(mul_add(load_lane(row + x), factor, offset), row + x);
  }
}

void mix(const float* const* inputs, const float* matrix, int count, float* const* outputs) {
  Lane m[12];
  HWY_UNROLL(12) for (int i = 0; i < 12; ++i) m[i] = matrix[i];
  const float* const in[] = {inputs[0], inputs[1], inputs[2]};
  float* const out[] = {outputs[0], outputs[1], outputs[2]};
  for (int x = 0; x < count; x += lanes) {
    const Lane a = load_lane(in[0] + x);
    const Lane b = load_lane(in[1] + x);
    const Lane c = load_lane(in[2] + x);
    HWY_UNROLL(3) for (int i = 0; i < 3; ++i) {
      store_lane(mul_add(a, m[4 * i], mul_add(b, m[4 * i + 1], mul_add(c, m[4 * i + 2], m[4 * i + 3]))),
                 out[i] + x);
    }
  }
}

void to_steps(const float* row, float last, int count, int* steps) {
  for (int x = 0; x < count; x += lanes)
    hn::StoreU(nearest_step(load_lane(row + x), last), Integers(), steps + x);
}

}  // namespace loops

#include "kernels/cpu/vector_source.hpp"

#include "filter_list.inc"

template <class Op>
HWY_FLATTEN void run_op(const Strip& given, const Arguments& arguments) {
  const Strip strip = given;
  const Lattice& lattice = strip.lattice;
  const float down = static_cast<float>(strip.y) * lattice.spacing_y + lattice.origin_y;
  for (int x = 0; x < strip.count; x += lanes) {
    Lane p[4];
    const Lane columns = hn::Iota(Floats(), static_cast<float>(strip.x + x));
    const Site site{strip.x + x, strip.y, columns * lattice.spacing_x + lattice.origin_x, down, strip.frame};
    HWY_UNROLL(4) for (int c = 0; c < 4; ++c) {
      if (contains(Op::reads, c)) p[c] = load_lane(strip.channels[c] + x);
    }
    Op::apply(p, site, arguments);
    HWY_UNROLL(4) for (int c = 0; c < 4; ++c) {
      if (contains(Op::writes, c)) store_lane(p[c], strip.channels[c] + x);
    }
  }
}

template <class... Op>
void find_in(OpList<Op...> /*ops*/, [[maybe_unused]] std::string_view name, StripFunction& found) {
  ((found = name == Op::name ? run_op<Op> : found), ...);
}

StripFunction find_op(std::string_view name) {
  StripFunction found = nullptr;
#define FRAMEFUSE_FIND(filter) find_in(filter::Ops(), name, found);
  FRAMEFUSE_FIND(common) FRAMEFUSE_FIND(scope) FRAMEFUSE_FILTERS(FRAMEFUSE_FIND) return found;
}

const Routines* routines() {
  using namespace loops;
  static const Routines table{HWY_TARGET,   hwy::TargetName(HWY_TARGET),
                              load,         store,
                              zip,          average_pairs,
                              weighted_sum, banded_sum,
                              loops::scale, loops::mix,
                              to_steps,     find_op};
  return &table;
}

}  // namespace framefuse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framefuse {

HWY_EXPORT(routines);

const Routines& best_routines() { return *HWY_DYNAMIC_DISPATCH(routines)(); }

}  // namespace framefuse
#endif
