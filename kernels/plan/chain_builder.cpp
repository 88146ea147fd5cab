#include "kernels/plan/chain_builder.hpp"

#include <fmt/format.h>

#include "kernels/plan/colour.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {

std::array<int, 2> upright_chroma_shifts(const PlanRequest& request) {
  const PixelFormat& format = *request.input.format;
  if (request.orientation.transpose) return {format.chroma_shift_y, format.chroma_shift_x};
  return {format.chroma_shift_x, format.chroma_shift_y};
}

ChainBuilder::ChainBuilder(const PlanRequest& request)
    : request_(request),
      matrix_(input().format->model == ColourModel::yuv ? input().colour.matrix : ColourMatrix::bt601),
      is_rgb_(input().format->model == ColourModel::rgb),
      opaque_(!input().format->has_alpha()),
      gray_(input().format->model == ColourModel::gray) {
  // Chroma stays subsampled where both ends have it so. Weighing colour by alpha needs it in full.
  const PixelFormat& out = *output().format;
  if (!out.has_alpha()) {
    const bool gray_out = out.model == ColourModel::gray;
    const auto [in_x, in_y] = upright_chroma_shifts(request);
    chroma_shift_x_ = gray_out ? in_x : std::min(gray_ ? 1 : in_x, out.chroma_shift_x);
    chroma_shift_y_ = gray_out ? in_y : std::min(gray_ ? 1 : in_y, out.chroma_shift_y);
  }
  steps_.emplace_back(Op::affine("unpack", unpack_range(input())));
}

void ChainBuilder::use_yuv() {
  if (is_rgb_) steps_.emplace_back(Op::affine("to YUV", rgb_to_yuv(matrix_)));
  is_rgb_ = false;
}

void ChainBuilder::use_rgb() {
  if (!is_rgb_) steps_.emplace_back(Op::affine("to RGB", yuv_to_rgb(matrix_)));
  is_rgb_ = true;
}

void ChainBuilder::transform(const Matrix& matrix) { steps_.emplace_back(Op::affine(label_, matrix)); }

int ChainBuilder::add_storage(Storage storage) {
  storages_.push_back(std::move(storage));
  return static_cast<int>(storages_.size()) - 1;
}

int ChainBuilder::add_histogram(Histogram histogram) {
  use_yuv();
  const std::size_t entries = histogram.bins + 1U;
  histogram.counts = add_storage({"counts of " + label_, entries * sizeof(unsigned)});
  const int table = histogram.table = add_storage({"table of " + label_, entries * sizeof(float)});
  steps_.emplace_back(HistogramStep{label_, std::move(histogram)});
  return table;
}

void ChainBuilder::separable(const std::function<std::vector<Core>(const Grid&)>& cores) {
  const Size size = request_.size();
  std::vector<Core> luma = cores({size, 1, request_.row_step()});
  std::vector<Core> chroma(luma.size());
  if (chroma_shift_x_ + chroma_shift_y_ > 0) {
    use_yuv();
    chroma = cores({size.halved(chroma_shift_x_, chroma_shift_y_), 1 << chroma_shift_x_,
                    request_.row_step() << chroma_shift_y_});
  }
  for (std::size_t index = 0; index < luma.size(); ++index) {
    steps_.emplace_back(SeparableStep{label_, {std::move(luma[index]), std::move(chroma.at(index))}});
  }
}

void ChainBuilder::call_kernel(const FilterSpec& filter, std::vector<float> values) {
  use_rgb();
  opaque_ = gray_ = false;
  const UserKernel& kernel = *filter.kernel;
  const PictureRef whole{-1, request_.size(), float_pitch(request_.size().width)};
  KernelCall call{filter.kernel, {whole, whole}};
  if (kernel.reads_previous) {
    const std::size_t bytes = 4 * sizeof(float) * whole.pitch * whole.size.height;
    call.pictures[1].storage = add_storage({"history of " + label_, bytes, true});
  }
  for (const std::string& name : kernel.images) {
    const auto& image = filter.images.at(name);
    const int storage = add_storage(
        {fmt::format("image {}", fmt::ptr(image.get())), image->planes.size() * sizeof(float), false, image});
    call.pictures.push_back({storage, {image->width, image->height}, image->width});
  }
  const PictureRef history = call.pictures[1];
  // On the first frame the input stands in for the last output.
  if (kernel.reads_neighbours || kernel.reads_previous) steps_.emplace_back(SnapshotStep{whole});
  steps_.emplace_back(Op{label_, all_channels, all_channels, std::move(call), std::move(values)});
  if (kernel.reads_previous) steps_.emplace_back(SnapshotStep{history});
}

void ChainBuilder::convert_to_output() {
  const ColourModel model = output().format->model;
  if (model == ColourModel::yuv && output().colour.matrix != matrix_) {
    use_rgb();
    matrix_ = output().colour.matrix;
  }
  if (model == ColourModel::rgb) {
    use_rgb();
  } else {
    use_yuv();
  }
  steps_.emplace_back(Op::affine("pack", pack_range(output())));
}

ChainBuilder::Result ChainBuilder::lower(std::span<const FilterSpec> filters, const PlanRequest& request) {
  ChainBuilder chain(request);
  for (const FilterSpec& filter : filters) {
    chain.label_ = filter.name;
    filter.type->lower(chain, filter);
  }
  chain.convert_to_output();
  return {std::move(chain.steps_), std::move(chain.storages_), chain.chroma_shift_x_, chain.chroma_shift_y_};
}

}  // namespace framefuse
