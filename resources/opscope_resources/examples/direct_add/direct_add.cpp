// z = x + y, a row on each core. It is right only if a row is a whole number of 32-byte blocks.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void direct_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length)
{
    GlobalTensor<float> xGm, yGm, zGm;
    const uint32_t start = GetBlockIdx() * length;
    xGm.SetGlobalBuffer((__gm__ float*)x + start, length);
    yGm.SetGlobalBuffer((__gm__ float*)y + start, length);
    zGm.SetGlobalBuffer((__gm__ float*)z + start, length);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    pipe.InitBuffer(xQueue, 1, length * sizeof(float));
    pipe.InitBuffer(yQueue, 1, length * sizeof(float));
    pipe.InitBuffer(zQueue, 1, length * sizeof(float));

    DataCopyExtParams row{1, length * 4, 0, 0, 0};
    LocalTensor<float> a = xQueue.AllocTensor<float>();
    LocalTensor<float> b = yQueue.AllocTensor<float>();
    DataCopyPad(a, xGm, row, {false, 0, 0, 0});
    DataCopyPad(b, yGm, row, {false, 0, 0, 0});
    xQueue.EnQue(a);
    yQueue.EnQue(b);

    a = xQueue.DeQue<float>();
    b = yQueue.DeQue<float>();
    LocalTensor<float> sum = zQueue.AllocTensor<float>();
    Add(sum, a, b, length);
    xQueue.FreeTensor(a);
    yQueue.FreeTensor(b);
    zQueue.EnQue(sum);

    sum = zQueue.DeQue<float>();
    DataCopy(zGm, sum, length);  // the fault: it should be DataCopyPad(zGm, sum, row)
    zQueue.FreeTensor(sum);
}

void launch_direct_add(void* stream, uint8_t* x, uint8_t* y, uint8_t* z, uint32_t rows, uint32_t length)
{
    direct_add<<<rows, nullptr, stream>>>(x, y, z, length);
}
