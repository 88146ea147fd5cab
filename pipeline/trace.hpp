#pragma once

#ifdef FRAMEFUSE_WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace framefuse {

/// Names what this thread does, for NVIDIA's profilers.
class TraceRange {
 public:
#ifdef FRAMEFUSE_WITH_NVTX
  explicit TraceRange(const char* name) { nvtxRangePushA(name); }
  ~TraceRange() { nvtxRangePop(); }
#else
  explicit TraceRange(const char* /*name*/) {}
#endif
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace framefuse
