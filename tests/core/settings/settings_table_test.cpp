#include "core/formats/tables/run_csv.h"
#include "core/open/request.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/search/prune/lower_bounds.h"
#include "core/search/search.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <sstream>

namespace shardscope::test {
namespace {

/// Counts, for each setting, the scenarios in which it was off its default.
class SettingCoverage {
public:
    void add(const Scenario& scenario)
    {
        for (const Setting* setting : settingsBeyond({}))
            m_counts[setting->id] += setting->valueIn(scenario) != setting->defaultValue() ? 1 : 0;
    }

    QStringList neverDrawn(std::optional<SettingGroup> apart = {}) const
    {
        QStringList keys;
        for (const Setting* setting : settingsBeyond({})) {
            if (m_counts[setting->id] == 0 && setting->group != apart)
                keys << setting->key.data();
        }
        return keys;
    }

private:
    EnumArray<SettingId, int> m_counts;
};

/// A search of the scenario's own strategy and of nothing else.
SearchSpace spaceOfOnly(const Scenario& scenario)
{
    SearchSpace space;
    space.offer = Offer::Unlabelled;
    for (const Setting* setting : settingsWith(Use::Searched)) {
        if (setting->isOfStrategy() && (setting->id != SettingId::Chunks || setting->appliesTo(scenario)))
            space.allowed[setting->id] = Allowed::oneOf(setting->valueIn(scenario));
    }
    return space;
}

class SettingsTableTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyNameLeadsToItsOwnRow()
    {
        for (const Setting& setting : allSettings()) {
            QCOMPARE(settingNamed(setting.key), &setting);
            QCOMPARE(settingNamed(setting.flag().substr(2)), &setting);
            QVERIFY2(setting.help.ends_with('.'), setting.key.data());
        }
    }

    void everySettingSurvivesASave()
    {
        std::mt19937 random(20);
        SettingCoverage coverage;
        for (int round = 0; round < 400; ++round) {
            const Scenario scenario = randomScenario(random);
            const Input input = inputOf(scenarioText(scenario));
            QCOMPARE(std::get<Scenario>(input.contents), scenario);
            QVERIFY(input.warnings.empty());
            coverage.add(scenario);
        }
        QCOMPARE(coverage.neverDrawn(), QStringList());
    }

    void everySettingSurvivesASearchAndItsCsv()
    {
        std::mt19937 random(21);
        SettingCoverage coverage;
        for (int round = 0; round < 3000; ++round) {
            Scenario scenario = randomScenario(random);
            // The search chooses the inner levels itself, and with a strategy for the main class the degrees too.
            for (const LayerClass layers : allOf<LayerClass>())
                scenario.strategy.classes[layers].insideDevices = 0;
            if (!isValid(scenario) || serves(scenario))
                continue;
            const RunTable table =
                search(scenario, spaceOfOnly(scenario), {.coverage = Coverage::Exhaustive, .threads = 1}).table;
            if (table.runs.empty())
                continue;
            std::ostringstream csv;
            writeRunCsv(csv, table);
            Warnings warnings;
            const Run run = readRunCsv(csv.view(), "runs.csv", warnings).runs.at(0);

            const Scenario found = withRun(scenario, run);
            for (const Setting* setting : settingsBeyond({})) {
                QVERIFY2(!setting->appliesTo(scenario) || setting->valueIn(found) == setting->valueIn(scenario),
                         qPrintable(QString("round %1: %2").arg(round).arg(setting->key.data())));
            }
            VERIFY_NEAR(run.stepSeconds.value(), toSeconds(simulateStep(found, Detail::TotalsOnly).stepTime()), 1e-9);
            coverage.add(found);
        }
        QCOMPARE(coverage.neverDrawn(SettingGroup::Serving),
                 QStringList({"embedding_inside", "mlp_inside", "transformer_inside"}));
    }

    void everySettingCanBeStated()
    {
        const Scenario trained = scenarioOf("dlrm-a-transformer", 8, 1, 1, 64, 16);
        Scenario served = serverOf("llama-3.1-8b", 1, 4);
        served.workload.serving = {.batching = Batching::Continuous, .draftTokens = 1, .acceptance = 0};
        served.strategy.prefill.gpus = 2;
        for (const Setting* setting : settingsBeyond({})) {
            const Scenario& base = setting->group == SettingGroup::Serving ? served : trained;
            const double value =
                std::max(setting->domain.minimum,
                         setting->valueIn(base) + (setting->valueIn(base) < setting->domain.maximum ? 1 : -1));
            Request request{.base = base};
            request.state(setting->id, JsonNode::ofFlag("test", setting->domain.spell(value)));
            Warnings warnings;
            QVERIFY2(setting->valueIn(resolve(request, warnings)) == value, setting->key.data());
        }
    }

    void whatIsNotVettedIsNeverPruned()
    {
        Scenario scenario = exampleScenario();
        scenario.strategy.activationBits = 4;
        QVERIFY(unvettedSettingsIn(scenario).empty());
        QVERIFY(boundsHoldFor(scenario));
        scenario.strategy.classes[LayerClass::Mlp].insideDevices = 2;
        QCOMPARE(unvettedSettingsIn(scenario), std::vector{&settingOf(SettingId::MlpInside)});
        QVERIFY(!boundsHoldFor(scenario));

        QVERIFY(boundsHoldFor(scenario.stack));
        scenario.stack.fetchesByBlock = true;
        QVERIFY(!boundsHoldFor(scenario.stack));
    }
};

SHARDSCOPE_SUITE(SettingsTableTest)

} // namespace
} // namespace shardscope::test

#include "settings_table_test.moc"
