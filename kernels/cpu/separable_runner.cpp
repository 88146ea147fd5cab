#include "kernels/cpu/strip_access.hpp"
#include "kernels/cpu/strip_ops.hpp"
#include "kernels/cpu/taps.hpp"

namespace framefuse {
namespace {

const Resampling* resampling_along(const Sweep& sweep, bool vertical) {
  for (const Resampling* resampling :
       {std::get_if<Resampling>(&sweep.core), sweep.second ? &*sweep.second : nullptr}) {
    if (resampling != nullptr && resampling->vertical == vertical) return resampling;
  }
  return nullptr;
}

RowTaps row_taps_of(const Sweep& sweep) {
  if (const Resampling* resampling = resampling_along(sweep, true)) return RowTaps(*resampling);
  const auto* convolution = std::get_if<Convolution>(&sweep.core);
  return {convolution != nullptr ? convolution->vertical : std::vector<float>{1}, sweep.size.height};
}

/// Sums rows, `row_group` results at a time, and filters those across. The rows are the picture's own where
/// they need no work first. Otherwise they are made in a ring.
class SeparableRunner : public SweepRunner {
 public:
  SeparableRunner(const Sweep& sweep, const RunnerSetting& setting, std::vector<Op> before,
                  std::vector<Op> after)
      : sweep_(sweep),
        routines_(setting.routines),
        loader_(sweep.loads, before, routines_, needs_),
        storer_(sweep.stores, after, routines_),
        before_(before, tables_before({}, setting.plan), setting, needs_),
        after_(after, tables_before(sweep.stores, setting.plan), setting, needs_),
        convolution_(std::get_if<Convolution>(&sweep.core)),
        down_(row_taps_of(sweep)) {
    int source_width = sweep.size.width;
    if (const Resampling* across = resampling_along(sweep, false)) {
      across_.emplace(*across, routines_);
      source_width = across->first.back() + across->taps;
    }
    last_row_ = down_.step(sweep.size.height).first + down_.step(sweep.size.height).inputs - 1;
    if (convolution_ != nullptr) last_row_ = sweep.size.height - 1;
    bool plain = before_.empty();
    for (int channel = 0; channel < 4; ++channel) {
      if (!contains(sweep.core_channels, channel)) continue;
      channels_.push_back(channel);
      plain = plain && loader_.is_plain(channel);
    }
    lay_out(plain, source_width, setting.threads);
  }

  [[nodiscard]] int jobs() const override { return tiling_.count(); }

  void bind(const Bindings& bindings, Workspace& /*workspace*/) override {
    frame_ = &bindings.frame;
    loader_.bind(bindings);
    storer_.bind(bindings);
    before_.bind(bindings);
    after_.bind(bindings);
  }

  void run(int job, Workspace& workspace) const override {
    const Rectangle tile = tiling_.tile(job);
    const int bottom = tile.y + tile.size.height;
    const int result_set = convolution_ != nullptr || across_ ? 0 : row_group;
    Walk walk{tile.x, tile.size.width, inputs_of(tile), down_.step(tile.y).first};
    loader_.begin(workspace);
    before_.begin(workspace);
    after_.begin(workspace);
    for (int y = tile.y; y < bottom; y += row_group) {
      const int rows = std::min(row_group, bottom - y);
      for (int row = 0; row < rows; row += down_.outputs()) {
        if (ring_rows_ > 0) {
          sum_ring_rows(walk, y + row, row_group + row, workspace);
        } else {
          sum_own_rows(walk, y + row, row_group + row, workspace);
        }
      }
      if (result_set == 0) filter_across(walk, workspace);
      for (int row = 0; row < rows; ++row) {
        const Strip strip =
            strip_in(workspace, result_set + row, sweep_, *frame_, walk.x, y + row, walk.count);
        after_.apply(strip, workspace);
        storer_.store({&strip, 1}, workspace, row_group);
      }
    }
  }

 private:
  struct Columns {
    int x = 0;
    int count = 0;
  };

  struct Walk {
    int x;
    int count;
    Columns inputs;
    int next_row;  ///< The first that the ring lacks.
  };

  [[nodiscard]] Columns inputs_of(Rectangle tile) const {
    std::array range{tile.x, tile.x + tile.size.width};
    if (across_) range = across_->inputs(tile.x, tile.size.width);
    if (convolution_ != nullptr) {
      range = {std::max(range[0] - max_convolution_radius, 0),
               std::min(range[1] + max_convolution_radius, sweep_.size.width)};
    }
    return {range[0] / 16 * 16, range[1] - range[0] / 16 * 16};
  }

  void lay_out(bool plain, int source_width, int threads) {
    constexpr int cached_floats = 1 << 17;
    constexpr int most_ring_floats = 1 << 19;  // For each channel. Only shrinking to a few rows needs more.
    const Size size = sweep_.size;
    const double inputs_across = static_cast<double>(source_width) / size.width;
    const double inputs_down = (last_row_ + 1.0) / size.height;
    const int widest_input =
        plain ? 2048 : std::min({loader_.widest_strip(), 1024, cached_floats / down_.most_inputs()});
    const int widest = static_cast<int>(widest_input / std::max(inputs_across, 0.5));
    // Neighbouring bands both make the ring's rows that they share.
    const int least_rows = plain ? 1 : static_cast<int>(2 * down_.most_inputs() / inputs_down);
    tiling_ = {{0, 0, size}, std::max(widest / widest_step, 1) * widest_step, row_group, least_rows,
               threads,      std::max(inputs_across * inputs_down, 1.0)};
    for (int index = 0; index < tiling_.across(); ++index) {
      const Rectangle tile = tiling_.tile(index);
      needs_.row_length = std::max({needs_.row_length, tile.size.width, inputs_of(tile).count});
      plain = plain && inputs_of(tile).count >= widest_step;
    }
    needs_.taps = down_.most_inputs();
    if (plain) return;
    ring_pitch_ = Workspace::pitch_for(needs_.row_length);
    ring_rows_ = std::min(down_.most_inputs(), most_ring_floats / ring_pitch_);
    needs_.ring_floats = static_cast<int>(channels_.size()) * ring_rows_ * ring_pitch_;
  }

