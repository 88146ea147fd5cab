// Comes before Highway's headers in each file that is compiled for every instruction set.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/cpu/routines.hpp"

// Vectors of unknown size cannot be members of a Lane. SSSE3 alone is too rare to compile for.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3 | HWY_AVX3_DL)

// For the few instructions that Highway 1.0 has no word for.
#define FRAMEFUSE_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)
#define FRAMEFUSE_AVX2 (HWY_TARGET == HWY_AVX2)

#if defined(__SANITIZE_ADDRESS__) || \
    defined(__SANITIZE_THREAD__)  // Checking every copy takes minutes to compile.
#define FRAMEFUSE_UNROLL
#define FRAMEFUSE_FLATTEN
#else
#define FRAMEFUSE_UNROLL HWY_UNROLL(16)
#define FRAMEFUSE_FLATTEN HWY_FLATTEN
#endif
#define FRAMEFUSE_LAMBDA HWY_ATTR
