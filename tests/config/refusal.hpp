#pragma once

#include <gmock/gmock.h>

#include "tests/config/sample_types.hpp"

namespace framefuse::config {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// The message with which a configuration is refused. Fails the test if it is accepted.
inline std::string refusal(std::string_view ini, std::vector<std::string> filters = {},
                           std::vector<std::string> settings = {}) {
  try {
    load(ini, std::move(filters), std::move(settings));
  } catch (const ConfigError& error) {
    return error.what();
  }
  ADD_FAILURE() << "accepted: " << ini.substr(0, 200);
  return {};
}

}  // namespace framefuse::config
