#include "core/engine/serving/server.h"
#include "core/engine/timeline.h"
#include "core/presets/presets.h"
#include "core/step/verdict.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <deque>

namespace shardscope::test {
namespace {

/// Llama 3.1 8B: keys and values of 8 heads of 128 in 2 bytes, in each of 32 layers.
constexpr double cacheBytesPerToken = 2 * 8 * 128 * 2 * 32;

SteadyState stateOf(const Scenario& scenario)
{
    return simulateStep(scenario).serving.value();
}

Totals totalsAt(Scenario scenario, int concurrency)
{
    scenario.workload.serving.concurrency = concurrency;
    return simulateStep(scenario).totals;
}

/// Requests a step that end, by a scheduler that follows each request: decodes first, and prompts with what is left.
double arrivalsByScheduling(int clients, int promptTokens, int newTokens, int budgetTokens)
{
    struct InFlight {
        int promptLeft;
        int answerLeft;
    };
    constexpr int steps = 40000;
    const InFlight fresh{promptTokens, newTokens - 1};
    std::deque<InFlight> queue(clients, fresh);
    int answered = 0;
    for (int step = 0; step < steps; ++step) {
        int room = budgetTokens;
        for (InFlight& request : queue) {
            int& left = request.promptLeft > 0 ? request.promptLeft : request.answerLeft;
            const int taken = std::min({room, left, std::max(1, request.promptLeft)});
            left -= taken;
            room -= taken;
        }
        const std::size_t ended = std::erase_if(queue, [](const InFlight& one) { return one.answerLeft == 0; });
        queue.insert(queue.end(), ended, fresh);
        answered += static_cast<int>(ended);
    }
    return 1.0 * answered / steps;
}

class ServingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void promptsAreMixedWithDecodes()
    {
        // A request lasts 128 steps, so with 32 running one begins in every fourth step.
        const Rhythm rhythm = rhythmOf(serverOf("llama-3.1-8b", 1, 32), 32);
        QCOMPARE(rhythm.arrivals, 0.25);
        QCOMPARE(rhythm.steps[StepKind::WithPrompts].count, 0.25);
        QVERIFY((rhythm.steps[StepKind::WithPrompts].mix == StepMix{1024, 1, 31}));
        QCOMPARE(rhythm.steps[StepKind::Decode].count, 0.75);
        QCOMPARE(rhythm.steps[StepKind::Decode].mix.decodes, 32);
    }

