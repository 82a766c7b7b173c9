// What a run leaves behind: the events for the chip model, and what was found on the way.
#pragma once

#include <map>
#include <unordered_map>

#include "abi.h"
#include "crashes.h"
#include "exchange.h"
#include "memory.h"

namespace opscope {

enum class EventKind : uint8_t {
  kRead,
  kWrite,
  kRewrite,
  kAtomic,
  kSet,
  kWait,
  kOrder,
  kSignal,
  kAwait
};

// As `EVENT` in chip/_events.py. A negative footprint is so many bytes in one run.
struct Event {
  EventKind kind;
  Pipe pipe;
  uint8_t peer;
  int32_t core, site, instruction, target, footprint;
  int64_t address;
};
static_assert(sizeof(Event) == 32);

// `count` runs of `length` bytes at `stride`, and all that `repeats` times at `repeat_stride`.
struct Area {
  int64_t length, count = 1, stride = 0, repeats = 1, repeat_stride = 0;

  bool IsEmpty() const { return length <= 0 || count <= 0 || repeats <= 0; }
  int64_t Span() const { return (repeats - 1) * repeat_stride + (count - 1) * stride + length; }
  Area Merged() const;
  template <typename Visit>
  void ForEachRun(Visit visit) const {
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
      for (int64_t run = 0; run < count; ++run)
        visit(repeat * repeat_stride + run * stride, length);
    }
  }
  auto operator<=>(const Area&) const = default;
};

int64_t EventCount();

// One side of a finding. Its `rule` is the name of a `Breach` in chip/_hazards.py.
struct Finding {
  const char* rule;
  int32_t site, core;
  Pipe pipe;
  const char* verb = "";
  const Memory* memory = nullptr;
  int64_t start = 0, stop = 0;
  std::string detail = {};
  int32_t other_site = -1;
  int64_t event = EventCount();  // the next one, which is its own or near it
};

class Record {
 public:
  // The place in the user's code that is running, as the instruction's name and the stack.
  int32_t Site(const char* name, uintptr_t stack_end);
  int32_t Site(const char* name, const Frames& frames);

  void Add(Event event, const Area& area);
  void Add(const Event& event);
  void AddScalar(const Event& event, int64_t size);
  int32_t NextInstruction() { return ++instructions_; }
  bool Keeps(int32_t core_number) const;

  // Each once for its rule and its site.
  void Report(const Finding& finding, bool is_harmless = false);
  // A read of what holds no value is a finding only if that goes anywhere. Gives its origin.
  uint8_t Suspect(const Finding& finding);
  const Finding& SuspectOf(uint8_t origin) const { return suspects_[origin - 1]; }

  Json Save(const std::string& events_path) const;

  std::string printed;
  size_t max_events = 0;
  std::vector<int64_t> kept_cores;  // none for all

 private:
  friend int64_t EventCount();

  struct Place {
    const char* name;
    Frames frames;
    size_t last_scalar = 0;  // one more than the index of its latest scalar event
  };

  std::vector<Event> events_;
  std::vector<Place> sites_;
  std::unordered_map<uint64_t, int32_t> site_numbers_;
  std::map<Area, int32_t> footprints_;
  std::vector<Finding> hazards_, notes_, suspects_;
  size_t scalars_from_ = 0;  // the events from here on are all scalar accesses
  int32_t instructions_ = 0;
  bool is_cut_ = false;
};

extern Record record;

}  // namespace opscope
