#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/domains.h"
#include "core/runs/run_table.h"
#include "core/syntax/shell_words.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/script_builder.h"
#include "core/trainers/trainer_info.h"

#include <shardscope/version.h>

namespace shardscope {
ScriptBuilder::ScriptBuilder(const Result& result, Trainer trainer)
    : scenario(result.scenario),
      strategy(scenario.strategy),
      plan(result.plan),
      execution(plan.stages.front().layout.execution),
      split(result.split),
      m_result(result),
      m_trainer(trainer)
{
    if (const std::optional<std::string> mismatch = describeMismatch(scenario.stack, trainer))
        note(*mismatch);
    if (!result.fits())
        note("by our simulation this strategy does not fit in memory");
    const NodeGroup& nodes = scenario.cluster.groups.front();
    if (isMixed(scenario.cluster) ||
        (nodes.devices > nodes.devicesPerNode && nodes.devices % nodes.devicesPerNode != 0))
        note(fmt::format("the nodes differ: start as many processes on each as it has GPUs in use, in the cluster's "
                         "order, for WORLD_SIZE={}",
                         devicesNeeded(strategy)));
    const auto uses = domainUseOf(scenario, nodes);
    for (int tier = 0; tier < nodes.lastTier() && !isMixed(scenario.cluster); ++tier) {
        if (const int segment = uses[tier].segmentDevices / nodes.devicesPerNode;
            segment > 1 && nodes.devicesIn(tier) > nodes.devicesPerNode)
            note(fmt::format("keep each {} nodes, in the order of their ranks, in one {}", segment,
                             nodes.tiers[tier].name));
    }
}

void ScriptBuilder::flagIf(bool isOn, std::string_view name)
{
    if (isOn)
        flag(name);
}

std::vector<std::string> ScriptBuilder::heading() const
{
    std::vector lines{
        fmt::format("For {} at commit {}; written by {}", labelOf(m_trainer), infoOf(m_trainer).version, programName()),
        fmt::format("{}: {}", describeModelAndCluster(scenario), describeInFull(m_result)),
        fmt::format("Predicted: {} a step, {} on the fullest GPU", formatDuration(m_result.stepTime()),
                    formatBytes(m_result.peakMemoryBytes()))};
    for (const std::string& remark : m_notes)
        lines.push_back("Note: " + remark);
    std::ranges::transform(lines, lines.begin(), onOneLine);
    return lines;
}

std::string ScriptBuilder::comments() const
{
    return fmt::format("# {}\n{}{}\n", joined(heading(), "\n# "), originMark,
                       originJson(scenario, m_trainer).dump(-1, ' ', true, JsonValue::error_handler_t::replace));
}

std::string ScriptBuilder::commandFor(const std::vector<std::string>& words) const
{
    const NodeGroup& nodes = scenario.cluster.groups.front();
    const int nodesUsed = nodeCount(scenario.cluster);
    const auto [launcher, takesNodes] = m_launcher;
    std::vector lines{takesNodes ? fmt::format("{} --nnodes {} --nproc-per-node {}", launcher, nodesUsed,
                                               std::min(nodes.devices, nodes.devicesPerNode))
                                 : std::string(launcher)};
    if (nodesUsed > 1)
        lines.emplace_back(R"(--rdzv-backend c10d --rdzv-endpoint "${MASTER_ADDR:?name the first node}:29500")");
    append(lines, words);
    return joined(lines, " \\\n    ");
}

LaunchSettings ScriptBuilder::script(std::string_view program, std::string_view prelude, std::string_view last) const
{
    std::vector words{std::string(program)};
    append(words, m_words);
    words.emplace_back(R"("$@")");
    if (!last.empty())
        words.emplace_back(last);
    const std::string command = commandFor(words);
    return {fmt::format(
                "#!/bin/sh\n{}# Run it on each node, with your flags for the data and the training after it.\n{}{}\n",
                comments(), prelude, command),
            m_notes, comments(), std::string(prelude), command};
}

LaunchSettings ScriptBuilder::config(std::string text, std::string_view program) const
{
    return {std::move(text), m_notes, comments(), {}, commandFor({std::string(program)}), true};
}

LaunchSettings launchSettingsOf(const Result& result, Trainer trainer)
{
    if (const std::vector<BrokenRule> broken = rulesBroken(result.scenario, result.split, trainer); !broken.empty()) {
        const std::string_view between = broken.size() > 1 ? "\n  " : " ";
        std::string cause = fmt::format("{} cannot run this strategy:{}", labelOf(trainer), between);
        for (const BrokenRule& rule : std::span(broken).first(broken.size() - 1))
            cause += fmt::format("{}. {}.{}", rule.words.cause, rule.words.remedy, between);
        throw InputError({}, {}, cause + broken.back().words.cause, broken.back().words.remedy);
    }
    return infoOf(trainer).write({result, trainer});
}

} // namespace shardscope
