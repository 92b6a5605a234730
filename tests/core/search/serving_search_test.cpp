#include "core/base/text.h"
#include "core/engine/serving/server.h"
#include "core/explore/serving_answer.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

ServingAnswer answerFor(const Scenario& scenario, const ServingGoal& goal)
{
    SearchSpace space;
    space.allowed[SettingId::PrefillGpus] = Allowed::oneOf(0);
    return servingAnswerOf(scenario, space, {}, goal, {});
}

/// Requests a second, over every tp and pp and every number of requests in a replica.
double mostWithinLimitsByBruteForce(Scenario scenario, const LatencyLimits& limits)
{
    const int gpus = deviceCount(scenario.cluster);
    Strategy& strategy = scenario.strategy;
    double most = 0;
    for (strategy.tp = 1; strategy.tp <= gpus; strategy.tp *= 2) {
        for (strategy.pp = 1; strategy.tp * strategy.pp <= gpus; strategy.pp *= 2) {
            strategy.dp = gpus / strategy.tp / strategy.pp;
            Server server(scenario);
            for (int each = 1; each <= 400 && server.fits(); ++each) {
                const Totals totals = server.at(each * strategy.dp).totals;
                if (toSeconds(totals.tokens.first) <= limits.firstTokenSeconds &&
                    toSeconds(totals.tokens.each) <= limits.tokenSeconds)
                    most = std::max(most, totals.samplesPerS);
            }
        }
    }
    return most;
}

class ServingSearchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theBestWithinTheLimitsIsThatOfBruteForce()
    {
        const Scenario scenario = serverOf("llama-3.1-70b", 8, 0);
        for (const LatencyLimits limits : {LatencyLimits{2, 0.05}, {0.2, 0.1}, {5, 0.015}}) {
            const ServingAnswer answer = answerFor(scenario, {limits});
            const Run& best = answer.outcome.table.runs.at(answer.summary.findings.best.at(0));
            QVERIFY(limits.areKeptBy(best));
            VERIFY_NEAR(best.samplesPerS.value(), mostWithinLimitsByBruteForce(scenario, limits), 1e-3);
            QCOMPARE(simulateStep(withRun(scenario, best)).samplesPerS(), best.samplesPerS.value());
        }
    }

    void nothingBeatsAPlanOfTheFrontInBothRates()
    {
        const ServingAnswer answer = servingAnswerOf(serverOf("mixtral-8x7b", 8, 0), {}, {}, {}, {});
        const std::vector<Run>& runs = answer.outcome.table.runs;
        QCOMPARE_GT(answer.summary.findings.front.size(), 5U);
        for (const std::size_t row : answer.summary.findings.front) {
            const ServedRates own = ratesOf(runs[row]);
            QVERIFY(!runs[row].overflows() && std::ranges::none_of(runs, [&](const Run& other) {
                return !other.overflows() && ratesOf(other).tokensPerSPerGpu > own.tokensPerSPerGpu &&
                       ratesOf(other).tokensPerSPerUser > own.tokensPerSPerUser;
            }));
        }
        const QStringList layouts = QString::fromStdString(joined(mapped(runs, describeLayout), "\n")).split('\n');
        for (const char* layout : {"tp 8", "dp 8, ep 8", "dp 2 × tp 2 × pp 2"})
            QVERIFY2(layouts.contains(QString::fromUtf8(layout)), layout);
        QVERIFY(!layouts.filter("decode tp 4 + prefill").isEmpty());
    }

    void limitsThatNothingKeepsNameTheNearest()
    {
        const ServingAnswer answer = answerFor(serverOf("llama-3.1-70b", 8, 0), {{0, 0.001}});
        QVERIFY(answer.summary.findings.best.empty());
        VERIFY_CONTAINS(QString::fromStdString(describe(answer).at(0)),
                        "No plan keeps within 1.00 ms per token. The nearest is tp 8 at concurrency 1,");
    }

    void theFewestGpusTakeTheRateAndOneReplicaLessDoesNot()
    {
        const Scenario scenario = serverOf("llama-3.1-70b", 8, 0);
        const ServingGoal goal{{2, 0.05}, 100};
        const Run run = answerFor(scenario, goal).forRate.value();
        QVERIFY(goal.limits.areKeptBy(run) && run.samplesPerS.value() >= 100);
        const double mostPerGpu = mostWithinLimitsByBruteForce(scenario, goal.limits) / 8;
        const std::int64_t withOneReplicaLess = run.gpus() - run.gpus() / run.dp;
        QCOMPARE_LT(static_cast<double>(withOneReplicaLess) * mostPerGpu, 100);
    }

    void aMillionTokensCostTheirGpuHours()
    {
        // 1,000 tokens a second are 3.6 million an hour.
        QCOMPARE(ServedRates{.tokensPerSPerGpu = 1000}.costOfMillionTokens(1.8), 0.5);
    }
};

SHARDSCOPE_SUITE(ServingSearchTest)

} // namespace
} // namespace shardscope::test

#include "serving_search_test.moc"
