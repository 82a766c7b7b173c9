// What a kernel prints.
#include "instruction.h"

namespace opscope {
namespace {

constexpr size_t kMaxPrinted = 1 << 20;

template <typename... Values>
void Append(const char* format, Values... values) {
  char text[1024];
  std::snprintf(text, sizeof text, format, values...);
  if (record.printed.size() >= kMaxPrinted) return;
  record.printed += text;
  if (record.printed.size() >= kMaxPrinted) record.printed += "\n(cut at 1 MB)\n";
}

}  // namespace

void Print(const char* text) {
  for (; *text; text += 1 + (text[0] == '%' && text[1] == '%')) Append("%c", *text);
}

void PrintValue(const char* format, int length, double real, int64_t whole, const char* text) {
  const std::string piece(format, length);
  const size_t start = piece.rfind('%');
  Print(piece.substr(0, start).c_str());
  // Its flags, width and precision, without the length of the type.
  const std::string form =
      piece.substr(start, piece.find_first_not_of("-+ #.0123456789", start + 1) - start);
  const char kind = piece.back();
  if (kind == 's') return Append((form + 's').c_str(), text ? text : "");
  if (kind == 'c') return Append("%c", static_cast<int>(whole));
  if (std::strchr("fFeEgG", kind)) return Append((form + kind).c_str(), real);
  Append((form + 'l' + (kind == 'p' ? 'x' : kind)).c_str(), whole);
}

// It looks on, and is no access. An element that holds no value shows as "?".
void Dump(Tensor tensor, uint32_t label, uint32_t count) {
  const Memory* memory = memories.Find(tensor.address);
  const int size = std::max(SizeOf(tensor.type), 1);
  const int64_t start = memory ? tensor.address - memory->data : -1;
  if (start < 0 || start + int64_t{count} * size > memory->size)
    Fail("DumpTensor", "reads outside its memory");
  Append("DumpTensor %u, core %d, %s in %s at byte %ld:\n[", label, core->number,
         NameOf(tensor.type), memory->name.c_str(), start);
  for (int64_t at = 0; at < count && record.printed.size() < kMaxPrinted; ++at) {
    const bool is_junk = !memory->is_all_defined && memory->undefined[start + at * size];
    Append(is_junk                ? "%s?"
           : IsFloat(tensor.type) ? "%s%g"
                                  : "%s%.0f",
           at ? ", " : "", LoadOne(tensor.type, tensor.address + at * size));
  }
  Print("]\n");
}

}  // namespace opscope
