#pragma once

#include "core/runs/run_table.h"
#include "core/trainers/trainer_rules.h"

namespace shardscope {

struct LaunchSettings {
    std::string text; ///< a shell script, or a config file
    Warnings notes;   ///< what the settings cannot say; the text has them as comments

    // The parts of a job on each node.
    std::string comments;
    std::string prelude;
    std::string command; ///< of a config file, it finds the file's name in $config
    bool isConfig = false;
};

/// Throws one InputError that lists every rule of the trainer's that the strategy breaks.
LaunchSettings launchSettingsOf(const Result& result, Trainer trainer);

/// A script for sbatch with a task for each of those rows of a search, of which there is at least one. Throws as above.
std::string slurmArrayOf(const Scenario& scenario, const RunTable& table, const Rows& rows, Trainer trainer);

} // namespace shardscope
