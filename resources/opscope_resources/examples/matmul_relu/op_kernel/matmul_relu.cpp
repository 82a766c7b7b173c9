// The cube core multiplies a tile into the workspace. Each vector core rectifies half of its rows.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 128;    // along M and N
constexpr uint32_t DEPTH = 64;    // along K, for one Mmad
constexpr uint32_t FRACTAL = 16;  // its rows, and its columns of float16
constexpr uint16_t TILE_IS_READY = 0;
constexpr uint16_t TILE_IS_TAKEN = 1;

struct Tile {
    uint32_t row, column, m, n;
};

class Multiplier {
public:
    __aicore__ inline Multiplier(TPipe& pipe, GM_ADDR aAddress, GM_ADDR bAddress, uint32_t n, uint32_t k)
        : wholeN(n), wholeK(k)
    {
        a.SetGlobalBuffer((__gm__ half*)aAddress);
        b.SetGlobalBuffer((__gm__ half*)bAddress);
        pipe.InitBuffer(a1, 2, TILE * DEPTH * sizeof(half));
        pipe.InitBuffer(b1, 2, DEPTH * TILE * sizeof(half));
        pipe.InitBuffer(a2, 2, TILE * DEPTH * sizeof(half));
        pipe.InitBuffer(b2, 2, DEPTH * TILE * sizeof(half));
        pipe.InitBuffer(co1, 1, TILE * TILE * sizeof(float));
    }

    __aicore__ inline void Multiply(const Tile& tile)
    {
        LocalTensor<float> sums = co1.AllocTensor<float>();
        const uint32_t steps = DivCeil(wholeK, DEPTH);
        for (uint32_t step = 0; step < steps; ++step) {
            const uint32_t k = Std::min(DEPTH, wholeK - step * DEPTH);
            CopyIn(a1, a[tile.row * wholeK + step * DEPTH], tile.m, k, wholeK);
            CopyIn(b1, b[step * DEPTH * wholeN + tile.column], k, tile.n, wholeN);
            Load(a2, a1, tile.m, k, false);
            Load(b2, b1, k, tile.n, true);
            LocalTensor<half> left = a2.DeQue<half>();
            LocalTensor<half> right = b2.DeQue<half>();
            MmadParams product;
            product.m = AlignUp(tile.m, FRACTAL);  // a single row would be taken as a plain vector
            product.n = tile.n;
            product.k = k;
            product.cmatrixInitVal = step == 0;
            Mmad(sums, left, right, product);
            PipeBarrier<PIPE_M>();
            a2.FreeTensor(left);
            b2.FreeTensor(right);
        }
        co1.EnQue(sums);
    }

    __aicore__ inline void Store(const GlobalTensor<float>& target, const Tile& tile)
    {
        LocalTensor<float> sums = co1.DeQue<float>();
        Fixpipe(target, sums, FixpipeParamsV220(tile.n, tile.m, AlignUp(tile.m, FRACTAL), TILE, false));
        co1.FreeTensor(sums);
    }

private:
    // From rows to NZ: columns of fractals, one after another.
    template <typename Queue>
    __aicore__ inline void CopyIn(Queue& l1, GlobalTensor<half> source, uint32_t rows, uint32_t columns, uint32_t pitch)
    {
        LocalTensor<half> block = l1.template AllocTensor<half>();
        Nd2NzParams copy;
        copy.ndNum = 1;
        copy.nValue = rows;
        copy.dValue = columns;
        copy.srcDValue = pitch;
        copy.dstNzC0Stride = AlignUp(rows, FRACTAL);
        copy.dstNzNStride = 1;
        DataCopy(block, source, copy);
        l1.EnQue(block);
    }

