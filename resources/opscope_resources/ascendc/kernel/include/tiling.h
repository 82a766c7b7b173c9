// Tiling data and keys. A build is for one key, which it gives as TILING_KEY_VAR, and names the
// default struct OpscopeTilingData.
#pragma once

#include "generated/template_constants.h"

namespace opscope {

template <typename T>
T TilingAt(const uint8_t* address) {
  T tiling{};
  ReadTiling(&tiling, address, sizeof tiling);
  return tiling;
}

template <typename... Keys>
constexpr bool IsAmong(uint64_t key, Keys... keys) {
  return ((key == static_cast<uint64_t>(keys)) || ...);
}

}  // namespace opscope

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
  Struct name = ::opscope::TilingAt<Struct>((const uint8_t*)(address))
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(OpscopeTilingData, name, address)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) Struct* name = (Struct*)(address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address) \
  GET_TILING_DATA_WITH_STRUCT(Struct, name##_whole, address); \
  auto& name = name##_whole.member
#define __tiling_data_ptr__

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) ::opscope::IsAmong(TILING_KEY_VAR, __VA_ARGS__)

// What these declare is read from the source before it is built.
#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING
#define KERNEL_TASK_TYPE_DEFAULT(...)
#define KERNEL_TASK_TYPE(...)
#define ENABLE_DETERMINISTIC()
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
