// What tiling may ask about the chip. The figures come from Opscope's table of SoCs.
#pragma once

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_1002 = 1002,
  DAV_2002 = 2002,
  DAV_2102 = 2102,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3004 = 3004,
  DAV_3102 = 3102,
  DAV_3113 = 3113,
  DAV_3505 = 3505,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF,
};

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  uint32_t GetCoreNum() const { return vector_cores; }
  uint32_t GetCoreNumByType(const std::string& type) const {
    return type == "VectorCore" ? vector_cores : cube_cores;
  }
  void GetLocalMemSize(const LocalMemType& memory, uint64_t& size) const {
    size = sizes.at(static_cast<size_t>(memory));
  }
  bool GetPlatformRes(const std::string& label, const std::string& key, std::string& value) const;
  bool GetPlatformResWithLock(const std::string& label, const std::string& key,
                              std::string& value) const {
    return GetPlatformRes(label, key, value);
  }

  std::string short_name, full_name;
  uint32_t npu_arch = 0, cube_cores = 0, vector_cores = 0, system_workspace = 0;
  uint64_t reserved = 0;       // of UB and of L1, which `PlatformAscendC` does not offer
  std::vector<int64_t> sizes;  // by `LocalMemType`
};

// Shape inference has no context that knows the chip, and asks here.
struct PlatformInfo {
  struct {
    std::string short_soc_version;
  } str_info;
};
struct OptionalInfo {
  std::string soc_version;
};
struct PlatformInfoManager {
  static PlatformInfoManager& Instance();
  uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& chip, OptionalInfo& more) const;
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class SocVersion {
  ASCEND910,
  ASCEND910B,  // the 910_93 reports this too
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_95 = ASCEND950,
  ASCEND910_55,
  AS31XM1,
  ASCEND310 = 9,
  ASCEND610,
  ASCEND610Lite,
  ASCEND910_93,
  MC61AM21A = 17,
  MC62,
  MC62CM12A = MC62,
  KIRINX90 = 20,
  KIRIN9030,
  RESERVED_VERSION = 99999,
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* chip) : chip_(chip) {}
  uint32_t GetCoreNum() const { return chip_->GetCoreNum(); }
  uint32_t GetCoreNumAiv() const { return chip_->vector_cores; }
  uint32_t GetCoreNumAic() const { return chip_->cube_cores; }
  uint32_t GetCoreNumVector() const { return 0; }
  uint32_t GetLibApiWorkSpaceSize() const { return chip_->system_workspace; }
  NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(chip_->npu_arch); }
  SocVersion GetSocVersion() const {
    return GetCurNpuArch() == NpuArch::DAV_2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND310B;
  }
  void GetCoreMemSize(const CoreMemType& memory, uint64_t& size) const {
    size = memory < CoreMemType::FB ? chip_->sizes[static_cast<size_t>(memory)] : 0;
    if (memory == CoreMemType::UB || memory == CoreMemType::L1) size -= chip_->reserved;
  }
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
    const uint32_t each = cubes && vectors >= cubes ? vectors / cubes : 1;
    return (slices + each - 1) / each;
  }
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
    return CalcTschNumBlocks(slices, cubes, vectors);
  }

 private:
  fe::PlatFormInfos* chip_;
};

struct PlatformAscendCManager {
  static PlatformAscendC* GetInstance(const char* soc = nullptr);
};

}  // namespace platform_ascendc
