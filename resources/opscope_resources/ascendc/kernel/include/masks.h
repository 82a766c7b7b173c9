// The masks, repeats and strides of vector instructions. A stride here is from start to start.
#pragma once

namespace opscope {

// Either form of a mask argument: the first so many elements, or two words of bits.
class Mask {
 public:
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>>
  Mask(T first) : extent_{Extent::kFirst, {static_cast<uint64_t>(first), 0}, 0} {}
  Mask(const uint64_t* words) : extent_{Extent::kBits, {words[0], words[1]}, 0} {}

  Extent Times(int32_t repeats, bool is_set = true) const {
    return {is_set ? extent_.form : Extent::kCurrentMask,
            {extent_.words[0], extent_.words[1]},
            repeats};
  }

 private:
  Extent extent_;
};

inline Extent Count(int64_t count) {
  return {Extent::kCount, {static_cast<uint64_t>(count), 0}, 1};
}

}  // namespace opscope

namespace AscendC {

struct UnaryRepeatParams {
  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
  bool halfBlock = false;
  uint32_t blockNumber = 8;
};

struct BinaryRepeatParams {
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  uint32_t blockNumber = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() { opscope::SetMask(FULL_MASK, FULL_MASK); }
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  opscope::SetMask(high, low);
}
template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  kMode == MaskMode::COUNTER ? opscope::SetMask(0, length) : opscope::SetMaskLength(length);
}

struct AscendCUtils {
  template <typename T>
  static void SetMask(uint64_t high, uint64_t low) {
    opscope::SetMask(high, low);
  }
  template <typename T>
  static void SetMask(int32_t length) {
    opscope::SetMaskLength(length);
  }
  static void ResetMask() { AscendC::ResetMask(); }
  static void SetOverflow(uint64_t) {}
  static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static constexpr int32_t GetC0Count(int32_t element_size) { return ONE_BLK_SIZE / element_size; }
};

}  // namespace AscendC
