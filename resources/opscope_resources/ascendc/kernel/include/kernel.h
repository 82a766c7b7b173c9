// All that a kernel may assume of Ascend C. It stands in for every toolkit
// header. The templates here only describe a call; the runtime computes and checks it.
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "abi.h"
#include "cube_abi.h"
#include "language.h"
#include "numbers.h"
#include "constants.h"
#include "tensors.h"
#include "sync.h"
#include "pipes.h"
#include "copies.h"
#include "masks.h"
#include "elementwise.h"
#include "selection.h"
#include "operators.h"
#include "reductions.h"
#include "rearranging.h"
#include "sorting.h"
#include "library.h"
#include "attention.h"
#include "quantising.h"
#include "cube_loads.h"
#include "cube_products.h"
#include "matmul_config.h"
#include "matmul.h"
#include "internals.h"
#include "system.h"
#include "printing.h"
#include "tiling.h"
#include "launch.h"
