// printf and DumpTensor. What they print is shown with the result.
#pragma once

namespace opscope {

// Prints up to and with the next conversion, and returns what follows. As on the chip, the value
// is converted to what the format asks for.
template <typename T>
const char* PrintNext(const char* format, const T& value) {
  int length = 0;
  while (format[length] && (format[length] != '%' || format[++length] == '%')) ++length;
  while (format[length] && !__builtin_strchr("diuxXfFeEgGspc", format[length])) ++length;
  if (!format[length++]) return format;
  if constexpr (std::is_convertible_v<T, const char*>) {
    PrintValue(format, length, 0, 0, value);
  } else if constexpr (std::is_pointer_v<T>) {
    PrintValue(format, length, 0, reinterpret_cast<int64_t>(value), nullptr);
  } else {
    PrintValue(format, length, static_cast<double>(value), static_cast<int64_t>(value), nullptr);
  }
  return format + length;
}

}  // namespace opscope

namespace AscendC {

template <typename... Values>
void printf(const char* format, const Values&... values) {
  ((format = opscope::PrintNext(format, values)), ...);
  opscope::Print(format);
}
template <typename... Values>
void PRINTF(const char* format, const Values&... values) {
  AscendC::printf(format, values...);
}

template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t label, uint32_t count, const ShapeInfo& = {}) {
  opscope::Dump(tensor.At(), label, count);
}
template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t first, uint32_t count) {
  opscope::Dump(tensor.At(first), label, count);
}

}  // namespace AscendC

using AscendC::printf, AscendC::PRINTF;
