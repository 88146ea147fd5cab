#include "tests/fuzz/invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framefuse::config;
  load_and_check("[filter.blur]", {as_text(data, size)});
  return 0;
}
