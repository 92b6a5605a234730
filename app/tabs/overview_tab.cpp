#include "app/tabs/overview_tab.h"

#include "widgets/basics/panes.h"
#include "widgets/figures/runs/front_figure.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/runs/tradeoff_view.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

#include <QStackedWidget>
#include <QToolButton>

namespace shardscope {

OverviewTab::OverviewTab(QWidget* parent)
    : QSplitter(Qt::Vertical, parent),
      m_timeline(new TimelineView),
      m_breakdown(new BreakdownView),
      m_memory(new MemoryView),
      m_tradeoff(new TradeoffView),
      m_frontView(
          new ResultView(QStringLiteral("tradeoff"), tr("Point at a marker for its plan, and click it to load it."))),
      m_front(m_frontView->showNew<FrontFigure>()),
      m_scatters(new QStackedWidget),
      m_critical(m_timeline->addCriticalPathButton())
{
    m_frontView->setObjectName(QStringLiteral("front"));
    m_scatters->addWidget(m_tradeoff);
    m_scatters->addWidget(m_frontView);
    QSplitter* lower = divide(new QSplitter, "overviewLower", {{m_breakdown, 32}, {m_memory, 31}, {m_scatters, 39}});
    divide(this, "overview", {{m_timeline, 53}, {lower, 47}});

    for (Figure* figure :
         std::initializer_list<Figure*>{&m_timeline->figure(), &m_breakdown->figure(), &m_memory->figure()})
        figure->setPlaceholder(tr("Choose a valid strategy to see this."));

    m_tradeoff->figure().showsGrid();
    m_timeline->figure().knowCauses();
    for (FigureView* view : findChildren<FigureView*>())
        view->showsScenario();

    connect(m_breakdown, &BreakdownView::kindPointedAt, m_timeline, &TimelineView::light);
    connect(m_breakdown, &BreakdownView::partChosen, this, [this](const TimePart& part) { Q_EMIT topicChosen(part); });
    connect(m_memory, &MemoryView::partChosen, this, [this](const MemoryPart& part) {
        showDevice(part.device);
        Q_EMIT topicChosen(part);
    });
    connect(m_timeline, &TimelineView::selected, this, [this](const Stretch& stretch) { Q_EMIT topicChosen(stretch); });
    connect(m_critical, &QToolButton::toggled, this, &OverviewTab::lightCriticalPath);
    connect(m_timeline, &TimelineView::deviceChosen, this, &OverviewTab::showDevice);
    connect(m_tradeoff, &TradeoffView::runChosen, this, &OverviewTab::runChosen);
    connect(m_frontView, &ResultView::runChosen, this, &OverviewTab::runChosen);
    connect(m_tradeoff->addLatencyButton(), &QToolButton::toggled, this, [this](bool showsLatency) {
        m_against = showsLatency ? Objective::Latency : Objective::Throughput;
        m_tradeoff->figure().setTable(m_tradeoff->figure().table(), m_against);
        m_tradeoff->showsScenario({{"--against", std::string(keyOf(m_against))}});
        m_tradeoff->update();
    });
}

void OverviewTab::showEvaluation(const std::shared_ptr<const Evaluation>& evaluation, bool isSameJob)
{
    m_evaluation = evaluation;
    if (evaluation) {

        for (FigureView* view : std::initializer_list<FigureView*>{m_timeline, m_breakdown, m_memory, m_tradeoff})
            view->figure().setSteady(isSameJob);

        m_timeline->setTimeline(evaluation->timeline, toQt(captionOf(evaluation->result)));
        m_breakdown->figure().setBreakdown(evaluation->bars);
        m_memory->figure().setStages(evaluation->result.devices);
        const Run run = runOf(evaluation->result);
        m_tradeoff->figure().setCurrent(run.serves() ? std::nullopt : std::optional(run));
        m_front->setCurrent(run);
        m_scatters->setCurrentIndex(run.serves() ? 1 : 0);
    } else {
        m_timeline->setTimeline(nullptr, {});
        m_breakdown->figure().setBreakdown(std::nullopt);
        m_memory->figure().setStages({});
        m_tradeoff->figure().setCurrent(std::nullopt);
        m_front->setCurrent(std::nullopt);
    }
    m_breakdown->showsScenario();
    lightCriticalPath();
    for (QWidget* view : std::initializer_list<QWidget*>{m_timeline, m_breakdown, m_memory, m_tradeoff, m_frontView})
        view->update();
}

void OverviewTab::showGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder)
{
    const bool isServed = table && !table->runs.empty() && table->runs.front().serves();
    m_tradeoff->figure().setTable(isServed ? nullptr : table, m_against);
    m_tradeoff->figure().setPlaceholder(placeholder);
    m_front->setTable(isServed ? table : nullptr);
    m_front->setPlaceholder(isServed ? tr("No layout fits on these GPUs.") : placeholder);
    m_scatters->currentWidget()->update();
}

void OverviewTab::showDevice(int device)
{
    m_breakdown->figure().setBreakdown(breakdownOf(m_evaluation->result, m_evaluation->result.devices[device]));
    m_breakdown->showsScenario({{"--stage", m_evaluation->result.devices[device].label}});
    m_breakdown->update();
}

void OverviewTab::lightCriticalPath()
{
    m_job.abandon();
    m_timeline->figure().setCriticalPath(nullptr);
    m_timeline->update();
    if (!m_critical->isChecked() || !m_evaluation)
        return;
    m_job.start(tr("Following the critical path"), [this, timeline = m_evaluation->timeline](LatestJob::Control&) {
        return [this, path = std::make_shared<const CriticalPath>(criticalPathOf(*timeline))] {
            m_timeline->figure().setCriticalPath(path);
            m_timeline->update();
        };
    });
}

FigureView* OverviewTab::prepare(const Exhibit& exhibit)
{
    const Flags flags = exhibit.allFlags();
    m_critical->setChecked(flags.contains("--critical-path"));
    m_timeline->setColouring(choiceIn<Colouring>(flags, "--color-by").value_or(Colouring::ByKind));
    m_timeline->setLanes(choiceIn<LanesShown>(flags, "--lanes").value_or(LanesShown::All));
    switch (exhibit.focus) {
    case Focus::Breakdown: return m_breakdown;
    case Focus::Memory: return m_memory;
    case Focus::Tradeoff: return qobject_cast<FigureView*>(m_scatters->currentWidget());

    default: m_timeline->figure().takeFlags(exhibit.flags); return m_timeline;
    }
}

} // namespace shardscope
