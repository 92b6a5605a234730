#include "core/base/text.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

/// The smaller profile of writeProfiles, with pairs of texts replaced.
Input editedProfile(std::initializer_list<std::pair<const char*, const char*>> edits)
{
    const Scratch scratch;
    const std::string file = writeProfiles(scratch) + "/DeviceType.A100_tp1_bs1.json";
    QString text = QString::fromStdString(readText(file));
    for (const auto& [before, after] : edits)
        text.replace(before, after);
    writeAtomically(file, text.toStdString());
    return readInput(file);
}

QString warningsOf(const Input& input)
{
    return QString::fromStdString(joined(input.warnings, "\n"));
}

Cluster clusterFrom(std::string_view hostfile)
{
    const Scratch scratch;
    const std::vector files{writeClusterfile(scratch), scratch.write("hosts", hostfile)};
    return std::get<ListedCluster>(readInputs(files).front().contents).cluster;
}

class MetisFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void keysMayLackTheirUnit()
    {
        const Input bare = editedProfile({{"_ms\"", "\""}, {"_mb\"", "\""}, {"_bytes\"", "\""}});
        QCOMPARE(std::get<Model>(bare.contents), std::get<Model>(editedProfile({}).contents));
        QCOMPARE(bare.warnings, Warnings());
    }

    void staleTotalsAreWarnedOf()
    {
        const char* list = "\"layer_memory_total_mb";
        QCOMPARE(warningsOf(editedProfile({{list, "\"total_memory\": 6600, \"layer_memory_total_mb"}})), "");
        VERIFY_CONTAINS(warningsOf(editedProfile({{list, "\"total_memory\": 5000, \"layer_memory_total_mb"}})),
                        "total_memory: is stale: it says 5000, but its parts add up to 6600");
        VERIFY_CONTAINS(warningsOf(editedProfile({{list, "\"total_memory_mb\": 5000, \"layer_memory_total_mb"}})),
                        "total_memory_mb: is stale");
        VERIFY_CONTAINS(
            warningsOf(editedProfile({{"\"optimizer_time_ms", "\"total_time_ms\": 99, \"optimizer_time_ms"}})),
            "add up to 144");
    }

    void listsOfTheWrongLengthAreWarnedOf()
    {
        const Input shorter = editedProfile({{"[1, 30, 30, ", "[1, "}});
        VERIFY_CONTAINS(warningsOf(shorter), "layer_compute_total_ms: has 4 values, but model.num_layers is 6");
        QCOMPARE(std::get<Model>(shorter.contents), std::get<Model>(editedProfile({}).contents));
        VERIFY_CONTAINS(warningsOf(editedProfile({{"\"num_layers\": 6", "\"num_layers\": 32"}})),
                        "so 6 layers are read");
        VERIFY_CONTAINS(errorOf([] { editedProfile({{"[1, 30, 30, 30, 30, ", "["}}); }), "has 1 value");
    }

    void aProfileWithoutItsNameIsOnlyReadAlone()
    {
        const Scratch scratch;
        const Input alone = inputOf(readText(writeProfiles(scratch) + "/DeviceType.A100_tp1_bs2.json"));
        VERIFY_CONTAINS(warningsOf(alone), "Rename it like DeviceType");
        QCOMPARE(std::get<Model>(alone.contents).profiles.at(0).device, "GPU");
    }

    void writingDeletesNothingAndReplacesOnlyWhenTold()
    {
        const Scratch scratch;
        const std::string folder = writeProfiles(scratch);
        const std::string measured = readText(folder + "/DeviceType.A100_tp1_bs1.json");
        const std::string note = scratch.write("profiles/notes.txt", "mine");
        Model model = std::get<Model>(readInput(folder).contents);
        model.profiles.push_back(model.profiles.back());
        model.profiles.back().batch = 4;
        model.profiles.back().synthetic = true;

        Warnings warnings;
        QCOMPARE(writeMetisFolder(model, folder, Overwrite::No, warnings), 1);
        QVERIFY(std::get<Model>(readInput(folder).contents).profiles.at(2).synthetic);
        model.profiles.push_back(model.profiles.back());
        model.profiles.back().batch = 8;
        VERIFY_CONTAINS(errorOf([&] { writeMetisFolder(model, folder, Overwrite::No, warnings); }),
                        "bs4.json exists already");
        QCOMPARE(std::get<Model>(readInput(folder).contents).profiles.size(), 3U);
        QCOMPARE(writeMetisFolder(model, folder, Overwrite::Yes, warnings), 2);
        QCOMPARE(readText(folder + "/DeviceType.A100_tp1_bs1.json"), measured);
        QCOMPARE(readText(note), "mine");

        model.profiles.back().device = "../up";
        VERIFY_CONTAINS(errorOf([&] { writeMetisFolder(model, folder, Overwrite::Yes, warnings); }),
                        "cannot be part of a file name");
    }

    void hostsBecomeGroups()
    {
        const Cluster cluster =
            clusterFrom("# rack 1\r\nfast slots=16\r\n\r\nslow\t4\r\n fast slots = 16 max_slots=16 # again\r\n\r\n");
        QCOMPARE(cluster.groups.size(), 2U);
        const NodeGroup& fast = cluster.groups[0];
        QCOMPARE(fast.device, devicePreset("a100-80gb"));
        QCOMPARE(fast.devices, 32);
        QCOMPARE(fast.devicesPerNode, 16);
        QCOMPARE(fast.inside().link.bytesPerS, 200e9);
        QCOMPARE(fast.network().link.bytesPerS, 1e9);
        const NodeGroup& slow = cluster.groups[1];
        QCOMPARE(slow.device.name, "v100-15gb");
        QCOMPARE(slow.device.memoryBytes, 15 * bytesPerGiB);
        QCOMPARE(slow.inside().link.bytesPerS, 5e10);
        QCOMPARE(slow.network().link.bytesPerS, 1e8);
    }

    void badHostsAreRefusedByLine()
    {
        VERIFY_CONTAINS(errorOf([] { clusterFrom("fast 8\n\nfast slots=0\n"); }),
                        "line 3: \"fast slots=0\" does not give a node");
        VERIFY_CONTAINS(errorOf([] { clusterFrom("fast 8\nfast\n"); }), "line 2");
        VERIFY_CONTAINS(errorOf([] { clusterFrom("fast 8\nother 8\n"); }), "has no entry \"other\"");
        VERIFY_CONTAINS(
            errorOf(
                [] { inputOf("{\"a\": {\"instance_type\": \"T4\", \"memory\": 15, \"intra_bandwidth\": 500000}}"); }),
            "a.intra_bandwidth: 500000 is too much for GB/s");
    }

    void theTwoHalvesWaitForEachOther()
    {
        const Scratch scratch;
        const std::array halves{readInput(writeClusterfile(scratch)),
                                readInput(scratch.write("elsewhere/hosts", "fast 8\nslow 8\n"))};
        for (const int first : {0, 1}) {
            PartOpener opener;
            Warnings notes;
            QCOMPARE(opener.open(exampleScenario(), {halves[first]}, notes), exampleScenario());
            VERIFY_CONTAINS(QString::fromStdString(notes.at(0)), "is half of a cluster");
            const Scenario opened = opener.open(exampleScenario(), {halves[1 - first]}, notes);
            QCOMPARE(deviceCount(opened.cluster), 16);
            QVERIFY(isValid(opened));
        }
    }
};

SHARDSCOPE_SUITE(MetisFilesTest)

} // namespace
} // namespace shardscope::test

#include "metis_files_test.moc"
