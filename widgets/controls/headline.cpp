#include "widgets/controls/headline.h"

#include "widgets/controls/controls.h"
#include "widgets/controls/panes.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

Headline::Headline(QWidget* parent) : QFrame(parent)
{
    setProperty("role", "card");
    arrange(this, hbox({}, 0), {4, 2, 4, 2});
    addTile(Metric::StepTime, "stepTime",
            tr("The time for the global batch: one optimizer step, or in inference all that it generates."));
    addTile(Metric::FirstToken, "firstToken",
            tr("The prefill: the time until every prompt of the batch has its first new token."));
    addTile(Metric::PerToken, "perToken", tr("The time from one new token of a sample to the next, on average."));
    addTile(Metric::Throughput, "throughput", tr("Throughput of all GPUs together."));
    addTile(Metric::Mfu, "mfu",
            tr("Model FLOPs as a share of the GPUs' peak rate. Recomputation and the masked half of attention "
               "do not count."));
    addTile(Metric::Memory, "peakMemory", tr("The peak on the stage with least to spare, against the GPU's capacity."));
    addTile(Metric::Exposed, "exposed",
            tr("The share of the step in which the busiest stage's compute waits for its own transfers."));
    addTile(Metric::Bubble, "bubble", tr("The share of the step in which the busiest stage waits for other stages."));
    for (const Metric metric : {Metric::FirstToken, Metric::PerToken})
        m_tiles[metric].button->hide();
    showChanges();
}

void Headline::addTile(Metric metric, const char* name, const QString& help)
{
    Tile& tile = m_tiles[metric] = {nullptr, elidedLabel("muted"), named(name, shrinkingLabel("figure")),
                                    named(name + QStringLiteral("Change"), elidedLabel("muted"))};
    tile.caption->setText(toQt(labelOf(metric)));
    tile.button =
        described(new LayoutButton("tile", vbox({tile.caption, tile.value, tile.change}, 0), {7, 3, 2, 3}),
                  name + QStringLiteral("Tile"), tile.caption->text(), help + tr(" Click for its derivation."));
    for (QWidget* part : std::initializer_list<QWidget*>{tile.button, tile.caption, tile.value, tile.change})
        part->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    qobject_cast<QBoxLayout*>(layout())->addWidget(tile.button, metric == Metric::Memory ? 7 : 4);
    connect(tile.button, &QAbstractButton::clicked, this, [this, metric] { Q_EMIT chosen(metric); });
}

void Headline::setEvaluation(const Evaluation& evaluation)
{
    const Readings& readings = m_readings.emplace(evaluation.readings);
    setAccessibleDescription(toQt(describeModelAndCluster(evaluation.result.scenario)));
    for (const Metric metric : allOf<Metric>()) {
        m_tiles[metric].button->setVisible(readings.has(metric));
        m_tiles[metric].value->setText(metric == Metric::Memory
                                           ? tr("%1 of %2 GiB")
                                                 .arg(toQt(formatNumber(toGiB(readings.values[metric]))),
                                                      toQt(formatNumber(toGiB(readings.capacityBytes))))
                                           : toQt(formatMetric(metric, readings.values[metric])));
    }
    const QString unit = toQt(readings.throughputUnit);
    m_tiles[Metric::Throughput].caption->setText(unit.left(1).toUpper() + unit.mid(1));
    m_tiles[Metric::Mfu].caption->setText(
        evaluation.result.scenario.workload.precision == Precision::Fp8 ? tr("MFU, of fp8 peak") : tr("MFU"));
    setRole(*m_tiles[Metric::Memory].value, readings.fits ? "figure" : "alarmingFigure");
    showChanges();
}

void Headline::clear()
{
    m_readings.reset();
    setAccessibleDescription({});
    for (const Metric metric : allOf<Metric>())
        m_tiles[metric].value->setText(QStringLiteral("–"));
    setRole(*m_tiles[Metric::Memory].value, "figure");
    showChanges();
}

void Headline::setBaseline(std::optional<Baseline> baseline)
{
    m_baseline = std::move(baseline);
    showChanges();
}

void Headline::showChanges()
{
    for (const Metric metric : allOf<Metric>()) {
        QLabel& label = *m_tiles[metric].change;
        label.setVisible(m_baseline.has_value());
        if (!m_readings || !m_baseline) {
            label.clear();
            continue;
        }
        const QString change = toQt(formatChange(metric, *m_readings, m_baseline->readings));
        const bool isSame = std::ranges::none_of(change, [](QChar letter) { return letter >= '1' && letter <= '9'; });
        const bool hasRisen = m_readings->values[metric] > m_baseline->readings.values[metric];
        // The widest tile has room to say what all are compared with.
        label.setText(metric == Metric::Memory ? tr("%1 vs %2").arg(change, m_baseline->name) : change);
        setRole(label, isSame ? "muted" : hasRisen == higherIsBetter(metric) ? "gain" : "problem");
    }
}

} // namespace shardscope
