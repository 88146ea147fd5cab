// The examples of docs/library.md, word for word.
#pragma once

#include <framefuse/framefuse.hpp>
#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>

inline framefuse::Report soften(const std::string& input, const std::string& output, double most_seconds) {
  const framefuse::Config config{.filters = {"equalize", "blur sigma=2"},
                                 .settings = {"input.path=" + input, "output.path=" + output}};
  std::stop_source stop;
  const auto on_progress = [&](const framefuse::Progress& progress) {
    if (progress.seconds > most_seconds) stop.request_stop();
  };
  return framefuse::run(config, {.on_progress = on_progress, .stop = stop.get_token()});
}

inline cv::Mat view_of(const framefuse::Frame& frame) {
  const framefuse::Image& image = frame.image();
  return {image.type.height, image.type.width, CV_8UC3, image.planes[0].data,
          static_cast<std::size_t>(image.planes[0].pitch)};
}

inline std::vector<cv::Mat> invert_all(const std::vector<cv::Mat>& pictures, cv::Size size) {
  const auto type = framefuse::image_type(size.width, size.height, "bgr24");
  framefuse::Stream stream({.filters = {"invert"}}, type, type);
  std::vector<cv::Mat> results;
  int pushed = 0;
  for (const cv::Mat& picture : pictures) {
    if (++pushed > stream.capacity()) results.push_back(view_of(*stream.receive()).clone());
    framefuse::Frame frame = stream.acquire();
    picture.copyTo(view_of(frame));  // Better: decode or draw straight into the frame.
    stream.push(std::move(frame));
  }
  stream.close();
  while (const auto result = stream.receive()) results.push_back(view_of(*result).clone());
  return results;
}

inline void invert_in_place(cv::Mat& picture) {
  const framefuse::Image image = framefuse::wrap(picture);
  framefuse::Chain chain({.filters = {"invert"}}, image, image);
  chain.apply(image, image);
}

inline framefuse::Chain make_swapper(const cv::cuda::GpuMat& input, const cv::cuda::GpuMat& output) {
  return {{.filters = {"kernel code=return {p.b, p.g, p.r, p.a};"}},
          framefuse::wrap(input),
          framefuse::wrap(output)};
}

inline void queue_swap(framefuse::Chain& swapper, const cv::cuda::GpuMat& input, cv::cuda::GpuMat& output,
                       CUstream_st* stream) {
  swapper.apply(framefuse::wrap(input), framefuse::wrap(output), stream);
}

inline std::shared_ptr<void> blur_more(framefuse::Remote& remote) {
  remote.set("blur", "sigma", "8");
  remote.save();
  return nullptr;  // Or something that goes on using the remote, such as a thread.
}

inline void run_and_steer(const std::filesystem::path& ini) {
  framefuse::run({.file = ini, .settings = {"pipeline.preview=yes"}}, {.attach = blur_more});
}
