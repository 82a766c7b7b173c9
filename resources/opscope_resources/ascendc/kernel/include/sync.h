// Flags and barriers, within a core and between cores.
#pragma once

namespace AscendC {

using TEventID = int8_t;

// An event's number holds its two pipes.
#define OPSCOPE_EVENT(from, to) from##_##to = PIPE_##from << 4 | PIPE_##to
enum class HardEvent : uint8_t {
  OPSCOPE_EVENT(MTE2, MTE1),
  OPSCOPE_EVENT(MTE1, MTE2),
  OPSCOPE_EVENT(MTE1, M),
  OPSCOPE_EVENT(M, MTE1),
  OPSCOPE_EVENT(MTE2, V),
  OPSCOPE_EVENT(V, MTE2),
  OPSCOPE_EVENT(MTE3, V),
  OPSCOPE_EVENT(V, MTE3),
  OPSCOPE_EVENT(M, V),
  OPSCOPE_EVENT(V, M),
  OPSCOPE_EVENT(V, V),
  OPSCOPE_EVENT(MTE3, MTE1),
  OPSCOPE_EVENT(MTE1, MTE3),
  OPSCOPE_EVENT(MTE1, V),
  OPSCOPE_EVENT(MTE2, M),
  OPSCOPE_EVENT(M, MTE2),
  OPSCOPE_EVENT(V, MTE1),
  OPSCOPE_EVENT(M, FIX),
  OPSCOPE_EVENT(FIX, M),
  OPSCOPE_EVENT(MTE3, MTE2),
  OPSCOPE_EVENT(MTE2, MTE3),
  OPSCOPE_EVENT(S, V),
  OPSCOPE_EVENT(V, S),
  OPSCOPE_EVENT(S, MTE2),
  OPSCOPE_EVENT(MTE2, S),
  OPSCOPE_EVENT(S, MTE3),
  OPSCOPE_EVENT(MTE3, S),
  OPSCOPE_EVENT(MTE2, FIX),
  OPSCOPE_EVENT(FIX, MTE2),
  OPSCOPE_EVENT(FIX, S),
  OPSCOPE_EVENT(M, S),
  OPSCOPE_EVENT(FIX, MTE3),
  OPSCOPE_EVENT(MTE1, FIX),
  OPSCOPE_EVENT(FIX, MTE1),
  OPSCOPE_EVENT(FIX, FIX),
  OPSCOPE_EVENT(FIX, V),
  OPSCOPE_EVENT(V, FIX),
  MAX = 0xff,
};
#undef OPSCOPE_EVENT

constexpr pipe_t SourcePipe(HardEvent event) { return pipe_t(static_cast<int>(event) >> 4); }
constexpr pipe_t TargetPipe(HardEvent event) { return pipe_t(static_cast<int>(event) & 15); }

template <HardEvent kEvent>
void SetFlag(int32_t id) {
  set_flag(SourcePipe(kEvent), TargetPipe(kEvent), id);
}
template <HardEvent kEvent>
void WaitFlag(int32_t id) {
  wait_flag(SourcePipe(kEvent), TargetPipe(kEvent), id);
}
template <pipe_t kPipe>
void PipeBarrier() {
  pipe_barrier(kPipe);
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  void SetFlag(TEventID id) { set_flag(kFrom, kTo, id); }
  void WaitFlag(TEventID id) { wait_flag(kFrom, kTo, id); }
};

enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT>
void DataSyncBarrier() {
  opscope::Order("DataSyncBarrier", opscope::Pipe::kAll, opscope::Pipe::kAll);
}

template <bool kOnlyVectorCores = true>
void SyncAll() {
  constexpr int32_t kBarrier = kOnlyVectorCores ? -1 : -2;  // no flag of the user's
  opscope::Order("SyncAll", opscope::Pipe::kAll, opscope::Pipe::kAll);
  opscope::SignalCores("SyncAll", kBarrier, opscope::Pipe::kAll,
                       kOnlyVectorCores ? opscope::Scope::kAlike : opscope::Scope::kAll);
  opscope::AwaitCores("SyncAll", kBarrier);
}
template <bool kOnlyVectorCores = true>
void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t cores = 0) {
  if (cores && cores != block_num * opscope::VectorCoresOfBlock())
    opscope::Unsupported("SyncAll", "among some of the cores");
  if (!opscope::IsCubeCore()) SyncAll();
}

// The chip takes the low four bits of a flag's number.
template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t flag) {
  if (kMode > 2) opscope::Fail("CrossCoreSetFlag", "has only the modes 0, 1 and 2 on this chip");
  if (flag > 15) opscope::Fail("CrossCoreSetFlag", "takes a flag from 0 to 15");
  opscope::SignalCores("CrossCoreSetFlag", flag, opscope::Pipe(kPipe), opscope::Scope(2 - kMode));
}
template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flag) {
  if (flag > 15) opscope::Fail("CrossCoreWaitFlag", "takes a flag from 0 to 15");
  opscope::AwaitCores("CrossCoreWaitFlag", flag);
}
// Their older names.
template <pipe_t kPipe>
void NotifyEvent(uint16_t flag) {
  CrossCoreSetFlag<2, kPipe>(flag);
}
inline void WaitEvent(uint16_t flag) { CrossCoreWaitFlag(flag); }

}  // namespace AscendC
