#include "app/cli/scenario_flags.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/open/synthesis.h"
#include "core/presets/preset_nodes.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// The model, its length and its nodes, as every command takes them.
Scenario sourceFrom(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.empty() && !arguments.has("--model"))
        throw InputError({}, "synth", "nothing is named", "Give a folder of layer profiles, or --model");
    const std::optional<JsonNode> device = arguments.find("--device");
    std::vector<Input> inputs = readOperands(arguments);
    if (device) {
        if (arguments.has("--cluster") || arguments.has("--hostfile"))
            device->fail("the cluster names the devices already", "Leave out one of the two");
        const std::optional<Device> called = deviceCalled(device->text());
        const Device chosen = called ? *called : readDevice(*device, warnings);
        inputs.push_back({chosen.name, Cluster{chosen.name, {}, {nodesWith(chosen)}}, {}});
    }
    Scenario scenario = scenarioWithoutStrategy(inputs, arguments, warnings);
    if (device && !scenario.model.profiles.empty())
        device->fail("the flag is for a model without profiles", "Use --derive for another device");
    if (Model& model = scenario.model; !model.profiles.empty() && arguments.has("--seq")) {
        model.maxSequence = scenario.workload.sequence;
        model.sequence = arguments.has("--hidden") || model.sequence > 0 ? model.maxSequence : 0;
    }
    return scenario;
}

Derivation derivationFrom(const Arguments& arguments)
{
    return {.rule = arguments.choice<DerivingRule>("--rule").value_or(DerivingRule::Trend),
            .layers = arguments.count("--layers", fewestProfiledLayers, maxLayers).value_or(0),
            .maxBatch = arguments.count("--max-batch", 1, maxDerivedBatch).value_or(0),
            .maxTp = arguments.count("--max-tp", 1, maxDerivedTp).value_or(0),
            .source = arguments.text("--from")};
}

std::string runSynth(const Arguments& arguments, Warnings& warnings)
{
    const std::string& out = arguments.required("--out", "derived");

    const auto [derived, errors] = synthesise(sourceFrom(arguments, warnings), derivationFrom(arguments),
                                              arguments.text("--derive"), "--derive", warnings);
    const int written =
        writeMetisFolder(derived, out, arguments.has("--force") ? Overwrite::Yes : Overwrite::No, warnings);

    std::string text = fmt::format("Wrote {} to {}. Of the {} cells of {} layers, {} are synthetic.\n",
                                   formatCount(written, "file"), out, derived.profiles.size(), layerCount(derived),
                                   std::ranges::count_if(derived.profiles, &ProfileCell::synthetic));
    return errors.cells == 0 ? text : text + describe(errors) + '\n';
}

} // namespace

Command synthCommand()
{
    constexpr std::string_view sourceGroup = "The source";
    return {.name = "synth",
            .summary = "Derive layer profiles from measured ones, or from the roofline model",
            .operands = {"FOLDER", "", "Layer profiles, or a model's or a scenario's file"},
            .options = {{"--out", "FOLDER", "Where to write them, in Metis's format"},
                        {"--layers", "N", "The depth, with the embedding and the head (default: as it is)"},
                        {"--max-batch", "N", "Every power of two up to this (default: the largest there is, or 4)"},
                        {"--max-tp", "N", "The same for tp"},
                        {"--derive", "DEVICE[=FACTOR]",
                         "Another device at so many times the time, or by the presets' ratio", "Options", true},
                        {"--from", "DEVICE", "What it is derived from (default: the one with most measured cells)"},
                        {"--rule", "trend|doubling", "Fit trends (default), or scale time by batch over tp"},
                        {"--force", "", "Replace files that exist"},
                        {"--model", "NAME|FILE", "A model to profile with the roofline model", sourceGroup},
                        {"--device", "NAME", "Its GPU (default h100-80gb)", sourceGroup},
                        {"--cluster", "NAME|FILE",
                         "Or its nodes; for measured profiles, the links that tp's traffic takes", sourceGroup},
                        {"--hostfile", "FILE", "With a Metis cluster file", sourceGroup},
                        {readAsOption.flag, readAsOption.value, readAsOption.help, sourceGroup},
                        {calibrationOption.flag, calibrationOption.value, calibrationOption.help, sourceGroup},
                        {"--seq", "N", "Tokens a sample", sourceGroup},
                        {"--hidden", "N", "The width of a measured model (default 4096)", sourceGroup}},
            .examples = R"(
  shardscope synth measured --out derived --layers 26 --max-batch 16 --max-tp 8 --derive V100=3.5 --derive T4
  shardscope synth --model llama-3.1-8b --device a100-80gb --seq 2048 --out llama-profiles)",
            .run = runSynth};
}

} // namespace shardscope
