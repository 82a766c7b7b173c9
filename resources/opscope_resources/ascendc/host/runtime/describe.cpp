// What the operator's files have registered, as JSON.
#include "describe.h"

namespace opscope {
namespace {

// As text, which also holds an infinity.
Json Real(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.17g", value);
  return text;
}

Json Port(const ops::OpParamDef& port) {
  std::vector<Json> initial;
  for (double value : port.initial) initial.push_back(Real(value));
  return Json::Object({{"name", port.name},
                       {"optional", port.option == ops::OPTIONAL},
                       {"dynamic", port.option == ops::DYNAMIC},
                       {"virtual", port.option == ops::VIRTUAL},
                       {"dtypes", port.dtypes},
                       {"any_dtype", port.is_list},
                       {"formats", port.formats},
                       {"follows_dtype", port.follows_dtype},
                       {"follows_shape", port.follows_shape},
                       {"reads_values", port.reads_values},
                       {"sized_by_kernel", port.sized_by_kernel},
                       {"initial", initial}});
}

// A SoC's own description of a port takes the place of the operator's.
Json Ports(const std::list<ops::OpParamDef>& common, const std::list<ops::OpParamDef>& own,
           const std::set<int64_t>& read) {
  std::vector<Json> ports;
  for (ops::OpParamDef port : common.empty() ? own : common) {
    const auto other = std::ranges::find(own, port.name, &ops::OpParamDef::name);
    if (other != own.end() && !other->dtypes.empty()) {
      port.dtypes = other->dtypes;
      port.formats = other->formats;
      port.is_list = other->is_list;
    }
    port.reads_values |= read.contains(ports.size());
    ports.push_back(Port(port));
  }
  return ports;
}

Json Struct(const optiling::TilingDef& tiling) {
  std::vector<Json> fields;
  for (const auto& field : tiling.Fields()) {
    fields.push_back(
        Json::Object({{"name", field.name},
                      {"type", field.type},
                      {"offset", field.offset},
                      {"count", field.count},
                      {"struct", field.nested ? Struct(tiling.Nested(field)) : Json()}}));
  }
  return Json::Object(
      {{"name", tiling.GetTilingClassName()}, {"size", tiling.GetDataSize()}, {"fields", fields}});
}

}  // namespace

Json Describe(const std::string& soc) {
  std::vector<Json> operators, structs;
  for (const auto& [name, make] : OpDefs()) {
    ops::OpDef& op = *make();
    const Functions& functions = FunctionsOf(name);
    std::vector<Json> attributes, socs;
    for (const ops::OpAttrDef& attribute : op.attributes) {
      Json value;
      value.text = attribute.default_json;
      attributes.push_back(
          Json::Object({{"name", attribute.name}, {"type", attribute.type}, {"default", value}}));
    }
    for (const auto& config : op.core.configs) socs.push_back(config.first);
    const ops::OpAICoreConfig& own = op.core.configs[soc];
    operators.push_back(
        Json::Object({{"name", name},
                      {"socs", socs},
                      {"inputs", Ports(op.inputs, own.inputs, functions.reads_values)},
                      {"outputs", Ports(op.outputs, own.outputs, {})},
                      {"attributes", attributes},
                      {"has_tiling", functions.tiling != nullptr},
                      {"infers_shape", functions.infer_shape != nullptr}}));
  }
  for (const auto& [user, tiling] : TilingStructs()) {
    structs.push_back(Json::Object({{"user", user}, {"struct", Struct(*tiling)}}));
  }
  return Json::Object({{"operators", operators}, {"structs", structs}});
}

}  // namespace opscope

template <typename T>
void ops::OpAttrDef::Default(const T& value) {
  if constexpr (std::is_same_v<T, float>) {
    default_json = opscope::Real(value).text;
  } else if constexpr (std::is_same_v<T, std::vector<float>>) {
    std::vector<opscope::Json> reals;
    for (float each : value) reals.push_back(opscope::Real(each));
    default_json = opscope::Json(reals).text;
  } else {
    default_json = opscope::Json(value).text;
  }
}

template void ops::OpAttrDef::Default(const bool&);
template void ops::OpAttrDef::Default(const int64_t&);
template void ops::OpAttrDef::Default(const float&);
template void ops::OpAttrDef::Default(const char* const&);
template void ops::OpAttrDef::Default(const std::vector<bool>&);
template void ops::OpAttrDef::Default(const std::vector<int64_t>&);
template void ops::OpAttrDef::Default(const std::vector<float>&);
template void ops::OpAttrDef::Default(const std::vector<std::vector<int64_t>>&);
