#pragma once

#include "core/lessons/lesson.h"

namespace shardscope {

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

std::string anchorOf(std::string_view term);

} // namespace shardscope
