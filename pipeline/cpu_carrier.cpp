#include "pipeline/carrier.hpp"
#include "pipeline/stopwatch.hpp"

namespace framefuse {
namespace {

/// The CPU filters frames where they lie, on the thread that starts them.
class CpuCarrier : public Carrier {
 public:
  void start(int /*lane*/, CompiledChain& chain, const io::Frame& input, const io::Frame& output,
             FrameStamp stamp) override {
    const Stopwatch stopwatch;
    chain.run(*input.image, *output.image, stamp);
    seconds_ += stopwatch.seconds();
  }

  void wait(int /*lane*/) override {}

  [[nodiscard]] std::vector<StageTime> stage_times() const override { return {{"filter", seconds_}}; }

 private:
  double seconds_ = 0;
};

}  // namespace

std::unique_ptr<Carrier> make_cpu_carrier() { return std::make_unique<CpuCarrier>(); }

}  // namespace framefuse
