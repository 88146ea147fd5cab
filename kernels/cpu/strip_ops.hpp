#pragma once

#include "kernels/cpu/source_window.hpp"

namespace framefuse {

/// How closely operations must follow their tables.
enum class Tables {
  exactly,
  closely,
  before_bytes,  ///< Closely, or to a small part of a code where only matrices and dither follow.
};

/// For the operations that lead to `stores`.
Tables tables_before(const Accesses& stores, const Plan& plan);

/// A list of per-pixel operations as calls of vectorised loops.
class StripOps {
 public:
  /// Takes its share of a workspace by adding to `needs`.
  StripOps(std::vector<Op> ops, Tables tables, const RunnerSetting& setting, Workspace::Needs& needs);

  [[nodiscard]] bool empty() const { return calls_.empty(); }
  /// Whether a pixel's result follows from its own channels alone.
  [[nodiscard]] bool is_placeless() const;
  /// Of the rows that it keeps around a strip. Where that is not 0, it is fastest on strips that go straight
  /// down.
  [[nodiscard]] int reach() const;

  /// Before each frame.
  void bind(const Bindings& bindings);
  /// Before each job.
  void begin(Workspace& workspace) const;
  void apply(const Strip& strip, Workspace& workspace) const;

 private:
  struct Call {
    Op op;
    OpRoutine routine;
    StripFunction kernel = nullptr;
    std::optional<Pieces> pieces;
    std::optional<ColourMix> mix;
    int channel = 0;
    const float* table = nullptr;
    std::vector<Picture> pictures;
    std::vector<Source::Samples> samples;
    std::vector<Source> sources;
    std::vector<SourceWindow> windows;
    std::vector<int> twins;  ///< For each source, the first that is the same.
    FrameInfo frame;
  };

  void apply_routine(const Call& call, const Strip& strip, Workspace& workspace) const;
  void apply_matrix(const Call& call, const Strip& strip, Workspace& workspace) const;

  const Routines* routines_;
  std::vector<Call> calls_;
};

/// The colour rows of `matrix`, if any of them takes another channel.
std::optional<ColourMix> colour_mix_of(const Matrix& matrix);

/// What `matrix` does to `channel`, leaving the others out.
Affine affine_of(const Matrix& matrix, int channel);

}  // namespace framefuse
