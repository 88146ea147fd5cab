// Loops between a picture's samples and rows of floats. Included once for each instruction set, inside its
// namespace.
namespace loops {

/// `Step` samples from one to the next. Returns false where they are too few.
template <class Sample, int Step>
HWY_INLINE bool load_vectors(const char* samples, const Decoding& decoding, int count, float* row,
                             long long ahead) {
  constexpr long long stride = Step * static_cast<long long>(sizeof(Sample));
  // The last group may end with the sample that is wanted, so it is left to the caller.
  const int whole = Step > 1 ? count - 1 : count;
  if (whole < lanes) return false;
  const Lane unit = decoding.unit;
  const Lane factor = decoding.then.factor;
  const Lane offset = decoding.then.offset;
  const auto load_at = [&](std::ptrdiff_t x) HWY_ATTR {
    Lane codes;
    if constexpr (Step > 0) {
      codes = load_samples<Sample, Step>(samples + x * stride);
    } else {
      codes = hn::Reverse(Floats(), load_samples<Sample, 1>(samples + (x + lanes - 1) * stride).v);
    }
    store_lane(mul_add(codes * unit, factor, offset), row + x);
  };
  std::ptrdiff_t x = 0;
  for (; x + 4 * lanes <= whole; x += 4 * lanes) {
    prefetch_run<4 * lanes * stride>(samples + x * stride, ahead);
    HWY_UNROLL(4) for (int i = 0; i < 4; ++i) load_at(x + i * lanes);
  }
  for (; x < whole; x += lanes) load_at(std::min<std::ptrdiff_t>(x, whole - lanes));
  return true;
}

template <class Sample>
void load_as(const char* samples, long long stride, const Decoding& decoding, int count, float* row,
             long long ahead) {
  constexpr long long size = sizeof(Sample);
  const bool done = stride == size       ? load_vectors<Sample, 1>(samples, decoding, count, row, ahead)
                    : stride == 2 * size ? load_vectors<Sample, 2>(samples, decoding, count, row, ahead)
                    : stride == 3 * size ? load_vectors<Sample, 3>(samples, decoding, count, row, ahead)
                    : stride == 4 * size ? load_vectors<Sample, 4>(samples, decoding, count, row, ahead)
                    : stride == -size    ? load_vectors<Sample, -1>(samples, decoding, count, row, ahead)
                                         : false;
  const auto [factor, offset] = decoding.then;
  const float unit = decoding.unit;
  for (int x = !done ? 0 : stride > size ? count - 1 : count; x < count; ++x)
    row[x] = fused(sample_at<Sample>(samples + x * stride) * unit, factor, offset);
}

inline void load(const char* samples, long long stride, const Decoding& decoding, int count, float* row,
                 long long ahead) {
  if (decoding.bytes == 1) return load_as<std::uint8_t>(samples, stride, decoding, count, row, ahead);
  if (decoding.bytes == 2) return load_as<std::uint16_t>(samples, stride, decoding, count, row, ahead);
  load_as<float>(samples, stride, decoding, count, row, ahead);
}

/// Ties go to even, NaN gives 0, and what is below 0 may stay so.
HWY_INLINE hn::Vec<Integers> nearest_code(Lane value, Lane maximum) {
#if FRAMEFUSE_AVX512
  return {_mm512_cvtps_epi32(_mm512_min_ps(maximum.v.raw, value.v.raw))};
#elif FRAMEFUSE_AVX2
  return {_mm256_cvtps_epi32(_mm256_min_ps(maximum.v.raw, value.v.raw))};
#else
  const Lane biased = at_most(at_least(value, 0.0F), maximum) + 8388608.0F;
  return hn::And(hn::BitCast(Integers(), biased.v), hn::Set(Integers(), 0x7FFFFF));
#endif
}

HWY_INLINE void store_bytes(const hn::Vec<Integers> (&codes)[4], std::uint8_t* to) {
#if FRAMEFUSE_AVX512
  const __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32(codes[0].raw, codes[1].raw),
                                            _mm512_packs_epi32(codes[2].raw, codes[3].raw));
  const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  _mm512_storeu_si512(to, _mm512_permutexvar_epi32(order, bytes));
#elif FRAMEFUSE_AVX2
  const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(codes[0].raw, codes[1].raw),
                                            _mm256_packs_epi32(codes[2].raw, codes[3].raw));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
