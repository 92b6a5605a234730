#include "core/base/text.h"
#include "core/explain/explanation.h"
#include "core/open/edits.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "core/profiles/derived_profiles.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTest>

namespace shardscope::test {
namespace {

constexpr double llamaParameters = 8'030'261'248;

Scenario llama(int dp, int tp, int pp, int globalBatch)
{
    return scenarioOf("llama-3.1-8b", dp, tp, pp, globalBatch, 1024);
}

Scenario staged(Scenario scenario, std::string_view groups, std::string_view stages, int microBatch)
{
    scenario.cluster = clusterOfPresets(groups, {});
    scenario.workload.precision = Precision::Fp16;
    setStages(scenario.strategy, parseStages(stages, {}, {}));
    scenario.strategy.microBatch = microBatch;
    return scenario;
}

std::map<std::string, Scenario> specialScenarios()
{
    const Scratch scratch;
    Warnings notes;
    std::map<std::string, Scenario> all;
    const auto add = [&](const char* name, const Scenario& scenario) -> Scenario& { return all[name] = scenario; };
    add("flat rates", withInputs(exampleScenario(), readInputs(MadMaxTexts().write(scratch)), notes));

    Scenario toy = scenarioOf("gpt2", 2, 1, 2, 8, 1);
    toy.model = deriveProfiles(std::get<Model>(readInput(writeProfiles(scratch)).contents),
                               {.rule = DerivingRule::Doubling, .devices = {{"V100", 3, 3}}}, notes);
    toy.cluster = clusterOfPresets("a100:4", {});
    add("profiles", toy);
    add("mixed profiles", staged(toy, "a100:1+v100-16gb:3", "2x1 2x1", 4));
    add("mixed stages", staged(llama(1, 1, 1, 24), "a100:4+v100-16gb:4", "1x2 3x2", 6));
    add("mixed ZeRO 3", staged(llama(1, 1, 1, 24), "v100-16gb:2+a100:6", "2x2 4x1", 6)).strategy.zero = Zero::Weights;

    // The V100s have the slower network, but are ready for each bucket long before the A100s.
    add("uneven crews", staged(scenarioOf("gpt2", 1, 1, 1, 260, 1024), "a100:4+v100-16gb:4", "8x1:4@64+4@1", 260));

    Workload& serving = add("generation", llama(1, 2, 2, 4)).workload;
    serving.mode = Mode::Inference;
    serving.newTokens = 5;
    add("prefill", llama(1, 1, 1, 2)).workload.mode = Mode::Inference;
    add("experts", scenarioOf("mixtral-8x7b", 16, 1, 1, 32, 1024)).strategy.ep = 8;
    add("tables", scenarioOf("dlrm-a", 16, 1, 1, 1024, 1)).strategy.microBatch = 64;
    add("offload", llama(2, 1, 1, 4)).strategy.offload = {true, true, true};
    add("ZeRO 3", llama(16, 1, 1, 32)).strategy.zero = Zero::Weights;
    add("DualPipe", llama(2, 2, 4, 16)).strategy.schedule = Schedule::DualPipe;
    NodeGroup& measured = add("calibrated", llama(4, 4, 1, 4)).cluster.groups.front();
    measured.collectiveFits = {allReduceFit(4, 1e-11, 2e-5)};
    measured.collectiveFits = {{Traffic::AllReduce, 16, 2, 1e-4, 1e11, 0.2}};
    return all;
}

QString wordsOf(const Explanation& explanation)
{
    return QString::fromStdString(textOf(explanation));
}

/// In the last part that has a working of that name.
double amountOf(const Explanation& explanation, std::string_view name)
{
    double amount = -1;
    for (const Derived& part : explanation.parts) {
        for (const DerivationStep& working : part.steps)
            amount = working.name == name ? working.amount : amount;
    }
    return amount;
}

/// The first forward operation of that kind in layer 1 of the first device.
Explanation explanationOfFirst(const Scenario& scenario, TimeCategory kind)
{
    const Evaluation evaluation(scenario);
    const Timeline& timeline = *evaluation.timeline;
    for (int track = 0; track < trackCountOf(timeline.devices[0]); ++track) {
        const Clip& clip = trackOf(timeline.devices[0], track).clips.front();
        for (const Span& span : timeline.patterns[clip.pattern].spans) {
            if (span.kind == kind && span.layer == 1)
                return explanationOf(evaluation, Stretch{0, track, span.time.shifted(clip.start)});
        }
    }
    throw std::logic_error("there is no such operation");
}

/// Empty if it comes to that number, and reads well.
QString faultOf(const Explanation& explanation, double expected, double tolerance)
{
    static const QRegularExpression garbled(R"(\b(nan|inf)\b|= *\n|\(\)|Hidden = .* = -)");
    QString text = wordsOf(explanation);
    if (std::abs(explanation.outcome().amount - expected) > tolerance)
        return QString("%1 is not %2:\n%3")
            .arg(explanation.outcome().amount, 0, 'g', 12)
            .arg(expected, 0, 'g', 12)
            .arg(text);
    for (const Derived& part : explanation.parts) {
        if (std::ranges::any_of(part.steps,
                                [](const DerivationStep& working) { return !std::isfinite(working.amount); }))
            return text;
    }
    return text.contains(garbled) ? text : QString();
}

QString faultOf(const Evaluation& evaluation, const Topic& topic)
{
    const Result& result = evaluation.result;
    const Explanation explanation = explanationOf(evaluation, topic);
    if (const auto* part = std::get_if<MemoryPart>(&topic))
        return faultOf(explanation, result.devices[part->device].memory[part->use], 1);
    if (const auto* part = std::get_if<TimePart>(&topic)) {
        const Breakdown bars = breakdownOf(result, result.devices[part->device]);
        return faultOf(explanation, toSeconds(std::max(bars.serialized[part->kind], bars.overlapped[part->kind])),
                       1e-9);
    }
    const double value = evaluation.readings.values[std::get<Metric>(topic)];
    return faultOf(explanation, value, 1e-12 * value);
}

/// One span of each name and role on the track, and then all of it.
QString faultOnTrack(const Evaluation& evaluation, int device, int track)
{
    const Timeline& timeline = *evaluation.timeline;
    std::map<std::pair<int, Role>, Interval> samples;
    Duration busy{};
    for (const Clip& clip : trackOf(timeline.devices[device], track).clips) {
        busy += timeline.patterns[clip.pattern].busy.total();
        for (const Span& span : timeline.patterns[clip.pattern].spans) {
            if (span.time.length() > Duration::zero())
                samples[{span.name, span.role}] = span.time.shifted(clip.start);
        }
    }
    // A span that is priced wrongly must not pass as one that waits.
    const Scenario& scenario = evaluation.result.scenario;
    const NodeGroup& nodes = scenario.cluster.groups.front();
    const bool sharesLinks = nodes.inside().throughHost || nodes.needsNetwork(nodeCount(scenario.cluster));
    const bool mayWait = isMixed(scenario.cluster) || scenario.strategy.hasPerStageDegrees() || sharesLinks;
    for (const auto& [what, time] : samples) {
        const Explanation explanation = explanationOf(evaluation, Stretch{device, track, time});
        const double seconds = toSeconds(time.length());
        if (QString fault = faultOf(explanation, seconds, 3e-9 + 2e-5 * seconds); !fault.isEmpty())
            return fault;
        const std::string& formula = explanation.outcome().formula;
        const bool isAdjusted = formula.starts_with("time ") && contains(formula, "GPU");
        if ((explanation.outcome().name == "Wait" && track > 0) || (!mayWait && isAdjusted))
            return wordsOf(explanation);
    }
    return faultOf(explanationOf(evaluation, Stretch{device, track, {{}, timeline.length}}), toSeconds(busy),
                   3e-9 + 2e-5 * toSeconds(busy));
}

QString faultIn(const Scenario& scenario)
{
    const Evaluation evaluation(scenario);
    QString fault;
    for (int device = 0; device < std::ssize(evaluation.result.devices) && fault.isEmpty(); ++device) {
        for (const NamedTopic& named : topicsOf(evaluation, device)) {
            if (fault.isEmpty() && (device == 0 || !std::holds_alternative<Metric>(named.topic)))
                fault = faultOf(evaluation, named.topic);
        }
        for (int track = 0; track < trackCountOf(evaluation.timeline->devices[device]) && fault.isEmpty(); ++track)
            fault = faultOnTrack(evaluation, device, track);
    }
    return fault.isEmpty() ? fault : QString::fromStdString(captionOf(evaluation.result)) + '\n' + fault;
}

class ExplainTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void specialScenariosComeToTheirOwnNumbers()
    {
        for (const auto& [name, scenario] : specialScenarios()) {
            const QString fault = faultIn(scenario);
            QVERIFY2(fault.isEmpty(), qPrintable(name.c_str() + (": " + fault)));
        }
    }

