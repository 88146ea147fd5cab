// The half of peers.py that times framefuse and libavfilter. It answers each line of JSON on standard input
// with a median in milliseconds.
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/pixdesc.h>
}

#include "framefuse/framefuse.hpp"

namespace framefuse::bench {
namespace {

using Json = nlohmann::json;
using Frame = std::shared_ptr<AVFrame>;

void check(int result, const std::string& what) {
  if (result < 0) throw Error("cannot " + what);
}

Frame empty_frame() {
  return {av_frame_alloc(), [](AVFrame* frame) { av_frame_free(&frame); }};
}

Frame make_frame(const ImageType& type) {
  Frame frame = empty_frame();
  frame->width = type.width;
  frame->height = type.height;
  frame->format = av_get_pix_fmt(type.format->name.c_str());
  check(av_frame_get_buffer(frame.get(), 64), "make a frame");
  return frame;
}

Image image_of(const Frame& frame, const ImageType& type) {
  Image image{type};
  for (int plane = 0; plane < 4; ++plane) image.planes[plane] = {frame->data[plane], frame->linesize[plane]};
  return image;
}

/// `count` frames from a raw file, which is repeated as often as that takes.
std::vector<Frame> read_frames(const std::string& path, const ImageType& type, std::size_t count) {
  std::ifstream file(path, std::ios::binary);
  std::vector<Frame> frames;
  while (frames.size() < count) {
    if (file.peek() == EOF) file = std::ifstream(path, std::ios::binary);
    const Image image = image_of(frames.emplace_back(make_frame(type)), type);
    for (int plane = 0; plane < type.format->plane_count(); ++plane) {
      for (int y = 0; y < type.format->rows(plane, type.height); ++y) {
        file.read(static_cast<char*>(image.planes[plane].data) + y * image.planes[plane].pitch,
                  static_cast<std::streamsize>(type.format->row_bytes(plane, type.width)));
      }
    }
    if (!file) throw Error("cannot read whole frames from " + path);
  }
  return frames;
}

/// As `median_time` in peers.py.
double median_time(const Json& request, const std::function<void(int input, int output)>& filter) {
  const auto now = [clock = request.at("cpu_time") ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC] {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
  };
  const int frames = request.at("frames");
  const double seconds = request.at("seconds");
  int outputs = 0;
  for (const double end = now() + seconds; outputs < 2 || (outputs < frames && now() < end); ++outputs)
    filter(outputs % frames, outputs % frames);
  std::vector<double> times;
  for (const double end = now() + seconds; times.size() < 3 || now() < end;) {
    const int index = outputs + static_cast<int>(times.size());
    const double start = now();
    filter(index % frames, index % std::min(outputs, frames));
    times.push_back(now() - start);
  }
  std::ranges::sort(times);
  return 1e3 * times[times.size() / 2];
}

double time_framefuse(const Json& request, const std::vector<Frame>& inputs, const ImageType& type) {
  const Config config{.filters = request.at("filters"),
                      .settings = {fmt::format("pipeline.threads={}", request.at("threads").get<int>())}};
  const ImageType sized = output_type(config, type);
  const ImageType result = image_type(sized.width, sized.height, "yuv420p");
  std::vector<Frame> outputs(inputs.size());
  std::ranges::generate(outputs, [&] { return make_frame(result); });
  Chain chain(config, image_of(inputs[0], type), image_of(outputs[0], result));
  return median_time(request, [&](int input, int output) {
    chain.apply(image_of(inputs[input], type), image_of(outputs[output], result));
  });
}

/// 0 where this FFmpeg lacks a filter or an option.
double time_libavfilter(const Json& request, const std::vector<Frame>& inputs, const ImageType& type) {
  const std::shared_ptr<AVFilterGraph> graph(avfilter_graph_alloc(),
                                             [](AVFilterGraph* made) { avfilter_graph_free(&made); });
  graph->nb_threads = request.at("threads");
  const std::string text = fmt::format(
      "buffer@in=video_size={}x{}:pix_fmt={}:time_base=1/30:sar=1,{},format=yuv420p,buffersink@out",
      type.width, type.height, type.format->name, request.at("graph").get<std::string>());
  const int parsed = avfilter_graph_parse_ptr(graph.get(), text.c_str(), nullptr, nullptr, nullptr);
  if (parsed == AVERROR_FILTER_NOT_FOUND || parsed == AVERROR_OPTION_NOT_FOUND) return 0;
  check(parsed, "parse " + text);
  check(avfilter_graph_config(graph.get(), nullptr), "configure " + text);
  AVFilterContext* source = avfilter_graph_get_filter(graph.get(), "buffer@in");
  AVFilterContext* sink = avfilter_graph_get_filter(graph.get(), "buffersink@out");
  // Held outputs make the graph's pool rotate over as much memory as the others write.
  std::vector<Frame> outputs(inputs.size());
  std::int64_t number = 0;
  return median_time(request, [&](int input, int output) {
    outputs[output] = empty_frame();
    inputs[input]->pts = number++;
    check(av_buffersrc_add_frame_flags(source, inputs[input].get(), AV_BUFFERSRC_FLAG_KEEP_REF),
          "feed " + text);
    const int result = av_buffersink_get_frame(sink, outputs[output].get());
    if (result != AVERROR(EAGAIN) || number > 2) check(result, "run " + text);  // Some filters look ahead.
  });
}

void serve() {
  std::map<std::string, std::vector<Frame>> inputs_by_path;
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = Json::parse(line);
    const ImageType type =
        image_type(request.at("width"), request.at("height"), request.at("format").get<std::string>());
    std::vector<Frame>& inputs = inputs_by_path[request.at("path")];
    if (inputs.empty()) inputs = read_frames(request.at("path"), type, request.at("frames"));
    std::cout << (request.contains("graph") ? time_libavfilter : time_framefuse)(request, inputs, type)
              << std::endl;
  }
}

}  // namespace
}  // namespace framefuse::bench

int main() try {
  // Freed frames keep their pages, so that nobody is timed on page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  av_log_set_level(AV_LOG_ERROR);
  framefuse::bench::serve();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
