#include "elements.h"

#include <algorithm>

namespace opscope {
namespace {

uint16_t ToBfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <typename Visit>
void AsInteger(Type type, Visit visit) {
  switch (type) {
    case Type::kI8:
      return visit(int8_t{});
    case Type::kU8:
      return visit(uint8_t{});
    case Type::kI16:
      return visit(int16_t{});
    case Type::kU16:
      return visit(uint16_t{});
    case Type::kI32:
      return visit(int32_t{});
    case Type::kU32:
      return visit(uint32_t{});
    default:
      return visit(int64_t{});
  }
}

template <typename Stored, typename T, typename Convert>
void Loaded(const uint8_t* bytes, int64_t first, int count, T* values, Convert convert) {
  for (int at = 0; at < count; ++at) {
    Stored stored;
    std::memcpy(&stored, bytes + (first + at) * sizeof stored, sizeof stored);
    values[at] = convert(stored);
  }
}

template <typename T, typename Convert>
void Stored(uint8_t* bytes, int64_t first, int count, const T* values, Convert convert) {
  for (int at = 0; at < count; ++at) {
    const auto stored = convert(values[at]);
    std::memcpy(bytes + (first + at) * sizeof stored, &stored, sizeof stored);
  }
}

}  // namespace

const char* NameOf(Type type) {
  constexpr const char* kNames[] = {"int4",   "int8",  "uint8",  "int16",   "uint16",   "int32",
                                    "uint32", "int64", "uint64", "float16", "bfloat16", "float32"};
  return kNames[static_cast<int>(type)];
}

void LoadAll(Type type, const uint8_t* bytes, int64_t first, int count, float* values) {
  if (type == Type::kF32) {
    std::memcpy(values, bytes + 4 * first, 4 * count);
  } else if (type == Type::kF16) {
    Loaded<uint16_t>(bytes, first, count, values, [](uint16_t bits) { return FromHalf(bits); });
  } else {
    Loaded<uint16_t>(bytes, first, count, values,
                     [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  }
}

void StoreAll(Type type, uint8_t* bytes, int64_t first, int count, const float* values) {
  if (type == Type::kF32) {
    std::memcpy(bytes + 4 * first, values, 4 * count);
  } else if (type == Type::kF16) {
    Stored(bytes, first, count, values, [](float value) { return ToHalf(value); });
  } else {
    Stored(bytes, first, count, values, [](float value) { return ToBfloat(value); });
  }
}

void LoadAll(Type type, const uint8_t* bytes, int64_t first, int count, int64_t* values) {
  if (type == Type::kI4) {
    for (int64_t at = first; at < first + count; ++at) {
      values[at - first] = static_cast<int8_t>(bytes[at / 2] << (at % 2 ? 0 : 4)) >> 4;
    }
    return;
  }
  AsInteger(type, [&]<typename T>(T) {
    Loaded<T>(bytes, first, count, values, [](T value) { return value; });
  });
}

void StoreAll(Type type, uint8_t* bytes, int64_t first, int count, const int64_t* values) {
  if (type == Type::kI4) {
    for (int64_t at = first; at < first + count; ++at) {
      const int shift = at % 2 * 4;
      bytes[at / 2] = (bytes[at / 2] & 0xf0 >> shift) | (values[at - first] & 15) << shift;
    }
    return;
  }
  AsInteger(type, [&]<typename T>(T) {
    Stored(bytes, first, count, values, [](int64_t value) { return T(value); });
  });
}

double LoadOne(Type type, const uint8_t* bytes) {
  float real;
  int64_t whole;
  if (IsFloat(type)) return LoadAll(type, bytes, 0, 1, &real), real;
  return LoadAll(type, bytes, 0, 1, &whole), whole;
}

void StoreOne(Type type, uint8_t* bytes, double value) {
  if (IsFloat(type)) {
    const float real = value;
    StoreAll(type, bytes, 0, 1, &real);
  } else {
    const int64_t whole = Saturated(value, Type::kI64);
    StoreAll(type, bytes, 0, 1, &whole);
  }
}

long double ToWhole(long double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kFloor:
      return std::floor(value);
    case Rounding::kCeil:
      return std::ceil(value);
    case Rounding::kRound:
      return std::round(value);
    case Rounding::kTrunc:
      return std::trunc(value);
    case Rounding::kOdd:
      return std::fmod(std::floor(value), 2) ? std::floor(value) : std::ceil(value);
    default:
      return std::rint(value);
  }
}

// The result is exact in `type`, or beyond its range where it is to become an infinity.
float ToPrecision(long double value, Type type, Rounding rounding) {
  if (!std::isfinite(value) || value == 0) return value;
  const int mantissa = type == Type::kF16 ? 10 : type == Type::kBF16 ? 7 : 23;
  const int top = type == Type::kF16 ? 15 : 127;
  const long double step = std::ldexp(1.0L, std::max(std::ilogb(value), 1 - top) - mantissa);
  const long double rounded = ToWhole(value / step, rounding) * step;
  const long double largest = std::ldexp(2 - std::ldexp(1.0L, -mantissa), top);
  const bool inward = rounding == Rounding::kTrunc || rounding == Rounding::kOdd ||
                      rounding == (value > 0 ? Rounding::kFloor : Rounding::kCeil);
  return inward ? std::clamp(rounded, -largest, largest) : rounded;
}

int64_t Saturated(long double value, Type type) {
  const bool is_signed = type == Type::kI4 || static_cast<int>(type) % 2;
  const auto range = static_cast<long double>(1ull << std::min(BitsOf(type) - is_signed, 63));
  return value != value ? 0 : std::clamp(value, is_signed ? -range : 0, range - 1);
}

float RoundScalar(float value, Rounding rounding) { return ToWhole(value, rounding); }

}  // namespace opscope
