#include "widgets/controls/page_stack.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QPointer>
#include <QScrollArea>
#include <QTabBar>
#include <QToolButton>

namespace shardscope {

PageStack::PageStack(QWidget* parent)
    : QStackedWidget(parent),
      m_tabs(described(new QTabBar, "views", tr("Views"), tr("The plan's views, and the open documents")))
{
    m_tabs->setDrawBase(false);
    m_tabs->setExpanding(false);
    m_tabs->setElideMode(Qt::ElideNone);
    m_tabs->setSelectionBehaviorOnRemove(QTabBar::SelectPreviousTab);
    connect(m_tabs, &QTabBar::currentChanged, this, [this](int index) {
        // The focus would else go on to whatever follows the hidden page, where typing edits the plan.
        if (isAncestorOf(window()->focusWidget()))
            m_tabs->setFocus();
        page(index);
        setCurrentIndex(index);
    });
}

/// Each page is in a scroll area, so that beside a panel on a small screen a wide one does not push the window off it.
void PageStack::addLazily(const QString& title, std::function<QWidget*()> make)
{
    m_makers.push_back(std::move(make));
    addWidget(scrolling(nullptr));
    m_tabs->addTab(title);
}

QWidget* PageStack::page(int index)
{
    auto* area = qobject_cast<QScrollArea*>(widget(index));
    if (area->widget() == nullptr)
        area->setWidget(m_makers[index]());
    return area->widget();
}

void PageStack::addClosable(QWidget* page)
{
    const int index = addWidget(scrolling(page));
    m_tabs->addTab({});
    auto* close = makeButton<QToolButton>("closeTab", QStringLiteral("×"), tr("Close this tab (Ctrl+W)"), "quiet");
    close->setFocusPolicy(Qt::NoFocus);
    // Queued, since the button goes with its tab.
    connect(
        close, &QToolButton::clicked, this, [this, own = QPointer(page)] { closePage(indexOfPage(own)); },
        Qt::QueuedConnection);
    m_tabs->setTabButton(index, QTabBar::RightSide, close);
}

int PageStack::indexOfPage(const QWidget* page) const
{
    for (int index = 0; page != nullptr && index < count(); ++index) {
        if (widget(index)->isAncestorOf(page))
            return index;
    }
    return -1;
}

void PageStack::setTitle(int index, const QString& title, const QString& tip)
{
    constexpr int widestTitle = 24;
    m_tabs->setTabText(index, withoutMnemonics(fontMetrics().elidedText(
                                  title, Qt::ElideMiddle, widestTitle * fontMetrics().averageCharWidth())));
    m_tabs->setTabToolTip(index, literalTip(tip));
    m_tabs->setAccessibleTabName(index, title);
    m_tabs->tabButton(index, QTabBar::RightSide)->setAccessibleName(tr("Close %1").arg(title));
}

void PageStack::closePage(int index)
{
    if (index < std::ssize(m_makers))
        return;
    const std::unique_ptr<QWidget> area(widget(index));
    removeWidget(area.get());
    m_tabs->removeTab(index);
}

} // namespace shardscope
