// The graph engine's dtypes, formats and status codes.
#pragma once

#include "generated/enums.h"

// Tiling asks only for its size.
struct half {
  uint16_t bits;
};

namespace ge {

enum DataType { OPSCOPE_DATA_TYPES(OPSCOPE_ENUMERATOR, ) DT_MAX };
enum Format { OPSCOPE_FORMATS(OPSCOPE_ENUMERATOR, ) FORMAT_END, FORMAT_MAX = 0xff };

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_NOT_CHANGED = 1343242304,
                      GRAPH_PARAM_INVALID = 50331649, GRAPH_PARAM_OUT_OF_RANGE = 50331653;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF, PARAM_INVALID = 1343225857;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
extern const std::vector<int64_t> UNKNOWN_SHAPE, UNKNOWN_RANK;

// The size of a type that is smaller than a byte is this plus its bits.
constexpr int kDataTypeSizeBitOffset = 1000;
int GetSizeByDataType(DataType dtype);
int64_t GetSizeInBytes(int64_t elements, DataType dtype);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }
const char* GetFormatName(Format format);

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text) {}
  AscendString(const char* text, size_t length) : text_(text, length) {}
  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }
  bool operator<(const AscendString& other) const { return text_ < other.text_; }

 private:
  std::string text_;
};

class Operator;  // only the functions that a graph calls take one

struct TypeUtils {
  static bool GetDataTypeLength(DataType dtype, uint32_t& length);
  static std::string DataTypeToSerialString(DataType dtype);
  static std::string FormatToSerialString(Format format);
  static AscendString DataTypeToAscendString(DataType dtype) {
    return DataTypeToSerialString(dtype).c_str();
  }
  static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }
};

// The shape that the tiling functions of library calls take.
class Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}
  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }
  int64_t GetShapeSize() const {
    return std::accumulate(dims_.begin(), dims_.end(), int64_t{!dims_.empty()}, std::multiplies());
  }

 private:
  std::vector<int64_t> dims_;
};

}  // namespace ge

enum C_DataType { OPSCOPE_DATA_TYPES(OPSCOPE_ENUMERATOR, C_) };
enum C_Format { OPSCOPE_FORMATS(OPSCOPE_ENUMERATOR, C_) };
