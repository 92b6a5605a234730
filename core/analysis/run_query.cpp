#include "core/analysis/run_query.h"

namespace shardscope {
namespace {

Rows rowsFor(const RunTable& table, const RunQuery& query)
{
    Rows rows = allRows(table.runs);
    std::erase_if(rows, [&](std::size_t row) { return !query.filter.accepts(table.runs[row], table.budget); });
    const auto isOut = [&](std::size_t row) { return table.runs[row].failed() || table.runs[row].overflows(); };
    switch (query.subset) {
    case Subset::Front: rows = paretoFront(table.runs, rows, query.objective); break;
    case Subset::BestOfStyles: rows = bestOfStyles(table.runs, rows, query.objective); break;
    case Subset::Fitting:
        if (!std::ranges::all_of(rows, isOut))
            std::erase_if(rows, isOut);
        break;
    case Subset::All: break;
    }
    return rows;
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

RunListing listRuns(std::shared_ptr<const RunTable> table, const RunQuery& query)
{
    if (query.budget && query.budget != table->budget) {
        auto repriced = std::make_shared<RunTable>(*table);
        repriced->budget = *query.budget;
        table = std::move(repriced);
    }
    RunListing listing{scatterOf(table, rowsFor(*table, query), query.objective, query.colouredBy),
                       {},
                       tellingColumns(*table),
                       findingsOf(table->runs, query.objective, 1)};
    const std::vector<Run>& runs = table->runs;
    const double last = query.descending ? -1 : std::numeric_limits<double>::max();
    if (query.sortedBy == RunColumn::Model)
        listing.order = sortedBy(listing.scatter.rows, query.descending,
                                 [&](std::size_t row) { return std::string_view(runs[row].model); });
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
