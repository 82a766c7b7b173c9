// The keywords and built-in functions that Ascend's compiler adds to C++.
#pragma once

#define __aicore__
#define __global__
#define __vector__
#define __cube__
#define __kfc_workspace__
#define __host__
#define __host_aicore__
#define __mix__(...)
#define __schedmode__(...)
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __local_mem__
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __forceinline__ inline
#define __BLOCK_LOCAL__
#define GM_ADDR uint8_t*
#define likely(condition) (condition)
#define unlikely(condition) (condition)

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t : int {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};

using uint = unsigned int;
using std::size_t;

inline void pipe_barrier(pipe_t pipe) {
  opscope::Order("PipeBarrier", opscope::Pipe(pipe), opscope::Pipe(pipe));
}
inline void set_flag(pipe_t from, pipe_t to, int id) {
  opscope::Flag(true, opscope::Pipe(from), opscope::Pipe(to), id);
}
inline void wait_flag(pipe_t from, pipe_t to, int id) {
  opscope::Flag(false, opscope::Pipe(from), opscope::Pipe(to), id);
}
inline void set_mask_norm() { opscope::SetCounterMode(false); }
inline void set_mask_count() { opscope::SetCounterMode(true); }
inline void set_vector_mask(uint64_t high, uint64_t low) { opscope::SetMask(high, low); }
inline void set_atomic_none() { opscope::SetAtomic(opscope::Fold::kNone, {}); }
inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return opscope::SubBlock(); }
[[noreturn]] inline void trap() { opscope::Fail("Trap", "stops the kernel"); }

// Templates with a spare parameter, so that a kernel's own function of the same name wins.
template <typename A, typename B, typename = std::common_type_t<A, B>>
constexpr auto min(A a, B b) {
  return b < a ? b : a;
}
template <typename A, typename B, typename = std::common_type_t<A, B>>
constexpr auto max(A a, B b) {
  return a < b ? b : a;
}
template <typename T, typename = decltype(-T())>
constexpr T abs(T value) {
  return value < 0 ? -value : value;
}
template <typename T, typename = decltype(-T())>
T sqrt(T value) {
  return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}
