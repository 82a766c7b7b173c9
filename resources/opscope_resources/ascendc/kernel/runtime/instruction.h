// Every access goes through here: it is checked, recorded, and gives a view with its shadow.
#pragma once

#include "core.h"
#include "elements.h"

namespace opscope {

// An element, and the origin of its junk if it holds no value.
struct Value {
  double number = 0;
  uint8_t origin = 0;
};

// An operand of a running instruction. Offsets are in bytes from its start.
class View {
 public:
  // 0 if all these bytes, or these bits of them, hold a value.
  uint8_t Origin(int64_t offset, int64_t size, uint8_t bits = 0xff) const {
    return is_clean ? 0 : FindOrigin(offset, size, bits);
  }
  uint8_t UndefinedBits(int64_t offset) const;
  void Mark(int64_t offset, int64_t size, uint8_t origin) const;
  void MarkBits(int64_t offset, uint8_t undefined, uint8_t origin) const;

  Value Get(int64_t offset) const {
    return {LoadOne(type, data + offset), Origin(offset, SizeOf(type))};
  }
  void Set(int64_t offset, Value value) const {
    StoreOne(type, data + offset, value.number);
    Mark(offset, SizeOf(type), value.origin);
  }
  void CopyFrom(int64_t offset, const View& source, int64_t source_offset, int64_t size) const;

  uint8_t* data = nullptr;
  Type type = Type::kU8;
  bool is_clean = true;

 private:
  friend class Instruction;

  uint8_t FindOrigin(int64_t offset, int64_t size, uint8_t bits) const;

  Memory* memory_ = nullptr;
  int64_t start_ = 0;           // in the memory
  int64_t low_ = 0, high_ = 0;  // the offsets that lie in its buffer
  int64_t bounds_[2] = {};      // and that buffer in the memory
  uint8_t outside_ = 0;         // the origin of what is read beyond those
  mutable uint8_t unwritten_ = 0;
  int32_t site_ = 0;
  Pipe pipe_ = Pipe::kS;
};

class Instruction {
 public:
  // `is_ordered` is false for a raw pointer's access, for which the compiler adds no flags.
  explicit Instruction(const char* name, Pipe pipe = Pipe::kV, bool is_ordered = true);

  // An address in UB must be a multiple of `alignment`. A second area starts at `then`.
  View Read(Tensor tensor, Area area, int alignment = 32, int64_t then = 0, Area more = {0});
  View Write(Tensor tensor, Area area, int alignment = 32, int64_t then = 0, Area more = {0});
  // For a store that is recorded only once it is known what it changed.
  View Reach(Tensor tensor, const Area& area, EventKind kind, int alignment);
  void Log(const View& view, int64_t offset, const Area& area, EventKind kind);

  [[noreturn]] void Fail(const std::string& words) const { EndRun("failure", site_, words); }
  Finding About(const char* rule, const char* verb, const View& view, int64_t size,
                const std::string& detail = "") const;
  int32_t site() const { return site_; }

 private:
  View Access(Tensor tensor, Area area, EventKind kind, int alignment, int64_t then, Area more);
  void CheckBounds(View& view, Tensor tensor, int64_t span, bool reads);
  void Synchronise(Users& users);

  Pipe pipe_;
  bool is_ordered_;
  int32_t site_, number_;
};

// One element of an atomic store, whose `target` must not be taken for clean.
void Combine(const View& target, int64_t offset, Value term, Fold fold);

// A finding that junk from `origin` has gone somewhere: to `site`, or else into an output.
void Blame(uint8_t origin, int32_t site = -1);

}  // namespace opscope
