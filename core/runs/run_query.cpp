#include "core/runs/run_query.h"

#include "core/base/ranges.h"

#include <future>

namespace shardscope {
namespace {

Rows bestOfEachModel(const RunTable& table, const Rows& rows, const RunQuery& query)
{
    const std::vector<Run>& runs = table.runs;
    const Goal goal{query.objective, table.budget.failures};
    Rows best;
    for (const Subject& subject : subjectsOf(runs, rows))
        append(best, (query.subset == Subset::Front ? paretoFront(runs, subject.rows, goal)
                                                    : bestOfStyles(runs, subject.rows, goal)));
    std::ranges::sort(best);
    return best;
}

/// Works each key out once, and sorts the keys themselves, which lie close together.
template <class KeyOf>
Rows sortedBy(const Rows& rows, bool descending, KeyOf keyOfRow)
{
    auto keyed = mapped(rows, [&](std::size_t row) { return std::pair(keyOfRow(row), row); });
    std::ranges::sort(keyed, [descending](const auto& one, const auto& other) {
        return one.first == other.first ? one.second < other.second : (one.first < other.first) != descending;
    });
    return mapped(keyed, [](const auto& entry) { return entry.second; });
}

} // namespace

Rows rowsFor(const RunTable& table, const RunQuery& query)
{
    Rows rows = filtered(allRows(table.runs), [&](std::size_t row) {
        const Run& run = table.runs[row];
        return (!query.path || run.source->path == query.path) && (!query.model || run.model == query.model) &&
               query.filter.accepts(run, table.budget);
    });
    const auto isOut = [&](std::size_t row) { return table.runs[row].failed() || table.runs[row].overflows(); };
    if (isAnyOf(query.subset, {Subset::Front, Subset::BestOfStyles}))
        return bestOfEachModel(table, rows, query);
    if (query.subset == Subset::Fitting && !std::ranges::all_of(rows, isOut))
        std::erase_if(rows, isOut);
    return rows;
}

Rows orderOf(const RunTable& table, const Rows& rows, const RunQuery& query)
{
    const std::vector<Run>& runs = table.runs;
    const RunColumn column = query.sortedBy;
    if (holdsName(column))
        return sortedBy(rows, query.descending, [&](std::size_t row) { return nameAt(runs[row], column); });
    if (holdsText(column))
        return sortedBy(rows, query.descending, [&](std::size_t row) { return textAt(runs[row], column); });
    const double last = query.descending ? -1 : std::numeric_limits<double>::max();
    return sortedBy(rows, query.descending,
                    [&](std::size_t row) { return numberAt(runs[row], column, table.budget).value_or(last); });
}

RunListing listRuns(std::shared_ptr<const RunTable> table, const RunQuery& query)
{
    if (query.budget && query.budget != table->budget) {
        auto repriced = std::make_shared<RunTable>(*table);
        repriced->budget = *query.budget;
        table = std::move(repriced);
    }
    RunListing listing;
    const Rows rows = rowsFor(*table, query);
    // Each of these goes through all of a large table, so two threads share them.
    constexpr std::size_t manyRuns = 50'000;
    std::future<void> asRows =
        std::async(table->runs.size() > manyRuns ? std::launch::async : std::launch::deferred, [&] {
            listing.order = orderOf(*table, rows, query);
            listing.columns = tellingColumns(*table);
            RunQuery wholeFile;
            wholeFile.path = query.path;
            listing.subjects =
                subjectsOf(table->runs, rows.size() == table->runs.size() ? rows : rowsFor(*table, wholeFile));
            for (Subject& subject : listing.subjects)
                subject.rows = Rows();
        });
    listing.scatter = scatterOf(table, rows, query.objective, query.colouredBy);
    listing.facets = facetsOf(listing.scatter);
    if (query.wantsFindings)
        listing.findings = findingsOf(table->runs, {query.objective, table->budget.failures}, 1);
    asRows.get();
    return listing;
}

} // namespace shardscope
