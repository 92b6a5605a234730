#pragma once

#include "core/engine/breakdown.h"
#include "core/engine/timeline.h"

#include <iosfwd>

namespace shardscope {

class MemoryOverTime;
struct Mesh;

// The numbers behind the figures, as CSV in seconds and bytes.

void writeTimelineCsv(std::ostream& out, const Timeline& timeline, Interval view);
void writeBreakdownCsv(std::ostream& out, const Breakdown& bars);
void writeBreakdownsCsv(std::ostream& out, const Breakdown& simulated, const Breakdown& measured);
void writeMemoryCsv(std::ostream& out, std::span<const StageSummary> stages);

void writeMemoryOverTimeCsv(std::ostream& out, const MemoryOverTime& course);
void writeMeshCsv(std::ostream& out, const Mesh& mesh);
void writeProfilesCsv(std::ostream& out, const Model& model);

} // namespace shardscope
