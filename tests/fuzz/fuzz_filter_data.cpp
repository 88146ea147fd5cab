// The input is read as a .cube file, as a list of numbers and as a colour.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

#include "kernels/filters/cube_file.hpp"
#include "kernels/filters/value_text.hpp"

namespace {

using namespace framefuse;

void require(bool holds) {
  if (!holds) std::abort();
}

template <class Read>
void read_or_refuse(const Read& read) {
  try {
    read();
  } catch (const ConfigError& error) {
    require(std::string_view(error.what()).size() < 1000);
  }
}

/// Filters index a table by its size alone, and divide by the width of its domain.
void check(const CubeFile::Table& table, int entries) {
  require(table.size != 1 && std::ssize(*table.entries) == 4L * entries);
  for (const float value : *table.entries) require(std::isfinite(value));
  for (int channel = 0; channel < 3; ++channel) require(table.lowest[channel] < table.highest[channel]);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FilterSpec filter;
  filter.values["key"] = std::string(data, data + size);
  read_or_refuse([&] {
    std::istringstream text(filter.text("key"));
    const CubeFile file = parse_cube(text, "look.cube");
    require(file.curves.size > 0 || file.cube.size > 0);
    check(file.curves, file.curves.size);
    check(file.cube, file.cube.size * file.cube.size * file.cube.size);
  });
  read_or_refuse([&] {
    for (const Number& number : parse_numbers(filter, "key")) require(std::abs(number.value) <= 1e6);
  });
  read_or_refuse([&] {
    for (const double part : parse_colour(filter, "key")) require(part >= 0 && part <= 1);
  });
  return 0;
}
