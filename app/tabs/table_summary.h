#pragma once

#include "core/runs/agreement.h"
#include "core/runs/run_query.h"

namespace shardscope {

class SummaryCard;

void summarise(SummaryCard& card, const RunListing& listing);
void summarise(SummaryCard& card, const Agreement& agreement, bool isOfPublishedRuns);

} // namespace shardscope
