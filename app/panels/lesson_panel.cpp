#include "app/panels/lesson_panel.h"

#include "app/panels/lesson_page.h"
#include "core/base/ranges.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/markdown_view.h"
#include "widgets/theme/qt_text.h"

#include <QFileDialog>
#include <QSettings>

namespace shardscope {
namespace {

constexpr const char* foldersKey = "lessons/folders";
constexpr const char* solvedKey = "lessons/solved";
constexpr const char* reachedKey = "lessons/reached";

QWidget* sheetOf(QLayout* column)
{
    return scrolling(arrange(new QWidget, column, {0, 0, 4, 0}));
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
      m_list(vbox({}, 0)),
      m_forget(
          makeButton("forgetFolders", tr("Forget"), tr("Leave out the folders that were added; their files stay"))),
      m_terms(named("glossary", new MarkdownView)),
      m_find(lineEdit("findTerm", tr("Find a term"), tr("Show only the terms that hold this"), tr("Find a term"))),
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
    connect(m_page, &LessonPage::reached, this, [this](const std::string& lesson, int part) {
        QVariantMap parts = m_settings.value(reachedKey).toMap();
        parts[toQt(lesson)] = part;
        m_settings.setValue(reachedKey, parts);
    });
    connect(m_page, &LessonPage::finished, this, &LessonPanel::showContents);
}

QWidget* LessonPanel::makeContents()
{
    auto* glossary = makeButton("showGlossary", tr("Glossary"), tr("What the terms mean"));
    auto* add =
        makeButton("addLessons", tr("Add a folder…"), tr("Lessons of your own, as Markdown and scenario files"));

    connect(glossary, &QPushButton::clicked, this, &LessonPanel::showGlossary);
    connect(add, &QPushButton::clicked, this,
            [this] { addFolder(QFileDialog::getExistingDirectory(this, tr("Add a folder of lessons"))); });
    connect(m_forget, &QPushButton::clicked, this, [this] {
        m_settings.remove(foldersKey);
        readCourse();
    });
    return arrange(new QWidget, vbox({{sheetOf(m_list), 1}, hbox({glossary, spareRoom, add, m_forget})}));
}

QWidget* LessonPanel::makeGlossary()
{
    m_terms->setAccessibleName(tr("Glossary"));
    auto* back = makeButton("leaveGlossary", tr("Back"), tr("Return to the lessons"));

    connect(m_find, &QLineEdit::textChanged, this, &LessonPanel::listTerms);
    connect(back, &QPushButton::clicked, this, [this] { setCurrentWidget(m_beforeGlossary); });
    connect(m_terms, &MarkdownView::termChosen, this, [this](const QString& anchor) {
        if (const GlossaryEntry* entry = course().entryFor(anchor.toStdString()))
            m_find->setText(toQt(entry->term));
    });
    return arrange(new QWidget, vbox({m_find, {sheetOf(vbox({m_terms, spareRoom})), 1}, hbox({back, spareRoom})}));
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
    std::vector<std::filesystem::path> folders = mapped(added, toPath);
    m_course = std::make_unique<const Course>(courseWith(folders));
    m_forget->setVisible(!added.isEmpty());
    listLessons();

    Warnings notes = m_course->problems;
    append(notes, m_course->warnings);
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

int LessonPanel::partReached(const Lesson& lesson) const
{
    return m_settings.value(reachedKey).toMap().value(toQt(lesson.name)).toInt();
}

QString LessonPanel::describeProgress(const Lesson& lesson) const
{
    const int part = partReached(lesson);
    const int parts = partCountOf(lesson);
    if (lesson.challenge ? m_settings.value(solvedKey).toStringList().contains(toQt(lesson.name)) : part >= parts)
        return QStringLiteral(" ✓");
    return part > 0 ? tr(" (at %1 of %2)").arg(std::min(part + 1, parts)).arg(parts) : QString();
}

void LessonPanel::listLessons()
{
    while (const std::unique_ptr<QLayoutItem> item{m_list->takeAt(0)})
        delete item->widget();
    for (int number = 1; const Lesson& lesson : m_course->lessons) {
        const QString title = tr("%1. %2").arg(number++).arg(toQt(lesson.title)) + describeProgress(lesson);
        auto* tile = described(
            new LayoutButton(
                "tile", vbox({plainLabel(title, "strong"), plainLabel(toQt(lesson.summary).simplified(), "muted")}, 0),
                {5, 4, 5, 4}),
            toQt(lesson.name), title,
            tr("Begin this lesson. It has a scenario of its own, and yours comes back as you leave it."));
        for (QLabel* label : tile->findChildren<QLabel*>())
            label->setWordWrap(true);
        m_list->addWidget(onClick(tile, this, [this, &lesson] { begin(lesson.name); }));
    }
    m_list->addStretch();
}

bool LessonPanel::begin(const std::string& name)
{
    const auto found = std::ranges::find(course().lessons, name, &Lesson::name);
    if (found == course().lessons.end())
        return false;
    setCurrentWidget(m_page);
    m_page->begin(*found, partReached(*found));
    return true;
}

void LessonPanel::open(const QString& path)
{
    Warnings notes;
    const Lesson lesson = readLesson(toPath(path), notes);
    setCurrentWidget(m_page);
    m_page->begin(lesson, partReached(lesson));
    Q_EMIT noted(notes);
}

Course LessonPanel::courseOnShow()
{
    Course shown = course();
    if (currentWidget() == m_page)
        shown.lessons = {m_page->lesson()};
    return shown;
}

void LessonPanel::showContents()
{
    course();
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
