#pragma once

#include "core/open/input.h"

namespace shardscope {

/// Opens files into a scenario, together or one after another. A task needs its model and its system, which may come
/// later, so the last one is kept and tried again with each of those, until its strategy has been edited.
class PartOpener {
public:
    /// Throws InputError if a task among `inputs` does not suit the result.
    Scenario open(const Scenario& scenario, std::vector<Input> inputs, Warnings& notes);

private:
    /// A hostfile and its cluster file wait for each other in the same way.
    void pairHosts(std::vector<Input>& inputs, Warnings& notes);

    std::vector<Input> m_waitingHosts;
    std::optional<Input> m_task;
    std::optional<Scenario> m_taskGave; ///< nothing while it waits
};

} // namespace shardscope
