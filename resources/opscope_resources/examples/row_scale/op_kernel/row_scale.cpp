// y[row, :] = x[row, :] * scale[row]. The host picks a key from the shape.
#include "kernel_operator.h"
#include "row_scale_kernels.h"

#define KEY_WHOLE_ROWS 100   // several rows fit in UB
#define KEY_SPLIT_ROWS 101   // a row is cut into tiles
#define KEY_SHARED_ROW 200   // so few rows that the cores share each one
#define KEY_VIA_FLOAT 0x12C  // meant as 300, but CANN reads only decimal digits
#define KEY_REGISTERS 400

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR scale, GM_ADDR y,
                                                GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(plan, tiling);
    if (TILING_KEY_IS(KEY_WHOLE_ROWS)) {
        ScaleRows<DTYPE_X>(x, scale, y, plan.rowsPerCore, plan.columns, plan.columns);
    } else if (TILING_KEY_IS(KEY_SPLIT_ROWS)) {
        ScaleRows<DTYPE_X>(x, scale, y, plan.rowsPerCore, plan.columns, plan.tileLength);
    } else if (TILING_KEY_IS(KEY_SHARED_ROW)) {
        KERNEL_TASK_TYPE(KEY_SHARED_ROW, KERNEL_TYPE_MIX_AIV_1_0);
        ScaleSharedRow<DTYPE_X>(x, scale, y, plan.columns, plan.tileLength);
        AscendC::SyncAll();
    }
#if ORIG_DTYPE_X != DT_FLOAT
    if (TILING_KEY_IS(KEY_VIA_FLOAT)) {
        ScaleRows<DTYPE_X, float>(x, scale, y, plan.rowsPerCore, plan.columns, plan.tileLength);
    }
#endif
#if __CCE_AICORE__ == 310
    if (TILING_KEY_IS(KEY_REGISTERS)) {
        ScaleInRegisters<DTYPE_X>(x, scale, y, plan.rowsPerCore, plan.columns);
    }
#endif
}
