#include "app/cli/result_text.h"

#include "core/output/reports.h"
#include "core/runs/payoff.h"

#include <fmt/format.h>

#include <algorithm>

namespace shardscope {
namespace {

std::string describeAgreement(const Agreement& agreement)
{
    constexpr std::size_t mostListed = 40;
    std::string text = fmt::format("{}: {}\n", labelOf(agreement.measure), describe(agreement));
    if (!agreement.note.empty())
        text += fmt::format("Note: {}\n", agreement.note);
    for (const LoneRun& run : std::span(agreement.lone).first(std::min(agreement.lone.size(), mostListed)))
        text += fmt::format("  {}\n", describe(run));
    if (agreement.lone.size() > mostListed)
        text += fmt::format("  …and {} more; --json or a .csv lists them all\n", agreement.lone.size() - mostListed);
    return text;
}

std::string describeBatches(const Batches& batches)
{
    const SeriesSet& set = batches.sets[batches.shown];
    std::string text = fmt::format("{} on {}\n{}", set.label, formatCount(batches.gpus, "GPU"),
                                   alignColumns(fitTableOf(set, batches.gpus), 1));
    for (const BatchSeries& series : set.series) {
        if (const std::string verdict = verdictOn(set, series); series.gpus == batches.gpus && !verdict.empty())
            text += (text.ends_with(".\n") ? "" : "\nDoes it raise the best throughput?\n") + verdict + '\n';
    }
    return text;
}

/// Counts characters, not the bytes that continue one in UTF-8.
std::size_t widthOf(const std::string& text)
{
    return std::ranges::count_if(text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; });
}

} // namespace

std::string describeSpeedups(const Speedups& speedups)
{
    TextRows rows{{"Model", "Style", "Best strategy", "Batch", "Samples/s", "Step", "Speedup"}};
    std::string remarks;
    for (const ModelSpeedups& model : speedups.models) {
        for (const auto& [style, run, candidates, speedup] : model.bests)
            rows.push_back({model.label, std::string(keyOf(style)), describeBriefly(run),
                            run.globalBatch > 0 ? formatGrouped(run.globalBatch) : "",
                            formatNumber(run.samplesPerS.value_or(0)),
                            run.stepSeconds ? formatNumber(*run.stepSeconds) + " s" : "",
                            speedup ? formatNumber(*speedup) + "×" : ""});
        if (model.baseline != StyleGroup::Base)
            remarks += fmt::format("{} has no Base run: {}.\n", model.label,
                                   model.baseline ? "its speedups are " + model.describeBaseline()
                                                  : "nor has it a pure strategy to compare with");
    }
    return alignColumns(rows, 3) + remarks;
}

std::string describeSeries(std::span<const SeriesSet> sets)
{
    TextRows rows{{"Model", "Line", "GPUs", "Best samples/s", "At batch"}};
    for (const SeriesSet& set : sets) {
        for (const BatchSeries& series : set.series) {
            const BatchPoint* best = series.fastest();
            rows.push_back({set.label, series.name, formatGrouped(series.gpus),
                            best != nullptr      ? formatNumber(series.bestSamplesPerS())
                            : series.failedBatch ? "none fits"
                                                 : "none timed",
                            best != nullptr ? formatGrouped(best->batch) : ""});
        }
    }
    return alignColumns(rows, 2);
}

std::string describeFigure(const FigureData& data)
{
    return std::visit(Overloaded{[](const Tradeoffs&) { return std::string(); },
                                 [](const Speedups& speedups) { return describeSpeedups(speedups); },
                                 [](const Agreement& agreement) { return describeAgreement(agreement); },
                                 [](const Scaling& scaling) { return describeSeries(scaling.sets); },
                                 [](const Batches& batches) { return describeBatches(batches); }},
                      data);
}

std::string figureJson(const FigureData& data, const Warnings& warnings)
{
    JsonValue object = std::visit(
        Overloaded{[](const Tradeoffs& tradeoffs) {
                       return JsonValue{{"rows", tradeoffs.whole.rows.size()}, {"failed", tradeoffs.whole.failed}};
                   },
                   [](const Speedups& speedups) { return speedupsJson(speedups); },
                   [](const Agreement& agreement) { return agreementJson(agreement); },
                   [](const auto& lines) { return JsonValue{{"series", seriesJson(lines.sets)}}; }},
        data);
    object["warnings"] = warnings;
    return jsonText(object);
}

std::string alignColumns(const TextRows& rows, std::size_t leftColumns)
{
    std::vector<std::size_t> widths;
    for (const TextRow& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], widthOf(row[column]));
    }
    std::string text;
    for (const TextRow& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - widthOf(row[column]), ' ');
            line.append(column < leftColumns ? row[column] + padding : padding + row[column]).append("  ");
        }
        text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
    }
    return text;
}

Rows evenlyPicked(const Rows& front)
{
    constexpr std::size_t mostListed = 12;
    if (front.size() <= mostListed)
        return front;
    Rows picked;
    for (std::size_t index = 0; index < mostListed; ++index)
        picked.push_back(front[index * (front.size() - 1) / (mostListed - 1)]);
    return picked;
}

std::string describeShown(const Rows& front)
{
    const std::size_t shown = evenlyPicked(front).size();
    return shown == front.size() ? "" : fmt::format(", {} of its {}", shown, front.size());
}

std::string alignAllButLast(TextRows rows, std::size_t leftColumns)
{
    std::vector<std::string> last;
    for (TextRow& row : rows) {
        last.push_back(std::move(row.back()));
        row.pop_back();
    }
    const std::string aligned = alignColumns(rows, leftColumns);
    const std::vector<std::string_view> lines = split(aligned, '\n');
    std::string text;
    for (std::size_t row = 0; row < last.size(); ++row)
        text += fmt::format("{}  {}\n", lines[row], last[row]);
    return text;
}

} // namespace shardscope
