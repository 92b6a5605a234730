#include "app/panels/side_panels.h"

#include "app/document/document.h"
#include "app/document/evaluator.h"
#include "app/panels/lesson_page.h"
#include "app/panels/lesson_panel.h"
#include "app/panels/what_if_panel.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/explanation_view.h"
#include "widgets/theme/qt_text.h"

#include <QAction>
#include <QApplication>
#include <QDockWidget>
#include <QMainWindow>

namespace shardscope {

SidePanels::SidePanels(QMainWindow& window, Document& document, const Evaluator& evaluator, QSettings& settings)
    : m_window(window), m_document(document), m_evaluator(evaluator), m_settings(settings)
{
}

QWidget* SidePanels::makeContents(Panel panel, QDockWidget& dock)
{
    if (panel == Panel::WhatIf)
        return scrolling(new WhatIfPanel(m_document));
    if (panel == Panel::Explanation) {
        auto* view = new ExplanationView;
        follow(m_evaluator, &Evaluator::evaluationChanged, view,
               [this, view] { view->setEvaluation(m_evaluator.evaluation()); });
        return view;
    }
    auto* lessons = new LessonPanel(m_settings);
    LessonPage* page = &lessons->page();
    follow(m_evaluator, &Evaluator::evaluationChanged, page,
           [this, page] { page->setAttempt(m_evaluator.evaluation()); });
    connect(lessons, &LessonPanel::noted, this, &SidePanels::noted);
    connect(page, &LessonPage::sceneSet, this, &SidePanels::sceneSet);
    connect(page, &LessonPage::finished, &m_document, &Document::leaveLesson);
    connect(&m_document, &Document::lessonLeft, lessons, &LessonPanel::showContents);
    connect(dock.toggleViewAction(), &QAction::toggled, lessons, [this, &dock](bool isOpen) {
        // The action also goes off while the window is minimised.
        if (!isOpen && dock.isHidden())
            m_document.leaveLesson();
    });
    return lessons;
}

QDockWidget& SidePanels::dock(Panel panel)
{
    if (m_docks[panel] != nullptr)
        return *m_docks[panel];
    auto* made = new QDockWidget(toQt(labelOf(panel)), &m_window);
    made->setObjectName(toQt(keyOf(panel)) + QStringLiteral("-panel"));
    made->setFeatures(QDockWidget::DockWidgetClosable);
    made->setWidget(makeContents(panel, *made));
    made->hide();
    m_window.addDockWidget(Qt::RightDockWidgetArea, made);
    for (const Panel other : allOf<Panel>()) {
        if (m_docks[other] != nullptr)
            m_window.tabifyDockWidget(m_docks[other], made);
    }
    m_docks[panel] = made;
    fitToType();
    return *made;
}

LessonPanel& SidePanels::lessons()
{
    return *qobject_cast<LessonPanel*>(dock(Panel::Lessons).widget());
}

void SidePanels::fitToType()
{
    const int width = QFontMetrics(QApplication::font()).horizontalAdvance(QString(42, '0'));
    for (const Panel panel : allOf<Panel>()) {
        if (QDockWidget* made = m_docks[panel]) {
            made->widget()->setMinimumWidth(width);
            m_window.resizeDocks({made}, {width}, Qt::Horizontal);
        }
    }
}

void SidePanels::destroy()
{
    disconnect();
    for (const Panel panel : allOf<Panel>())
        delete m_docks[panel];
}

bool SidePanels::isInFront(Panel panel) const
{
    return m_docks[panel] != nullptr && !m_docks[panel]->visibleRegion().isEmpty();
}

void SidePanels::show(Panel panel)
{
    const bool wasClosed = std::ranges::all_of(
        allOf<Panel>(), [this](Panel other) { return m_docks[other] == nullptr || m_docks[other]->isHidden(); });
    dock(panel).show();
    dock(panel).raise();
    if (wasClosed)
        fitToType();
}

void SidePanels::toggle(Panel panel)
{
    if (isInFront(panel))
        dock(panel).close();
    else
        show(panel);
}

void SidePanels::offerTopic(const Topic& topic)
{
    const bool showsLesson = isInFront(Panel::Lessons);
    explainTopic(topic);
    if (showsLesson)
        dock(Panel::Lessons).raise();
}

void SidePanels::explainTopic(const Topic& topic)
{
    qobject_cast<ExplanationView*>(dock(Panel::Explanation).widget())->showTopic(topic);
    show(Panel::Explanation);
}

} // namespace shardscope
