#include "core/formats/tables/column_map.h"

#include "core/base/quantity.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/tables/run_csv_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardscope {
namespace {

using run_csv::Column;

constexpr auto timeUnits = std::to_array<ColumnUnit>({{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}});
constexpr auto memoryUnits =
    std::to_array<ColumnUnit>({{"bytes", 1}, {"MB", 1e6}, {"MiB", bytesPerMiB}, {"GB", 1e9}, {"GiB", bytesPerGiB}});

constexpr std::size_t indexOf(Column column)
{
    return static_cast<std::size_t>(column);
}

constexpr auto mappable = std::to_array<MappableColumn>({
    {indexOf(Column::Model), "model", "Model", "model network net arch"},
    {indexOf(Column::World), "gpus", "GPUs", "gpus ngpus devices world ranks"},
    {indexOf(Column::Batch), "batch", "Global batch", "gbs batch bs"},
    {indexOf(Column::Dp), "dp", "dp", "dp data replicas"},
    {indexOf(Column::Tp), "tp", "tp", "tp hp tensor"},
    {indexOf(Column::Pp), "pp", "pp", "pp pipeline pipe stages"},
    {indexOf(Column::MicroBatches), "microbatches", "Micro-batches a step", "microbatches accumulation chunks k"},
    {indexOf(Column::Latency), "latency", "Step time", "latency time step iteration duration", timeUnits},
    {indexOf(Column::Throughput), "throughput", "Samples a second", "throughput samples ips speed"},
    {indexOf(Column::Memory), "memory", "Peak memory", "memory mem peak vram", memoryUnits},
});

ColumnChoice parseChoice(std::string_view text, std::string_view place)
{
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || trimmed(text.substr(equals + 1)).empty())
        throw InputError({}, place, fmt::format("\"{}\" is not ours=theirs", text), "Write it like dp=replicas");
    const std::size_t colon = text.substr(0, equals).find(':');
    const std::string name = lowercase(trimmed(text.substr(0, std::min(colon, equals))));
    const std::optional<std::size_t> named = columnNamed(name, run_csv::allColumns());
    const auto* ours = std::ranges::find_if(
        mappable, [&](const MappableColumn& known) { return known.key == name || known.column == named; });
    if (ours == mappable.end()) {

        throw InputError(
            {}, place, fmt::format("we have no column \"{}\"", name),
            fmt::format("Put ours first, one of {}", fmt::join(mapped(mappable, &MappableColumn::key), ", ")));
    }
    ColumnChoice choice{ours->column, std::string(trimmed(text.substr(equals + 1)))};
    if (colon == std::string_view::npos)
        return choice;
    const std::string unitName = lowercase(trimmed(text.substr(colon + 1, equals - colon - 1)));
    const auto unit = std::ranges::find(ours->units, unitName, [](ColumnUnit known) { return lowercase(known.name); });
    if (unit == ours->units.end())
        throw InputError({}, place, fmt::format("{} has no unit \"{}\"", name, unitName),
                         "Latency takes s, ms or us, and memory bytes, MB, MiB, GB or GiB");
    choice.unit = unit->size;
    return choice;
}

std::string remedyFor(const TableGlimpse& glimpse)
{
    constexpr std::size_t mostNamed = 16;
    const std::span named = std::span(glimpse.header).first(std::min(glimpse.header.size(), mostNamed));
    return fmt::format("Say which column is which with --column ours=theirs, as in --column dp=replicas --column "
                       "latency:ms=step; throughput is needed, or both latency and batch_size. The file has {}{}",
                       joined(named, ", "), named.size() < glimpse.header.size() ? ", …" : "");
}

} // namespace

std::span<const MappableColumn> mappableColumns()
{
    return mappable;
}

ColumnMap parseColumnMap(std::string_view text, std::string_view place)
{
    // A header may hold a comma, so only one before another "=" parts two choices.
    std::vector<std::string> items;
    for (const std::string_view part : split(text, ',')) {
        if (items.empty() || part.find('=') != std::string_view::npos)
            items.emplace_back(part);
        else
            items.back().append(",").append(part);
    }
    ColumnMap map(items.size());
    std::ranges::transform(items, map.begin(), [place](const std::string& item) { return parseChoice(item, place); });
    return map;
}

ColumnMap guessColumnMap(std::span<const std::string> header)
{
    ColumnMap map;
    for (const std::string& name : header) {
        const std::vector<std::string> words = letterWordsOf(name);
        const auto hasWord = [&](std::string_view word) { return hasItem(words, lowercase(word)); };
        const std::optional<std::size_t> named = columnNamed(name, run_csv::allColumns());
        const auto* ours = std::ranges::find_if(mappable, [&](const MappableColumn& known) {
            return !hasItem(map, known.column, &ColumnChoice::column) &&
                   (named ? named == known.column
                          : !hasWord("micro") && std::ranges::any_of(split(known.hints, ' '), hasWord));
        });
        if (ours == mappable.end())
            continue;
        const auto unit = std::ranges::find_if(ours->units, hasWord, &ColumnUnit::name);
        map.push_back({ours->column, name, unit == ours->units.end() ? 1 : unit->size});
    }
    return map;
}

std::string problemWith(const ColumnMap& map)
{
    for (const ColumnChoice& choice : map) {
        if (std::ranges::count(map, choice.header, &ColumnChoice::header) > 1)
            return fmt::format("\"{}\" is chosen twice.", choice.header);
    }
    const auto has = [&](Column column) { return hasItem(map, indexOf(column), &ColumnChoice::column); };
    return has(Column::Throughput) || (has(Column::Latency) && has(Column::Batch))
               ? ""
               : "Choose the throughput, or both the step time and the batch.";
}

bool namesAll(std::string_view text, const ColumnMap& map)
{
    const std::vector<std::string> header = glimpseOf(text).value_or(TableGlimpse()).header;
    return std::ranges::all_of(
        map, [&](const ColumnChoice& choice) { return hasItem(header, lowercase(choice.header), lowercase); });
}

std::optional<TableGlimpse> glimpseOf(std::string_view text)
{
    constexpr std::size_t rowsShown = 5;
    const auto isNumber = [](std::string_view field) { return parseDecimal(field).has_value(); };
    std::optional<TableGlimpse> widest;
    for (const char separator : csvSeparators) {
        CsvReader reader(text, separator);
        TableGlimpse glimpse;
        for (int row = 0;
             row <= mostTitleRows + static_cast<int>(rowsShown) && glimpse.rows.size() < rowsShown && reader.next();
             ++row) {
            const std::span fields = reader.fields();
            const bool hasNumber = std::ranges::any_of(fields, isNumber);
            if (hasNumber && fields.size() > 1 && fields.size() == glimpse.header.size())
                glimpse.rows.emplace_back(fields.begin(), fields.end());
            else if (!hasNumber && glimpse.rows.empty())
                glimpse.header.assign(fields.begin(), fields.end());
        }
        if (!glimpse.rows.empty() && (!widest || glimpse.header.size() > widest->header.size()))
            widest = std::move(glimpse);
    }
    return widest;
}

UnknownColumns::UnknownColumns(std::string_view file, std::string_view place, std::string_view cause,
                               TableGlimpse glimpse)
    : InputError(file, place, cause, remedyFor(glimpse)),
      m_table(std::make_shared<const std::pair<std::string, TableGlimpse>>(file, std::move(glimpse)))
{
}

} // namespace shardscope
