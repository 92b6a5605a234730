#include "core/explain/explanation.h"
#include "core/output/reports.h"
#include "core/presets/scenario_file.h"
#include "core/settings/knobs.h"
#include "core/step/verdict.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTest>

#include <cmath>

namespace shardscope::test {
namespace {

/// Turns a few settings of the hardware, the stack, the model or the workload as far as they go.
void pushToLimits(Scenario& scenario, std::mt19937& random)
{
    Fields fields;
    for (const Knob& knob : knobsOf(scenario)) {
        if (knob.section != KnobSection::Strategy && knob.key != "gpus")
            fields.push_back(knob.field);
    }
    for (Block& block : scenario.model.layers.front().blocks)
        std::ranges::copy(fieldsOf(block), std::back_inserter(fields));
    for (auto turns = 2 + random() % 10; turns > 0; --turns) {
        const Field& field = fields[random() % fields.size()];
        const bool isUp = random() % 2 == 0;
        if (const Domain& domain = field.binding.domain; domain.names.empty())
            field.binding.set(isUp ? domain.maximum : domain.minimum);
    }
}

Scenario savedAndOpened(const Scenario& scenario)
{
    Warnings warnings;
    return readScenario(JsonNode::parse(scenarioText(scenario), "saved"), warnings);
}

void checkFinite(const Evaluation& evaluation)
{
    for (const Metric metric : allOf<Metric>()) {
        const double value = evaluation.readings.values[metric];
        QVERIFY2(std::isfinite(value) && value >= 0, keyOf(metric).data());
    }
    std::string words = verdictOn(evaluation.result, evaluation.bars) + simulationJson(evaluation.result, {}, {});
    for (const NamedTopic& topic : topicsOf(evaluation))
        words += textOf(explanationOf(evaluation, topic.topic));
    const QString text = QString::fromStdString(words);
    const qsizetype at = text.indexOf(QRegularExpression("(?<![a-z])(nan|inf)(?![a-z])|: -[0-9]"));
    QVERIFY2(at < 0, qPrintable(text.mid(at - 200, 300)));
}

class ExtremesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void settingsAtTheirLimitsGiveFiniteFiguresOrARefusal()
    {
        std::mt19937 random(1);
        int simulated = 0;
        const int rounds = 1500 * testEffort();
        for (int round = 0; round < rounds && !QTest::currentTestFailed(); ++round) {
            Scenario scenario = randomScenario(random);
            pushToLimits(scenario, random);
            if (!isValid(scenario) || forwardPassCount(scenario) * layerCount(scenario.model) > 20000)
                continue;
            if (errorOf([&] { checkFinite(Evaluation(savedAndOpened(scenario))); }) == "no error")
                ++simulated;
        }
        QVERIFY2(simulated > rounds / 10, qPrintable(QString::number(simulated)));
    }

    void anyScenarioOpensAsItWasSaved()
    {
        std::mt19937 random(2);
        for (int round = 0; round < 200; ++round) {
            if (const Scenario scenario = randomScenario(random); isValid(scenario))
                QCOMPARE(savedAndOpened(scenario), scenario);
        }
    }
};

SHARDSCOPE_SUITE(ExtremesTest)

} // namespace
} // namespace shardscope::test

#include "extremes_test.moc"
