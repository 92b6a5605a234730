#include "app/cli/scenario_flags.h"

#include "core/open/bare_pipeline.h"
#include "core/plan/validity.h"
#include "core/syntax/input_guard.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// A study may state these for several models at once, but on a command line they can only be slips.
void refuseIdleFlags(const Request& request, const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    if (const JsonNode* flag = request.find(SettingId::NewTokens);
        flag != nullptr && scenario.workload.newTokens > 0 && !isDecoder(scenario.model))
        throw InputError(request.origin, flag->where(), "only a decoder generates tokens", "Leave it out");
    if (const JsonNode* flag = request.find(SettingId::ShardGroup);
        flag != nullptr && strategy.shardGroup > 0 && strategy.zero == Zero::Off)
        flag->fail("without ZeRO nothing is sharded", "Add --zero 1, 2 or 3");
    for (const SettingId id : {SettingId::MeanLength, SettingId::LengthSpread, SettingId::Packing}) {
        if (const JsonNode* flag = request.find(id); flag != nullptr && !settingOf(id).existsIn(scenario))
            flag->fail(takesLengths(scenario) ? "all samples are as long as the sequence"
                                              : "lengths vary only in training, for a model of tokens without profiles",
                       takesLengths(scenario) ? "Add --mean-length" : "Leave it out");
    }
    if (const JsonNode* flag = request.find(SettingId::SlowRank)) {
        if (scenario.cluster.groups.front().slowGpu == 1)
            flag->fail("no GPU is slow", "Add --slow-gpu");
        flag->count(0, deviceCount(scenario.cluster) - 1);
    }
    for (const LayerClass layers : allOf<LayerClass>()) {
        if (const JsonNode* flag = request.find(settingOf(layers));
            flag != nullptr && !hasClass(scenario.model, layers))
            flag->fail(fmt::format("{} has no {} layers", scenario.model.name, keyOf(layers)), "Leave the flag out");
    }
}

Scenario barePipelineFrom(const Request& request, const Arguments& arguments, Warnings& warnings)
{
    if (const std::optional<std::string_view> flag =
            scenarioFlagBeyond(arguments, {"--pp", "--microbatches", "--schedule", "--chunks", "--pass-order",
                                           "--global-batch", "--micro-batch"}))
        throw InputError({}, *flag, "with --pass-times and no model, only the pipeline counts", "Leave it out");
    return barePipelineOf(request, warnings);
}

} // namespace

Request requestFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    Request request = partsFrom(inputs, arguments, warnings);
    stateFlags(request, arguments);
    if (const std::optional<JsonNode> schedule = arguments.find("--schedule");
        schedule && namesScheduleFile(*schedule)) {
        request.forget(SettingId::Schedule);
        request.take(scheduleNamed(*schedule));
    }
    if (const std::optional<JsonNode> software = arguments.find("--for"))
        stateSoftware(request, *software);
    return request;
}

Scenario resolveFlags(const Request& request, Warnings& warnings)
{
    Scenario scenario = resolve(request, warnings);
    refuseIdleFlags(request, scenario);
    std::ranges::move(cautions(scenario), std::back_inserter(warnings));
    return scenario;
}

Scenario validScenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const Request request = requestFrom(inputs, arguments, warnings);
    const bool isBare = arguments.has(passTimesOption.flag) && !request.model && !request.hasStrategy();
    Scenario scenario = isBare ? barePipelineFrom(request, arguments, warnings) : resolveFlags(request, warnings);
    requireValid(scenario, request.origin);
    return scenario;
}

Scenario scenarioWithoutStrategy(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    Request request = requestFrom(inputs, arguments, warnings);
    request.scope = Scope::NoStrategy;
    return resolve(request, warnings);
}

void allowSavingOver(std::span<const Input> inputs)
{
    for (const Input& input : inputs) {
        if (holds<Scenario>(input))
            InputGuard::forget(input.path);
    }
}

Attachments attachmentsIn(std::span<const Input> inputs)
{
    const auto last = std::find_if(inputs.rbegin(), inputs.rend(), holds<Scenario>);
    return last == inputs.rend() ? Attachments() : last->attachments;
}

} // namespace shardscope
