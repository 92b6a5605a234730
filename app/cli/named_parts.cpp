#include "app/cli/scenario_flags.h"
#include "app/cli/terminal_progress.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {

std::vector<Input> readShowingProgress(std::span<const std::string> paths, const ReadHints& hints)
{
    TerminalProgress bar;
    return readInputs(paths, hints, bar.showing("Reading"));
}

Request partsFrom(std::span<const Input> files, const Arguments& arguments, Warnings& warnings)
{
    std::vector inputs(files.begin(), files.end());
    for (const OwnFormat format : {OwnFormat::Model, OwnFormat::Cluster, OwnFormat::Stack}) {
        if (const std::optional<JsonNode> name = arguments.find(fmt::format("--{}", labelOf(format))))
            inputs.push_back(partNamed(format, *name, {}, hintsFrom(arguments)));
    }
    if (const std::optional<JsonNode> path = arguments.find(calibrationOption.flag)) {
        const Input& input = inputs.emplace_back(readInput(path->text()));
        requireHolds(holds<Calibration>(input), input, *path, "calibration of ours or of DistIR's");
    }
    if (const std::optional<JsonNode> path = arguments.find("--task"))
        inputs.push_back(taskNamed(*path, {}, hintsFrom(arguments)));
    if (const std::optional<JsonNode> path = arguments.find("--hostfile")) {
        if (arguments.has("--cluster") && std::ranges::none_of(inputs, holds<HostTypes>))
            path->fail("--cluster does not name a Metis cluster file", "Give its clusterfile.json");
        const Input& hosts = inputs.emplace_back(readInput(path->text()));
        requireHolds(holds<HostList>(hosts), hosts, *path, "hostfile, with lines like 10.0.0.1 slots=8");
    }
    Request request;
    takeInputs(request, std::move(inputs), warnings);
    return request;
}

ReadHints hintsFrom(const Arguments& arguments)
{
    const std::string_view flag = columnOption.flag;
    ReadHints hints{arguments.has(flag) ? parseColumnMap(arguments.text(flag), flag) : ColumnMap(),
                    arguments.text(readAsOption.flag)};
    const std::string given = arguments.text(setOption.flag);
    std::string name;
    for (const std::string_view part : wordsOf(given, ",")) {
        // A value may have commas of its own.
        const std::optional<std::string_view> value = after(part, "=");
        name = value ? trimmed(part.substr(0, part.find('='))) : name;
        if (name.empty())
            throw InputError({}, setOption.flag, fmt::format("\"{}\" gives no name a value", part),
                             "Write it like TP=4");
        hints.values[name] = value ? std::string(*value) : fmt::format("{},{}", hints.values[name], part);
    }
    for (const Setting& setting : allSettings()) {
        if (arguments.has(setting.flag()))
            hints.settings[setting.id] = arguments.text(setting.flag());
    }
    return hints;
}

std::vector<Input> readOperands(const Arguments& arguments)
{
    return readInputs(arguments.operands, hintsFrom(arguments));
}

} // namespace shardscope
