#include "app/panels/what_if_panel.h"

#include "app/document/document.h"
#include "core/plan/validity.h"
#include "core/step/evaluation.h"
#include "core/step/verdict.h"
#include "core/trainers/trainer_rules.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QGridLayout>
#include <QSlider>
#include <QThread>

#include <cmath>

namespace shardscope {
namespace {

constexpr int notchesPerDoubling = 4;
constexpr int halvings = 2;
constexpr int doublings = 3;
/// So that dragging a slider does not start a search at every notch.
constexpr std::chrono::milliseconds pauseBeforeSearch(150);

Scenario upgradedBy(Scenario scenario, const EnumArray<Upgrade, double>& factors)
{
    for (const Upgrade part : allOf<Upgrade>()) {
        if (factors[part] != 1)
            scenario = upgraded(std::move(scenario), part, factors[part]);
    }
    return scenario;
}

QString describeFit(const Readings& before, const Readings& after)
{
    return before.fits == after.fits ? QString() : after.fits ? QObject::tr("fits") : QObject::tr("does not fit");
}

} // namespace

struct WhatIfPanel::Findings {
    Readings now;
    Readings then;
    EnumArray<Upgrade, Readings> alone;
    std::string verdict;
};

WhatIfPanel::WhatIfPanel(Document& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_outcome(paragraph("whatIfOutcome")),
      m_verdict(paragraph({}, "muted")),
      m_best(paragraph("whatIfBest")),
      m_apply(makeButton("useHardware", tr("Use this hardware"),
                         tr("Change the scenario's cluster to this; Undo brings the old one back"))),
      m_reset(makeButton("resetHardware", tr("Reset"), tr("Put every slider back to the scenario's hardware")))
{
    m_job.setPause(pauseBeforeSearch);
    setObjectName(QStringLiteral("whatIf"));
    auto* grid = new QGridLayout;
    grid->setVerticalSpacing(2);
    grid->setColumnStretch(1, 1);
    for (const Upgrade part : allOf<Upgrade>())
        addRow(*grid, part);

    setLayout(
        vbox({grid, hbox({m_apply, m_reset, spareRoom}), plainLabel(tr("With this strategy"), "section"), m_outcome,
              m_verdict, plainLabel(tr("With the fastest strategy that fits"), "section"), m_best, spareRoom}));
    for (QLabel* label : findChildren<QLabel*>())
        label->setIndent(0);

    connect(&document, &Document::scenarioChanged, this, &WhatIfPanel::refresh);
    connect(&m_job, &LatestJob::failed, m_best, &QLabel::setText);
    connect(&m_job, &LatestJob::cancelled, this, [this] { m_best->setText(tr("The search was cancelled.")); });
    connect(m_reset, &QPushButton::clicked, this, &WhatIfPanel::reset);
    connect(m_apply, &QPushButton::clicked, this, [this] {
        Scenario scenario = upgradedBy(m_document.scenario(), factors());
        reset();
        m_document.edit(std::move(scenario), tr("Change the hardware"));
    });
}

void WhatIfPanel::addRow(QGridLayout& grid, Upgrade part)
{
    const Row& row = m_rows[part] = {new QSlider(Qt::Horizontal), elidedLabel("muted"), plainLabel({}, "gain")};
    row.slider->setObjectName(toQt(keyOf(part)));
    row.slider->setRange(-halvings * notchesPerDoubling, doublings * notchesPerDoubling);
    row.slider->setPageStep(notchesPerDoubling);
    row.slider->setTickInterval(notchesPerDoubling);
    row.slider->setTickPosition(QSlider::TicksBelow);
    explain(*row.slider, toQt(labelOf(part)),
            tr("From a quarter to eight times. The percentage is what this alone does to the throughput."));
    row.gain->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    const int line = 2 * static_cast<int>(part);
    grid.addWidget(plainLabel(toQt(labelOf(part))), line, 0);
    grid.addWidget(row.figure, line, 1, 1, 2, Qt::AlignRight);
    grid.addWidget(row.slider, line + 1, 0, 1, 2);
    grid.addWidget(row.gain, line + 1, 2);
    grid.setColumnMinimumWidth(2, fontMetrics().horizontalAdvance(tr("does not fit")));
    connect(row.slider, &QSlider::valueChanged, this, &WhatIfPanel::refresh);
}

void WhatIfPanel::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void WhatIfPanel::hideEvent(QHideEvent* /*event*/)
{
    m_job.abandon();
}

EnumArray<Upgrade, double> WhatIfPanel::factors() const
{
    EnumArray<Upgrade, double> factors;
    for (const Upgrade part : allOf<Upgrade>())
        factors[part] = std::exp2(static_cast<double>(m_rows[part].slider->value()) / notchesPerDoubling);
    return factors;
}

void WhatIfPanel::reset()
{
    for (const Upgrade part : allOf<Upgrade>())
        m_rows[part].slider->setValue(0);
}

WhatIfPanel::Findings WhatIfPanel::findingsOf(const Scenario& scenario, const EnumArray<Upgrade, double>& factors)
{
    const Result result = simulateStep(upgradedBy(scenario, factors));
    const Breakdown bars = breakdownOf(result, busiestStage(result));
    Findings findings{readingsOf(scenario), readingsOf(result, bars), {}, verdictOn(result, bars)};
    for (const Upgrade part : allOf<Upgrade>())
        findings.alone[part] = factors[part] == 1 ? findings.now : readingsOf(upgraded(scenario, part, factors[part]));
    return findings;
}

void WhatIfPanel::refresh()
{
    if (!isVisible())
        return;
    const Scenario& scenario = m_document.scenario();
    const EnumArray<Upgrade, double> chosen = factors();
    const Scenario better = upgradedBy(scenario, chosen);
    for (const Upgrade part : allOf<Upgrade>())
        m_rows[part].figure->setText((chosen[part] == 1 ? QString() : tr("× %1: ").arg(chosen[part], 0, 'g', 2)) +
                                     toQt(describeFigure(better, part)));
    m_apply->setEnabled(better != scenario);
    m_reset->setEnabled(better != scenario);
    if (!violations(scenario).empty()) {
        m_findingsJob.abandon();
        m_job.abandon();
        m_outcome->setText(tr("Choose a valid strategy to see this."));
        m_verdict->clear();
        m_best->clear();
        return;
    }

    m_best->setText(tr("Searching…"));
    if (m_bestNow && m_bestNow->first != scenario)
        m_bestNow.reset();
    m_findingsJob.start(tr("Trying other hardware"), [this, scenario, chosen](LatestJob::Control&) {
        return [this, findings = findingsOf(scenario, chosen)] { display(findings); };
    });
    m_job.start(tr("Trying other hardware"), [this, scenario, better, known = m_bestNow](LatestJob::Control& control) {
        const int threads = std::max(1, QThread::idealThreadCount() - 1);
        const std::optional<Run> now = known ? known->second : fastestThatFits(scenario, threads, control.stop);
        const std::optional<Run> then = better == scenario ? now : fastestThatFits(better, threads, control.stop);
        return [this, scenario, now, then] {
            m_bestNow.emplace(scenario, now);
            displayBest(now, then);
        };
    });
}

void WhatIfPanel::display(const Findings& findings)
{
    const Readings& now = findings.now;
    for (const Upgrade part : allOf<Upgrade>()) {
        const Readings& alone = findings.alone[part];
        const QString fit = describeFit(now, alone);
        QLabel& gain = *m_rows[part].gain;
        gain.setText(m_rows[part].slider->value() == 0 ? QString()
                     : fit.isEmpty()                   ? toQt(formatChange(Metric::Throughput, alone, now))
                                                       : fit);
        setRole(gain, m_rows[part].slider->value() > 0 ? "gain" : "problem");
    }
    QStringList lines;
    for (const Metric metric : {now.serves() ? Metric::PerToken : Metric::StepTime, Metric::Throughput, Metric::Mfu}) {
        lines << tr("%1: %2").arg(toQt(labelOf(metric)), toQt(formatMetric(metric, now.values[metric])));
        if (metric == Metric::Throughput)
            lines.back() += ' ' + toQt(now.throughputUnit);
        if (m_reset->isEnabled())
            lines.back() += tr(" → %1 (%2)")
                                .arg(toQt(formatMetric(metric, findings.then.values[metric])),
                                     toQt(formatChange(metric, findings.then, now)));
    }
    m_outcome->setText(lines.join('\n'));
    m_verdict->setText(toQt(findings.verdict));
}

void WhatIfPanel::displayBest(const std::optional<Run>& now, const std::optional<Run>& then)
{
    if (!then) {
        m_best->setText(tr("None fits. The Search tab tries more ways."));
        return;
    }
    QString text =
        toQt(describeInFull(*then)) + '\n' +
        (then->serves() ? tr("It answers %1 requests/s").arg(toQt(formatCompact(then->samplesPerS.value_or(0))))
                        : tr("A step takes %1").arg(toQt(formatDuration(fromSeconds(then->stepSeconds.value_or(0))))));
    if (now && m_reset->isEnabled())
        text += tr(": %1 throughput over the best on today's hardware")
                    .arg(toQt(formatGain(then->samplesPerS.value_or(0) / now->samplesPerS.value_or(1) - 1)));
    if (!then->trainers().empty())
        text += QStringLiteral(". ") + toQt(describeStarters(then->trainers()));
    m_best->setText(text + (then->serves() ? tr(".") : tr(". Offloading is left to the Search tab.")));
}

} // namespace shardscope
