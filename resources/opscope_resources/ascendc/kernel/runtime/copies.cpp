// Copies of whole blocks: to and from global memory, and among a core's own memories.
#include <algorithm>

#include "instruction.h"

namespace opscope {
namespace {

constexpr int64_t kMaxRows = 4095;

Area SourceOf(const Rows& rows) { return {rows.length, rows.count, rows.source_pitch}; }
Area TargetOf(const Rows& rows) { return {rows.length, rows.count, rows.target_pitch}; }

void CheckRows(const Instruction& copy, const Rows& rows) {
  if (rows.count > kMaxRows)
    copy.Fail("takes at most 4095 rows, not " + std::to_string(rows.count));
}

void CopyRows(const View& target, const View& source, const Rows& rows, int64_t shift = 0) {
  for (int64_t row = 0; row < rows.count && rows.length; ++row) {
    target.CopyFrom(row * rows.target_pitch + shift, source, row * rows.source_pitch, rows.length);
  }
}

void Repeat(const View& target, int64_t start, int64_t stop, const void* element, int size,
            uint8_t origin) {
  for (int64_t at = start; at < stop; ++at) {
    target.data[at] = static_cast<const uint8_t*>(element)[(at - start) % size];
  }
  target.Mark(start, stop - start, origin);
}

// With no pad, the rest of the last block repeats the row's first element, whatever `isPad` says.
void Pad(const Instruction& copy, const View& target, const View& source, const Rows& rows,
         const Padding& padding, int64_t padded) {
  const int size = std::max(SizeOf(target.type), 1);
  const int64_t left = padding.left * size;
  if (left > 32 || padding.right * size > 32) copy.Fail("pads at most 32 bytes on each side");
  const uint64_t bits = padding.has_value ? padding.bits : core->padding;
  for (int64_t row = 0; row < rows.count && padded > rows.length; ++row) {
    const int64_t start = row * rows.target_pitch, end = start + left + rows.length;
    if (!padding.left && !padding.right) {
      const int64_t first = row * rows.source_pitch;
      Repeat(target, end, start + padded, source.data + first, size, source.Origin(first, size));
      continue;
    }
    uint8_t origin = 0;
    if (!padding.has_value && !core->has_padding) {
      origin = record.Suspect(copy.About("UNWRITTEN", "leaves padding in", target, padded));
    }
    Repeat(target, start, start + left, &bits, size, origin);
    Repeat(target, end, start + padded, &bits, size, origin);
  }
}

void Accumulate(const View& target, const View& source, const Rows& rows) {
  View old = target, term = source;
  old.type = term.type = core->atomic_type;
  old.is_clean = false;
  const int size = SizeOf(old.type);
  for (int64_t row = 0; row < rows.count; ++row) {
    for (int64_t at = 0; at + size <= rows.length; at += size) {
      Combine(old, row * rows.target_pitch + at, term.Get(row * rows.source_pitch + at),
              core->atomic);
    }
  }
}

bool ChangesNothing(const View& target, const View& source, const Rows& rows) {
  const Memory& memory = *memories.Find(target.data);
  if (!memory.is_all_defined && memory.undefined[target.data - memory.data]) return false;
  for (int64_t row = 0; row < rows.count; ++row) {
    if (std::memcmp(target.data + row * rows.target_pitch, source.data + row * rows.source_pitch,
                    rows.length)) {
      return false;
    }
  }
  return true;
}

// The bias table counts lengths in 64 bytes and widens float16. That of Fixpipe counts 128.
void CopyToTable(Tensor target, Tensor source, Rows rows) {
  const bool is_bias = SpaceOf(target) == Space::kBias;
  const int64_t unit = is_bias ? 64 : 128, times = rows.is_counted ? 1 : unit / 32;
  const int64_t length = (rows.length * times + unit - 1) / unit * unit;
  const int widens = SizeOf(target.type) / SizeOf(source.type);
  rows = {rows.count, length, rows.source_pitch - rows.length + length,
          (rows.target_pitch - rows.length) * times + length * widens};
  Instruction copy("DataCopy", is_bias ? Pipe::kMte1 : Pipe::kFix);
  const View from = copy.Read(source, SourceOf(rows));
  const View to = copy.Write(target, {length * widens, rows.count, rows.target_pitch}, unit);
  if (widens == 1) return CopyRows(to, from, rows);
  for (int64_t row = 0; row < rows.count; ++row) {
    for (int64_t at = 0; at < length; at += 2) {
      to.Set(row * rows.target_pitch + 2 * at, from.Get(row * rows.source_pitch + at));
    }
  }
}

}  // namespace

void CopyIn(const char* name, Tensor target, Tensor source, Rows rows, const Padding* padding) {
  if (SourceOf(rows).IsEmpty() || IsElsewhere(target)) return;
  Instruction copy(name, Pipe::kMte2);
  CheckRows(copy, rows);
  const int64_t left = padding ? padding->left * SizeOf(target.type) : 0;
  const int64_t right = padding ? padding->right * SizeOf(target.type) : 0;
  const int64_t padded = (left + rows.length + right + 31) / 32 * 32;
  const View from = copy.Read(source, SourceOf(rows));
  const View to = copy.Write(target, {padded, rows.count, rows.target_pitch});
  CopyRows(to, from, rows, left);
  if (padding) Pad(copy, to, from, rows, *padding, padded);
}

void CopyOut(const char* name, Tensor target, Tensor source, Rows rows) {
  if (SourceOf(rows).IsEmpty() || IsElsewhere(source)) return;
  Instruction copy(name, Pipe::kMte3);
  CheckRows(copy, rows);
  const View from = copy.Read(source, SourceOf(rows));
  const View to = copy.Reach(target, TargetOf(rows), EventKind::kWrite, 1);
  const bool is_atomic = core->atomic != Fold::kNone;
  copy.Log(to, 0, TargetOf(rows),
           is_atomic                        ? EventKind::kAtomic
           : ChangesNothing(to, from, rows) ? EventKind::kRewrite
                                            : EventKind::kWrite);
  is_atomic ? Accumulate(to, from, rows) : CopyRows(to, from, rows);
}

void CopyWithin(Tensor target, Tensor source, Rows rows) {
  if (IsElsewhere(target) || IsElsewhere(source)) return;
  const Space space = SpaceOf(target);
  if (space == Space::kBias || space == Space::kFixpipe) return CopyToTable(target, source, rows);
  Instruction copy("DataCopy", space == Space::kL1 ? Pipe::kMte3 : Pipe::kV);
  if (core->is_cube)
    copy.Fail(std::string("has no path from ") + NameOf(SpaceOf(source)) + " to " + NameOf(space));
  CheckRows(copy, rows);
  const View from = copy.Read(source, SourceOf(rows));
  CopyRows(copy.Write(target, TargetOf(rows)), from, rows);
}

// The library fills spare UB on the vector pipe, and copies that out.
void FillGlobal(const char* name, Tensor target, Operand value, uint64_t count) {
  const int size = SizeOf(target.type);
  const Area area{static_cast<int64_t>(count) * size};
  if (area.IsEmpty() || core->is_cube) return;
  Order(name, Pipe::kV, Pipe::kMte3);
  Instruction fill(name, Pipe::kMte3);
  const View to = fill.Reach(target, area, EventKind::kWrite, 1);
  View before = to;
  before.is_clean = false;
  bool is_same = true;
  for (int64_t at = 0; at < area.length && is_same; at += size) {
    is_same = !before.UndefinedBits(at) && !std::memcmp(to.data + at, &value.bits, size);
  }
  fill.Log(to, 0, area, is_same ? EventKind::kRewrite : EventKind::kWrite);
  Repeat(to, 0, area.length, &value.bits, size, 0);
}

void SetPadding(uint64_t bits) { core->padding = bits, core->has_padding = true; }
void SetAtomic(Fold fold, Type type) { core->atomic = fold, core->atomic_type = type; }

}  // namespace opscope
