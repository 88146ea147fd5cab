#include "pipeline/batch_worker.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/load_job.hpp"

namespace framefuse {

BatchWorker::BatchWorker(Common& common, ChosenBackend backend)
    : common_(common), backend_(std::move(backend)), settings_(common.settings) {
  settings_.pipeline.shard.reset();  // It chose the files; each is done whole.
}

Report BatchWorker::run(const std::filesystem::path& input, const io::OutputSettings& output, int cores,
                        const JobControl& control) {
  // Footage is for one thread at a time, and a failed job may have left it and the chain anywhere.
  if (!std::exchange(last_job_ended_well_, false)) {
    load_images(settings_.filters, OnDamage::fail);
  }
  // Jobs that shared a pool of threads would take turns on it.
  const int threads = settings_.pipeline.threads > 0 ? settings_.pipeline.threads : cores;
  if (!backend_.gpu && std::exchange(cpu_threads_, threads) != threads) {
    backend_.backend = make_cpu_backend(threads);
  }
  backend_.keep_gear();

  settings_.input.path = input;
  settings_.input.cores = cores;
  settings_.output = output;
  Tickets tickets;
  Ring ring(common_.stock);
  const Loan loan{backend_, ring,
                  [&](const Route& route, bool still) { return admit(route, still, tickets, control.stop); }};
  Report report = run_file({}, settings_, control, &loan);
  last_job_ended_well_ = !report.interrupted;
  return report;
}

io::OutputSettings BatchWorker::admit(const Route& route, bool still, Tickets& tickets,
                                      const std::stop_token& stop) {
  io::OutputSettings output = settings_.output;
  output.cores = settings_.input.cores;
  const auto enter = [&](MemoryGate& gate, std::size_t bytes) {
    tickets.push_back(gate.enter(bytes, stop));
    // The cores of the jobs that it keeps out are its own.
    output.cores = std::max(output.cores, common_.shares.cores_for(bytes, gate.bound()));
  };
  const JobMemory memory = memory_of_job(route.input.input, route.facts, still);
  if (backend_.gpu) enter(common_.gpu_gates.at(*backend_.gpu), memory.backend);
  enter(common_.gate, memory.host + (backend_.gpu ? 0 : memory.backend));
  return output;
}

}  // namespace framefuse
