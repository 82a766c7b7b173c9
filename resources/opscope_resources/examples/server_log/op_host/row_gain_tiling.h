#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(RowGainTilingData)
TILING_DATA_FIELD_DEF(uint32_t, rows);
TILING_DATA_FIELD_DEF(uint32_t, columns);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(RowGain, RowGainTilingData)
}  // namespace optiling
