#include "core/settings/differences.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string lowerFirst(std::string text)
{
    // "ZeRO" and "MLP" keep their capitals.
    if (text.size() > 2 && std::islower(static_cast<unsigned char>(text[1])) != 0 &&
        std::isupper(static_cast<unsigned char>(text[2])) == 0)
        text.replace(0, 1, lowercase(text.substr(0, 1)));
    return text;
}

std::string phraseOfAbsence(std::string_view key, const std::string& label)
{
    if (const std::optional<std::string_view> part = after(key, "offload_"))
        return fmt::format("{} on the GPU", *part);
    return "no " + (key == "quantize_activations" ? "quantizing" : label);
}

/// Empty where another of the pipeline's phrases says it.
std::string phraseOfPipeline(std::string_view key, const std::string& text, const Strategy& strategy,
                             bool schedulesDiffer)
{
    if (key == "chunks")
        return schedulesDiffer || strategy.pp == 1 ? "" : formatCount(chunksOf(strategy), "chunk");
    if (!strategy.passOrder.empty())
        return key == "pass_order" ? "own order" : "";
    if (key == "pass_order")
        return schedulesDiffer ? "" : std::string(labelOf(scheduleOf(strategy)));
    return traitsOf(scheduleOf(strategy)).isLooped ? fmt::format("{} × {}", text, chunksOf(strategy)) : text;
}
std::string phraseOf(const Difference& difference, std::size_t index, const Scenario& scenario, bool schedulesDiffer)
{
    const std::string& key = difference.key;
    const std::string& text = difference.texts[index];
    const std::string label = lowerFirst(difference.label);
    if (key == "schedule" || key == "chunks" || key == "pass_order")
        return phraseOfPipeline(key, text, scenario.strategy, schedulesDiffer);
    if (key == "stack")
        return text + " stack";
    if (key == "model" || key == "cluster" || key == "precision" || key == "mode")
        return text;
    if (key == "gpus")
        return text + " GPUs";
    if (key == "zero")
        return fmt::format("ZeRO {}", keyOf(scenario.strategy.zero));
    if (key == "recompute")
        return text == labelOf(Recompute::None) ? "no recompute" : lowercase(text) + " recompute";
    if (key == "balance_stages")
        return scenario.strategy.balanceStages ? "balanced stages" : "even stages";
    if (key == "quantize_activations" && text != "Off")
        return text + "-bit activations";
    if (text == "On" || text == "Off" || text.empty())
        return text == "On" ? label : phraseOfAbsence(key, label);
    return fmt::format("{} {}", label, lowerFirst(text));
}

std::vector<std::string> phrasesOf(std::span<const Scenario> scenarios)
{
    const std::vector<Difference> differences = differencesOf(scenarios);
    const bool schedulesDiffer = hasItem(differences, "schedule", &Difference::key);
    std::vector<std::string> names;
    for (const Scenario& scenario : scenarios) {
        std::vector<std::string> phrases;
        for (const Difference& difference : differences) {
            if (std::string phrase = phraseOf(difference, names.size(), scenario, schedulesDiffer); !phrase.empty())
                phrases.push_back(std::move(phrase));
        }
        names.push_back(phrases.empty() ? describeDegrees(scenario.strategy) : joined(phrases, ", "));
    }
    return names;
}

} // namespace

std::vector<Difference> differencesOf(std::span<const Scenario> scenarios)
{
    std::vector<std::vector<Fact>> facts = mapped(scenarios, factsOf);

    std::vector<Difference> differences;
    EnumArray<KnobSection, bool> isRenamed;
    for (std::size_t row = 0; !facts.empty() && row < facts.front().size(); ++row) {
        const Fact& fact = facts.front()[row];
        Difference difference{fact.key, fact.label, {}};
        for (const std::vector<Fact>& own : facts)
            difference.texts.push_back(own[row].text);
        if (std::ranges::count(difference.texts, fact.text) == std::ssize(facts) ||
            (isRenamed[fact.section] && fact.key != "gpus"))
            continue;
        isRenamed[fact.section] = isRenamed[fact.section] || fact.key == keyOf(fact.section);
        differences.push_back(std::move(difference));
    }
    return differences;
}

std::vector<std::string> distinguishingNames(std::span<const Scenario> scenarios)
{
    const std::vector<std::string> phrases = phrasesOf(scenarios);
    std::vector<std::string> names = phrases;
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (std::ranges::count(phrases, phrases[index]) > 1)
            names[index] += fmt::format(" ({})", index + 1);
    }
    return names;
}

std::string describeChange(const Scenario& from, const Scenario& to)
{
    return phrasesOf(std::array{from, to}).back();
}

} // namespace shardscope
