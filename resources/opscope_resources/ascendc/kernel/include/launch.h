// Calls an entry function, whatever its parameters.
#pragma once

namespace opscope {

template <typename T>
T Passed(const Argument& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(argument.address);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(argument.whole);
  } else if constexpr (std::is_convertible_v<float, T>) {
    return static_cast<T>(argument.real);
  } else {
    return TilingAt<T>(argument.address);
  }
}

template <typename... Parameters>
void Launch(void (*entry)(Parameters...), const Argument* arguments, int count) {
  if (sizeof...(Parameters) > static_cast<size_t>(count)) {
    Fail("the entry function", "takes more than the OpDef's tensors, a workspace and the tiling");
  }
  [&]<size_t... kAt>(std::index_sequence<kAt...>) {
    entry(Passed<std::remove_cv_t<Parameters>>(arguments[kAt])...);
  }(std::index_sequence_for<Parameters...>());
}

}  // namespace opscope
