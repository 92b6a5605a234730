#include "core/search/search.h"

#include "core/formats/tables/run_csv.h"
#include "core/open/request.h"
#include "core/open/row_scenarios.h"
#include "core/runs/ranking.h"
#include "core/runs/run_filter.h"
#include "core/runs/sources.h"
#include "core/trainers/trainer_rules.h"

#include <shardscope/search.h>

namespace shardscope {

RunList::RunList(std::shared_ptr<const RunTable> table, std::shared_ptr<const Scenario> searched)
    : m_table(std::move(table)), m_searched(std::move(searched)), m_rows(allRows(m_table->runs))
{
}

RunList RunList::withRows(std::vector<std::size_t> rows) const
{
    RunList list = *this;
    list.m_rows = std::move(rows);
    return list;
}

RunSummary RunList::at(std::size_t index) const
{
    const Run& run = m_table->runs[m_rows.at(index)];
    return {.model = run.model,
            .strategy = describeInFull(run),
            .gpus = run.gpus(),
            .globalBatch = run.globalBatch,
            .dp = run.dp,
            .tp = run.tp,
            .pp = run.pp,
            .microBatch = run.microBatch(),
            .stepSeconds = run.stepSeconds,
            .samplesPerS = run.samplesPerS,
            .peakMemoryBytes = run.peakMemoryBytes,
            .works = !run.failed() && !run.overflows(),
            .trainers = keysOf(run.trainers())};
}

Scenario RunList::scenarioAt(std::size_t index) const
{
    const std::size_t row = m_rows.at(index);
    const Run& run = m_table->runs[row];
    return m_searched ? withRun(*m_searched, run) : RowScenarios({}, *m_table, {row}).scenarioOf(run);
}

RunList RunList::ranked(std::string_view objective) const
{
    std::vector<bool> isListed(m_table->runs.size());
    for (const std::size_t row : m_rows)
        isListed[row] = true;
    const auto goal = JsonNode::ofFlag("objective", objective).choice<Objective>();
    Rows best = bestFirst(m_table->runs, goal);
    std::erase_if(best, [&](std::size_t row) { return !isListed[row]; });
    return withRows(std::move(best));
}

RunList RunList::paretoFront() const
{
    return withRows(shardscope::paretoFront(m_table->runs, m_rows, Objective::Throughput));
}

RunList RunList::filtered(std::string_view terms) const
{
    const RunFilter filter(terms);
    Rows rows = m_rows;
    std::erase_if(rows, [&](std::size_t row) { return !filter.accepts(m_table->runs[row], m_table->budget); });
    return withRows(std::move(rows));
}

void RunList::writeCsv(std::ostream& out) const
{
    writeRunCsv(out, *m_table, m_rows);
}

RunList findStrategies(const Scenario& scenario, const SettingValues& limits, const std::stop_token& stop)
{
    Request request{.base = scenario};
    for (const auto& [key, text] : limits) {
        if (key == "for")
            stateSoftware(request, JsonNode::ofFlag(key, text));
        else
            request.state(key, JsonNode::ofFlag(key, text));
    }
    SearchSpace space = takeLimits(request);

    Warnings unreported;
    const Scenario start = resolve(request, unreported);
    space.trainerStacks = trainerStacksFor(start);
    return RunList(std::make_shared<const RunTable>(withOwnSource(search(start, space, {}, {{}, stop}).table)),
                   std::make_shared<const Scenario>(start));
}

} // namespace shardscope
