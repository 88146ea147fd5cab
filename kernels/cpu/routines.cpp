#include "kernels/cpu/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace framefuse::HWY_NAMESPACE {

namespace single {
#include "kernels/cpu/vector_lane.hpp"
#include "kernels/cpu/vector_samples.hpp"
}  // namespace single

using namespace single;

#include "kernels/cpu/byte_loops.hpp"
#include "kernels/cpu/row_loops.hpp"
#include "kernels/cpu/sample_loops.hpp"
#include "kernels/cpu/separable_loops.hpp"

OpRoutine find_op(std::string_view name);  // In op_routines.cpp.

const Routines* routines() {
  static const Routines table{.target = HWY_TARGET,
                              .name = hwy::TargetName(HWY_TARGET),
                              .lanes = lanes,
                              .picks_from_pairs = FRAMEFUSE_AVX512,
                              .load = loops::load,
                              .store = loops::store,
                              .zip = loops::zip,
                              .average_pairs = loops::average_pairs,
                              .blend = loops::blend,
                              .scale = loops::scale,
                              .mix = loops::mix,
                              .mix_from_halves = loops::mix_from_halves,
                              .mix_to_halves = loops::mix_to_halves,
                              .follow_pieces = loops::follow_pieces,
                              .to_steps = loops::to_steps,
                              .sum_rows = loops::sum_rows,
                              .convolve = loops::convolve,
                              .resample = loops::resample,
                              .copy_bytes = loops::copy_bytes,
                              .map_bytes = loops::map_bytes,
                              .fill_bytes = loops::fill_bytes,
                              .mirror_bytes = loops::mirror_bytes,
                              .transpose_bytes = loops::transpose_bytes,
                              .find_op = find_op};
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
