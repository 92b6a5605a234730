#include "app/panels/lesson_page.h"

#include "core/base/text.h"
#include "core/settings/differences.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/markdown_view.h"
#include "widgets/report/handout.h"
#include "widgets/report/prose.h"
#include "widgets/theme/qt_text.h"

#include <QScrollBar>
#include <QTimer>

namespace shardscope {
namespace {

QString markdownOf(const ChallengeState& state)
{
    QStringList lines;
    for (const auto& [goal, reading, isMet] : state.goals)
        lines << (isMet ? QStringLiteral("**✓** ") : QStringLiteral("✗ ")) + toQt(goal) +
                     (reading.empty() ? QString() : QObject::tr(": now %1").arg(toQt(reading)));
    if (state.isSolved())
        lines << QObject::tr("### Solved");
    return lines.join(QStringLiteral("\n\n"));
}

} // namespace

int partCountOf(const Lesson& lesson)
{
    return static_cast<int>(lesson.steps.size()) + (lesson.challenge ? 1 : 0);
}

LessonPage::LessonPage(QWidget* parent)
    : QWidget(parent),
      m_progress(named("lessonProgress", elidedLabel("muted"))),
      m_text(named("lessonText", new MarkdownView)),
      m_answers(vbox({}, 4)),
      m_outcome(named("lessonOutcome", new MarkdownView)),
      m_help(named("lessonHelp", new MarkdownView)),
      m_term(named("lessonTerm", new MarkdownView)),
      m_scroll(
          scrolling(arrange(new QWidget, vbox({m_text, m_answers, m_outcome, m_help, spareRoom}, 8), {0, 0, 4, 0}))),
      m_showHint(makeButton("lessonHint", tr("Hint"), tr("A hint first, and then a solution"))),
      m_next(makeButton("lessonNext", tr("Next"), tr("Go on")))
{
    m_term->setProperty("role", "card");
    m_term->document()->setDocumentMargin(6);
    auto* back = makeButton("lessonBack", tr("Back"), tr("Go back one step"));
    arrange(this, vbox({m_progress, {m_scroll, 1}, m_term, hbox({back, spareRoom, m_showHint, m_next})}));

    connect(back, &QPushButton::clicked, this, [this] { turnTo(m_part - 1); });
    connect(m_next, &QPushButton::clicked, this, [this] { turnTo(m_part + 1); });
    connect(m_showHint, &QPushButton::clicked, this, &LessonPage::showHint);
    for (MarkdownView* view : {m_text, m_outcome, m_help, m_term}) {
        view->setAccessibleName(tr("Lesson text"));
        connect(view, &MarkdownView::termChosen, this, &LessonPage::termChosen);
    }
}

void LessonPage::showHint()
{
    const bool givesSolution = m_help->isVisible() || m_hint.empty();
    const QString solution =
        tr("\n\n**A solution:** %1.").arg(toQt(describeChange(challenge()->start, challenge()->solution)));
    m_help->showMarkdown((m_hint.empty() ? QString() : tr("**Hint:** ") + toQt(m_hint)) +
                             (givesSolution ? solution : QString()),
                         m_lesson.folder);
    m_showHint->setText(tr("Solution"));
    m_showHint->setEnabled(!givesSolution);
    reveal(m_help);
}

const Challenge* LessonPage::challenge() const
{
    return m_lesson.challenge && m_part == std::ssize(m_lesson.steps) ? &*m_lesson.challenge : nullptr;
}

void LessonPage::begin(Lesson lesson, int part)
{
    m_lesson = std::move(lesson);
    turnTo(part > 0 && part < partCount() ? part : 0);
}

void LessonPage::advance()
{
    if (m_isAsking)
        showSafely([this] { answer(std::nullopt); });
    else if (m_part + 1 < partCount())
        turnTo(m_part + 1);
}

void LessonPage::retreat()
{
    turnTo(std::max(0, m_part - 1));
}

void LessonPage::turnTo(int part)
{
    const auto steps = static_cast<int>(m_lesson.steps.size());
    const int parts = partCount();
    m_start.reset();
    m_isAsking = false;
    Q_EMIT reached(m_lesson.name, std::max(0, part));
    if (part < 0 || part >= parts) {
        Q_EMIT finished();
        return;
    }
    m_part = part;
    while (const std::unique_ptr<QLayoutItem> item{m_answers->takeAt(0)})
        delete item->widget();
    for (MarkdownView* view : {m_outcome, m_help, m_term})
        view->showMarkdown({});
    m_progress->setText(part < steps ? tr("%1, %2 of %3").arg(toQt(m_lesson.title)).arg(part + 1).arg(parts)
                                     : toQt(m_lesson.title));
    m_next->setText(part + 1 == parts ? tr("Finish") : tr("Next"));
    m_showHint->setVisible(challenge() != nullptr);
    m_scroll->verticalScrollBar()->setValue(0);
    showSafely([this] {
        if (const Challenge* last = challenge())
            showChallenge(*last);
        else
            showStep();
    });
}

void LessonPage::showSafely(const std::function<void()>& show)
{
    try {
        show();
    } catch (const InputError& error) {
        m_showHint->hide();
        m_text->showMarkdown(QStringLiteral("    ") +
                             toQt(located(m_lesson.file, {}, error.what())).replace('\n', ' '));
    }
}

void LessonPage::setScene(const LessonScene& scene)
{
    // A figure's flags are tried here, since a slot may not throw.
    if (!scene.exhibit.flags.empty()) {
        const Evaluation evaluation(scene.scenario);
        framesOf(scene.exhibit, evaluation).at(0)->takeFlags(scene.exhibit.allFlags());
    }
    Q_EMIT sceneSet(scene);
}

void LessonPage::showStep()
{
    m_step = filledIn(m_lesson.steps[m_part]);
    const QString question =
        m_step.question.empty() ? QString() : QStringLiteral("\n\n**%1**").arg(toQt(m_step.question));
    m_text->showMarkdown(QStringLiteral("### %1\n\n%2").arg(toQt(m_step.title), toQt(m_step.text)) + question,
                         m_lesson.folder);
    for (std::size_t index = 0; index < m_step.answers.size(); ++index) {
        QLabel* label = plainLabel(plainOfProse(m_step.answers[index].text));
        label->setWordWrap(true);
        auto* offer =
            described(new LayoutButton("offer", vbox({label}), {9, 5, 9, 5}), QStringLiteral("answer%1").arg(index + 1),
                      label->text(), tr("Choose this, and the simulator shows what happens"));
        m_answers->addWidget(onClick(offer, this, [this, index] { showSafely([&] { answer(index); }); }));
    }
    m_isAsking = !m_step.answers.empty();
    setScene({m_step.before, m_step.exhibit, m_step.controls, readingsOf(m_step.before)});
}

void LessonPage::answer(std::optional<std::size_t> index)
{
    for (std::size_t other = 0; other < m_step.answers.size(); ++other)
        setRole(*m_answers->itemAt(static_cast<int>(other))->widget(), m_step.answers[other].isRight ? "right"
                                                                       : other == index              ? "wrong"
                                                                                                     : "offer");
    const QString verdict = !index                           ? QString()
                            : m_step.answers[*index].isRight ? tr("**Right.** ")
                                                             : tr("**Not so.** ");
    m_outcome->showMarkdown(verdict + toQt(m_step.outcome), m_lesson.folder);
    reveal(m_outcome);
    m_isAsking = false;
    setScene({m_step.after, m_step.exhibit, m_step.controls, readingsOf(m_step.before), nullptr, true});
}

void LessonPage::showChallenge(const Challenge& written)
{
    const Challenge filled = filledIn(written);
    m_hint = filled.hint;
    m_showHint->setText(m_hint.empty() ? tr("Solution") : tr("Hint"));
    m_showHint->setEnabled(true);
    m_text->showMarkdown(QStringLiteral("### %1\n\n%2").arg(toQt(filled.title), toQt(filled.text)), m_lesson.folder);
    const auto start = std::make_shared<const Evaluation>(filled.start);
    setScene(
        {filled.start, filled.exhibit, filled.mayChange, start->readings, std::make_shared<const Challenge>(filled)});
    m_start = m_attempt = start;
    judgeAttempt();
}

void LessonPage::setAttempt(std::shared_ptr<const Evaluation> attempt)
{
    m_attempt = std::move(attempt);
    judgeAttempt();
}

void LessonPage::judgeAttempt()
{
    if (!m_start)
        return;
    if (!m_attempt) {
        m_outcome->showMarkdown(tr("✗ The strategy is not valid."));
        return;
    }
    try {
        const ChallengeState state = judge(*challenge(), *m_start, *m_attempt);
        m_outcome->showMarkdown(markdownOf(state));
        if (state.isSolved())
            Q_EMIT solved(m_lesson.name);
    } catch (const InputError& error) {
        m_outcome->showMarkdown(toQt(error.what()));
    }
}

void LessonPage::showTerm(const QString& markdown)
{
    m_term->showMarkdown(markdown);
}

void LessonPage::reveal(QWidget* part)
{
    // Once it has been laid out.
    QTimer::singleShot(std::chrono::milliseconds(30), this,
                       [this, part] { m_scroll->ensureWidgetVisible(part, 0, 0); });
}

} // namespace shardscope
