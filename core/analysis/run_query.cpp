#include "core/analysis/run_query.h"

namespace shardscope {
namespace {

Rows bestOfEachModel(std::span<const Run> runs, const Rows& rows, const RunQuery& query)
{
    Rows best;
    for (const Subject& subject : subjectsOf(runs, rows)) {
        std::ranges::copy(query.subset == Subset::Front ? paretoFront(runs, subject.rows, query.objective)
                                                        : bestOfStyles(runs, subject.rows, query.objective),
                          std::back_inserter(best));
    }
    std::ranges::sort(best);
    return best;
}

/// Works each key out once, and sorts the keys themselves, which lie close together.
template <class KeyOf>
Rows sortedBy(Rows rows, bool descending, KeyOf keyOfRow)
{
    std::vector<std::pair<std::invoke_result_t<KeyOf, std::size_t>, std::size_t>> keyed;
    keyed.reserve(rows.size());
    for (const std::size_t row : rows)
        keyed.emplace_back(keyOfRow(row), row);
    std::ranges::sort(keyed, [descending](const auto& one, const auto& other) {
        return one.first == other.first ? one.second < other.second : (one.first < other.first) != descending;
    });
    std::ranges::transform(keyed, rows.begin(), [](const auto& entry) { return entry.second; });
    return rows;
}

} // namespace

Rows rowsFor(const RunTable& table, const RunQuery& query)
{
    Rows rows = allRows(table.runs);
    std::erase_if(rows, [&](std::size_t row) {
        const Run& run = table.runs[row];
        return (query.path && run.source->path != query.path) || (query.model && run.model != query.model) ||
               !query.filter.accepts(run, table.budget);
    });
    const auto isOut = [&](std::size_t row) { return table.runs[row].failed() || table.runs[row].overflows(); };
    switch (query.subset) {
    case Subset::Front:
    case Subset::BestOfStyles: return bestOfEachModel(table.runs, rows, query);
    case Subset::Fitting:
        if (!std::ranges::all_of(rows, isOut))
            std::erase_if(rows, isOut);
        break;
    case Subset::All: break;
    }
    return rows;
}

RunListing listRuns(std::shared_ptr<const RunTable> table, const RunQuery& query)
{
    if (query.budget && query.budget != table->budget) {
        auto repriced = std::make_shared<RunTable>(*table);
        repriced->budget = *query.budget;
        table = std::move(repriced);
    }
    RunListing listing{scatterOf(table, rowsFor(*table, query), query.objective, query.colouredBy),
                       {},
                       {},
                       tellingColumns(*table),
                       findingsOf(table->runs, query.objective, 1)};
    listing.facets = facetsOf(listing.scatter, query.objective);
    const std::vector<Run>& runs = table->runs;
    RunQuery wholeFile;
    wholeFile.path = query.path;
    listing.subjects = subjectsOf(runs, rowsFor(*table, wholeFile));
    for (Subject& subject : listing.subjects)
        subject.rows = Rows();

    const double last = query.descending ? -1 : std::numeric_limits<double>::max();
    if (holdsName(query.sortedBy))
        listing.order = sortedBy(listing.scatter.rows, query.descending,
                                 [&](std::size_t row) { return nameAt(runs[row], query.sortedBy); });
    else if (holdsText(query.sortedBy))
        listing.order = sortedBy(listing.scatter.rows, query.descending,
                                 [&](std::size_t row) { return textAt(runs[row], query.sortedBy); });
    else
        listing.order = sortedBy(listing.scatter.rows, query.descending, [&](std::size_t row) {
            return numberAt(runs[row], query.sortedBy, table->budget).value_or(last);
        });
    return listing;
}

} // namespace shardscope
