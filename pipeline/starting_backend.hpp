#pragma once

#include <future>

#include "io/video_source.hpp"
#include "pipeline/chosen_backend.hpp"

namespace framefuse {

/// A job's back end, from before its input opens. Where the settings decide, CUDA starts meanwhile; otherwise
/// the size of the input does.
class StartingBackend {
 public:
  /// `lent` is a batch's back end, or null.
  StartingBackend(const JobSettings& settings, const ChosenBackend* lent);

  /// The input's settings, with the GPU that will be chosen.
  [[nodiscard]] const io::InputSettings& input() const { return input_; }

  /// Once. Throws Error where CUDA is demanded and cannot be used.
  ChosenBackend choose(const io::VideoInfo& info);

 private:
  const JobSettings& settings_;
  io::InputSettings input_;
  std::promise<std::shared_ptr<io::Gpu>> gpu_;
  bool gives_gpu_early_;
  std::future<ChosenBackend> starting_;
};

/// `output`, with the GPU of `backend` for its encoder.
io::OutputSettings with_gpu(io::OutputSettings output, const ChosenBackend& backend);

}  // namespace framefuse
