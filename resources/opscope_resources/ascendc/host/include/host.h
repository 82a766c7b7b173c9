// All that an operator's host code may assume of CANN. It stands in for every toolkit header.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

// CANN's headers let these out, and operators rely on it.
using std::map, std::max, std::min, std::pair, std::set, std::string, std::to_string, std::vector;

#include "graph_types.h"
#include "shapes.h"
#include "platform.h"
#include "contexts.h"
#include "logging.h"
#include "secure_c.h"
#include "tiling_data.h"
#include "registry.h"
#include "op_def.h"
#include "op_proto.h"
#include "op_base.h"
#include "template_keys.h"
#include "library_tiling.h"
#include "matmul_tiling.h"
#include "tuning.h"
