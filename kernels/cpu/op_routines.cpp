// Every filter's arithmetic as loops over strips, for each instruction set.
#include "kernels/cpu/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/op_routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace framefuse::HWY_NAMESPACE {

namespace single {
#include "kernels/cpu/vector_lane.hpp"
#include "kernels/cpu/vector_samples.hpp"
#include "kernels/cpu/vector_source.hpp"
}  // namespace single

#include "kernels/cpu/wide_lane.hpp"

#include "filter_list.inc"

namespace on_bytes {
#include "kernels/cpu/byte_lane.hpp"

#include "kernels/filters/median.hpp"
}  // namespace on_bytes

namespace on_fixed {
#include "kernels/cpu/fixed_lane.hpp"

#include "kernels/filters/deinterlace.hpp"
}  // namespace on_fixed

template <class Op>
constexpr int reach_of() {
  if constexpr (requires { Op::widest_reach; }) {
    return Op::widest_reach;
  } else if constexpr (requires { Op::reach; }) {
    return Op::reach;
  }
  return -1;
}

/// The rows are parameters so that they are known not to be anything else that the operation reads.
template <class Op>
FRAMEFUSE_FLATTEN void run_op(float* HWY_RESTRICT first, float* HWY_RESTRICT second,
                              float* HWY_RESTRICT third, float* HWY_RESTRICT fourth, const Strip& strip,
                              const Arguments& given, const Window* windows) {
  static_assert(reach_of<Op>() <= widest_window);
  const Arguments arguments = given;
  const Lattice lattice = strip.lattice;
  const FrameInfo frame = *strip.frame;
  Site site{strip.x, strip.y,
            0.0F,    static_cast<float>(strip.y) * lattice.spacing_y + lattice.origin_y,
            &frame,  reach_of<Op>() >= 0,
            0,       arguments.sources,
            windows};
  site.x = (lane_numbers() + static_cast<float>(strip.x)) * lattice.spacing_x + lattice.origin_x;
  for (const int count = strip.count; site.in_strip < count; site.in_strip += lanes, site.column += lanes) {
    const std::ptrdiff_t x = site.in_strip;
    Lane p[4] = {0.0F, 0.0F, 0.0F, 0.0F};
    if constexpr (contains(Op::reads, 0)) p[0] = load_lane(first + x);
    if constexpr (contains(Op::reads, 1)) p[1] = load_lane(second + x);
    if constexpr (contains(Op::reads, 2)) p[2] = load_lane(third + x);
    if constexpr (contains(Op::reads, 3)) p[3] = load_lane(fourth + x);
    Op::apply(p, site, arguments);
    if constexpr (contains(Op::writes, 0)) store_lane(p[0], first + x);
    if constexpr (contains(Op::writes, 1)) store_lane(p[1], second + x);
    if constexpr (contains(Op::writes, 2)) store_lane(p[2], third + x);
    if constexpr (contains(Op::writes, 3)) store_lane(p[3], fourth + x);
    site.x = site.x + lanes * lattice.spacing_x;  // Exact: places are multiples of a quarter.
  }
}

template <class Op>
constexpr bool is_placeless = requires {
  requires Op::placeless;
};

template <class... Op>
void find_in(OpList<Op...> /*ops*/, [[maybe_unused]] std::string_view name, OpRoutine& found) {
  ((found = name == Op::name
                ? OpRoutine{.on_floats = run_op<Op>, .reach = reach_of<Op>(), .placeless = is_placeless<Op>}
                : found),
   ...);
}

template <class... Op>
void find_on_fixed(OpList<Op...> /*ops*/, std::string_view name, OpRoutine& found) {
  ((found.on_fixed = name == Op::name ? on_fixed::run_op<Op> : found.on_fixed), ...);
}

template <class... Op>
void find_on_bytes(OpList<Op...> /*ops*/, std::string_view name, OpRoutine& found) {
  ((found.on_bytes = name == Op::name ? on_bytes::run_op<Op> : found.on_bytes), ...);
}

OpRoutine find_op(std::string_view name) {
  OpRoutine found;
#define FRAMEFUSE_FIND(filter) find_in(filter::Ops(), name, found);
  FRAMEFUSE_FIND(common)
  FRAMEFUSE_FIND(scope)
  FRAMEFUSE_FILTERS(FRAMEFUSE_FIND)
  find_on_bytes(on_bytes::median::Ops(), name, found);
  find_on_fixed(on_fixed::deinterlace::Ops(), name, found);
  return found;
}

}  // namespace framefuse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
