// A filter's file has no include guard and no includes. It is read here with FRAMEFUSE_DESCRIBE for its
// table, once for each of the CPU's instruction sets, and by NVRTC, each time in a namespace that
// defines `Lane`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <numeric>
#include <utility>

#include "framefuse/error.hpp"
#include "kernels/filter.hpp"
#include "kernels/filters/cube_file.hpp"
#include "kernels/filters/light.hpp"
#include "kernels/filters/value_text.hpp"
#include "kernels/plan/chain_builder.hpp"
#include "kernels/plan/colour.hpp"
#include "kernels/plan/resampling.hpp"
#include "kernels/portable/scalar_lane.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace scalar {

#define FRAMEFUSE_DESCRIBE
#include "filter_list.inc"

}  // namespace scalar

std::span<const FilterType> filter_types() {
#define FRAMEFUSE_TYPE(name) scalar::name::describe(),
  static const std::vector<FilterType> types = [] {
    std::vector<FilterType> all{FRAMEFUSE_FILTERS(FRAMEFUSE_TYPE)};
    for (FilterType& type : all) type.scope = type.takes_scope ? &filter_scope() : nullptr;
    return all;
  }();
  return types;
}

const FilterType* find_filter_type(std::string_view name) {
  const auto types = filter_types();
  const auto found = std::ranges::find(types, name, &FilterType::name);
  return found == types.end() ? nullptr : &*found;
}

const Scope& filter_scope() {
  static const Scope scope{scalar::scope::parameters(), scalar::scope::check};
  return scope;
}

PictureFacts facts_after(std::span<const FilterSpec> filters, PictureFacts facts) {
  for (const FilterSpec& filter : filters) {
    const bool was_deinterlaced = std::exchange(facts.deinterlaced, false);
    if (filter.type->reshape != nullptr) filter.type->reshape(facts, filter);
    if (facts.deinterlaced && &filter != filters.data()) {
      throw ConfigError(fmt::format(
          "filter.{} must be the first filter, so that the others see whole pictures", filter.name));
    }
    facts.deinterlaced |= was_deinterlaced;
    if (std::max(facts.width, facts.height) > max_image_side) {
      throw ConfigError(fmt::format("filter.{} would give {}x{}, and a side can be {} at most", filter.name,
                                    facts.width, facts.height, max_image_side));
    }
  }
  return facts;
}

Steps lower_chain(std::span<const FilterSpec> filters, const PlanRequest& request) {
  ChainBuilder chain(request, facts_after(filters, request.input_facts()).deinterlaced);
  // Filters see straight alpha. An output without alpha keeps premultiplied colour, as seen over black.
  const bool from_premultiplied = request.input.colour.premultiplied && chain.alpha_matters();
  const bool to_premultiplied = request.output.colour.premultiplied;
  const bool is_copy = filters.empty() && from_premultiplied && to_premultiplied;
  chain.label("unpremultiply");
  if (from_premultiplied && !is_copy) chain.apply<scalar::common::Weigh<true>>({});
  for (const FilterSpec& filter : filters) {
    chain.begin(filter);
    scalar::scope::lower(chain, filter);
  }
  chain.label("premultiply");
  if (to_premultiplied && !is_copy && chain.alpha_matters()) chain.apply<scalar::common::Weigh<false>>({});
  chain.convert_to_output();
  scalar::scope::dither(chain);
  return chain.take();
}

}  // namespace framefuse
