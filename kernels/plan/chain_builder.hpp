#pragma once

#include <functional>

#include "kernels/plan/steps.hpp"

namespace framefuse {

/// The samples of one channel.
struct Grid {
  Size size;
  Lattice lattice;
};

/// A picture that later operations can read anywhere: a source for each channel.
using Held = std::array<SourceRef, 4>;

/// What an operation is given besides its values.
struct Inputs {
  int channel = 0;  ///< For a function of one channel: which.
  int table = -1;
  std::vector<SourceRef> sources{};
};

/// Takes what filters ask for, in order, as a naive list of steps. The planner fuses them.
class ChainBuilder {
 public:
  ChainBuilder(const PlanRequest& request, bool deinterlaces);

  [[nodiscard]] const ImageType& input() const { return request_.input; }
  [[nodiscard]] const ImageType& output() const { return request_.output; }
  /// Of the pictures that go into the current filter, and of those that come out.
  [[nodiscard]] const PictureFacts& before() const { return before_; }
  [[nodiscard]] const PictureFacts& after() const { return after_; }
  /// Whether the steps are for one field of an interlaced picture.
  [[nodiscard]] bool is_field() const { return request_.field != Field::both; }
  [[nodiscard]] Grid grid(int channel, const PictureFacts& facts) const;

  /// The channels that may differ from pixel to pixel, and so need spatial work.
  [[nodiscard]] ChannelSet varying() const { return all_channels & ~refill(ops_).writes; }
  /// False where the picture is known to be opaque, or its alpha is not stored.
  [[nodiscard]] bool alpha_matters() const { return contains(varying(), 3) && output().format->has_alpha(); }
  /// Whether the channels still hold the input's own samples.
  [[nodiscard]] bool is_untouched() const { return steps_.steps.size() == 1; }
  /// Whether no pixel can have colour.
  [[nodiscard]] bool is_gray() const;

  /// These make the channels Y U V or R G B. YUV has the input's matrix, or BT.601 for other inputs.
  void use_yuv();
  void use_rgb();
  [[nodiscard]] bool is_rgb() const { return is_rgb_; }
  /// Makes the channels those that spatial work is done on: YUV where chroma is subsampled.
  void use_planes();
  /// Makes them the input's own, for work whose result depends on the channels: it must not depend on the
  /// filter before.
  void use_own_planes() { input().format->model == ColourModel::rgb ? use_rgb() : use_yuv(); }
  /// From R G B to the current channels.
  [[nodiscard]] Matrix from_rgb() const;
  /// Takes YUV to have had this matrix all along.
  void assume_matrix(ColourMatrix matrix) { matrix_ = matrix; }

  void transform(const Matrix& matrix) { add(Op::affine(label_, matrix)); }

  /// A call of `Function`, which has `name`, `reads` and `writes`, and may have Arithmetic's traits.
  template <class Function>
  [[nodiscard]] Op call(const std::vector<double>& values, Inputs inputs = {}) const {
    Arithmetic code{Function::name, inputs.channel};
    if constexpr (requires { Function::rows; }) code.rows = Function::rows;
    if constexpr (requires { Function::reach; }) code.reach = Function::reach;
    if constexpr (requires { Function::often_one; }) code.often_one = Function::often_one;
    if constexpr (requires { Function::placeless; }) code.placeless = Function::placeless;
    if constexpr (requires { Function::slanted; }) code.slanted = Function::slanted;
    return {label_,
            Function::reads << inputs.channel,
            Function::writes << inputs.channel,
            code,
            {values.begin(), values.end()},
            inputs.table,
            std::move(inputs.sources)};
  }
  template <class Function>
  void apply(const std::vector<double>& values, Inputs inputs = {}) {
    add(call<Function>(values, std::move(inputs)));
  }

  /// Makes floats readable by operations, as their table.
  int table(std::shared_ptr<const std::vector<float>> contents);

  /// Counts channel 0, or what `key` puts there, and reduces the counts to a table. With `tiles`, the key
  /// reads only sources, and each tile has a histogram and a table.
  template <class Reduction>
  int histogram(int bins, const std::vector<double>& values, std::optional<Op> key = {}, Size tiles = {1, 1},
                std::optional<Size> tile = {}) {
    return add({label_,
                {Reduction::name,
                 &Reduction::template reduce<SoloTeam>,
                 {values.begin(), values.end()},
                 bins,
                 tiles},
                std::move(key),
                tile});
  }

  /// Filters every channel alike. `cores` is asked for channel 0 and for channel 1, gives equally many for
  /// each, and ends at the channel's grid in `after()`.
  void separable(const std::function<std::vector<Core>(int channel)>& cores);

  /// The picture so far, after `use_planes`.
  Held hold();

  /// Makes room for `channels` of this frame and of `frames - 1` before it. `keep` stores this frame's.
  /// Frames from before the first read as the first, which is zero until it is kept.
  std::vector<Held> history(ChannelSet channels, int frames);
  void keep(const Held& now);

  /// R G B A of a filter's footage, through `filters`, as a whole picture whatever the field.
  Held footage(const std::shared_ptr<Footage>& footage, std::vector<FilterSpec> filters,
               bool as_floats = false);

  /// Starts on a picture of the size `after()`, in which only the channels of `refill` are set.
  void start_anew(const Op& refill);
  /// Sets what is constant now.
  [[nodiscard]] Op constants() const { return refill(ops_); }

  /// Takes a part of the picture and turns it, at no cost. Not for a field.
  void reframe(const Reframing& reframing);

  void call_kernel(const FilterSpec& filter, std::vector<float> values);

  /// Names what follows.
  void label(std::string label) { label_ = std::move(label); }
  /// Names what follows, and notes how `filter` changes the pictures.
  void begin(const FilterSpec& filter);
  /// Makes the channels the output's code values, over the largest.
  void convert_to_output();
  Steps take() { return std::move(steps_); }

 private:
  void add(Op op);
  int add(HistogramStep step);
  int add(Storage storage);

  PlanRequest request_;
  Steps steps_;
  std::vector<Op> ops_;  ///< The operations so far, folded, to tell which channels are constant.
  std::string label_;
  PictureFacts before_;
  PictureFacts after_;
  ColourMatrix matrix_;
  bool is_rgb_;
};

}  // namespace framefuse
