// For a run that is to be stepped through: the form of each access, and the values of each write.
#pragma once

#include <array>

#include "record.h"

namespace opscope {

class Tape {
 public:
  // Of the event that was added last. `low` and `high` are the bounds of its buffer.
  void Access(const uint8_t* data, Type type, const Area& area, bool writes, int64_t low,
              int64_t high);
  // Takes the values of the writes so far, whose instructions must have ended.
  void Flush();
  void NoteBuffer(int32_t number);
  Json Save();

  int64_t max_bytes = 0;  // 0 if nothing is kept
  // While an operand is gone through by mask: its elements in a repeat, the mask, the strides.
  std::array<int64_t, 5> lanes = {};

 private:
  struct Entry {
    int64_t event, form, place;
  };
  struct Pending {
    size_t entry;
    const uint8_t* data;
    Area area;
  };

  std::map<std::vector<int64_t>, int64_t> forms_;
  std::vector<Entry> entries_;
  std::vector<Pending> pending_;
  std::vector<std::vector<int64_t>> buffers_;
  std::ofstream values_;
  int64_t size_ = 0;
};

extern Tape tape;

}  // namespace opscope