    void randomScenariosComeToTheirOwnNumbers()
    {
        std::mt19937 random(11);
        for (int left = 150; left > 0;) {
            const Scenario scenario = randomScenario(random);
            if (!isValid(scenario))
                continue;
            --left;
            const QString fault = faultIn(scenario);
            QVERIFY2(fault.isEmpty(), qPrintable(fault));
        }
    }

    void topicsAreWhatTheStepHas()
    {
        const auto keysOf = [](const Scenario& scenario) {
            QStringList keys;
            for (const NamedTopic& named : topicsOf(Evaluation(scenario)))
                keys << QString::fromStdString(named.key);
            return keys;
        };
        Scenario scenario = llama(1, 2, 1, 1);
        for (const char* key : {"step_time", "mfu", "time.gemm", "time.all_reduce", "memory.optimizer"})
            QVERIFY2(keysOf(scenario).contains(key), key);
        for (const char* key : {"first_token", "time.send_recv", "memory.kv_cache"})
            QVERIFY2(!keysOf(scenario).contains(key), key);
        scenario.workload.mode = Mode::Inference;
        QVERIFY(keysOf(scenario).contains("first_token") && keysOf(scenario).contains("memory.kv_cache"));
        QVERIFY(!keysOf(scenario).contains("memory.optimizer"));
    }

