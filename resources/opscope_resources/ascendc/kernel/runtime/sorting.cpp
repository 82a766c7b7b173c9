// Descending, stable sorts of items of 8 bytes: a score, and its index in the last 4.
#include <algorithm>

#include "instruction.h"

namespace opscope {
namespace {

struct Item {
  Value score;
  uint32_t index;
  uint8_t index_origin;
};

// NaN counts as the largest.
bool Precedes(const Item& a, const Item& b) {
  return b.score.number == b.score.number && !(a.score.number <= b.score.number);
}

Item ItemAt(const View& scores, int64_t score, const View& indices, int64_t index) {
  Item item{scores.Get(score), 0, indices.Origin(index, 4)};
  std::memcpy(&item.index, indices.data + index, 4);
  return item;
}

// One score that is junk could have put every item elsewhere.
void PutItems(const View& to, int64_t first, const std::vector<Item>& items) {
  uint8_t doubt = 0;
  for (const Item& item : items) doubt = doubt ? doubt : item.score.origin;
  for (int64_t at = 8 * first; const Item& item : items) {
    std::memset(to.data + at, 0, 4), std::memcpy(to.data + at + 4, &item.index, 4);
    to.Set(at, item.score);
    to.Mark(at, 4, doubt), to.Mark(at + 4, 4, doubt ? doubt : item.index_origin);
    at += 8;
  }
}

}  // namespace

void SortRuns(const char* name, Tensor dst, Tensor scores, Tensor indices, int64_t count,
              int64_t run) {
  if (core->is_cube) return;
  Instruction instruction(name);
  const int size = SizeOf(scores.type);
  const View from = instruction.Read(scores, {count * size}),
             numbers = instruction.Read(indices, {count * 4});
  const View to = instruction.Write(dst, {count * 8});
  for (int64_t first = 0; first < count; first += run) {
    std::vector<Item> items;
    for (int64_t at = first; at < first + run; ++at)
      items.push_back(ItemAt(from, at * size, numbers, at * 4));
    std::ranges::stable_sort(items, Precedes);
    PutItems(to, first, items);
  }
}

void Merge(Tensor dst, const Tensor* lists, const uint16_t* lengths, int valid, bool stop_early,
           int32_t repeats) {
  if (core->is_cube) return;
  Instruction instruction("MrgSort");
  if (valid != 3 && valid != 7 && valid != 15)
    instruction.Fail("takes 3, 7 or 15 for its valid lists");
  const int count = std::popcount<unsigned>(valid);
  int64_t total = 0;
  for (int list = 0; list < count; ++list) total += lengths[list];
  View from[4];
  for (int list = 0; list < count; ++list)
    from[list] = instruction.Read(lists[list], {8ll * lengths[list], repeats, 8 * total}, 8);
  std::vector<std::vector<Item>> merged(std::max(repeats, 0));
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    uint16_t* taken = core->merged;
    std::fill_n(taken, 4, 0);
    for (int best = 0; best >= 0;) {
      Item first{};
      best = -1;
      for (int list = 0; list < count; ++list) {
        if (taken[list] == lengths[list]) continue;
        const int64_t at = 8 * (repeat * total + taken[list]);
        const Item head = ItemAt(from[list], at, from[list], at + 4);
        if (best < 0 || Precedes(head, first)) best = list, first = head;
      }
      if (best < 0) break;
      merged[repeat].push_back(first);
      if (++taken[best] == lengths[best] && stop_early) break;
    }
  }
  if (merged.empty()) return;
  const View to = instruction.Write(dst, {8 * ((repeats - 1) * total + std::ssize(merged.back()))});
  for (int64_t repeat = 0; repeat < repeats; ++repeat) PutItems(to, repeat * total, merged[repeat]);
}

const uint16_t* MergedCounts() { return core->merged; }

void Unpack(Tensor scores, Tensor indices, Tensor sorted, int64_t count) {
  if (core->is_cube) return;
  Instruction instruction("Extract");
  const int size = SizeOf(scores.type);
  const View from = instruction.Read(sorted, {count * 8});
  const View values = instruction.Write(scores, {count * size}),
             numbers = instruction.Write(indices, {count * 4});
  for (int64_t at = 0; at < count; ++at) {
    values.CopyFrom(at * size, from, at * 8, size);
    numbers.CopyFrom(at * 4, from, at * 8 + 4, 4);
  }
}

}  // namespace opscope
