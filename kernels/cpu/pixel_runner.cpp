#include <cstring>
#include <numeric>
#include <utility>

#include "kernels/cpu/strip_access.hpp"
#include "kernels/cpu/strip_ops.hpp"
#include "kernels/plan/accesses.hpp"

namespace framefuse {
namespace {

/// Runs of equal pixels would wait on one counter, so small histograms are counted in several copies.
constexpr int counter_copies = 4;

/// Walks an area in strips: load, operations, then whatever `take` does.
class StripWalker : public SweepRunner {
 public:
  [[nodiscard]] int jobs() const override { return tiling_.count(); }

  void bind(const Bindings& bindings, Workspace& /*workspace*/) override {
    bindings_ = &bindings;
    loader_.bind(bindings);
    ops_.bind(bindings);
  }

 protected:
  /// With no `stores` in the sweep, the storer does nothing.
  StripWalker(const Sweep& sweep, Rectangle area, Tables tables, const RunnerSetting& setting,
              std::vector<Op> ops)
      : sweep_(sweep),
        routines_(setting.routines),
        loader_(sweep.loads, ops, routines_, needs_),
        storer_(sweep.stores, ops, routines_),
        ops_(ops, tables, setting, needs_),
        rows_per_step_(sweep.rows_per_step()) {
    const int widest = std::min(loader_.widest_strip(), ops_.reach() > 0 ? 2048 : 1024);
    const bool goes_down = sweep.is_strided() || ops_.reach() > 0;
    needs_.row_length = strip_width_ = even_width(area.size.width, widest);
    tiling_ = {area, goes_down ? widest : max_image_side, 2, sweep.is_strided() ? 64 : 2 * ops_.reach(),
               setting.threads};
  }

  template <class Take>
  void walk(Rectangle part, Workspace& workspace, const Take& take) const {
    const int right = part.x + part.size.width;
    const int bottom = part.y + part.size.height;
    loader_.begin(workspace);
    ops_.begin(workspace);
    std::array strips{strip_in(workspace, 0, sweep_, bindings_->frame, 0, 0, 0),
                      strip_in(workspace, 1, sweep_, bindings_->frame, 0, 0, 0)};
    for (int y = part.y; y < bottom; y += rows_per_step_) {
      const std::span rows = std::span(strips).first(std::min(rows_per_step_, bottom - y));
      for (int x = part.x; x < right; x += strip_width_) {
        for (int row = 0; row < 2; ++row) {
          strips[row].x = x;
          strips[row].y = y + row;
          strips[row].count = std::min(strip_width_, right - x);
        }
        loader_.load(rows, workspace, rows_per_step_);
        for (const Strip& strip : rows) ops_.apply(strip, workspace);
        take(rows);
      }
    }
  }

  const Sweep& sweep_;
  const Routines& routines_;
  StripLoader loader_;
  StripStorer storer_;
  StripOps ops_;
  int rows_per_step_;
  int strip_width_ = 0;
  Tiling tiling_;
  const Bindings* bindings_ = nullptr;
};

class PixelRunner : public StripWalker {
 public:
  PixelRunner(const Sweep& sweep, Rectangle area, const RunnerSetting& setting)
      : StripWalker(sweep, area, tables_before(sweep.stores, setting.plan), setting, sweep.before) {}

  void bind(const Bindings& bindings, Workspace& workspace) override {
    StripWalker::bind(bindings, workspace);
    storer_.bind(bindings);
  }

  void run(int job, Workspace& workspace) const override {
    walk(tiling_.tile(job), workspace,
         [&](std::span<const Strip> strips) { storer_.store(strips, workspace, rows_per_step_); });
  }
};

class HistogramRunner : public StripWalker {
 public:
  HistogramRunner(const Sweep& sweep, const RunnerSetting& setting)
      : StripWalker(sweep, {0, 0, sweep.size}, tables_before({}, setting.plan), setting, sweep.before),
        histogram_(std::get<Histogram>(sweep.core)),
        tiles_(histogram_.tiles.width * histogram_.tiles.height),
        counts_codes_(channels_of(sweep.loads) == luma_channel && loader_.is_plain(0) &&
                      sweep.loads[0].layout.bytes == 1 && ops_.is_placeless()),
        copies_(histogram_.bins > 1024 || counts_codes_ ? 1 : counter_copies),
        totals_(tiles_ * histogram_.bins) {
    needs_.row_length = std::max(needs_.row_length, 256);
    needs_.counts = histogram_.bins * copies_;
  }

