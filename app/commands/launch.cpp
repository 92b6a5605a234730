#include "core/trainers/launch.h"

#include "app/cli/scenario_flags.h"
#include "core/base/ranges.h"
#include "core/syntax/text_file.h"

namespace shardscope {
namespace {

std::string runLaunch(const Arguments& arguments, Warnings& warnings)
{
    arguments.required("--for", "megatron");
    const std::optional<ServerSoftware> server = fromKey<ServerSoftware>(lowercase(arguments.text("--for")));

    const Result result = simulateStep(validScenarioFrom(readOperands(arguments), arguments, warnings));
    LaunchSettings settings = server ? launchSettingsOf(result, *server)
                                     : launchSettingsOf(result, arguments.choice<Trainer>("--for").value_or(Trainer()));
    const std::optional<JsonNode> out = arguments.find("--out");
    if (!out)
        return std::move(settings.text);

    writeAtomically(out->text(), settings.text);
    append(warnings, settings.notes);
    return {};
}

} // namespace

Command launchCommand()
{
    return {.name = "launch",
            .summary = "Write the settings for a real run of one strategy",
            .operands = scenarioOperand,
            .options = withScenarioOptions({{"--for", "TRAINER",
                                             "megatron, deepspeed, torchtitan, or torchtitan-toml for its older job "
                                             "files; trl or torchtune to fine-tune; vllm or sglang to serve"},
                                            {"--out", "FILE", "Write them there and not to stdout"}}),
            .examples = R"(
  shardscope launch --for megatron --model llama-3.1-70b --gpus 64 --tp 4 --pp 4 --zero 1 --global-batch 64
  shardscope launch --for deepspeed --model llama-3.1-8b --gpus 8 --zero 3 --out ds_config.json
  shardscope launch --for vllm --model llama-3.1-70b --gpus 8 --tp 4 --concurrency 64
  shardscope launch scenario.json --for torchtitan --out train.sh)",
            .run = runLaunch,
            .outputs = {"--out"}};
}

} // namespace shardscope
