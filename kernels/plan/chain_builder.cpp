#include "kernels/plan/chain_builder.hpp"

#include <fmt/format.h>

#include "kernels/footage.hpp"
#include "kernels/plan/colour.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace {

/// Chroma stays subsampled where both ends have it so. Weighing colour by alpha needs it in full, and
/// deinterlacing needs it as it was stored.
Shifts working_shifts(const PlanRequest& request, bool deinterlaces) {
  const PixelFormat& output = *request.output.format;
  if (deinterlaces) return input_shifts(request);
  if (output.has_alpha()) return {};
  if (output.model == ColourModel::gray) return input_shifts(request);
  const Shifts input =
      request.input.format->model == ColourModel::gray ? Shifts{1, 1} : input_shifts(request);
  return {std::min(input.x, output.chroma_shift_x), std::min(input.y, output.chroma_shift_y)};
}

/// Whether they resample along different axes.
bool cross(const Core& a, const Core& b) {
  const auto* first = std::get_if<Resampling>(&a);
  const auto* second = std::get_if<Resampling>(&b);
  return first != nullptr && second != nullptr && first->vertical != second->vertical;
}

}  // namespace

ChainBuilder::ChainBuilder(const PlanRequest& request, bool deinterlaces)
    : request_(request),
      before_(request.input_facts()),
      after_(before_),
      matrix_(input().format->model == ColourModel::yuv ? input().colour.matrix : ColourMatrix::bt601),
      is_rgb_(input().format->model == ColourModel::rgb) {
  steps_.working = working_shifts(request, deinterlaces);
  add(Op::affine("unpack", unpack_range(input())));
}

void ChainBuilder::add(Op op) {
  append(ops_, op);
  steps_.steps.emplace_back(std::move(op));
}

int ChainBuilder::add(Storage storage) {
  steps_.storages.push_back(std::move(storage));
  return static_cast<int>(steps_.storages.size()) - 1;
}

int ChainBuilder::add(HistogramStep step) {
  Histogram& histogram = step.histogram;
  const std::size_t entries = (histogram.bins + 1UL) * histogram.tiles.width * histogram.tiles.height;
  const int table = histogram.table =
      add(Storage{fmt::format("{} of {}", histogram.name, label_), entries * sizeof(float)});
  steps_.steps.emplace_back(std::move(step));
  return table;
}

void ChainBuilder::begin(const FilterSpec& filter) {
  label_ = filter.name;
  before_ = after_;
  after_ = facts_after({&filter, 1}, before_);
}

Grid ChainBuilder::grid(int channel, const PictureFacts& facts) const {
  const Shifts shifts = contains(chroma_channels, channel) ? steps_.working : Shifts();
  return {Size{facts.width, request_.field_rows(facts.height)}.halved(shifts.x, shifts.y),
          lattice_of(request_, shifts)};
}

bool ChainBuilder::is_gray() const {
  const Matrix fill = std::get<Matrix>(constants().code);
  constexpr Matrix::Row zero{0, 0, 0, 0, 0};
  return !is_rgb_ && fill.rows[1] == zero && fill.rows[2] == zero;
}

void ChainBuilder::use_yuv() {
  if (is_rgb_) add(Op::affine("to YUV", rgb_to_yuv(matrix_)));
  is_rgb_ = false;
}

void ChainBuilder::use_rgb() {
  if (!is_rgb_) add(Op::affine("to RGB", yuv_to_rgb(matrix_)));
  is_rgb_ = true;
}

void ChainBuilder::use_planes() {
  if (steps_.working.any()) use_yuv();
}

Matrix ChainBuilder::from_rgb() const { return is_rgb_ ? Matrix() : rgb_to_yuv(matrix_); }

int ChainBuilder::table(std::shared_ptr<const std::vector<float>> contents) {
  const std::size_t bytes = contents->size() * sizeof(float);
  std::string key = fmt::format("table {}", fmt::ptr(contents.get()));
  return add(Storage{std::move(key), bytes, 1, std::move(contents)});
}

void ChainBuilder::separable(const std::function<std::vector<Core>(int)>& cores) {
  use_planes();
  std::vector<Core> luma = cores(0);
  std::vector<Core> chroma = steps_.working.any() ? cores(1) : luma;
  for (std::size_t index = 0; index < luma.size(); ++index) {
    SeparableStep step{label_, {luma[index], chroma.at(index)}};
    if (request_.resamples_both_axes && index + 1 < luma.size() && cross(luma[index], luma[index + 1])) {
      ++index;
      step.seconds = {std::get<Resampling>(luma[index]), std::get<Resampling>(chroma.at(index))};
    }
    steps_.steps.emplace_back(std::move(step));
  }
}

