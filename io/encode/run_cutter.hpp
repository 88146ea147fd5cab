#pragma once

#include <vector>

#include "io/libav.hpp"

namespace framefuse::io {

/// Where an encoder puts keyframes.
struct KeyframeRule {
  int interval = 1;             ///< The most pictures from one keyframe to the next.
  bool follows_scenes = false;  ///< A new scene gets one too, and the interval counts from there.
  int shortest_run = 1;         ///< The fewest pictures that repay opening an encoder.
};

/// Foresees an encoder's keyframes, and cuts runs at some of them: there a new encoder costs no bytes.
class RunCutter {
 public:
  explicit RunCutter(KeyframeRule rule) : rule_(rule) {}

  /// Takes every picture in turn. True for the first.
  bool starts_run(const AVFrame& picture);

 private:
  bool starts_scene(const AVFrame& picture);

  KeyframeRule rule_;
  int in_run_ = 0;
  int since_keyframe_ = 0;
  std::vector<float> last_sketch_;
  float recent_change_ = 0;
};

}  // namespace framefuse::io
