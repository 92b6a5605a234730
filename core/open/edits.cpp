#include "core/open/edits.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/settings/degree_editing.h"
#include "core/settings/knobs.h"

#include <fmt/format.h>

#include <filesystem>

namespace shardscope {

namespace {

Request requestOver(const Scenario& scenario, std::span<const Input> inputs)
{
    Request request{.base = scenario, .repairs = true};
    for (const Input& input : inputs)
        request.take(input);
    return request;
}

/// Whoever chooses inference for a decoder in the window nearly always means a server.
void startFromServing(Request& request, Mode mode)
{
    constexpr int usualRequestsEach = 32;
    if (const std::optional<Scenario>& base = request.base;
        mode == Mode::Inference && base && isDecoder(base->model) && !base->stack.flatRates && !isMixed(base->cluster))
        request.state(
            SettingId::Concurrency,
            JsonNode::ofValue({}, std::min<double>(maxConcurrency, 1.0 * usualRequestsEach * base->strategy.dp)));
}

} // namespace

Scenario withInputs(const Scenario& scenario, std::span<const Input> inputs, Warnings& notes)
{
    return resolve(requestOver(scenario, inputs), notes);
}

Scenario withPart(const Scenario& scenario, Contents part, Warnings& notes)
{
    return withInputs(scenario, std::array{Input{{}, std::move(part), {}}}, notes);
}

Scenario withOpened(const Scenario& scenario, std::span<const Input> inputs, Warnings& notes)
{
    Request request = requestOver(scenario, inputs);
    request.choosesStrategy =
        request.model && request.model != scenario.model && std::ranges::none_of(inputs, holds<Scenario>);
    return resolve(request, notes);
}

Scenario withKnob(Scenario scenario, std::string_view key, double value, Warnings* notes)
{
    const Knob knob = knobNamed(scenario, key);
    const Binding& binding = knob.field.binding;
    const bool isChunks = knob.key == settingOf(SettingId::Chunks).key;
    const bool replacesOrder = knob.key == settingOf(SettingId::Schedule).key && !scenario.strategy.passOrder.empty();
    if (binding.get() == value && !isChunks && !replacesOrder)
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
    request.state(knob.key, binding.domain.isSpelled() ? JsonNode::ofFlag(knob.key, binding.domain.spell(value))
                                                       : JsonNode::ofValue(knob.key, value));
    if (knob.key == settingOf(SettingId::Mode).key && notes != nullptr)
        startFromServing(request, static_cast<Mode>(value));
    if (isChunks && !traitsOf(scenario.strategy.schedule).isLooped)
        request.state(SettingId::Schedule, JsonNode::ofFlag({}, keyOf(Schedule::Interleaved)));
    Warnings unreported;
    return resolve(request, notes != nullptr ? *notes : unreported);
}

Scenario withText(Scenario scenario, const Setting& setting, std::string_view text)
{
    if (text == std::get<TextAccess>(setting.access).get(scenario))
        return scenario;
    Request request{.base = scenario};
    request.state(setting.id, JsonNode::ofFlag(std::string(setting.label), text));
    if (setting.id == SettingId::Stages) {
        const std::vector<StageShape> stages = parseStages(text, {}, setting.label);
        if (stages == scenario.strategy.stages)
            return scenario;
        if (stages.empty())
            return withStagesAlike(std::move(scenario));
        // Stages that differ are seldom served by an even split.
        if (std::ssize(stages) != scenario.strategy.pp || scenario.strategy.layersPerStage.empty())
            request.assume(SettingId::BalanceStages, 1, setting.label);
    }
    Warnings unreported;
    return resolve(request, unreported);
}

Scenario withStated(const Scenario& scenario, SettingId id, const JsonNode& value)
{
    Request request{.base = scenario};
    request.state(id, value);
    Warnings unreported;
    return resolve(request, unreported);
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

    if (run.details && run.stepSeconds && !serves(loaded) && isValid(loaded)) {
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

void PartOpener::pairHosts(std::vector<Input>& inputs, Warnings& notes)
{
    const auto isHalf = [](const Input& input) { return holds<HostList>(input) || holds<HostTypes>(input); };
    if (std::ranges::none_of(inputs, isHalf))
        return;
    inputs.insert(inputs.begin(), m_waitingHosts.begin(), m_waitingHosts.end());
    m_waitingHosts.clear();
    joinHosts(inputs, true);
    if (std::ranges::any_of(inputs, holds<ListedCluster>))
        return;
    m_waitingHosts = {*std::find_if(inputs.rbegin(), inputs.rend(), isHalf)};
    const Input& half = m_waitingHosts.front();
    notes.push_back(located(
        half.path, {},
        fmt::format("is half of a cluster; open its {} too", holds<HostList>(half) ? "clusterfile.json" : "hostfile")));
}

Scenario PartOpener::open(const Scenario& scenario, std::vector<Input> inputs, Warnings& notes)
{
    pairHosts(inputs, notes);
    if (const Input* whole = firstWhere(inputs, holds<Scenario>))
        m_savedStrategy = std::get<Scenario>(whole->contents).strategy;
    if (const auto task = std::ranges::find_if(inputs, holds<Task>); task != inputs.end()) {
        m_task = *task;
        m_taskGave.reset();
        return m_taskGave.emplace(withInputs(scenario, inputs, notes));
    }
    if (std::ranges::any_of(inputs, holds<Scenario>) || (m_taskGave && *m_taskGave != scenario)) {
        m_task.reset();
        m_taskGave.reset();
    }
    if (!m_task || (std::ranges::none_of(inputs, holds<Model>) && std::ranges::none_of(inputs, holds<FlatSystem>)))
        return (m_savedStrategy == scenario.strategy ? withInputs : withOpened)(scenario, inputs, notes);

    std::vector withKeptTask(inputs.begin(), inputs.end());
    withKeptTask.push_back(*m_task);
    try {
        Warnings itsNotes;
        m_taskGave = withInputs(scenario, withKeptTask, itsNotes);
        append(notes, itsNotes);
        return *m_taskGave;
    } catch (const InputError&) {
        m_taskGave.reset();
        notes.push_back(fmt::format("the task {} is not for this model and system; it waits for its own",
                                    std::filesystem::path(m_task->path).filename().string()));
        return withInputs(scenario, inputs, notes);
    }
}

} // namespace shardscope
