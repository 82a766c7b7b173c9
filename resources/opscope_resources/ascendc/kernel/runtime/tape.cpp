#include "tape.h"

#include "core.h"

namespace opscope {

Tape tape;

void Tape::Access(const uint8_t* data, Type type, const Area& area, bool writes, int64_t low,
                  int64_t high) {
  if (!max_bytes || !record.Keeps(core->number)) return;
  std::vector<int64_t> form{static_cast<int64_t>(type), area.length, area.count, area.stride};
  form.insert(form.end(), {area.repeats, area.repeat_stride, low, high});
  form.insert(form.end(), lanes.begin(), lanes.end());
  if (writes) pending_.push_back({entries_.size(), data, area});
  entries_.push_back({EventCount() - 1, forms_.try_emplace(form, forms_.size()).first->second, -1});
}

void Tape::Flush() {
  if (!max_bytes) return;
  if (!values_.is_open()) values_.open("tape", std::ios::binary);
  for (const Pending& write : pending_) {
    if (size_ >= max_bytes) break;
    entries_[write.entry].place = size_;
    write.area.ForEachRun([&](int64_t at, int64_t size) {
      values_.write(reinterpret_cast<const char*>(write.data + at), size);
      size_ += size;
    });
  }
  pending_.clear();
}

void Tape::NoteBuffer(int32_t number) {
  if (!max_bytes || !record.Keeps(core->number)) return;
  const Buffer& buffer = core->buffers[number];
  int64_t queue = std::ssize(core->queues) - 1;
  while (queue >= 0 && (number < core->queues[queue].first ||
                        number >= core->queues[queue].first + core->queues[queue].count)) {
    --queue;
  }
  buffers_.push_back({EventCount(), core->number, memories.Find(SlotOf(number).address)->number,
                      buffer.offset, int64_t{buffer.offset} + buffer.size, queue, buffer.state,
                      buffer.made_at});
}

Json Tape::Save() {
  if (!max_bytes) return {};
  Flush();
  values_.close();
  std::ofstream("entries", std::ios::binary)
      .write(reinterpret_cast<const char*>(entries_.data()), entries_.size() * sizeof(Entry));
  std::vector<std::vector<int64_t>> forms(forms_.size());
  for (const auto& [form, number] : forms_) forms[number] = form;
  return Json::Object({{"forms", forms}, {"buffers", buffers_}});
}

}  // namespace opscope
