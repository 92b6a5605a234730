#include "app/trace_tab.h"

#include "widgets/controls/labels.h"
#include "widgets/figures/bar_views.h"
#include "widgets/figures/timeline_view.h"
#include "widgets/qt_text.h"

#include <QBoxLayout>
#include <QSplitter>

namespace shardscope {

TraceTab::TraceTab(QWidget* parent)
    : QWidget(parent), m_summary(elidedLabel()), m_timeline(new TimelineView), m_breakdown(new BreakdownView)
{
    setObjectName(QStringLiteral("trace"));
    m_summary->setObjectName(QStringLiteral("traceSummary"));
    auto* figures = new QSplitter(Qt::Vertical);
    figures->setObjectName(QStringLiteral("traceFigures"));
    figures->setHandleWidth(6);
    figures->setChildrenCollapsible(false);
    for (FigureView* view : std::initializer_list<FigureView*>{m_timeline, m_breakdown}) {
        view->figure().setPlaceholder(tr("Open a file of MAD-Max streams to see this."));
        figures->addWidget(view);
    }
    // Far more than there is, so that they count as proportions.
    figures->setSizes({4500, 5500});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_summary);
    layout->addWidget(figures, 1);
    connect(m_breakdown, &BreakdownView::kindPointedAt, this,
            [this](std::optional<Kind> kind) { m_timeline->light(0, kind); });
}

void TraceTab::showTrace(const Trace& trace)
{
    m_summary->setText(tr("From the file %1: %2.").arg(toQt(trace.name), toQt(describe(trace))));
    m_timeline->figure().setTimeline(trace.timeline, toQt(trace.name));
    m_breakdown->figure().setBreakdown(trace.bars);
    m_timeline->update();
    m_breakdown->update();
}

} // namespace shardscope
