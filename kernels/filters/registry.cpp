// A filter's file has no include guard and no includes. It is read here with FRAMEFUSE_DESCRIBE for its
// table, once for each of the CPU's instruction sets, and by NVRTC, each time in a namespace that
// defines `Lane`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "framefuse/error.hpp"
#include "kernels/filter.hpp"
#include "kernels/plan/chain_builder.hpp"
#include "kernels/plan/colour.hpp"
#include "kernels/portable/scalar_lane.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace scalar {

inline std::vector<float> floats(std::initializer_list<double> values) {
  return {values.begin(), values.end()};
}

#define FRAMEFUSE_DESCRIBE
#include "filter_list.inc"

}  // namespace scalar

std::span<const FilterType> filter_types() {
#define FRAMEFUSE_TYPE(name) scalar::name::describe(),
  static const std::vector<FilterType> types{FRAMEFUSE_FILTERS(FRAMEFUSE_TYPE)};
  return types;
}

const FilterType* find_filter_type(std::string_view name) {
  const auto types = filter_types();
  const auto found = std::ranges::find(types, name, &FilterType::name);
  return found == types.end() ? nullptr : &*found;
}

}  // namespace framefuse
