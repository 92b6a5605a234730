#include "core/open/serving_request.h"

#include "core/presets/presets.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// A few paragraphs. With the one token of a static batch, a server would never decode.
constexpr int usualAnswerTokens = 512;

/// Null if it is not stated, or if a file only spells out its default.
const JsonNode* askedValueOf(const Request& request, const Setting& setting)
{
    const JsonNode* value = request.find(setting.id);
    const bool isDefault = value != nullptr && !value->isFlag() && !setting.isText() &&
                           value->valueIn(setting.domain) == setting.defaultValue();
    return isDefault ? nullptr : value;
}

void settleBatching(Scenario& scenario, const Request& request)
{
    Workload& workload = scenario.workload;
    for (const Setting& setting : allSettings()) {
        const bool isOfServer = setting.group == SettingGroup::Serving && setting.id != SettingId::Batching;
        const JsonNode* value = isOfServer ? askedValueOf(request, setting) : nullptr;
        if (value == nullptr || serves(scenario))
            continue;
        if (request.states(SettingId::Batching))
            value->fail("it is for continuous batching", "Leave it out, or use that");
        workload.serving.batching = Batching::Continuous;
    }
    const bool namesServer = request.stack && request.stack->isServer && isDecoder(scenario.model);
    if (namesServer && !request.statesAny({SettingId::Mode, SettingId::Batching, SettingId::GlobalBatch}) &&
        (!request.base || request.base->workload.mode != Mode::Inference))
        std::tie(workload.mode, workload.serving.batching) = std::pair(Mode::Inference, Batching::Continuous);
    if (workload.mode != Mode::Inference || (request.repairs && !isDecoder(scenario.model)))
        workload.serving = {};
}

} // namespace

bool settleServing(Scenario& scenario, const Request& request, Warnings& warnings)
{
    settleBatching(scenario, request);
    const bool isServed = serves(scenario);
    for (const SettingId id : {SettingId::GlobalBatch, SettingId::MicroBatch, SettingId::MicroBatches}) {
        if (const JsonNode* value = isServed ? request.find(id) : nullptr)
            warnings.push_back(
                located({}, value->where(), "does nothing in serving, where the concurrency sets the batch"));
    }
    if (isServed == (request.base && serves(*request.base)))
        return false;
    if (isServed && scenario.workload.newTokens <= 1 && !request.states(SettingId::NewTokens))
        scenario.workload.newTokens = usualAnswerTokens;
    if (scenario.workload.mode != Mode::Inference && scenario.workload.newTokens == usualAnswerTokens)
        scenario.workload.newTokens = Workload().newTokens;
    if (request.stack || scenario.stack.isServer == isServed)
        return false;
    scenario.stack = stackPreset(isServed ? defaultServerName : defaultStackName);
    return true;
}

void takeServingLimits(Request& request, SearchSpace& space)
{
    using enum SettingId;
    for (const SettingId id : {Concurrency, PrefillGpus, PrefillTp, PrefillPp, PrefillEp}) {
        const JsonNode* value = request.find(id);
        if (value == nullptr)
            continue;
        const std::string place = value->where();
        const Allowed& allowed = space.allowed[id] = parseAllowed(id, value->spelled(), place);
        // What is left of it still says that the scenario serves.
        const int kept = allowed.single().value_or(static_cast<int>(settingOf(id).defaultValue()));
        request.state(id, JsonNode::ofFlag(place, std::to_string(kept)));
    }
}

namespace {

void refuseIdleFlags(const Scenario& scenario, const Request& request)
{
    for (const Setting& setting : allSettings()) {
        const JsonNode* value = setting.group == SettingGroup::Serving ? request.find(setting.id) : nullptr;
        if (value != nullptr && value->isFlag() && !setting.appliesTo(scenario) &&
            (request.scope == Scope::OneStrategy || setting.isOfWorkload()))
            value->fail("it does nothing by itself",
                        setting.isOfWorkload() ? "Add --draft-tokens" : "Add --prefill-gpus");
    }
}

} // namespace

void settleServedStrategy(Scenario& scenario, const Request& request)
{
    const bool isServed = serves(scenario);
    for (const Setting& setting : allSettings()) {
        const bool isOfStrategy = setting.isOfStrategy() || setting.isText();
        if (!isOfStrategy || (isServed ? setting.has(Use::Served) : setting.group != SettingGroup::Serving))
            continue;
        const JsonNode* value = setting.id != SettingId::MicroBatch ? request.find(setting.id) : nullptr;
        if (value != nullptr && (setting.isText() || value->valueIn(setting.domain) != setting.defaultValue()))
            value->fail("a server has no such setting", "Leave it out, or use a static batch");
        setting.set(scenario, setting.defaultValue());
    }
    if (!isServed)
        return;
    Strategy& strategy = scenario.strategy;
    releaseStages(strategy);
    strategy.layersPerStage.clear();
    strategy.groupOrder.clear();
    strategy.passOrder.clear();
    if (isMixed(scenario.cluster) && !request.states(SettingId::PrefillGpus))
        strategy.prefill.gpus = scenario.cluster.groups.back().devices;
    refuseIdleFlags(scenario, request);
}

} // namespace shardscope
