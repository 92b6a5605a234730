#include "widgets/controls/headline.h"

#include "core/runs/run_columns.h"
#include "core/runs/serving_front.h"
#include "core/step/uncertainty.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QProgressBar>
#include <QToolTip>

namespace shardscope {

namespace {

Readings perGpu(Readings readings)
{
    readings.values[Metric::Throughput] /= readings.gpus;
    return readings;
}

QString valueOf(Metric metric, const Readings& readings)
{
    const double value = readings.values[metric];
    if (metric == Metric::Memory)
        return Headline::tr("%1 of %2 GiB")
            .arg(toQt(formatNumber(toGiB(value))), toQt(formatNumber(toGiB(readings.capacityBytes))));
    const QString text = toQt(formatMetric(metric, value));
    return metric == Metric::Mfu
               ? QStringLiteral("%1 · %2").arg(toQt(formatNumber(readings.flopsPerSPerGpu / 1e12)), text)
               : text;
}

/// Gives a row of tiles as much of its parent as those on show ask for.
void shareByTiles(QBoxLayout& tiles)
{
    int share = 0;
    for (int index = 0; index < tiles.count(); ++index)
        share += tiles.itemAt(index)->isEmpty() ? 0 : tiles.stretch(index);
    qobject_cast<QBoxLayout*>(tiles.parent())->setStretchFactor(&tiles, share);
}

} // namespace

Headline::Headline(QWidget* parent)
    : QFrame(parent),
      m_speed(hbox({}, 0)),
      m_rest(hbox({}, 0)),
      m_gauge(named("memoryGauge", thinProgressBar(tr("Share of the GPU's memory"))))
{
    setProperty("role", "card");
    arrange(this, hbox({wrappingRow(m_speed, 1, m_rest, 1)}), {4, 2, 4, 2});
    m_gauge->setFixedHeight(4);
    m_measured = makeTile(QStringLiteral("measured"), tr("Measured"), tr("The step time in the run's log."));
    m_speed->addWidget(m_measured.button, 4);
    m_measured.button->hide();
    connect(m_measured.button, &QAbstractButton::clicked, this, [this] {
        QToolTip::showText(m_measured.button->mapToGlobal(m_measured.button->rect().bottomLeft()),
                           m_measured.button->toolTip());
    });
    addTile(Metric::StepTime, "stepTime",
            tr("The time for the global batch: one optimizer step, or in inference all that it generates."));
    addTile(
        Metric::FirstToken, "firstToken",
        tr("How long a request waits for its first token, on average. In a static batch, until every prompt has one."));
    addTile(Metric::PerToken, "perToken", tr("The time from one new token of an answer to the next, on average."));
    addTile(Metric::Throughput, "throughput", tr("The throughput, divided by the GPUs."));
    addTile(Metric::Requests, "requests", tr("The requests that all the GPUs answer in a second."));
    addTile(Metric::Mfu, "mfu",
            tr("Model FLOPs a second for each GPU, and their share of its peak rate. Recomputation and the "
               "masked half of attention do not count."));
    addTile(Metric::Memory, "peakMemory", tr("The peak on the stage with least to spare, against the GPU's capacity."));
    addTile(Metric::Exposed, "exposed",
            tr("The share of the step in which the busiest stage's compute waits for its own transfers."));
    addTile(Metric::Bubble, "bubble", tr("The share of the step in which the busiest stage waits for other stages."));
    m_days = makeTile(QStringLiteral("days"), tr("Days"),
                      tr("Of the whole run, with failures and checkpoints; for a server, of a million new tokens. "
                         "Click to edit the budget."));
    m_rest->addWidget(m_days.button, 6);
    m_days.button->hide();
    connect(m_days.button, &QAbstractButton::clicked, this, &Headline::budgetChosen);
    for (const Metric metric : {Metric::FirstToken, Metric::PerToken, Metric::Requests})
        m_tiles[metric].button->hide();
    showChanges();
}

Headline::Tile Headline::makeTile(const QString& name, const QString& caption, const QString& help, QWidget* extra)
{
    Tile tile{nullptr, shrinkingLabel("muted"), named(name, shrinkingLabel("figure")),
              named(name + QStringLiteral("Change"), elidedLabel("muted"))};
    tile.caption->setText(caption);
    QBoxLayout* lines = vbox({tile.caption, tile.value, tile.change}, 0);
    if (extra != nullptr)
        lines->addWidget(extra);
    lines->addStretch();
    tile.button =
        described(new LayoutButton("tile", lines, {7, 2, 8, 2}), name + QStringLiteral("Tile"), caption, help);
    for (QWidget* part : std::initializer_list<QWidget*>{tile.button, tile.caption, tile.value, tile.change})
        part->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return tile;
}

void Headline::addTile(Metric metric, const char* name, const QString& help)
{
    const Tile& tile = m_tiles[metric] = makeTile(name, toQt(labelOf(metric)), help + tr(" Click for its derivation."),
                                                  metric == Metric::Memory ? m_gauge : nullptr);
    const int share = metric == Metric::Memory                                                   ? 7
                      : metric == Metric::Mfu                                                    ? 6
                      : isAnyOf(metric, {Metric::Exposed, Metric::Throughput, Metric::PerToken}) ? 5
                                                                                                 : 4;
    tile.button->setMinimumWidth(5 * share * fontMetrics().averageCharWidth() / 2);
    (isAnyOf(metric, {Metric::Memory, Metric::Exposed, Metric::Bubble}) ? m_rest : m_speed)
        ->addWidget(tile.button, share);
    connect(tile.button, &QAbstractButton::clicked, this, [this, metric] { Q_EMIT chosen(metric); });
}

void Headline::showRanges(const Readings& readings)
{
    const auto show = [&](Metric metric, double spread, const std::string& range, const QString& more) {
        m_tiles[metric].caption->setText(
            QStringLiteral("%1 ±%2%").arg(toQt(labelOf(metric))).arg(qRound(100 * spread)) + more);
        m_tiles[metric].caption->setToolTip(tr("Eight real runs in ten should take %1.").arg(toQt(range)));
    };
    const Spread spread = readings.spread;
    const Metric timed = readings.serves() ? Metric::PerToken : Metric::StepTime;
    m_tiles[Metric::PerToken].caption->setText(toQt(labelOf(Metric::PerToken)));
    m_tiles[Metric::PerToken].caption->setToolTip({});
    show(timed, spread.time, describeTimeRange(readings.values[timed], spread), {});
    show(Metric::Memory, spread.memory, describeMemoryRange(readings.values[Metric::Memory], spread),
         readings.fit == Fit::Tight ? tr(" · tight") : QString());
}

void Headline::showMeasured(const std::optional<StepDifference>& difference)
{
    m_measured.button->setVisible(difference.has_value());
    shareByTiles(*m_speed);
    if (!difference)
        return;
    m_measured.value->setText(toQt(formatDuration(difference->measured)));
    m_measured.change->setText(toQt(describeRatio(*difference)));
    setRole(*m_measured.change, difference->isInRange ? "muted" : "problem");
    m_measured.button->setToolTip(htmlTableOf(tableOf(*difference), QStringLiteral("cellspacing=6")) +
                                  toQt(difference->remark).toHtmlEscaped());
    m_measured.button->setAccessibleName(
        QStringList{m_measured.caption->text(), m_measured.value->text(), m_measured.change->text()}.join(' '));
}

void Headline::showBudget(const Budget& budget)
{
    const bool hasPrice = budget.pricePerGpuHour > 0;
    const bool isServed = m_readings && m_readings->serves();
    m_days.button->setVisible(isServed ? hasPrice : budget.tokens > 0);
    shareByTiles(*m_rest);
    if (m_days.button->isHidden() || !m_readings)
        return;
    const Readings& readings = *m_readings;
    if (isServed) {
        const ServedRates rates{.tokensPerSPerGpu = readings.values[Metric::Throughput]};
        showInBudgetTile(tr("Cost"), toQt(formatNumber(rates.costOfMillionTokens(budget.pricePerGpuHour))),
                         tr("for 1M tokens"));
        return;
    }
    const QString days = toQt(formatValue(daysOf(budget, readings.tokensPerS, readings.gpus), RunColumn::Days));
    const QString cost = toQt(formatCompact(costOf(budget, readings.tokensPerS, readings.gpus)));
    showInBudgetTile(hasPrice ? tr("Days · cost") : tr("Days"),
                     hasPrice ? QStringLiteral("%1 · %2").arg(days, cost) : days,
                     tr("%1 goodput").arg(toQt(formatPercent(goodputOf(budget.failures, readings.gpus).share))));
}

void Headline::showInBudgetTile(const QString& caption, const QString& value, const QString& remark) const
{
    m_days.caption->setText(caption);
    m_days.value->setText(value);
    m_days.change->setText(remark);
    m_days.button->setAccessibleName(QStringList{caption, value, remark}.join(' '));
}

void Headline::setEvaluation(const Evaluation& evaluation)
{
    // Against another model or another kind of work, a change would say nothing of the strategy.
    const std::string& model = evaluation.result.scenario.model.name;
    m_before = std::exchange(m_model, model) != model ? std::nullopt : m_readings ? m_readings : m_before;
    const Readings& readings = m_readings.emplace(perGpu(evaluation.readings));
    if (m_before && m_before->serves() != readings.serves())
        m_before.reset();
    setAccessibleDescription(toQt(describeModelAndCluster(evaluation.result.scenario)));
    for (const Metric metric : allOf<Metric>()) {
        // A server's steps differ, so the figures of the one on show would mislead beside those of all.
        const bool isOfOneStep = isAnyOf(metric, {Metric::StepTime, Metric::Exposed, Metric::Bubble});
        m_tiles[metric].button->setVisible(readings.has(metric) && !(readings.serves() && isOfOneStep));
        m_tiles[metric].value->setText(valueOf(metric, readings));
    }
    shareByTiles(*m_speed);
    shareByTiles(*m_rest);
    showRanges(readings);

    const QString unit = toQt(readings.throughputUnit);
    m_tiles[Metric::Throughput].caption->setText(unit.left(1).toUpper() + unit.mid(1) + tr("/GPU"));
    const PrecisionTraits& format = traitsOf(evaluation.result.scenario.workload.precision);
    m_tiles[Metric::Mfu].caption->setText(format.casts() ? tr("TFLOP/s/GPU · fp%1 MFU").arg(format.isFp4() ? 4 : 8)
                                                         : tr("TFLOP/s/GPU · MFU"));
    // A progress bar would paint the window at once, before the figures have their new data.
    m_gauge->setUpdatesEnabled(false);
    m_gauge->setValue(qRound(100 * std::min(1.0, readings.values[Metric::Memory] / readings.capacityBytes)));
    m_gauge->setUpdatesEnabled(true);
    setRole(*m_gauge, readings.fits ? "gauge" : "fullGauge");
    setRole(*m_tiles[Metric::Memory].value, readings.fits ? "figure" : "alarmingFigure");
    showChanges();
}

void Headline::clear()
{
    m_before = m_readings ? m_readings : m_before;
    m_readings.reset();
    m_gauge->reset();
    m_days.value->setText(QStringLiteral("–"));
    setAccessibleDescription({});
    for (const Metric metric : allOf<Metric>())
        m_tiles[metric].value->setText(QStringLiteral("–"));
    setRole(*m_tiles[Metric::Memory].value, "figure");
    showChanges();
}

void Headline::setBaseline(std::optional<Baseline> baseline)
{
    m_baseline = std::move(baseline);
    if (m_baseline)
        m_baseline->readings = perGpu(m_baseline->readings);
    showChanges();
}

void Headline::showChanges()
{
    const std::optional<Baseline> baseline = m_baseline || !m_before ? m_baseline : Baseline{tr("before"), *m_before};
    for (const Metric metric : allOf<Metric>()) {
        const Tile& tile = m_tiles[metric];
        if (m_readings && baseline) {
            const QString change = toQt(formatChange(metric, *m_readings, baseline->readings));
            const bool isSame =
                std::ranges::none_of(change, [](QChar letter) { return letter >= '1' && letter <= '9'; });
            const bool hasRisen = m_readings->values[metric] > baseline->readings.values[metric];
            // The widest tile has room to say what all are compared with.
            tile.change->setText(metric == Metric::Memory ? tr("%1 vs %2").arg(change, baseline->name) : change);
            setRole(*tile.change, isSame ? "muted" : hasRisen == higherIsBetter(metric) ? "gain" : "problem");
        } else {
            // A space keeps the line's room.
            tile.change->setText(QStringLiteral(" "));
        }
        tile.button->setAccessibleName(
            QStringList{tile.caption->text(), tile.value->text(), tile.change->text()}.join(' ').trimmed());
    }
}

} // namespace shardscope
