#include "app/dialogs/derive_dialog.h"
#include "app/panels/scenario_panel.h"
#include "core/syntax/text_file.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/profile_browser.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QTableWidget>
#include <QTest>

namespace shardscope::test {
namespace {

class ProfilesWindowTest : public WindowFixture {
    Q_OBJECT

    QString summary() { return find<QLabel>("profiles", "profilesSummary")->text(); }

    void openMixedCluster()
    {
        writeClusterfile(scratch());
        drop(scratch().write("hostfile", "fast slots=4\nslow slots=4\n"));
    }

private Q_SLOTS:
    void aFolderShowsItsCellsAndWarnings()
    {
        const std::string folder = writeProfiles(scratch());
        const QString text = QString::fromStdString(readText(folder + "/DeviceType.A100_tp1_bs2.json"));
        scratch().write("profiles/DeviceType.A100_tp2_bs2.json",
                        QString(text)
                            .replace("{\"layer_mem", "{\"total_memory\": 1, \"layer_mem")
                            .replace("\"model\":", "\"synthetic\": true, \"model\":")
                            .toStdString());
        drop(folder);
        QVERIFY(find<QTableWidget>("profiles")->isVisible());
        VERIFY_CONTAINS(message("notice"), "hidden size of 4096");
        QCOMPARE(summary(), "The plan's model, toy, is priced from these. Cells: 2 measured, 1 derived, 1 missing.");
        VERIFY_CONTAINS(find<QListWidget>("profiles")->item(0)->text(),
                        "DeviceType.A100_tp2_bs2.json: execution_memory.total_memory: is stale");

        const ProfileFigure& figure = find<ProfileView>("profiles")->figure();
        QVERIFY(!figure.isSynthetic());
        find<QTableWidget>("profiles")->setCurrentCell(1, 1);
        QVERIFY(figure.isSynthetic());
        press(Qt::Key_Z);
        QVERIFY(figure.isEmpty() && !find<QListWidget>("profiles")->isVisible());
    }

    void whatAClusterLacksIsDerivedAndUsed()
    {
        openMixedCluster();
        drop(writeProfiles(scratch()));
        VERIFY_CONTAINS(summary(), "2 measured, 0 derived, 2 missing");
        press(Qt::Key_1);
        VERIFY_CONTAINS(message("verdict"), "derive its profiles");
        press(Qt::Key_6);

        QStringList shown;
        whenOpen<DeriveDialog>([&](DeriveDialog& dialog) {
            auto* devices = dialog.findChild<QLineEdit*>("devices");
            shown << devices->text();
            dialog.findChild<QSpinBox*>("max_batch")->setValue(4);
            for (const char* typed : {"V100=x", "V100=3"}) {
                devices->setText(typed);
                std::ignore = QTest::qWaitFor([&] { return !dialog.isBusy(); });
                shown << dialog.findChild<QLabel*>("deriveSummary")->text();
            }
            answerFileDialog(scratch().path({}));
            dialog.findChild<QPushButton*>("write")->click();
            dialog.findChild<QPushButton*>("use")->click();
        });
        click(find<QPushButton>("profiles", "derive"));
        QCOMPARE(shown.at(0), "V100");
        VERIFY_CONTAINS(shown.at(1), "is not a device and a factor");
        VERIFY_CONTAINS(shown.at(2), "2 measured, 4 derived, 0 missing");
        QCOMPARE(std::get<Model>(readInput(scratch().path({})).contents).profiles.size(), 6U);
        press(Qt::Key_1);
        VERIFY_CONTAINS(message("verdict"), "4 of the 6 layer profiles are synthetic");
        QVERIFY(find<MemoryView>("overview")->figure().isSynthetic());
    }

    void groupsAreAddedAndStagesTyped()
    {
        unfoldSettings();
        whenOpen<PartDialog>([](PartDialog& dialog) {
            // A tier has a box of the same name, in which 0 stands for a node.
            const auto setGpus = [&](int gpus) {
                for (QSpinBox* box : dialog.findChildren<QSpinBox*>("devices")) {
                    if (box->specialValueText().isEmpty())
                        box->setValue(gpus);
                }
            };
            setGpus(16);
            for (QAction* action : dialog.findChild<QPushButton*>("addGroup")->menu()->actions()) {
                if (action->text() == "a100-80gb" || action->text() == "t4-16gb")
                    action->trigger();
            }
            dialog.findChild<QPushButton*>("removeGroup")->click();
            setGpus(48);
            dialog.accept();
        });
        window().panel().editPart(ScenarioPart::Cluster);
        QCOMPARE(describeModelAndCluster(scenario()), "llama-3.1-70b on 16 h100-80gb and 48 a100-80gb");

        type(window().findChild<QLineEdit*>("stages"), "4x8 4x8:2@1+2@3");
        type(window().findChild<QLineEdit*>("device_order"), "A100,H100");
        settle();
        const Result result = simulateStep(scenario());
        QCOMPARE(result.nameOf(result.devices.back()), "1b: h100-80gb");
        QCOMPARE(headline("stepTime").toStdString(), formatDuration(result.stepTime()));
        Q_EMIT find<TimelineView>("overview")->deviceChosen(2);
        QCOMPARE(find<BreakdownView>("overview")->figure().device(), 2);

        type(window().findChild<QLineEdit*>("stages"), "4y8");
        VERIFY_CONTAINS(message("notice"), "is not a list of stages");
        QCOMPARE(degrees(), "stages 4x8 4x8:2@1+2@3");
    }

    void theSearchTellsItsGain()
    {
        drop(example("llama-2-7b-a100-profiles"));
        Scenario mixed = scenario();
        mixed.cluster.groups.push_back(mixed.cluster.groups.front());
        mixed.cluster.groups[0].devices = 8;
        mixed.cluster.groups[1].devices = 4;
        mixed.cluster.groups[1].device.memoryBytes = 12 * bytesPerGiB;
        window().document().edit(mixed, {});
        window().showTab(Tab::Search);
        settle();
        VERIFY_CONTAINS(find<QLabel>("search", "searchSummary")->text(), "as fast as the best uniform plan");
    }
};

SHARDSCOPE_SUITE(ProfilesWindowTest)

} // namespace
} // namespace shardscope::test

#include "profiles_tab_test.moc"
