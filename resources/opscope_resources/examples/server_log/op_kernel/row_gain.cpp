// RowGain, four rows at a time. It has one fault, which only some numbers of rows show.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE_ROWS = 4;

template <typename T>
__aicore__ inline void RowGain(GM_ADDR x, GM_ADDR gain, GM_ADDR y, uint32_t rows, uint32_t columns)
{
    GlobalTensor<T> xGm, gainGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    gainGm.SetGlobalBuffer((__gm__ T*)gain);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue, gainQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(inQueue, 1, TILE_ROWS * columns * sizeof(T));
    pipe.InitBuffer(gainQueue, 1, columns * sizeof(T));
    pipe.InitBuffer(outQueue, 1, TILE_ROWS * columns * sizeof(T));

    LocalTensor<T> gains = gainQueue.AllocTensor<T>();
    DataCopy(gains, gainGm, columns);
    gainQueue.EnQue(gains);
    gains = gainQueue.DeQue<T>();
    for (uint32_t row = GetBlockIdx() * TILE_ROWS; row < rows; row += GetBlockNum() * TILE_ROWS) {
        const uint32_t count = rows - row < TILE_ROWS ? rows - row : TILE_ROWS;
        LocalTensor<T> in = inQueue.AllocTensor<T>();
        DataCopy(in, xGm[row * columns], count * columns);
        inQueue.EnQue(in);

        in = inQueue.DeQue<T>();
        LocalTensor<T> out = outQueue.AllocTensor<T>();
        for (uint32_t i = 0; i < count; i++) {
            Mul(out[i * columns], in[i * columns], gains, columns);
        }
        inQueue.FreeTensor(in);
        outQueue.EnQue(out);

        out = outQueue.DeQue<T>();
        DataCopy(yGm[row * columns], out, TILE_ROWS * columns);  // the fault: it should copy count rows
        outQueue.FreeTensor(out);
    }
    gainQueue.FreeTensor(gains);
}

extern "C" __global__ __aicore__ void row_gain(GM_ADDR x, GM_ADDR gain, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    if (TILING_KEY_IS(1)) {
        RowGain<half>(x, gain, y, plan.rows, plan.columns);
    } else if (TILING_KEY_IS(2)) {
        RowGain<float>(x, gain, y, plan.rows, plan.columns);
    }
}
