#pragma once

#include "core/engine/breakdown.h"
#include "core/syntax/json_writing.h"

namespace shardscope {

// What the JSON of a simulation and that of an inspected file have in common.

JsonValue modelSummary(const Model& model);
JsonValue strategyJson(const Strategy& strategy);
void addBars(JsonValue& object, const Breakdown& bars);

} // namespace shardscope
