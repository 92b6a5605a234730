#include "app/panels/lesson_panel.h"

#include "app/panels/lesson_page.h"
#include "widgets/controls/labels.h"
#include "widgets/controls/layout_button.h"
#include "widgets/controls/markdown_view.h"
#include "widgets/controls/panes.h"
#include "widgets/theme/qt_text.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>

namespace shardscope {
namespace {

constexpr const char* foldersKey = "lessons/folders";
constexpr const char* solvedKey = "lessons/solved";

QWidget* sheetOf(QLayout* column)
{
    auto* sheet = new QWidget;
    sheet->setLayout(column);
    column->setContentsMargins(0, 0, 4, 0);
    return scrolling(sheet);
}

QPushButton* buttonOf(const char* key, const QString& text, const QString& help)
{
    auto* button = new QPushButton(text);
    button->setObjectName(key);
    explain(*button, text, help);
    return button;
}

void remember(QSettings& settings, const char* key, const QString& entry)
{
    if (const QStringList known = settings.value(key).toStringList(); !known.contains(entry))
        settings.setValue(key, known + QStringList{entry});
}

QString markdownOf(const GlossaryEntry& entry)
{
    return QStringLiteral("**%1.** %2").arg(toQt(entry.term), toQt(entry.text));
}

} // namespace

LessonPanel::LessonPanel(QSettings& settings, QWidget* parent)
    : QStackedWidget(parent),
      m_settings(settings),
      m_list(new QVBoxLayout),
      m_forget(buttonOf("forgetFolders", tr("Forget"), tr("Leave out the folders that were added; their files stay"))),
      m_terms(new MarkdownView),
      m_find(new QLineEdit),
      m_contents(makeContents()),
      m_page(new LessonPage),
      m_glossary(makeGlossary())
{
    setObjectName(QStringLiteral("lessons"));
    setContentsMargins(4, 4, 6, 0);
    for (QWidget* part : std::initializer_list<QWidget*>{m_contents, m_page, m_glossary})
        addWidget(part);

    connect(m_page, &LessonPage::termChosen, this, [this](const QString& anchor) {
        const GlossaryEntry* entry = course().entryFor(anchor.toStdString());
        m_page->showTerm(entry != nullptr ? markdownOf(*entry) : tr("The glossary does not have this term."));
    });
    connect(m_page, &LessonPage::solved, this,
            [this](const std::string& lesson) { remember(m_settings, solvedKey, toQt(lesson)); });
    connect(m_page, &LessonPage::finished, this, &LessonPanel::showContents);
}

QWidget* LessonPanel::makeContents()
{
    m_list->setSpacing(0);
    QPushButton* glossary = buttonOf("showGlossary", tr("Glossary"), tr("What the terms mean"));
    QPushButton* add =
        buttonOf("addLessons", tr("Add a folder…"), tr("Lessons of your own, as Markdown and scenario files"));
    auto* row = new QHBoxLayout;
    row->addWidget(glossary);
    row->addStretch();
    row->addWidget(add);
    row->addWidget(m_forget);

    auto* contents = new QWidget;
    auto* layout = new QVBoxLayout(contents);
    layout->setContentsMargins({});
    layout->addWidget(sheetOf(m_list), 1);
    layout->addLayout(row);

    connect(glossary, &QPushButton::clicked, this, &LessonPanel::showGlossary);
    connect(add, &QPushButton::clicked, this,
            [this] { addFolder(QFileDialog::getExistingDirectory(this, tr("Add a folder of lessons"))); });
    connect(m_forget, &QPushButton::clicked, this, [this] {
        m_settings.remove(foldersKey);
        readCourse();
    });
    return contents;
}

QWidget* LessonPanel::makeGlossary()
{
    m_terms->setObjectName(QStringLiteral("glossary"));
    m_terms->setAccessibleName(tr("Glossary"));
    m_find->setObjectName(QStringLiteral("findTerm"));
    m_find->setPlaceholderText(tr("Find a term"));
    explain(*m_find, m_find->placeholderText(), tr("Show only the terms that hold this"));
    QPushButton* back = buttonOf("leaveGlossary", tr("Back"), tr("Return to the lessons"));
    auto* column = new QVBoxLayout;
    column->addWidget(m_terms);
    column->addStretch();

    auto* glossary = new QWidget;
    auto* layout = new QVBoxLayout(glossary);
    layout->setContentsMargins({});
    layout->addWidget(m_find);
    layout->addWidget(sheetOf(column), 1);
    layout->addWidget(back, 0, Qt::AlignLeft);

    connect(m_find, &QLineEdit::textChanged, this, &LessonPanel::listTerms);
    connect(back, &QPushButton::clicked, this, [this] { setCurrentWidget(m_beforeGlossary); });
    connect(m_terms, &MarkdownView::termChosen, this, [this](const QString& anchor) {
        if (const GlossaryEntry* entry = course().entryFor(anchor.toStdString()))
            m_find->setText(toQt(entry->term));
    });
    return glossary;
}

void LessonPanel::showEvent(QShowEvent* /*event*/)
{
    course();
}

const Course& LessonPanel::course()
{
    if (!m_course)
        readCourse();
    return *m_course;
}

void LessonPanel::readCourse()
{
    const QStringList added = m_settings.value(foldersKey).toStringList();
    std::vector<std::filesystem::path> folders;
    std::ranges::transform(added, std::back_inserter(folders), toPath);
    m_course = std::make_unique<const Course>(courseWith(folders));
    m_forget->setVisible(!added.isEmpty());
    listLessons();

    Warnings notes = m_course->problems;
    notes.insert(notes.end(), m_course->warnings.begin(), m_course->warnings.end());
    if (!notes.empty())
        Q_EMIT noted(notes);
}

void LessonPanel::addFolder(const QString& path)
{
    if (path.isEmpty())
        return;
    remember(m_settings, foldersKey, path);
    readCourse();
}

void LessonPanel::listLessons()
{
    while (const std::unique_ptr<QLayoutItem> item{m_list->takeAt(0)})
        delete item->widget();
    const QStringList solved = m_settings.value(solvedKey).toStringList();
    for (int number = 1; const Lesson& lesson : m_course->lessons) {
        auto* button = new LayoutButton("tile");
        const QString title = tr("%1. %2").arg(number++).arg(toQt(lesson.title)) +
                              (solved.contains(toQt(lesson.name)) ? QStringLiteral(" ✓") : QString());
        for (QLabel* label : {plainLabel(title, "strong"), plainLabel(toQt(lesson.summary).simplified(), "muted")}) {
            label->setWordWrap(true);
            label->setAttribute(Qt::WA_TransparentForMouseEvents);
            button->layout()->addWidget(label);
        }
        button->layout()->setContentsMargins(5, 4, 5, 4);
        button->setObjectName(toQt(lesson.name));
        explain(*button, title,
                tr("Begin this lesson. It has a scenario of its own, and yours comes back as you leave it."));
        connect(button, &QPushButton::clicked, this, [this, &lesson] {
            setCurrentWidget(m_page);
            m_page->begin(lesson);
        });
        m_list->addWidget(button);
    }
    m_list->addStretch();
}

bool LessonPanel::begin(const std::string& name)
{
    const auto found = std::ranges::find(course().lessons, name, &Lesson::name);
    if (found == course().lessons.end())
        return false;
    setCurrentWidget(m_page);
    m_page->begin(*found);
    return true;
}

void LessonPanel::showContents()
{
    listLessons();
    setCurrentWidget(m_contents);
}

void LessonPanel::showGlossary()
{
    if (currentWidget() != m_glossary)
        m_beforeGlossary = currentWidget();
    setCurrentWidget(m_glossary);
    listTerms(m_find->text());
    m_find->setFocus();
}

void LessonPanel::listTerms(const QString& wanted)
{
    QStringList entries;
    for (const GlossaryEntry& entry : course().glossary) {
        if (toQt(entry.term).contains(wanted.trimmed(), Qt::CaseInsensitive))
            entries << markdownOf(entry);
    }
    m_terms->showMarkdown(entries.isEmpty() ? tr("No term holds that.") : entries.join(QStringLiteral("\n\n")));
}

} // namespace shardscope
