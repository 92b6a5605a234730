#include "core/lessons/teaching.h"
#include "core/settings/differences.h"
#include "widgets/report/handout.h"
#include "widgets/report/pages.h"
#include "widgets/report/prose.h"
#include "widgets/theme/qt_text.h"

#include <QRegularExpression>
#include <QTextDocument>

#include <fmt/format.h>

namespace shardscope {
namespace {

class WorksheetWriter {
public:
    WorksheetWriter(Pages& pages, const Lesson& lesson, Answers answers)
        : m_pages(pages), m_lesson(lesson), m_givesAnswers(answers == Answers::Given)
    {
    }

    void run()
    {
        m_pages.keepRoom(Pages::body.height());
        addProse(fmt::format("# {}{}\n\n{}", m_lesson.title, m_givesAnswers ? ": key" : "", m_lesson.summary));
        for (int number = 1; const LessonStep& step : m_lesson.steps)
            addStep(filledIn(step), number++);
        if (m_lesson.challenge)
            addChallenge(filledIn(*m_lesson.challenge));
    }

private:
    void addProse(const std::string& markdown)
    {
        // On paper a link leads nowhere.
        static const QRegularExpression termLink(QStringLiteral(R"((?<!!)\[([^\]]*)\]\(#[^)]*\))"));
        QTextDocument text;
        Pages::prepare(text);
        setProse(text, toQt(markdown).replace(termLink, QStringLiteral("\\1")), m_lesson.folder,
                 static_cast<int>(Pages::body.width()));
        m_pages.addText(text);
    }

    /// With the text before it, on one page.
    void addScene(const std::string& markdown, const Exhibit& exhibit, const Scenario& scenario)
    {

        constexpr double roomForText = 230;
        const Evaluation evaluation(scenario);
        const Frames frames = framesOf(exhibit, evaluation);
        const std::unique_ptr<Figure> figure = frames.at(frames.chosen);
        const double height = std::min(Pages::heightOf(*figure), Pages::body.height() / 2);
        m_pages.keepRoom(height + roomForText);
        addProse(markdown);
        m_pages.addFigure(*figure, exhibit.allFlags(), height);
    }

    void addStep(const LessonStep& step, int number)
    {
        addScene(fmt::format("## {}. {}\n\n{}", number, step.title, step.text), step.exhibit, step.before);
        if (step.question.empty())
            return;
        std::string question = fmt::format("**{}**\n", step.question);
        for (const Answer& answer : step.answers)
            question += fmt::format("\n{} {}\n", m_givesAnswers && answer.isRight ? "☑" : "☐", answer.text);
        addProse(question);
        if (m_givesAnswers)
            addScene(step.outcome, step.exhibit, step.after);
    }

    void addChallenge(const Challenge& challenge)
    {
        const Evaluation start(challenge.start);
        std::string goals = "**Goals**\n";
        for (const auto& [goal, reading, isMet] : judge(challenge, start, start).goals)
            goals += fmt::format("\n- {}{}", goal, reading.empty() ? "" : fmt::format(" (now {})", reading));
        addScene(fmt::format("## {}\n\n{}", challenge.title, challenge.text), challenge.exhibit, challenge.start);
        addProse(goals);
        if (m_givesAnswers)
            addScene(fmt::format("{}\n\n**A solution:** {}.", challenge.hint,
                                 describeChange(challenge.start, challenge.solution)),
                     challenge.exhibit, challenge.solution);
        else
            addProse("**What would you change, and why?**");
    }

    Pages& m_pages;
    const Lesson& m_lesson;
    bool m_givesAnswers;
};

} // namespace

void exportWorksheet(const Course& course, Answers answers, const std::filesystem::path& path)
{
    Pages pages(toQt(course.lessons.front().title));
    for (const Lesson& lesson : course.lessons)
        WorksheetWriter(pages, lesson, answers).run();
    std::move(pages).save(path);
}

} // namespace shardscope
