#pragma once
#include "ascendc/host_api/tiling/template_argument.h"

#define MM_FP16 10
#define MM_BF16 20
#define MM_INT8 30
#define MM_INT32 40

// The first field takes the lowest bits. A UINT stores its value's index in this list.
ASCENDC_TPL_ARGS_DECL(TiledMatmul,
    ASCENDC_TPL_DTYPE_DECL(A_TYPE, MM_FP16, MM_BF16, MM_INT8),
    ASCENDC_TPL_DTYPE_DECL(B_TYPE, MM_FP16, MM_BF16, MM_INT8),
    ASCENDC_TPL_DTYPE_DECL(C_TYPE, MM_FP16, MM_BF16, MM_INT32),
    ASCENDC_TPL_UINT_DECL(TILE_M, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 64, 128, 256),
    ASCENDC_TPL_BOOL_DECL(TRANS_B, 0, 1),
    ASCENDC_TPL_BOOL_DECL(SPLIT_K, 0, 1));

#if ORIG_DTYPE_A == DT_INT8
#define MM_IN MM_INT8
#define MM_OUT MM_INT32
#elif ORIG_DTYPE_A == DT_BF16
#define MM_IN MM_BF16
#define MM_OUT MM_BF16
#else
#define MM_IN MM_FP16
#define MM_OUT MM_FP16
#endif

#define MM_TYPES                                                                \
    ASCENDC_TPL_DTYPE_SEL(A_TYPE, MM_IN), ASCENDC_TPL_DTYPE_SEL(B_TYPE, MM_IN), \
    ASCENDC_TPL_DTYPE_SEL(C_TYPE, MM_OUT)

ASCENDC_TPL_SEL(
    // The cube cores alone.
    ASCENDC_TPL_ARGS_SEL(
        ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY), MM_TYPES,
        ASCENDC_TPL_UINT_SEL(TILE_M, ASCENDC_TPL_UI_LIST, 64, 128),
        ASCENDC_TPL_BOOL_SEL(TRANS_B, 0, 1),
        ASCENDC_TPL_BOOL_SEL(SPLIT_K, 0)),
#if __CCE_AICORE__ == 310
    // Only this SoC has the L0C for the largest tile.
    ASCENDC_TPL_ARGS_SEL(
        ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY), MM_TYPES,
        ASCENDC_TPL_UINT_SEL(TILE_M, ASCENDC_TPL_UI_LIST, 256),
        ASCENDC_TPL_BOOL_SEL(TRANS_B, 0, 1),
        ASCENDC_TPL_BOOL_SEL(SPLIT_K, 0)),
#endif
    // Vector cores add up the partial sums.
    ASCENDC_TPL_ARGS_SEL(
        ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_2), MM_TYPES,
        ASCENDC_TPL_UINT_SEL(TILE_M, ASCENDC_TPL_UI_LIST, 128),
        ASCENDC_TPL_BOOL_SEL(TRANS_B, 0, 1),
        ASCENDC_TPL_BOOL_SEL(SPLIT_K, 1),
        ASCENDC_TPL_TILING_STRUCT_SEL(SplitKTiling)));
