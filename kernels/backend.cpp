#include "kernels/backend.hpp"

namespace framefuse {

View reframed(View view, const Reframing& reframing) {
  const auto& [part, orientation] = reframing;
  view.data += part.x * view.column_stride + part.y * view.row_stride;
  view.width = part.size.width;
  view.height = std::min(part.size.height, view.height - part.y);  // A field's chroma can be a row short.
  if (orientation.flip_x) view.data -= (view.width - 1) * (view.column_stride *= -1);
  if (orientation.flip_y) view.data -= (view.height - 1) * (view.row_stride *= -1);
  return orientation.transpose ? View{view.data, view.row_stride, view.column_stride, view.height, view.width}
                               : view;
}

Source source_of(const SourceRef& source) {
  const Layout& layout = source.access.layout;
  return {nullptr, layout.bytes, layout.step, layout.shift_x, layout.shift_y, source.access.storage >= 0};
}

View Bindings::view(const Access& access, int channel) const {
  if (!access.used()) return {};
  View result = access.storage == Access::input ? input[channel]
                : access.storage == Access::output
                    ? output[channel]
                    : View{storages[access.storage].at(access.age) + access.start, access.layout.step,
                           1LL * access.layout.step * access.pitch, access.size.width, access.size.height};
  for (const Reframing& reframing : access.reframings) result = reframed(result, reframing);
  return result;
}

std::array<View, 4> Bindings::views(const Accesses& accesses) const {
  return {view(accesses[0], 0), view(accesses[1], 1), view(accesses[2], 2), view(accesses[3], 3)};
}

Source::Samples Bindings::samples(const SourceRef& source) const {
  return {view(source.access, source.channel), source.scale, source.offset, source.lattice};
}

void Bindings::bind(const KernelCall& call, Picture* pictures) const {
  for (std::size_t index = 0; index < call.pictures.size(); ++index) {
    const PictureRef& picture = call.pictures[index];
    const float* data = storage<float>(picture.storage);
    if (index == 1 && data != nullptr) {
      const Place& history = storages[picture.storage];
      data = history.frame > 0 ? reinterpret_cast<const float*>(history.at(1)) : pictures[0].data;
    }
    pictures[index] = {data, picture.size.width, picture.size.height, picture.pitch};
  }
}

}  // namespace framefuse
