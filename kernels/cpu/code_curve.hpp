#pragma once

#include "kernels/cpu/known_ops.hpp"
#include "kernels/cpu/strip_ops.hpp"

namespace framefuse {

/// Where the 8-bit codes of a channel come from: a load, or an operation that picks a sample of its source.
struct CodeOrigin {
  SourceRef source;
  Decoding decoding;
  Shift shift;
  OpRoutine picker{};  ///< With no function where the sample is only shifted.
};

using CodeOrigins = std::array<std::optional<CodeOrigin>, 4>;

/// What placeless operations make of each 8-bit code of one channel, found by running them on all 256.
class CodeCurve {
 public:
  struct Result {
    ByteTable table{};
    std::uint8_t background = 0;  ///< What becomes of the shift's.

    bool operator==(const Result&) const = default;
  };

  static constexpr Workspace::Needs needs{.row_length = 257};

  CodeCurve(const std::vector<Op>& ops, int channel, const CodeOrigins& origins,
            const RunnerSetting& setting);

  /// Whether it is a function of the channel's own code. An operation may read a second channel and ignore
  /// it.
  [[nodiscard]] bool is_function(Workspace& workspace) const;
  /// Whether it needs a frame's bindings, and may change with them.
  [[nodiscard]] bool has_tables() const { return has_tables_; }

  void bind(const Bindings& bindings) { ops_.bind(bindings); }
  [[nodiscard]] Result evaluate(Workspace& workspace) const { return evaluate(workspace, std::nullopt); }

 private:
  CodeCurve(Slice work, int channel, const CodeOrigins& origins, const RunnerSetting& setting,
            Workspace::Needs unused);

  /// With `other`, every other channel has that code.
  Result evaluate(Workspace& workspace, std::optional<int> other) const;

  const Routines* routines_;
  int channel_;
  ChannelSet inputs_;
  bool has_tables_;
  CodeOrigins origins_;
  StripOps ops_;
};

}  // namespace framefuse
