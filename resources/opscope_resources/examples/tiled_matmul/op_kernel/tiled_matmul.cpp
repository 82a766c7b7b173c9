// c = a @ b. This example is for inspecting, and is not meant to be built.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "tiled_matmul_key.h"

constexpr uint32_t MAX_SPLITS = 4;

struct MatmulTiling {
    uint8_t usedCoreNum;
    uint64_t m, n, k;
    uint16_t tileN;
};

struct SplitKTiling {
    MatmulTiling matmul;
    uint32_t splitLength[MAX_SPLITS];
    bool atomicAdd;
};

template <int TILE_M, bool TRANS_B>
__aicore__ void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, const MatmulTiling& plan);
__aicore__ void AddPartialSums(GM_ADDR partial, GM_ADDR c, const SplitKTiling& plan);

template <int A_TYPE, int B_TYPE, int C_TYPE, int TILE_M, bool TRANS_B, bool SPLIT_K>
__global__ __aicore__ void tiled_matmul(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace,
                                        GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(MatmulTiling);
    if constexpr (SPLIT_K) {
        GET_TILING_DATA_WITH_STRUCT(SplitKTiling, plan, tiling);
        Multiply<TILE_M, TRANS_B>(a, b, workspace, plan.matmul);
        AddPartialSums(workspace, c, plan);
    } else {
        GET_TILING_DATA_WITH_STRUCT(MatmulTiling, plan, tiling);
        Multiply<TILE_M, TRANS_B>(a, b, c, plan);
    }
}
