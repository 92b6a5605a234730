#pragma once

#include "core/study/study.h"

namespace shardscope {

/// Whether its jobs have commands.
bool isDistirJobFile(const JsonNode& root);

/// The commands are only looked at, for the two scripts that have a counterpart here.
Study readDistirJobs(const JsonNode& root);

} // namespace shardscope
