// Files that are read together: those of a folder, and those that are named one after another.

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/open/input.h"
#include "core/runs/sources.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <set>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> filesIn(const fs::path& folder, std::initializer_list<std::string_view> extensions)
{
    std::set<fs::path> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (hasItem(extensions, lowercase(entry.path().extension().string())) && entry.is_regular_file(error))
            files.insert(entry.path());
    }
    return files;
}

/// The progress of one of several files, as a part of the whole.
Progress partOf(const Progress& whole, std::size_t part, std::size_t parts)
{
    return {whole.stop, [&whole, part, parts](std::size_t done, std::size_t total) {
                whole.tell(part * total + done, parts * total);
            }};
}

/// The first trace takes in those of its job's other ranks.
void joinRanks(std::vector<Input>& inputs)
{
    const auto first = std::ranges::find_if(inputs, holds<Trace>);
    if (first == inputs.end())
        return;
    std::vector<Trace> ranks;
    ranks.push_back(std::move(std::get<Trace>(first->contents)));
    for (auto input = std::next(first); input != inputs.end();) {
        auto* trace = std::get_if<Trace>(&input->contents);
        if (trace == nullptr ||
            !std::ranges::all_of(ranks, [&](const Trace& rank) { return areOfOneJob(rank, *trace); })) {
            ++input;
            continue;
        }
        ranks.push_back(std::move(*trace));
        append(first->warnings, input->warnings);
        input = inputs.erase(input);
    }
    first->contents = ranks.size() > 1 ? joinedRanks(std::move(ranks), first->warnings) : std::move(ranks.front());
}

std::optional<Contents> readTracesIn(const fs::path& folder, Warnings& warnings, const Progress& progress)
{
    std::set<fs::path> files = filesIn(folder, {".json", ".gz"});
    std::erase_if(files, [](const fs::path& file) {
        return !contains(file.filename().string(), ".json") || !beginsLikeChromeTrace(file);
    });
    std::vector<Input> traces;
    for (const fs::path& file : files) {
        Warnings own;
        Trace trace = readChromeTrace(file, own, partOf(progress, traces.size(), files.size()));
        traces.push_back({file.string(), std::move(trace), std::move(own)});
    }
    joinRanks(traces);
    if (traces.empty())
        return std::nullopt;
    warnings = std::move(traces.front().warnings);
    for (const Input& other : std::span(traces).subspan(1))
        warnings.push_back(located(other.path, {}, "is no further rank of the first trace's job, and is left out"));
    return std::move(traces.front().contents);
}

/// Other tables, such as the numbers of a figure, are passed over.
std::optional<RunTable> readResultsIn(const fs::path& folder, const ReadHints& hints, Warnings& warnings)
{
    std::optional<RunTable> all;
    for (const fs::path& file : filesIn(folder, {".csv", ".tsv"})) {
        try {
            Input input = readInputFile(file, hints);
            if (auto* table = std::get_if<RunTable>(&input.contents))
                appendRuns(all ? *all : all.emplace(), std::move(*table));
            append(warnings, input.warnings);
        } catch (const UnknownColumns&) {
            InputGuard::forget(file);
            warnings.push_back(located(file.string(), {}, "is no table of runs, and is left out"));
        }
    }
    if (all)
        all->name = lastNameOf(folder);
    return all;
}

bool mergeProfiles(Input& into, const Input& from)
{
    auto* model = std::get_if<Model>(&into.contents);
    const auto* more = std::get_if<Model>(&from.contents);
    if (model == nullptr || more == nullptr || more->profiles.size() != 1 || more->layers != model->layers)
        return false;
    const ProfileCell& cell = more->profiles.front();
    if (findCell(model->profiles, cell.device, cell.tp, cell.batch) != nullptr)
        return false;
    model->profiles.push_back(cell);
    sortCells(model->profiles);
    append(into.warnings, from.warnings);
    return true;
}

