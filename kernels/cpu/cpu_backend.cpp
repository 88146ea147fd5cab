#include <fmt/format.h>

#include <cstring>

#include "kernels/cpu/fixed_runner.hpp"
#include "kernels/cpu/narrow_history.hpp"
#include "kernels/cpu/narrow_scratch.hpp"
#include "kernels/cpu/sweep_runner.hpp"
#include "kernels/cpu/thread_pool.hpp"
#include "kernels/pages.hpp"
#include "kernels/parallel_map.hpp"

namespace framefuse {
namespace {

KernelLibraries compile_kernels(const Plan& plan, std::int64_t target) {
  const std::vector<const UserKernel*> kernels = kernels_of(plan.passes);
  KernelLibraries libraries;
  const auto compiled = map_in_parallel(
      kernels, [&](const UserKernel* kernel) { return std::make_shared<KernelLibrary>(*kernel, target); });
  for (std::size_t index = 0; index < kernels.size(); ++index) libraries[kernels[index]] = compiled[index];
  return libraries;
}

SweepRunners runners_for(const Sweep& sweep, const RunnerSetting& setting) {
  const bool has_core = !std::holds_alternative<std::monostate>(sweep.core);
  SweepRunners runners = has_core ? SweepRunners() : make_byte_runners(sweep, setting);
  if (runners.empty()) runners = make_fixed_runners(sweep, setting);
  if (!runners.empty()) return runners;
  runners.push_back(has_core && !std::holds_alternative<Histogram>(sweep.core)
                        ? make_separable_runner(sweep, setting)
                        : make_pixel_runner(sweep, {0, 0, sweep.size}, setting));
  return runners;
}

class CpuPass {
 public:
  CpuPass(const Pass& pass, const RunnerSetting& setting, Workspace::Needs& needs) {
    for (const Sweep& sweep : pass.sweeps)
      std::ranges::move(runners_for(sweep, setting), std::back_inserter(runners_));
    for (const auto& runner : runners_) {
      needs.include(runner->needs());
      for (int index = 0; index < runner->jobs(); ++index) jobs_.push_back({runner.get(), index});
    }
    // A thread then has the same part of the picture in every pass.
    std::ranges::stable_sort(jobs_, {},
                             [](const Job& job) { return (job.index + 0.5) / job.runner->jobs(); });
  }

  void run(const Bindings& bindings, ThreadPool& pool, std::span<Workspace> workspaces) {
    for (const auto& runner : runners_) runner->bind(bindings, workspaces[0]);
    pool.run(static_cast<int>(jobs_.size()), [this, first = workspaces.data()](int job, int worker) {
      jobs_[job].runner->run(jobs_[job].index, first[worker]);
    });
    for (const auto& runner : runners_) runner->finish(workspaces);
  }

 private:
  struct Job {
    const SweepRunner* runner;
    int index;
  };

  SweepRunners runners_;
  std::vector<Job> jobs_;
};

class CpuProgram : public Program {
 public:
  CpuProgram(const Plan& plan, const Routines& routines, ThreadPool& pool)
      : libraries_(compile_kernels(plan, routines.target)), pool_(pool), planned_(plan.passes) {
    narrow_histories(planned_, plan.storages);
    narrow_scratch(planned_, plan, routines);
    Workspace::Needs needs;
    for (const Pass& pass : planned_)
      passes_.emplace_back(pass, RunnerSetting{plan, routines, libraries_, pool.size()}, needs);
    for (int worker = 0; worker < pool.size(); ++worker) workspaces_.emplace_back(needs);
  }

  void run(const Bindings& bindings, CUstream_st* /*stream*/) override {
    for (CpuPass& pass : passes_) pass.run(bindings, pool_, workspaces_);
  }

 private:
  KernelLibraries libraries_;
  ThreadPool& pool_;
  std::vector<Pass> planned_;
  std::vector<CpuPass> passes_;
  std::vector<Workspace> workspaces_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(int threads) : pool_(threads > 0 ? threads : usable_cores()) {}

  [[nodiscard]] std::string description() const override {
    const std::string_view name = routines_.name;
    return fmt::format("{}, {} thread{}", name.starts_with("AVX3") ? "AVX-512" : name, pool_.size(),
                       pool_.size() == 1 ? "" : "s");
  }

  [[nodiscard]] bool resamples_both_axes() const override { return true; }

  std::shared_ptr<char> allocate(std::size_t bytes, const void* contents) override {
    std::shared_ptr<char> memory = allocate_pages(bytes);
    if (contents != nullptr) std::memcpy(memory.get(), contents, bytes);
    return memory;
  }

  void upload(char* to, std::span<const std::byte> from, CUstream_st* /*stream*/) override {
    std::memcpy(to, from.data(), from.size());
  }

  std::unique_ptr<Program> compile(const Plan& plan) override {
    return std::make_unique<CpuProgram>(plan, routines_, pool_);
  }

 private:
  const Routines& routines_ = best_routines();
  ThreadPool pool_;
};

}  // namespace

std::shared_ptr<Backend> make_cpu_backend(int threads) { return std::make_shared<CpuBackend>(threads); }

}  // namespace framefuse