    void aRingAllReduceInsideANode()
    {
        // 1024 tokens x 4096 x 2 bytes, of which each of 4 GPUs sends 2 x 3/4, in 2 x 3 hops.
        const Explanation explanation = explanationOfFirst(llama(1, 4, 1, 1), TimeCategory::AllReduce);
        const double wire = 12'582'912 / (450e9 * 0.73);
        const double latency = 5.61e-6 + 6 * 0.661e-6;
        QCOMPARE(amountOf(explanation, "Sent by each GPU"), 12'582'912.0);
        VERIFY_NEAR(explanation.outcome().amount, latency + wire + 0.992 * std::sqrt(latency * wire), 1e-9);
        VERIFY_CONTAINS(wordsOf(explanation), "2 × 3 / 4 × 8.39 MB = 12.6 MB");
        VERIFY_CONTAINS(wordsOf(explanation), "crosses only the links between GPUs");
    }

    void aRingAllReduceAcrossNodes()
    {
        // A node's 8 adapters give 8 x 0.939 x 50 GB/s, which is just more than 0.81 x 450 GB/s inside it.
        Scenario scenario = llama(1, 16, 1, 1);
        NodeGroup& nodes = scenario.cluster.groups.front();
        nodes.inside().link = {.bytesPerS = 450e9, .efficiency = 0.81};
        nodes.network().link.efficiency = 0.939;
        Explanation explanation = explanationOfFirst(scenario, TimeCategory::AllReduce);
        QCOMPARE(amountOf(explanation, "Sent by each GPU"), 8'388'608.0 * 30 / 16);
        QCOMPARE(amountOf(explanation, "Rate"), 0.81 * 450e9);
        VERIFY_CONTAINS(wordsOf(explanation),
                        "lie on 2 nodes, so it crosses the network between nodes; the links inside");

        nodes.network().link.bytesPerS = 10e9;
        explanation = explanationOfFirst(scenario, TimeCategory::AllReduce);
        QCOMPARE(amountOf(explanation, "Rate"), 8 * 0.939 * 10e9);
        VERIFY_CONTAINS(wordsOf(explanation), "so it crosses the network between nodes.");
    }

    void aRingOfTwoStillShowsItsFormula()
    {
        VERIFY_CONTAINS(wordsOf(explanationOfFirst(llama(1, 2, 1, 1), TimeCategory::AllReduce)),
                        "2 × 1 / 2 × 8.39 MB = 8.39 MB");
    }

