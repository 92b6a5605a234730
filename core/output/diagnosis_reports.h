#pragma once

#include "core/diagnose/difference.h"
#include "core/diagnose/stragglers.h"
#include "core/syntax/json_writing.h"

namespace shardscope {

/// Of kernels and of collectives, unless the user asks for another number.
inline constexpr std::size_t usualTopRows = 10;

JsonValue differenceJson(const StepDifference& difference);
/// With its collectives.
void addKernels(JsonValue& object, const TraceExcerpt& excerpt, const std::optional<NodeGroup>& nodes,
                std::size_t most);
void addStragglers(JsonValue& object, const std::optional<Stragglers>& stragglers);
JsonValue comparisonJson(const TraceComparison& comparison, std::size_t most);

void writeWorkersCsv(std::ostream& out, const Stragglers& stragglers);

} // namespace shardscope
