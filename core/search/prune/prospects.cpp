#include "core/search/prune/prospects.h"

#include "core/base/ranges.h"

namespace shardscope {

Prospects::Prospects(Scenario& scenario, ChoiceBounds& bounds, const std::vector<Prospect>& all, std::int64_t vetoed)
    : m_scenario(scenario),
      m_choiceBounds(bounds),
      m_entries(mapped(all, [](const Prospect& prospect) { return Entry{prospect}; }))
{
    m_closed[PruneVerdict::Vetoed] = vetoed;
}

void Prospects::priceAt(int commonMultiple, const Choices& choices)
{
    if (m_entries.empty())
        return;
    Strategy& strategy = m_scenario.strategy;
    const int microBatch = std::exchange(strategy.microBatch, commonMultiple);
    m_pricedSize = commonMultiple;
    m_choiceBounds.begin(choices);
    m_layers.resize(choices.layerOptions.size());
    const LowerBounds& bounds = m_choiceBounds.bounds();
    const ScheduleSummary work = workSummaryOf(m_scenario, bounds.kinds(), Backward::Paired,
                                               1.0 * m_scenario.workload.globalBatch / strategy.dp / commonMultiple);
    int latestState = -1;
    for (Entry& entry : m_entries) {
        const auto& [layerOptions, stateOptions, schedules] = entry.prospect;
        const LayerBounds& layers = *(m_layers[layerOptions] = &m_choiceBounds.layers(layerOptions));
        if (std::exchange(latestState, stateOptions) != stateOptions)
            m_states.push_back(forAnyMicroBatch(m_choiceBounds.state(stateOptions), m_scenario));
        entry.state = m_states.size() - 1;
        entry.least.seconds = bounds.meanSeconds(work, layers, m_states.back());
    }
    strategy.microBatch = microBatch;
}

Prospects::Verdicts Prospects::judge(Entry& entry, const ScheduleSummary& average, const LayerBounds& layers,
                                     const Frontier& frontier) const
{
    // Each operation is rounded to a nanosecond, which weighs more in a small micro-batch than in the priced one.
    constexpr double afterRounding = 0.999;
    const LowerBounds& bounds = m_choiceBounds.bounds();
    const StateBounds& state = m_states[entry.state];

    const auto verdictAt = [&](double seconds) {
        return frontier.verdictOf(styleOf(m_scenario.strategy),
                                  withMargin({afterRounding * seconds, entry.least.bytes}));
    };
    if (const PruneVerdict verdict = verdictAt(entry.least.seconds); verdict != PruneVerdict::Open)
        return {verdict, true};
    entry.least.bytes = bounds.memoryBytes(average, layers, state);
    if (const PruneVerdict verdict = verdictAt(entry.least.seconds); verdict != PruneVerdict::Open)
        return {verdict, true};
    return {verdictAt(bounds.meanSeconds(average, layers, state)), false};
}

std::vector<Prospect> Prospects::sift(const Frontier& frontier, const Vetting& vetting, PruneCounts& closed)
{
    closed = m_closed;
    std::vector<Prospect> open;
    if (m_entries.empty())
        return open;
    const ScheduleSummary average = averageSummaryOf(m_scenario, m_choiceBounds.bounds().kinds(), Backward::Paired);
    const std::vector<LayerBounds> layers = mapped(m_layers, [&](const LayerBounds* priced) {
        return priced != nullptr ? scaled(*priced, 1.0 * m_scenario.strategy.microBatch / m_pricedSize) : LayerBounds();
    });
    std::vector<Entry> lasting;
    for (Entry entry : m_entries) {
        Verdicts verdicts =
            m_pricedSize > 0 ? judge(entry, average, layers[entry.prospect.layerOptions], frontier) : Verdicts();
        if (verdicts.now == PruneVerdict::Open && !std::exchange(entry.isVetted, true))
            entry.prospect.schedules = vetting(entry.prospect);
        if (entry.prospect.schedules.none())
            verdicts = {PruneVerdict::Vetoed, true};
        if (verdicts.now == PruneVerdict::Open)
            open.push_back(entry.prospect);
        else
            ++closed[verdicts.now];
        if (verdicts.lasts)
            ++m_closed[verdicts.now];
        else
            lasting.push_back(entry);
    }
    m_entries = std::move(lasting);
    return open;
}

} // namespace shardscope
