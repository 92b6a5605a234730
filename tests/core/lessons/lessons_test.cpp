#include "core/lessons/formula.h"
#include "core/lessons/lesson.h"
#include "core/lessons/teaching.h"
#include "core/open/edits.h"
#include "core/presets/scenario_file.h"
#include "core/settings/knobs.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTest>

#include <set>

namespace shardscope::test {
namespace {

namespace fs = std::filesystem;
using Unit = Amount::Unit;

// The step's heading is on line 5, and the challenge's on line 22.
constexpr std::string_view sampleLesson = R"(# Stages

A summary.

## More samples

```yaml
scenario: start.json
show: passes
then: {global_batch: 8}
claims: [after.bubble < before.bubble]
```

{{layers}} layers on {{gpus}} GPUs take {{global_batch}} samples.

### What of {{after.global_batch}}?

- [ ] More [bubble](#bubble)
- [x] Less than with {{micro_batches}}

That is {{global_batch / before.global_batch}} times as many.
## Fill it

```yaml
may_change: [global_batch, schedule]
goals: [fits, micro_batches >= 2 * pp * 4]
solution: {global_batch: 16}
```

Begin with {{global_batch}}.

### Hint

Try {{after.global_batch}}.
)";

Scenario startScenario()
{
    return scenarioOf("gpt2", 1, 1, 2, 2, 128);
}

/// The sample, with one piece of its text replaced, in the folder "course".
fs::path writeLesson(const Scratch& scratch, const QString& from = "Stages", const QString& to = "Stages")
{
    scratch.write("course/start.json", scenarioText(startScenario()));
    return scratch.write("course/07-Stages.md", QString::fromUtf8(sampleLesson).replace(from, to).toStdString());
}

Lesson lessonWith(const QString& from = "Stages", const QString& to = "Stages")
{
    const Scratch scratch;
    Warnings warnings;
    return readLesson(writeLesson(scratch, from, to), warnings);
}

QString errorWith(const QString& from, const QString& to)
{
    return errorOf([&] { lessonWith(from, to); });
}

QString linesOf(const std::vector<std::string>& lines)
{
    QStringList list;
    for (const std::string& line : lines)
        list << QString::fromStdString(line);
    return list.join('\n');
}

Amount amountOf(std::string_view formula)
{
    return evaluate(formula, [](std::string_view name) -> Amount {
        if (name == "size")
            return {4e9, Unit::Bytes};
        if (name == "link.bytes_per_s")
            return {2e9, Unit::BytesPerS};
        throw InputError({}, name, "is unknown", "Name another");
    });
}

QString valueOf(std::string_view formula)
{
    return QString::fromStdString(formatAmount(amountOf(formula)));
}

class LessonsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void formulasFollowTheRulesOfArithmetic()
    {
        for (const auto& [formula, value] : {std::pair("2 + 3 * 4", 14.0),
                                             {"(2+3)*4", 20},
                                             {"10 - 4 - 3", 3},
                                             {"24 / 4 / 2", 3},
                                             {"2 * (3 - (4 - 6)) / 5", 2},
                                             {"1e3 + 50%", 1000.5},
                                             {"2s - 500ms", 1.5},
                                             {"2.5e-1*4e+0", 1},
                                             {"size-1e9", 3e9}})
            QCOMPARE(amountOf(formula).value, value);
        for (const auto& [formula, truth] : {std::pair("1 < 2", "yes"),
                                             {"2 < 2", "no"},
                                             {"2 <= 2", "yes"},
                                             {"1 + 2 > 3", "no"},
                                             {"3 >= 1 + 2", "yes"},
                                             {"1GiB == 1024MiB", "yes"},
                                             {"2 != 2", "no"}})
            QCOMPARE(valueOf(formula), truth);
        QCOMPARE(leftSideOf(" a + b >= 4"), "a + b");
    }

    void unitsFollowTheArithmetic()
    {
        for (const auto& [formula, text] : {std::pair("2 * 3GiB", "6.00 GiB"),
                                            {"3GiB / 2GiB", "1.50"},
                                            {"1 - 40%", "60.0%"},
                                            {"50% * 4ms", "2.00 ms"},
                                            {"1s / 4s | percent", "25.0%"},
                                            {"1000 * 12", "12,000"},
                                            {"size / link.bytes_per_s", "2.00 s"},
                                            {"size / 8s", "500 MB/s"}})
            QCOMPARE(valueOf(formula), text);
    }

    void badFormulasAreRefused()
    {
        for (const auto& bad : {std::pair("", "is not complete"),
                                {"1 +", "is not complete"},
                                {"(1", "is not complete"},
                                {"1 <", "is not complete"},
                                {"1)", "not open"},
                                {"()", "is not a formula"},
                                {"1 2", "is not a formula"},
                                {"* 2", "is not a formula"},
                                {"1 < 2 < 3", "is not a formula"},
                                {"1 / 0", "divides by zero"},
                                {"1 = 1", "has no comparison"},
                                {"1 | round", "| percent"},
                                {"speed", "is unknown"}})
            VERIFY_CONTAINS(errorOf([&] { amountOf(bad.first); }), bad.second);
    }

