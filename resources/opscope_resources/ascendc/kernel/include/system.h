// What a core knows of itself and of its launch.
#pragma once

namespace AscendC {

inline int64_t GetTaskRatio() { return opscope::IsCubeCore() ? 1 : opscope::VectorCoresOfBlock(); }
inline int64_t GetBlockIdx() { return block_idx * GetTaskRatio() + opscope::SubBlock(); }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return opscope::SubBlock(); }
inline int64_t GetSubBlockNum() { return GetTaskRatio(); }
inline int64_t GetTaskRation() { return GetTaskRatio(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

// The entry's argument is the user's part already, and on the chip this ignores its argument too.
// A direct launch has only the tensor that the user gave.
inline uint8_t* GetUserWorkspace(uint8_t* given) {
  return opscope::Workspace() ? opscope::Workspace() : given;
}
inline uint8_t* GetSysWorkSpacePtr() { return opscope::Workspace() - (1 << 24); }
inline void SetSysWorkspace(uint8_t*) {}
inline void SetSysWorkspaceForce(uint8_t*) {}

// Hints and probes, which change no value.
inline void InitSocState() {}
inline void PreLoad(int64_t) {}
inline void ICachePreLoad(int64_t) {}
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}
inline void PrintTimeStamp(uint32_t) {}
inline int64_t GetSystemCycle() { return 0; }

[[noreturn]] inline void Trap() { trap(); }

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;

// Only a debug build for the CPU checks these.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)

#define ascendc_assert(condition, ...) \
  ((condition) ? void() : opscope::Fail("assert", "fails: " #condition))
#define assert ascendc_assert
