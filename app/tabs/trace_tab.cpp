#include "app/tabs/trace_tab.h"

#include "core/step/recording.h"
#include "core/step/side_by_side.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/summary_card.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

struct TraceTab::Shown {
    std::shared_ptr<const Timeline> timeline;
    QString caption;
    Breakdown bars;
    std::optional<Breakdown> measured; ///< where the bars are simulated
    QString sentence;
    TracedDevice device;
};

TraceTab::TraceTab(QWidget* parent)
    : DocumentTab(parent),
      m_compares(makeButton<QCheckBox>(
          "besideSimulation", tr("Beside the simulation"),
          tr("Draw one measured step under the scenario's simulated one, and say where they part"))),
      m_step(comboBox("traceStep", tr("Step"), tr("The whole trace, or one of the steps that the profiler marked"))),
      m_device(comboBox("traceDevice", tr("Device"), tr("Whose bars are drawn. A click on its lanes chooses it too."))),
      m_summary(new SummaryCard("traceSummary")),
      m_timeline(new TimelineView),
      m_breakdown(new BreakdownView)
{
    setObjectName(QStringLiteral("trace"));
    m_compares->setEnabled(false);
    for (QComboBox* box : {m_step, m_device}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        box->setEnabled(false);
    }
    for (FigureView* view : std::initializer_list<FigureView*>{m_timeline, m_breakdown})
        view->figure().setPlaceholder(tr("Open a Chrome trace or MAD-Max's streams to see this."));
    QSplitter* figures = divide(new QSplitter(Qt::Vertical), "traceFigures", {{m_timeline, 54}, {m_breakdown, 46}});
    arrange(this, vbox({m_summary, hbox({m_step, m_device, m_compares, spareRoom}, 8), {figures, 1}}, 4));

    connect(m_breakdown, &BreakdownView::kindPointedAt, m_timeline, &TimelineView::light);
    connect(m_timeline, &TimelineView::deviceChosen, this, [this](int device) {
        // The simulated stages come first.
        const int stages = static_cast<int>(m_timeline->figure().timeline()->devices.size()) - m_device->count();
        if (device >= stages)
            m_device->setCurrentIndex(device - stages);
    });
    connect(m_compares, &QCheckBox::toggled, this, &TraceTab::setCompared);
    connect(m_compares, &QCheckBox::toggled, this, &TraceTab::changed);
    connect(m_step, &QComboBox::currentIndexChanged, this, [this] { refresh(); });
    connect(m_device, &QComboBox::currentIndexChanged, this, [this] { refresh(true); });
    connect(&m_job, &LatestJob::failed, m_summary, &SummaryCard::setSentence);
}

void TraceTab::showTrace(const Trace& trace, bool compares)
{
    m_trace.reset();
    m_step->clear();
    m_step->addItem(tr("Whole trace"));
    for (const Interval& step : trace.steps)
        m_step->addItem(tr("Step %1: %2").arg(m_step->count()).arg(toQt(formatDuration(step.length()))));
    m_device->clear();
    for (const TracedDevice& device : trace.devices)
        m_device->addItem(toQt(device.bars.name));
    m_device->setCurrentIndex(trace.busiest().bars.device);
    m_compares->setChecked(compares || m_compares->isChecked());
    m_compares->setEnabled(true);
    for (QComboBox* box : {m_step, m_device})
        box->setEnabled(box->count() > 1);

    m_trace = std::make_shared<const Trace>(trace);
    setCompared(m_compares->isChecked());
    Q_EMIT changed();
}

QString TraceTab::name() const
{
    return m_trace ? toQt(m_trace->name) : QString();
}

/// The ranks of different jobs often have files of the same name.
bool TraceTab::holds(const Trace& trace) const
{
    return m_trace && m_trace->name == trace.name && m_trace->origin == trace.origin &&
           m_trace->timeline->length == trace.timeline->length;
}

bool TraceTab::usesPlan() const
{
    return m_compares->isChecked();
}

void TraceTab::setCompared(bool compares)
{
    // A simulation is of one step.
    if (const std::optional<std::size_t> step = m_trace ? m_trace->typicalStep() : std::nullopt;
        step && compares && m_step->currentIndex() == 0)
        m_step->setCurrentIndex(static_cast<int>(*step) + 1);
    else
        refresh();
}

void TraceTab::setEvaluation(std::shared_ptr<const Evaluation> evaluation)
{
    m_evaluation = std::move(evaluation);
    if (m_compares->isChecked())
        refresh();
}

void TraceTab::showEvent(QShowEvent* /*event*/)
{
    if (m_isStale)
        refresh();
}

TraceTab::Shown TraceTab::shownOf(const Trace& whole, int step, int device, const Evaluation* evaluation)
{
    const Trace trace = step >= 0 ? stepOf(whole, step) : whole;
    if (evaluation == nullptr)
        return {trace.timeline,
                toQt(trace.name),
                trace.devices[device].bars,
                {},
                toQt(describe(trace, trace.devices[device])) + '.',
                trace.devices[device]};
    const SideBySide both = sideBySide(evaluation->result, trace, device);
    return {both.timeline, toQt(captionOf(evaluation->result)), both.simulated,
            both.measured, toQt(describeDifference(both)),      trace.devices[device]};
}

void TraceTab::refresh(bool keepsView)
{
    m_isStale = !isVisible();
    if (!m_trace || m_isStale)
        return;
    m_job.start(tr("Laying out the trace"),
                [this, keepsView, trace = m_trace, step = m_step->currentIndex() - 1, device = m_device->currentIndex(),
                 evaluation = m_compares->isChecked() ? m_evaluation : nullptr](LatestJob::Control&) {
                    return [this, keepsView, shown = shownOf(*trace, step, device, evaluation.get())] {
                        display(shown, keepsView);
                    };
                });
}

void TraceTab::display(const Shown& shown, bool keepsView)
{
    const bool lacksSimulation = m_compares->isChecked() && !shown.measured;
    const TracedDevice& device = shown.device;
    const auto shareOf = [&](Duration time) {
        return toQt(formatPercent(toSeconds(time) / toSeconds(device.length())));
    };
    m_summary->setTiles(
        {{m_step->currentIndex() > 0 ? tr("Measured step") : tr("Traced time"), toQt(formatDuration(device.length()))},
         {tr("Compute"), shareOf(device.compute())},
         {tr("Exposed comm."), shareOf(device.bars.overlapped[TimeCategory::ExposedComm])},
         {tr("Idle"), shareOf(device.idle())}});
    m_summary->setSentence(lacksSimulation ? tr("Choose a valid strategy to compare with.") : shown.sentence);
    const std::shared_ptr<const Timeline>& drawn = m_timeline->figure().timeline();
    if (!keepsView || !drawn || drawn->length != shown.timeline->length ||
        drawn->devices.size() != shown.timeline->devices.size())
        m_timeline->setTimeline(shown.timeline, shown.caption);
    m_breakdown->figure().setBreakdown(shown.bars, shown.measured);
    FigureOrigin origin{.kind = "timeline",
                        .files = m_trace->files,
                        .isOfScenario = shown.measured.has_value(),
                        .hasCommand = !m_trace->files.empty()};
    origin.inputFlags["--rank"] = std::to_string(device.rank.value_or(device.bars.device));
    if (m_step->currentIndex() > 0)
        origin.inputFlags["--step"] = std::to_string(m_step->currentIndex());
    m_timeline->setOrigin(origin);
    origin.kind = "breakdown";
    m_breakdown->setOrigin(origin);
    m_timeline->update();
    m_breakdown->update();
}

} // namespace shardscope
