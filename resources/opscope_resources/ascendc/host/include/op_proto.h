// A graph's prototype of an operator says again what its OpDef says, so it is dropped.
#pragma once

namespace opscope {

struct Prototype {
  constexpr Prototype Next() const { return {}; }
};

}  // namespace opscope

#define REG_OP(...) [[maybe_unused]] constexpr auto OPSCOPE_UNIQUE = ::opscope::Prototype()
#define INPUT(...) Next()
#define OPTIONAL_INPUT(...) Next()
#define DYNAMIC_INPUT(...) Next()
#define OUTPUT(...) Next()
#define DYNAMIC_OUTPUT(...) Next()
#define ATTR(...) Next()
#define REQUIRED_ATTR(...) Next()
#define OP_END_FACTORY_REG(...) Next();
