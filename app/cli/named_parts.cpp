#include "app/cli/named_parts.h"

#include "app/cli/terminal_progress.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

void requireHolds(bool holdsIt, const Input& input, std::string_view flag, std::string_view wanted)
{
    if (!holdsIt)
        throw InputError(input.path, flag, fmt::format("holds {}", describeKind(input.contents)),
                         fmt::format("Give a {}", wanted));
}

/// A preset's name, or else a file that must hold such a part.
template <class Part>
std::optional<Input> partFrom(const Arguments& arguments, OwnFormat format, Part (*read)(const JsonNode&, Warnings&))
{
    const std::string name = fmt::format("--{}", labelOf(format));
    const std::optional<JsonNode> flag = arguments.find(name);
    if (!flag)
        return std::nullopt;
    const std::string value = flag->text();
    std::error_code error;
    const bool isPath =
        std::filesystem::exists(value, error) || value.find('/') != std::string::npos || value.ends_with(".json");
    if (format == OwnFormat::Cluster && !isPath && value.find_first_of(":+") != std::string::npos)
        return Input{value, ListedCluster{clusterOfPresets(value, name)}, {}};
    if (findPreset(format, value) || !isPath) {
        Warnings warnings;
        Part part = read(*flag, warnings);
        return Input{value, std::move(part), std::move(warnings)};
    }
    Input input = readInput(value);
    const bool isOthersCluster = holds<FlatSystem>(input) || holds<HostTypes>(input) || holds<HostList>(input);
    requireHolds(holds<Part>(input) || (format == OwnFormat::Cluster && isOthersCluster), input, name, labelOf(format));
    return input;
}

std::optional<Input> calibrationInputFrom(const Arguments& arguments)
{
    const std::optional<JsonNode> path = arguments.find(calibrationOption.flag);
    if (!path)
        return std::nullopt;
    Input input = readInput(path->text());
    requireHolds(holds<Calibration>(input), input, calibrationOption.flag, "calibration of ours or of DistIR's");
    return input;
}

template <class Part>
std::optional<Part> contentsOf(const std::optional<Input>& input, Warnings& warnings)
{
    if (!input)
        return std::nullopt;
    requireHolds(holds<Part>(*input), *input, {}, "preset or a file of ours");
    warnings.insert(warnings.end(), input->warnings.begin(), input->warnings.end());
    return std::get<Part>(input->contents);
}

} // namespace

std::vector<Input> readShowingProgress(std::span<const std::string> paths, const ColumnMap& columns)
{
    TerminalProgress bar;
    return readInputs(paths, columns, bar.showing("Reading"));
}

std::vector<Input> withNamedParts(std::span<const Input> files, const Arguments& arguments)
{
    std::vector inputs(files.begin(), files.end());
    for (const std::optional<Input>& part :
         {partFrom(arguments, OwnFormat::Model, readModel), partFrom(arguments, OwnFormat::Cluster, readCluster),
          partFrom(arguments, OwnFormat::Stack, readStack)}) {
        if (part)
            inputs.push_back(*part);
    }
    if (std::optional<Input> calibration = calibrationInputFrom(arguments))
        inputs.push_back(std::move(*calibration));
    if (const std::optional<JsonNode> path = arguments.find("--task")) {
        const Input& task = inputs.emplace_back(readInput(path->text()));
        requireHolds(holds<Task>(task) || holds<RunConfig>(task), task, "--task",
                     "MAD-Max task, or the config, script or log of a trainer");
    }
    if (const std::optional<JsonNode> path = arguments.find("--hostfile")) {
        if (arguments.has("--cluster") && std::ranges::none_of(inputs, holds<HostTypes>))
            path->fail("--cluster does not name a Metis cluster file", "Give its clusterfile.json");
        const Input& hosts = inputs.emplace_back(readInput(path->text()));
        requireHolds(holds<HostList>(hosts), hosts, "--hostfile", "hostfile, with lines like 10.0.0.1 slots=8");
    }
    joinHosts(inputs, true);
    for (const Input& input : inputs) {
        if (holds<HostList>(input))
            throw InputError(input.path, {},
                             "a hostfile does not say what its nodes are, and no clusterfile.json is beside it",
                             "Name one with --cluster");
        if (holds<HostTypes>(input))
            throw InputError(input.path, {}, "a Metis cluster file does not say how many nodes there are",
                             "Add --hostfile");
    }
    return inputs;
}

std::optional<Calibration> calibrationFrom(const Arguments& arguments, Warnings& warnings)
{
    return contentsOf<Calibration>(calibrationInputFrom(arguments), warnings);
}

Setting namedSettingFrom(const Arguments& arguments, Warnings& warnings)
{
    return {.model = contentsOf<Model>(partFrom(arguments, OwnFormat::Model, readModel), warnings),
            .cluster = contentsOf<Cluster>(partFrom(arguments, OwnFormat::Cluster, readCluster), warnings),
            .stack = contentsOf<Stack>(partFrom(arguments, OwnFormat::Stack, readStack), warnings),
            .calibration = calibrationFrom(arguments, warnings)};
}

ColumnMap columnsFrom(const Arguments& arguments)
{
    const auto flag = arguments.flags.find(columnOption.flag);
    return flag == arguments.flags.end() ? ColumnMap() : parseColumnMap(flag->second, flag->first);
}

} // namespace shardscope
