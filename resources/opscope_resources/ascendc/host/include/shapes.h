// Shapes, tensors and attributes, as tiling and shape inference see them.
#pragma once

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& dims) {
    for (int64_t dim : dims) AppendDim(dim);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
  void SetDim(size_t axis, int64_t dim) {
    if (axis >= kMaxDimNum) return;
    dims_[axis] = dim;
    rank_ = std::max(rank_, axis + 1);
  }
  Shape& AppendDim(int64_t dim) {
    SetDim(rank_, dim);
    return *this;
  }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(size, dims_[axis], &size)) return kInvalidDimValue;
    }
    return size;
  }
  int64_t& operator[](size_t axis) { return dims_[axis]; }
  const int64_t& operator[](size_t axis) const { return dims_[axis]; }
  bool operator==(const Shape& other) const {
    return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const std::initializer_list<int64_t>& origin,
               const std::initializer_list<int64_t>& storage)
      : origin_(origin), storage_(storage) {}
  const Shape& GetShape() const { return origin_; }
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const { return storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return storage_ != other.storage_; }

 private:
  Shape origin_, storage_;
};

class StorageFormat {
 public:
  explicit StorageFormat(ge::Format format = ge::FORMAT_ND) : format_(format) {}
  ge::Format GetOriginFormat() const { return format_; }
  ge::Format GetStorageFormat() const { return format_; }
  bool operator==(const StorageFormat& other) const { return format_ == other.format_; }
  bool operator!=(const StorageFormat& other) const { return format_ != other.format_; }

 private:
  ge::Format format_;
};

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return dtype; }
  void SetDataType(ge::DataType type) { dtype = type; }
  const StorageFormat& GetFormat() const { return format; }
  ge::Format GetOriginFormat() const { return format.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format.GetStorageFormat(); }

  ge::DataType dtype = ge::DT_UNDEFINED;
  StorageFormat format;
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing };
struct TensorPlacementUtils {
  static bool IsOnHost(TensorPlacement place) { return place != kOnDeviceHbm; }
};

// It has data only where the user gave values, or the operator says that it depends on them.
class Tensor : public CompileTimeTensorDesc {
 public:
  const StorageShape& GetShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), dtype); }
  TensorPlacement GetPlacement() const { return data.empty() ? kOnDeviceHbm : kOnHost; }
  const void* GetAddr() const { return data.empty() ? nullptr : data.data(); }
  template <typename T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }

  StorageShape shape;
  std::string data;
};

template <typename T>
class Range {
 public:
  Range(T* low = nullptr, T* high = nullptr) : low_(low), high_(high) {}
  T* GetMin() const { return low_; }
  T* GetMax() const { return high_; }
  void SetMin(T* low) { low_ = low; }
  void SetMax(T* high) { high_ = high; }

 private:
  T *low_, *high_;
};

class ContinuousVector {
 public:
  size_t GetSize() const { return size; }
  size_t GetCapacity() const { return size; }
  const void* GetData() const { return bytes.data(); }

  size_t size = 0;
  std::string bytes;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class ContinuousVectorVector {
 public:
  size_t GetSize() const { return lists.size(); }
  const ContinuousVector* Get(size_t index) const { return &lists.at(index); }

  std::vector<ContinuousVector> lists;
};

// As in CANN, a value is handed out as whatever type is asked for.
class RuntimeAttrs {
 public:
  size_t GetAttrNum() const { return values.size(); }
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return index < values.size() ? static_cast<const T*>(values[index].get()) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  const ContinuousVectorVector* GetListListInt(size_t index) const {
    return GetAttrPointer<ContinuousVectorVector>(index);
  }

  std::vector<std::shared_ptr<void>> values;
};

}  // namespace gert
