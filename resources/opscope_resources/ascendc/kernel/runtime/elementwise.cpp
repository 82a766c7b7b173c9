// The instructions of instructions.def, casts and fills.
#include "repeats.h"

namespace opscope {
namespace {

constexpr int Of(Type type) { return 1 << static_cast<int>(type); }
constexpr int kFloats = Of(Type::kF16) | Of(Type::kF32);
constexpr int kIntegers = Of(Type::kI16) | Of(Type::kU16) | Of(Type::kI32) | Of(Type::kU32);
constexpr int kNumbers = kFloats | kIntegers;
constexpr int kReadsDst = 1 << 16, kBits = 1 << 17;

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

int64_t IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0) return base * base == 1 ? (exponent % 2 ? base : 1) : 0;
  int64_t power = 1;
  for (; exponent; exponent /= 2, base *= base) power *= exponent % 2 ? base : 1;
  return power;
}

template <typename T>
using Loop = void (*)(const T*, const T*, T*, int);

struct Entry {
  const char* name;
  int takes;
  Loop<float> real;
  Loop<int64_t> whole;
};

#define LOOP(T, value)                                                        \
  [](const T* first, const T* second, T* result, int count) {                 \
    for (int at = 0; at < count; ++at) {                                      \
      [[maybe_unused]] const T a = first[at], b = second[at], d = result[at]; \
      result[at] = (value);                                                   \
    }                                                                         \
  }
#define UNARY(Name, takes, real, whole) {#Name, takes, LOOP(float, real), LOOP(int64_t, whole)},
#define BINARY UNARY
#define SCALAR UNARY
#define MATH UNARY
#define MATH2 UNARY
#define INNER UNARY
constexpr Entry kInstructions[] = {
#include "instructions.def"
};

template <typename T>
void Fetch(const Lanes& from, int64_t repeat, int64_t first, int count, T* values) {
  LoadAll(from.view.type, from.view.data + from.Offset(repeat, first),
          from.bits == 4 ? first % 2 : 0, from.is_scalar ? 1 : count, values);
  if (from.is_scalar) std::fill_n(values + 1, count - 1, values[0]);
}

template <typename T>
void Put(const Lanes& to, int64_t repeat, int64_t first, int count, const T* values) {
  StoreAll(to.view.type, to.view.data + to.Offset(repeat, first), to.bits == 4 ? first % 2 : 0,
           count, values);
}

// A result is junk wherever a source is.
void Inherit(const Lanes& to, std::initializer_list<const Lanes*> sources, int64_t repeat,
             int64_t first, int count) {
  if (std::ranges::all_of(sources, [](auto* source) { return source->view.is_clean; })) {
    return to.view.Mark(to.Offset(repeat, first), (count * to.bits + 7) / 8, 0);
  }
  uint8_t origins[kMaxRun] = {};
  for (const Lanes* source : sources) {
    for (int at = 0; at < count && !source->view.is_clean; ++at) {
      if (!origins[at])
        origins[at] =
            source->view.Origin(source->Offset(repeat, first + at), (source->bits + 7) / 8);
    }
  }
  for (int at = 0; at < count; ++at)
    to.view.Mark(to.Offset(repeat, first + at), (to.bits + 7) / 8, origins[at]);
}

// Masks are combined bit by bit, and a known bit may decide the result alone.
void InheritBits(Op op, const Lanes& to, const Lanes& a, const Lanes& b, int64_t repeat,
                 int64_t first, int count) {
  for (int byte = 0; byte < 2 * count; ++byte) {
    const int64_t at_a = a.Offset(repeat, first) + byte,
                  at_b = b.is_scalar ? 0 : b.Offset(repeat, first) + byte;
    const uint8_t open_a = a.view.UndefinedBits(at_a), open_b = b.view.UndefinedBits(at_b);
    const uint8_t flip = op == Op::kAnd ? 0xff : 0;
    const uint8_t decided =
        ((a.view.data[at_a] ^ flip) & ~open_a) | ((b.view.data[at_b] ^ flip) & ~open_b);
    const uint8_t origin = open_a ? a.view.Origin(at_a, 1) : b.view.Origin(at_b, 1);
    to.view.MarkBits(to.Offset(repeat, first) + byte,
                     op == Op::kNot ? open_a : (open_a | open_b) & ~decided, origin);
  }
}

