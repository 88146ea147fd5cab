#pragma once

#include "io/filtered_source.hpp"
#include "kernels/plan/plan.hpp"

namespace framefuse {

/// What filters make of a source: for sinks, which are made on `filtered`, and then for the planner.
struct Route {
  /// Throws ConfigError where a filter does not fit the source's pictures.
  Route(io::VideoSource& source, std::span<const FilterSpec> filters)
      : input{source.info().type, {}, source.info().orientation, false, io::signal_of(source)},
        facts(facts_after(filters, input.input_facts())),
        filtered(source, facts) {}

  [[nodiscard]] PlanRequest request_for(const ImageType& output) const {
    PlanRequest request = input;
    request.output = output;
    return request;
  }

  PlanRequest input;
  PictureFacts facts;
  io::FilteredSource filtered;
};

}  // namespace framefuse
