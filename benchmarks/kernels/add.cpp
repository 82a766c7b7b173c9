// z = x + y, `length` elements on each core, in double-buffered tiles.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 4096;

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length)
{
    GlobalTensor<float> xGm, yGm, zGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * length);
    yGm.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * length);
    zGm.SetGlobalBuffer((__gm__ float*)z + GetBlockIdx() * length);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue, yQueue;
    TQue<TPosition::VECOUT, 2> zQueue;
    pipe.InitBuffer(xQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(yQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(zQueue, 2, TILE * sizeof(float));

    for (uint32_t start = 0; start < length; start += TILE) {
        LocalTensor<float> a = xQueue.AllocTensor<float>(), b = yQueue.AllocTensor<float>();
        DataCopy(a, xGm[start], TILE);
        DataCopy(b, yGm[start], TILE);
        xQueue.EnQue(a);
        yQueue.EnQue(b);

        a = xQueue.DeQue<float>();
        b = yQueue.DeQue<float>();
        LocalTensor<float> sum = zQueue.AllocTensor<float>();
        Add(sum, a, b, TILE);
        xQueue.FreeTensor(a);
        yQueue.FreeTensor(b);
        zQueue.EnQue(sum);

        sum = zQueue.DeQue<float>();
        DataCopy(zGm[start], sum, TILE);
        zQueue.FreeTensor(sum);
    }
}
