#pragma once

#include "core/base/input_error.h"
#include "core/scenario/scenario.h"
#include "core/syntax/flags.h"

#include <filesystem>

namespace shardscope {

/// The view that a step points at.
enum class Focus : std::uint8_t {
    Timeline,
    Passes,
    CriticalPath,
    Breakdown,
    Memory,
    Tradeoff,
    Mesh,
    Playback,
    Sharding,
    Collective,
    Schedule
};

struct FocusTraits {
    EnumName name;
    std::string_view figure;  ///< the kind of `plot` that draws it
    std::string_view flags{}; ///< of that, each followed by its value
};

constexpr auto traitTableOf(Focus)
{
    return std::to_array<FocusTraits>({
        {{"timeline", "the timeline"}, "timeline"},
        {{"passes", "the timeline, by pass"}, "timeline", "--color-by pass --lanes computation"},
        {{"critical-path", "the critical path"}, "timeline", "--color-by pass --critical-path true"},
        {{"breakdown", "the two bars"}, "breakdown"},
        {{"memory", "the memory per stage"}, "memory"},
        {{"tradeoff", "memory against throughput"}, "tradeoff"},
        {{"mesh", "the mesh"}, "mesh"},
        {{"playback", "the playback"}, "mesh"},
        {{"sharding", "a layer's tensors"}, "sharding"},
        {{"collective", "a collective, round by round"}, "collective"},
        {{"schedule", "the order of passes"}, "schedule"},
    });
}

/// What a step or a challenge shows.
struct Exhibit {
    Focus focus = Focus::Timeline;
    Flags flags{}; ///< of `plot`, as the lesson gives them

    /// With those of the focus.
    Flags allFlags() const;
};

struct Answer {
    std::string text;
    bool isRight = false;
};

// Texts are Markdown, with formulas to be worked out in {{double braces}}, and those to be typeset in $dollars$.

/// Shows one scenario, asks what a change will do, and then shows that.
struct LessonStep {
    std::string title;
    int line = 0;
    Scenario before;
    Scenario after;
    Exhibit exhibit;
    std::string text;
    std::string question; ///< empty for a step that only shows
    std::vector<Answer> answers;
    std::string outcome;
    std::vector<std::string> claims;   ///< comparisons that the text relies on
    std::vector<std::string> controls; ///< the keys of the settings that it is about
};

struct Challenge {
    std::string title;
    int line = 0;
    Scenario start;
    Scenario solution;
    Exhibit exhibit;
    std::string text;
    std::string hint;
    std::vector<std::string> goals;
    std::vector<std::string> mayChange;    ///< keys of settings, or of their sections
    std::vector<std::string> solutionKeys; ///< those that the solution names
};

struct Lesson {
    std::string name; ///< of its file, without the number and the extension
    std::string file;
    std::filesystem::path folder; ///< empty if it is built in
    std::string title;
    std::string summary;
    std::vector<LessonStep> steps;
    std::optional<Challenge> challenge;
};

/// With the settings of an object such as a step's `then`, made together. Throws InputError.
Scenario withChanges(Scenario scenario, const JsonNode& changes, Warnings& warnings);

/// Throws InputError if the file is outside the folder, even by a link.
std::filesystem::path fileWithin(const std::filesystem::path& folder, std::string_view name);

/// Its scenario files are looked for in `folder`, or among the built-in ones if that is empty. Throws InputError.
Lesson readLesson(std::string_view text, const std::string& file, const std::filesystem::path& folder,
                  Warnings& warnings);
Lesson readLesson(const std::filesystem::path& path, Warnings& warnings);

struct GlossaryEntry {
    std::string term;
    std::string text; ///< Markdown
};

/// Lessons in the order of their files' names, and the terms that they use.
struct Course {
    std::vector<Lesson> lessons;
    std::vector<GlossaryEntry> glossary; ///< in alphabetical order
    std::vector<std::string> problems;   ///< why a file is left out
    Warnings warnings;

    /// By the link's target: "pipeline-bubble" for "Pipeline bubble". Null if there is none.
    const GlossaryEntry* entryFor(std::string_view anchor) const;
};

/// The built-in lessons, those in lessons/ of the user's preset folder, and those in `folders`. A glossary.md among
/// them adds its "## " headings to the glossary.
Course courseWith(std::span<const std::filesystem::path> folders);

/// Only the lessons of that folder, with the built-in terms and its own. Throws InputError for a lesson that cannot be
/// read.
Course courseIn(const std::filesystem::path& folder);

std::string anchorOf(std::string_view term);

} // namespace shardscope
