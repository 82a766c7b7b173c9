// RowSoftmax, a row at a time. It has one fault, which its values do not show.
#include "kernel_operator.h"

using namespace AscendC;

class KernelRowSoftmax {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, uint32_t rowLength, TPipe& pipe)
    {
        columns = rowLength;
        xGm.SetGlobalBuffer((__gm__ float*)x);
        yGm.SetGlobalBuffer((__gm__ float*)y);
        const uint32_t bytes = (columns * sizeof(float) + 31) / 32 * 32;
        pipe.InitBuffer(inQueue, 2, bytes);
        pipe.InitBuffer(outQueue, 2, bytes);
        pipe.InitBuffer(workBuf, bytes);
    }

    __aicore__ inline void Process(uint64_t row)
    {
        DataCopyExtParams copy{1, columns * 4, 0, 0, 0};
        LocalTensor<float> x = inQueue.AllocTensor<float>();
        DataCopyPad(x, xGm[row * columns], copy, {false, 0, 0, 0});
        inQueue.EnQue(x);

        x = inQueue.DeQue<float>();
        LocalTensor<float> y = outQueue.AllocTensor<float>();
        LocalTensor<float> work = workBuf.Get<float>();
        ReduceMax(work, x, work, columns);
        Adds(x, x, -work.GetValue(0), columns);
        Exp(x, x, columns);
        ReduceSum(work, x, work, columns);
        Muls(y, x, 1.0f / work.GetValue(0), columns);
        inQueue.FreeTensor(x);
        outQueue.EnQue(y);

        y = outQueue.DeQue<float>();
        DataCopyPad(yGm[row * columns], y, copy);
        outQueue.FreeTensor(y);
    }

private:
    TQue<TPosition::VECIN, 2> inQueue;
    TQue<TPosition::VECIN, 2> outQueue;  // the fault: it should be VECOUT
    TBuf<TPosition::VECCALC> workBuf;
    GlobalTensor<float> xGm, yGm;
    uint32_t columns;
};

extern "C" __global__ __aicore__ void row_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    TPipe pipe;
    KernelRowSoftmax op;
    op.Init(x, y, plan.columns, pipe);
    const uint32_t first = GetBlockIdx() * plan.rowsPerCore;
    for (uint32_t row = first; row < first + plan.rowsPerCore && row < plan.rows; row++) {
        op.Process(row);
    }
}
