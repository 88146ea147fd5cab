#include "pipeline/batch_worker.hpp"

#include <utility>

#include "pipeline/load_job.hpp"

namespace framefuse {

BatchWorker::BatchWorker(Common& common, ChosenBackend backend)
    : common_(common), backend_(std::move(backend)), settings_(common.settings) {
  settings_.pipeline.shard.reset();  // It chose the files; each is done whole.
}

Report BatchWorker::run(const std::filesystem::path& input, const io::OutputSettings& output, int cores,
                        const JobControl& control) {
  // Footage is for one thread at a time, and a failed job may have left it anywhere.
  if (!std::exchange(has_own_footage_, false)) load_images(settings_.filters, OnDamage::fail);
  // Jobs that shared a pool of threads would take turns on it.
  const int threads = settings_.pipeline.threads > 0 ? settings_.pipeline.threads : cores;
  if (!backend_.gpu && std::exchange(cpu_threads_, threads) != threads)
    backend_.backend = make_cpu_backend(threads);

  settings_.input.path = input;
  settings_.input.cores = cores;
  settings_.output = output;
  settings_.output.cores = cores;
  Ring ring(common_.stock);
  const Loan loan{backend_, ring};
  Report report = run_file({}, settings_, control, &loan);
  has_own_footage_ = true;
  return report;
}

}  // namespace framefuse
