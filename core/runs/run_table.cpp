#include "core/runs/run_table.h"

#include "core/base/text.h"
#include "core/runs/serving_front.h"
#include "core/settings/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace shardscope {
namespace {

Strategy withDegrees(Strategy strategy, const Run& run)
{
    strategy.dp = strategy.hasPerStageDegrees() ? 1 : run.dp;
    strategy.tp = run.tp;
    strategy.pp = run.pp;
    return strategy;
}

Strategy optionsOf(const Strategy& strategy)
{
    Strategy options = withDegrees(strategy, {});
    options.microBatch = 1;
    return options;
}

std::string describeOrder(const Scenario& scenario)
{
    const Cluster& cluster = scenario.cluster;
    const Strategy& strategy = scenario.strategy;
    const bool suitsDevices = strategy.hasPerStageDegrees() || (strategy.balanceStages && strategy.pp > 1);
    if (!isMixed(cluster) || !suitsDevices)
        return {};
    std::vector<std::string> labels;
    forEachRange(cluster, strategy.groupOrder, 0, deviceCount(cluster),
                 [&](RankRange range) { labels.push_back(shortNameOf(cluster, range.group)); });
    return joined(labels, " > ");
}

std::string otherSettingsOf(const Scenario& scenario)
{
    std::vector<std::string> others;
    for (const Setting& setting : allSettings()) {
        const double value = setting.isOfWorkload() ? setting.valueIn(scenario) : setting.defaultValue();
        if (value != setting.defaultValue() &&
            !isAnyOf(setting.id, {SettingId::GlobalBatch, SettingId::Sequence, SettingId::Precision, SettingId::Mode}))
            others.push_back(fmt::format("{}={}", setting.key,
                                         setting.domain.type == Domain::Type::Switch ? fmt::to_string(value != 0)
                                                                                     : setting.domain.spell(value)));
    }
    return joined(others, " ");
}

std::string describeDetails(const Run& run)
{
    return run.details && !run.serves()
               ? listed({run.details->devices, listed(describeOptions(withDegrees(*run.details->options, run)))})
               : "";
}

} // namespace

std::int64_t Run::gpus() const
{
    if (details && details->options->hasPerStageDegrees())
        return devicesNeeded(*details->options);
    const std::int64_t gpus = std::int64_t{dp} * tp * pp;
    return details ? gpus * details->options->cp + details->options->prefill.gpus : gpus;
}

bool Run::operator==(const Run& other) const
{
    const auto membersOf = [](const Run& run) {
        return std::tie(run.model, run.globalBatch, run.dp, run.tp, run.pp, run.microBatches, run.stepSeconds,
                        run.samplesPerS, run.peakMemoryBytes);
    };
    // Only a search works out the trainers and the ranges, and its row is still the run that `simulate` gives.
    const auto unlabelled = [](std::optional<RunDetails> copy) {
        if (copy)
            std::tie(copy->trainers, copy->spread, copy->isTight) = std::tuple(TrainerSet(), Spread(), false);
        return copy;
    };
    return membersOf(*this) == membersOf(other) && unlabelled(details) == unlabelled(other.details);
}

ParallelismStyle styleOf(const Strategy& strategy)
{
    return styleOf(mostReplicas(strategy), strategy.tp, strategy.pp, strategy.cp);
}

std::string describe(ParallelismStyle style)
{
    constexpr std::array<std::string_view, enumCount<ParallelismStyle>> kinds{"no",
                                                                              "data",
                                                                              "tensor",
                                                                              "pipeline",
                                                                              "data and tensor",
                                                                              "tensor and pipeline",
                                                                              "data and pipeline",
                                                                              "data, tensor and pipeline"};
    return fmt::format("{}: {} parallelism", labelOf(style), kinds[static_cast<std::size_t>(style)]);
}

ParallelismStyle styleOf(int dp, int tp, int pp, int cp)
{
    constexpr std::array byBits{ParallelismStyle::Base, ParallelismStyle::D,  ParallelismStyle::T,
                                ParallelismStyle::DT,   ParallelismStyle::P,  ParallelismStyle::DP,
                                ParallelismStyle::TP,   ParallelismStyle::DTP};
    return byBits[(dp > 1 || cp > 1 ? 1 : 0) + (tp > 1 ? 2 : 0) + (pp > 1 ? 4 : 0)];
}

RunTable tableFor(const Scenario& scenario)
{
    RunTable table;
    table.name = describeModelAndCluster(scenario);
    if (const auto [least, most] = capacityRangeBytes(scenario.cluster); least == most)
        table.capacityBytes = least;
    table.platform = {scenario.cluster.name,
                      scenario.stack.name,
                      std::string(keyOf(scenario.workload.precision)),
                      std::string(keyOf(scenario.workload.mode)),
                      scenario.workload.sequence,
                      otherSettingsOf(scenario)};
    return table;
}