Contents readFolder(const fs::path& folder, const ReadHints& hints, Warnings& warnings, const Progress& progress)
{
    std::vector<JsonNode> profiles;
    for (const fs::path& file : metisProfilesIn(folder))
        profiles.push_back(JsonNode::parse(readText(file), file.string()));
    if (!profiles.empty())
        return readMetisProfiles(profiles, warnings);
    if (std::error_code error; fs::is_regular_file(folder / "config.json", error)) {
        Input config = readInputFile(folder / "config.json", hints);
        warnings = std::move(config.warnings);
        return std::move(config.contents);
    }
    if (const std::vector<fs::path> files = papayaFilesIn(folder); !files.empty())
        return readPapaya(files, folder, warnings);
    if (std::optional<RunTable> results = readResultsIn(folder, hints, warnings))
        return std::move(*results);
    if (std::optional<Contents> traces = readTracesIn(folder, warnings, progress))
        return std::move(*traces);
    throw InputError(folder.string(), {},
                     "the folder holds no layer profiles, config.json, benchmarks, results or traces",
                     "Choose a folder with files named like DeviceType.A100_tp1_bs1.json or speed_results.json");
}

} // namespace

Input readInput(const fs::path& path, const ReadHints& hints, const Progress& progress)
{
    if (std::error_code error; !fs::is_directory(path, error))
        return readInputFile(path, hints, progress);
    Input input{path.string(), {}, {}};
    input.contents = readFolder(path, hints, input.warnings, progress);
    return input;
}

std::vector<Input> readInputs(std::span<const std::string> paths, const ReadHints& hints, const Progress& progress)
{
    return readInputs(paths, [&](const std::string&) { return hints; }, progress);
}

std::vector<Input> readInputs(std::span<const std::string> paths,
                              const std::function<ReadHints(const std::string& path)>& hintsOf,
                              const Progress& progress)
{
    std::vector<Input> inputs;
    for (std::size_t index = 0; const std::string& path : paths) {
        Input input = readInput(path, hintsOf(path), partOf(progress, index++, paths.size()));
        if (inputs.empty() || !mergeProfiles(inputs.back(), input))
            inputs.push_back(std::move(input));
    }
    joinRanks(inputs);
    joinHosts(inputs, false);
    return inputs;
}

void requireOneOfEachPart(std::span<const Input> inputs)
{
    const auto partOf = [](const Input& input) -> std::string_view {
        const std::string_view kind = kindOf(input.contents);
        if (holds<Task>(input) || holds<RunConfig>(input))
            return "set of a trainer's settings";
        if (holds<RunTable>(input) || holds<Benchmarks>(input) || holds<CollectiveTests>(input))
            return {};
        return kind == "profiles" ? "model" : kind == "measured" ? "table of measured runs" : kind;
    };
    std::map<std::string_view, const Input*> seen;
    for (const Input& input : inputs) {
        const auto [first, isNew] = seen.try_emplace(partOf(input), &input);
        if (!isNew && !first->first.empty() && first->second->path != input.path)
            throw InputError(input.path, {},
                             fmt::format("is a second {}, beside {}", first->first, first->second->path),
                             "Give one at a time");
    }
}

void joinHosts(std::vector<Input>& inputs, bool looksBeside)
{
    const auto hosts = std::find_if(inputs.rbegin(), inputs.rend(), holds<HostList>);
    if (hosts == inputs.rend())
        return;
    std::optional<Input> types;
    const fs::path beside = fs::path(hosts->path).replace_filename("clusterfile.json");
    if (const auto named = std::find_if(inputs.rbegin(), inputs.rend(), holds<HostTypes>); named != inputs.rend())
        types = *named;
    else if (std::error_code absent; looksBeside && fs::is_regular_file(beside, absent))
        types = readInput(beside);
    if (!types || !holds<HostTypes>(*types))
        return;
    hosts->contents = clusterOf(std::get<HostList>(hosts->contents), std::get<HostTypes>(types->contents));
    std::erase_if(inputs, holds<HostTypes>);
}

} // namespace shardscope
