#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "widgets/figures/timeline/timeline_painter.h"

#include <QImage>
#include <QPainter>
#include <QTest>

namespace shardscope::test {
namespace {

using std::chrono::microseconds;

/// 10,000 periods of 100 µs. Compute takes the first 70 of each, a gather the first 60 and a scatter the next 28. An
/// all-reduce of 3 is on a stream of its own. So 21 are exposed, and 9 are a bubble.
Timeline crowdedTimeline()
{
    Timeline timeline{.names = {"span"}, .patterns = {}, .devices = {}, .length = std::chrono::seconds(1)};
    const auto trackOf = [&](int row, std::initializer_list<std::tuple<TimeCategory, int, int>> spans) {
        Track track{.name = {}, .row = row, .clips = {}, .knowsPasses = false};
        Pattern& pattern = timeline.patterns.emplace_back();
        for (const auto& [kind, from, to] : spans) {
            pattern.spans.push_back({.time = {microseconds(from), microseconds(to)}, .kind = kind});
            pattern.busy[kind] += microseconds(to - from);
        }
        for (int period = 0; period < 10000; ++period)
            track.clips.push_back({microseconds(100 * period), static_cast<int>(timeline.patterns.size()) - 1});
        return track;
    };
    timeline.devices.push_back({"GPU",
                                {},
                                {{trackOf(0, {{TimeCategory::Gemm, 0, 70}})}, 1},
                                {{trackOf(0, {{TimeCategory::AllGather, 0, 60}, {TimeCategory::ReduceScatter, 60, 88}}),
                                  trackOf(1, {{TimeCategory::AllReduce, 90, 93}})},
                                 2}});
    return timeline;
}

class FoldedSpansTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachKindKeepsItsShareAtAnyHeight_data()
    {
        QTest::addColumn<int>("height");
        for (const int height : {3, 5, 9, 16, 30, 60, 150})
            QTest::addRow("%d", height) << height;
    }

    void eachKindKeepsItsShareAtAnyHeight()
    {
        QFETCH(int, height);
        const Timeline timeline = crowdedTimeline();
        const Theme& theme = lightTheme();
        QImage image(600, height, QImage::Format_RGB32);
        image.fill(Qt::white);
        const TimelineLayout layout(timeline, wholeOf(timeline), image.rect());
        QPainter painter(&image);
        TimelinePainter(painter, timeline, layout, theme, Depth::Kernels, {}).paintSpans();
        painter.end();

        for (const auto& [kind, track, share] : {std::tuple(TimeCategory::Gemm, 0, 0.70),
                                                 {TimeCategory::ExposedComm, 0, 0.21},
                                                 {TimeCategory::AllGather, 1, 0.60},
                                                 {TimeCategory::ReduceScatter, 1, 0.28},
                                                 {TimeCategory::AllReduce, 2, 0.03}}) {
            const QRgb fill = fillOf(kind, theme).color.rgb();
            const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
            const auto painted = std::count(pixels, pixels + std::ptrdiff_t{600} * height, fill);
            const QRectF row = layout.trackRect(0, track);
            const int pixelsHigh = std::max(1, qRound(row.bottom()) - qRound(row.top()));
            // In a tall row the pixels at a band's two edges are mixtures.
            const double mixed = pixelsHigh >= 12 ? 2.0 / pixelsHigh : 0;
            const double seen = static_cast<double>(painted) / 600 / pixelsHigh;
            QVERIFY2(seen < 1.1 * share && seen > 0.9 * share - mixed,
                     qPrintable(QString("%1: %2").arg(labelOf(kind).data()).arg(seen)));
        }
    }
};

SHARDSCOPE_SUITE(FoldedSpansTest)

} // namespace
} // namespace shardscope::test

#include "folded_spans_test.moc"
