// Mathematics for users' kernels, the same on both back ends. C++17, and no standard headers.
#pragma once

#ifndef __CUDACC_RTC__
#ifdef FRAMEFUSE_LIBMVEC
#define FRAMEFUSE_LIBM extern "C" __attribute__((const, nothrow, simd("notinbranch"))) float
#else
#define FRAMEFUSE_LIBM extern "C" __attribute__((const, nothrow)) float
#endif
FRAMEFUSE_LIBM sinf(float), cosf(float), tanf(float), asinf(float), acosf(float), atanf(float);
FRAMEFUSE_LIBM atan2f(float, float), tanhf(float), powf(float, float);
FRAMEFUSE_LIBM expf(float), exp2f(float), logf(float), log2f(float), log10f(float);
#define FRAMEFUSE_INSTRUCTION(name) __builtin_##name
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#else
#define FRAMEFUSE_INSTRUCTION(name) ::name
#endif

namespace framefuse::api {

inline constexpr float pi = 3.14159265358979F;
inline constexpr float M_PI = pi;
using uint = unsigned;
using uint8_t = unsigned char;
using int32_t = int;
using uint32_t = unsigned;

struct float2 {
  static constexpr int size = 2;
  float x = 0, y = 0;

  constexpr float2() = default;
  explicit constexpr float2(float all) : x(all), y(all) {}
  template <class X, class Y>
  constexpr float2(X first, Y second) : x(first), y(second) {}
  constexpr float& operator[](int i) { return i == 0 ? x : y; }
};

struct float3 {
  static constexpr int size = 3;
  float x = 0, y = 0, z = 0;

  constexpr float3() = default;
  explicit constexpr float3(float all) : x(all), y(all), z(all) {}
  template <class X, class Y, class Z>
  constexpr float3(X first, Y second, Z third) : x(first), y(second), z(third) {}
  constexpr float& operator[](int i) { return i == 0 ? x : i == 1 ? y : z; }
};

struct float4 {
  static constexpr int size = 4;
  float x = 0, y = 0, z = 0, w = 0;

  constexpr float4() = default;
  explicit constexpr float4(float all) : x(all), y(all), z(all), w(all) {}
  template <class X, class Y, class Z, class W>
  constexpr float4(X first, Y second, Z third, W fourth) : x(first), y(second), z(third), w(fourth) {}
  constexpr float& operator[](int i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
};

struct Pixel {
  static constexpr int size = 4;
  float r = 0, g = 0, b = 0, a = 1;

