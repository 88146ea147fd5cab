#include <algorithm>

#include "kernels/user/user_kernel.hpp"
#include "tests/fuzz/invariants.hpp"

namespace framefuse {
namespace {

using config::require;

void check(const UserKernel& kernel) {
  require(kernel.members.size() == kernel.parameters.size() && kernel.images.size() <= max_kernel_images);
  std::set<std::string> names;
  for (const Parameter& parameter : kernel.parameters) {
    require(!parameter.name.empty() && names.insert(parameter.name).second);
    if (const auto* initial = std::get_if<double>(&parameter.initial)) {
      require(*initial >= parameter.minimum && *initial <= parameter.maximum);
    }
  }
  require(kernel_source(kernel, 0).find(kernel.code) != std::string::npos);
}

/// A refusal must name the place.
template <class Work>
void allow_refusal(const Work& work) {
  try {
    work();
  } catch (const ConfigError& error) {
    require(std::string_view(error.what()).starts_with("k.cu:"));
  }
}

}  // namespace
}  // namespace framefuse

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framefuse;
  const std::string text = config::as_text(data, size);
  allow_refusal([&] { check(parse_kernel_body(text, {"k.cu", 1})); });
  allow_refusal([&] {
    const UserKernel kernel = parse_kernel(text, {"k.cu", 1});
    check(kernel);
    // Compilers' errors are traced back by line.
    require(std::count(kernel.code.begin(), kernel.code.end(), '\n') ==
            std::count(text.begin(), text.end(), '\n'));
    const UserKernel* const kernels[] = {&kernel};
    blame_kernels(text, kernels);
  });
  return 0;
}
