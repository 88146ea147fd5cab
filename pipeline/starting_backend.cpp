#include "pipeline/starting_backend.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

#include "io/encode/gpu_encoders.hpp"
#include "kernels/cpu/thread_pool.hpp"

namespace framefuse {
namespace {

/// The pixels that one core takes through a usual filter while CUDA starts and ends.
constexpr double pixels_in_start_up = 15.0 * 1920 * 1080;

bool settings_decide(const JobSettings& settings) {
  return settings.pipeline.backend != BackendChoice::automatic || settings.input.live ||
         settings.pipeline.watch || favours_a_gpu(settings.filters) ||
         settings.input.decoder == io::CodecPlace::gpu || settings.output.encoder == io::CodecPlace::gpu ||
         io::names_nvenc(settings.output);
}

/// Why starting CUDA would not pay; empty where it would.
std::string reason_for_cpu(const JobSettings& settings, const io::VideoInfo& info) {
  const std::size_t stages =
      settings.filters.size() + (info.suits_a_gpu || io::may_encode_jpeg(settings.output) ? 1 : 0);
  if (stages == 0) return "there is nothing to run on a GPU";
  const double pictures = info.pictures.value_or(HUGE_VAL);
  const double cores = settings.pipeline.threads > 0 ? settings.pipeline.threads : usable_cores();
  const double work = pictures * info.type.width * info.type.height * static_cast<double>(stages);
  const bool is_small = info.still || work < 2 * cores * pixels_in_start_up;
  return is_small ? "the job is done before CUDA would have started" : "";
}

}  // namespace

StartingBackend::StartingBackend(const JobSettings& settings, const ChosenBackend* lent)
    : settings_(settings),
      input_(settings.input),
      // Otherwise, whether the first picture met the GPU would depend on a race.
      gives_gpu_early_(lent != nullptr || input_.live || input_.decoder == io::CodecPlace::gpu) {
  input_.gpu = gpu_.get_future().share();
  if (lent != nullptr) {
    input_.shares_gpu = true;
    gpu_.set_value(lent->codecs);
    starting_ = std::async(std::launch::deferred, [lent] { return *lent; });
  } else if (settings_decide(settings)) {
    starting_ = std::async(std::launch::async, [this] {
      try {
        ChosenBackend chosen = choose_backend(settings_.pipeline);
        if (gives_gpu_early_) gpu_.set_value(chosen.codecs);
        return chosen;
      } catch (...) {
        if (gives_gpu_early_) gpu_.set_value(nullptr);
        throw;
      }
    });
  }
}

ChosenBackend StartingBackend::choose(const io::VideoInfo& info) {
  ChosenBackend chosen = starting_.valid()
                             ? starting_.get()
                             : choose_backend(settings_.pipeline, reason_for_cpu(settings_, info));
  if (!gives_gpu_early_) gpu_.set_value(chosen.codecs);
  if (!chosen.codecs &&
      (input_.decoder == io::CodecPlace::gpu || settings_.output.encoder == io::CodecPlace::gpu))
    spdlog::warn("the codecs run in software, since the back end is {}: {}", chosen.name(), chosen.reason);
  return chosen;
}

io::OutputSettings with_gpu(io::OutputSettings output, const ChosenBackend& backend) {
  output.gpu = backend.codecs;
  return output;
}

}  // namespace framefuse
