#include "core/runs/agreement.h"

#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/runs/memory_methods.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

namespace shardscope {
namespace {

using Runs = std::span<const Run* const>;

std::optional<double> valueOf(const Run& run, Measure measure)
{
    if (measure == Measure::Memory)
        return run.peakMemoryBytes;
    return measure == Measure::Time ? run.stepSeconds : run.samplesPerS;
}

std::string idOf(const Run& run)
{
    return listed(
        {run.model, run.globalBatch > 0 ? fmt::format("batch {}", run.globalBatch) : "", describeInFull(run)});
}

void addFigures(Agreement& agreement)
{
    std::vector<Sample> samples;
    for (const RunPair& pair : agreement.pairs) {
        samples.push_back({pair.measured, pair.predicted});
        const double error = std::abs(pair.predicted / pair.measured - 1);
        agreement.meanError += error / static_cast<double>(agreement.pairs.size());
        agreement.worstError = std::max(agreement.worstError, error);
    }
    agreement.pearson = pearson(samples);
    agreement.spearman = spearman(samples);
}

class Joiner {
public:
    Joiner(Runs simulated, Runs measured, Measure measure) : m_simulated(simulated), m_measured(measured)
    {
        const auto bothState = [&](const auto& states) {
            return std::ranges::any_of(simulated, states) && std::ranges::any_of(measured, states);
        };
        m_byModel = bothState([](const Run* run) { return !run->model.empty(); });
        m_byBatch = bothState([](const Run* run) { return run->globalBatch > 0; });
        m_agreement.measure = measure;
        for (const Run* run : simulated)
            m_candidates[configurationOf(*run)].push_back(run);
    }

    Agreement join() &&
    {
        std::set<const Run*> taken;
        for (const Run* run : m_measured) {
            const Run* partner = partnerOf(*run);
            taken.insert(partner);
            add(partner, *run);
        }
        for (const Run* run : m_simulated) {
            if (!taken.contains(run))
                m_agreement.lone.push_back({idOf(*run), run->source->name, notMeasured, {}, value(*run)});
        }
        addFigures(m_agreement);
        return std::move(m_agreement);
    }

private:
    using Configuration = std::tuple<std::string, int, int, int, int, int, std::int64_t>;

    Configuration configurationOf(const Run& run) const
    {
        return {m_byModel ? lowercase(run.model) : "",
                m_byBatch ? run.globalBatch : 0,
                run.dp,
                run.tp,
                run.pp,
                run.microBatches,
                run.gpus()};
    }

    std::optional<double> value(const Run& run) const { return valueOf(run, m_agreement.measure); }

    /// Of several with the same degrees, the one with the same method and the fewest other options.
    const Run* partnerOf(const Run& measured) const
    {
        const auto found = m_candidates.find(configurationOf(measured));
        if (found == m_candidates.end())
            return nullptr;
        const auto differs = [&](const Run* run) {
            return run->details && measured.details
                       ? run->details->options != measured.details->options
                       : !measured.source->method.empty() && methodOf(*run) != methodOf(measured);
        };
        const Run* nearest = std::ranges::min(found->second, {}, [&](const Run* run) {
            return std::tuple(differs(run), run->failed(), describeInFull(*run).size());
        });
        return differs(nearest) ? nullptr : nearest;
    }

    void add(const Run* simulated, const Run& measured)
    {
        const std::optional<double> real = value(measured);
        const std::optional<double> predicted = simulated != nullptr ? value(*simulated) : std::nullopt;
        const auto id = idOf(measured);
        if (real && predicted) {
            m_agreement.pairs.push_back({id, measured.source->name, id, measured.style(), *real, *predicted});
            return;
        }
        const std::string_view reason = simulated == nullptr  ? "not simulated"
                                        : measured.failed()   ? "the real run failed"
                                        : simulated->failed() ? "the simulation failed"
                                                              : "the figure is not recorded";
        m_agreement.lone.push_back({id, measured.source->name, reason, real, predicted});
    }

    Runs m_simulated;
    Runs m_measured;
    bool m_byModel = true;
    bool m_byBatch = true;
    std::map<Configuration, std::vector<const Run*>> m_candidates;
    Agreement m_agreement;
};

} // namespace

Agreement agreementOf(Runs simulated, Runs measured, Measure measure)
{
    return Joiner(simulated, measured, measure).join();
}

Agreement agreementOf(const MeasuredTable& table, const Predictions& predictions, Measure quantity)
{
    Agreement agreement{.measure = quantity};
    for (std::size_t index = 0; index < table.runs.size(); ++index) {
        const MeasuredRun& run = table.runs[index];
        const std::optional<Prediction>& prediction = predictions[index];
        const std::optional<double> measured = measuredValue(run, quantity);
        if (!measured || !prediction)
            continue;
        const std::string description =
            fmt::format("{}, line {}: {} parameters on {} {}\n{}", run.source.empty() ? table.name : run.source,
                        run.line, formatCompact(static_cast<double>(parameterCount(run.model))),
                        formatGrouped(devicesNeeded(run.strategy)), run.device, describeDegrees(run.strategy));
        agreement.pairs.push_back(
            {run.id, run.source, description, styleOf(run.strategy), *measured, predictedValue(*prediction, quantity)});
    }
    addFigures(agreement);
    agreement.meanError = scoreOf(table.runs, predictions).errors[quantity].value_or(0);
    agreement.weighsSourcesAlike = true;
    return agreement;
}

std::string describe(const Agreement& agreement)
{
    const std::int64_t pairs = std::ssize(agreement.pairs);
    if (agreement.weighsSourcesAlike)
        return fmt::format("{}, mean error {} over the sources", formatCount(pairs, "run"),
                           formatPercent(agreement.meanError));
    std::string text = formatCount(pairs, "pair");
    if (pairs > 0)
        text += ", mean error " + formatPercent(agreement.meanError);
    if (agreement.pearson && agreement.spearman)
        text += fmt::format(", Pearson {:.3f}, Spearman {:.3f}", *agreement.pearson, *agreement.spearman);
    if (!agreement.lone.empty())
        text += fmt::format(", {} unpaired", formatCount(std::ssize(agreement.lone), "row"));
    return text;
}

std::string describe(const LoneRun& run)
{
    return fmt::format("{}: {} ({})", run.reason, run.id, run.source);
}

} // namespace shardscope
