// The bytes of tiling structs, and the encoding of template keys.
#include "host.h"

namespace optiling {

TilingDef::TilingDef(const char* name) : name_(name) {}
TilingDef::TilingDef(const TilingDef&) = default;
TilingDef& TilingDef::operator=(const TilingDef&) = default;
TilingDef::~TilingDef() = default;

size_t TilingDef::Add(const char* name, const char* type, size_t size, size_t count) {
  const size_t offset = (bytes_.size() + size - 1) / size * size;
  fields_.push_back({name, type, offset, count, 0});
  bytes_.resize(offset + size * std::max<size_t>(count, 1));
  return offset;
}

size_t TilingDef::Add(const char* name, const TilingDef& nested) {
  const size_t offset = GetDataSize();
  const auto distance = reinterpret_cast<intptr_t>(&nested) - reinterpret_cast<intptr_t>(this);
  fields_.push_back({name, nested.name_, offset, 0, distance});
  bytes_.resize(offset + nested.GetDataSize());
  return offset;
}

TilingDef& TilingDef::Nested(const Field& field) const {
  return *reinterpret_cast<TilingDef*>(reinterpret_cast<intptr_t>(this) + field.nested);
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const {
  if (capacity < GetDataSize()) return;
  auto* bytes = static_cast<uint8_t*>(buffer);
  std::memmove(bytes, At(0), bytes_.size());
  std::memset(bytes + bytes_.size(), 0, GetDataSize() - bytes_.size());
  for (const Field& field : fields_) {
    if (field.nested) Nested(field).SaveToBuffer(bytes + field.offset, capacity - field.offset);
  }
}

void TilingDef::SetDataPtr(void* buffer) {
  outside_ = static_cast<uint8_t*>(buffer);
  for (const Field& field : fields_) {
    if (field.nested) Nested(field).SetDataPtr(outside_ + field.offset);
  }
}

}  // namespace optiling

namespace opscope {

std::vector<uint64_t> KeyWords(std::initializer_list<KeyWord> words) {
  std::vector<uint64_t> values;
  for (KeyWord word : words) values.push_back(word.value);
  return values;
}

// The words are the width, the form, and then ranges (after their count), single values or both.
KeyField ListedField(const std::vector<uint64_t>& words) {
  KeyField field{static_cast<uint32_t>(words.at(0)), {}};
  size_t at = 2;
  if (words.at(1) != ASCENDC_TPL_UI_LIST) {
    for (uint64_t ranges = words.at(at++); ranges; --ranges, at += 2) {
      for (uint64_t v = words.at(at); v <= words.at(at + 1); ++v) field.listed.push_back(v);
    }
  }
  field.listed.insert(field.listed.end(), words.begin() + at, words.end());
  return field;
}

uint64_t EncodeKey(const std::vector<KeyField>& fields, const std::vector<uint64_t>& values) {
  if (fields.size() != values.size()) {
    LogError("", 0, "the key has %zu fields, but %zu are given", fields.size(), values.size());
    return INVALID_TILING_KEY;
  }
  uint64_t key = 0;
  for (size_t at = 0, shift = 0; at < fields.size(); shift += fields[at++].bits) {
    const std::vector<uint64_t>& listed = fields[at].listed;
    const auto found = std::ranges::find(listed, values[at]);
    if (!listed.empty() && found == listed.end()) {
      LogError("", 0, "field %zu of the key is not declared with the value %lu", at, values[at]);
      return INVALID_TILING_KEY;
    }
    key |= (listed.empty() ? values[at] : found - listed.begin()) << shift;
  }
  return key;
}

}  // namespace opscope