    // L0 wants rows of fractals, and in L0B each fractal is transposed.
    template <typename To, typename From>
    __aicore__ inline void Load(To& l0, From& l1, uint32_t rows, uint32_t columns, bool transposes)
    {
        LocalTensor<half> source = l1.template DeQue<half>();
        LocalTensor<half> target = l0.template AllocTensor<half>();
        LoadData2DParams load;
        load.repeatTimes = DivCeil(columns, FRACTAL);
        load.srcStride = DivCeil(rows, FRACTAL);
        load.ifTranspose = transposes;
        for (uint32_t row = 0; row < rows; row += FRACTAL) {
            LoadData(target[row * AlignUp(columns, FRACTAL)], source[row * FRACTAL], load);
        }
        l0.EnQue(target);
        l1.FreeTensor(source);
    }

    uint32_t wholeN, wholeK;
    GlobalTensor<half> a, b;
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::CO1, 1> co1;
};

class Rectifier {
public:
    __aicore__ inline Rectifier(TPipe& pipe, GM_ADDR yAddress, uint32_t n) : wholeN(n)
    {
        y.SetGlobalBuffer((__gm__ float*)yAddress);
        pipe.InitBuffer(in, 1, TILE / 2 * TILE * sizeof(float));
        pipe.InitBuffer(out, 1, TILE / 2 * TILE * sizeof(float));
    }

    __aicore__ inline void Rectify(const GlobalTensor<float>& source, const Tile& tile)
    {
        const uint32_t first = GetSubBlockIdx() * TILE / 2;
        if (first >= tile.m) {
            return;
        }
        const uint16_t rows = Std::min(TILE / 2, tile.m - first);
        const uint32_t bytes = tile.n * sizeof(float);
        LocalTensor<float> sums = in.AllocTensor<float>();
        DataCopyPad(sums, source[first * TILE], DataCopyExtParams(rows, bytes, TILE * sizeof(float) - bytes, 0, 0),
                    DataCopyPadExtParams<float>());
        in.EnQue(sums);
        sums = in.DeQue<float>();
        LocalTensor<float> result = out.AllocTensor<float>();
        Relu(result, sums, rows * AlignUp(tile.n, 8));
        in.FreeTensor(sums);
        out.EnQue(result);
        result = out.DeQue<float>();
        DataCopyPad(y[(tile.row + first) * wholeN + tile.column], result,
                    DataCopyExtParams(rows, bytes, 0, wholeN * sizeof(float) - bytes, 0));
        out.FreeTensor(result);
    }

private:
    uint32_t wholeN;
    GlobalTensor<float> y;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
};

extern "C" __global__ __aicore__ void matmul_relu(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    GET_TILING_DATA(shape, tiling);
    const uint32_t block = GetBlockIdx() / GetTaskRation();
    const uint32_t across = DivCeil(shape.n, TILE);
    const uint32_t tiles = DivCeil(shape.m, TILE) * across;
    GlobalTensor<float> passed;
    passed.SetGlobalBuffer((__gm__ float*)GetUserWorkspace(workspace) + block * TILE * TILE);

    TPipe pipe;
    Multiplier multiplier(pipe, a, b, shape.n, shape.k);
    Rectifier rectifier(pipe, y, shape.n);
    for (uint32_t at = block; at < tiles; at += GetBlockNum()) {
        const uint32_t row = at / across * TILE;
        const uint32_t column = at % across * TILE;
        const Tile tile{row, column, Std::min(TILE, shape.m - row), Std::min(TILE, shape.n - column)};
        if ASCEND_IS_AIC {
            multiplier.Multiply(tile);
            if (at != block) {
                CrossCoreWaitFlag(TILE_IS_TAKEN);
            }
            multiplier.Store(passed, tile);
            CrossCoreSetFlag<2, PIPE_FIX>(TILE_IS_READY);
        }
        if ASCEND_IS_AIV {
            CrossCoreWaitFlag(TILE_IS_READY);
            rectifier.Rectify(passed, tile);
            if (at + GetBlockNum() < tiles) {
                CrossCoreSetFlag<2, PIPE_MTE2>(TILE_IS_TAKEN);
            }
        }
    }
}
