#include "core/plan/domains.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_info.h"

#include <fmt/format.h>

#include <numeric>

namespace shardscope {
namespace {

/// The delimiter is quoted, so the shell expands nothing, and no line of a config can be mistaken for it.
std::string writingOf(const LaunchSettings& settings, Trainer trainer)
{
    return fmt::format("config=shardscope-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.{}\n"
                       "cat >\"$config\" <<'END_OF_CONFIG'\n{}END_OF_CONFIG\n",
                       infoOf(trainer).configExtension, settings.text);
}

} // namespace

std::string slurmArrayOf(const Scenario& scenario, const RunTable& table, const Rows& rows, Trainer trainer)
{
    int mostNodes = 1;
    int mostPerNode = 1;
    int segmentNodes = 1;
    std::string tasks;
    for (int task = 0; const std::size_t row : rows) {
        const Result result = simulateStep(withRun(scenario, table.runs[row]));
        const LaunchSettings settings = launchSettingsOf(result, trainer);
        const int nodes = nodeCount(result.scenario.cluster);
        const NodeGroup& group = result.scenario.cluster.groups.front();
        mostNodes = std::max(mostNodes, nodes);
        if (const int rack = group.networkTier() - 1; !group.needsNetwork(2)) {
            // One allocation serves all the tasks, so its segments must hold theirs, if a rack can.
            const int own = (domainUseOf(result.scenario, group)[rack].segmentDevices - 1) / group.devicesPerNode + 1;
            if (const int both = std::lcm(segmentNodes, own); !group.needsNetwork(both))
                segmentNodes = both;
        }
        mostPerNode = std::max(mostPerNode, std::min(group.devices, group.devicesPerNode));
        tasks += fmt::format("{0})\n{1}srun --nodes {2} --ntasks {2} {3}\n;;\n", task++,
                             settings.isConfig ? writingOf(settings, trainer) : settings.comments + settings.prelude,
                             nodes, settings.command);
    }
    return fmt::format(
        R"(#!/bin/sh
#SBATCH --job-name=shardscope
#SBATCH --array=0-{}
#SBATCH --nodes={}
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node={}
{}#SBATCH --exclusive
#SBATCH --output=%x-%A-%a.log
# A task for each strategy, the best first. Give it to sbatch, followed by {}.
set -eu
MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)

case $SLURM_ARRAY_TASK_ID in
{}esac
)",
        rows.size() - 1, mostNodes, mostPerNode,
        segmentNodes > 1 && mostNodes % segmentNodes == 0 ? fmt::format("#SBATCH --segment={}\n", segmentNodes) : "",
        infoOf(trainer).jobArguments, tasks);
}

} // namespace shardscope
