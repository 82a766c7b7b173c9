#pragma once

#include "host.h"
#include "exchange.h"

namespace opscope {

Json Describe(const std::string& soc);

}  // namespace opscope
