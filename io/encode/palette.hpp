#pragma once

#include "io/libav.hpp"

struct AVFilterGraph;
struct AVFilterContext;

namespace framefuse::io {

/// Reduces each BGRA picture to its own best 256 colours, so that memory does not grow with the video.
class PaletteMapper {
 public:
  PaletteMapper(int width, int height);
  /// Returns a PAL8 picture.
  FramePtr map(AVFrame& picture);

 private:
  static void free_graph(AVFilterGraph** graph);

  LibavPtr<AVFilterGraph, free_graph> graph_;
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
  std::int64_t count_ = 0;
};

}  // namespace framefuse::io
