#pragma once

#include "core/open/request.h"

namespace shardscope {

/// A pipeline with no model, for times that are stated. It has four stages and twice as many micro-batches unless the
/// request says otherwise, and its model has nothing but enough layers. Throws InputError.
Scenario barePipelineOf(Request request, Warnings& warnings);

} // namespace shardscope
