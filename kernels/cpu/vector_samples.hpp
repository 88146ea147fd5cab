// A picture's samples as lanes. Included once for each instruction set, inside its namespace.

inline constexpr int cache_line = 64;

/// Asks the caches for what lies `ahead` bytes past `start`, which may be outside any object.
HWY_INLINE void prefetch(const void* start, long long ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(start) + ahead));
}

/// The same for a run of `Size` bytes, which goes backwards where that is negative.
template <long long Size>
HWY_INLINE void prefetch_run(const void* start, long long ahead) {
  constexpr long long end = std::max(Size, 0LL);
  HWY_UNROLL(16)
  for (long long at = Size < 0 ? Size : 0; at < end; at += cache_line) prefetch(start, ahead + at);
}

template <class Sample>
using Samples = hn::Rebind<Sample, Floats>;

template <class Sample>
HWY_INLINE float sample_at(const char* bytes) {
  Sample sample;
  std::memcpy(&sample, bytes, sizeof sample);
  return static_cast<float>(sample);
}

template <class Sample>
HWY_INLINE hn::Vec<Samples<Sample>> load_unaligned(const char* bytes) {
#if HWY_TARGET == HWY_SCALAR
  Sample sample;
  std::memcpy(&sample, bytes, sizeof sample);
  return hn::Set(Samples<Sample>(), sample);
#else
  const hn::Repartition<std::uint8_t, Samples<Sample>> tag;
  return hn::BitCast(Samples<Sample>(), hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes)));
#endif
}

/// The first of each `Group` samples, from memory at any alignment.
template <class Sample, int Group>
HWY_INLINE Lane load_samples(const char* bytes) {
  const Samples<Sample> tag;
  auto first = hn::Zero(tag);
  if constexpr (Group == 1) {
    first = load_unaligned<Sample>(bytes);
  } else if constexpr (!hwy::IsFloat<Sample>() &&
                       (Group * sizeof(Sample) == 2 || Group * sizeof(Sample) == 4)) {
    using Word = hwy::UnsignedFromSize<Group * sizeof(Sample)>;
    const auto kept =
        hn::And(load_unaligned<Word>(bytes), hn::Set(Samples<Word>(), hwy::LimitsMax<Sample>()));
    if constexpr (sizeof(Word) == 2) {
      return hn::ConvertTo(Floats(), hn::PromoteTo(Integers(), kept));
    } else {
      return hn::ConvertTo(Floats(), hn::BitCast(Integers(), kept));
    }
  } else {
    Sample copy[lanes * Group];
    std::memcpy(copy, bytes, sizeof copy);
    hn::Vec<Samples<Sample>> others[3];
    if constexpr (Group == 2) hn::LoadInterleaved2(tag, copy, first, others[0]);
    if constexpr (Group == 3) hn::LoadInterleaved3(tag, copy, first, others[0], others[1]);
    if constexpr (Group == 4) hn::LoadInterleaved4(tag, copy, first, others[0], others[1], others[2]);
  }
  if constexpr (hwy::IsFloat<Sample>()) {
    return first;
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Integers(), first));
  }
}
