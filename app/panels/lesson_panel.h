#pragma once

#include "core/lessons/lesson.h"

#include <QStackedWidget>

class QLineEdit;
class QPushButton;
class QSettings;
class QBoxLayout;

namespace shardscope {

class LessonPage;
class MarkdownView;

/// The list of lessons, the lesson that is open, and the glossary.
class LessonPanel final : public QStackedWidget {
    Q_OBJECT

public:
    /// `settings` holds the teacher's folders and how far the learner has come.
    explicit LessonPanel(QSettings& settings, QWidget* parent = nullptr);

    LessonPage& page() { return *m_page; }
    /// Where the learner left off. Says whether there is a lesson of that name.
    bool begin(const std::string& name);
    /// Throws InputError.
    void open(const QString& path);
    /// The lesson that is open, or all of them while the list is on show.
    Course courseOnShow();
    void addFolder(const QString& path);
    void showContents();
    void showGlossary();

Q_SIGNALS:
    void noted(const shardscope::Warnings& notes);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeContents();
    QWidget* makeGlossary();
    const Course& course();
    void readCourse();
    int partReached(const Lesson& lesson) const;
    QString describeProgress(const Lesson& lesson) const;
    void listLessons();
    void listTerms(const QString& wanted);

    QSettings& m_settings;
    std::unique_ptr<const Course> m_course; ///< null until it is needed
    QBoxLayout* m_list;
    QPushButton* m_forget;
    MarkdownView* m_terms;
    QLineEdit* m_find;
    QWidget* m_contents;
    LessonPage* m_page;
    QWidget* m_glossary;
    QWidget* m_beforeGlossary = nullptr;
};

} // namespace shardscope
