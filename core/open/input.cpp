#include "core/open/input.h"

#include "core/base/text.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/open/foreign_files.h"
#include "core/open/formats.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

namespace shardscope {

RunTable* runsIn(Input& input)
{
    auto* benchmarks = std::get_if<Benchmarks>(&input.contents);
    return benchmarks != nullptr ? &benchmarks->table : std::get_if<RunTable>(&input.contents);
}

Input readInputFile(const std::filesystem::path& path, const ReadHints& hints, const Progress& progress)
{
    Input input{path.string(), {}, {}};
    if (beginsLikeChromeTrace(path)) {
        input.contents = readChromeTrace(path, input.warnings, progress);
        std::get<Trace>(input.contents).files = {input.path};
        return input;
    }
    refuseForeignFile(path);
    SourceText source{path, readText(path), hints};
    for (const Format& format : allFormats()) {
        if (format.recognises(source)) {
            format.read(source, input);
            if (auto* trace = std::get_if<Trace>(&input.contents))
                trace->files = {input.path};
            return input;
        }
    }

    if (trimmed(source.text).empty())
        throw InputError(input.path, {}, "the file is empty", adviceOnFormats());
    if (source.isJson() || trimmed(source.text).starts_with('['))
        (source.object() != nullptr ? *source.object() : JsonNode::parse(source.text, input.path))
            .fail("is JSON, but of no known format", adviceOnFormats());
    if (std::optional<TableGlimpse> glimpse = glimpseOf(source.start()))
        throw UnknownColumns(input.path, "line 1",
                             hints.columns.empty()
                                 ? "is a table, but not with known columns"
                                 : fmt::format("has too few of the columns that are named, such as \"{}\"",
                                               hints.columns.front().header),
                             std::move(*glimpse));
    throw InputError(input.path, "line 1", "is neither JSON nor a table with known columns", adviceOnFormats());
}

std::string_view kindOf(const Contents& contents)
{
    if (const auto* model = std::get_if<Model>(&contents); model != nullptr && !model->profiles.empty())
        return "profiles";
    if (const auto* config = std::get_if<RunConfig>(&contents); config != nullptr && config->logged)
        return "runs";
    constexpr std::array<std::string_view, std::variant_size_v<Contents>> kinds{
        "scenario",    "model", "cluster",  "device",      "stack",       "runs",    "measured",
        "cluster",     "task",  "timeline", "hostfile",    "clusterfile", "cluster", "benchmarks",
        "calibration", "study", "config",   "collectives", "schedule",    "lesson"};
    return kinds[contents.index()];
}

std::string describeKind(const Contents& contents)
{
    const std::string_view kind = kindOf(contents);
    if (kind == "profiles")
        return "layer profiles";
    if (std::holds_alternative<FlatSystem>(contents))
        return "a MAD-Max system";
    if (const auto* config = std::get_if<RunConfig>(&contents))
        return fmt::format("{} {}", config->logged ? "a run of" : "settings for", config->writer());
    if (kind == "collectives")
        return "the output of nccl-tests";
    if (kind == "benchmarks")
        return "Papaya's benchmarks";
    if (kind == "clusterfile")
        return "a Metis cluster file";
    if (kind == "measured")
        return "a table of measured runs";
    return fmt::format("a {}", kind == "runs" ? "table of runs" : kind);
}

void refuseKind(const Input& input, std::string_view remedy, std::string_view place)
{
    throw InputError(input.path, place, "holds " + describeKind(input.contents), remedy);
}

std::string profileAssumptions(bool hiddenAssumed, bool sequenceAssumed)
{
    std::vector<std::string> assumed;
    if (hiddenAssumed)
        assumed.push_back(fmt::format("a hidden size of {}", assumedProfileHidden));
    if (sequenceAssumed)
        assumed.push_back(fmt::format("a sequence of {}", assumedProfileSequence));
    return fmt::format("layer profiles state no width or length; assuming {}", joined(assumed, " and "));
}

} // namespace shardscope
