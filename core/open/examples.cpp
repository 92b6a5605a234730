#include "core/open/examples.h"

#include "core/formats/huggingface/hf_config.h"
#include "core/formats/tables/run_csv.h"
#include "core/presets/presets.h"
#include "core/profiles/derived_profiles.h"
#include "core/search/search.h"
#include "core/syntax/text_file.h"

#include <sstream>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

Scenario presetScenario(std::string_view model, std::string_view cluster)
{
    Scenario scenario;
    scenario.model = modelPreset(model);
    scenario.cluster = clusterPreset(cluster);
    scenario.stack = stackPreset(defaultStackName);
    scenario.workload.precision = defaultPrecision(scenario.cluster);
    return scenario;
}

Model exampleProfiles()
{
    Scenario scenario = presetScenario("llama-2-7b", "dgx-a100");
    scenario.workload.sequence = assumedProfileSequence;
    constexpr std::array sizes{1, 2, 4};
    Warnings unreported;
    return rooflineProfiles(scenario, sizes, sizes, unreported);
}

std::string gridText()
{
    Scenario scenario = presetScenario("mlp-medium", "dgx2-v100");
    scenario.workload.globalBatch = 8192;
    scenario.workload.optimizer = Optimizer::Sgd;
    RunTable table = searchGrid(scenario).table;
    std::ranges::sort(table.runs, {}, [](const Run& run) { return std::tuple(run.pp, run.tp, run.microBatch()); });
    std::ostringstream text;
    writeRunCsv(text, table);
    return std::move(text).str();
}

} // namespace

std::vector<fs::path> writeExamples(const fs::path& folder, Overwrite overwrite, Warnings& warnings)
{
    const fs::path scenario = folder / "llama-3.1-70b-on-64-h100.scenario.json";
    const fs::path config = folder / "llama-2-13b.config.json";
    const fs::path profiles = folder / "llama-2-7b-a100-profiles";
    const fs::path grid = folder / "mlp-medium-on-16-v100.csv";
    const fs::path study = folder / "paper-figures.study.yaml";
    if (std::error_code error; !fs::create_directories(profiles, error) && error)
        throw WriteError(profiles, error.message());
    const auto write = [&](const fs::path& file, std::string_view text) {
        if (std::error_code error; overwrite == Overwrite::Yes || !fs::exists(file, error))
            writeAtomically(file, text);
        else if (readText(file) != text)
            warnings.push_back(
                located(file.string(), {}, "differs from the example, and is kept; --force replaces it"));
    };
    write(scenario, scenarioText(exampleScenario()));
    write(config, llamaConfigText(modelPreset("llama-2-13b")));
    for (const auto& [name, text] : metisFilesOf(exampleProfiles()))
        write(profiles / name, text);
    write(grid, gridText());
    write(study, embeddedText("examples/" + study.filename().string()));
    return {scenario, config, profiles, grid, study};
}

} // namespace shardscope
