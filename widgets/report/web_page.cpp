#include "core/lessons/choices.h"
#include "core/lessons/teaching.h"
#include "core/runs/run_table.h"
#include "core/settings/differences.h"
#include "core/step/verdict.h"
#include "core/syntax/text_file.h"
#include "widgets/report/drawing_store.h"
#include "widgets/report/handout.h"
#include "widgets/report/prose.h"
#include "widgets/theme/qt_text.h"

#include <QFile>

#include <fmt/format.h>

#include <shardscope/version.h>

namespace shardscope {
namespace {

/// For the figures of all the choices of one challenge or scenario.
constexpr std::size_t bytesForChoices = 2'500'000;

QString escaped(std::string_view text)
{
    return toQt(text).toHtmlEscaped();
}

QString resourceText(const char* name)
{
    QFile file(QStringLiteral(":/") + QString::fromLatin1(name));
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

/// The page's words are HTML. All that changes on it is data, which resources/page.js shows.
class WebPage {
public:
    void addLesson(const Lesson& lesson, int number)
    {
        m_body += QStringLiteral("<article id=lesson%1><h1>%2</h1><div class=summary>%3</div>")
                      .arg(QString::number(number), escaped(lesson.title), htmlOfProse(lesson.summary, lesson.folder));
        for (const LessonStep& step : lesson.steps)
            addStep(filledIn(step), lesson.folder);
        if (lesson.challenge)
            addChallenge(filledIn(*lesson.challenge), lesson.folder);
        m_body += QStringLiteral("</article>\n");
    }

    void addContents(const Course& course)
    {
        m_body += QStringLiteral("<nav><h1>Lessons</h1><ol>");
        for (int number = 1; const Lesson& lesson : course.lessons)
            m_body +=
                QStringLiteral("<li><a href=#lesson%1>%2</a>").arg(QString::number(number++), escaped(lesson.title));
        m_body += QStringLiteral("</ol></nav>\n");
    }

    /// Those that the page links to, also from other terms.
    void addTerms(const Course& course)
    {
        std::map<const GlossaryEntry*, QString> used;
        QString linking = m_body;
        for (std::size_t known = 1; std::exchange(known, used.size()) != used.size() || used.empty();) {
            for (const GlossaryEntry& entry : course.glossary) {
                if (!used.contains(&entry) &&
                    linking.contains(QStringLiteral("\"#term-%1\"").arg(escaped(anchorOf(entry.term)))))
                    linking += used[&entry] = htmlOfProse(entry.text, {});
            }
            if (used.empty())
                return;
        }
        m_body += QStringLiteral("<article><h1>Terms</h1><dl>");
        for (const auto& [entry, text] : used)
            m_body += QStringLiteral("<div id=\"term-%1\"><dt>%2<dd>%3</div>")
                          .arg(escaped(anchorOf(entry->term)), escaped(entry->term), text);
        m_body += QStringLiteral("</dl></article>\n");
    }

    void addScenario(const Scenario& scenario)
    {
        const Choices choices = degreeChoicesOf(scenario);
        const auto outcomeOf = [&](const Evaluation& evaluation, bool isRoomy) {
            std::vector<Exhibit> exhibits{{Focus::Breakdown}, {Focus::Memory}};
            if (isRoomy)
                exhibits.insert(exhibits.begin(), {Focus::Passes, {{"--lanes", "all"}}});
            return JsonValue{
                {"view", viewOf(exhibits, evaluation, false)},
                {"lines", {describeInFull(evaluation.result), verdictOn(evaluation.result, evaluation.bars)}}};
        };
        m_body += QStringLiteral("<article><h1>%1</h1><p>Each choice was simulated when this page was made. When you "
                                 "change one degree, another makes up for it.</p>%2</article>")
                      .arg(escaped(describeModelAndCluster(scenario)), chooserOf(choices, outcomeOf));
    }

    void save(std::string_view title, const std::filesystem::path& path) const
    {
        JsonValue data = m_drawings.json();
        data.update({{"views", m_views}, {"choosers", m_choosers}});
        // No text of the user's may end the script.
        const QString json = toQt(jsonLine(data)).replace('<', QStringLiteral("\\u003c"));
        const QString page =
            QStringLiteral(
                "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
                "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
                "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n<title>%1</title>\n"
                "<style>\n%2</style>\n<main>\n<noscript>The figures and the answers need JavaScript.</noscript>\n"
                "%3<footer>Simulated by %4</footer></main>\n"
                "<script id=data type=application/json>%5</script>\n<script>\n%6</script>\n</html>\n")
                .arg(escaped(title), resourceText("page.css"), m_body, escaped(programName()), json,
                     resourceText("page.js"));
        writeAtomically(path, page.toStdString());
    }

private:
    /// Some figures, and the figures' line of numbers. Returns its number.
    int viewOf(std::span<const Exhibit> exhibits, const Evaluation& evaluation, bool hasAllFrames)
    {
        constexpr double pageWidth = 820;
        JsonValue figures = JsonValue::array();
        for (const Exhibit& exhibit : exhibits) {
            const Frames frames = framesOf(exhibit, evaluation);
            std::vector<int> drawings;
            for (int index = hasAllFrames ? 0 : frames.chosen;
                 index < (hasAllFrames ? frames.count : frames.chosen + 1); ++index) {
                const std::unique_ptr<Figure> figure = frames.at(index);
                FigureFlags flags = exhibit.allFlags();
                flags["--size"] =
                    fmt::format("{}x{:.0f}", pageWidth,
                                std::min<double>(figure->exportHeightAt(pageWidth), figure->exportSize().height()));
                ExportedFigure print(*figure, flags);
                drawings.push_back(m_drawings.add(print));
            }
            figures.push_back({{"drawings", drawings}, {"chosen", hasAllFrames ? frames.chosen : 0}});
        }
        // On a grid of stated times, the model's own would only confuse.
        const bool hasReadout = !exhibits.front().flags.contains("--pass-times");
        m_views.push_back({{"figures", figures}, {"readout", hasReadout ? readoutOf(evaluation).toStdString() : ""}});
        return static_cast<int>(m_views.size()) - 1;
    }

    void addStep(const LessonStep& step, const std::filesystem::path& folder)
    {
        m_body += QStringLiteral("<section><h2>%1</h2>%2<figure data-view=%3></figure>")
                      .arg(escaped(step.title), htmlOfProse(step.text, folder),
                           QString::number(viewOf({&step.exhibit, 1}, Evaluation(step.before), true)));
        if (!step.question.empty()) {
            m_body +=
                QStringLiteral("<div class=question><div class=asked>%1</div>").arg(htmlOfProse(step.question, folder));
            for (const Answer& answer : step.answers)
                m_body += QStringLiteral("<button type=button%1>%2</button>")
                              .arg(answer.isRight ? QStringLiteral(" data-right") : QString(),
                                   htmlOfProse(answer.text, folder));
            const QString after = step.after == step.before
                                      ? QString()
                                      : QStringLiteral("<figure data-view=%1></figure>")
                                            .arg(viewOf({&step.exhibit, 1}, Evaluation(step.after), true));
            m_body += QStringLiteral("<div class=outcome hidden aria-live=polite><p class=verdict></p>%1%2</div></div>")
                          .arg(htmlOfProse(step.outcome, folder), after);
        }
        m_body += QStringLiteral("</section>\n");
    }

    /// `outcomeOf` is told whether there is room for a large figure.
    QString chooserOf(const Choices& choices, const std::function<JsonValue(const Evaluation&, bool)>& outcomeOf)
    {
        const std::size_t before = m_drawings.bytes();
        JsonValue outcomes = JsonValue::array();
        for (const Choice& choice : choices.all) {
            outcomes.push_back(outcomeOf(Evaluation(choice.scenario), m_drawings.bytes() - before < bytesForChoices));
            outcomes.back()["picks"] = choice.picks;
        }
        m_choosers.push_back(std::move(outcomes));
        QString controls;
        for (const ChoiceControl& control : choices.controls) {
            controls +=
                QStringLiteral("<label%1>%2 <select>")
                    .arg(control.values.size() > 1 ? QString() : QStringLiteral(" hidden"), escaped(control.label));
            for (const std::string& value : control.values)
                controls += QStringLiteral("<option>%1</option>").arg(escaped(value));
            controls += QStringLiteral("</select></label>");
        }
        return QStringLiteral("<div class=chooser data-chooser=%1><div class=controls>%2</div><div class=lines "
                              "aria-live=polite></div><figure></figure></div>")
            .arg(QString::number(m_choosers.size() - 1), controls);
    }

    void addChallenge(const Challenge& challenge, const std::filesystem::path& folder)
    {
        const Evaluation start(challenge.start);
        const Choices choices = choicesOf(challenge);
        // A scatter would take a search for each choice.
        const Exhibit bars{Focus::Breakdown};
        const Exhibit& usual = challenge.exhibit.focus == Focus::Tradeoff ? bars : challenge.exhibit;
        const auto outcomeOf = [&](const Evaluation& attempt, bool isRoomy) {
            const ChallengeState state = judge(challenge, start, attempt);
            const auto lineOf = [](const GoalState& one) {
                return fmt::format("{} {}{}", one.isMet ? "✓" : "✗", one.goal,
                                   one.reading.empty() ? "" : ": now " + one.reading);
            };
            return JsonValue{{"view", viewOf({isRoomy ? &usual : &bars, 1}, attempt, false)},
                             {"lines", mapped(state.goals, lineOf)},
                             {"isSolved", state.isSolved()}};
        };
        m_body +=
            QStringLiteral("<section><h2>%1</h2>%2%3")
                .arg(escaped(challenge.title), htmlOfProse(challenge.text, folder), chooserOf(choices, outcomeOf));
        if (!challenge.hint.empty())
            m_body +=
                QStringLiteral("<details><summary>Hint</summary>%1</details>").arg(htmlOfProse(challenge.hint, folder));
        m_body += QStringLiteral("<details><summary>A solution</summary><p>%1.</p></details></section>\n")
                      .arg(escaped(describeChange(challenge.start, challenge.solution)));
    }

    QString m_body;
    DrawingStore m_drawings;
    JsonValue m_views = JsonValue::array();
    JsonValue m_choosers = JsonValue::array();
};

} // namespace

void exportWebPage(const Course& course, const std::filesystem::path& path)
{
    WebPage page;
    if (course.lessons.size() > 1)
        page.addContents(course);
    for (int number = 1; const Lesson& lesson : course.lessons)
        page.addLesson(lesson, number++);
    page.addTerms(course);
    page.save(course.lessons.size() > 1 ? "Lessons on parallelism" : course.lessons.front().title, path);
}

void exportWebPage(const Scenario& scenario, const std::filesystem::path& path)
{
    WebPage page;
    page.addScenario(scenario);
    page.save(describeModelAndCluster(scenario), path);
}

} // namespace shardscope
