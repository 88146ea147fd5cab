#include "pipeline/running_chain.hpp"

namespace framefuse {

RunningChain::RunningChain(Parts parts, const JobControl& control)
    : backend_(parts.backend),
      source_(parts.source),
      control_(control),
      request_(parts.chain->request()),
      stage_(backend_.make_carrier(FilterStage::lanes_for(parts.capacity)), parts.capacity, parts.chain),
      reloader_(std::move(parts.reloader)) {
  if (reloader_) reloader_->start(stage_, std::move(parts.chain), backend_, source_.info().interlaced);
  if (parts.preview) {
    remote_.emplace(JobRemote::Parts{*reloader_, stage_.tap(), request_.orientation, backend_.codecs,
                                     std::move(parts.seek)},
                    control);
  }
}

void RunningChain::tell(const Progress& progress) {
  if (remote_) remote_->note(progress);
  if (control_.on_progress) control_.on_progress(progress);
}

Report RunningChain::report(double start_up, const std::vector<StageTime>& stages, const Ring& ring) const {
  Report report;
  report.backend = backend_.name();
  report.backend_reason = backend_.reason;
  report.input = to_string(request_.input);
  report.output = to_string(request_.output);
  report.stages = stages;
  report.stages.insert(report.stages.begin(), {"start-up", start_up});
  report.damaged = source_.damaged();
  report.reloads = reloader_ ? reloader_->reloads() : 0;
  report.ring_bytes = ring.peak_bytes();
  return report;
}

}  // namespace framefuse
