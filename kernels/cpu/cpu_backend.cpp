#include <fmt/format.h>

#include <cstring>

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

class CpuProgram : public Program {
 public:
  CpuProgram(const Plan& plan, const Routines& routines, ThreadPool& pool)
      : libraries_(compile_kernels(plan, routines.target)), pool_(pool) {
    Workspace::Needs needs;
    for (const Pass& pass : plan.passes) {
      std::vector<SweepRunner>& runners = passes_.emplace_back();
      for (const Sweep& sweep : pass.sweeps) {
        needs.include(runners.emplace_back(sweep, routines, libraries_, pool.size()).needs());
      }
    }
    for (int worker = 0; worker < pool.size(); ++worker) workspaces_.emplace_back(needs);
  }

  void run(const Bindings& bindings, CUstream_st* /*stream*/) override {
    for (std::vector<SweepRunner>& runners : passes_) {
      int jobs = 0;
      for (SweepRunner& runner : runners) {
        runner.bind(bindings);
        jobs += runner.jobs();
      }
      pool_.run(jobs, [&](int job, int worker) {
        auto runner = runners.begin();
        for (; job >= runner->jobs(); ++runner) job -= runner->jobs();
        runner->run(job, workspaces_[worker]);
      });
      for (const SweepRunner& runner : runners) runner.finish(workspaces_);
    }
  }

 private:
  KernelLibraries libraries_;
  ThreadPool& pool_;
  std::vector<std::vector<SweepRunner>> passes_;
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
