// Tiling structs that are declared by macros. Each object knows its own fields, from which the
// kernel's plain struct is generated. A field is aligned to its size, and a struct to 8 bytes.
#pragma once

namespace optiling {

class TilingDef {
 public:
  struct Field {
    const char *name, *type;
    size_t offset, count;  // the count of a scalar is 0
    ptrdiff_t nested;      // where a struct's object lies, from this one; else 0
  };

  explicit TilingDef(const char* name);
  TilingDef(const TilingDef&);
  TilingDef& operator=(const TilingDef&);
  ~TilingDef();

  size_t GetDataSize() const { return (bytes_.size() + 7) / 8 * 8; }
  void SaveToBuffer(void* buffer, size_t capacity) const;
  void SetDataPtr(void* buffer);
  const char* GetTilingClassName() const { return name_; }
  const std::vector<Field>& Fields() const { return fields_; }
  TilingDef& Nested(const Field& field) const;
  uint8_t* At(size_t offset) const { return (outside_ ? outside_ : bytes_.data()) + offset; }

 protected:
  size_t Add(const char* name, const char* type, size_t size, size_t count);
  size_t Add(const char* name, const TilingDef& nested);

 private:
  const char* name_;
  std::vector<Field> fields_;
  mutable std::vector<uint8_t> bytes_;
  uint8_t* outside_ = nullptr;
};

}  // namespace optiling

namespace opscope {

// By the operator's name, or by that and a key, as in "Add_1".
bool AddStruct(const char* user, optiling::TilingDef* tiling);

template <typename T>
constexpr const char* FieldType() {
  constexpr const char* kSigned[] = {"int8_t", "int16_t", "int32_t", "int64_t"};
  constexpr const char* kUnsigned[] = {"uint8_t", "uint16_t", "uint32_t", "uint64_t"};
  if (std::is_same_v<T, bool>) return "bool";
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  return (std::is_signed_v<T> ? kSigned : kUnsigned)[__builtin_ctz(sizeof(T))];
}

}  // namespace opscope

#define OPSCOPE_JOIN_(a, b) a##b
#define OPSCOPE_JOIN(a, b) OPSCOPE_JOIN_(a, b)
#define OPSCOPE_UNIQUE OPSCOPE_JOIN(opscope_registered_, __COUNTER__)

#define BEGIN_TILING_DATA_DEF(Name)           \
  class Name : public ::optiling::TilingDef { \
   public:                                    \
    Name() : TilingDef(#Name) {}              \
    explicit Name(void* buffer) : Name() { SetDataPtr(buffer); }

#define TILING_DATA_FIELD_DEF(Type, name)                                           \
  void set_##name(Type value) { *reinterpret_cast<Type*>(At(name##_at_)) = value; } \
  Type get_##name() const { return *reinterpret_cast<Type*>(At(name##_at_)); }      \
  size_t name##_at_ = Add(#name, ::opscope::FieldType<Type>(), sizeof(Type), 0);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                           \
  void set_##name(const Type* values) {                                        \
    std::memmove(At(name##_at_), values, sizeof(Type) * (count));              \
  }                                                                            \
  Type* get_##name() const { return reinterpret_cast<Type*>(At(name##_at_)); } \
  size_t name##_at_ = Add(#name, ::opscope::FieldType<Type>(), sizeof(Type), count);

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
  Type name;                                     \
  size_t name##_at_ = Add(#name, name);

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(Op, Name) \
  static const bool OPSCOPE_UNIQUE = ::opscope::AddStruct(#Op, new Name);
