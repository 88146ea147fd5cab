#pragma once

#include <string>

#include "io/settings.hpp"

namespace framefuse::io {

/// Which part of which job a file holds. The texts are fingerprints, equal in all parts of one job.
struct PartLabel {
  Shard shard;
  int used = 1;  ///< The later parts are empty. The last that is used also has the other tracks.
  std::string input;
  std::string settings;
  std::string cuts;
};

}  // namespace framefuse::io
