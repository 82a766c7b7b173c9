#pragma once

#include "host.h"
#include "exchange.h"

namespace opscope {

std::map<std::string, ops::OpDef* (*)()>& OpDefs();
std::map<std::string, optiling::TilingDef*>& TilingStructs();

Json Describe(const std::string& soc);

}  // namespace opscope
