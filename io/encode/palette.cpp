#include "io/encode/palette.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

#include <fmt/format.h>

namespace framefuse::io {
namespace {
constexpr std::string_view action = "Cannot make a palette";
}

void PaletteMapper::free_graph(AVFilterGraph** graph) { avfilter_graph_free(graph); }

PaletteMapper::PaletteMapper(int width, int height) : graph_(allocated(avfilter_graph_alloc())) {
  const std::string text = fmt::format(
      "buffer@in=video_size={}x{}:pix_fmt=bgra:time_base=1/25,split[picture][colours];"
      "[colours]palettegen=stats_mode=single[palette];[picture][palette]paletteuse=new=1,buffersink@out",
      width, height);
  check(avfilter_graph_parse_ptr(graph_.get(), text.c_str(), nullptr, nullptr, nullptr), action);
  check(avfilter_graph_config(graph_.get(), nullptr), action);
  source_ = allocated(avfilter_graph_get_filter(graph_.get(), "buffer@in"));
  sink_ = allocated(avfilter_graph_get_filter(graph_.get(), "buffersink@out"));
}

FramePtr PaletteMapper::map(AVFrame& picture) {
  picture.pts = count_++;
  check(av_buffersrc_write_frame(source_, &picture), action);
  FramePtr mapped = make_frame();
  check(av_buffersink_get_frame(sink_, mapped.get()), action);
  return mapped;
}

}  // namespace framefuse::io
