#pragma once

#include "core/syntax/json_writing.h"
#include "core/syntax/shell_words.h"
#include "core/trainers/launch.h"

#include <fmt/format.h>

namespace shardscope {

/// What the writers of launch settings share: the strategy as it was simulated, and what they find on the way.
class ScriptBuilder {
public:
    ScriptBuilder(const Result& result, Trainer trainer);

    const Scenario& scenario;
    const Strategy& strategy;
    const Plan& plan;
    const LayerExecution& execution; ///< of the first stage, with nothing left automatic
    const std::vector<int> split;    ///< the layers of each chunk, in the model's order

    void note(std::string remark) { m_notes.push_back(std::move(remark)); }

    void flag(std::string_view name) { m_words.emplace_back(name); }

    template <class Value>
    void flag(std::string_view name, const Value& value)
    {
        m_words.push_back(fmt::format("{} {}", name, shellWord(fmt::format("{}", value))));
    }

    /// A word that is no flag, such as "key=value".
    void word(std::string_view text) { m_words.push_back(shellWord(text)); }
    void flagIf(bool isOn, std::string_view name);

    /// Which software it is for, the strategy, and then the notes. Each is one line.
    std::vector<std::string> heading() const;

    /// The heading and the origin, as comments of a shell script or of TOML.
    std::string comments() const;

    /// Runs `program` with the flags on every GPU. The script's own arguments follow, and then `last`.
    LaunchSettings script(std::string_view program, std::string_view prelude, std::string_view last = {}) const;
    /// The same for a trainer with a launcher of its own, which takes torchrun's flags or, for one GPU, none.
    void launchWith(std::string_view launcher, bool takesNodes) { m_launcher = {launcher, takesNodes}; }
    /// `program` is what runs with it.
    LaunchSettings config(std::string text, std::string_view program) const;

private:
    std::string commandFor(const std::vector<std::string>& words) const;

    const Result& m_result;
    Trainer m_trainer;
    std::pair<std::string_view, bool> m_launcher{"torchrun", true};
    std::vector<std::string> m_words;
    Warnings m_notes;
};

/// The section zero_optimization of DeepSpeed's config.
JsonValue deepSpeedZeroOf(const ScriptBuilder& builder);

/// Megatron-LM's flags for number formats, the optimizer, the dispatcher, graphs, and recompute and offload in part.
void addMegatronOptions(ScriptBuilder& builder);
/// The flags from which Megatron-LM builds the model.
void addMegatronModel(ScriptBuilder& builder);

/// Those of its linear attention, Mamba layers and indexer.
void addMegatronMixers(ScriptBuilder& builder);

/// "([0]*3+[1]*58)", with a 1 for the layers that have such a block; empty if they all do.
std::string megatronPatternOf(const Model& model, bool (*isMarked)(const Block&));

} // namespace shardscope