// A mask's junk bits move with it, and spare the rest of their word.
void InheritShifted(Loop<int64_t> shift, const Lanes& to, const Lanes& from, int64_t distance,
                    int64_t repeat, int64_t first, int count) {
  const int size = from.bits / 8;
  for (int64_t at = first; at < first + count; ++at) {
    const int64_t source = from.Offset(repeat, at);
    const uint8_t origin = from.view.Origin(source, size);
    uint8_t open[8];
    for (int byte = 0; byte < size; ++byte) open[byte] = from.view.UndefinedBits(source + byte);
    int64_t before, after = 0;
    LoadAll(from.view.type, open, 0, 1, &before);
    shift(&before, &distance, &after, 1);
    for (int byte = 0; byte < size; ++byte) {
      to.view.MarkBits(to.Offset(repeat, at) + byte, after >> 8 * byte, origin);
    }
  }
}

// Over several repeats, a destination must not run ahead into what is still to be read.
void CheckOverlap(const Instruction& instruction, const Repeats& repeats, const Lanes& to,
                  const Lanes& from) {
  if (!repeats.is_dense || repeats.count < 2 || from.is_scalar) return;
  const int64_t total =
      (repeats.count - 1) * repeats.width + (repeats.last ? repeats.last : repeats.width);
  const uint8_t *start = to.view.data, *end = start + total * to.bits / 8;
  const uint8_t *source = from.view.data, *source_end = source + total * from.bits / 8;
  const bool runs_ahead = start > source ? start < source_end && (to.bits >= from.bits ||
                                                                  start - source > to.repeat_stride)
                                         : end > source_end;
  if (runs_ahead && end > source)
    record.Report(instruction.About("OVERLAP", "writes", to.view, end - start));
}

bool IsCastKnown(Type from, Type to, Rounding rounding) {
  const bool is_plain = rounding == Rounding::kNone;
  const bool is_directed = !is_plain && rounding != Rounding::kOdd;
  switch (from) {
    case Type::kI4:
    case Type::kI8:
    case Type::kU8:
      return to == Type::kF16;
    case Type::kI16:
      return to == Type::kF16 || to == Type::kF32;
    case Type::kI32:
      return to == Type::kI16 || to == Type::kF16 || to == Type::kF32 || to == Type::kI64;
    case Type::kI64:
      return to == Type::kI32 || (to == Type::kF32 && is_directed);
    case Type::kF16:
      return to <= Type::kU8 || to == Type::kF32 ||
             (is_directed && (to == Type::kI16 || to == Type::kI32));
    case Type::kBF16:
      return to == Type::kF32 || (to == Type::kI32 && is_directed);
    case Type::kF32:
      return to == Type::kF16 || (is_directed && (IsFloat(to) || to == Type::kI16 ||
                                                  to == Type::kI32 || to == Type::kI64));
    default:
      return false;
  }
}

void ConvertRun(Type from, Type to, Rounding rounding, int count, float* reals, int64_t* wholes) {
  const bool is_nearest = rounding == Rounding::kNone || rounding == Rounding::kRint;
  if (IsFloat(from) && IsFloat(to) && from != to && (is_nearest || to == Type::kF32)) return;
  for (int at = 0; at < count; ++at) {
    long double value = IsFloat(from) ? reals[at] : static_cast<long double>(wholes[at]);
    if (from == Type::kI32 && to == Type::kF16) {
      reals[at] = ToPrecision(value * core->scale, to, Rounding::kRint);
    } else if (!IsFloat(to)) {
      wholes[at] = Saturated(IsFloat(from) ? ToWhole(value, rounding) : value, to);
    } else if (from == to) {
      reals[at] = ToWhole(value, rounding);
    } else {
      reals[at] = is_nearest && to == Type::kF32 ? static_cast<float>(value)
                                                 : ToPrecision(value, to, rounding);
    }
  }
}

}  // namespace

