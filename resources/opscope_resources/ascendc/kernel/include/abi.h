// The calls from a kernel into the runtime.
#pragma once

#include <cstdint>

namespace opscope {

enum class Type : uint8_t { kI4, kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kF16, kBF16, kF32 };

// In the order of the chip model's.
enum class Pipe : uint8_t { kS, kV, kM, kMte1, kMte2, kMte3, kFix, kAll };

// In the order of Ascend C's `Hardware`.
enum class Space : uint8_t { kGlobal, kUb, kL1, kL0A, kL0B, kL0C, kBias, kFixpipe };
constexpr int kSpaces = 8;

// Whom a signal reaches, as in the chip model.
enum class Scope : uint8_t { kPartners, kTwins, kAlike, kAll, kFirstPair, kSecondPair };

constexpr int32_t kNoBuffer = -1;  // global memory, or an address in UB that no TPipe gave out

struct Tensor {
  uint8_t* address = nullptr;
  int32_t buffer = kNoBuffer;
  Type type = Type::kU8;
};

// A tensor with its strides in blocks, or a scalar.
struct Operand {
  Tensor tensor{};
  uint32_t block_stride = 1, repeat_stride = 8;
  bool is_scalar = false;
  uint64_t bits = 0;
};

// Which elements a vector instruction takes.
struct Extent {
  enum Form { kCount, kFirst, kBits, kCurrentMask } form;
  uint64_t words[2];  // a count, or a mask's low and high word
  int32_t repeats;
};

enum class Op {
#define UNARY(Name, ...) k##Name,
#define BINARY UNARY
#define SCALAR UNARY
#define MATH UNARY
#define MATH2 UNARY
#define INNER UNARY
#include "instructions.def"
};

enum class Rounding { kNone, kRint, kFloor, kCeil, kRound, kTrunc, kOdd };
enum class Comparison { kLt, kGt, kEq, kLe, kGe, kNe };
enum class Fold { kNone, kSum, kMax, kMin, kMean };
enum class ResultOrder { kValueIndex, kIndexValue, kValue, kIndex };

// Rows of `length` bytes, which start `pitch` bytes apart.
struct Rows {
  int64_t count, length, source_pitch, target_pitch;
  bool is_counted = false;  // given as a count of elements, and not in blocks
};

struct Padding {
  int32_t left, right;  // in elements
  bool has_value;
  uint64_t bits;
};

// Scalar accesses and copies.
void Load(const char* name, Tensor element, void* value, int size);
void Store(const char* name, Tensor element, const void* value, int size);
void* Reference(Tensor element);
void CopyIn(const char* name, Tensor target, Tensor source, Rows rows, const Padding* padding);
void CopyOut(const char* name, Tensor target, Tensor source, Rows rows);
void CopyWithin(Tensor target, Tensor source, Rows rows);
void FillGlobal(const char* name, Tensor target, Operand value, uint64_t count);
void SetPadding(uint64_t bits);
void SetAtomic(Fold fold, Type type);
void ReadTiling(void* target, const uint8_t* source, uint64_t size);

// Buffers and queues.
uint8_t* LocalAddress(Space space, uint64_t offset);
uint32_t LocalSize(Space space);
Space SpaceOf(Tensor tensor);
int32_t NewBuffer(Space space, uint32_t offset, uint32_t size, uint32_t limit);
int32_t NewQueue(int32_t first_buffer, int32_t buffers, int32_t depth);
struct Slot {
  uint8_t* address;
  uint32_t size;
  int32_t buffer;
};
Slot SlotOf(int32_t buffer);
int32_t Allocate(int32_t queue);
void Enqueue(int32_t queue, int32_t buffer, Pipe from, Pipe to);
int32_t Dequeue(int32_t queue);
void Free(int32_t queue, int32_t buffer, Pipe from, Pipe to);
void FreeEvents(int32_t queue);
int32_t Enqueued(int32_t queue);
bool HasIdle(int32_t queue);
void*& CurrentPipe();

// Order.
void Flag(bool is_set, Pipe from, Pipe to, int32_t id);
void Order(const char* name, Pipe earlier, Pipe later);
uint8_t& ReservedEvents(Pipe from, Pipe to);
void SignalCores(const char* name, int32_t flag, Pipe after, Scope scope);
void AwaitCores(const char* name, int32_t flag);

// Vector instructions.
void SetMask(uint64_t high, uint64_t low);
void SetMaskLength(uint64_t length);
void SetCounterMode(bool is_on);
void Elementwise(Op op, Operand dst, Operand a, Operand b, Extent extent);
void Move(const char* name, Operand dst, Operand source, Extent extent);
void CopyRepeats(Operand dst, Operand source, Extent extent);
void Sequence(const char* name, Operand dst, double first, double step, Extent extent);
void Convert(Operand dst, Operand source, Rounding rounding, Extent extent);
void SetScale(float scale);
float RoundScalar(float value, Rounding rounding);
void CompareInto(Tensor bits, Operand a, Operand b, Comparison comparison, Extent extent);
void Choose(Operand dst, Tensor bits, bool bits_repeat, Operand a, Operand b, Extent extent);
Tensor CompareRegister();
void MoveCompareRegister(Tensor tensor, bool is_set);

void FoldRepeats(const char* name, Fold fold, Tensor dst, int32_t dst_stride, Operand source,
                 Extent extent, ResultOrder order);
void FoldGroups(const char* name, Fold fold, bool pairs, Tensor dst, int32_t dst_stride,
                Operand source, Extent extent);
void FoldAll(const char* name, Fold fold, Tensor dst, Operand source, Extent extent, bool index);
void FoldRows(const char* name, Fold fold, Tensor dst, Tensor source, int64_t rows, int64_t columns,
              int64_t pitch, bool down);
void LastFold(double& value, uint32_t& index);
void Scan(Tensor dst, Tensor last, Tensor source, int64_t rows, int64_t columns, bool down);
void Softmax(Tensor dst, const Tensor* sum, const Tensor* max, Tensor source, int64_t rows,
             int64_t columns, int64_t pitch);
void SoftmaxBackward(Tensor dst, Tensor gradient, Tensor source, int64_t rows, int64_t columns,
                     int64_t pitch, bool only_sums);

void GatherElements(Operand dst, Tensor source, Tensor offsets, uint32_t base, Extent extent);
uint64_t GatherByMask(Tensor dst, Operand source, const Operand* pattern, int fixed_pattern,
                      uint32_t count, int32_t repeats);
void FillBlocks(Operand dst, Tensor source, int32_t repeats);
void TransposeBlocks(const char* name, const Tensor* dst, const Tensor* source, int32_t repeats,
                     int32_t dst_stride, int32_t source_stride, bool dst_high, bool source_high);
void Stretch(Tensor dst, Tensor source, const int64_t* dst_shape, const int64_t* source_shape);

void SortRuns(const char* name, Tensor dst, Tensor scores, Tensor indices, int64_t count,
              int64_t run);
void Merge(Tensor dst, const Tensor* lists, const uint16_t* lengths, int valid, bool stop_early,
           int32_t repeats);
const uint16_t* MergedCounts();
void Unpack(Tensor scores, Tensor indices, Tensor sorted, int64_t count);

struct FeatureMap {
  int64_t height, width, left, right, top, bottom;
};
// What a cube core's instructions consult.
struct Registers {
  FeatureMap maps[2] = {};
  int map = 0;
  uint64_t padding = 0, factor = 0;
  Tensor factors{};
  int32_t matrices = -1, source_matrix_stride = 0, target_matrix_stride = 0;
  bool is_hf32 = false, hf32_ties_inward = false;
};
Registers& CubeRegisters();

// The core itself.
bool IsCubeCore();
int64_t SubBlock();
int64_t VectorCoresOfBlock();
uint8_t* Workspace();
void Print(const char* text);
void PrintValue(const char* format, int length, double real, int64_t whole, const char* text);
void Dump(Tensor tensor, uint32_t label, uint32_t count);
[[noreturn]] void Fail(const char* name, const char* words);
[[noreturn]] void Unsupported(const char* name, const char* words);

// One argument of the entry function: a tensor's address, or a number in both forms.
struct Argument {
  uint8_t* address;
  int64_t whole;
  double real;
};

}  // namespace opscope

extern int64_t block_idx, block_num;  // of the running core

extern "C" void opscope_kernel(const opscope::Argument* arguments, int count);
