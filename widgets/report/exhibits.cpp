#include "core/search/search.h"
#include "widgets/figures/runs/front_figure.h"
#include "widgets/report/handout.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

Frames framesOf(const Exhibit& exhibit, const Evaluation& evaluation)
{
    constexpr int playbackMoments = 16;
    if (const StepFigure* kind = stepFigureNamed(traitsOf(exhibit.focus).figure))
        return framesOf(*kind, evaluation, exhibit.allFlags(), exhibit.focus == Focus::Playback ? playbackMoments : 1);
    return {1, 0, [&evaluation](int) {
                return gridFigureOf(std::make_shared<const RunTable>(searchGrid(evaluation.result.scenario).table),
                                    runOf(evaluation.result));
            }};
}

QString readoutOf(const Evaluation& evaluation)
{
    const Readings& readings = evaluation.readings;
    QStringList parts;
    for (const Metric metric : filtered(allOf<Metric>(), [&](Metric one) { return readings.has(one); })) {
        const QString value = toQt(formatMetric(metric, readings.values[metric]));
        parts << (metric == Metric::Throughput ? value + ' ' + toQt(readings.throughputUnit)
                                               : toQt(labelOf(metric)) + ' ' + value);
        if (metric == Metric::Memory && !readings.fits)
            parts.back() += QStringLiteral(" (does not fit)");
    }
    return parts.join(QStringLiteral(" · "));
}

} // namespace shardscope
