#include "core/formats/tables/run_csv.h"
#include "core/formats/tables/run_csv_columns.h"
#include "core/runs/ranking.h"
#include "core/runs/sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <shardscope/version.h>

namespace shardscope {
namespace {

using namespace run_csv;

void writeOption(CsvWriter& csv, const Field& field)
{
    if (const Binding& binding = field.binding; binding.domain.isSpelled())
        csv.text(binding.domain.spell(binding.get()));
    else
        csv.number(binding.get());
}

/// With spaces, since a spreadsheet would take "9,7" for a number.
std::string spaced(std::span<const int> counts)
{
    return fmt::format("{}", fmt::join(counts, " "));
}

/// The columns from the sequence to whether it fits.
void writeDetails(CsvWriter& csv, const Run& run, const RunSource& source)
{
    const std::optional<RunDetails>& details = run.details;
    if (!details) {
        csv.number(source.platform.sequence > 0 ? std::optional<double>(source.platform.sequence) : std::nullopt);
        for (int column = static_cast<int>(Column::Sequence) + 1; column <= static_cast<int>(Column::Fits); ++column)
            csv.number({});
        return;
    }
    csv.number(details->sequence)
        .text(keyOf(details->options->zero))
        .text(keyOf(details->options->schedule))
        .text(keyOf(details->options->recompute));
    const bool hasTokens = details->countsTokens || details->sequence == 1;
    csv.number(hasTokens ? std::optional(run.samplesPerS.value_or(0) * details->tokensEach()) : std::nullopt)
        .number(details->mfu)
        .number(details->fits ? 1 : 0);
}

/// Worded so that the row is read back as measured, or as simulated, under any file name.
std::string originOf(const Run& run, const RunSource& source)
{
    if (source.isMeasured)
        return soundsMeasured(source.name) ? source.name : "measured: " + source.name;
    return run.details || source.path.empty() ? fmt::format("simulated by {}", programName()) : source.name;
}

void writeRun(CsvWriter& csv, const Run& run, const RunSource& source, const Budget& budget)
{
    const std::optional<double> batch = run.globalBatch > 0 ? std::optional<double>(run.globalBatch) : std::nullopt;
    csv.text(run.model).number(static_cast<double>(run.gpus())).number(batch);
    csv.number(run.dp).number(run.tp).number(run.pp).number(run.microBatches);
    if (run.failed() && !run.hasOnlyMemory())
        csv.number(-1).number({}).number(-1);
    else
        csv.number(run.stepSeconds).number(run.samplesPerS).number(run.peakMemoryBytes);
    csv.number(batch ? std::optional<double>(run.microBatch()) : std::nullopt);
    writeDetails(csv, run, source);
    csv.number(source.capacityBytes).text(keyOf(run.style()));
    csv.text(originOf(run, source));
    for (const double setting : {source.headroom, budget.tokens, budget.pricePerGpuHour})
        csv.number(setting > 0 ? std::optional(setting) : std::nullopt);
    csv.number(numberAt(run, RunColumn::Days, budget)).number(numberAt(run, RunColumn::Cost, budget));
    csv.text(source.platform.cluster).text(source.platform.stack).text(source.platform.precision);
    const RunDetails own = run.details.value_or(RunDetails());
    csv.text(spaced(own.options->layersPerStage)).text(source.platform.mode);
    for (const auto member : {&RunDetails::firstTokenSeconds, &RunDetails::tokenSeconds}) {
        csv.number(own.*member > 0 ? std::optional<double>(own.*member) : std::nullopt);
    }
    csv.text(formatStages(own.options->stages)).text(spaced(own.options->groupOrder)).text(own.devices);
    csv.number(run.details ? std::optional<double>(own.isSynthetic ? 1 : 0) : std::nullopt);
    csv.text(source.method).text(source.platform.workload).text(textAt(run, RunColumn::Trainers));
    const auto& [rate, restart, bytes, bytesPerS, seconds] = budget.failures;
    for (const double figure : {rate, restart, bytes, bytesPerS, seconds})
        csv.number(rate > 0 ? std::optional(figure) : std::nullopt);
}

} // namespace

void writeRunCsv(std::ostream& out, const RunTable& table)
{
    writeRunCsv(out, table, allRows(table.runs));
}

void writeRunCsv(std::ostream& out, const RunTable& table, std::span<const std::size_t> rows)
{
    CsvWriter csv(out);
    for (const EnumName& column : allColumns())
        csv.text(column.key);
    csv.endRow();
    const RunSource own = ownSourceOf(table);
    Strategy options;
    const Fields fields = optionsOf(options);
    for (const std::size_t row : rows) {
        const Run& run = table.runs[row];
        const RunSource& source = run.source.isSet() ? *run.source : own;
        writeRun(csv, run, source, table.budget);
        options = run.details ? *run.details->options : Strategy();
        for (const Field& field : fields) {
            if (run.details)
                writeOption(csv, field);
            else
                csv.number({});
        }
        csv.endRow();
    }
}

} // namespace shardscope
