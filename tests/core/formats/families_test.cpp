#include "core/formats/huggingface/families.h"
#include "core/syntax/expression.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <nlohmann/json.hpp>

namespace shardscope::test {
namespace {

std::string valueOf(const std::string& formula)
{
    const JsonNode keys = JsonNode::parse(R"({"a": 7, "no": null, "list": [1, "x"], "by": {"05": {"k": "2"}}})", "c");
    const auto lookup = [&](const std::string& name) { return keys.find(name).value_or(JsonNode::of({}, "c", name)); };
    return Expression(JsonNode::of(formula, "row")).evaluate(lookup).written();
}

class FamiliesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cleanup() { qunsetenv("SHARDSCOPE_PROFILES"); }

    /// The values are Python's.
    void formulasMeanWhatTheyDoInPython()
    {
        for (const auto& [formula, value] :
             std::initializer_list<std::pair<const char*, const char*>>{{"1 + 2 * a - 3", "12"},
                                                                        {"a // 2 + a % 4", "6"},
                                                                        {"-a // 2", "-4"},
                                                                        {"a / 2", "3.5"},
                                                                        {"ceil(a / 2) * int(2.9)", "8"},
                                                                        {"no or a", "7"},
                                                                        {"no and no[3]", "null"},
                                                                        {"not a > 7 and a >= 7", "true"},
                                                                        {"1 if no else 2 if a else 3", "2"},
                                                                        {"'x' in list and 2 not in list", "true"},
                                                                        {"'M*E'[1]", "\"*\""},
                                                                        {"by[5].k * len(list)", "4"},
                                                                        {"by[4].k or min(a, 1e-1)", "0.1"}})
            QCOMPARE(valueOf(formula), value);
    }

    void aBadFormulaOrValueIsNamed()
    {
        for (const auto& one : std::initializer_list<std::pair<const char*, const char*>>{
                 {"a +", "row: the formula needs a value at its end"},
                 {"(a", "needs )"},
                 {"a a", "an operator before \"a\""},
                 {"sqrt(a)", "sqrt is not a function"},
                 {"no * 2", "c: no: the key is missing"},
                 {"3 // (a - 7)", "c: a: 0 is too small"},
                 {"evenly(a, 2)", "2 does not divide"},
                 {"list[2]", "c: list: the list has only 2"}})
            VERIFY_CONTAINS(errorOf([&] { valueOf(one.first); }), one.second);
    }

    /// The engine counts what it lowers, and the blocks count what they describe.
    void everyFamilyIsSimulatedWhole()
    {
        const std::vector<std::string> names = familyNames();
        QVERIFY(names.size() > 110);
        for (const std::string& name : names) {
            // It has no default for the sizes of its layers.
            if (name == "nemotron_nas")
                continue;
            Scenario scenario = scenarioOf("gpt2", 1, 1, 1, 1, 16);
            scenario.stack.vocabularyMultiple = 1;
            scenario.model = modelOfConfig("'model_type':'" + name + "'");
            QVERIFY2(simulateStep(scenario).stages[0].deviceParameters == parameterCount(scenario.model), name.c_str());
        }
    }

    void aUsersFolderAddsAFamily()
    {
        const Scratch folder;
        qputenv("SHARDSCOPE_PROFILES", folder.path({}).c_str());
        folder.write("families/mine.yaml",
                     "my-model:\n"
                     "  like: llama\n"
                     "  defaults: {widening: 2}\n"
                     "  blocks:\n"
                     "    feed_forward: {inner: hidden_size * widening * (layer + 1), gated: false}\n"
                     "loop: {like: loop}\n"
                     "typo: {like: llama, blocks: {attention: {heads: num_heads}}}\n"
                     "stray: {like: llama, blocks: {more: {block: vectors, values: 1}}}\n");
        const Model model =
            modelOfConfig("'model_type':'my-model','hidden_size':64,'num_hidden_layers':2,'vocab_size':10");
        QCOMPARE(parameterCount(model), 2 * (4 * 64 * 64 + 2 * 64) + 2 * 64 * (128 + 256) + 2 * 10 * 64 + 64);
        VERIFY_CONTAINS(errorOf([] { modelOfConfig("'model_type':'loop'"); }), "like itself");
        VERIFY_CONTAINS(errorOf([] { modelOfConfig("'model_type':'typo'"); }),
                        "mine.yaml: typo.blocks.attention.heads: \"num_heads\" is not defined");
        VERIFY_CONTAINS(errorOf([] { modelOfConfig("'model_type':'stray'"); }), "the block has no place");
    }

    void aPatternOrdersTheKindsOfOurOwnFiles()
    {
        const auto read = [](const std::string& pattern) {
            return modelOfConfig(
                "'format':'shardscope-model','format_version':1,'name':'m','hidden':8,'kinds':{"
                "'a':[{'block':'feed_forward','inner':1}],'b':[{'block':'feed_forward','inner':2}]},'layers':'" +
                pattern + "'");
        };
        QCOMPARE(read("aab a").layers,
                 (std::vector<LayerGroup>{{2, {FeedForward{1}}}, {1, {FeedForward{2}}}, {1, {FeedForward{1}}}}));
        VERIFY_CONTAINS(errorOf([&] { read("abc"); }), "layers: layer 2 is of none of the kinds");
    }
};

SHARDSCOPE_SUITE(FamiliesTest)

} // namespace
} // namespace shardscope::test

#include "families_test.moc"
