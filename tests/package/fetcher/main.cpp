#include <framefuse/framefuse.hpp>

int main() {
  const framefuse::Config config{.file = "enhance",
                                 .settings = {"input.path=pattern", "input.frames=3", "output.path=null"}};
  return framefuse::run(config).frames > 0 ? 0 : 1;
}
