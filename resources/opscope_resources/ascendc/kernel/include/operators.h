// `dst = a + b` and the like: one instruction over the whole of the destination.
#pragma once

namespace opscope {

template <typename Call>
struct Expression {
  static constexpr bool kIsExpression = true;
  Call Into;
};
template <typename Call>
Expression(Call) -> Expression<Call>;

}  // namespace opscope

namespace AscendC {

#define OPSCOPE_OPERATOR(sign, ...)                                      \
  template <typename T>                                                  \
  auto operator sign(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
    return opscope::Expression{[=](const auto& dst) { __VA_ARGS__; }};   \
  }
OPSCOPE_OPERATOR(+, Add(dst, a, b, dst.GetSize()))
OPSCOPE_OPERATOR(-, Sub(dst, a, b, dst.GetSize()))
OPSCOPE_OPERATOR(*, Mul(dst, a, b, dst.GetSize()))
OPSCOPE_OPERATOR(/, Div(dst, a, b, dst.GetSize()))
OPSCOPE_OPERATOR(&, And(dst, a, b, dst.GetSize()))
OPSCOPE_OPERATOR(|, Or(dst, a, b, dst.GetSize()))
// A comparison gives bits, so its length is that of its sources.
OPSCOPE_OPERATOR(<, Compare(dst, a, b, CMPMODE::LT, a.GetSize()))
OPSCOPE_OPERATOR(>, Compare(dst, a, b, CMPMODE::GT, a.GetSize()))
OPSCOPE_OPERATOR(<=, Compare(dst, a, b, CMPMODE::LE, a.GetSize()))
OPSCOPE_OPERATOR(>=, Compare(dst, a, b, CMPMODE::GE, a.GetSize()))
OPSCOPE_OPERATOR(==, Compare(dst, a, b, CMPMODE::EQ, a.GetSize()))
OPSCOPE_OPERATOR(!=, Compare(dst, a, b, CMPMODE::NE, a.GetSize()))
#undef OPSCOPE_OPERATOR

}  // namespace AscendC
