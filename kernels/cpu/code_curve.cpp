#include "kernels/cpu/code_curve.hpp"

#include <bit>
#include <numeric>

namespace framefuse {

CodeCurve::CodeCurve(const std::vector<Op>& ops, int channel, const CodeOrigins& origins,
                     const RunnerSetting& setting)
    : CodeCurve(slice(ops, 1U << channel), channel, origins, setting, {}) {}

CodeCurve::CodeCurve(Slice work, int channel, const CodeOrigins& origins, const RunnerSetting& setting,
                     Workspace::Needs unused)
    : routines_(&setting.routines),
      channel_(channel),
      inputs_(work.needs),
      has_tables_(std::ranges::any_of(work.ops, [](const Op& op) { return op.table >= 0; })),
      origins_(origins),
      ops_(std::move(work.ops), Tables::exactly, setting, unused) {}

bool CodeCurve::is_function(Workspace& workspace) const {
  const ChannelSet others = inputs_ & ~(1U << channel_);
  for (int channel = 0; channel < 4; ++channel) {
    if (contains(inputs_, channel) && !origins_[channel]) return false;
  }
  if (!ops_.is_placeless()) return false;
  if (others == 0) return true;
  if (std::popcount(others) > 1 || has_tables_) return false;
  const Result first = evaluate(workspace, 0);
  for (int other = 256; other > 0; --other) {
    if (evaluate(workspace, other) != first) return false;
  }
  return true;
}

CodeCurve::Result CodeCurve::evaluate(Workspace& workspace, std::optional<int> other) const {
  std::array<std::uint8_t, needs.row_length> codes{};
  std::iota(codes.begin(), codes.end(), 0);
  const FrameInfo frame;
  Strip strip{.count = needs.row_length, .frame = &frame, .lattice = {}};
  for (int channel = 0; channel < 4; ++channel) {
    float* row = strip.channels[channel] = workspace.channel(0, channel);
    if (!contains(inputs_, channel)) continue;
    routines_->load(reinterpret_cast<const char*>(codes.data()), 1, origins_[channel]->decoding, 256, row, 0);
    row[256] = origins_[channel]->shift.background;
    if (other && channel != channel_) routines_->scale(row, {0, row[*other]}, strip.count);
  }
  ops_.apply(strip, workspace);
  routines_->store(&strip.channels[channel_], {.bytes = 1, .maximum = 255}, strip.count,
                   reinterpret_cast<char*>(codes.data()), 0);
  Result result{.background = codes[256]};
  std::copy_n(codes.begin(), 256, result.table.begin());
  return result;
}

}  // namespace framefuse
