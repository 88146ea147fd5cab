#include "pipeline/batch/batch_worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/load_job.hpp"

namespace framefuse {
namespace {

bool is_same(const PlanRequest& a, const PlanRequest& b) {
  return a.input == b.input && a.output == b.output && a.orientation == b.orientation && a.signal == b.signal;
}

std::size_t larger_area(const PlanRequest& request) {
  const auto area = [](const ImageType& type) { return static_cast<std::size_t>(type.width) * type.height; };
  return std::max(area(request.input), area(request.output));
}

/// A playlist reads files that the batch has not listed.
void refuse_replacing(const io::VideoSource& source, const std::filesystem::path& output) {
  if (io::reads_file(source, output))
    throw Error(
        fmt::format("Cannot write \"{}\": it is part of the input. Choose another folder.", output.string()));
}

}  // namespace

BatchWorker::BatchWorker(Common& common, ChosenBackend backend)
    : common_(common), backend_(std::move(backend)), settings_(common.settings) {
  settings_.pipeline.shard.reset();  // It chose the files; each is done whole.
}

Report BatchWorker::run(const std::filesystem::path& input, const io::OutputSettings& output,
                        const std::filesystem::path& final_name, int cores, const JobControl& control) {
  // Footage is for one thread at a time, and a failed job may have left it and the chain anywhere.
  if (!std::exchange(last_job_ended_well_, false)) {
    chains_.clear();
    load_images(settings_.filters, OnDamage::fail);
  }
  // Jobs that shared a pool of threads would take turns on it.
  const int threads = settings_.pipeline.threads > 0 ? settings_.pipeline.threads : cores;
  if (!backend_.gpu && std::exchange(cpu_threads_, threads) != threads) {
    chains_.clear();
    backend_.backend = make_cpu_backend(threads);
  }
  backend_.keep_gear();

  settings_.input.path = input;
  settings_.input.cores = cores;
  settings_.output = output;
  Tickets tickets;
  Ring ring(common_.stock);
  const Loan loan{backend_, ring,
                  [&](const Route& route, bool still) {
                    refuse_replacing(route.filtered, final_name);
                    return admit(route, still, tickets, control.stop);
                  },
                  [this](const PlanRequest& request) { return chain_for(request); }};
  Report report = run_file({}, settings_, control, &loan);
  last_job_ended_well_ = !report.interrupted;
  return report;
}

io::OutputSettings BatchWorker::admit(const Route& route, bool still, Tickets& tickets,
                                      const std::stop_token& stop) {
  io::OutputSettings output = settings_.output;
  output.cores = settings_.input.cores;
  const auto enter = [&](MemoryGate& gate, std::size_t bytes) {
    if (!gate.has_room(bytes)) drop_kept_memory();
    tickets.push_back(gate.enter(bytes, stop));
    // The cores of the jobs that it keeps out are its own.
    output.cores = std::max(output.cores, common_.shares.cores_for(bytes, gate.bound()));
  };
  const JobMemory memory = memory_of_job(route.input.input, route.facts, still);
  if (backend_.gpu) enter(common_.gpu_gates.at(*backend_.gpu), memory.backend);
  enter(common_.gate, memory.host + (backend_.gpu ? 0 : memory.backend));
  return output;
}

void BatchWorker::drop_kept_memory() {
  chains_.clear();
  backend_.empty_gear();
}

std::shared_ptr<CompiledChain> BatchWorker::chain_for(const PlanRequest& request) {
  const auto known =
      std::ranges::find_if(chains_, [&](const auto& kept) { return is_same(kept.first, request); });
  if (known != chains_.end()) {
    known->second->restart();
    chains_.splice(chains_.begin(), chains_, known);
    return known->second;
  }
  // A few are kept beside the new one, as for photos that are upright and on their side.
  constexpr std::size_t most_pixels = 1 << 24;
  std::size_t pixels = 0;
  chains_.resize(std::min<std::size_t>(chains_.size(), 3));
  chains_.remove_if([&](const auto& kept) { return (pixels += larger_area(kept.first)) > most_pixels; });
  return chains_
      .emplace_front(request, std::make_shared<CompiledChain>(backend_.backend, settings_.filters, request))
      .second;
}

}  // namespace framefuse
