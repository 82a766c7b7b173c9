// This runs on the vector cores. REGIST_MATMUL_OBJ makes the cube core their server.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

template <bool TRANSPOSED>
__aicore__ inline void Multiply(GM_ADDR aAddress, GM_ADDR bAddress, GM_ADDR biasAddress, GM_ADDR yAddress,
                                const TCubeTiling& tiling)
{
    TPipe pipe;
    Matmul<MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_A>,
           MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_B, TRANSPOSED>,
           MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_Y>> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    if (GetBlockIdx() >= tiling.usedCoreNum) {
        return;
    }
    GlobalTensor<DTYPE_A> a;
    GlobalTensor<DTYPE_B> b;
    GlobalTensor<DTYPE_Y> bias, y;
    a.SetGlobalBuffer((__gm__ DTYPE_A*)aAddress);
    b.SetGlobalBuffer((__gm__ DTYPE_B*)bAddress);
    bias.SetGlobalBuffer((__gm__ DTYPE_Y*)biasAddress);
    y.SetGlobalBuffer((__gm__ DTYPE_Y*)yAddress);

    const int64_t down = DivCeil(tiling.M, tiling.singleCoreM);
    const int64_t row = GetBlockIdx() % down * tiling.singleCoreM;
    const int64_t column = GetBlockIdx() / down * tiling.singleCoreN;
    mm.SetTail(Std::min(tiling.singleCoreM, tiling.M - row), Std::min(tiling.singleCoreN, tiling.N - column));
    mm.SetTensorA(a[row * tiling.Ka]);
    mm.SetTensorB(b[TRANSPOSED ? column * tiling.Kb : column], TRANSPOSED);
    if (tiling.isBias) {
        mm.SetBias(bias[column]);
    }
    mm.IterateAll(y[row * tiling.N + column]);
    mm.End();
}

extern "C" __global__ __aicore__ void matmul_object(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                                    GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(0)) {
        Multiply<false>(a, b, bias, y, data.cube);
    } else if (TILING_KEY_IS(1)) {
        Multiply<true>(a, b, bias, y, data.cube);
    }
}
