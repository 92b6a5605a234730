#include "core/lessons/lesson.h"

#include "app/cli/command.h"
#include "app/window/application.h"
#include "core/base/text.h"
#include "core/lessons/teaching.h"
#include "core/open/input.h"
#include "core/plan/validity.h"
#include "core/syntax/text_file.h"
#include "widgets/report/handout.h"

#include <QApplication>

namespace shardscope {
namespace {

enum class HandoutFormat : std::uint8_t { Markdown, WebPage, Worksheet };

HandoutFormat handoutFormatOf(const Arguments& arguments)
{
    const std::string out = arguments.text("--out");
    const std::string extension = lowercase(std::filesystem::path(out).extension().string());
    if (arguments.has("--key") && extension != ".pdf")
        throw InputError({}, "--key", "only a worksheet has a key", "Add --out key.pdf");
    if (!arguments.has("--out") || extension == ".md")
        return HandoutFormat::Markdown;
    if (extension != ".html" && extension != ".pdf")
        throw InputError(out, "extension", "a handout is a web page, a worksheet or Markdown",
                         "End the name with .html, .pdf or .md");
    return extension == ".html" ? HandoutFormat::WebPage : HandoutFormat::Worksheet;
}

Lesson lessonNamed(const std::string& name, const std::vector<Lesson>& lessons, Warnings& warnings)
{
    if (std::error_code error; std::filesystem::exists(name, error) || name.ends_with(".md"))
        return readLesson(name, warnings);

    if (const Lesson* lesson = firstWhere(lessons, [&](const Lesson& known) { return known.name == lowercase(name); }))
        return *lesson;
    throw InputError({}, name, "there is no such lesson",
                     didYouMean(name, mapped(lessons, &Lesson::name), "`shardscope list lessons` shows them"));
}

/// All the lessons, those of a folder, or one.
Course courseNamed(const std::string& name, Warnings& warnings)
{
    std::error_code error;
    const bool isFolder = std::filesystem::is_directory(name, error);
    Course course = isFolder ? courseIn(name) : courseWith({});
    append(warnings, course.warnings);
    if (name != "all" && !isFolder)
        course.lessons = {lessonNamed(name, course.lessons, warnings)};
    std::vector<std::string> faults;
    for (const Lesson& lesson : course.lessons)
        append(faults, faultsOf(lesson));
    if (!faults.empty())
        throw InputError({}, {}, joined(faults, "\n") + "\nThe lesson says what the engine does not",
                         "Fix its text or its settings");
    return course;
}

void exportScenarioPage(const std::string& file, const Arguments& arguments, Warnings& warnings)
{
    const Input input = readInput(file);
    if (!holds<Scenario>(input) || handoutFormatOf(arguments) != HandoutFormat::WebPage)
        throw InputError(file, {}, "this is no lesson, and only a scenario becomes a web page",
                         "Give a lesson, or a scenario and --out page.html");
    append(warnings, input.warnings);
    requireValid(std::get<Scenario>(input.contents), file);
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    exportWebPage(std::get<Scenario>(input.contents), arguments.text("--out"));
}

std::string runLesson(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.size() != 1)
        throw InputError({}, "lesson", "one lesson must be named",
                         "Give its .md file, or a name from `shardscope list lessons`");
    const std::string& name = arguments.operands.front();
    const HandoutFormat format = handoutFormatOf(arguments);
    if (lowercase(name).ends_with(".json")) {
        exportScenarioPage(name, arguments, warnings);
        return {};
    }
    const Course course = courseNamed(name, warnings);
    const std::string out = arguments.text("--out");
    if (format == HandoutFormat::Markdown) {
        std::string text = joined(mapped(course.lessons, handoutOf), "\n");
        if (out.empty())
            return text;
        writeAtomically(out, text);
        return {};
    }
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    if (format == HandoutFormat::WebPage)
        exportWebPage(course, out);
    else
        exportWorksheet(course, arguments.has("--key") ? Answers::Given : Answers::LeftOut, out);
    return {};
}

} // namespace

Command lessonCommand()
{
    return {.name = "lesson",
            .summary = "Check a lesson against the simulator, and print it or write it to hand out",
            .operands = {"LESSON", "", "A name, a Markdown file, a folder of them, all, or a scenario file"},
            .options = {{"--out", "FILE", "A web page (.html), a worksheet without answers (.pdf), or Markdown (.md)"},
                        {"--key", "", "The worksheet with its answers"}},
            .examples = R"(
  shardscope lesson pipeline-bubble
  shardscope lesson course/01-first.md > handout.md
  shardscope lesson tensor-parallelism --out page.html
  shardscope lesson all --out key.pdf --key)",
            .run = runLesson,
            .outputs = {"--out"}};
}

} // namespace shardscope
