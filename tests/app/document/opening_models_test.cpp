#include "core/presets/presets.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QCompleter>
#include <QInputDialog>
#include <QLineEdit>
#include <QPushButton>
#include <QTest>

namespace shardscope::test {
namespace {

class OpeningModelsTest : public WindowFixture {
    Q_OBJECT

private Q_SLOTS:
    void aModelGetsAStrategyThatSuitsIt()
    {
        Scenario inherited = scenario();
        drop(scratch().write("moe.json", R"({"model_type": "qwen3_moe", "num_hidden_layers": 48, "head_dim": 128})"));
        inherited.model = scenario().model;
        const Result chosen = simulateStep(scenario());
        QVERIFY(chosen.fits());
        QVERIFY(scenario().strategy.ep > 1);
        QVERIFY(chosen.mfu() > 3 * simulateStep(inherited).mfu());
        QCOMPARE(scenario().cluster, inherited.cluster);
        QCOMPARE(scenario().workload, inherited.workload);
        VERIFY_CONTAINS(message("notice"), "the strategy is now");
        press(Qt::Key_Z);
        QCOMPARE(scenario(), exampleScenario());
    }

    void theChooserFiltersAsOneTypes()
    {
        auto* models = window().findChild<QComboBox*>("model");
        models->lineEdit()->selectAll();
        QTest::keyClicks(models, "OSS");
        QCOMPARE(models->completer()->completionCount(), 2);
        QAbstractItemView* list = models->completer()->popup();
        QTest::keyClick(list, Qt::Key_Down);
        QTest::keyClick(list, Qt::Key_Return);
        QCOMPARE(scenario().model.name, "gpt-oss-20b");

        type(models, "no such model");
        QCOMPARE(models->currentText(), "gpt-oss-20b");
    }

    void anUnknownFamilyCanBeReadAsAnother()
    {
        drop(scratch().write("new.json", R"({"model_type": "novel", "num_hidden_layers": 4})"));
        VERIFY_CONTAINS(message("notice"), "the \"novel\" family is not known");
        QCOMPARE(scenario(), exampleScenario());
        click(find<QPushButton>("notice"));
        auto* question = window().findChild<QInputDialog*>();
        QCOMPARE(question->textValue(), "llama");
        question->setTextValue("mistral");
        question->accept();
        VERIFY_SOON(scenario().model.name == "new");
        QCOMPARE(findBlock<Attention>(scenario().model)->kvHeads, 8);
        VERIFY_CONTAINS(message("notice"), "is read as mistral");
    }
};

SHARDSCOPE_SUITE(OpeningModelsTest)

} // namespace
} // namespace shardscope::test

#include "opening_models_test.moc"
