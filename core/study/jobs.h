#pragma once

#include "core/runs/accuracy.h"
#include "core/study/study.h"

#include <stop_token>

namespace shardscope {

/// What a job's inputs hold.
struct JobInput {
    RunTable table;
    std::vector<MeasuredRun> described; ///< runs that state their whole scenario; only a calibration can use them
};

struct JobResult {
    RunTable table;
    std::optional<Calibration> calibration;
    Warnings notes;
};

/// Once `stop` is set it returns soon, with only a part. Throws InputError.
JobResult doJob(const StudyJob& job, const JobInput& input, const std::stop_token& stop);

/// Whether its jobs have commands.
bool isDistirJobFile(const JsonNode& root);

/// The commands are only looked at, for the two scripts that have a counterpart here.
Study readDistirJobs(const JsonNode& root);

} // namespace shardscope
