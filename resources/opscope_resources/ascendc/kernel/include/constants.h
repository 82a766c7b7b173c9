// The public constants of the library.
#pragma once

namespace AscendC {

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_BLOCK_SIZE = 256, DEFAULT_C0_SIZE = 32;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4,
                  ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t MAX_REPEAT_TIMES = 255, BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256;
constexpr uint64_t FULL_MASK = ~uint64_t{0}, MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {};
constexpr uint8_t B64_BYTE_SIZE = 8, B32_BYTE_SIZE = 4, B16_BYTE_SIZE = 2, B8_BYTE_SIZE = 1;
constexpr uint8_t B32_DATA_NUM_PER_BLOCK = 8, B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64, B16_DATA_NUM_PER_REPEAT = 128;
constexpr uint32_t ONE_BLK_FLOAT_NUM = 8, ONE_BLK_HALF_NUM = 16, ONE_REPEAT_FLOAT_SIZE = 64,
                   ONE_REPEAT_HALF_SIZE = 128;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;
constexpr int32_t K_MAX_DIM = 8;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
#include "generated/kernel_sizes.h"

enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  C2PIPE2LOCAL,
  MAX = 20,
};
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

constexpr Hardware GetPhyType(TPosition position) {
  using enum Hardware;
  constexpr Hardware kOf[] = {GM, L1, L0A, L1, L0B, L1, BIAS, L0C, GM, UB, UB, UB, L1, L1, FIXBUF};
  return position <= TPosition::C2PIPE2GM ? kOf[static_cast<int>(position)] : UB;
}

// Each build is for one kind of core, which it gives as OPSCOPE_CORE.
enum { MIX, AIC, AIV };
template <int32_t kCore>
constexpr int32_t kOpscopeCore = kCore;
#define g_coreType kOpscopeCore<::AscendC::OPSCOPE_CORE>
#define ASCEND_IS_AIV constexpr(::g_coreType == ::AscendC::AIV)
#define ASCEND_IS_AIC constexpr(::g_coreType == ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV

}  // namespace AscendC

using AscendC::kOpscopeCore;

namespace opscope {

constexpr Space SpaceAt(AscendC::TPosition position) {
  const auto space = static_cast<Space>(AscendC::GetPhyType(position));
  return space == Space::kGlobal ? Space::kUb : space;
}

}  // namespace opscope