  [[nodiscard]] int jobs() const override { return tiles_ > 1 ? tiles_ : tiling_.count(); }

  void bind(const Bindings& bindings, Workspace& workspace) override {
    StripWalker::bind(bindings, workspace);
    if (!counts_codes_) return;
    ByteTable codes;
    std::iota(codes.begin(), codes.end(), 0);
    const Strip strip = strip_in(workspace, 0, sweep_, bindings.frame, 0, 0, 256);
    routines_.load(reinterpret_cast<const char*>(codes.data()), 1, loader_.decoding(0), 256,
                   strip.channels[0], 0);
    ops_.apply(strip, workspace);
    routines_.to_steps(strip.channels[0], static_cast<float>(histogram_.bins - 1), 256,
                       bins_of_codes_.data());
  }

  void run(int job, Workspace& workspace) const override {
    const Size size = sweep_.size;
    const int across = histogram_.tiles.width;
    const Rectangle part = tiles_ > 1 ? Rectangle{job % across * size.width, job / across * size.height, size}
                                      : tiling_.tile(job);
    if (counts_codes_) {
      count_codes(part, workspace);
    } else {
      walk(part, workspace, [&](std::span<const Strip> strips) {
        for (const Strip& strip : strips) count(strip, workspace);
      });
    }
    if (tiles_ > 1) reduce(job, {&workspace, 1});
  }

  void finish(std::span<Workspace> workspaces) const override {
    if (tiles_ == 1) reduce(0, workspaces);
  }

 private:
  void count(const Strip& strip, Workspace& workspace) const {
    const int bins = histogram_.bins;
    const int size = strip.count;
    int* steps = workspace.steps.data();
    unsigned* counts = workspace.counts.data();
    const int sum = routines_.to_steps(strip.channels[0], static_cast<float>(bins - 1), size, steps);
    if (bins == 2) {
      counts[0] += size - sum;
      counts[1] += sum;
      return;
    }
    const std::size_t apart = copies_ > 1 ? bins : 0;
    int x = 0;
    for (; x + counter_copies <= size; x += counter_copies) {
#pragma GCC unroll 4
      for (int copy = 0; copy < counter_copies; ++copy) ++counts[copy * apart + steps[x + copy]];
    }
    for (; x < size; ++x) ++counts[steps[x]];
  }

  void count_codes(Rectangle part, Workspace& workspace) const {
    constexpr int copies = 8;
    unsigned counts[copies][256 + 16] = {};
    const View view = loader_.view(0);
    for (int y = part.y; y < part.y + part.size.height; ++y) {
      const auto* codes = reinterpret_cast<const std::uint8_t*>(sample_address(view, part.x, y));
      const std::uint8_t* end = codes + part.size.width;
      for (; end - codes >= copies; codes += copies) {
#pragma GCC unroll 8
        for (int copy = 0; copy < copies; ++copy) ++counts[copy][codes[copy]];
      }
      for (; codes < end; ++codes) ++counts[0][*codes];
    }
    for (int code = 0; code < 256; ++code) {
      unsigned sum = 0;
      for (const auto& copy : counts) sum += copy[code];
      workspace.counts[bins_of_codes_[code]] += sum;
    }
  }

  void reduce(int tile, std::span<Workspace> workspaces) const {
    const int bins = histogram_.bins;
    unsigned* total = &totals_[tile * bins];
    for (Workspace& workspace : workspaces) {
      for (int copy = 0; copy < copies_; ++copy) {
        for (int bin = 0; bin < bins; ++bin)
          total[bin] += std::exchange(workspace.counts[copy * bins + bin], 0);
      }
    }
    SoloTeam team;
    histogram_.reduce(team, total, bins, bindings_->storage<float>(histogram_.table) + tile * (bins + 1),
                      histogram_.values.data());
    std::fill_n(total, bins, 0);
  }

  const Histogram& histogram_;
  int tiles_;          ///< Where there are several, each is a job.
  bool counts_codes_;  ///< An 8-bit code decides the bin, so codes are counted and then put into bins.
  int copies_;
  mutable std::vector<unsigned> totals_;  ///< Zero between frames. Only a tile's own job writes its part.
  std::array<int, 256> bins_of_codes_{};
};

}  // namespace

std::unique_ptr<SweepRunner> make_pixel_runner(const Sweep& sweep, Rectangle area,
                                               const RunnerSetting& setting) {
  if (std::holds_alternative<Histogram>(sweep.core)) return std::make_unique<HistogramRunner>(sweep, setting);
  return std::make_unique<PixelRunner>(sweep, area, setting);
}

}  // namespace framefuse
