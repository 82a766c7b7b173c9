// Names and sizes of dtypes and formats, and facts about the chip by name.
#include "host.h"

namespace ge {

const std::vector<int64_t> UNKNOWN_SHAPE{UNKNOWN_DIM}, UNKNOWN_RANK{UNKNOWN_DIM_NUM};

int GetSizeByDataType(DataType dtype) {
  static const std::map<DataType, int> bits = {OPSCOPE_DATA_TYPE_BITS};
  const auto found = bits.find(dtype);
  if (found == bits.end()) return -1;
  return found->second < 8 ? kDataTypeSizeBitOffset + found->second : found->second / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType dtype) {
  const int size = GetSizeByDataType(dtype);
  if (size < 0 || elements < 0) return -1;
  const int bits = size > kDataTypeSizeBitOffset ? size - kDataTypeSizeBitOffset : 8 * size;
  return (elements * bits + 7) / 8;
}

bool TypeUtils::GetDataTypeLength(DataType dtype, uint32_t& length) {
  const int size = GetSizeByDataType(dtype);
  if (size > 0) length = size;
  return size > 0;
}

#define NAMED(prefix, name, number) {number, #name},

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
  static const std::map<int, const char*> names = {OPSCOPE_DATA_TYPES(NAMED, )};
  return names.contains(dtype) ? names.at(dtype) : "UNDEFINED";
}

const char* GetFormatName(Format format) {
  static const std::map<int, const char*> names = {OPSCOPE_FORMATS(NAMED, )};
  return names.contains(format) ? names.at(format) + std::strlen("FORMAT_") : "RESERVED";
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

}  // namespace ge

bool fe::PlatFormInfos::GetPlatformRes(const std::string&, const std::string& key,
                                       std::string& value) const {
  const std::map<std::string, std::string> known = {
      {"Short_SoC_version", short_name},
      {"SoC_version", full_name},
      {"NpuArch", std::to_string(npu_arch)},
      {"ai_core_cnt", std::to_string(cube_cores)},
      {"cube_core_cnt", std::to_string(cube_cores)},
      {"vector_core_cnt", std::to_string(vector_cores)},
      {"ub_size", std::to_string(sizes[static_cast<int>(LocalMemType::UB)])},
      {"ubblock_size", "32"},
      {"Intrinsic_fix_pipe_l0c2out", "f322f16,f322bf16,s322f16"},
      {"Intrinsic_data_move_l12bt", "f16,f32,s32"},
  };
  if (known.contains(key)) value = known.at(key);
  return known.contains(key);
}

fe::PlatformInfoManager& fe::PlatformInfoManager::Instance() {
  static PlatformInfoManager manager;
  return manager;
}

uint32_t fe::PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& chip,
                                                                   OptionalInfo& more) const {
  chip.str_info.short_soc_version = opscope::node.chip.short_name;
  more.soc_version = opscope::node.chip.full_name;
  return ge::GRAPH_SUCCESS;
}

platform_ascendc::PlatformAscendC* platform_ascendc::PlatformAscendCManager::GetInstance(
    const char*) {
  static PlatformAscendC platform(&opscope::node.chip);
  return &platform;
}