    void aLessonIsReadAndFilledIn()
    {
        for (const char* lineEnd : {"\n", "\r\n"}) {
            const Lesson lesson = lessonWith("\n", lineEnd);
            QCOMPARE(linesOf({lesson.name, lesson.title, lesson.summary}), "stages\nStages\nA summary.");
            const LessonStep step = filledIn(lesson.steps.at(0));
            QVERIFY(step.line == 5 && step.exhibit.focus == Focus::Passes && step.before == startScenario());
            QCOMPARE(step.text, "12 layers on 2 GPUs take 2 samples.");
            QCOMPARE(step.question, "What of 8?");
            QCOMPARE(step.answers.at(1).text, "Less than with 2");
            QVERIFY(!step.answers[0].isRight && step.answers[1].isRight);
            QCOMPARE(step.outcome, "That is 4 times as many.");
            const Challenge challenge = filledIn(lesson.challenge.value_or(Challenge()));
            QCOMPARE(linesOf({challenge.text, challenge.hint}), "Begin with 8.\nTry 16.");
            QCOMPARE(linesOf(faultsOf(lesson)), "");
            VERIFY_CONTAINS(handoutOf(lesson).c_str(), "A solution: global batch 16.");
        }
    }

    void mistakesNameTheFileAndTheLine()
    {
        VERIFY_CONTAINS(errorWith("# Stages", "Stages"), "07-Stages.md: line 1: is not a lesson");
        VERIFY_CONTAINS(errorWith("- [x]", "- [ ]"), "07-Stages.md: line 5: the question needs");
        VERIFY_CONTAINS(errorWith("### What", "What"), "07-Stages.md: line 5: the step has a \"then\"");
        VERIFY_CONTAINS(errorWith("scenario: start.json", ""), "07-Stages.md: line 5: the first step names no");
        VERIFY_CONTAINS(errorWith("start.json", "absent.json"), "07-Stages.md: line 5: scenario: ");
        VERIFY_CONTAINS(errorWith("show: passes", "show: a: b"), "07-Stages.md: line 9");
        VERIFY_CONTAINS(errorWith("show: passes", "show: all"), "07-Stages.md: line 5: show: \"all\" is not a known");
        VERIFY_CONTAINS(errorWith("global_batch: 8", "global_bath: 8"),
                        "07-Stages.md: line 5: then.global_bath: there is no setting");
        VERIFY_CONTAINS(errorWith("global_batch: 8", "tp: 0"), "07-Stages.md: line 5: then.tp: \"0\" is too small");
        VERIFY_CONTAINS(errorWith("global_batch: 8", "tp: 5"), "07-Stages.md: line 5: ");
        VERIFY_CONTAINS(errorWith("schedule]", "colour]"), "07-Stages.md: line 22: may_change: there is no setting");
        VERIFY_CONTAINS(errorWith("solution: {global_batch: 16}", ""), "07-Stages.md: line 22: solution: the key is");
        VERIFY_CONTAINS(errorWith("### Hint", "## More"), "07-Stages.md: line 32: a step follows the challenge");
    }

    void faultsAreFoundByTheEngine()
    {
        const auto faultsWith = [](const QString& from, const QString& to) {
            return linesOf(faultsOf(lessonWith(from, to)));
        };
        VERIFY_CONTAINS(faultsWith("after.bubble <", "after.bubble >"), "07-Stages.md: line 5: the claim");
        VERIFY_CONTAINS(faultsWith(" < before.bubble", ""), "line 5: \"after.bubble\" compares nothing");
        VERIFY_CONTAINS(faultsWith("{{layers}}", "{{layer}}"),
                        "line 5: nothing is called \"layer\". Did you mean layers?");
        VERIFY_CONTAINS(faultsWith("{{micro_batches}}", "{{micro_batches"), "line 5: a formula's {{ is not closed");
        VERIFY_CONTAINS(faultsWith("pp * 4", "pp"), "line 22: the challenge is solved from the start");
        VERIFY_CONTAINS(faultsWith("global_batch: 16", "global_batch: 12"),
                        "misses the goal \"Micro-batches ≥ 16\", with 12");
        VERIFY_CONTAINS(faultsWith("[global_batch, ", "["), "put back Global batch to 8");
    }

