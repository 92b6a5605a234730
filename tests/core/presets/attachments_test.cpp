#include "core/presets/figure_style.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Input inputWith(const std::string& keys)
{
    return inputOf(R"({"format": "shardscope-scenario", "format_version": 1, "model": "gpt2", "cluster": "dgx-h100",
        "strategy": {"dp": 8}, "workload": {"global_batch": 8, "sequence": 128}, )" +
                   keys + "}");
}

QString errorWith(const std::string& keys)
{
    return errorOf([&] { inputWith(keys); });
}

class AttachmentsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void pinsAndFiguresGoThroughAFile()
    {
        const Scenario scenario = scenarioOf("llama-3.1-8b", 2, 2, 2, 16, 1024);
        Scenario mixed = scenarioOf("gpt2", 1, 1, 1, 24, 128);
        mixed.cluster = clusterOfPresets("a100:4+h100:4", {});
        mixed.stack = stackPreset("nemo");
        setStages(mixed.strategy, parseStages("1x2 3x2", {}, {}));
        mixed.strategy.groupOrder = {1, 0};
        const Attachments attachments{
            {{{}, scenario}, {"Ünï \"two\"", mixed}, {"wide", scenarioOf("llama-3.1-8b", 4, 8, 1, 4, 64)}},
            1,
            {{"timeline", {{"--palette", "grey"}, {"--no-title", "true"}, {"--x-range", "0..80"}}},
             {"memory", {{"--title", "12"}, {"--font-size", "7.5"}}}}};
        const Input input = inputOf(scenarioText(scenario, attachments));
        QVERIFY(std::get<Scenario>(input.contents) == scenario);
        QVERIFY(input.attachments == attachments);
        QVERIFY(input.warnings.empty());
    }

    void randomPinsGoThroughAFile()
    {
        std::mt19937 random(4);
        for (int round = 0; round < 10; ++round) {
            const Scenario scenario = randomScenario(random);
            Attachments attachments;
            while (attachments.pins.size() < mostPins)
                attachments.pins.push_back({{}, randomScenario(random)});
            QVERIFY(inputOf(scenarioText(scenario, attachments)).attachments == attachments);
        }
    }

    void aPinRepeatsNoPartOfItsScenario()
    {
        const Scenario scenario = exampleScenario();
        const QString text = scenarioText(scenario, {{{"same", scenario}}, {}, {}}).c_str();
        QCOMPARE(text.count("\"strategy\":"), 2);
        for (const char* key : {"\"model\":", "\"cluster\":", "\"stack\":"})
            QCOMPARE(text.count(key), 1);
    }

    void aFileWithoutThemIsAsEver()
    {
        const std::string text = scenarioText(exampleScenario());
        QStringList keys;
        for (const QString& line : QString::fromStdString(text).split('\n')) {
            if (line.startsWith("  \""))
                keys << line.section('"', 1, 1);
        }
        QCOMPARE(keys.join(' '), "format format_version written_by strategy workload model cluster stack");
        const Input input = inputOf(text);
        QVERIFY(input.attachments == Attachments());
        QCOMPARE(scenarioText(std::get<Scenario>(input.contents), input.attachments), text);
    }

    void theyCanBeWrittenByHand()
    {
        const Input input = inputWith(R"("pins": [{"strategy": {"tp": 4}, "cluster": "dgx-a100", "nmae": "x"}],
            "figures": {"memory": {"dpi": 300, "transparent": true}})");
        const Scenario& pinned = input.attachments.pins.at(0).scenario;
        QCOMPARE(describeModelAndCluster(pinned), "gpt2 on 4 a100-80gb");
        QCOMPARE(pinned.workload.sequence, 128);
        QVERIFY(!input.attachments.baseline);
        VERIFY_CONTAINS(input.warnings.at(0).c_str(), "pins[0].nmae: unknown key");
        const FigureStyle style = styleOf(input.attachments.flagsOf("memory"));
        QVERIFY(style.dpi == 300 && style.isTransparent);
        QVERIFY(input.attachments.flagsOf("timeline").empty());
    }

    void mistakesNameTheirPlace()
    {
        std::string pins = R"({"strategy": {}})";
        for (int more = 0; more < 6; ++more)
            pins += R"(, {"strategy": {}})";
        VERIFY_CONTAINS(errorWith("\"pins\": [" + pins + "]"),
                        "input: pins: the list has 7 entries. Give from 0 to 6.");
        VERIFY_CONTAINS(errorWith(R"("pins": 3)"), "input: pins: 3 is not a list");
        VERIFY_CONTAINS(errorWith(R"("pins": [{"strategy": 3}])"), "pins[0].strategy: 3 is not an object");
        VERIFY_CONTAINS(errorWith(R"("pins": [{"strategy": {"tp": 0}}])"), "pins[0].strategy.tp: 0 is too small");
        VERIFY_CONTAINS(errorWith(R"("figures": {"memory": []})"), "figures.memory: a list is not an object");
        VERIFY_CONTAINS(errorWith(R"("figures": {"memory": {"palette": "pink"}})"),
                        "input: figures.memory: --palette: \"pink\" is not a known value");
    }

    void aStyleGoesThroughItsFlags()
    {
        QVERIFY(flagsOf(FigureStyle()).empty());
        QVERIFY(styleOf({{"--stage", "2"}}) == FigureStyle());
        const FigureFlags flags{
            {"--size", "85x60mm"},       {"--font", "serif"},    {"--font-size", "7.5"},    {"--dpi", "300"},
            {"--palette", "colorblind"}, {"--no-title", "true"}, {"--title", ""},           {"--subtitle", "b"},
            {"--x-title", "c"},          {"--y-title", "d"},     {"--x-range", "-1.5..80"}, {"--y-range", "0.1.."},
            {"--x-scale", "linear"},     {"--y-scale", "log"},   {"--legend", "file"},      {"--transparent", "true"}};
        const FigureStyle style = styleOf(flags);
        QCOMPARE(style.widthInches, 85 / 25.4);
        QVERIFY(style.x == (AxisStyle{"c", -1.5, 80, Spacing::Linear}));
        QVERIFY(style.y == (AxisStyle{"d", 0.1, {}, Spacing::Log}));
        QVERIFY(flagsOf(style) == flags);
        for (const auto& [flag, value] : flags)
            QVERIFY(isStyleFlag(flag));
        QVERIFY(!isStyleFlag("--stage"));
    }

    void sizesHaveUnitsAndPresets()
    {
        QCOMPARE(styleOf({{"--size", "960x480"}}).heightInches, 5.0);
        QVERIFY(!styleOf({{"--size", "3.3in"}}).heightInches);
        const FigureStyle slide = styleOf({{"--size", "Slide"}});
        QVERIFY(slide.heightInches == 7.5 && slide.fontPoints == 16);
        QVERIFY(styleOf(flagsOf(slide)) == slide);
        QCOMPARE(styleOf({{"--size", "slide"}, {"--font-size", "9"}}).fontPoints, 9.0);
    }

    void theLimitsOfSizeCanBeSavedInAnyUnit()
    {
        for (const LengthUnit unit : allOf<LengthUnit>()) {
            FigureStyle style;
            style.widthInches = longestSideInches;
            style.heightInches = shortestSideInches;
            style.unit = unit;
            QCOMPARE(errorOf([&] { styleOf(flagsOf(style)); }), "no error");
            QVERIFY(styleOf(flagsOf(style)).widthInches <= longestSideInches);
        }
    }

    void badFlagsAreRefusedByName()
    {
        for (const auto& bad : {std::pair("--size", "big"),
                                {"--size", ""},
                                {"--size", "10x10"},
                                {"--size", "1x2x3in"},
                                {"--size", "8193x400"},
                                {"--size", "400x"},
                                {"--size", "nanin"},
                                {"--dpi", "5"},
                                {"--font-size", "100"},
                                {"--legend", "left"},
                                {"--x-range", "5"},
                                {"--x-range", "a..b"},
                                {"--y-range", "9..3"},
                                {"--y-range", "0..1e30"},
                                {"--transparent", "perhaps"}}) {
            const QString error = errorOf([&] { styleOf({{bad.first, bad.second}}, "file"); });
            QVERIFY2(error.startsWith(QString("file: %1: ").arg(bad.first)), bad.second);
        }
        VERIFY_CONTAINS(errorOf([] { styleOf({{"--y-scale", "log"}, {"--y-range", "0..9"}}); }),
                        "does not begin above zero");
    }
};

SHARDSCOPE_SUITE(AttachmentsTest)

} // namespace
} // namespace shardscope::test

#include "attachments_test.moc"
