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
    /// `settings` holds the teacher's folders and the lessons that are solved.
    explicit LessonPanel(QSettings& settings, QWidget* parent = nullptr);

    LessonPage& page() { return *m_page; }
    /// Says whether there is a lesson of that name.
    bool begin(const std::string& name);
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
