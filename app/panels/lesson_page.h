#pragma once

#include "core/lessons/teaching.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QScrollArea;
class QBoxLayout;

namespace shardscope {

class MarkdownView;

int partCountOf(const Lesson& lesson);

/// Takes a learner through one lesson: its steps, and then its challenge.
class LessonPage final : public QWidget {
    Q_OBJECT

public:
    explicit LessonPage(QWidget* parent = nullptr);

    /// At that part, if it has it.
    void begin(Lesson lesson, int part = 0);
    const Lesson& lesson() const { return m_lesson; }
    /// Its steps and its challenge.
    int partCount() const { return partCountOf(m_lesson); }
    /// Beyond either end, the lesson is left.
    void turnTo(int part);
    /// Gives the answer to an open question, or else turns to the next part. Neither of these leaves the lesson.
    void advance();
    void retreat();
    /// What the learner has made of the challenge; null while it is not valid.
    void setAttempt(std::shared_ptr<const Evaluation> attempt);
    void showTerm(const QString& markdown);

Q_SIGNALS:
    void sceneSet(const shardscope::LessonScene& scene);
    /// Its count of parts when it is finished.
    void reached(const std::string& lesson, int part);
    void termChosen(const QString& anchor);
    void solved(const std::string& lesson);
    void finished();

private:
    void showHint();
    const Challenge* challenge() const;
    /// A mistake in the lesson's file is shown in place of its text.
    void showSafely(const std::function<void()>& show);
    void setScene(const LessonScene& scene);
    void showStep();
    void showChallenge(const Challenge& written);
    /// Without a choice, the right answer is only shown.
    void answer(std::optional<std::size_t> index);
    void judgeAttempt();
    void reveal(QWidget* part);

    Lesson m_lesson;
    int m_part = 0; ///< a step, or after them the challenge
    LessonStep m_step;
    bool m_isAsking = false;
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
