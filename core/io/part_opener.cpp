#include "core/io/part_opener.h"

#include "core/io/adopt.h"

#include <fmt/core.h>

#include <filesystem>

namespace shardscope {

Scenario PartOpener::open(const Scenario& scenario, std::span<const Input> inputs, Warnings& notes)
{
    if (const auto task = std::ranges::find_if(inputs, holds<Task>); task != inputs.end()) {
        m_task = *task;
        m_taskGave.reset();
        return m_taskGave.emplace(withInputs(scenario, inputs, notes));
    }
    if (std::ranges::any_of(inputs, holds<Scenario>) || (m_taskGave && *m_taskGave != scenario))
        *this = {};
    if (!m_task || (std::ranges::none_of(inputs, holds<Model>) && std::ranges::none_of(inputs, holds<FlatSystem>)))
        return withInputs(scenario, inputs, notes);

    std::vector withKeptTask(inputs.begin(), inputs.end());
    withKeptTask.push_back(*m_task);
    try {
        Warnings itsNotes;
        m_taskGave = withInputs(scenario, withKeptTask, itsNotes);
        notes.insert(notes.end(), itsNotes.begin(), itsNotes.end());
        return *m_taskGave;
    } catch (const InputError&) {
        m_taskGave.reset();
        notes.push_back(fmt::format("the task {} is not for this model and system; it waits for its own",
                                    std::filesystem::path(m_task->path).filename().string()));
        return withInputs(scenario, inputs, notes);
    }
}

} // namespace shardscope
