// Only the entry function: enough to show which tiling keys each variant has.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void scaled_add(GM_ADDR x, GM_ADDR residual, GM_ADDR scale,
                                                 GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    if (TILING_KEY_IS(1)) {
        RunWholeTiles<DTYPE_X>(x, residual, scale, y, tiling);
    } else if (TILING_KEY_IS(2)) {
        RunWithTail<DTYPE_X>(x, residual, scale, y, tiling);
    }
#if ORIG_DTYPE_X == DT_BF16
    if (TILING_KEY_IS(3)) {
        RunThroughFloat(x, residual, scale, y, tiling);
    }
#endif
}
