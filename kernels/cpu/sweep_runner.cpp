#include "kernels/cpu/sweep_runner.hpp"

#include <algorithm>
#include <utility>

#include "kernels/pages.hpp"

namespace framefuse {
namespace {

std::vector<float> mirrored(const std::vector<float>& half) {
  std::vector<float> whole(half.rbegin(), half.rend() - 1);
  whole.insert(whole.end(), half.begin(), half.end());
  return whole;
}

/// Runs of equal pixels would wait on one counter, so small histograms are counted four times over.
int histogram_copies(int bins) { return bins <= 1024 ? 4 : 1; }

const char* sample_at(const View& view, int x, int y) {
  return view.data + x * view.column_stride + std::clamp(y, 0, view.height - 1) * view.row_stride;
}

}  // namespace

void Workspace::Needs::include(const Needs& other) {
  row_length = std::max(row_length, other.row_length);
  ring_rows = std::max(ring_rows, other.ring_rows);
  ring_length = std::max(ring_length, other.ring_length);
  counts = std::max(counts, other.counts);
}

Workspace::Workspace(const Needs& needs)
    : tap_rows(std::max(needs.ring_rows, 2 * max_convolution_radius + 1)),
      tap_weights(tap_rows.size()),
      steps(needs.row_length + row_padding),
      counts(needs.counts),
      pitch_(divide_up(lead + needs.row_length + row_padding, 16) * 16),
      ring_pitch_(divide_up(needs.ring_length + row_padding, 16) * 16) {
  const std::size_t size = lead + fixed_rows * pitch_ + 4 * needs.ring_rows * ring_pitch_;
  memory_ = allocate_pages(size * sizeof(float));
}

SweepRunner::SweepRunner(const Sweep& sweep, const Routines& routines, const KernelLibraries& libraries,
                         int threads)
    : sweep_(&sweep),
      routines_(&routines),
      convolution_(std::get_if<Convolution>(&sweep.core)),
      resampling_(std::get_if<Resampling>(&sweep.core)),
      histogram_(std::get_if<Histogram>(&sweep.core)),
      before_(sweep.before, routines, libraries),
      after_(sweep.after, routines, libraries),
      rows_per_step_(sweep.rows_per_step()) {
  int least_rows = divide_up(32768, sweep.size.width);  // Less work than this is not worth a thread.
  if (convolution_ != nullptr) {
    across_ = mirrored(convolution_->horizontal);
    down_ = mirrored(convolution_->vertical);
    ring_rows_ = static_cast<int>(down_.size());
    least_rows = std::max(least_rows, 4 * ring_rows_);  // Each band filters its neighbours' rows again.
  } else if (resampling_ != nullptr) {
    ring_rows_ = resampling_->vertical ? resampling_->taps : 1;
    least_rows = std::max(least_rows, 32);
    if (!resampling_->vertical) make_bands(*resampling_);
  }
  if (histogram_ != nullptr && histogram_->tiles.width * histogram_->tiles.height > 1)
    tiles_ = histogram_->tiles.width * histogram_->tiles.height;
  // Each column of a turned picture is a cache line of its own, to be used again by the next rows.
  if (sweep.is_strided()) strip_width_ = 128;
  if (ring_rows_ > 0 || sweep.is_strided()) column_jobs_ = divide_up(sweep.size.width, strip_width_);
  const int wanted_bands = threads == 1 ? 1 : divide_up(4 * threads, column_jobs_);
  band_rows_ = 2 * divide_up(std::max(least_rows, divide_up(sweep.size.height, wanted_bands)), 2);
  bands_ = divide_up(sweep.size.height, band_rows_);
}

void SweepRunner::make_bands(const Resampling& resampling) {
  const int outputs = static_cast<int>(resampling.first.size());
  for (int x = 0; x < outputs; x += band_outputs) {
    const int last = std::min(x + band_outputs, outputs) - 1;
    band_span_ = std::max(band_span_, resampling.first[last] + resampling.taps - resampling.first[x]);
  }
  const int inputs = resampling.first.back() + resampling.taps;
  band_weights_.resize(static_cast<std::size_t>(divide_up(outputs, band_outputs)) * band_span_ *
                       band_outputs);
  for (int x = 0; x < outputs; ++x) {
    if (x % band_outputs == 0) band_firsts_.push_back(std::min(resampling.first[x], inputs - band_span_));
    for (int tap = 0; tap < resampling.taps; ++tap) {
      const int row = x / band_outputs * band_span_ + resampling.first[x] + tap - band_firsts_.back();
      band_weights_[row * band_outputs + x % band_outputs] = resampling.weights[tap * outputs + x];
    }
  }
}

Workspace::Needs SweepRunner::needs() const {
  const int source_width = band_span_ > 0 ? band_firsts_.back() + band_span_ : 0;
  return {std::max(strip_width_ + 2 * max_convolution_radius, source_width), ring_rows_, strip_width_,
          histogram_ != nullptr ? histogram_->bins * histogram_copies(histogram_->bins) : 0};
}

void SweepRunner::bind(const Bindings& bindings) {
  bindings_ = &bindings;
  loads_ = bindings.views(sweep_->loads);
  stores_ = bindings.views(sweep_->stores);
  before_.bind(bindings);
  after_.bind(bindings);
}

Strip SweepRunner::strip(Workspace& workspace, int set, Columns columns, int y) const {
  return {{workspace.channel(set, 0), workspace.channel(set, 1), workspace.channel(set, 2),
           workspace.channel(set, 3)},
          columns.x,
          y,
          columns.count,
          &bindings_->frame,
          sweep_->lattice};
}

void SweepRunner::load_channel(int channel, const Strip& strip, Workspace& workspace) const {
  const Layout& layout = sweep_->loads[channel].layout;
  const View& view = loads_[channel];
  const int margin = layout.smooth_x ? 1 : 0;
  const int x = strip.x >> layout.shift_x;
  const int count = (strip.count + layout.shift_x) >> layout.shift_x;
  const int begin = std::max(x - margin, 0);
  const int loaded = std::min(x + count + margin, view.width) - begin;
  const int y = strip.y >> layout.shift_y;

  // `row` starts at column x; interpolation adds one more sample on each side.
  float* row = layout.shift_x != 0 ? workspace.spare(0) : strip.channels[channel];
  float* first = row + begin - x;
  routines_->load(sample_at(view, begin, y), view.column_stride, layout, loaded, first);
  const auto blend = [&](const float* own, const float* other, float share, int size, float* out) {
    routines_->weighted_sum(std::array{own, other}.data(), std::array{1 - share, share}.data(), 2, size, out);
  };
  if (layout.smooth_y) {
    const bool lower = strip.y % 2 != 0;
    const float phase = strip.frame->chroma_phase_y;
    routines_->load(sample_at(view, begin, y + (lower ? 1 : -1)), view.column_stride, layout, loaded,
                    workspace.spare(1));
    blend(first, workspace.spare(1), (lower ? 1 - phase : phase) / 2, loaded, first);
  }
  if (layout.smooth_x) {
    if (begin == x) row[-1] = row[0];
    if (begin + loaded == x + count) row[count] = row[count - 1];
    blend(row, row - 1, strip.frame->chroma_phase_x / 2, count, workspace.spare(1));
    blend(row, row + 1, (1 - strip.frame->chroma_phase_x) / 2, count, workspace.spare(2));
    routines_->zip(workspace.spare(1), workspace.spare(2), count, strip.channels[channel]);
  } else if (layout.shift_x != 0) {
    routines_->zip(row, row, count, strip.channels[channel]);
  }
}

Strip SweepRunner::load(Workspace& workspace, int set, Columns columns, int y) const {
  const Strip result = strip(workspace, set, columns, y);
  for (int channel = 0; channel < 4; ++channel) {
    if (sweep_->loads[channel].used()) load_channel(channel, result, workspace);
  }
  before_.apply(result, workspace.zeros(), workspace.spare(0));
  return result;
}

/// `lower` is the next row, or `upper` again where there is none or no channel covers two.
void SweepRunner::store(const Strip& upper, const Strip& lower, Workspace& workspace) const {
  const Accesses& stores = sweep_->stores;
  for (const Strip* line : {&upper, &lower}) {
    std::array<const float*, 4> rows{};  // What each channel stores on this line.
    for (int channel = 0; channel < 4; ++channel) {
      const Layout& layout = stores[channel].layout;
      if (!stores[channel].used() || (line->y >> layout.shift_y) >= stores_[channel].height) continue;
      if (layout.shift_y != 0 && line != &upper) continue;
      rows[channel] = line->channels[channel];
      float* other = (layout.shift_y != 0 ? lower : *line).channels[channel];
      for (float* row : {line->channels[channel], other}) row[line->count] = row[line->count - 1];
      if (layout.shift_x != 0) {
        routines_->average_pairs(rows[channel], other, (line->count + 1) / 2, workspace.spare(channel));
        rows[channel] = workspace.spare(channel);
      } else if (layout.shift_y != 0) {
        routines_->weighted_sum(std::array<const float*, 2>{rows[channel], other}.data(),
                                std::array{0.5F, 0.5F}.data(), 2, line->count, workspace.spare(channel));
        rows[channel] = workspace.spare(channel);
      }
    }
    for (int leader = 0; leader < 4; ++leader) {
      if (rows[leader] == nullptr) continue;
      const Layout& layout = stores[leader].layout;
      const int interleaved = layout.step / layout.bytes;
      int count = (line->count + layout.shift_x) >> layout.shift_x;
      std::array<const float*, 4> plane{};
      for (int channel = leader; channel < 4; ++channel) {
        const Layout& other = stores[channel].layout;
        if (rows[channel] == nullptr || other.plane != layout.plane) continue;
        if (other.step == layout.step) {
          plane[other.offset / other.bytes] = rows[channel];
        } else if (channel == 1) {  // YUYV: U and V take turns beside each Y.
          routines_->zip(rows[1], rows[2], (count + 1) / 2, workspace.spare(4));
          plane[other.offset] = workspace.spare(4);
          count += count % 2;
        }
        rows[channel] = nullptr;
      }
      const View& view = stores_[leader];
      char* samples = view.data - layout.offset + (line->x >> layout.shift_x) * view.column_stride +
                      (line->y >> layout.shift_y) * view.row_stride;
      routines_->store(plane.data(), interleaved, layout, count, samples);
    }
    if (lower.y == upper.y) break;
  }
}

void SweepRunner::count(const Strip& strip, Workspace& workspace) const {
  const int bins = histogram_->bins;
  const int* steps = workspace.steps.data();
  routines_->to_steps(strip.channels[0], static_cast<float>(bins - 1), strip.count, workspace.steps.data());
  unsigned* counts = workspace.counts.data();
  const int apart = histogram_copies(bins) > 1 ? bins : 0;
  const int size = strip.count;
  int x = 0;
  for (; x + 4 <= size; x += 4) {
    ++counts[steps[x]];
    ++counts[apart + steps[x + 1]];
    ++counts[2 * apart + steps[x + 2]];
    ++counts[3 * apart + steps[x + 3]];
  }
  for (; x < size; ++x) ++counts[steps[x]];
}

void SweepRunner::run_per_pixel(Columns columns, int y, Workspace& workspace) const {
  const bool pair = rows_per_step_ == 2 && y + 1 < sweep_->size.height;
  const Strip upper = load(workspace, 0, columns, y);
  const Strip lower = pair ? load(workspace, 1, columns, y + 1) : upper;
  if (histogram_ == nullptr) return store(upper, lower, workspace);
  count(upper, workspace);
  if (pair) count(lower, workspace);
}

/// Puts source row `y`, filtered horizontally, into the ring's `slot`.
void SweepRunner::filter_across(Columns columns, int y, int slot, Workspace& workspace) const {
  const int radius = static_cast<int>(across_.size()) / 2;
  const int first_block = columns.x / band_outputs;
  const int blocks = divide_up(columns.count, band_outputs);
  int begin = std::max(columns.x - radius, 0);
  int end = std::min(columns.x + columns.count + radius, sweep_->size.width);
  if (band_span_ > 0) {
    begin = band_firsts_[first_block];
    end = band_firsts_[first_block + blocks - 1] + band_span_;
  }
  const Strip source = load(workspace, 0, {begin, end - begin}, y);
  for (int channel = 0; channel < 4; ++channel) {
    if (!contains(sweep_->core_channels, channel)) continue;
    float* row = source.channels[channel];
    float* out = workspace.ring(channel * ring_rows_ + slot);
    if (convolution_ != nullptr) {
      std::fill_n(row - radius, radius, row[0]);
      std::fill_n(row + source.count, radius, row[source.count - 1]);
      for (int tap = 0; tap <= 2 * radius; ++tap)
        workspace.tap_rows[tap] = row + columns.x - begin - radius + tap;
      routines_->weighted_sum(workspace.tap_rows.data(), across_.data(), 2 * radius + 1, columns.count, out);
    } else if (band_span_ > 0) {
      std::array<int, 512 / band_outputs> firsts;
      for (int block = 0; block < blocks; ++block) firsts[block] = band_firsts_[first_block + block] - begin;
      routines_->banded_sum(row, firsts.data(), &band_weights_[first_block * band_span_ * band_outputs],
                            band_span_, blocks, out);
    } else {
      std::copy_n(row, columns.count, out);
    }
  }
}

void SweepRunner::run_separable(Columns columns, int top, int bottom, Workspace& workspace) const {
  const bool resamples_rows = resampling_ != nullptr && resampling_->vertical;
  const int last_row = resamples_rows ? resampling_->first.back() + ring_rows_ - 1 : sweep_->size.height - 1;
  int next_row = 0;
  for (int y = top; y < bottom; ++y) {
    const int first = resamples_rows ? resampling_->first[y] : y - ring_rows_ / 2;
    for (next_row = std::max(next_row, first); next_row <= std::min(first + ring_rows_ - 1, last_row);
         ++next_row) {
      filter_across(columns, next_row, next_row % ring_rows_, workspace);
    }
    for (int tap = 0; tap < ring_rows_; ++tap) {
      workspace.tap_weights[tap] = resamples_rows ? resampling_->weights[tap * sweep_->size.height + y]
                                   : convolution_ != nullptr ? down_[tap]
                                                             : 1;
    }
    const Strip result = strip(workspace, 1, columns, y);
    for (int channel = 0; channel < 4; ++channel) {
      if (!contains(sweep_->core_channels, channel)) continue;
      int slot = std::max(first, 0) % ring_rows_;
      for (int row = first; row < first + ring_rows_; ++row) {
        workspace.tap_rows[row - first] = workspace.ring(channel * ring_rows_ + slot);
        if (row >= 0 && row < last_row && ++slot == ring_rows_) slot = 0;  // Edges repeat their row.
      }
      routines_->weighted_sum(workspace.tap_rows.data(), workspace.tap_weights.data(), ring_rows_,
                              columns.count, result.channels[channel]);
    }
    after_.apply(result, workspace.zeros(), workspace.spare(0));
    store(result, result, workspace);
  }
}

void SweepRunner::run_rows(Rectangle part, Workspace& workspace) const {
  const int right = part.x + part.size.width;
  for (int y = part.y; y < part.y + part.size.height; y += rows_per_step_) {
    for (int x = part.x; x < right; x += strip_width_)
      run_per_pixel({x, std::min(strip_width_, right - x)}, y, workspace);
  }
}

void SweepRunner::run(int job, Workspace& workspace) const {
  const Size size = sweep_->size;
  if (tiles_ > 0) {
    const int across = histogram_->tiles.width;
    run_rows({job % across * size.width, job / across * size.height, size}, workspace);
    return reduce(job, {&workspace, 1});
  }
  const int top = job / column_jobs_ * band_rows_;
  const int bottom = std::min(top + band_rows_, size.height);
  const int left = job % column_jobs_ * strip_width_;
  const int right = column_jobs_ > 1 ? std::min(left + strip_width_, size.width) : size.width;
  if (ring_rows_ > 0) return run_separable({left, right - left}, top, bottom, workspace);
  run_rows({left, top, {right - left, bottom - top}}, workspace);
}

void SweepRunner::reduce(int tile, std::span<Workspace> workspaces) const {
  const int bins = histogram_->bins;
  auto* total = bindings_->storage<unsigned>(histogram_->counts) + tile * (bins + 1);
  for (Workspace& workspace : workspaces) {
    for (int copy = 0; copy < histogram_copies(bins); ++copy) {
      for (int bin = 0; bin < bins; ++bin)
        total[bin] += std::exchange(workspace.counts[copy * bins + bin], 0);
    }
  }
  SoloTeam team;
  histogram_->reduce(team, total, bins, bindings_->storage<float>(histogram_->table) + tile * (bins + 1),
                     histogram_->values.data());
  std::fill_n(total, bins, 0);
}

void SweepRunner::finish(std::span<Workspace> workspaces) const {
  if (histogram_ != nullptr && tiles_ == 0) reduce(0, workspaces);
}

}  // namespace framefuse
