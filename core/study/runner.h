#pragma once

#include "core/study/study.h"

#include <stop_token>

namespace shardscope {

enum class StepStatus : std::uint8_t { Waiting, Running, Done, Kept, Skipped, Failed, Cancelled };

constexpr bool hasEnded(StepStatus status)
{
    return status != StepStatus::Waiting && status != StepStatus::Running;
}

constexpr auto namesOf(StepStatus)
{
    return std::to_array<EnumName>({{"waiting", "Waiting"},
                                    {"running", "Running"},
                                    {"done", "Done"},
                                    {"kept", "Done before"},
                                    {"skipped", "Skipped"},
                                    {"failed", "Failed"},
                                    {"cancelled", "Cancelled"}});
}

/// How a job or a figure stands.
struct StudyStep {
    std::string name;
    std::string kind;
    StepStatus status = StepStatus::Waiting;
    std::string detail{}; ///< what came of it, or why nothing did
    std::vector<std::filesystem::path> files{};
    bool holdsRuns = false; ///< in its first file
};

/// The jobs and then the figures, all waiting.
std::vector<StudyStep> stepsOf(const Study& study);

/// "20 done, 15 skipped"
std::string describe(std::span<const StudyStep> steps);

struct StudyRun {
    std::filesystem::path folder;
    bool redoesAll = false;
    std::optional<Calibration> calibration{}; ///< for what names none of its own

    /// Throws for a file that it cannot write.
    std::function<void(const std::shared_ptr<const FigureData>& data, const std::filesystem::path& file,
                       std::optional<std::array<int, 2>> size)>
        draw{};

    /// Told whenever a step begins or ends.
    std::function<void(std::span<const StudyStep> steps, std::size_t changed)> progressed{};

    /// Once this is set, the step under way and those after it are cancelled and leave nothing.
    std::stop_token stop{};
};

/// A step that fails leaves the others to go on. Throws WriteError if the folder cannot be made.
std::vector<StudyStep> runStudy(const Study& study, const StudyRun& run);

} // namespace shardscope
