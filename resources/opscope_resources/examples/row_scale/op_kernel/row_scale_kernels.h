// Declarations only: this example is for inspecting, and is not meant to be built.
#pragma once
#include "kernel_operator.h"

template <typename T, typename Compute = T>
__aicore__ void ScaleRows(GM_ADDR x, GM_ADDR scale, GM_ADDR y, uint32_t rows, uint64_t columns,
                          uint32_t tileLength);
template <typename T>
__aicore__ void ScaleSharedRow(GM_ADDR x, GM_ADDR scale, GM_ADDR y, uint64_t columns,
                               uint32_t tileLength);
template <typename T>
__aicore__ void ScaleInRegisters(GM_ADDR x, GM_ADDR scale, GM_ADDR y, uint32_t rows,
                                 uint64_t columns);