void Elementwise(Op op, Operand dst, Operand a, Operand b, Extent extent) {
  if (core->is_cube) return;
  const Entry& entry = kInstructions[static_cast<int>(op)];
  Instruction instruction(entry.name);
  // The chip has these for 16-bit words only, so a count of wider elements covers but a part.
  if (entry.takes & kBits) dst.tensor.type = a.tensor.type = b.tensor.type = Type::kU16;
  const Type type = dst.tensor.type;
  if (!(entry.takes & (kBits | Of(type))) &&
      (launch.checks_types || !(entry.takes & (IsFloat(type) ? kFloats : kIntegers)))) {
    instruction.Fail(std::string("does not take ") + NameOf(type) + " on this chip");
  }
  if (b.is_scalar && b.tensor.type == Type::kU8) b.tensor.type = type;  // of a unary instruction
  const Repeats repeats(extent, BitsOf(type));
  const Lanes first = repeats.Read(instruction, a), second = repeats.Read(instruction, b);
  const Operand none{.tensor = {.type = type}, .is_scalar = true};
  const Lanes old = repeats.Read(instruction, entry.takes & kReadsDst ? dst : none);
  const Lanes to = repeats.Write(instruction, dst);
  CheckOverlap(instruction, repeats, to, first), CheckOverlap(instruction, repeats, to, second);
  const bool clears = op == Op::kMuls && !IsFloat(type) && !b.bits;
  const auto run = [&]<typename T>(Loop<T> loop) {
    repeats.ForEachRun({&to, &first, &second}, [&](int64_t repeat, int64_t start, int count) {
      T x[kMaxRun], y[kMaxRun], result[kMaxRun];
      Fetch(first, repeat, start, count, x), Fetch(second, repeat, start, count, y);
      if (!old.is_scalar) Fetch(old, repeat, start, count, result);
      loop(x, y, result, count);
      if (entry.takes & kBits && !(first.view.is_clean && second.view.is_clean)) {
        InheritBits(op, to, first, second, repeat, start, count);
      } else if ((op == Op::kShiftLeft || op == Op::kShiftRight) && !first.view.is_clean) {
        InheritShifted(entry.whole, to, first, y[0], repeat, start, count);
      } else {
        Inherit(to, {clears ? &second : &first, &second, &old}, repeat, start, count);
      }
      Put(to, repeat, start, count, result);
    });
  };
  IsFloat(type) ? run(entry.real) : run(entry.whole);
}

void Convert(Operand dst, Operand source, Rounding rounding, Extent extent) {
  if (core->is_cube) return;
  Instruction instruction("Cast");
  const Type from_type = source.tensor.type, to_type = dst.tensor.type;
  const Repeats repeats(extent, std::max(BitsOf(from_type), BitsOf(to_type)));
  if (launch.checks_types && repeats.count && !IsCastKnown(from_type, to_type, rounding)) {
    constexpr const char* kModes[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    instruction.Fail(std::string("from ") + NameOf(from_type) + " to " + NameOf(to_type) +
                     " with CAST_" + kModes[static_cast<int>(rounding)] +
                     " does not exist on this chip");
  }
  const Lanes from = repeats.Read(instruction, source), to = repeats.Write(instruction, dst);
  CheckOverlap(instruction, repeats, to, from);
  repeats.ForEachRun({&to, &from}, [&](int64_t repeat, int64_t first, int count) {
    float reals[kMaxRun];
    int64_t wholes[kMaxRun];
    IsFloat(from_type) ? Fetch(from, repeat, first, count, reals)
                       : Fetch(from, repeat, first, count, wholes);
    ConvertRun(from_type, to_type, rounding, count, reals, wholes);
    Inherit(to, {&from}, repeat, first, count);
    IsFloat(to_type) ? Put(to, repeat, first, count, reals) : Put(to, repeat, first, count, wholes);
  });
}

void SetScale(float scale) { core->scale = scale; }

void Move(const char* name, Operand dst, Operand source, Extent extent) {
  if (core->is_cube) return;
  Instruction instruction(name);
  const int size = std::max(SizeOf(dst.tensor.type), 1);
  const Repeats repeats(extent, 8 * size);
  const Lanes from = repeats.Read(instruction, source), to = repeats.Write(instruction, dst);
  repeats.ForEachRun({&to, &from}, [&](int64_t repeat, int64_t first, int count) {
    const int64_t start = to.Offset(repeat, first);
    if (!from.is_scalar)
      return to.view.CopyFrom(start, from.view, from.Offset(repeat, first), count * size);
    for (int at = 0; at < count; ++at)
      std::memcpy(to.view.data + start + at * size, &source.bits, size);
    to.view.Mark(start, count * size, 0);
  });
}

// For Copy alone, a counter is the length of each repeat.
void CopyRepeats(Operand dst, Operand source, Extent extent) {
  if (core->is_cube) return;
  if (!core->counter_mode) return Move("Copy", dst, source, extent);
  for (int64_t repeat = 0; repeat < extent.repeats; ++repeat) {
    const auto row = [&](Operand operand) {
      operand.tensor.address += 32 * repeat * operand.repeat_stride;
      operand.repeat_stride = 8 * operand.block_stride;
      return operand;
    };
    Move("Copy", row(dst), row(source), extent);
  }
}

void Sequence(const char* name, Operand dst, double first, double step, Extent extent) {
  if (core->is_cube) return;
  Instruction instruction(name);
  const Repeats repeats(extent, BitsOf(dst.tensor.type));
  const Lanes to = repeats.Write(instruction, dst);
  repeats.ForEachRun({&to}, [&](int64_t repeat, int64_t start, int count) {
    for (int64_t at = start; at < start + count; ++at) {
      to.view.Set(to.Offset(repeat, at), {first + step * (repeat * repeats.width + at)});
    }
  });
}

}  // namespace opscope
