#pragma once

#include <cstdint>
#include <stop_token>

#include "kernels/backend.hpp"

namespace framefuse {

struct FrameStamp {
  std::int64_t number = 0;
  double time = 0;
};

/// `image` as it lies in `copy`, a copy of the bytes from `start` on.
Image moved_to(void* copy, Image image, const void* start);

/// A chain of filters, planned and compiled for one back end and one type of picture.
class CompiledChain {
 public:
  /// Takes over the memory of `predecessor` that still fits, so that a reload keeps curves and trails.
  /// It may be running meanwhile; from then on, frames go through either in order, on one stream.
  CompiledChain(std::shared_ptr<Backend> backend, std::vector<FilterSpec> filters, const PlanRequest& request,
                const CompiledChain* predecessor = nullptr);
  CompiledChain(const CompiledChain&) = delete;
  CompiledChain& operator=(const CompiledChain&) = delete;
  ~CompiledChain();

  /// Compiles and allocates for progressive or for interlaced images. `run` does so itself where needed.
  void prepare(bool interlaced);

  /// The images have the request's types and lie in the back end's memory.
  void run(const Image& input, const Image& output, FrameStamp stamp, CUstream_st* stream = nullptr);

  /// Forgets every frame so far, so that the next is filtered as a new chain would. While none is running.
  void restart();

  /// Compiles ahead for other values of each key, so that changing one later compiles nothing.
  void compile_alternatives(bool interlaced, const std::stop_token& stop) const;

  /// The passes, as text.
  [[nodiscard]] std::string describe(bool interlaced) const;

  [[nodiscard]] const PlanRequest& request() const { return request_; }

  /// Of the pictures that come out.
  [[nodiscard]] const PictureFacts& facts() const { return facts_; }

 private:
  struct Blocks;
  struct Variant;

  [[nodiscard]] std::span<const Field> fields(bool interlaced) const;

  std::shared_ptr<Backend> backend_;
  std::vector<FilterSpec> filters_;
  PlanRequest request_;
  PictureFacts facts_;
  bool has_two_fields_ = false;
  std::shared_ptr<Blocks> blocks_;
  std::array<std::unique_ptr<Variant>, 3> variants_;  ///< By Field.
};

}  // namespace framefuse
