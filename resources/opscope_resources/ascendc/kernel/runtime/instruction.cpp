#include "instruction.h"

#include <algorithm>

namespace opscope {
namespace {

bool IsZero(const uint8_t* bytes, int64_t size) {
  return size <= 0 || (!bytes[0] && !std::memcmp(bytes, bytes + 1, size - 1));
}

std::string Bytes(int64_t start, int64_t stop) {
  return "bytes " + std::to_string(start) + ".." + std::to_string(stop - 1);
}

}  // namespace

uint8_t View::UndefinedBits(int64_t offset) const {
  if (is_clean) return 0;
  if (offset < low_ || offset >= high_) return kUndefined;
  return memory_->is_all_defined ? 0 : memory_->undefined[start_ + offset];
}

uint8_t View::FindOrigin(int64_t offset, int64_t size, uint8_t bits) const {
  if (outside_ && (offset < low_ || offset + size > high_)) return outside_;
  for (int64_t at = start_ + offset; at < start_ + offset + size; ++at) {
    if (memory_->is_all_defined || !(memory_->undefined[at] & bits)) continue;
    if (memory_->origins[at]) return memory_->origins[at];
    if (!unwritten_) {
      int64_t stop = at;
      while (stop < start_ + high_ && memory_->undefined[stop] && !memory_->origins[stop]) ++stop;
      unwritten_ = record.Suspect(
          {"UNWRITTEN", site_, core->number, pipe_, "reads", memory_, at, std::max(stop, at + 1)});
    }
    return unwritten_;
  }
  return 0;
}

void View::Mark(int64_t offset, int64_t size, uint8_t origin) const {
  if (!origin && memory_->is_all_defined) return;
  memory_->is_all_defined = false;
  std::memset(memory_->undefined + start_ + offset, origin ? kUndefined : 0, size);
  if (origin) std::memset(memory_->origins + start_ + offset, origin, size);
}

void View::MarkBits(int64_t offset, uint8_t undefined, uint8_t origin) const {
  Mark(offset, 1, undefined ? origin : 0);
  memory_->undefined[start_ + offset] = undefined;
}

void View::CopyFrom(int64_t offset, const View& source, int64_t from, int64_t size) const {
  std::memmove(data + offset, source.data + from, size);
  if (!source.Origin(from, size)) return Mark(offset, size, 0);
  for (int64_t at = 0; at < size; ++at) {
    MarkBits(offset + at, source.UndefinedBits(from + at), source.Origin(from + at, 1));
  }
}

Instruction::Instruction(const char* name, Pipe pipe, bool is_ordered)
    : pipe_(pipe), is_ordered_(is_ordered && launch.auto_sync), site_(Here(name)) {
  tape.Flush();
  if (core->scalar_has_result && (pipe == Pipe::kS || pipe == Pipe::kV)) {
    core->scalar_has_result = false;
    AddFlag(EventKind::kOrder, Pipe::kV, Pipe::kS, 0, site_);
  }
  if (is_ordered_ && pipe == Pipe::kV) AddFlag(EventKind::kOrder, pipe, pipe, 0, site_);
  number_ = record.NextInstruction();
}

Finding Instruction::About(const char* rule, const char* verb, const View& view, int64_t size,
                           const std::string& detail) const {
  return {rule,         site_,       core->number,       pipe_, verb,
          view.memory_, view.start_, view.start_ + size, detail};
}

// The compiler orders GetValue and SetValue against the other pipes, buffer by buffer.
void Instruction::Synchronise(Users& users) {
  const uint8_t own = 1 << static_cast<int>(pipe_);
  if (pipe_ != Pipe::kS) {
    if (users.waiting & own) AddFlag(EventKind::kOrder, Pipe::kS, pipe_, 0, site_);
    users.waiting &= ~own, users.pipes |= own;
    return;
  }
  for (; users.pipes; users.pipes &= users.pipes - 1) {
    AddFlag(EventKind::kOrder, Pipe(std::countr_zero(users.pipes)), Pipe::kS, 0, site_);
  }
  users.waiting = 0xff;
}

void Instruction::CheckBounds(View& view, Tensor tensor, int64_t span, bool reads) {
  const Memory& memory = *view.memory_;
  const int64_t start = view.start_, stop = start + span;
  const Buffer* buffer = tensor.buffer == kNoBuffer ? nullptr : &core->buffers[tensor.buffer];
  const int64_t low = buffer ? buffer->offset : 0, high = buffer ? low + buffer->size : memory.size;
  view.bounds_[0] = low, view.bounds_[1] = high;
  view.low_ = low - start, view.high_ = std::min(high, stop) - start;
  if (start >= low && stop <= high) return;
  if (!memory.is_global && start == kRegisterOffset) {
    view.low_ = 0;
    return;
  }
  const std::string limit = buffer ? "its buffer is " + Bytes(low, high)
                                   : "it has " + std::to_string(memory.size) + " bytes";
  Finding finding = About("OUTSIDE", reads ? "reads" : "writes", view, span, limit);
  if (start < -memory.before || stop > memory.size + memory.after) EndRun(finding);
  if (reads) view.outside_ = record.Suspect(finding), view.is_clean = false;
  // Copies move whole blocks, and tensors are allocated so. What is read past a buffer in UB is
  // mere junk, which counts if it goes anywhere.
  if (memory.is_global && start >= 0 && stop <= (memory.size + 31) / 32 * 32) {
    finding.rule = "LAST_BLOCK";
    record.Report(finding, true);
  } else if (!reads || memory.is_global || start < 0 || stop > std::max(memory.size, high)) {
    record.Report(finding);
  }
}

View Instruction::Reach(Tensor tensor, const Area& area, EventKind kind, int alignment) {
  View view;
  view.data = tensor.address, view.type = tensor.type, view.site_ = site_, view.pipe_ = pipe_;
  if (area.IsEmpty()) return view;
  const bool reads = kind == EventKind::kRead;
  Memory* memory = view.memory_ = memories.Find(tensor.address);
  if (!memory && reads && IsStatic(tensor.address)) return view;
  if (!memory || (!memory->is_global && memory != core->local[static_cast<int>(memory->space)]) ||
      tensor.buffer >= std::ssize(core->buffers)) {
    const std::string what =
        std::string(reads ? "reads" : "writes") +
        " a tensor that has no memory: its input is absent, or it was never set up";
    EndRun({"MALFORMED", site_, core->number, pipe_, "", nullptr, 0, 0, what});
  }
  view.start_ = tensor.address - memory->data;
  const char* verb = reads ? "reads" : "writes";
  CheckBounds(view, tensor, area.Span(), reads);
  if (reads && memory->is_global) Poll(tensor.address, area.length);
  if (!memory->is_global && view.start_ % alignment) {
    record.Report(About("MISALIGNED", verb, view, area.Span(), std::to_string(alignment)));
  }
  Buffer* buffer = tensor.buffer == kNoBuffer ? nullptr : &core->buffers[tensor.buffer];
  if (buffer && buffer->state == Buffer::kFree) {
    Finding freed = About("FREED", verb, view, area.Span());
    freed.other_site = buffer->freed_at;
    record.Report(freed);
  }
  if (is_ordered_) Synchronise(buffer ? buffer->users : core->users[memory]);
  memory->was_written |= !reads;
  return view;
}

void Instruction::Log(const View& view, int64_t offset, const Area& area, EventKind kind) {
  if (area.IsEmpty() || view.start_ < 0) return;
  const Event event{
      kind, pipe_, 0, core->number, site_, number_, view.memory_->number, 0, view.start_ + offset};
  pipe_ == Pipe::kS ? record.AddScalar(event, area.length) : record.Add(event, area.Merged());
  tape.Access(view.data + offset, view.type, area, kind != EventKind::kRead, view.bounds_[0],
              view.bounds_[1]);
}

View Instruction::Access(Tensor tensor, Area area, EventKind kind, int alignment, int64_t then,
                         Area more) {
  const int64_t span =
      std::max(area.IsEmpty() ? 0 : area.Span(), more.IsEmpty() ? 0 : then + more.Span());
  View view = Reach(tensor, {span}, kind, alignment);
  for (const auto& [offset, part] : {std::pair(int64_t{0}, area), std::pair(then, more)}) {
    if (part.IsEmpty() || !view.memory_) continue;
    Log(view, offset, part, kind);
    if (kind != EventKind::kRead || view.memory_->is_all_defined) continue;
    const uint8_t* undefined = view.memory_->undefined + view.start_ + offset;
    part.Merged().ForEachRun(
        [&](int64_t at, int64_t size) { view.is_clean &= IsZero(undefined + at, size); });
  }
  return view;
}

View Instruction::Read(Tensor tensor, Area area, int alignment, int64_t then, Area more) {
  return Access(tensor, area, EventKind::kRead, alignment, then, more);
}

View Instruction::Write(Tensor tensor, Area area, int alignment, int64_t then, Area more) {
  return Access(tensor, area, EventKind::kWrite, alignment, then, more);
}

void Combine(const View& target, int64_t offset, Value term, Fold fold) {
  Memory& memory = *memories.Find(target.data);
  const int64_t place = target.data + offset - memory.data;
  // An output that a kernel only adds to is for its caller to clear.
  const bool is_blank = memory.is_output && memory.undefined[place] && !memory.origins[place];
  memory.assumed_cleared |= is_blank;
  const Value old = is_blank ? Value{} : target.Get(offset);
  const double number = fold == Fold::kSum   ? old.number + term.number
                        : fold == Fold::kMax ? Larger(old.number, term.number)
                                             : Smaller(old.number, term.number);
  target.Set(offset, {number, old.origin ? old.origin : term.origin});
}

void Blame(uint8_t origin, int32_t site) {
  Finding finding = record.SuspectOf(origin);
  if (site >= 0 && !std::strcmp(finding.rule, "UNWRITTEN")) {
    finding.rule = site == finding.site ? "UNWRITTEN_SCALAR" : "UNWRITTEN_USED";
    if (site != finding.site) finding.other_site = site;
  }
  record.Report(finding);
}

}  // namespace opscope
