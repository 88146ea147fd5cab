#include <cstring>
#include <numeric>
#include <utility>

#include "kernels/cpu/code_curve.hpp"
#include "kernels/cpu/strip_access.hpp"

namespace framefuse {
namespace {

bool is_empty(Rectangle part) { return part.size.width <= 0 || part.size.height <= 0; }

Rectangle around_both(Rectangle a, Rectangle b) {
  if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x,
          y,
          {std::max(a.x + a.size.width, b.x + b.size.width) - x,
           std::max(a.y + a.size.height, b.y + b.size.height) - y}};
}

/// `part` of a sweep, in the bytes and rows of the plane that has `layout`.
Rectangle in_bytes(Rectangle part, const Layout& layout) {
  const Size size = part.size.halved(layout.shift_x, layout.shift_y);
  return {(part.x >> layout.shift_x) * layout.step,
          part.y >> layout.shift_y,
          {size.width * layout.step, size.height}};
}

std::uint8_t* bytes_at(const View& view, int x, int y) {
  return reinterpret_cast<std::uint8_t*>(sample_address(view, 0, y)) + (view.column_stride < 0 ? -x : x);
}

/// Writes one plane, but for a hole: it moves the codes of an origin and maps them through a table.
class ByteRunner : public SweepRunner {
 public:
  /// `channel` has the plane's first sample.
  ByteRunner(const Sweep& sweep, int channel, const std::optional<CodeOrigin>& origin, CodeCurve curve,
             Rectangle hole, const RunnerSetting& setting)
      : routines_(setting.routines),
        store_(sweep.stores[channel]),
        channel_(channel),
        origin_(origin.value_or(CodeOrigin{{}, {}, {{0, 0, sweep.size}}})),
        curve_(std::move(curve)),
        inside_(in_bytes(origin_.shift.inside, store_.layout)),
        hole_(in_bytes(hole, store_.layout)) {
    const Rectangle whole = in_bytes({0, 0, sweep.size}, store_.layout);
    needs_ = CodeCurve::needs;
    constexpr double work = 0.25;
    tiling_ = {whole, 4 * max_image_side, origin_.source.access.layout.strided ? 64 : 1,
               1,     setting.threads,    work};
  }

  [[nodiscard]] int jobs() const override { return tiling_.count(); }

  void bind(const Bindings& bindings, Workspace& workspace) override {
    from_ = bindings.view(origin_.source.access, origin_.source.channel);
    to_ = bindings.view(store_, channel_);
    if (std::exchange(has_result_, true) && !curve_.has_tables()) return;
    curve_.bind(bindings);
    result_ = curve_.evaluate(workspace);
    const ByteTable& table = result_.table;
    ByteTable unchanged;
    std::iota(unchanged.begin(), unchanged.end(), 0);
    is_constant_ = std::ranges::count(table, table[0]) == std::ssize(table);
    is_identity_ = table == unchanged;
  }

  void run(int job, Workspace& /*workspace*/) const override {
    Rectangle band = tiling_.tile(job);
    band.size.height =
        std::min(band.size.height, to_.height - band.y);  // A field's chroma can be a row short.
    if (is_empty(band)) return;
    if (!is_constant_ && is_transposed()) return transpose(band);
    if (!is_constant_ && origin_.picker.on_bytes != nullptr) return pick(band);
    if (is_one_run(band.size.width)) return write_run(band.y, band.size.width * band.size.height);
    for (int y = band.y; y < band.y + band.size.height; ++y) {
      const bool meets_hole = y >= hole_.y && y < hole_.y + hole_.size.height;
      write(0, meets_hole ? hole_.x : band.size.width, y);
      if (meets_hole) write(hole_.x + hole_.size.width, band.size.width, y);
    }
  }

 private:
  static constexpr int rows_ahead = 2;
  static constexpr int picker_rows = 2 * widest_byte_reach + 1;
  using PickerRows = std::array<const std::uint8_t*, picker_rows>;

  [[nodiscard]] bool is_transposed() const { return std::abs(from_.column_stride) != store_.layout.step; }
  [[nodiscard]] Ahead ahead() const { return {rows_ahead * from_.row_stride, rows_ahead * to_.row_stride}; }

  void map_in_place(std::uint8_t* codes, int count) const {
    if (!is_identity_) routines_.map_bytes(result_.table, codes, count, codes, {});
  }

  /// Whether the rows follow each other with no gap, both where they come from and where they go.
  [[nodiscard]] bool is_one_run(int width) const {
    const bool fills_plane =
        is_empty(hole_) && inside_.size.width == width && inside_.size.height >= to_.height;
    const bool lies_alike = from_.row_stride == width && from_.column_stride > 0 &&
                            from_.height == to_.height && origin_.shift.dx == 0 && origin_.shift.dy == 0;
    return fills_plane && to_.row_stride == width && (is_constant_ || lies_alike);
  }

