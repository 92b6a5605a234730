#include "app/tabs/trace_tab.h"

#include "app/tabs/trace_findings.h"
#include "core/step/recording.h"
#include "core/step/side_by_side.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/summary_card.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

/// What does not depend on the step or the device.
struct TraceTab::Analysis {
    MatchedTrace matched;
    std::optional<MatchedTrace> earlier{};
    std::shared_ptr<const Stragglers> stragglers{};

    static std::shared_ptr<const Analysis> of(const Trace& trace, const Trace* before, const Progress& progress)
    {
        auto analysis = std::make_shared<Analysis>(Analysis{matchedOf(trace)});
        if (before != nullptr)
            analysis->earlier = matchedOf(*before);
        if (std::optional<Stragglers> found = stragglersOf(analysis->matched, progress))
            analysis->stragglers = std::make_shared<const Stragglers>(std::move(*found));
        return analysis;
    }
};

struct TraceTab::Shown {
    std::shared_ptr<const Timeline> timeline;
    QString caption;
    Breakdown bars;
    std::optional<Breakdown> measured; ///< where the bars are simulated
    QString sentence;
    TracedDevice device;
    TraceFindings::Contents findings{};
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
      m_breakdown(new BreakdownView),
      m_findings(new TraceFindings(m_breakdown))
{
    setObjectName(QStringLiteral("trace"));
    m_compares->setEnabled(false);
    for (QComboBox* box : {m_step, m_device}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        box->setEnabled(false);
    }
    for (FigureView* view : std::initializer_list<FigureView*>{m_timeline, m_breakdown})
        view->figure().setPlaceholder(tr("Open a Chrome trace or MAD-Max's streams to see this."));
    QSplitter* figures = divide(new QSplitter(Qt::Vertical), "traceFigures", {{m_timeline, 54}, {m_findings, 46}});
    arrange(this, vbox({m_summary, hbox({m_step, m_device, m_compares, spareRoom}, 8), {figures, 1}}, 4));

    connect(m_breakdown, &BreakdownView::kindPointedAt, m_timeline, &TimelineView::light);
    connect(m_timeline, &TimelineView::deviceChosen, this, [this](int device) {
        // The simulated stages come first.
        const int stages = static_cast<int>(m_timeline->figure().timeline()->devices.size()) - m_device->count();
        if (device >= stages)
            m_device->setCurrentIndex(device - stages);
    });
    connect(m_findings, &TraceFindings::workerChosen, m_device, &QComboBox::setCurrentIndex);
    connect(m_compares, &QCheckBox::toggled, this, &TraceTab::setCompared);
    connect(m_compares, &QCheckBox::toggled, this, &TraceTab::changed);
    connect(m_step, &QComboBox::currentIndexChanged, this, [this] { refresh(); });
    connect(m_device, &QComboBox::currentIndexChanged, this, [this] { refresh(true); });
    connect(&m_job, &LatestJob::failed, m_summary, &SummaryCard::setSentence);
}

void TraceTab::showTrace(const Trace& trace, bool compares, std::shared_ptr<const Trace> earlier)
{
    m_analysis.reset();
    m_earlier = std::move(earlier);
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

TraceTab::Shown TraceTab::shownOf(const Analysis& analysis, std::optional<std::size_t> step, int device,
                                  const Evaluation* evaluation)
{
    const Trace& whole = analysis.matched.trace;
    const Trace trace = step ? stepOf(whole, *step) : whole;
    const TracedDevice& own = trace.devices[device];
    const TraceExcerpt excerpt = excerptOf(analysis.matched, device, step);
    Shown shown{trace.timeline, toQt(trace.name), own.bars, {}, toQt(describe(trace, own)) + '.', own};
    TraceFindings::Contents& findings = shown.findings;
    findings = {.length = excerpt.window.length(),
                .kernels = kernelsOf(excerpt),
                .stragglers = analysis.stragglers,
                .files = whole.files};
    findings.collectives =
        collectivesOf(excerpt, evaluation != nullptr ? std::optional(evaluation->result.scenario.cluster.groups.front())
                                                     : std::nullopt);
    if (findings.stragglers && !findings.stragglers->causes().empty())
        shown.sentence = toQt(describe(*findings.stragglers, " "));
    if (const std::optional<MatchedTrace>& earlier = analysis.earlier)
        findings.comparison =
            comparisonOf(excerptOf(*earlier, earlier->trace.busiest().bars.device, earlier->trace.typicalStep()),
                         excerptOf(analysis.matched, device, step ? step : whole.typicalStep()));
    if (evaluation == nullptr)
        return shown;
    const SideBySide both = sideBySide(evaluation->result, trace, device);
    const StepDifference& difference = findings.difference.emplace(
        differenceOf(evaluation->result, both.simulated.device, excerpt, analysis.stragglers.get()));
    return {both.timeline, toQt(captionOf(evaluation->result)), both.simulated,
            both.measured, toQt(verdictOn(difference)),         own,
            findings};
}

void TraceTab::refresh(bool keepsView)
{
    m_isStale = !isVisible();
    if (!m_trace || m_isStale)
        return;
    const int step = m_step->currentIndex() - 1;
    m_job.start(tr("Going through the trace"),
                [this, keepsView, trace = m_trace, earlier = m_earlier, known = m_analysis, step,
                 device = m_device->currentIndex(),
                 evaluation = m_compares->isChecked() ? m_evaluation : nullptr](LatestJob::Control& control) {
                    const auto analysis = known ? known : Analysis::of(*trace, earlier.get(), control.progress());
                    return [this, keepsView, analysis,
                            shown = shownOf(*analysis, step >= 0 ? std::optional<std::size_t>(step) : std::nullopt,
                                            device, evaluation.get())] {
                        m_analysis = analysis;
                        display(shown, keepsView);
                    };
                });
}

void TraceTab::showSummary(const Shown& shown)
{
    const bool lacksSimulation = m_compares->isChecked() && !shown.measured;
    const TracedDevice& device = shown.device;
    const auto shareOf = [&](Duration time) {
        return toQt(formatPercent(toSeconds(time) / toSeconds(device.length())));
    };
    std::vector<SummaryCard::Tile> tiles{
        {m_step->currentIndex() > 0 ? tr("Measured step") : tr("Traced time"), toQt(formatDuration(device.length()))},
        {tr("Compute"), shareOf(device.compute())},
        {tr("Exposed comm."), shareOf(device.bars.overlapped[TimeCategory::ExposedComm])},
        {tr("Idle"), shareOf(device.idle())}};
    if (const std::optional<StepDifference>& difference = shown.findings.difference)
        tiles.insert(tiles.begin() + 1, {tr("Predicted"), toQt(formatDuration(difference->predicted))});
    if (const std::shared_ptr<const Stragglers>& stragglers = shown.findings.stragglers)
        tiles.push_back({tr("Against even work"), QStringLiteral("%1 ×").arg(stragglers->slowdown(), 0, 'f', 2)});
    m_summary->setTiles(tiles);
    m_summary->setSentence(lacksSimulation ? tr("Choose a valid strategy to compare with.") : shown.sentence);
}

void TraceTab::display(const Shown& shown, bool keepsView)
{
    const TracedDevice& device = shown.device;
    showSummary(shown);
    m_findings->setContents(shown.findings);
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