#else
  const Samples<std::uint8_t> tag;
  HWY_UNROLL(4) for (int i = 0; i < 4; ++i) hn::StoreU(hn::DemoteTo(tag, codes[i]), tag, to + i * lanes);
#endif
}

template <class Sample, int Group>
void store_groups(const float* const* given, const Encoding& encoding, int count, char* samples,
                  long long ahead) {
  constexpr int stride = sizeof(Sample) * Group;
  const Samples<Sample> tag;
  const float maximum = encoding.maximum;
  const int shift = encoding.shift;
  const float* rows[Group];
  Lane factors[Group];
  Lane offsets[Group];
  HWY_UNROLL(4) for (int i = 0; i < Group; ++i) {
    rows[i] = given[i];
    // For bytes, one product does for two: its rounding is far below a code. Deep codes round as on the GPU.
    const float gain = sizeof(Sample) == 1 ? encoding.maximum : 1;
    factors[i] = encoding.first[i].factor * gain;
    offsets[i] = encoding.first[i].offset * gain;
  }
  const auto value_at = [&](int i, std::ptrdiff_t x) HWY_ATTR {
    return hn::MulAdd(load_lane(rows[i] + x).v, factors[i].v, offsets[i].v);
  };
  const auto store_at = [&](std::ptrdiff_t x, Sample* to) HWY_ATTR {
    hn::Vec<Samples<Sample>> v[Group];
    HWY_UNROLL(4) for (int i = 0; i < Group; ++i) {
      if constexpr (hwy::IsFloat<Sample>()) {
        v[i] = value_at(i, x);
      } else if constexpr (sizeof(Sample) == 2) {
        v[i] = hn::ShiftLeftSame(hn::DemoteTo(tag, nearest_step(value_at(i, x), maximum)), shift);
      } else {
        v[i] = hn::DemoteTo(tag, nearest_code(value_at(i, x), maximum));
      }
    }
    if constexpr (Group == 1) hn::StoreU(v[0], tag, to);
    if constexpr (Group == 2) hn::StoreInterleaved2(v[0], v[1], tag, to);
    if constexpr (Group == 3) hn::StoreInterleaved3(v[0], v[1], v[2], tag, to);
    if constexpr (Group == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], tag, to);
  };
  std::ptrdiff_t x = 0;
  if constexpr (stride == 1) {
    for (; count >= 4 * lanes && x < count; x += 4 * lanes) {
      const std::ptrdiff_t at = std::min<std::ptrdiff_t>(x, count - 4 * lanes);
      hn::Vec<Integers> codes[4];
      HWY_UNROLL(4) for (int i = 0; i < 4; ++i) codes[i] = nearest_code(value_at(0, at + i * lanes), maximum);
      prefetch(samples + at, ahead);
      store_bytes(codes, reinterpret_cast<Sample*>(samples) + at);
    }
  }
  if (reinterpret_cast<std::uintptr_t>(samples) % sizeof(Sample) == 0) {
    for (; x + lanes <= count; x += lanes) {
      prefetch_run<lanes * stride>(samples + x * stride, ahead);
      store_at(x, reinterpret_cast<Sample*>(samples + x * stride));
    }
  }
  for (; x < count; x += lanes) {
    Sample spare[lanes * Group];
    store_at(x, spare);
    std::memcpy(samples + x * stride, spare, stride * std::min<std::ptrdiff_t>(lanes, count - x));
  }
}

template <class Sample>
HWY_INLINE void store_as(const float* const* rows, const Encoding& encoding, int count, char* samples,
                         long long ahead) {
  if (encoding.interleaved == 1) return store_groups<Sample, 1>(rows, encoding, count, samples, ahead);
  if (encoding.interleaved == 2) return store_groups<Sample, 2>(rows, encoding, count, samples, ahead);
  if (encoding.interleaved == 3) return store_groups<Sample, 3>(rows, encoding, count, samples, ahead);
  store_groups<Sample, 4>(rows, encoding, count, samples, ahead);
}

inline void store(const float* const* rows, const Encoding& encoding, int count, char* samples,
                  long long ahead) {
  if (encoding.bytes == 1) return store_as<std::uint8_t>(rows, encoding, count, samples, ahead);
  if (encoding.bytes == 2) return store_as<std::uint16_t>(rows, encoding, count, samples, ahead);
  store_as<float>(rows, encoding, count, samples, ahead);
}

}  // namespace loops
