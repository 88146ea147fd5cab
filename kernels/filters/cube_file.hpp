#pragma once

#include <array>
#include <istream>
#include <memory>
#include <string>
#include <vector>

namespace framefuse {

/// A .cube file as Adobe and DaVinci Resolve write it: a 1D table, a 3D table, or the first then the second.
struct CubeFile {
  static constexpr int max_1d_size = 65536;
  static constexpr int max_3d_size = 129;

  struct Table {
    int size = 0;                           ///< 0 where the file has none.
    std::array<double, 3> lowest{0, 0, 0};  ///< The inputs that the first and the last entry are for.
    std::array<double, 3> highest{1, 1, 1};
    /// Red, green, blue and a spare for each entry. In a 3D table red changes fastest.
    std::shared_ptr<std::vector<float>> entries = std::make_shared<std::vector<float>>();
  };

  Table curves;
  Table cube;
  bool takes_video_range = false;  ///< Black and white are at 64 and 940 of 1023.
  bool gives_video_range = false;
};

/// Throws ConfigError: "`name`:line: cause".
CubeFile parse_cube(std::istream& text, const std::string& name);

}  // namespace framefuse