  constexpr Pixel() = default;
  template <class R, class G, class B, class A = float>
  constexpr Pixel(R red, G green, B blue, A alpha = 1) : r(red), g(green), b(blue), a(alpha) {}
  constexpr Pixel(float3 colour, float alpha) : r(colour.x), g(colour.y), b(colour.z), a(alpha) {}
  constexpr float& operator[](int i) { return i == 0 ? r : i == 1 ? g : i == 2 ? b : a; }
  /// A copy, and constant so that assigning to it is an error.
  [[nodiscard]] constexpr const float3 rgb() const { return {r, g, b}; }
};

constexpr float2 make_float2(float x, float y) { return {x, y}; }
constexpr float3 make_float3(float x, float y, float z) { return {x, y, z}; }
constexpr float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

namespace detail {

template <class T, class = void>
inline constexpr int size_of = 0;
template <class T>
inline constexpr int size_of<T, decltype(void(T::size))> = T::size;

template <bool>
struct Require {};
template <>
struct Require<true> {
  using Met = int;
};
template <class... T>
using IfVector = typename Require<((size_of<T> != 0) || ...)>::Met;

template <class T, class = void>
inline constexpr bool is_whole = false;
template <class T>
inline constexpr bool is_whole<T, decltype(void(T() << 1))> = true;

template <class T, class... Rest>
constexpr auto first_vector(T value, Rest... rest) {
  if constexpr (size_of<T> != 0) {
    return value;
  } else {
    return first_vector(rest...);
  }
}

template <class T>
constexpr float part(T value, int i) {
  if constexpr (size_of<T> != 0) {
    return value[i];
  } else {
    return static_cast<float>(value);
  }
}

/// Applies a function of floats to each part of its vector arguments; numbers stand for every part.
template <class Function, class... T>
constexpr auto each(Function function, T... values) {
  if constexpr (((size_of<T> == 0) && ...)) {
    return function(static_cast<float>(values)...);
  } else {
    auto result = first_vector(values...);
    constexpr int size = decltype(result)::size;
    static_assert(((size_of<T> == 0 || size_of<T> == size) && ...), "these vectors differ in size");
    result[0] = function(part(values, 0)...);
    result[1] = function(part(values, 1)...);
    if constexpr (size > 2) result[2] = function(part(values, 2)...);
    if constexpr (size > 3) result[3] = function(part(values, 3)...);
    return result;
  }
}

/// As `each`, but integers stay integers.
template <class Function, class... T>
constexpr auto each_or_whole(Function function, T... values) {
  if constexpr ((is_whole<T> && ...)) {
    return function(static_cast<int>(values)...);
  } else {
    return each(function, values...);
  }
}

#ifdef __CUDACC_RTC__
// CUDA's own sinf and powf are hundreds of instructions, for precision that no pixel shows.
inline float within_one_turn(float x) {
  const float turns = ::rintf(x * 0.15915494F);
  return ::fmaf(turns, 1.7484555e-7F, ::fmaf(turns, -6.2831855F, x));
}
inline float sine(float x) { return __sinf(within_one_turn(x)); }
inline float cosine(float x) { return __cosf(within_one_turn(x)); }
inline float power(float x, float y) {
  const float size = y == 0 ? 1 : ::exp2f(y * __log2f(::fabsf(x)));
  if (x >= 0) return size;
  return y != ::truncf(y) ? __int_as_float(0x7FFFFFFF) : y * 0.5F != ::truncf(y * 0.5F) ? -size : size;
}
inline float unit(float x) { return __saturatef(x); }
#else
inline float sine(float x) { return ::sinf(x); }
inline float cosine(float x) { return ::cosf(x); }
inline float power(float x, float y) { return ::powf(x, y); }
/// NaN gives 0. So do tiny values, which feedback would otherwise let decay into slow denormals.
inline float unit(float x) {
  const float positive = x > 1e-20F ? x : 0.0F;
  return positive < 1 ? positive : 1.0F;
}
#endif

/// Dividing an integer by zero would kill the process on the CPU. So the parser writes `a / b` as
/// `a / guard / b`, and `a /= b` as `a /= guard = b`, which keep their precedence; likewise `%`.
struct Guard {
  template <class T>
  constexpr T operator=(T divisor) const {  // NOLINT(misc-unconventional-assign-operator)
    if constexpr (is_whole<T>) {
      return divisor == 0 ? 1 : divisor;
    } else {
      return divisor;
    }
  }
};

template <class T>
struct Dividend {
  T value;
};

template <class T, class U>
constexpr U divisor_for(U divisor) {
  if constexpr (is_whole<T>) {
    return Guard() = divisor;
  } else {
    return divisor;
  }
}

constexpr unsigned scramble(unsigned bits) {
  bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
  bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
  return bits ^ (bits >> 16);
}

}  // namespace detail

#define FRAMEFUSE_OPERATOR(symbol)                                          \
  template <class A, class B, detail::IfVector<A, B> = 0>                   \
  constexpr auto operator symbol(A a, B b) {                                \
    return detail::each([](float x, float y) { return x symbol y; }, a, b); \
  }                                                                         \
  template <class A, class B, detail::IfVector<A> = 0>                      \
  constexpr A& operator symbol##=(A& a, B b) {                              \
    return a = a symbol b;                                                  \
  }
FRAMEFUSE_OPERATOR(+)
FRAMEFUSE_OPERATOR(-)
FRAMEFUSE_OPERATOR(*)
FRAMEFUSE_OPERATOR(/)

#define FRAMEFUSE_GUARDED(symbol)                                     \
  template <class A>                                                  \
  constexpr detail::Dividend<A> operator symbol(A a, detail::Guard) { \
    return {a};                                                       \
  }                                                                   \
  template <class A, class B>                                         \
  constexpr auto operator symbol(detail::Dividend<A> a, B b) {        \
    return a.value symbol detail::divisor_for<A>(b);                  \
  }
FRAMEFUSE_GUARDED(/)
FRAMEFUSE_GUARDED(%)

template <class A, detail::IfVector<A> = 0>
constexpr A operator-(A a) {
  return a * -1.0F;
}

/// Defines `name` for numbers and vectors, from its value for the floats in `parameters`.
#define FRAMEFUSE_FUNCTION(name, parameters, value)                           \
  template <class... T>                                                       \
  inline auto name(T... values) {                                             \
    return detail::each([] parameters -> float { return value; }, values...); \
  }
/// The same, also under C's name.
#define FRAMEFUSE_C_FUNCTION(name, parameters, value) \
  FRAMEFUSE_FUNCTION(name, parameters, value)         \
  inline float name##f parameters { return value; }

template <class A, class B>
inline auto min(A a, B b) {
  return detail::each_or_whole([](auto x, auto y) { return x < y ? x : y; }, a, b);
}
template <class A, class B>
inline auto max(A a, B b) {
  return detail::each_or_whole([](auto x, auto y) { return x > y ? x : y; }, a, b);
}
/// NaN gives `low`.
template <class A, class B, class C>
inline auto clamp(A value, B low, C high) {
  return min(max(value, low), high);
}
template <class A>
inline auto abs(A a) {
  return max(a, -a);
}

FRAMEFUSE_C_FUNCTION(sin, (float x), detail::sine(x))
FRAMEFUSE_C_FUNCTION(cos, (float x), detail::cosine(x))
FRAMEFUSE_C_FUNCTION(tan, (float x), ::tanf(x))
FRAMEFUSE_C_FUNCTION(asin, (float x), ::asinf(x))
FRAMEFUSE_C_FUNCTION(acos, (float x), ::acosf(x))
FRAMEFUSE_C_FUNCTION(atan, (float x), ::atanf(x))
FRAMEFUSE_C_FUNCTION(atan2, (float y, float x), ::atan2f(y, x))
FRAMEFUSE_C_FUNCTION(tanh, (float x), ::tanhf(x))
FRAMEFUSE_C_FUNCTION(pow, (float x, float y), detail::power(x, y))
FRAMEFUSE_C_FUNCTION(exp, (float x), ::expf(x))
FRAMEFUSE_C_FUNCTION(exp2, (float x), ::exp2f(x))
FRAMEFUSE_C_FUNCTION(log, (float x), ::logf(x))
FRAMEFUSE_C_FUNCTION(log2, (float x), ::log2f(x))
FRAMEFUSE_C_FUNCTION(log10, (float x), ::log10f(x))
FRAMEFUSE_C_FUNCTION(sqrt, (float x), FRAMEFUSE_INSTRUCTION(sqrtf)(x))
FRAMEFUSE_C_FUNCTION(rsqrt, (float x), 1 / sqrtf(x))
FRAMEFUSE_C_FUNCTION(hypot, (float x, float y), sqrtf(x* x + y * y))
FRAMEFUSE_C_FUNCTION(fabs, (float x), FRAMEFUSE_INSTRUCTION(fabsf)(x))
FRAMEFUSE_C_FUNCTION(floor, (float x), FRAMEFUSE_INSTRUCTION(floorf)(x))
FRAMEFUSE_C_FUNCTION(ceil, (float x), FRAMEFUSE_INSTRUCTION(ceilf)(x))
FRAMEFUSE_C_FUNCTION(trunc, (float x), FRAMEFUSE_INSTRUCTION(truncf)(x))
FRAMEFUSE_C_FUNCTION(round, (float x), truncf(x + FRAMEFUSE_INSTRUCTION(copysignf)(0.49999997F, x)))
FRAMEFUSE_C_FUNCTION(fmod, (float x, float y), x - y * truncf(x / y))
FRAMEFUSE_C_FUNCTION(fmin, (float x, float y), min(x, y))
FRAMEFUSE_C_FUNCTION(fmax, (float x, float y), max(x, y))
FRAMEFUSE_FUNCTION(mod, (float x, float y), x - y * floorf(x / y))
FRAMEFUSE_FUNCTION(fract, (float x), x - floorf(x))
FRAMEFUSE_FUNCTION(sign, (float x), x > 0 ? 1.0F : x < 0 ? -1.0F : 0.0F)
FRAMEFUSE_FUNCTION(saturate, (float x), detail::unit(x))
FRAMEFUSE_FUNCTION(radians, (float x), x*(pi / 180))
FRAMEFUSE_FUNCTION(step, (float edge, float x), x < edge ? 0.0F : 1.0F)
FRAMEFUSE_FUNCTION(mix, (float a, float b, float t), a + (b - a) * t)

template <class A, class B, class C>
inline auto smoothstep(A low, B high, C value) {
  const auto t = saturate((value * 1.0F - low) / (high - low));
  return t * t * (3.0F - 2.0F * t);
}

template <class V, detail::IfVector<V> = 0>
inline float dot(V a, V b) {
  V products = a * b;
  float sum = products[0] + products[1];
  if constexpr (V::size > 2) sum += products[2];
  if constexpr (V::size > 3) sum += products[3];
  return sum;
}
template <class V, detail::IfVector<V> = 0>
inline float length(V a) {
  return sqrtf(dot(a, a));
}
template <class V, detail::IfVector<V> = 0>
inline float distance(V a, V b) {
  return length(a - b);
}
template <class V, detail::IfVector<V> = 0>
inline V normalize(V a) {
  return a / length(a);
}

template <class V, detail::IfVector<V> = 0>
inline float3 cross(V a, V b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// CUDA's fast forms, so that a kernel that uses them runs on the CPU too.
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __expf(float x) { return expf(x); }
inline float __logf(float x) { return logf(x); }
inline float __powf(float x, float y) { return powf(x, y); }
inline float __saturatef(float x) { return saturate(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float fmaf(float x, float y, float z) { return x * y + z; }

/// BT.709 luma of a Pixel or a float3. A template, so that a kernel's own `luma` wins.
template <class V, detail::IfVector<V> = 0>
inline float luma(V colour) {
  return 0.2126F * colour[0] + 0.7152F * colour[1] + 0.0722F * colour[2];
}

/// From 0 up to 1, the same for the same integers on every run and back end.
template <class... T>
inline float random(T... seeds) {
  unsigned bits = 0;
  ((bits = detail::scramble(bits + 0x9E3779B9U + static_cast<unsigned>(static_cast<int>(seeds)))), ...);
  return static_cast<float>(static_cast<int>(bits >> 8)) * (1.0F / 16777216);
}

}  // namespace framefuse::api
