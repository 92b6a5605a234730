#include "app/overview_tab.h"

#include "widgets/figures/bar_views.h"
#include "widgets/figures/timeline_view.h"
#include "widgets/figures/tradeoff_view.h"

#include <QToolButton>

namespace shardscope {

OverviewTab::OverviewTab(QWidget* parent)
    : QSplitter(Qt::Vertical, parent),
      m_timeline(new TimelineView),
      m_breakdown(new BreakdownView),
      m_memory(new MemoryView),
      m_tradeoff(new TradeoffView)
{
    auto* lower = new QSplitter;
    lower->addWidget(m_breakdown);
    lower->addWidget(m_memory);
    lower->addWidget(m_tradeoff);
    addWidget(m_timeline);
    addWidget(lower);
    // Far more than there is, so that they count as proportions.
    lower->setSizes({3200, 3100, 3900});
    setSizes({5000, 5000});
    setObjectName(QStringLiteral("overview"));
    lower->setObjectName(QStringLiteral("overviewLower"));
    for (QSplitter* splitter : std::initializer_list<QSplitter*>{this, lower}) {
        splitter->setHandleWidth(6);
        splitter->setChildrenCollapsible(false);
    }

    for (Figure* figure :
         std::initializer_list<Figure*>{&m_timeline->figure(), &m_breakdown->figure(), &m_memory->figure()})
        figure->setPlaceholder(tr("Choose a valid strategy to see this."));
    m_tradeoff->figure().setPlaceholder(tr("Simulating every strategy…"));

    connect(m_breakdown, &BreakdownView::kindPointedAt, m_timeline, &TimelineView::light);
    connect(m_memory, &MemoryView::deviceChosen, this, &OverviewTab::showDevice);
    connect(m_timeline, &TimelineView::deviceChosen, this, &OverviewTab::showDevice);
    connect(m_tradeoff, &TradeoffView::runChosen, this, &OverviewTab::runChosen);
    connect(m_tradeoff->addLatencyButton(), &QToolButton::toggled, this, [this](bool showsLatency) {
        m_against = showsLatency ? Objective::Latency : Objective::Throughput;
        m_tradeoff->figure().setTable(m_tradeoff->figure().table(), m_against);
        m_tradeoff->update();
    });
}

void OverviewTab::showEvaluation(const std::shared_ptr<const Evaluation>& evaluation)
{
    m_evaluation = evaluation;
    if (evaluation) {
        m_timeline->figure().setTimeline(evaluation->timeline, captionOf(evaluation->result));
        m_breakdown->figure().setBreakdown(evaluation->bars);
        m_memory->figure().setStages(evaluation->result.devices);
        m_tradeoff->figure().setCurrent(runOf(evaluation->result));
    } else {
        m_timeline->figure().setTimeline(nullptr, {});
        m_breakdown->figure().setBreakdown(std::nullopt);
        m_memory->figure().setStages({});
        m_tradeoff->figure().setCurrent(std::nullopt);
    }
    for (QWidget* view : std::initializer_list<QWidget*>{m_timeline, m_breakdown, m_memory, m_tradeoff})
        view->update();
}

void OverviewTab::showGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder)
{
    m_tradeoff->figure().setTable(table, m_against);
    m_tradeoff->figure().setPlaceholder(placeholder);
    m_tradeoff->update();
}

void OverviewTab::showDevice(int device)
{
    m_breakdown->figure().setBreakdown(breakdownOf(m_evaluation->result, m_evaluation->result.devices[device]));
    m_breakdown->update();
}

} // namespace shardscope
