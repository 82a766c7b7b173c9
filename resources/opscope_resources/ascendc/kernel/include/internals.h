// Names that the documentation leaves out and public cube operators use all the same.
#pragma once

namespace opscope {

// Reached by a conversion, so that an operator's own function of the same name is preferred.
struct Integer {
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
  constexpr Integer(T given) : value(given) {}
  int64_t value;
};

}  // namespace opscope

enum addr_cal_mode_t { inc, dec };
enum class pad_t { PAD_NONE };
constexpr uint8_t UFMode0 = 0, UFMode2 = 2, UFMode3 = 3;

inline int64_t clz(uint64_t bits) { return bits ? __builtin_clzll(bits) : 64; }
inline void copy_data_align64(uint8_t* to, const uint8_t* from, int64_t size) {
  __builtin_memcpy(to, from, size);
}

#define COPY_TILING_WITH_STRUCT(Struct, address, name)  \
  const Struct name##_copy = *(const Struct*)(address); \
  const Struct* name = &name##_copy

namespace AscendC {

constexpr uint16_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13;
constexpr uint16_t SYNC_AIV_ONLY_ALL = 14;
constexpr int8_t INVALID_TEVENTID = -1;
constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1, DROPOUT_MODE_BYTE_ALIGN = 2;
constexpr uint32_t DROPOUT_MODE_BIT_ALIGN = 3, DROPOUT_MODE_BIT_MISALIGN = 4;

constexpr int64_t CeilDiv(opscope::Integer a, opscope::Integer b) {
  return b.value ? (a.value + b.value - 1) / b.value : 0;
}
constexpr int64_t CeilAlign(opscope::Integer a, opscope::Integer b) {
  return CeilDiv(a, b) * b.value;
}
constexpr int64_t Align(opscope::Integer a, opscope::Integer b) { return CeilAlign(a, b); }

constexpr uint32_t RESERVED_WORKSPACE = 16 << 20;

template <typename... Any>
void InitDump(Any...) {}
template <typename... Any>
void ReduceLastND(Any...) {
  opscope::Unsupported("ReduceLastND", "in any form");
}
enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };
template <PipeMode>
struct GroupBarrier {
  GroupBarrier(uint8_t*, uint32_t, uint32_t) {}
  void Arrive(uint32_t) { opscope::Unsupported("GroupBarrier", "in any mode"); }
  void Wait(uint32_t) { opscope::Unsupported("GroupBarrier", "in any mode"); }
};

inline void SetSyncBaseAddr(uint64_t) {}
inline void SetNdParaImpl(uint64_t bits) {
  SetFixpipeNz2ndFlag(uint16_t(bits), uint16_t(bits >> 16), uint16_t(bits >> 32));
}
// The type of an atomic write is that of the tensor written.
template <typename T>
void SetAtomicType() {}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t m, uint32_t k, uint32_t, uint32_t,
                                                     uint32_t, bool = false, bool = false,
                                                     bool = false, bool = false) {
  return {m, k, m * k};
}

enum class TransposeType : uint8_t { TRANSPOSE_TYPE_NONE, TRANSPOSE_ND2ND_ONLY = 7 };
struct ConfusionTransposeTiling {
  uint32_t param0 = 0, param1 = 0, param2 = 0, param3 = 0, param4 = 0, param5 = 0;
};
template <typename T>
void ConfusionTranspose(const LocalTensor<T>&, const LocalTensor<T>&, TransposeType,
                        ConfusionTransposeTiling&) {
  opscope::Unsupported("ConfusionTranspose", "in any layout");
}

// For the way from L0C to the unified buffer, which these chips do not have.
enum class BlockMode { BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR };
enum DeqScale { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
struct DataCopyEnhancedParams {
  DataCopyEnhancedParams() = default;
  template <typename... Rest>
  DataCopyEnhancedParams(BlockMode mode, DeqScale scale, Rest...)
      : blockMode(mode), deqScale(scale) {}
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DEQ_NONE;
  uint64_t deqValue = 0, deqTensorAddr = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
};
template <typename T, typename U>
void DataCopy(const LocalTensor<T>&, const LocalTensor<U>&, const DataCopyParams&,
              const DataCopyEnhancedParams&) {
  opscope::Unsupported("DataCopy", "with DataCopyEnhancedParams");
}

// What an operator's own policy for the Matmul object is written with. It parses, and cannot run.
enum class InputTypeTag : uint8_t { A, B, C };
template <typename Input, typename Element>
struct MatmulInputAType : Input {
  using TRANS_T = Element;
  static constexpr InputTypeTag TAG = InputTypeTag::A;
};
template <typename Input, typename Element>
struct MatmulInputBType : Input {
  using TRANS_T = Element;
  static constexpr InputTypeTag TAG = InputTypeTag::B;
};
#define MATMUL_USE_MODULE(Name) static_assert(true)
#define MATMUL_USE_MODULE_ON(Name, ...) static_assert(true)
#define MATMUL_MODULE(Name) IMPL::Module()
#define MATMUL_CONST_MODULE(Name) IMPL::Module()

}  // namespace AscendC
