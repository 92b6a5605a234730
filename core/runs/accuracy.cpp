#include "core/runs/accuracy.h"

#include <cmath>
#include <map>
#include <set>

namespace shardscope {
namespace {

/// Choosing among fewer runs than this says little about a planner.
constexpr std::size_t smallestRankedGroup = 6;

class Mean {
public:
    void add(std::optional<double> value)
    {
        m_sum += value.value_or(0);
        m_count += value ? 1 : 0;
    }

    std::optional<double> value() const { return m_count > 0 ? std::optional(m_sum / m_count) : std::nullopt; }

private:
    double m_sum = 0;
    int m_count = 0;
};

std::optional<double> errorOf(const MeasuredRun& run, const std::optional<Prediction>& prediction, Measure quantity)
{
    const std::optional<double> measured = measuredValue(run, quantity);
    if (!measured)
        return std::nullopt;
    return prediction ? std::abs(predictedValue(*prediction, quantity) / *measured - 1) : 1;
}

std::optional<double> fitVerdictsOf(std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    std::set<std::string> reportFailures;
    for (const MeasuredRun& run : runs) {
        if (run.fitted == false)
            reportFailures.insert(run.source);
    }
    Mean right;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const std::optional<Prediction>& prediction = predictions[index];
        if (runs[index].fitted && reportFailures.contains(runs[index].source))
            right.add(prediction && prediction->fits() == runs[index].fitted ? 1 : 0);
    }
    return right.value();
}

std::optional<double> regretOf(std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    Mean regret;
    const auto measured = [&](std::size_t run) { return runs[run].stepSeconds.value_or(0); };
    for (const std::vector<std::size_t>& group : rankedGroups(runs)) {
        // Among equal predictions the slowest run counts, so that a tie gains nothing.
        const std::size_t chosen = std::ranges::min(group, {}, [&](std::size_t run) {
            return std::pair(predictions[run].value_or(Prediction{HUGE_VAL}).stepSeconds, -measured(run));
        });
        regret.add(measured(chosen) / measured(std::ranges::min(group, {}, measured)) - 1);
    }
    return regret.value();
}

} // namespace

MeasuredRun measuredRunOf(Scenario scenario, std::string id, std::string source)
{
    MeasuredRun run;
    run.id = std::move(id);
    run.source = std::move(source);
    run.line = 1;
    run.model = scenario.model;
    run.device = scenario.cluster.groups.front().device.name;
    run.strategy = scenario.strategy;
    run.scenario = std::move(scenario);
    return run;
}

RunTable runTableOf(const MeasuredTable& table, const std::string& path)
{
    RunTable results;
    results.name = table.name;
    for (const MeasuredRun& measured : table.runs) {
        const std::string model =
            formatCompact(static_cast<double>(parameterCount(measured.model))) + " on " + measured.device;
        Run& run = results.runs.emplace_back(plainRunOf(model, measured.strategy, measured.workload.globalBatch));
        run.stepSeconds = measuredValue(measured, Measure::Time);
        run.peakMemoryBytes = measuredValue(measured, Measure::Memory);
        if (run.stepSeconds)
            run.samplesPerS = run.globalBatch / *run.stepSeconds;
        run.source = Shared(RunSource{.name = measured.source.empty() ? table.name : measured.source,
                                      .path = path,
                                      .isMeasured = true,
                                      .described = std::make_shared<const MeasuredRun>(measured)});
    }
    return results;
}

Prediction predictionOf(const Result& result, const MeasuredRun& run)
{
    double peakBytes = 0;
    for (const StageSummary& stage : result.stages) {
        const ReserveParts reserve =
            reservePartsOf(result.scenario, stage.memoryTerms.moments[Moment::MostActivations]);
        const double unseenBytes = run.memoryKind == MemoryKind::Allocated ? stage.memory[MemoryUse::Reserve]
                                   : run.memoryKind == MemoryKind::Reserved
                                       ? reserve.total() - reserve.allocatorOverhead * reserve.passingBytes
                                       : 0;
        peakBytes = std::max(peakBytes, stage.memory.total() - unseenBytes);
    }
    Prediction prediction{toSeconds(result.stepTime()), peakBytes,
                          result.stages[result.tightestStage()].overshootBytes()};
    prediction.served[ServedFigure::FirstToken] = toSeconds(result.totals.tokens.first);
    prediction.served[ServedFigure::PerToken] = toSeconds(result.totals.tokens.each);
    prediction.served[ServedFigure::Throughput] = result.samplesPerS() * result.plan.newTokens;
    return prediction;
}

std::optional<double> measuredValue(const MeasuredRun& run, Measure quantity)
{
    if (run.fitted == false)
        return std::nullopt;
    return quantity == Measure::Time ? run.stepSeconds : run.peakMemoryBytes;
}

double predictedValue(const Prediction& prediction, Measure quantity)
{
    return quantity == Measure::Time ? prediction.stepSeconds : prediction.peakMemoryBytes;
}

std::vector<std::vector<std::size_t>> rankedGroups(std::span<const MeasuredRun> runs)
{
    std::map<std::string_view, std::vector<std::size_t>> byName;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        if (runs[run].stepSeconds && !runs[run].group.empty())
            byName[runs[run].group].push_back(run);
    }
    std::vector<std::vector<std::size_t>> groups;
    for (auto& [name, group] : byName) {
        if (group.size() >= smallestRankedGroup)
            groups.push_back(std::move(group));
    }
    return groups;
}

Score scoreOf(std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    std::map<std::string, std::pair<int, EnumArray<Measure, Mean>>> bySource;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        auto& [count, means] = bySource[runs[index].source];
        ++count;
        for (const Measure quantity : recordedMeasures)
            means[quantity].add(errorOf(runs[index], predictions[index], quantity));
    }

    Score score{.sources = {},
                .errors = {},
                .fitVerdicts = fitVerdictsOf(runs, predictions),
                .regret = regretOf(runs, predictions)};
    EnumArray<Measure, Mean> overall;
    for (const auto& [name, totals] : bySource) {
        SourceErrors& source = score.sources.emplace_back(SourceErrors{name, totals.first, {}});
        for (const Measure quantity : recordedMeasures) {
            source.errors[quantity] = totals.second[quantity].value();
            overall[quantity].add(source.errors[quantity]);
            score.errors[quantity] = overall[quantity].value();
        }
    }
    return score;
}

} // namespace shardscope
