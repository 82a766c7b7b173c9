// Template keys: the declared fields are packed from the lowest bit up. Which of the keys are
// built is read from the source, so the selections are dropped here.
#pragma once

namespace opscope {

struct KeyField {
  uint32_t bits;
  std::vector<uint64_t> listed;  // of a UINT, whose code is the index of its value
};

KeyField ListedField(const std::vector<uint64_t>& words);
uint64_t EncodeKey(const std::vector<KeyField>& fields, const std::vector<uint64_t>& values);

struct KeyWord {
  template <typename T>
  KeyWord(T number) : value(static_cast<uint64_t>(number)) {}
  uint64_t value;
};

std::vector<uint64_t> KeyWords(std::initializer_list<KeyWord> words);

}  // namespace opscope

#include "generated/template_constants.h"

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t{0};

#define ASCENDC_TPL_ARGS_DECL(Op, ...) \
  static const std::vector<::opscope::KeyField> opscope_key_fields { __VA_ARGS__ }
#define ASCENDC_TPL_UINT_DECL(name, ...) ::opscope::ListedField(::opscope::KeyWords({__VA_ARGS__}))
#define ASCENDC_TPL_BOOL_DECL(...) \
  ::opscope::KeyField {            \
    1, {}                          \
  }
#define ASCENDC_TPL_DTYPE_DECL(...) \
  ::opscope::KeyField {             \
    8, {}                           \
  }
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) \
  ::opscope::EncodeKey(opscope_key_fields, ::opscope::KeyWords({__VA_ARGS__}))
#define ASCENDC_TPL_SEL_PARAM(context, ...)                   \
  do {                                                        \
    (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__)); \
  } while (0)
