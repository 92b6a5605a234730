#include "core/open/part_opener.h"

#include "core/base/ranges.h"
#include "core/open/edits.h"

#include <fmt/core.h>

#include <filesystem>

namespace shardscope {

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
        return withInputs(scenario, inputs, notes);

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