  /// The processor sees such a run coming, and the C library knows how to copy one without reading its
  /// target.
  void write_run(int y, int count) const {
    std::uint8_t* to = bytes_at(to_, 0, y);
    if (is_constant_) {
      std::memset(to, result_.table[0], count);
    } else if (is_identity_) {
      std::memmove(to, bytes_at(from_, 0, y), count);
    } else {
      routines_.map_bytes(result_.table, bytes_at(from_, 0, y), count, to, {});
    }
  }

  void write(int begin, int end, int y) const {
    const bool is_inside = y >= inside_.y && y < inside_.y + inside_.size.height;
    const int left = is_inside ? std::clamp(inside_.x, begin, end) : end;
    const int right = std::clamp(inside_.x + inside_.size.width, left, end);
    std::uint8_t* to = bytes_at(to_, 0, y);
    if (begin < left) routines_.fill_bytes(result_.background, left - begin, to + begin, ahead().to);
    if (left < right) move(left, y, right - left, to + left);
    if (right < end) routines_.fill_bytes(result_.background, end - right, to + right, ahead().to);
  }

  void move(int x, int y, int count, std::uint8_t* to) const {
    if (is_constant_) return routines_.fill_bytes(result_.table[0], count, to, ahead().to);
    const std::uint8_t* from =
        bytes_at(from_, x + origin_.shift.dx * store_.layout.step, y + origin_.shift.dy);
    if (from_.column_stride < 0) {
      routines_.mirror_bytes(from, count, to, ahead());
      map_in_place(to, count);
    } else if (is_identity_) {
      routines_.copy_bytes(from, count, to, ahead());
    } else {
      routines_.map_bytes(result_.table, from, count, to, ahead());
    }
  }

  void transpose(Rectangle band) const {
    constexpr int cached_rows = 64;
    for (int y = band.y; y < band.y + band.size.height; y += cached_rows) {
      const Rectangle part{0, y, {band.size.width, std::min(cached_rows, band.y + band.size.height - y)}};
      routines_.transpose_bytes(reframed(from_, {part, {}}), reframed(to_, {part, {}}));
      for (int row = 0; row < part.size.height; ++row)
        map_in_place(bytes_at(to_, 0, y + row), part.size.width);
    }
  }

  void pick(Rectangle band) const {
    const int reach = origin_.picker.reach;
    const int width = band.size.width;
    const bool has_middle = width >= widest_step + 2 * reach;
    PickerRows rows{};
    for (int y = band.y; y < band.y + band.size.height; ++y) {
      for (int row = 0; row <= 2 * reach; ++row) rows[row] = bytes_at(from_, 0, y - reach + row);
      std::uint8_t* to = bytes_at(to_, 0, y);
      if (has_middle) origin_.picker.on_bytes(rows.data(), reach, width - reach, to, ahead());
      pick_ends(rows, width, has_middle ? reach : (width + 1) / 2, to);
      map_in_place(to, width);
    }
  }

  /// The first and the last `count` of a row, from a copy of both ends with their edges repeated.
  void pick_ends(const PickerRows& rows, int width, int count, std::uint8_t* to) const {
    const int reach = origin_.picker.reach;
    const int length = count + 2 * reach;
    const int end = reach + std::max(length + count, widest_step);
    std::uint8_t copies[picker_rows + 1][2 * widest_step];
    PickerRows ends{};
    for (int row = 0; row <= 2 * reach; ++row) {
      std::uint8_t* copy = copies[row];
      ends[row] = copy;
      for (int x = 0; x < length; ++x) {
        copy[x] = rows[row][std::clamp(x - reach, 0, width - 1)];
        copy[length + x] = rows[row][std::clamp(width - count + x - reach, 0, width - 1)];
      }
    }
    std::uint8_t* picked = copies[picker_rows];
    origin_.picker.on_bytes(ends.data(), reach, end, picked, {});
    for (int x = 0; x < count; ++x) {
      to[x] = picked[reach + x];
      to[width - count + x] = picked[length + reach + x];
    }
  }

  const Routines& routines_;
  const Access& store_;
  int channel_;
  CodeOrigin origin_;
  CodeCurve curve_;
  Rectangle inside_;
  Rectangle hole_;
  Tiling tiling_;

