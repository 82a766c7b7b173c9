// Reading and writing elements of each type, and rounding to it.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>

#include "abi.h"

namespace opscope {

inline bool IsFloat(Type type) { return type >= Type::kF16; }

inline int BitsOf(Type type) {
  constexpr int kBits[] = {4, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32};
  return kBits[static_cast<int>(type)];
}
inline int SizeOf(Type type) { return BitsOf(type) / 8; }

const char* NameOf(Type type);

// These two have no branches, so that loops over them are vectorised.
inline float FromHalf(uint16_t bits) {
  const uint32_t size = (bits & 0x7fffu) << 13, sign = (bits & 0x8000u) << 16;
  const auto scaled = std::bit_cast<uint32_t>(std::bit_cast<float>(size) * 0x1p112f);
  return std::bit_cast<float>(sign | scaled | (size >= 0x0f800000 ? 0x7f800000 : 0));
}

inline uint16_t ToHalf(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value), size = bits & 0x7fffffff;
  // Adding a half moves a subnormal's bits to the bottom, and rounds them.
  const uint32_t small = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5f) - 0x3f000000;
  const uint32_t normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
  const uint32_t large = size > 0x7f800000 ? 0x7e00 : 0x7c00;
  return (bits >> 16 & 0x8000) | (size >= 0x47800000 ? large : size < 0x38800000 ? small : normal);
}

// `first` counts elements from `bytes`. Stores round floats to the nearest, and wrap integers.
void LoadAll(Type type, const uint8_t* bytes, int64_t first, int count, float* values);
void LoadAll(Type type, const uint8_t* bytes, int64_t first, int count, int64_t* values);
void StoreAll(Type type, uint8_t* bytes, int64_t first, int count, const float* values);
void StoreAll(Type type, uint8_t* bytes, int64_t first, int count, const int64_t* values);

double LoadOne(Type type, const uint8_t* bytes);
void StoreOne(Type type, uint8_t* bytes, double value);

long double ToWhole(long double value, Rounding rounding);
float ToPrecision(long double value, Type type, Rounding rounding);
int64_t Saturated(long double value, Type type);

// A NaN wins.
template <typename T>
T Larger(T a, std::type_identity_t<T> b) {
  return a != a || a > b ? a : b;
}
template <typename T>
T Smaller(T a, std::type_identity_t<T> b) {
  return a != a || a < b ? a : b;
}

}  // namespace opscope
