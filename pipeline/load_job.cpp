#include "pipeline/load_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/still.hpp"
#include "kernels/compiled_chain.hpp"
#include "pipeline/ring.hpp"

namespace framefuse {
namespace {

std::shared_ptr<const StillImage> load_image(const std::string& path) {
  Ring ring;
  const io::Still still = io::read_still(path, ring);
  const Image& stored = *still.frame.image;
  Image upright{{stored.type.width, stored.type.height, find_pixel_format("gbrapf32"), {}}};
  if (still.orientation.transpose) std::swap(upright.type.width, upright.type.height);
  const int width = upright.type.width;
  const std::size_t plane_size = static_cast<std::size_t>(width) * upright.type.height;
  auto image = std::make_shared<StillImage>(
      StillImage{width, upright.type.height, std::vector<float>(4 * plane_size)});
  for (int channel = 0; channel < 4; ++channel) {
    upright.planes[upright.type.format->components[channel].plane] = {&image->planes[channel * plane_size],
                                                                      4L * width};
  }
  CompiledChain(make_cpu_backend(1), {}, {stored.type, upright.type, still.orientation})
      .run(stored, upright, {});
  return image;
}

}  // namespace

void load_images(std::vector<FilterSpec>& filters, std::span<const FilterSpec> loaded) {
  for (FilterSpec& filter : filters) {
    for (const Parameter& parameter : filter.parameters) {
      if (parameter.kind != Parameter::Kind::image) continue;
      const std::string& path = filter.text(parameter.name);
      const auto same = std::ranges::find(loaded, filter.name, &FilterSpec::name);
      if (same != loaded.end() && same->images.contains(parameter.name) &&
          same->text(parameter.name) == path) {
        filter.images[parameter.name] = same->images.at(parameter.name);
        continue;
      }
      try {
        if (path.empty()) throw Error("set this key to the path of a picture");
        filter.images[parameter.name] = load_image(path);
      } catch (const Error& error) {
        throw ConfigError(fmt::format("filter.{}.{}: {}", filter.name, parameter.name, error.what()));
      }
    }
  }
}

JobSettings load_job(const Config& config) {
  JobSettings settings = load_settings(config);
  load_images(settings.filters);
  return settings;
}

}  // namespace framefuse
