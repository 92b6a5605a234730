#include "app/tabs/table_summary.h"

#include "widgets/controls/summary_card.h"
#include "widgets/theme/qt_text.h"

#include <set>

namespace shardscope {
namespace {

QString countText(std::size_t count)
{
    return toQt(formatGrouped(static_cast<std::int64_t>(count)));
}

} // namespace

void summarise(SummaryCard& card, const RunListing& listing)
{
    const Scatter& scatter = listing.scatter;
    std::set<std::string_view> models;
    for (const Subject& subject : listing.subjects)
        models.insert(subject.model);
    std::vector<SummaryCard::Tile> tiles{{SummaryCard::tr("Runs"), countText(scatter.rows.size())},
                                         {SummaryCard::tr("Models"), countText(models.size())},
                                         {SummaryCard::tr("Failed"), countText(scatter.failed)}};
    if (scatter.overflowing > 0)
        tiles.push_back({SummaryCard::tr("Too large"), countText(scatter.overflowing)});
    const Run* best = scatter.best ? &scatter.table->runs[*scatter.best] : nullptr;
    if (best != nullptr)
        tiles.push_back({SummaryCard::tr("Best, samples/s"), toQt(formatCompact(best->samplesPerS.value_or(0)))});
    card.setTiles(tiles);
    card.setSentence(
        best != nullptr
            ? SummaryCard::tr("The best is %1. Click a row to make it the plan.").arg(toQt(describeInFull(*best)))
        : models.size() > 1 ? SummaryCard::tr("Choose one model to see its best run. Click a row to make it the plan.")
                            : SummaryCard::tr("Click a row to make it the plan."));
}

void summarise(SummaryCard& card, const Agreement& agreement, bool isOfPublishedRuns)
{
    std::vector<SummaryCard::Tile> tiles{{SummaryCard::tr("Pairs"), countText(agreement.pairs.size())}};
    if (!agreement.pairs.empty()) {
        tiles.push_back({SummaryCard::tr("Mean error"), toQt(formatPercent(agreement.meanError))});
        tiles.push_back({SummaryCard::tr("Worst error"), toQt(formatPercent(agreement.worstError))});
    }
    if (agreement.spearman)
        tiles.push_back({SummaryCard::tr("Spearman"), QString::number(*agreement.spearman, 'f', 3)});
    card.setTiles(tiles);
    card.setSentence(
        isOfPublishedRuns
            ? SummaryCard::tr(
                  "Published runs. The presets were fitted to them, so expect about twice the error elsewhere.")
        : agreement.weighsSourcesAlike
            ? SummaryCard::tr("Each run is simulated with the presets for its GPU and its software.")
            : SummaryCard::tr("Simulated runs against the measured ones of the same configuration."));
}

} // namespace shardscope
