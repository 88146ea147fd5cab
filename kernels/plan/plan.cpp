#include "kernels/plan/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/plan/accesses.hpp"

namespace framefuse {
namespace {

std::string describe(const Accesses& accesses, const Plan& plan) {
  std::string channels;
  std::string notes;
  std::string place;
  bool smooth = false;
  for (int channel = 0; channel < 4; ++channel) {
    const Access& access = accesses[channel];
    if (!access.used()) continue;
    const ImageType& type = access.storage == Access::input ? plan.request.input : plan.request.output;
    const char* names = access.storage >= 0                      ? "0123"
                        : type.format->model == ColourModel::rgb ? "RGBA"
                                                                 : "YUVA";
    channels += names[channel];
    place = access.storage >= 0               ? plan.storages[access.storage].key
            : access.storage == Access::input ? "input"
                                              : "output";
    notes = access.layout.strided || access.layout.mirrored ? ", turned"
            : access.reframings.empty()                     ? ""
                                                            : ", reframed";
    smooth |= access.layout.smooth_x || access.layout.smooth_y;
  }
  return fmt::format("{} {}{}{}", place, channels, notes, smooth ? ", chroma interpolated" : "");
}

std::string describe(const Resampling& resampling) {
  return fmt::format("{}, {} taps", resampling.vertical ? "vertical" : "horizontal", resampling.taps);
}

std::string describe(const Sweep& sweep, const Plan& plan) {
  std::vector<std::string> steps;
  if (std::ranges::any_of(sweep.loads, &Access::used)) {
    steps.push_back("load " + describe(sweep.loads, plan));
  }
  const auto add = [&](const std::vector<Op>& ops) {
    for (const Op& op : ops) {
      if (steps.empty() || steps.back() != op.label) steps.push_back(op.label);
    }
  };
  add(sweep.before);
  if (const auto* convolution = std::get_if<Convolution>(&sweep.core)) {
    steps.push_back(fmt::format("{} ({}x{} taps)", sweep.core_label, 2 * convolution->horizontal.size() - 1,
                                2 * convolution->vertical.size() - 1));
  } else if (const auto* resampling = std::get_if<Resampling>(&sweep.core)) {
    steps.push_back(fmt::format("{} ({}{})", sweep.core_label, describe(*resampling),
                                sweep.second ? "; " + describe(*sweep.second) : ""));
  } else if (const auto* histogram = std::get_if<Histogram>(&sweep.core)) {
    steps.push_back(fmt::format("{} (histogram, {} bins)", sweep.core_label, histogram->bins));
  }
  add(sweep.after);
  if (std::ranges::any_of(sweep.stores, &Access::used))
    steps.push_back("store " + describe(sweep.stores, plan));
  return fmt::format("{}x{}: {}", sweep.size.width, sweep.size.height, fmt::join(steps, " > "));
}

}  // namespace

int Sweep::rows_per_step() const {
  const auto halves_rows = [](const Access& access) { return access.layout.shift_y != 0; };
  return std::ranges::any_of(loads, halves_rows) || std::ranges::any_of(stores, halves_rows) ? 2 : 1;
}

bool Sweep::is_strided() const { return framefuse::is_strided(loads); }

std::vector<const UserKernel*> kernels_of(std::span<const Pass> passes) {
  std::vector<const UserKernel*> kernels;
  const auto collect = [&](const std::vector<Op>& ops) {
    for (const Op& op : ops) {
      const auto* call = std::get_if<KernelCall>(&op.code);
      if (call != nullptr && std::ranges::count(kernels, call->kernel.get()) == 0)
        kernels.push_back(call->kernel.get());
    }
  };
  for (const Pass& pass : passes) {
    for (const Sweep& sweep : pass.sweeps) {
      collect(sweep.before);
      collect(sweep.after);
    }
  }
  return kernels;
}

std::string to_string(const Plan& plan) {
  std::string text;
  for (std::size_t index = 0; index < plan.passes.size(); ++index) {
    text += fmt::format("pass {}\n", index + 1);
    for (const Sweep& sweep : plan.passes[index].sweeps) text += fmt::format("  {}\n", describe(sweep, plan));
  }
  return text;
}

}  // namespace framefuse
