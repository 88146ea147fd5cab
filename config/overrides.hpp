#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "config/section.hpp"
#include "kernels/filter.hpp"

namespace framefuse::config {

/// Appends the filter of `-f 'TYPE key=value ...'`. It is named TYPE, or TYPE2, TYPE3... if that is taken.
void append_filter(std::vector<Section>& sections, std::string_view flag, std::span<const FilterType> types);

/// Applies `--set SECTION.KEY=VALUE`. The value is taken as it stands: it has no quotes and no comment.
void apply_setting(std::vector<Section>& sections, std::string_view flag);

}  // namespace framefuse::config
