// Tensors in a core's own memories and in global memory, and lists of them.
#pragma once

namespace AscendC {

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t dims[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, dims, rank, dims, format) {}
  ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t original_rank, const uint32_t original[],
            DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int axis = 0; axis < rank; ++axis) shape[axis] = dims[axis];
    for (int axis = 0; axis < original_rank; ++axis) originalShape[axis] = original[axis];
  }

  uint8_t shapeDim = 0, originalShapeDim = 0;
  uint32_t shape[K_MAX_DIM], originalShape[K_MAX_DIM];
  DataFormat dataFormat = DataFormat::ND;
};

enum class CacheMode {
  CACHE_MODE_DISABLE,
  CACHE_MODE_NORMAL,
  CACHE_MODE_LAST,
  CACHE_MODE_PERSISTENT
};
enum class CacheRwMode { READ = 1, WRITE, RW };

struct TBuffAddr {
  uint32_t dataLen = 0, bufferAddr = 0;
  uint8_t logicPos = 0;
};

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  // Public operators move a tensor by `address_.logicPos = position`. Being empty and first, it
  // has the address of the slot.
  struct Position {
    void operator=(uint8_t position) {
      uint8_t*& address = reinterpret_cast<opscope::Slot*>(this)->address;
      address =
          opscope::LocalAddress(opscope::SpaceAt(TPosition(position)), uint32_t(uint64_t(address)));
    }
  };
  [[no_unique_address]] struct {
    [[no_unique_address]] Position logicPos;
  } address_;

  LocalTensor() = default;
  explicit LocalTensor(opscope::Slot slot) : slot_(slot) {}
  LocalTensor(TPosition position, uint32_t offset, uint32_t count)
      : slot_{opscope::LocalAddress(opscope::SpaceAt(position), offset),
              uint32_t(opscope::BytesOf<T>(count)), opscope::kNoBuffer} {}

  // Takes `a + b` and the like, of operators.h.
  template <typename Expression, typename = decltype(&Expression::kIsExpression)>
  void operator=(const Expression& expression) const {
    expression.Into(*this);
  }

  uint32_t GetSize() const { return uint64_t{slot_.size} * 2 / opscope::BytesOf<T>(2); }
  uint32_t GetLength() const { return slot_.size; }
  void SetSize(uint32_t count) { slot_.size = opscope::BytesOf<T>(count); }
  void SetBufferLen(uint32_t size) { slot_.size = size; }
  // Its low 32 bits are the offset in UB, as on the chip.
  uint64_t GetPhyAddr(uint32_t index = 0) const { return uint64_t(At(index).address); }
  int32_t GetPosition() const {
    using enum TPosition;
    constexpr TPosition kOf[] = {GM, VECCALC, A1, A2, B2, CO1, C2, C2PIPE2GM};
    return static_cast<int32_t>(kOf[static_cast<int>(opscope::SpaceOf(At()))]);
  }
  TBuffAddr GetBufferHandle() const {
    return {slot_.size, uint32_t(GetPhyAddr()), uint8_t(GetPosition())};
  }
  void SetAddr(const TBuffAddr& at) {
    const opscope::Space space = opscope::SpaceAt(TPosition(at.logicPos));
    slot_ = {opscope::LocalAddress(space, at.bufferAddr), at.dataLen, opscope::kNoBuffer};
  }
  void InitBuffer(uint32_t offset, uint32_t count) {
    const auto space =
        slot_.address ? opscope::SpaceOf(At()) : opscope::SpaceAt(TPosition::VECCALC);
    slot_ = {opscope::LocalAddress(space, offset), uint32_t(opscope::BytesOf<T>(count)),
             opscope::kNoBuffer};
  }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
  ShapeInfo GetShapeInfo() const { return shape_; }

  T GetValue(uint32_t index) const {
    T value;
    opscope::Load("GetValue", At(index), &value, sizeof value);
    return value;
  }
  template <typename Given>
  void SetValue(uint32_t index, Given given) const {
    const T value = static_cast<T>(given);
    opscope::Store("SetValue", At(index), &value, sizeof value);
  }
  T& operator()(uint32_t index) const { return *static_cast<T*>(opscope::Reference(At(index))); }
  LocalTensor operator[](uint32_t index) const {
    const uint32_t skipped = opscope::BytesOf<T>(index);
    return LocalTensor({At(index).address, slot_.size - skipped, slot_.buffer});
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(slot_);
  }
  template <typename U>
  void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t index) {
    *this = source[index].template ReinterpretCast<T>();
  }

  opscope::Tensor At(uint32_t index = 0) const {
    // Addresses in UB wrap at 32 bits, so a negative index goes back.
    const auto shift = static_cast<int32_t>(opscope::BytesOf<T>(index));
    return {slot_.address + shift, slot_.buffer, opscope::kTypeOf<T>};
  }
  opscope::Operand Strided(uint32_t block = 1, uint32_t repeat = 8) const {
    return {At(), block, repeat};
  }

 private:
  opscope::Slot slot_{nullptr, 0, opscope::kNoBuffer};
  ShapeInfo shape_;
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* address, uint64_t count = 0) { address_ = address, count_ = count; }
  uint64_t GetSize() const { return count_; }
  T* GetPhyAddr(uint64_t index = 0) const { return reinterpret_cast<T*>(At(index).address); }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode) {}
  void SetShapeInfo(const ShapeInfo&) {}

  T GetValue(uint64_t index) const {
    std::remove_const_t<T> value;
    opscope::Load("GetValue", At(index), &value, sizeof value);
    return value;
  }
  void SetValue(uint64_t index, T value) const {
    opscope::Store("SetValue", At(index), &value, sizeof value);
  }
  T& operator()(uint64_t index) const { return *static_cast<T*>(opscope::Reference(At(index))); }
  GlobalTensor operator[](uint64_t index) const {
    GlobalTensor rest;
    rest.SetGlobalBuffer(GetPhyAddr(index), count_ - index);
    return rest;
  }
  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.SetGlobalBuffer((U*)address_, count_ * sizeof(T) / sizeof(U));
    return other;
  }

  opscope::Tensor At(uint64_t index = 0) const {
    return {(uint8_t*)address_ + opscope::BytesOf<T>(index), opscope::kNoBuffer,
            opscope::kTypeOf<T>};
  }

  T* address_ = nullptr;  // which public operators read

 private:
  uint64_t count_ = 0;
};

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank_; ++axis) count *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, count);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint64_t *shape_ = nullptr, rank_ = 0, index_ = 0;
  T* data_ = nullptr;
};

