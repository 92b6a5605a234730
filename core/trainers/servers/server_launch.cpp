#include "core/base/text.h"
#include "core/engine/serving/pool.h"
#include "core/plan/freeze_plan.h"
#include "core/plan/placement.h"
#include "core/runs/serving_front.h"
#include "core/syntax/shell_words.h"
#include "core/trainers/servers/server_script.h"

#include <fmt/format.h>

#include <cmath>
#include <shardscope/version.h>

namespace shardscope {
namespace {

const ServerInfo& infoOf(ServerSoftware software)
{
    return software == ServerSoftware::Vllm ? vllmInfo : sglangInfo;
}

Violation objectionOf(std::string cause, std::string remedy)
{
    return {Rule::ServerLacksOption, std::move(cause), std::move(remedy)};
}

std::vector<std::pair<Scenario, PoolRole>> poolsOf(const Scenario& scenario)
{
    if (scenario.strategy.prefill.gpus == 0)
        return {{scenario, PoolRole::Both}};
    return {{prefillPoolOf(scenario), PoolRole::Prefill}, {scenario, PoolRole::Decode}};
}

std::optional<Violation> firstObjection(ServerSoftware software, const Scenario& scenario)
{
    if (!serves(scenario))
        return objectionOf("it serves, and the scenario does not", "Add a --concurrency");
    if (!cacheTypeOf(scenario))
        return objectionOf(fmt::format("it has no cache in {}", labelOf(cacheFormatOf(scenario))),
                           "Use 16 bits, fp8 or NVFP4");
    if (dataTypeOf(scenario).empty())
        return objectionOf(fmt::format("it does not compute in {}", keyOf(scenario.workload.precision)),
                           "Use bf16, and --weight-bits for narrow weights");
    if (scenario.strategy.pp > 1 && scenario.workload.serving.draftTokens > 0)
        return objectionOf("its drafts do not run in a pipeline", "Use pp 1, or no draft tokens");
    for (const auto& [pool, role] : poolsOf(scenario)) {
        if (std::optional<Violation> objection = infoOf(software).objection(pool, role))
            return objection;
    }
    return std::nullopt;
}

Instance instanceOf(const Result& result, const ServerInfo& info, const Scenario& pool, PoolRole role)
{

    const Workload& workload = result.scenario.workload;
    const Strategy& strategy = pool.strategy;
    StagePlan stage;
    placeStage(stage, pool, siteOf(strategy, 0));
    // Beyond the planned requests a replica would break the limits that the plan was chosen for.
    const int planned = (workload.serving.concurrency + strategy.dp - 1) / strategy.dp;
    const int most = std::min(pool.stack.mostRunning, stepTokensOf(pool));
    return {.role = role,
            .scenario = pool,
            .cache = Pool(pool).cache(),
            .usesDeepEp =
                hasDataParallelAttention(strategy) && stage.layout.execution.dispatcher != Dispatcher::AllToAll,
            .longestTokens = workload.sequence + workload.newTokens,
            .mostRunning = planned > 0 ? std::min(planned, most) : most,
            .draftTokens = workload.serving.draftTokens,
            .replicas = info.startsReplicas(pool) ? strategy.dp : std::max(1, strategy.ep / strategy.tp)};
}

void addNotes(Warnings& notes, const Instance& instance)
{
    const std::string_view command = instance.role == PoolRole::Both      ? "this script"
                                     : instance.role == PoolRole::Prefill ? "the prefill command"
                                                                          : "the decode command";
    if (instance.copies() > 1)
        notes.push_back(
            fmt::format("start {} {} times, each on {} of its own and with its own PORT, behind a load balancer",
                        command, instance.copies(), formatCount(instance.gpus(), "GPU")));
    if (instance.nodes() > 1)
        notes.push_back(
            fmt::format("{} spans {} nodes: run it on each, with NODE_RANK from 0 and the first in MASTER_ADDR",
                        command, instance.nodes()));
}

Warnings notesOn(const Result& result, ServerSoftware software)
{
    const Scenario& scenario = result.scenario;
    Warnings notes;
    if (!scenario.stack.name.starts_with(keyOf(software)))
        notes.push_back(
            fmt::format("this was simulated with the {} stack, and not with {}", scenario.stack.name, keyOf(software)));
    if (!result.fits())
        notes.emplace_back("by our simulation this layout does not fit in memory");
    const std::string stored = describeWeightFormats(scenario);
    const bool isFp8 =
        scenario.workload.weightFormat == NumberFormat::Fp8 || traitsOf(scenario.workload.precision).casts();
    if (!stored.empty() || isFp8)
        notes.push_back(fmt::format(
            "MODEL must be a checkpoint in {}{}", stored.empty() ? keyOf(scenario.workload.precision) : stored,
            isFp8 ? fmt::format("; for one in 16 bits, add {}", infoOf(software).fp8OnLoading) : ""));
    if (scenario.workload.serving.draftTokens > 0)
        notes.emplace_back("set DRAFT to an EAGLE checkpoint, unless the model has an MTP layer of its own");
    if (scenario.strategy.prefill.gpus > 0)
        notes.emplace_back(infoOf(software).router);
    return notes;
}

std::string commentsOn(const Result& result, ServerSoftware software, const Warnings& notes)
{
    const Scenario& scenario = result.scenario;
    const Run run = runOf(result);
    const ServedRates rates = ratesOf(run);
    std::vector lines{
        fmt::format("For {} at {}; written by {}", labelOf(software), infoOf(software).checkedAgainst, programName()),
        fmt::format("{}: {}, concurrency {}", describeModelAndCluster(scenario), describeLayout(run),
                    formatGrouped(run.globalBatch)),
        fmt::format("Predicted for prompts of {} and answers of {}: first token {}, then {} each; {} tokens/s per GPU",
                    formatGrouped(scenario.workload.sequence), formatGrouped(scenario.workload.newTokens),
                    formatDuration(result.totals.tokens.first), formatDuration(result.totals.tokens.each),
                    formatCompact(rates.tokensPerSPerGpu))};
    for (const std::string& note : notes)
        lines.push_back("Note: " + note);
    return fmt::format("# {}\n", joined(mapped(lines, onOneLine), "\n# "));
}

} // namespace

std::optional<std::string_view> cacheTypeOf(const Scenario& scenario)
{
    switch (cacheFormatOf(scenario)) {
    case NumberFormat::Auto:
    case NumberFormat::Bits16: return "";
    case NumberFormat::Bits8:
    case NumberFormat::Fp8: return "fp8_e4m3";
    case NumberFormat::Bits4:
    case NumberFormat::Nvfp4: return "nvfp4";
    default: return std::nullopt;
    }
}

std::string_view dataTypeOf(const Scenario& scenario)
{
    switch (widePrecisionOf(scenario.workload.precision)) {
    case Precision::Bf16: return "bfloat16";
    case Precision::Fp16: return "float16";
    case Precision::Fp32: return "float32";
    default: return {};
    }
}

bool canStart(ServerSoftware software, const Scenario& scenario)
{
    return !firstObjection(software, scenario);
}

std::vector<std::string> serversThatStart(const Scenario& scenario)
{
    return mapped(filtered(allOf<ServerSoftware>(), [&](ServerSoftware one) { return canStart(one, scenario); }),
                  [](ServerSoftware one) { return std::string(keyOf(one)); });
}

LaunchSettings launchSettingsOf(const Result& result, ServerSoftware software)
{
    if (const std::optional<Violation> objection = firstObjection(software, result.scenario))
        throw InputError({}, {}, fmt::format("{} cannot run this: {}", labelOf(software), objection->cause),
                         objection->remedy);
    const ServerInfo& info = infoOf(software);
    LaunchSettings settings;
    settings.notes = notesOn(result, software);
    for (const auto& [pool, role] : poolsOf(result.scenario)) {
        const Instance instance = instanceOf(result, info, pool, role);
        addNotes(settings.notes, instance);
        std::vector<std::string> words = info.command(instance);
        words.emplace_back(R"("$@")");
        settings.command += role == PoolRole::Both
                                ? joined(words, " \\\n    ") + '\n'
                                : fmt::format("{})\n    {}\n    ;;\n", role == PoolRole::Prefill ? "prefill" : "decode",
                                              joined(words, " \\\n        "));
    }
    if (result.scenario.strategy.prefill.gpus > 0)
        settings.command = fmt::format("case ${{ROLE:?set it to prefill or decode}} in\n{}esac\n", settings.command);
    settings.comments = commentsOn(result, software, settings.notes);
    settings.prelude = info.prelude(result.scenario);
    settings.text = "#!/bin/sh\n" + settings.comments + settings.prelude + settings.command;
    return settings;
}

} // namespace shardscope
