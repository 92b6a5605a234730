#include "core/open/request.h"
#include "core/output/reports.h"
#include "core/runs/sources.h"
#include "core/syntax/text_file.h"

#include <shardscope/files.h>

namespace shardscope {
namespace {

Scenario resolveWith(Request request, std::span<const std::string> paths, const SettingValues& settings,
                     Warnings* warnings)
{
    constexpr std::string_view familyKey = "read_as";
    ReadHints hints;
    for (const auto& [key, text] : settings)
        hints.family = key == familyKey ? text : hints.family;
    std::vector<Input> inputs = readInputs(paths, hints);
    constexpr std::array parts{OwnFormat::Model, OwnFormat::Cluster, OwnFormat::Stack};
    for (const auto& [key, text] : settings) {
        const JsonNode value = JsonNode::ofFlag(key, text);
        if (const auto* part = std::ranges::find(parts, key, labelOf<OwnFormat>); part != parts.end())
            inputs.push_back(partNamed(*part, value, {}, hints));
        else if (key != familyKey)
            request.state(key, value);
    }
    Warnings unreported;
    Warnings& notes = warnings != nullptr ? *warnings : unreported;
    takeInputs(request, std::move(inputs), notes);
    return resolve(request, notes);
}

} // namespace

Scenario loadScenario(const std::vector<std::string>& paths, const SettingValues& settings, Warnings* warnings)
{
    return resolveWith({}, paths, settings, warnings);
}

Scenario withSettings(const Scenario& base, const SettingValues& settings, Warnings* warnings)
{
    return resolveWith({.base = base}, {}, settings, warnings);
}

RunList loadRuns(const std::vector<std::string>& paths, Warnings* warnings)
{
    const auto all = std::make_shared<RunTable>();
    for (Input& input : readInputs(paths)) {
        const auto* log = std::get_if<RunConfig>(&input.contents);
        if (RunTable* table = runsIn(input))
            appendRuns(*all, std::move(*table));
        else if (log != nullptr && log->logged)
            appendRuns(*all, loggedRunsOf(*log));
        else
            refuseKind(input, "Give a table of runs");
        if (warnings != nullptr)
            warnings->insert(warnings->end(), input.warnings.begin(), input.warnings.end());
    }
    return RunList(all);
}

std::string inspectJson(const std::string& path)
{
    return inspectionJson(std::array{readInput(path)});
}

void saveScenario(const Scenario& scenario, const std::filesystem::path& path)
{
    writeAtomically(path, scenarioText(scenario));
}

void saveRuns(const RunList& runs, const std::filesystem::path& path)
{
    writeAtomically(path, [&](std::ostream& out) { runs.writeCsv(out); });
}

} // namespace shardscope