// A list is 64-bit words: the offset of its addresses in bytes; for each tensor its rank in the low
// half of a word, and then its dimensions, or one word if it has none; and the addresses.
class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* list, uint32_t = ~0u, uint32_t = ~0u) { Init(list); }
  void Init(void* list, uint32_t = ~0u, uint32_t = ~0u) { words_ = static_cast<uint64_t*>(list); }

  uint32_t GetSize() const {
    uint32_t count = 0;
    while (Description(count) < Addresses()) ++count;
    return count;
  }
  template <typename T>
  T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(Addresses()[index]);
  }
  template <typename T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    const uint64_t* own = Description(index);
    desc.rank_ = static_cast<uint32_t>(*own);
    desc.index_ = index;
    desc.data_ = GetDataPtr<T>(index);
    for (uint32_t axis = 0; desc.shape_ && axis < desc.rank_; ++axis)
      desc.shape_[axis] = own[1 + axis];
  }

 private:
  const uint64_t* Addresses() const { return words_ + *words_ / 8; }
  const uint64_t* Description(uint32_t index) const {
    const uint64_t* word = words_ + 1;
    while (index--) word += 1 + Std::max(static_cast<uint32_t>(*word), 1u);
    return word;
  }

  uint64_t* words_ = nullptr;
};

}  // namespace AscendC
