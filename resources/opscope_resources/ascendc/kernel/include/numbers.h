// The element types, and conversions between scalars.
#pragma once

#include "generated/kernel_enums.h"

#ifdef __aarch64__
using half = __fp16;
#else
using half = _Float16;
#endif
using float16_t = half;
using float32_t = float;

// GCC 12 has no such type of its own.
struct bfloat16_t {
  bfloat16_t() = default;
  template <typename T, typename = decltype(static_cast<float>(T()))>
  constexpr bfloat16_t(T value) : bits(Rounded(static_cast<float>(value))) {}
  constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

  uint16_t bits;

 private:
  static constexpr uint16_t Rounded(float value) {
    const auto wide = __builtin_bit_cast(uint32_t, value);
    return value != value ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
};
#define __bf16 bfloat16_t

namespace AscendC {

// Two of them share a byte.
struct int4b_t {
  int4b_t(int value = 0) : storage(value & 15) {}
  operator int() const { return static_cast<int8_t>(storage << 4) >> 4; }
  uint8_t storage;
};

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD
};

namespace Std {
using std::bool_constant, std::conditional, std::conditional_t, std::enable_if, std::enable_if_t,
    std::false_type, std::get, std::integral_constant, std::is_base_of, std::is_convertible,
    std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v,
    std::is_same, std::is_same_v, std::make_tuple, std::remove_const, std::remove_cv_t,
    std::remove_reference, std::remove_reference_t, std::true_type, std::tuple;
template <typename A, typename B>
constexpr A min(A a, B b) {
  return b < a ? b : a;
}
template <typename A, typename B>
constexpr A max(A a, B b) {
  return a < b ? b : a;
}
}  // namespace Std

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;
template <bool kCondition, typename A, typename B>
using Conditional = std::conditional<kCondition, A, B>;
template <typename T>
using PrimT = T;
template <typename T, typename... Options>
constexpr bool SupportType() {
  return (std::is_same_v<T, Options> || ...);
}

template <typename T>
float ToFloat(const T& value) {
  return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(const float& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }

template <typename From, typename To, RoundMode kMode>
To ScalarCast(From value) {
  if constexpr (std::is_integral_v<To>) {
    const double whole = opscope::RoundScalar(value, static_cast<opscope::Rounding>(kMode));
    using Limits = std::numeric_limits<To>;
    return whole != whole ? 0 : Std::min(Std::max(whole, Limits::min()), Limits::max());
  }
  return static_cast<To>(value);
}
template <typename From, typename To, RoundMode kMode>
To Cast(From value) {
  return ScalarCast<From, To, kMode>(value);
}

template <typename T, typename Bits>
T GetScalarBitcodeValue(Bits bits) {
  T value{};
  __builtin_memcpy(&value, &bits, Std::min(sizeof value, sizeof bits));
  return value;
}

template <int kBit>
int64_t ScalarGetCountOfValue(uint64_t bits) {
  return __builtin_popcountll(kBit ? bits : ~bits);
}
template <int kBit>
int64_t ScalarGetSFFValue(uint64_t bits) {
  return __builtin_ffsll(kBit ? bits : ~bits) - 1;
}
inline int64_t ScalarCountLeadingZero(uint64_t bits) { return bits ? __builtin_clzll(bits) : 64; }
#define GetBitCount ScalarGetCountOfValue
#define GetSFFValue ScalarGetSFFValue

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return b ? DivCeil(a, b) : 0; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }

}  // namespace AscendC

using AscendC::int4b_t;

namespace opscope {

template <typename T>
using Given = std::type_identity_t<T>;  // a scalar takes the tensor's type

template <typename Qualified, typename T = std::remove_cv_t<Qualified>>
constexpr Type kTypeOf =
    std::is_same_v<T, half>         ? Type::kF16
    : std::is_same_v<T, bfloat16_t> ? Type::kBF16
    : std::is_same_v<T, float>      ? Type::kF32
    : std::is_same_v<T, int4b_t> ? Type::kI4
                                 : Type(2 * __builtin_ctz(sizeof(T) | 8) + 2 - std::is_signed_v<T>);

template <typename T>
constexpr int64_t BytesOf(int64_t count) {
  return kTypeOf<T> == Type::kI4 ? count / 2 : count * sizeof(T);
}

template <typename T>
Operand Scalar(const T& value) {
  Operand scalar{.tensor = {.type = kTypeOf<T>}, .is_scalar = true};
  __builtin_memcpy(&scalar.bits, &value, sizeof(T) < 8 ? sizeof(T) : 8);
  return scalar;
}

}  // namespace opscope
