#include "core/base/text.h"
#include "core/lessons/lesson.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"

#include <set>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

void addTerms(Course& course, std::string_view text)
{
    std::vector<GlossaryEntry> entries;
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("## "))
            entries.push_back({std::string(trimmed(line.substr(3))), {}});
        else if (!entries.empty())
            entries.back().text.append(line).append("\n");
    }
    for (const auto& [term, definition] : entries) {
        std::erase_if(course.glossary,
                      [anchor = anchorOf(term)](const GlossaryEntry& old) { return anchorOf(old.term) == anchor; });
        course.glossary.push_back({term, std::string(trimmed(definition))});
    }
}

template <class Read>
void addFile(Course& course, const fs::path& file, const fs::path& folder, Read read)
{
    const std::string name = lowercase(file.filename().string());
    try {
        if (name == "glossary.md")
            addTerms(course, plainLinesOf(read(), file.string()));
        else if (name.ends_with(".md") && name != "readme.md")
            course.lessons.push_back(readLesson(read(), file.string(), folder, course.warnings));
    } catch (const InputError& error) {
        course.problems.emplace_back(error.what());
    }
}

void addFolder(Course& course, const fs::path& folder, bool mustHaveLessons)
{
    std::error_code error;
    std::set<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
        files.insert(entry.path());
    const std::size_t before = course.lessons.size() + course.problems.size();
    for (const fs::path& file : files)
        addFile(course, file, folder, [&] { return readText(fileWithin(folder, file.filename().string())); });
    if (mustHaveLessons && course.lessons.size() + course.problems.size() == before)
        course.problems.emplace_back(InputError(folder.string(), {},
                                                error ? "the folder cannot be read" : "the folder holds no lessons",
                                                "Choose one with a .md file for each lesson")
                                         .what());
}

} // namespace

const GlossaryEntry* Course::entryFor(std::string_view anchor) const
{
    return firstWhere(glossary, [&](const GlossaryEntry& entry) { return anchorOf(entry.term) == anchorOf(anchor); });
}

Course courseWith(std::span<const fs::path> folders)
{
    Course course;
    for (const EmbeddedFile& file : embeddedFiles()) {
        if (file.path.starts_with("lessons/"))
            addFile(course, file.path, {}, [&] { return file.text; });
    }
    addFolder(course, userPresetFolder() / "lessons", false);
    for (const fs::path& folder : folders)
        addFolder(course, folder, true);
    std::ranges::sort(course.glossary, {}, [](const GlossaryEntry& entry) { return lowercase(entry.term); });
    return course;
}

Course courseIn(const fs::path& folder)
{
    Course course{.lessons = {}, .glossary = courseWith({}).glossary, .problems = {}, .warnings = {}};
    addFolder(course, folder, true);
    if (!course.problems.empty())
        throw InputError({}, {}, joined(course.problems, "\n") + "\nThe course is not whole",
                         "Mend that, or take the file out");
    return course;
}

std::string anchorOf(std::string_view term)
{
    std::string anchor = lowercase(trimmed(term));
    std::ranges::replace(anchor, ' ', '-');
    return anchor;
}

} // namespace shardscope
