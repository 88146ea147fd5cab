// A sweep's loads and stores, each of which does what it can of the matrix next to it.
#pragma once

#include "kernels/cpu/sweep_runner.hpp"

namespace framefuse {

/// For a value of `then` of the code over the layout's maximum.
Decoding decoding_of(const Layout& layout, Affine then = {});

/// A strip on the rows of the workspace's `set`.
Strip strip_in(const Workspace& workspace, int set, const Sweep& sweep, const FrameInfo& frame, int x, int y,
               int count);

class StripLoader {
 public:
  /// Takes its part out of `ops`, which follow the loads, and its share of a workspace by adding to `needs`.
  /// `loads` must outlive it.
  StripLoader(const Accesses& loads, std::vector<Op>& ops, const Routines& routines, Workspace::Needs& needs);

  /// For the strips of a turned picture, which should also go straight down.
  [[nodiscard]] int widest_strip() const { return widest_strip_; }

  void bind(const Bindings& bindings) { views_ = bindings.views(*loads_); }
  /// Before each job.
  void begin(Workspace& workspace) const;
  /// One row, or an even one and the next.
  void load(std::span<const Strip> strips, Workspace& workspace, int rows_ahead) const;

  [[nodiscard]] const Decoding& decoding(int channel) const { return decodings_[channel]; }
  [[nodiscard]] const View& view(int channel) const { return views_[channel]; }
  /// Whether its samples lie side by side, one for each of the sweep's, and need only their decoding.
  [[nodiscard]] bool is_plain(int channel) const;

 private:
  /// Where a workspace keeps a block of a transposed plane of bytes upright.
  struct Upright {
    int window = 0;
    int first_row = 0;
  };

  const char* upright_row(int channel, int x, int y, int count, Workspace& workspace) const;
  void load_row(int channel, int x, int y, int count, int rows_ahead, float* row, Workspace& workspace) const;
  void load_subsampled(int channel, const Strip& strip, Workspace& workspace) const;

  const Accesses* loads_;
  const Routines* routines_;
  std::array<Decoding, 4> decodings_;
  std::array<std::optional<Upright>, 4> uprights_;
  int widest_strip_ = max_image_side;
  std::optional<ColourMix> mix_;  ///< Applied while chroma has half the columns.
  std::array<View, 4> views_;
};

class StripStorer {
 public:
  /// Takes its part out of `ops`, which precede the stores. `stores` must outlive it.
  StripStorer(const Accesses& stores, std::vector<Op>& ops, const Routines& routines);

  void bind(const Bindings& bindings) { views_ = bindings.views(*stores_); }
  /// One row, or where chroma covers two, an even one and the next if there is one. Changes the strips.
  void store(std::span<const Strip> strips, Workspace& workspace, int rows_ahead) const;

 private:
  /// Stands for U and V where they take turns beside each Y.
  static constexpr int alternating = 4;

  struct Plane {
    int leader = 0;
    std::array<int, 4> channels{};  ///< In the order of their samples.
    Encoding encoding;
  };

  void subsample(std::span<const Strip> strips, Workspace& workspace) const;

  const Accesses* stores_;
  const Routines* routines_;
  std::vector<Plane> planes_;
  Layout chroma_;
  bool alternates_ = false;
  std::optional<ColourMix> mix_;  ///< Applied to chroma once it has half the columns.
  std::array<View, 4> views_;
};

}  // namespace framefuse
