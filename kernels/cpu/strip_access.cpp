#include "kernels/cpu/strip_access.hpp"

#include "kernels/cpu/strip_ops.hpp"
#include "kernels/plan/accesses.hpp"

namespace framefuse {
namespace {

constexpr int upright_rows = 64;

/// What a load or a store does in place of a matrix.
struct Taken {
  std::array<Affine, 4> affines;
  std::optional<ColourMix> mix;
};

/// Takes from the matrix at `index` of `ops`, if that is one, its work on `channels`.
Taken take(std::vector<Op>& ops, std::size_t index, ChannelSet channels, bool takes_mix) {
  Taken taken;
  const auto* matrix = index < ops.size() ? std::get_if<Matrix>(&ops[index].code) : nullptr;
  if (matrix == nullptr) return taken;
  Matrix rest = *matrix;
  const std::optional<ColourMix> mix = colour_mix_of(*matrix);
  if (takes_mix && (ops[index].reads & channels & colour_channels) == colour_channels) taken.mix = mix;
  for (int channel = 0; channel < 4; ++channel) {
    if (mix && channel < 3) {
      if (!taken.mix) continue;
    } else {
      if (!contains(channels, channel) || matrix->rows[channel][channel] == 0) continue;
      taken.affines[channel] = affine_of(*matrix, channel);
    }
    rest.rows[channel] = Matrix().rows[channel];
  }
  ops[index] = Op::affine(ops[index].label, rest);
  if (ops[index].writes == 0) ops.erase(ops.begin() + static_cast<std::ptrdiff_t>(index));
  return taken;
}

bool is_subsampled(const Layout& layout) { return layout.shift_x + layout.shift_y > 0; }

}  // namespace

Decoding decoding_of(const Layout& layout, Affine then) {
  return {layout.bytes, 1 / static_cast<float>(layout.maximum << layout.shift), then};
}

Strip strip_in(const Workspace& workspace, int set, const Sweep& sweep, const FrameInfo& frame, int x, int y,
               int count) {
  return {{workspace.channel(set, 0), workspace.channel(set, 1), workspace.channel(set, 2),
           workspace.channel(set, 3)},
          x,
          y,
          count,
          &frame,
          sweep.lattice};
}

StripLoader::StripLoader(const Accesses& loads, std::vector<Op>& ops, const Routines& routines,
                         Workspace::Needs& needs)
    : loads_(&loads), routines_(&routines) {
  const Layout& chroma = loads[1].layout;
  const Taken taken =
      take(ops, 0, channels_of(loads), chroma.shift_x != 0 && !chroma.smooth_x && !chroma.smooth_y);
  mix_ = taken.mix;
  for (int channel = 0; channel < 4; ++channel) {
    const Layout& layout = loads[channel].layout;
    decodings_[channel] = decoding_of(layout, taken.affines[channel]);
    if (!layout.strided) continue;
    // Each column is a cache line of its own, to be used again by the next rows.
    widest_strip_ = std::min(widest_strip_, layout.step == 1 ? 512 : 128);
    if (layout.step != 1) continue;
    uprights_[channel] = {needs.windows++, needs.window_rows};
    needs.window_rows += upright_rows / sizeof(float);
  }
}

void StripLoader::begin(Workspace& workspace) const {
  for (const auto& upright : uprights_) {
    if (upright) workspace.staged[upright->window] = {};
  }
}

const char* StripLoader::upright_row(int channel, int x, int y, int count, Workspace& workspace) const {
  const View& view = views_[channel];
  const auto [window, first_row] = *uprights_[channel];
  auto* block = reinterpret_cast<char*>(workspace.window_row(first_row));
  const std::ptrdiff_t pitch = workspace.window_row(1) - workspace.window_row(0);
  Workspace::Staged& staged = workspace.staged[window];
  y = std::clamp(y, 0, view.height - 1);
  if (staged.x != x || staged.count != count || y < staged.top || y >= staged.bottom) {
    const int top = (*loads_)[channel].layout.smooth_y ? std::max(y - 1, 0) : y;
    const int rows = std::min(upright_rows, view.height - top);
    staged = {x, count, top, top + rows};
    routines_->transpose_bytes(reframed(view, {{x, top, {count, rows}}, {}}), {block, 1, pitch, count, rows});
  }
  return block + (y - staged.top) * pitch;
}

bool StripLoader::is_plain(int channel) const {
  const Layout& layout = (*loads_)[channel].layout;
  return layout.bytes != 0 && layout.step == layout.bytes && !layout.strided && !layout.mirrored &&
         !is_subsampled(layout) && !mix_;
}

void StripLoader::load_row(int channel, int x, int y, int count, int rows_ahead, float* row,
                           Workspace& workspace) const {
  if (uprights_[channel])
    return routines_->load(upright_row(channel, x, y, count, workspace), 1, decodings_[channel], count, row,
                           0);
  const View& view = views_[channel];
  routines_->load(sample_address(view, x, y), view.column_stride, decodings_[channel], count, row,
                  rows_ahead * view.row_stride);
}

void StripLoader::load_subsampled(int channel, const Strip& strip, Workspace& workspace) const {
  const Layout& layout = (*loads_)[channel].layout;
  const int margin = layout.smooth_x ? 1 : 0;
  const int x = strip.x >> layout.shift_x;
  const int count = (strip.count + layout.shift_x) >> layout.shift_x;
  const int begin = std::max(x - margin, 0);
  const int loaded = std::min(x + count + margin, views_[channel].width) - begin;
  const int y = strip.y >> layout.shift_y;

  // `row` starts at column x; interpolation adds one more sample on each side.
  float* row = layout.shift_x != 0 ? workspace.spare(0) : strip.channels[channel];
  float* first = row + begin - x;
  load_row(channel, begin, y, loaded, 2, first, workspace);
  if (layout.smooth_y) {
    const bool lower = strip.y % 2 != 0;
    const float phase = strip.frame->chroma_phase_y;
    load_row(channel, begin, y + (lower ? 1 : -1), loaded, 0, workspace.spare(1), workspace);
    routines_->blend(first, workspace.spare(1), (lower ? 1 - phase : phase) / 2, loaded, first);
  }
  if (layout.smooth_x) {
    if (begin == x) row[-1] = row[0];
    if (begin + loaded == x + count) row[count] = row[count - 1];
    routines_->blend(row, row - 1, strip.frame->chroma_phase_x / 2, count, workspace.spare(1));
    routines_->blend(row, row + 1, (1 - strip.frame->chroma_phase_x) / 2, count, workspace.spare(2));
    routines_->zip(workspace.spare(1), workspace.spare(2), count, strip.channels[channel]);
  } else if (layout.shift_x != 0) {
    routines_->zip(row, row, count, strip.channels[channel]);
  }
}

void StripLoader::load(std::span<const Strip> strips, Workspace& workspace, int rows_ahead) const {
  const int rows = static_cast<int>(strips.size());
  for (int channel = 0; channel < 4; ++channel) {
    const Layout& layout = (*loads_)[channel].layout;
    if (layout.bytes == 0) continue;
    for (const Strip& strip : strips) {
      if (!is_subsampled(layout)) {
        load_row(channel, strip.x, strip.y, strip.count, rows_ahead, strip.channels[channel], workspace);
      } else if (!mix_) {
        load_subsampled(channel, strip, workspace);
      }
    }
  }
  if (!mix_) return;
  const int shift_y = (*loads_)[1].layout.shift_y;
  const int sharing = std::min(rows, 1 + shift_y);
  float* const halves[] = {workspace.spare(1), workspace.spare(2)};
  for (int row = 0; row < rows; row += sharing) {
    const Strip& strip = strips[row];
    for (int channel = 1; channel < 3; ++channel)
      load_row(channel, strip.x / 2, strip.y >> shift_y, (strip.count + 1) / 2, rows_ahead >> shift_y,
               halves[channel - 1], workspace);
    routines_->mix_from_halves(halves, *mix_, &strip, sharing);
  }
}

StripStorer::StripStorer(const Accesses& stores, std::vector<Op>& ops, const Routines& routines)
    : stores_(&stores), routines_(&routines), chroma_(stores[stores[1].used() ? 1 : 2].layout) {
  alternates_ = packs_chroma_with_luma(stores) && chroma_.shift_x != 0;
  const Taken taken = take(ops, ops.size() - 1, channels_of(stores), chroma_.shift_x != 0);
  mix_ = taken.mix;
  if (alternates_ && taken.affines[1] != taken.affines[2]) {  // They share an encoding.
    Matrix again;
    for (int channel = 1; channel < 3; ++channel) {
      again.rows[channel][channel] = taken.affines[channel].factor;
      again.rows[channel][4] = taken.affines[channel].offset;
    }
    ops.push_back(Op::affine("pack", again));
  }
  for (int channel = 0; channel < 4; ++channel) {
    const Layout& layout = stores[channel].layout;
    if (layout.bytes == 0 || (alternates_ && channel == 2)) continue;
    auto plane = std::ranges::find(planes_, layout.plane,
                                   [&](const Plane& p) { return stores[p.leader].layout.plane; });
    const auto maximum = static_cast<float>(layout.maximum);
    if (plane == planes_.end())
      plane = planes_.insert(
          plane, {channel, {}, {layout.bytes, layout.step / layout.bytes, layout.shift, maximum}});
    const bool takes_turns = alternates_ && channel == 1;
    const Affine affine =
        takes_turns && taken.affines[1] != taken.affines[2] ? Affine() : taken.affines[channel];
    plane->channels[layout.offset / layout.bytes] = takes_turns ? alternating : channel;
    plane->encoding.first[layout.offset / layout.bytes] = affine;
  }
}

/// Leaves chroma in the spare rows 1 and 2.
void StripStorer::subsample(std::span<const Strip> strips, Workspace& workspace) const {
  const int count = strips[0].count;
  if (count % 2 != 0) {
    for (const Strip& strip : strips) {
      for (float* row : strip.channels) row[count] = row[count - 1];
    }
  }
  float* const halves[] = {workspace.spare(1), workspace.spare(2)};
  if (mix_) routines_->mix_to_halves(strips.data(), static_cast<int>(strips.size()), *mix_, halves);
  for (int channel = 1; channel < 3 && !mix_; ++channel) {
    const float* upper = strips.front().channels[channel];
    const float* lower = strips.back().channels[channel];
    if (chroma_.shift_x != 0) {
      routines_->average_pairs(upper, lower, (count + 1) / 2, halves[channel - 1]);
    } else {
      routines_->blend(upper, lower, 0.5F, count, halves[channel - 1]);
    }
  }
  if (alternates_) routines_->zip(halves[0], halves[1], (count + 1) / 2, workspace.spare(alternating));
}

void StripStorer::store(std::span<const Strip> strips, Workspace& workspace, int rows_ahead) const {
  if (strips.size() > 1 && chroma_.shift_y == 0) {
    for (const Strip& strip : strips) store({&strip, 1}, workspace, rows_ahead);
    return;
  }
  const bool subsamples = is_subsampled(chroma_);
  if (subsamples) subsample(strips, workspace);
  for (const Plane& plane : planes_) {
    const Layout& layout = (*stores_)[plane.leader].layout;
    const View& view = views_[plane.leader];
    for (const Strip& strip : strips.first(layout.shift_y != 0 ? 1 : strips.size())) {
      const int y = strip.y >> layout.shift_y;
      if (y >= view.height) continue;
      std::array<const float*, 4> rows{};
      for (int slot = 0; slot < plane.encoding.interleaved; ++slot) {
        const int channel = plane.channels[slot];
        const bool is_spare = channel == alternating || (subsamples && contains(chroma_channels, channel));
        rows[slot] = is_spare ? workspace.spare(channel) : strip.channels[channel];
      }
      const int count =
          alternates_ ? strip.count + strip.count % 2 : (strip.count + layout.shift_x) >> layout.shift_x;
      routines_->store(rows.data(), plane.encoding, count,
                       sample_address(view, strip.x >> layout.shift_x, y) - layout.offset,
                       (rows_ahead >> layout.shift_y) * view.row_stride);
    }
  }
}

}  // namespace framefuse
