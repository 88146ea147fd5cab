#include "io/encode/encoder.hpp"

namespace framefuse::io {

CodecPtr description_of(const AVCodecContext& encoder) {
  constexpr std::string_view action = "Cannot describe the encoder";
  const ParametersPtr parameters(allocated(avcodec_parameters_alloc()));
  check(avcodec_parameters_from_context(parameters.get(), &encoder), action);
  CodecPtr copy = make_codec(encoder.codec);
  check(avcodec_parameters_to_context(copy.get(), parameters.get()), action);
  copy->time_base = encoder.time_base;
  copy->framerate = encoder.framerate;
  copy->flags = encoder.flags;
  copy->global_quality = encoder.global_quality;
  copy->active_thread_type = encoder.active_thread_type;
  copy->thread_count = encoder.thread_count;
  return copy;
}

}  // namespace framefuse::io