    void aGemmIsItsRowsColumnsAndDepth()
    {
        Scenario scenario = scenarioOf("mlp-small", 1, 1, 1, 4, 1);
        scenario.strategy.microBatch = 4;
        const Explanation explanation = explanationOfFirst(scenario, TimeCategory::Gemm);
        QCOMPARE(amountOf(explanation, "Work"), 2.0 * 4 * 8192 * 8192);
        VERIFY_CONTAINS(wordsOf(explanation), "2 × 4 × 8,192 × 8,192 = 537 MFLOP");
    }

    void aDecodePassAttendsWithOneQueryForEachHead()
    {
        // With two new tokens, the one decode pass finds 1,025 keys.
        Scenario scenario = llama(1, 1, 1, 1);
        scenario.workload.mode = Mode::Inference;
        scenario.workload.newTokens = 2;
        const Evaluation evaluation(scenario);
        const Timeline& timeline = *evaluation.timeline;
        const Clip& decode = trackOf(timeline.devices[0], 0).clips.back();
        const auto span = std::ranges::find(timeline.patterns[decode.pattern].spans, "Attention over the cache",
                                            [&](const Span& each) { return timeline.names[each.name]; });
        VERIFY_CONTAINS(wordsOf(explanationOf(evaluation, Stretch{0, 0, span->time.shifted(decode.start)})),
                        "= 4 × 32 × 1,025 × 128 = 16.8 MFLOP");
    }

    void adamKeepsTwelveBytesForEachParameter()
    {
        Scenario scenario = llama(8, 1, 1, 8);
        const MemoryPart optimizer{0, MemoryUse::Optimizer};
        QCOMPARE(explanationOf(Evaluation(scenario), optimizer).outcome().amount, 12 * llamaParameters);
        scenario.strategy.zero = Zero::Optimizer;
        const Evaluation sharded(scenario);
        QCOMPARE(explanationOf(sharded, optimizer).outcome().amount, 12 * llamaParameters / 8);
        VERIFY_CONTAINS(wordsOf(explanationOf(sharded, optimizer)), "8.03B × 12 / 8 = 11.2 GiB");
        VERIFY_CONTAINS(wordsOf(explanationOf(sharded, MemoryPart{0, MemoryUse::Weights})), "8.03B × 2 / 1 = 15.0 GiB");

        scenario.workload.optimizer = Optimizer::Sgd;
        QVERIFY(!wordsOf(explanationOf(Evaluation(scenario), optimizer)).contains("Adam"));
    }

    void theBubbleIsSetBesideTheTextbook()
    {
        VERIFY_CONTAINS(wordsOf(explanationOf(Evaluation(llama(1, 1, 4, 5)), Metric::Bubble)),
                        "3 / (1 × 5 + 3) = 37.5%");
    }

    void anEmptyStretchHasNothingInIt()
    {
        const Explanation explanation = explanationOf(Evaluation(llama(1, 1, 2, 1)), Stretch{1, 0, {{}, Duration(10)}});
        QCOMPARE(explanation.outcome().amount, 0.0);
        QCOMPARE(explanation.place, "stage 1");
    }

    void changesAreToldInPercentOrPoints()
    {
        Readings before{.values = {}, .throughputUnit = "tokens/s"};
        before.values[Metric::StepTime] = before.values[Metric::Throughput] = 2;
        before.values[Metric::Mfu] = 0.4;
        Readings now = before;
        now.values[Metric::StepTime] = 2.5;
        now.values[Metric::Mfu] = 0.32;
        QCOMPARE(formatChange(Metric::StepTime, now, before), "+25.0%");
        QCOMPARE(formatChange(Metric::Mfu, now, before), "−8.0 pts");
        QCOMPARE(formatChange(Metric::Throughput, now, before), "±0.0%");
        QCOMPARE(formatChange(Metric::PerToken, now, before), "");
        now.throughputUnit = "samples/s";
        QCOMPARE(formatChange(Metric::Throughput, now, before), "");
    }
};

SHARDSCOPE_SUITE(ExplainTest)

} // namespace
} // namespace shardscope::test

#include "derivations_test.moc"
