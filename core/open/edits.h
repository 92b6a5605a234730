#pragma once

#include "core/open/input.h"
#include "core/open/request.h"

namespace shardscope {

// The requests that the window, sweeps and pins make of an open scenario.

/// With the parts among `inputs`; a whole scenario replaces the old one. Other inputs change nothing. Throws InputError
/// for a task that is not for the model or the cluster.
Scenario withInputs(const Scenario& scenario, std::span<const Input> inputs, Warnings& notes);
Scenario withPart(const Scenario& scenario, Contents part, Warnings& notes);

/// As withInputs, but a new model that comes without a strategy gets one that suits it.
Scenario withOpened(const Scenario& scenario, std::span<const Input> inputs, Warnings& notes);

/// As its control does. Another degree makes up for a degree or for the GPU count, so that the other stays as it is.
/// The scenario may break a rule, unless there are `notes` to tell of a repair.
Scenario withKnob(Scenario scenario, std::string_view key, double value, Warnings* notes = nullptr);

/// As the control of a setting that is typed as text. Throws InputError.
Scenario withText(Scenario scenario, const Setting& setting, std::string_view text);

/// For a setting that is no knob, such as the number of micro-batches. Throws InputError as its flag would.
Scenario withStated(const Scenario& scenario, SettingId id, const JsonNode& value);

/// Loads a run from any table: its model too, if that is a preset. A note says if a simulated run comes out otherwise.
Scenario withImportedRun(const Scenario& scenario, const Run& run, Warnings& notes);

/// Opens files into a scenario, together or one after another. A task needs its model and its system, which may come
/// later, so the last one is kept and tried again with each of those, until its strategy has been edited.
class PartOpener {
public:
    /// Throws InputError if a task among `inputs` does not suit the result.
    Scenario open(const Scenario& scenario, std::vector<Input> inputs, Warnings& notes);

private:
    /// A hostfile and its cluster file wait for each other in the same way.
    void pairHosts(std::vector<Input>& inputs, Warnings& notes);

    std::optional<Strategy> m_savedStrategy; ///< a model that is opened keeps it, as it would on the command line
    std::vector<Input> m_waitingHosts;
    std::optional<Input> m_task;
    std::optional<Scenario> m_taskGave; ///< nothing while it waits
};

} // namespace shardscope