    void aPromptIsCutToTheBudget()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 32);
        scenario.strategy.stepTokens = 300;
        // 31 decodes leave 269 tokens.
        const Rhythm rhythm = rhythmOf(scenario, 32);
        QCOMPARE(rhythm.chunks, 4);
        QCOMPARE(rhythm.steps[StepKind::WithPrompts].mix.promptTokens, 256);
        QCOMPARE(stateOf(scenario).limit, ServingLimit::Concurrency);
        scenario.workload.serving.concurrency = 200;
        QCOMPARE(stateOf(scenario).limit, ServingLimit::TokenBudget);
    }

    void theRhythmIsThatOfASchedulerThatFollowsEachRequest()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 0);
        for (const int budgetTokens : {256, 2048, 8192}) {
            for (const int promptTokens : {128, 1024, 8000}) {
                for (const int clients : {1, 4, 32, 200}) {
                    scenario.strategy.stepTokens = budgetTokens;
                    scenario.workload.sequence = promptTokens;
                    VERIFY_NEAR(rhythmOf(scenario, clients).arrivals,
                                arrivalsByScheduling(clients, promptTokens, 128, budgetTokens), 0.03);
                }
            }
        }
    }

    void withoutMixingTheRunningRequestsWaitForAPrompt()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 32);
        scenario.stack.mixesPrefill = false;
        const Rhythm rhythm = rhythmOf(scenario, 32);
        QCOMPARE(rhythm.steps[StepKind::WithPrompts].mix.decodes, 0);
        QCOMPARE(rhythm.steps[StepKind::WithPrompts].count, 32.0 / 127);
        QCOMPARE(rhythm.steps[StepKind::Decode].count, 1);
    }

    void oneRequestByItselfTakesAsLongAsAStaticBatchOfOne()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 1);
        scenario.stack = {};
        const TokenTimes served = simulateStep(scenario).totals.tokens;
        scenario.workload.serving = {};
        const TokenTimes batch = simulateStep(scenario).totals.tokens;
        VERIFY_NEAR(toSeconds(served.first), toSeconds(batch.first), 0.02);
        VERIFY_NEAR(toSeconds(served.each), toSeconds(batch.each), 0.02);
    }

    void littlesLawHoldsUnderEveryLimit()
    {
        Scenario piped = serverOf("llama-3.1-70b", 2, 0);
        piped.strategy.pp = 2;
        scaleTo(piped.cluster, 4);
        for (const Scenario& scenario : {serverOf("llama-3.1-8b", 1, 0), piped, withPool()}) {
            for (const int concurrency : {1, 7, 64, 5000}) {
                const Totals totals = totalsAt(scenario, concurrency);
                VERIFY_NEAR(totals.samplesPerS * toSeconds(totals.tokens.first + 127 * totals.tokens.each), concurrency,
                            1e-3);
            }
        }
    }

    void theCacheHoldsWhatTheMemoryLeavesAndTheRestWait()
    {
        const Scenario scenario = serverOf("llama-3.1-8b", 1, 2000);
        const Result result = simulateStep(scenario);
        const SteadyState state = result.serving.value();
        QCOMPARE(state.cache.weightBytes, 2 * 8030261248.0);
        VERIFY_NEAR(state.cache.roomBytes + state.cache.otherBytes, 0.9 * result.stages[0].capacityBytes, 1e-9);
        // 1,151 tokens take 72 pages of 16. On average a request is halfway through its answer and its last page.
        QCOMPARE(state.cache.firstBytes, 1152 * cacheBytesPerToken);
        VERIFY_NEAR(state.cache.furtherBytes, (1024 + 63.5 + 7.5) * cacheBytesPerToken, 1e-9);
        VERIFY_NEAR(state.running, state.cache.roomBytes / state.cache.furtherBytes, 0.005);
        QCOMPARE(state.limit, ServingLimit::Cache);
        QVERIFY(result.fits() && state.waiting > 1500);

        // More clients only wait longer, and without a limit nobody does.
        QCOMPARE(totalsAt(scenario, 4000).samplesPerS, result.samplesPerS());
        QCOMPARE(totalsAt(scenario, 0).samplesPerS, result.samplesPerS());
        QCOMPARE_LT(totalsAt(scenario, 0).tokens.first, result.totals.tokens.first / 5);
    }

    void theCacheHasItsOwnFormatAndIsCutByTp()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 2, 8);
        scenario.workload.cacheFormat = NumberFormat::Fp8;
        VERIFY_NEAR(stateOf(scenario).cache.firstBytes, 1152 * cacheBytesPerToken / 4, 1e-3);
        scenario.stack.reservesAnswer = true;
        QCOMPARE(stateOf(scenario).cache.furtherBytes, stateOf(scenario).cache.firstBytes);
    }

    void aModelWhoseWeightsLeaveNoCacheDoesNotFit()
    {
        const Result result = simulateStep(serverOf("llama-3.1-70b", 1, 8));
        QVERIFY(!result.fits());
        QCOMPARE(result.serving.value().cache.requests, 0);
    }

    void replicasShareTheRequests()
    {
        const Scenario one = serverOf("llama-3.1-8b", 1, 16);
        Scenario four = one;
        four.strategy.dp = 4;
        scaleTo(four.cluster, 4);
        VERIFY_NEAR(totalsAt(four, 64).samplesPerS, 4 * totalsAt(one, 16).samplesPerS, 1e-6);
        VERIFY_NEAR(totalsAt(four, 2).samplesPerS, 2 * totalsAt(one, 1).samplesPerS, 1e-6);
    }

    void aCachedPrefixIsNeitherComputedNorStoredAgain()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 32);
        const SteadyState plain = stateOf(scenario);
        scenario.workload.serving.cachedPrefix = 0.76;
        // 778 tokens fill 48 pages.
        const SteadyState cached = stateOf(scenario);
        VERIFY_NEAR(cached.rhythm.steps[StepKind::WithPrompts].mix.promptTokens, 1024 - 768, 1e-9);
        QCOMPARE(plain.cache.furtherBytes - cached.cache.furtherBytes, 768 * cacheBytesPerToken);
        QCOMPARE(cached.cache.firstBytes, plain.cache.firstBytes);
    }

    void speculationGainsWhatIsAccepted()
    {
        QCOMPARE(tokensPerDecode({.draftTokens = 3, .acceptance = 0.5}), 1 + 0.5 + 0.25 + 0.125);
        Scenario scenario = serverOf("llama-3.1-8b", 1, 1);
        const double plain = toSeconds(simulateStep(scenario).totals.tokens.each);
        scenario.workload.serving.draftTokens = 3;
        scenario.workload.serving.acceptance = 0;
        const double wasted = toSeconds(simulateStep(scenario).totals.tokens.each);
        QVERIFY(wasted > plain && wasted < 1.5 * plain);
        scenario.workload.serving.acceptance = 1;
        VERIFY_NEAR(toSeconds(simulateStep(scenario).totals.tokens.each), wasted / 4, 1e-5);
    }

    void withAnswersOfOneTokenTheRateIsThatOfFullStepsOfPrompts()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 0);
        scenario.workload.newTokens = 1;
        scenario.strategy.stepTokens = 4 * 1024;
        const Totals totals = simulateStep(scenario).totals;
        VERIFY_NEAR(totals.samplesPerS, 4 / toSeconds(totals.stepTime), 1e-3);
    }

    void dataParallelAttentionKeepsALatentCacheOnce()
    {
        Scenario scenario = serverOf("deepseek-v3", 16, 0);
        scenario.cluster = clusterPreset("dgx-h200");
        scaleTo(scenario.cluster, 16);
        const SteadyState cut = stateOf(scenario);
        std::tie(scenario.strategy.dp, scenario.strategy.tp, scenario.strategy.ep) = std::tuple(16, 1, 16);
        const SteadyState dealt = stateOf(scenario);
        // A latent of 512 and 64 for the positions, in 61 layers, on every GPU of the request's replica.
        QCOMPARE(cut.cache.firstBytes, 1152 * (512 + 64) * 2 * 61.0);
        QCOMPARE(dealt.cache.firstBytes, cut.cache.firstBytes);
        // That would hold 16 times the requests, but every GPU now has all of the weights outside the experts.
        QCOMPARE_GT(16 * dealt.cache.requests, 4 * cut.cache.requests);
    }

    void aPrefillPoolTakesThePromptsAndSendsTheirCache()
    {
        Scenario scenario = withPool();
        const SteadyState near = stateOf(scenario);
        const PrefillPoolState pool = near.prefillPool.value();
        QCOMPARE(near.rhythm.steps[StepKind::WithPrompts].count, 0);
        VERIFY_NEAR(pool.transferBytes, 1024 * cacheBytesPerToken, 2e-3);
        QCOMPARE(near.delaySeconds[Delay::CacheTransfer], pool.transferSeconds);

        // Between nodes a GPU has 400 Gb/s. An A100 prefills at a third of the rate of an H100.
        scenario.cluster = clusterPreset("dgx-h100");
        scenario.cluster.groups.push_back(clusterPreset("dgx-h100").groups.front());
        scenario.cluster.groups[0].devices = scenario.strategy.dp = 8;
        scenario.cluster.groups[1].devices = 1;
        VERIFY_NEAR(stateOf(scenario).prefillPool.value().transferSeconds, pool.transferBytes / 50e9, 0.3);
        scenario.cluster.groups[1] = clusterPreset("dgx-a100").groups.front();
        scenario.cluster.groups[1].devices = 1;
        scenario.workload.serving.concurrency = 0;
        const Result slow = simulateStep(scenario);
        const PrefillPoolState slowPool = slow.serving.value().prefillPool.value();
        VERIFY_NEAR(slowPool.mostRequestsPerS, pool.mostRequestsPerS * 312 / 989, 0.25);
        QCOMPARE(slow.serving.value().limit, ServingLimit::PrefillPool);
        QCOMPARE(slow.samplesPerS(), slowPool.mostRequestsPerS);
    }

    void aFullPoolIsTheLimitBeforeAQueueForms()
    {
        Scenario scenario = withPool();
        int unqueued = 0;
        for (int concurrency = 1; concurrency <= 400; ++concurrency) {
            scenario.workload.serving.concurrency = concurrency;
            const Result result = simulateStep(scenario, Detail::TotalsOnly);
            const SteadyState state = result.serving.value();
            const bool isFull = result.samplesPerS() >= 0.99 * state.prefillPool.value().mostRequestsPerS;
            QCOMPARE(state.limit == ServingLimit::PrefillPool, isFull);
            unqueued += isFull && state.waiting == 0 ? 1 : 0;
        }
        QVERIFY(unqueued > 0);
    }

    void theTimelineIsOfTheMixedStep()
    {
        const Result result = simulateStep(serverOf("llama-3.1-8b", 2, 32));
        QCOMPARE(timelineOf(result).length, result.serving.value().stepTimes[StepKind::WithPrompts]);
        QCOMPARE(breakdownOf(result, 0).overlapped.total(), result.stepTime());
    }

    void whatNoServerDoesIsRefused()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 8);
        scenario.strategy.stepTokens = 1;
        QCOMPARE(brokenRules(scenario), QList{Rule::StepHoldsDraft});
        scenario = withPool();
        scenario.strategy.prefill.tp = 2;
        QVERIFY(brokenRules(scenario).contains(Rule::PrefillPool));
        scenario = serverOf("llama-3.1-8b", 1, 8);
        scenario.workload.newTokens = 0;
        QCOMPARE(brokenRules(scenario), QList{Rule::ServesDecoder});
    }

private:
    static Scenario withPool()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 1, 32);
        scenario.strategy.prefill.gpus = 1;
        scaleTo(scenario.cluster, 2);
        return scenario;
    }
};

SHARDSCOPE_SUITE(ServingTest)

} // namespace
} // namespace shardscope::test

#include "serving_test.moc"
