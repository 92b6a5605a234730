#include "core/open/edits.h"

#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/settings/degree_editing.h"
#include "core/settings/knobs.h"

#include <fmt/format.h>

namespace shardscope {

Scenario withInputs(const Scenario& scenario, std::span<const Input> inputs, Warnings& notes)
{
    Request request{.base = scenario, .repairs = true};
    for (const Input& input : inputs)
        request.take(input);
    return resolve(request, notes);
}

Scenario withPart(const Scenario& scenario, Contents part, Warnings& notes)
{
    return withInputs(scenario, std::array{Input{{}, std::move(part), {}}}, notes);
}

Scenario withKnob(Scenario scenario, std::string_view key, double value, Warnings* notes)
{
    const Knob knob = knobNamed(scenario, key);
    const Binding& binding = knob.field.binding;
    const bool isChunks = knob.key == settingOf(SettingId::Chunks).key;
    if (binding.get() == value && !isChunks)
        return scenario;
    if (const std::optional<Degree> degree = fromKey<Degree>(knob.key))
        return setDegree(scenario, *degree, static_cast<int>(value), {});
    if (knob.key == settingOf(SettingId::Gpus).key) {
        if (!isMixed(scenario.cluster))
            return setGpuCount(scenario, static_cast<int>(value), {});
        binding.set(value);
        return scenario;
    }
    for (const LayerClass layers : allOf<LayerClass>()) {
        if (knob.key == settingOf(settingOf(layers)).key)
            return setClassStrategy(scenario, layers, classStrategyAt(static_cast<int>(value)));
    }

    Request request{.base = scenario, .repairs = notes != nullptr};
    request.state(knob.key, binding.domain.type == Domain::Type::Choice
                                ? JsonNode::ofFlag(knob.key, binding.domain.spell(value))
                                : JsonNode::ofValue(knob.key, value));
    if (isChunks)
        request.state(SettingId::Schedule, JsonNode::ofFlag({}, keyOf(Schedule::Interleaved)));
    Warnings unreported;
    return resolve(request, notes != nullptr ? *notes : unreported);
}

Scenario withImportedRun(const Scenario& scenario, const Run& run, Warnings& notes)
{
    Request request{.base = scenario, .run = run, .repairs = true};
    bool isOfModel = lowercase(run.model) == lowercase(scenario.model.name);
    if (!isOfModel && !run.model.empty()) {
        isOfModel = findPreset(OwnFormat::Model, run.model).has_value();
        if (isOfModel)
            request.model = modelPreset(run.model);
        else
            notes.push_back(fmt::format("there is no model preset \"{}\", so the strategy is applied to {}", run.model,
                                        scenario.model.name));
    }
    if (isOfModel && !run.source->conventions.tool.empty()) {
        // The other tool had none of our options.
        request.conventions = run.source->conventions;
        request.base->strategy = {};
    }
    const Scenario loaded = resolve(request, notes);

    if (run.details && run.stepSeconds && isValid(loaded)) {
        // A spreadsheet may have rounded the figure.
        if (const Duration step = simulateStep(loaded, Detail::TotalsOnly).stepTime();
            std::abs(toSeconds(step) / *run.stepSeconds - 1) > 1e-3)
            notes.push_back(fmt::format("the row has {} a step, from another setting or version; with {}, the {} stack "
                                        "and {} in {} it takes {}",
                                        formatDuration(fromSeconds(*run.stepSeconds)), loaded.cluster.name,
                                        loaded.stack.name, lowercase(labelOf(loaded.workload.mode)),
                                        keyOf(loaded.workload.precision), formatDuration(step)));
    }
    return loaded;
}

} // namespace shardscope
