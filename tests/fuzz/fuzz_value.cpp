#include "tests/fuzz/invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framefuse::config;
  // The text stands where each kind of value does.
  for (const char* start : {"[input]\npath =", "[input]\nduration =", "[input]\nframes =",
                            "[filter.blur]\nsigma =", "[filter.kernel]\ncode =", "[filter.label]\ntext =",
                            "[filter.label]\ncorner =", "[filter.label]\nbold ="}) {
    load_and_check(start + as_text(data, size));
  }
  return 0;
}
