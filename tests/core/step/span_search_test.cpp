#include "core/base/scale.h"
#include "core/base/text.h"
#include "core/step/range_summary.h"
#include "core/step/span_search.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <map>

namespace shardscope::test {
namespace {

struct ListedSpan {
    SpanOrder order;
    Interval time;
    std::string name;
    TimeCategory kind;
};

std::vector<ListedSpan> everySpanOf(const Timeline& timeline)
{
    std::vector<ListedSpan> spans;
    for (int device = 0; device < std::ssize(timeline.devices); ++device) {
        for (int track = 0; track < trackCountOf(timeline.devices[device]); ++track) {
            for (const Clip& clip : trackOf(timeline.devices[device], track).clips) {
                for (const Span& span : timeline.patterns[clip.pattern].spans) {
                    const Interval time = span.time.shifted(clip.start);
                    spans.push_back({{time.start, device, track}, time, timeline.names[span.name], span.kind});
                }
            }
        }
    }
    std::ranges::stable_sort(spans, {}, &ListedSpan::order);
    return spans;
}

/// Against a list of every span.
class SpanSearchTest : public QObject {
    Q_OBJECT

    Timeline m_timeline = timelineOf(simulateStep(scenarioOf("gpt2", 2, 2, 2, 8, 128)));

private Q_SLOTS:
    void wordsAreLookedForInNameKindAndRole()
    {
        // 12 layers and 4 micro-batches, each with one kernel forwards and one backwards.
        const std::vector<ListedSpan> all = everySpanOf(m_timeline);
        QCOMPARE(std::ranges::count(all, TimeCategory::Attention, &ListedSpan::kind), 12 * 4 * 2);
        QCOMPARE(findSpans(m_timeline, "All-Reduce").count,
                 std::ranges::count(all, TimeCategory::AllReduce, &ListedSpan::kind));
        QCOMPARE(findSpans(m_timeline, "gemm QKV forward").count, 12 * 4);
        QCOMPARE(findSpans(m_timeline, "no such thing").count, 0);
        const double seconds = sumOf(all, [](const ListedSpan& span) {
            return span.kind == TimeCategory::Gemm ? toSeconds(span.time.length()) : 0;
        });
        VERIFY_NEAR(findSpans(m_timeline, "gemm").share, seconds / 2 / toSeconds(m_timeline.length), 1e-9);
    }

    void steppingVisitsEachMatchOnceAndComesRound()
    {
        const SpanMatches matches = findSpans(m_timeline, "allreduce");
        std::vector<ListedSpan> wanted = filtered(
            everySpanOf(m_timeline), [](const ListedSpan& span) { return span.kind == TimeCategory::AllReduce; });
        for (const Seek seek : {Seek::Forwards, Seek::Backwards}) {
            for (SpanOrder from = wanted.back().order; const ListedSpan& span : wanted) {
                const SpanPlace next = nextSpan(matches.spans, from, seek).value();
                from = {next.time().start, next.device, next.track};
                QVERIFY(from == span.order);
            }
            std::ranges::reverse(wanted);
        }
        QVERIFY(!nextSpan(findSpans(m_timeline, "no such thing").spans, {}, Seek::Forwards));
    }

    void aRangeCountsWhatLiesInIt()
    {
        const Interval range{m_timeline.length / 7, m_timeline.length * 4 / 5};
        std::map<std::pair<std::string, TimeCategory>, std::pair<std::int64_t, Duration>> expected;
        for (const ListedSpan& span : everySpanOf(m_timeline)) {
            if (span.order.device == 1 && span.time.end > range.start && span.time.start < range.end) {
                auto& [count, time] = expected[{span.name, span.kind}];
                ++count;
                time += std::min(span.time.end, range.end) - std::max(span.time.start, range.start);
            }
        }
        const std::vector<SpanTotal> totals = totalsIn(m_timeline, std::span(m_timeline.devices).subspan(1), range);
        QCOMPARE(totals.size(), expected.size());
        QVERIFY(std::ranges::is_sorted(totals, std::greater(), &SpanTotal::time));
        for (const SpanTotal& total : totals)
            QVERIFY(std::pair(total.count, total.time) == expected.at({total.name, total.kind}));
    }

    void ticksHaveTheUnitThatSuitsThem()
    {
        const auto labels = [](double fromMs, double toMs, bool isLogarithmic = false) {
            Scale scale = exactScale(fromMs, toMs, isLogarithmic, 3);
            labelAsTimes(scale);
            return QString::fromStdString(joined(mapped(scale.ticks, &Tick::label), ", "));
        };
        QCOMPARE(labels(0, 60000), "0, 20 s, 40 s, 60 s");
        QCOMPARE(labels(0, 73), "0, 50 ms");
        QCOMPARE(labels(0, 0.3), "0, 100 µs, 200 µs, 300 µs");
        QCOMPARE(labels(60000.05, 60000.35), "60.0001 s, 60.0002 s, 60.0003 s");
        QCOMPARE(labels(90, 20000, true), "100 ms, 1 s, 10 s");
    }
};

SHARDSCOPE_SUITE(SpanSearchTest)

} // namespace
} // namespace shardscope::test

#include "span_search_test.moc"
