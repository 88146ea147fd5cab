#include "kernels/backend.hpp"

namespace framefuse {

std::array<View, 4> Bindings::views(const Accesses& accesses) const {
  std::array<View, 4> result;
  for (int channel = 0; channel < 4; ++channel) {
    const Access& access = accesses[channel];
    if (!access.used()) continue;
    if (access.storage < 0) {
      result[channel] = (access.storage == Access::input ? input : output)[channel];
    } else {
      result[channel] = {storages[access.storage].now + access.start, 4, 4LL * access.pitch,
                         access.size.width, access.size.height};
    }
  }
  return result;
}

void Bindings::bind(const KernelCall& call, Picture* pictures) const {
  for (std::size_t index = 0; index < call.pictures.size(); ++index) {
    const PictureRef& picture = call.pictures[index];
    const float* data = storage<float>(picture.storage);
    if (index == 1 && data != nullptr) {
      const char* last = storages[picture.storage].last_frame;
      data = last != nullptr ? reinterpret_cast<const float*>(last) : pictures[0].data;
    }
    pictures[index] = {data, picture.size.width, picture.size.height, picture.pitch};
  }
}

}  // namespace framefuse
