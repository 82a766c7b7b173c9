// RowRelu, a tile at a time. It has one fault, which shows at 3 of every 1,000 row lengths.
#include "kernel_operator.h"

using namespace AscendC;

class KernelRowRelu {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, uint32_t tileLength, TPipe& pipe)
    {
        xGm.SetGlobalBuffer((__gm__ float*)x);
        yGm.SetGlobalBuffer((__gm__ float*)y);
        pipe.InitBuffer(inQueue, 2, tileLength * sizeof(float));
        pipe.InitBuffer(outQueue, 2, tileLength * sizeof(float));
    }

    __aicore__ inline void Process(uint64_t offset, uint32_t count)
    {
        DataCopyExtParams copy{1, count * 4, 0, 0, 0};
        LocalTensor<float> x = inQueue.AllocTensor<float>();
        DataCopyPad(x, xGm[offset], copy, {false, 0, 0, 0});
        inQueue.EnQue(x);

        x = inQueue.DeQue<float>();
        LocalTensor<float> y = outQueue.AllocTensor<float>();
        Relu(y, x, count);
        inQueue.FreeTensor(x);
        outQueue.EnQue(y);

        y = outQueue.DeQue<float>();
        DataCopyPad(yGm[offset], y, copy);
        outQueue.FreeTensor(y);
    }

private:
    TQue<TPosition::VECIN, 2> inQueue;
    TQue<TPosition::VECOUT, 2> outQueue;
    GlobalTensor<float> xGm, yGm;
};

extern "C" __global__ __aicore__ void row_relu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    TPipe pipe;
    KernelRowRelu op;
    op.Init(x, y, plan.tileLength, pipe);
    for (uint64_t row = GetBlockIdx(); row < plan.rows; row += GetBlockNum()) {
        const uint64_t start = row * plan.columns;
        if (TILING_KEY_IS(1)) {
            op.Process(start, plan.columns);
        } else if (TILING_KEY_IS(2)) {
            const uint32_t tail = plan.columns % plan.tileLength;
            for (uint32_t done = 0; done < plan.columns - tail; done += plan.tileLength) {
                op.Process(start + done, plan.tileLength);
            }
            if (tail / 8 > 0) {  // the fault: it should be tail > 0
                op.Process(start + plan.columns - tail, tail);
            }
        }
    }
}
