#pragma once

#include "core/lessons/teaching.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QScrollArea;
class QBoxLayout;

namespace shardscope {

class MarkdownView;

/// Takes a learner through one lesson: its steps, and then its challenge.
class LessonPage final : public QWidget {
    Q_OBJECT

public:
    explicit LessonPage(QWidget* parent = nullptr);

    void begin(Lesson lesson);
    /// What the learner has made of the challenge; null while it is not valid.
    void setAttempt(std::shared_ptr<const Evaluation> attempt);
    void showTerm(const QString& markdown);

Q_SIGNALS:
    /// `before` is what its numbers are to be compared with, if anything.
    void sceneSet(const shardscope::Scenario& scenario, shardscope::Focus focus,
                  const std::optional<shardscope::Readings>& before);
    void termChosen(const QString& anchor);
    void solved(const std::string& lesson);
    void finished();

private:
    void showHint();
    const Challenge* challenge() const;
    void turnTo(int part);
    void showStep();
    void showChallenge(const Challenge& written);
    void answer(std::size_t index);
    void judgeAttempt();
    void reveal(QWidget* part);

    Lesson m_lesson;
    int m_part = 0; ///< a step, or after them the challenge
    LessonStep m_step;
    std::shared_ptr<const Evaluation> m_start;
    std::shared_ptr<const Evaluation> m_attempt;
    std::string m_hint;
    QLabel* m_progress;

    MarkdownView* m_text;
    QBoxLayout* m_answers;
    MarkdownView* m_outcome;
    MarkdownView* m_help;
    MarkdownView* m_term;
    QScrollArea* m_scroll;
    QPushButton* m_showHint;
    QPushButton* m_next;
};

} // namespace shardscope
