// Only the entry function: enough to show which tiling keys each variant has.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void row_quant(GM_ADDR x, GM_ADDR smooth, GM_ADDR y,
                                                GM_ADDR scale, GM_ADDR workspace, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        QuantizeRows<DTYPE_X, DTYPE_Y>(x, smooth, y, scale, tiling);
    }
#if ORIG_DTYPE_Y == DT_INT4
    if (TILING_KEY_IS(2)) {
        QuantizeOddRows<DTYPE_X>(x, smooth, y, scale, tiling);
    }
#endif
}
