// The builders' functions. They are not inline, since each would cost every file its compile time.
#include "describe.h"

namespace ops {
namespace {

template <typename T>
T& Named(std::list<T>& all, const char* name) {
  const auto found = std::ranges::find(all, name, &T::name);
  if (found != all.end()) return *found;
  all.emplace_back().name = name;
  return all.back();
}

}  // namespace

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& given) {
  return dtypes = given, *this;
}
OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& given) {
  return formats = given, *this;
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
  if (what == FollowType::ALL || what == FollowType::DTYPE) follows_dtype = input;
  if (what == FollowType::ALL || what == FollowType::SHAPE) follows_shape = input;
  return *this;
}

OpParamDef& OpParamDef::InitValue(uint64_t value) {
  return initial = {static_cast<double>(value)}, *this;
}
OpParamDef& OpParamDef::InitValue(const ScalarVar& value) { return initial = {value.value}, *this; }
OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) {
  for (const ScalarVar& each : values) initial.push_back(each.value);
  return *this;
}

OpPorts::OpPorts() = default;
OpPorts::OpPorts(const OpPorts&) = default;
OpPorts& OpPorts::operator=(const OpPorts&) = default;
OpPorts::~OpPorts() = default;
OpParamDef& OpPorts::Input(const char* name) { return Named(inputs, name); }
OpParamDef& OpPorts::Output(const char* name) { return Named(outputs, name); }

OpAICoreDef::OpAICoreDef(const char* op) : op_(op) {}
OpAICoreDef::~OpAICoreDef() = default;
OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
  return configs[soc] = config, *this;
}

OpDef::OpDef(const char* name) : type(name), core(name) {}
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return Named(attributes, name); }

}  // namespace ops

namespace opscope {

Functions& FunctionsOf(const std::string& op) {
  static std::map<std::string, Functions> all;
  return all[op];
}

std::map<std::string, ops::OpDef* (*)()>& OpDefs() {
  static std::map<std::string, ops::OpDef* (*)()> all;
  return all;
}

std::map<std::string, optiling::TilingDef*>& TilingStructs() {
  static std::map<std::string, optiling::TilingDef*> all;
  return all;
}

bool AddOpDef(const char* op, ops::OpDef* (*make)()) { return OpDefs().emplace(op, make).second; }
bool AddStruct(const char* user, optiling::TilingDef* tiling) {
  return TilingStructs().emplace(user, tiling).second;
}

Registration& Registration::InputsDataDependency(std::initializer_list<int32_t> ports) {
  own_->reads_values.insert(ports.begin(), ports.end());
  return *this;
}

}  // namespace opscope