Held ChainBuilder::hold() {
  use_planes();
  steps_.steps.emplace_back(HoldStep{steps_.holds});
  Held held;
  for (int channel = 0; channel < 4; ++channel)
    held[channel] = {steps_.holds, channel, grid(channel, before_).lattice};
  ++steps_.holds;
  return held;
}

std::vector<Held> ChainBuilder::history(ChannelSet channels, int frames) {
  const int storage = add(Storage{"history of " + label_, 0, frames});
  Accesses planes;
  steps_.storages[storage].bytes = lay_out_floats(planes, storage, channels, steps_.working,
                                                  {grid(0, before_).size, grid(1, before_).size});
  std::vector<Held> ages(frames);
  for (int age = 0; age < frames; ++age) {
    for (int channel = 0; channel < 4; ++channel) {
      ages[age][channel] = {-1, channel, grid(channel, before_).lattice, planes[channel]};
      ages[age][channel].access.storage = storage;
      ages[age][channel].access.age = age;
    }
  }
  return ages;
}

void ChainBuilder::keep(const Held& now) {
  add(constants());  // The channels that are not kept must be known to need no storing.
  const ChannelSet channels = channels_of({now[0].access, now[1].access, now[2].access, now[3].access});
  steps_.steps.emplace_back(SnapshotStep{now[0].access.storage, channels, steps_.working});
}

Held ChainBuilder::footage(const std::shared_ptr<Footage>& footage, std::vector<FilterSpec> filters,
                           bool as_floats) {
  const PictureFacts facts =
      facts_after(filters, PlanRequest{footage->type(), {}, footage->orientation()}.input_facts());
  const Size size{facts.width, facts.height};
  const PixelFormat& stored = *footage->type().format;
  // Samples that need no arithmetic stay as narrow as they are.
  const bool unchanged =
      !as_floats && filters.empty() && stored.model == ColourModel::rgb && stored.depth == 8;
  const ImageType type{size.width, size.height, find_pixel_format(unchanged ? "rgba" : "gbrapf32"), {}};
  const std::size_t pixels = static_cast<std::size_t>(size.width) * size.height;
  const int storage = add(Storage{fmt::format("footage {} {}", fmt::ptr(footage.get()), to_string(type)),
                                  4 * pixels * type.format->sample_bytes(), 1, nullptr,
                                  Feed{footage, std::move(filters), type}});
  Held held;
  for (int channel = 0; channel < 4; ++channel) {
    const std::size_t start = unchanged ? channel : channel * pixels * sizeof(float);
    held[channel] = {-1,
                     channel,
                     {},
                     {{type.format->sample_bytes(), channel, 0, 4}, storage, start, size.width, size},
                     unchanged ? 1.0F / 255 : 1};
  }
  return held;
}

void ChainBuilder::start_anew(const Op& refill) {
  steps_.steps.emplace_back(BlankStep{grid(0, after_).size});
  ops_.clear();
  add(refill);
}

void ChainBuilder::reframe(const Reframing& reframing) {
  use_planes();
  steps_.steps.emplace_back(ReframeStep{reframing});
}

void ChainBuilder::call_kernel(const FilterSpec& filter, std::vector<float> values) {
  use_rgb();
  const UserKernel& kernel = *filter.kernel;
  const Size size = grid(0, before_).size;
  const PictureRef whole{-1, size, float_pitch(size.width)};
  KernelCall call{filter.kernel, {whole, whole}, {before_.width, before_.height}};
  if (kernel.reads_previous) {
    call.pictures[1].storage =
        add(Storage{"history of " + label_, 4 * sizeof(float) * whole.pitch * size.height, 2});
  }
  for (const std::string& name : kernel.images) {
    const Access red = footage(filter.images.at(name), {}, true)[0].access;
    call.pictures.push_back({red.storage, red.size, red.pitch});
  }
  const int history = call.pictures[1].storage;
  // On the first frame the input stands in for the last output.
  if (kernel.reads_neighbours || kernel.reads_previous) steps_.steps.emplace_back(SnapshotStep());
  add(Op{label_, all_channels, all_channels, std::move(call), std::move(values)});
  if (kernel.reads_previous) steps_.steps.emplace_back(SnapshotStep{history});
}

void ChainBuilder::convert_to_output() {
  before_ = after_;
  const ColourModel model = output().format->model;
  if (model == ColourModel::yuv && output().colour.matrix != matrix_) {
    if (!is_gray()) use_rgb();  // Gray is the same in every matrix.
    matrix_ = output().colour.matrix;
  }
  if (model == ColourModel::rgb) {
    use_rgb();
  } else {
    use_yuv();
  }
  add(Op::affine("pack", pack_range(output())));
  label_ = "dither";
}

}  // namespace framefuse