  View from_;
  View to_;
  CodeCurve::Result result_;
  bool has_result_ = false;
  bool is_constant_ = false;
  bool is_identity_ = false;
};

/// A sweep as 8-bit origins and the operations that follow them, but for the hole that overlays change.
struct CodeSweep {
  CodeOrigins origins;
  std::vector<Op> ops;
  Rectangle hole;
};

CodeSweep take_apart(const Sweep& sweep, const Routines& routines) {
  CodeSweep parts;
  const Shift unmoved{{0, 0, sweep.size}};
  for (int channel = 0; channel < 4; ++channel) {
    const Access& load = sweep.loads[channel];
    if (load.layout.bytes == 1)
      parts.origins[channel] = {{-1, channel, {}, load}, decoding_of(load.layout), unmoved};
  }
  ChannelSet touched = 0;
  for (const Op& op : sweep.before) {
    if (const std::optional<Rectangle> part = part_changed_by(op, sweep)) {
      parts.hole = around_both(parts.hole, *part);
      continue;
    }
    if (op.sources.size() == 1 && op.sources[0].access.layout.bytes == 1 && (op.writes & touched) == 0) {
      const auto& arithmetic = std::get<Arithmetic>(op.code);
      const SourceRef& source = op.sources[0];
      const std::optional<Shift> shift = as_shift(op, sweep);
      const OpRoutine routine = routines.find_op(arithmetic.name);
      if ((shift || routine.on_bytes != nullptr) &&
          source.access.layout.shift_x + source.access.layout.shift_y == 0) {
        parts.origins[arithmetic.channel] = {
            source, {1, 1, {source.scale, source.offset}}, shift.value_or(unmoved), routine};
        touched |= op.writes;
        continue;
      }
    }
    touched |= op.reads | op.writes;
    parts.ops.push_back(op);
  }
  return parts;
}

/// Whether a ByteRunner can take codes from `origin` to where `to` lies.
bool can_move(const CodeOrigin& origin, const Layout& to, bool has_hole) {
  const Layout& from = origin.source.access.layout;
  const bool whole_rows = from.strided || origin.picker.on_bytes != nullptr;
  return from.step == to.step && from.offset == to.offset && from.shift_x == to.shift_x &&
         from.shift_y == to.shift_y && !from.smooth_x && !from.smooth_y && !(whole_rows && has_hole) &&
         (to.step == 1 || !(whole_rows || from.mirrored));
}

/// Whether two interleaved channels can be taken as one run of bytes.
bool lie_alike(const std::optional<CodeOrigin>& a, const std::optional<CodeOrigin>& b) {
  const auto place = [](const CodeOrigin& origin) {
    const auto& [inside, dx, dy, background] = origin.shift;
    const Access& access = origin.source.access;
    return std::tuple(access.storage, access.age, access.layout.plane, inside.x, inside.y, inside.size.width,
                      inside.size.height, dx, dy);
  };
  return a && b ? place(*a) == place(*b) : !a && !b;
}

}  // namespace

SweepRunners make_byte_runners(const Sweep& sweep, const RunnerSetting& setting) {
  if (std::ranges::any_of(sweep.stores, [](const Access& store) { return store.layout.bytes > 1; }))
    return {};
  const CodeSweep parts = take_apart(sweep, setting.routines);
  Workspace workspace(CodeCurve::needs);
  SweepRunners runners;
  for (int leader = 0; leader < 4; ++leader) {
    const Layout& plane = sweep.stores[leader].layout;
    if (plane.bytes == 0 || plane.offset != 0) continue;
    CodeCurve first(parts.ops, leader, parts.origins, setting);
    if (!first.is_function(workspace)) return {};
    for (int channel = 0; channel < 4; ++channel) {
      const Layout& layout = sweep.stores[channel].layout;
      const std::optional<CodeOrigin>& origin = parts.origins[channel];
      if (layout.bytes == 0 || layout.plane != plane.plane) continue;
      if (origin && !can_move(*origin, layout, !is_empty(parts.hole))) return {};
      if (channel == leader) continue;
      const CodeCurve other(parts.ops, channel, parts.origins, setting);
      if (layout.step != plane.step || !lie_alike(origin, parts.origins[leader]) || first.has_tables() ||
          other.has_tables() || !other.is_function(workspace) ||
          other.evaluate(workspace) != first.evaluate(workspace)) {
        return {};
      }
    }
    runners.push_back(std::make_unique<ByteRunner>(sweep, leader, parts.origins[leader], std::move(first),
                                                   is_empty(parts.hole) ? Rectangle() : parts.hole, setting));
  }
  if (!is_empty(parts.hole)) runners.push_back(make_pixel_runner(sweep, parts.hole, setting));
  return runners;
}

}  // namespace framefuse