Run runOf(const Scenario& scenario, const Totals& totals, double headroom, TrainerSet trainers, Spread spread)
{
    const Strategy& strategy = scenario.strategy;
    const bool isServed = serves(scenario);
    return {.model = scenario.model.name,
            .globalBatch = isServed
                               ? static_cast<int>(std::clamp<double>(std::round(totals.concurrency), 1, maxGlobalBatch))
                               : scenario.workload.globalBatch,
            .dp = mostReplicas(strategy),
            .tp = strategy.tp,
            .pp = strategy.pp,
            .microBatches = microBatchCount(scenario),
            .stepSeconds = isServed ? totals.concurrency / totals.samplesPerS : toSeconds(totals.stepTime),
            .samplesPerS = totals.samplesPerS,
            .peakMemoryBytes = totals.peakMemoryBytes,
            .details = RunDetails{.sequence = scenario.workload.sequence,
                                  .options = Shared(optionsOf(strategy)),
                                  .devices = describeOrder(scenario),
                                  .mfu = totals.mfu,
                                  .fits = totals.fits(headroom),
                                  .isSynthetic = totals.isSynthetic,
                                  .countsTokens = countsTokens(scenario),
                                  .firstTokenSeconds = static_cast<float>(toSeconds(totals.tokens.first)),
                                  .tokenSeconds = static_cast<float>(toSeconds(totals.tokens.each)),
                                  .newTokens = isServed ? scenario.workload.newTokens : 0,
                                  .paddingTokens = scenario.workload.sequence - tokensPerSample(scenario),
                                  .concurrency =
                                      isServed ? std::optional(scenario.workload.serving.concurrency) : std::nullopt,
                                  .trainers = trainers,
                                  .spread = spread,
                                  .isTight = fitOf(totals, spread, headroom) == Fit::Tight}};
}

Run plainRunOf(std::string model, const Strategy& strategy, int globalBatch)
{
    Run run;
    run.model = std::move(model);
    run.globalBatch = globalBatch;
    run.dp = strategy.dp * strategy.cp;
    run.tp = strategy.tp;
    run.pp = strategy.pp;
    run.microBatches = std::max(1, globalBatch / strategy.dp / strategy.microBatch);
    return run;
}

Run runOf(const Result& result)
{
    return runOf(result.scenario, result.totals);
}

Scenario withRun(Scenario scenario, const Run& run)
{
    Strategy& strategy = scenario.strategy;
    releaseStages(strategy);
    strategy = withDegrees(run.details ? *run.details->options : strategy, run);
    if (!run.details) {
        strategy.cp = 1;
        strategy.classes = {};
        strategy.layersPerStage.clear();
        strategy.passOrder.clear();
    }
    if (run.details && run.details->concurrency)
        scenario.workload.serving.concurrency = *run.details->concurrency;
    else if (run.globalBatch > 0)
        scenario.workload.globalBatch = run.globalBatch;
    strategy.microBatch =
        serves(scenario) ? 1 : std::max(1, scenario.workload.globalBatch / strategy.dp / run.microBatches);
    if (run.details)
        scenario.workload.sequence = run.details->sequence;
    // A server's two kinds of node are its two pools.
    if (std::vector<NodeGroup>& groups = scenario.cluster.groups; run.serves() && groups.size() == 2) {
        groups.back().devices = strategy.prefill.gpus;
        groups.front().devices = static_cast<int>(run.gpus()) - strategy.prefill.gpus;
    }
    fitClusterToStrategy(scenario);
    return scenario;
}

std::string describeStrategy(const Run& run)
{
    if (run.serves())
        return fmt::format("{}, concurrency {}", describeLayout(run), formatGrouped(run.globalBatch));
    const std::string degrees = describeDegrees(withDegrees(run.details ? *run.details->options : Strategy{}, run));
    if (run.globalBatch == 0)
        return fmt::format("{}, {}", degrees, formatCount(run.microBatches, "micro-batch", "micro-batches"));
    return fmt::format("{}, {}micro-batch {}", degrees, run.hasPerStageDegrees() ? "shared " : "", run.microBatch());
}

std::string describeBriefly(const Run& run)
{
    const Strategy strategy = withDegrees(run.details ? *run.details->options : Strategy{}, run);
    std::vector<std::string> parts;
    if (strategy.hasPerStageDegrees())
        parts.push_back(describeDegrees(strategy));
    for (const Degree degree : allOf<Degree>()) {
        if (degreeOf(strategy, degree) > 1 && !strategy.hasPerStageDegrees())
            parts.push_back(fmt::format("{} {}", keyOf(degree), degreeOf(strategy, degree)));
    }
    if (strategy.ep > 1)
        parts.push_back(fmt::format("ep {}", strategy.ep));
    const std::string text = listed({listed(parts), describeDetails(run)});
    return text.empty() ? "one GPU" : text;
}

std::string describeStages(const Run& run)
{
    if (!run.details)
        return {};
    const Strategy& options = *run.details->options;
    if (!options.hasPerStageDegrees())
        return options.balanceStages && run.pp > 1 ? "balanced" : "";
    const bool hasSplit = run.pp > 1 && !options.layersPerStage.empty();
    return listed({formatStages(options.stages), run.details->devices,
                   hasSplit ? fmt::format("layers {}", fmt::join(options.layersPerStage, " ")) : ""});
}

std::string describeInFull(const Run& run)
{
    return listed({describeStrategy(run), describeDetails(run), run.isSynthetic() ? "from synthetic profiles" : ""});
}

std::string describeInFull(const Result& result)
{
    return describeInFull(runOf(result));
}

} // namespace shardscope
