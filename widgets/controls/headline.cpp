#include "widgets/controls/headline.h"

#include "widgets/controls/labels.h"
#include "widgets/qt_text.h"

#include <QGridLayout>

namespace shardscope {

Headline::Headline(QWidget* parent) : QFrame(parent)
{
    setProperty("role", "card");
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(12, 6, 12, 6);
    grid->setVerticalSpacing(0);
    m_stepTime =
        addTile("stepTime", tr("Step time"),
                tr("The time for the global batch: one optimizer step, or in inference all that it generates."));
    m_firstToken = addTile("firstToken", tr("First token"),
                           tr("The prefill: the time until every prompt of the batch has its first new token."));
    m_perToken =
        addTile("perToken", tr("Per token"), tr("The time from one new token of a sample to the next, on average."));
    m_throughput = addTile("throughput", tr("Tokens/s"), tr("Throughput of all GPUs together."));
    m_mfu = addTile("mfu", tr("MFU"),
                    tr("Model FLOPs as a share of the GPUs' peak rate. Recomputation and the masked half of attention "
                       "do not count."));
    m_memory = addTile("peakMemory", tr("Memory per GPU"),
                       tr("The peak on the stage with least to spare, against the GPU's capacity."));
    m_exposed = addTile("exposed", tr("Exposed comm."),
                        tr("The share of the step in which the busiest stage's compute waits for its own transfers."));
    m_bubble =
        addTile("bubble", tr("Bubble"), tr("The share of the step in which the busiest stage waits for other stages."));
    grid->setColumnStretch(grid->indexOf(m_memory.caption) / 2, 3);
    showTokenTiles(false);
}

void Headline::showTokenTiles(bool shown)
{
    auto* grid = qobject_cast<QGridLayout*>(layout());
    for (const Tile& tile : {m_firstToken, m_perToken}) {
        tile.caption->setVisible(shown);
        tile.value->setVisible(shown);
        grid->setColumnStretch(grid->indexOf(tile.caption) / 2, shown ? 2 : 0);
    }
}

Headline::Tile Headline::addTile(const char* name, const QString& caption, const QString& help)
{
    const Tile tile{plainLabel(caption, "muted"), readoutLabel("figure")};
    tile.value->setObjectName(name);

    auto* grid = qobject_cast<QGridLayout*>(layout());
    const int column = grid->count() / 2;
    for (QLabel* label : {tile.caption, tile.value}) {
        label->setToolTip(literalTip(help));
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        grid->addWidget(label, label == tile.value ? 1 : 0, column);
    }
    grid->setColumnStretch(column, 2);
    return tile;
}

void Headline::setResult(const Result& result, const Breakdown& bars)
{
    const auto share = [&](Kind kind) {
        return toQt(formatPercent(toSeconds(bars.overlapped[kind]) / toSeconds(result.stepTime())));
    };
    const StageSummary& tightest = result.stages[result.tightestStage()];
    setAccessibleDescription(toQt(describeSetting(result.scenario)));
    m_stepTime.value->setText(toQt(formatDuration(result.stepTime())));
    const int newTokens = result.plan.newTokens;
    showTokenTiles(newTokens > 0);
    m_firstToken.value->setText(toQt(formatDuration(result.totals.tokens.first)));
    m_perToken.value->setText(toQt(formatDuration(result.totals.tokens.each)));
    const bool hasTokens = countsTokens(result.scenario);
    m_throughput.caption->setText(newTokens > 1 ? tr("New tokens/s") : hasTokens ? tr("Tokens/s") : tr("Samples/s"));
    m_throughput.value->setText(toQt(formatCompact(newTokens > 1 ? newTokens * result.samplesPerS()
                                                   : hasTokens   ? result.tokensPerS()
                                                                 : result.samplesPerS())));
    m_mfu.caption->setText(result.scenario.workload.precision == Precision::Fp8 ? tr("MFU, of fp8 peak") : tr("MFU"));
    m_mfu.value->setText(toQt(formatPercent(result.mfu())));
    m_memory.value->setText(tr("%1 of %2 GiB")
                                .arg(toQt(formatNumber(toGiB(tightest.memory.total()))),
                                     QString::number(toGiB(tightest.capacityBytes), 'g', 4)));
    setRole(*m_memory.value, result.fits() ? "figure" : "alarmingFigure");
    m_exposed.value->setText(share(Kind::ExposedComm));
    m_bubble.value->setText(share(Kind::Bubble));
}

void Headline::clear()
{
    setAccessibleDescription({});
    for (const Tile& tile : {m_stepTime, m_firstToken, m_perToken, m_throughput, m_mfu, m_memory, m_exposed, m_bubble})
        tile.value->setText(QStringLiteral("–"));
    setRole(*m_memory.value, "figure");
}

} // namespace shardscope
