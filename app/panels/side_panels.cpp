#include "app/panels/side_panels.h"

#include "app/panels/lesson_page.h"
#include "app/panels/lesson_panel.h"
#include "app/panels/what_if_panel.h"
#include "widgets/controls/explanation_view.h"
#include "widgets/controls/panes.h"
#include "widgets/theme/qt_text.h"

#include <QAction>
#include <QApplication>
#include <QDockWidget>
#include <QMainWindow>

namespace shardscope {

SidePanels::SidePanels(QMainWindow& window, Document& document, QSettings& settings)
    : m_window(window),
      m_explanation(new ExplanationView),
      m_whatIf(new WhatIfPanel(document)),
      m_lessons(new LessonPanel(settings))
{
    const std::array<QWidget*, enumCount<Panel>> contents{m_explanation, scrolling(m_whatIf), m_lessons};
    for (const Panel panel : allOf<Panel>()) {
        QDockWidget* dock = m_docks[panel] = new QDockWidget(toQt(labelOf(panel)), &window);
        dock->setObjectName(toQt(keyOf(panel)) + QStringLiteral("-panel"));
        dock->setFeatures(QDockWidget::DockWidgetClosable);
        dock->setWidget(contents[static_cast<std::size_t>(panel)]);
        window.addDockWidget(Qt::RightDockWidgetArea, dock);
        if (panel != Panel::Explanation)
            window.tabifyDockWidget(m_docks[Panel::Explanation], dock);
    }
    for (const Panel panel : allOf<Panel>())
        m_docks[panel]->hide();
    fitToType();
    connect(m_docks[Panel::Lessons]->toggleViewAction(), &QAction::toggled, this, [this](bool isOpen) {
        // The action also goes off while the window is minimised.
        if (!isOpen && m_docks[Panel::Lessons]->isHidden())
            Q_EMIT lessonsClosed();
    });
}

void SidePanels::fitToType()
{
    const int width = QFontMetrics(QApplication::font()).horizontalAdvance(QString(42, '0'));
    for (const Panel panel : allOf<Panel>()) {
        m_docks[panel]->widget()->setMinimumWidth(width);
        m_window.resizeDocks({m_docks[panel]}, {width}, Qt::Horizontal);
    }
}

void SidePanels::destroy()
{
    disconnect();
    for (const Panel panel : allOf<Panel>())
        delete m_docks[panel];
}

void SidePanels::setEvaluation(const std::shared_ptr<const Evaluation>& evaluation)
{
    m_explanation->setEvaluation(evaluation);
    m_lessons->page().setAttempt(evaluation);
}

void SidePanels::show(Panel panel)
{
    const bool wasClosed =
        std::ranges::all_of(allOf<Panel>(), [this](Panel other) { return m_docks[other]->isHidden(); });
    m_docks[panel]->show();
    m_docks[panel]->raise();
    if (wasClosed)
        fitToType();
}

void SidePanels::toggle(Panel panel)
{
    if (m_docks[panel]->visibleRegion().isEmpty())
        show(panel);
    else
        m_docks[panel]->close();
}

void SidePanels::offerTopic(const Topic& topic)
{
    const bool showsLesson = !m_docks[Panel::Lessons]->visibleRegion().isEmpty();
    explainTopic(topic);
    if (showsLesson)
        m_docks[Panel::Lessons]->raise();
}

void SidePanels::explainTopic(const Topic& topic)
{
    m_explanation->showTopic(topic);
    show(Panel::Explanation);
}

} // namespace shardscope