  /// `index` counts the core's channels.
  [[nodiscard]] float* ring_row(const Workspace& workspace, std::size_t index, int slot) const {
    return workspace.ring() + (index * ring_rows_ + slot) * ring_pitch_;
  }

  [[nodiscard]] int slot_of(int row) const { return (row + max_convolution_radius) % ring_rows_; }

  void extend_ring(Walk& walk, Workspace& workspace) const {
    const int y = walk.next_row++;
    Strip strip = strip_in(workspace, 0, sweep_, *frame_, walk.inputs.x, std::clamp(y, 0, last_row_),
                           walk.inputs.count);
    for (std::size_t index = 0; index < channels_.size(); ++index)
      strip.channels[channels_[index]] = ring_row(workspace, index, slot_of(y));
    loader_.load({&strip, 1}, workspace, row_group);
    before_.apply(strip, workspace);
  }

  static std::array<float*, row_group> rows_of(const Workspace& workspace, int first_set, int channel) {
    std::array<float*, row_group> rows{};
    for (int row = 0; row < row_group; ++row) rows[row] = workspace.channel(first_set + row, channel);
    return rows;
  }

  /// Puts the step that gives row `y` into the workspace's sets from `set` on.
  void sum_own_rows(const Walk& walk, int y, int set, Workspace& workspace) const {
    const RowTaps::Step& step = down_.step(y);
    const RowTaps::Step& next = down_.step(y + down_.outputs());
    const int end = step.first + step.inputs;
    for (const int channel : channels_) {
      const View& view = loader_.view(channel);
      const Decoding& decoding = loader_.decoding(channel);
      for (int tap = 0; tap < step.inputs; ++tap)
        workspace.tap_rows[tap] = sample_address(view, walk.inputs.x, std::min(step.first + tap, last_row_));
      // Weights add up to 1, so the decoding can follow them.
      routines_.sum_rows({.rows = workspace.tap_rows.data(),
                          .inputs = step.inputs,
                          .bytes = decoding.bytes,
                          .outputs = down_.outputs(),
                          .weights = down_.weights(step),
                          .then = {decoding.unit * decoding.then.factor, decoding.then.offset},
                          .coming = next.first <= end ? next.first + next.inputs - end : 0,
                          .row_stride = view.row_stride},
                         walk.inputs.count, rows_of(workspace, set, channel).data());
    }
  }

  /// The same, as many rows at a time as the ring holds.
  void sum_ring_rows(Walk& walk, int y, int set, Workspace& workspace) const {
    const RowTaps::Step& step = down_.step(y);
    for (int done = 0; done < step.inputs; done += ring_rows_) {
      const int first = step.first + done;
      const int inputs = std::min(ring_rows_, step.inputs - done);
      if (first > walk.next_row || first < walk.next_row - ring_rows_) walk.next_row = first;
      while (walk.next_row < first + inputs) extend_ring(walk, workspace);
      for (std::size_t index = 0; index < channels_.size(); ++index) {
        for (int tap = 0, slot = slot_of(first); tap < inputs;
             ++tap, slot = slot + 1 < ring_rows_ ? slot + 1 : 0)
          workspace.tap_rows[tap] = reinterpret_cast<const char*>(ring_row(workspace, index, slot));
        routines_.sum_rows({.rows = workspace.tap_rows.data(),
                            .inputs = inputs,
                            .outputs = down_.outputs(),
                            .weights = down_.weights(step) + done * down_.outputs(),
                            .adds = done > 0},
                           divide_up(walk.inputs.count, widest_step) * widest_step,
                           rows_of(workspace, set, channels_[index]).data());
      }
    }
  }

  /// From the workspace's second group of sets into its first.
  void filter_across(const Walk& walk, Workspace& workspace) const {
    for (const int channel : channels_) {
      const std::array rows = rows_of(workspace, row_group, channel);
      const std::array outputs = rows_of(workspace, 0, channel);
      if (across_) {
        routines_.resample(rows.data(), across_->blocks(walk.x, walk.inputs.x), walk.count, outputs.data());
        continue;
      }
      const int radius = static_cast<int>(convolution_->horizontal.size()) - 1;
      for (float* row : rows) {
        std::fill_n(row - radius, radius, row[0]);
        std::fill_n(row + walk.inputs.count, radius, row[walk.inputs.count - 1]);
      }
      for (int row = 0; row < row_group; ++row) {
        routines_.convolve(rows[row] + walk.x - walk.inputs.x, convolution_->horizontal.data(), radius,
                           walk.count, outputs[row]);
      }
    }
  }

  const Sweep& sweep_;
  const Routines& routines_;
  StripLoader loader_;
  StripStorer storer_;
  StripOps before_;
  StripOps after_;
  const Convolution* convolution_;
  RowTaps down_;
  std::optional<ColumnTaps> across_;
  std::vector<int> channels_;
  int last_row_ = 0;   ///< Of the input.
  int ring_rows_ = 0;  ///< 0 where the picture's own rows are summed.
  int ring_pitch_ = 0;
  Tiling tiling_;
  const FrameInfo* frame_ = nullptr;
};

}  // namespace

std::unique_ptr<SweepRunner> make_separable_runner(const Sweep& sweep, const RunnerSetting& setting) {
  return std::make_unique<SeparableRunner>(sweep, setting, sweep.before, sweep.after);
}

}  // namespace framefuse
