#pragma once
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(RowSoftmaxTilingData)
TILING_DATA_FIELD_DEF(uint32_t, rows);
TILING_DATA_FIELD_DEF(uint32_t, columns);
TILING_DATA_FIELD_DEF(uint32_t, rowsPerCore);  // the last core may get fewer
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(RowSoftmax, RowSoftmaxTilingData)
}  // namespace optiling
