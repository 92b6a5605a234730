#include "core/lessons/lesson.h"

#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/lessons/teaching.h"

namespace shardscope {
namespace {

Lesson lessonNamed(const std::string& name, Warnings& warnings)
{
    if (std::error_code error; std::filesystem::exists(name, error) || name.ends_with(".md"))
        return readLesson(name, warnings);
    const std::vector<Lesson> lessons = courseWith({}).lessons;
    if (const Lesson* lesson = firstWhere(lessons, [&](const Lesson& known) { return known.name == lowercase(name); }))
        return *lesson;
    throw InputError({}, name, "there is no such lesson",
                     didYouMean(name, mapped(lessons, &Lesson::name), "`shardscope list lessons` shows them"));
}

std::string runLesson(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.size() != 1)
        throw InputError({}, "lesson", "one lesson must be named",
                         "Give its .md file, or a name from `shardscope list lessons`");
    const Lesson lesson = lessonNamed(arguments.operands.front(), warnings);
    if (const std::vector<std::string> faults = faultsOf(lesson); !faults.empty())
        throw InputError({}, {}, joined(faults, "\n") + "\nThe lesson says what the engine does not",
                         "Fix its text or its settings");
    return handoutOf(lesson);
}

} // namespace

Command lessonCommand()
{
    return {.name = "lesson",
            .summary = "Check a lesson's claims and its challenge, and print it with its numbers and answers",
            .operands = {"LESSON", "", "A name, or a Markdown file"},
            .options = {},
            .examples = "\n  shardscope lesson pipeline-bubble\n  shardscope lesson course/01-first.md > handout.md",
            .run = runLesson};
}

} // namespace shardscope