    void anAttemptIsJudgedByItsGoalsAndItsMeans()
    {
        const Challenge challenge = lessonWith().challenge.value_or(Challenge());
        const Evaluation start(challenge.start);
        const auto judged = [&](const Scenario& attempt) { return judge(challenge, start, Evaluation(attempt)); };
        const ChallengeState first = judged(challenge.start);
        QVERIFY(!first.isSolved() && first.goals.at(0).isMet && !first.goals.at(1).isMet);
        QCOMPARE(linesOf({first.goals[0].goal, first.goals[1].goal, first.goals[1].reading}),
                 "It fits in memory\nMicro-batches ≥ 16\n8");

        const Scenario solved = withKnob(challenge.start, "global_batch", 32);
        QVERIFY(judged(solved).isSolved());
        QVERIFY(judged(withKnob(solved, "chunks", 3)).isSolved());
        QVERIFY(!judged(withKnob(solved, "sequence", 64)).isSolved());
        QCOMPARE(linesOf(judged(withKnob(solved, "sequence", 64)).toPutBack), "Sequence to 128");
        Scenario edited = solved;
        edited.model.layers.front().repeat = 4;
        QCOMPARE(linesOf(judged(edited).toPutBack), "the model");
        edited = solved;
        edited.cluster.groups.front().collectiveFits.emplace_back();
        QCOMPARE(linesOf(judged(edited).toPutBack), "the cluster");
    }

    void aTeachersFolderJoinsTheCourse()
    {
        const Scratch scratch;
        const fs::path folder = writeLesson(scratch).parent_path();
        scratch.write("course/01-broken.md", "No title");
        scratch.write("course/README.md", "For teachers");
        scratch.write("course/glossary.md", "# Terms\n\n## Bubble\n\nOur own.\n\n## Aardvark tax\n\nNew.\n");
        scratch.write("empty/notes.txt", "");
        const Course course =
            courseWith(std::to_array<fs::path>({folder, scratch.path("empty"), scratch.path("absent")}));
        QCOMPARE(course.lessons.size(), courseWith({}).lessons.size() + 1);
        QCOMPARE(course.lessons.back().title, "Stages");
        QCOMPARE(course.problems.size(), 3U);
        VERIFY_CONTAINS(course.problems[0].c_str(), "01-broken.md: line 1: is not a lesson");
        VERIFY_CONTAINS(course.problems[1].c_str(), "empty: the folder holds no lessons");
        VERIFY_CONTAINS(course.problems[2].c_str(), "absent: the folder cannot be read");
        QVERIFY(course.entryFor("aardvark-tax") != nullptr && course.entryFor("unheard") == nullptr);
        QCOMPARE(course.entryFor("bubble")->text, "Our own.");
    }

    void noFileOutsideTheFolderIsRead()
    {
        const Scratch scratch;
        const std::string outside = scratch.write("course-2/start.json", scenarioText(startScenario()));
        scratch.write("course/more/start.json", scenarioText(startScenario()));
        fs::create_symlink(outside, scratch.path("course/link.json"));
        fs::create_directory_symlink(scratch.path("course-2"), scratch.path("course/way"));
        Warnings warnings;
        const auto errorFor = [&](const QString& name) {
            return errorOf([&] { readLesson(writeLesson(scratch, "start.json", name), warnings); });
        };
        for (const char* name : {"../course-2/start.json", outside.c_str(), "link.json", "way/start.json",
                                 "more/../../course-2/start.json", "absent/../link.json"})
            VERIFY_CONTAINS(errorFor(name), "lies outside the lesson's folder");
        QCOMPARE(errorFor("more/start.json"), "no error");

        fs::create_symlink(scratch.write("course-2/other.md", sampleLesson), scratch.path("course/linked.md"));
        VERIFY_CONTAINS(linesOf(courseWith(std::to_array<fs::path>({scratch.path("course")})).problems),
                        "linked.md: lies outside");
    }

    void theBuiltInLessonsHold()
    {
        const Course course = courseWith({});
        QCOMPARE(linesOf(course.problems) + linesOf(course.warnings), "");
        std::set<std::string> names;
        for (const Lesson& lesson : course.lessons) {
            QVERIFY2(lesson.challenge && names.insert(lesson.name).second, lesson.file.c_str());
            QCOMPARE(linesOf(faultsOf(lesson)), "");
            for (const LessonStep& step : lesson.steps)
                QVERIFY2(step.question.empty() || !step.claims.empty(), step.title.c_str());
        }
        QVERIFY(course.lessons.size() >= 10);
    }

    void theBuiltInLinksLeadToTheGlossary()
    {
        const Course course = courseWith({});
        std::vector<std::string> texts;
        std::ranges::transform(course.lessons, std::back_inserter(texts), handoutOf);
        std::ranges::transform(course.glossary, std::back_inserter(texts), &GlossaryEntry::text);
        const QString all = linesOf(texts);
        QVERIFY(all.contains("](#"));
        for (const QRegularExpressionMatch& link : QRegularExpression(R"(\]\(#([^)]*)\))").globalMatch(all))
            QVERIFY2(course.entryFor(link.captured(1).toStdString()) != nullptr, qPrintable(link.captured(1)));
    }
};

SHARDSCOPE_SUITE(LessonsTest)

} // namespace
} // namespace shardscope::test

#include "lessons_test.moc"
