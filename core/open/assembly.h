#pragma once

#include "core/open/request.h"

namespace shardscope {

/// The first half of `resolve`: the base with the request's model, cluster and stack in it. A default that belonged to
/// a replaced part goes with it, and what the user had changed stays.
Scenario assembleParts(const Request& request, Warnings& warnings);

} // namespace shardscope
