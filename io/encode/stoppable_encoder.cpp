#include "io/encode/stoppable_encoder.hpp"

#include <utility>

namespace framefuse::io {
namespace {
constexpr std::chrono::milliseconds grace{400};
}

StoppableEncoder::StoppableEncoder(EncoderPtr encoder, std::stop_token stop)
    : stop_(std::move(stop)), context_(std::move(encoder)) {}

StoppableEncoder::~StoppableEncoder() {
  // Its closing statistics could otherwise reach the log while the process exits.
  auto close = [context = std::move(context_)] { context->log_level_offset = AV_LOG_TRACE; };
  worker_.run(std::move(close), [this] { return is_late(); });
}

void StoppableEncoder::hurry() {
  if (!deadline_) deadline_ = std::chrono::steady_clock::now() + grace;
}

bool StoppableEncoder::is_late() {
  if (stop_.stop_requested()) hurry();
  return deadline_ && std::chrono::steady_clock::now() > *deadline_;
}

std::vector<PacketPtr> StoppableEncoder::exchange(FramePtr picture, bool send) {
  gave_up_ = gave_up_ || is_late();
  if (gave_up_) return {};
  const auto packets = std::make_shared<std::vector<PacketPtr>>();
  auto task = [context = context_, picture = std::shared_ptr<AVFrame>(std::move(picture)), send, packets] {
    const std::string action = std::string("The ") + context->codec->name + " encoder failed";
    if (send) check(avcodec_send_frame(context.get(), picture.get()), action);
    // While draining, each packet is more work, so they are fetched one by one.
    do {
      PacketPtr packet = make_packet();
      if (!received(avcodec_receive_packet(context.get(), packet.get()), action)) break;
      packets->push_back(std::move(packet));
    } while (picture);
  };
  if (context_->codec_id == AV_CODEC_ID_WRAPPED_AVFRAME || context_->codec_id == AV_CODEC_ID_RAWVIDEO) {
    task();  // Quicker than waking the worker.
  } else {
    gave_up_ = !worker_.run(std::move(task), [this] { return is_late(); });
  }
  return gave_up_ ? std::vector<PacketPtr>() : std::move(*packets);
}

std::vector<PacketPtr> StoppableEncoder::encode(FramePtr picture) {
  return exchange(std::move(picture), true);
}

std::vector<PacketPtr> StoppableEncoder::drain() {
  return exchange(nullptr, !std::exchange(draining_, true));
}

}  // namespace framefuse::io
