#pragma once

#include "core/engine/breakdown.h"
#include "core/open/input.h"
#include "core/plan/validity.h"

#include <QTemporaryDir>

#include <filesystem>
#include <functional>
#include <random>

namespace shardscope::test {

/// A folder that is removed with the object.
class Scratch {
public:
    std::string path(const std::string& name) const;

    /// Makes the folders on the way. Returns the path.
    std::string write(const std::string& name, std::string_view bytes) const;

private:
    QTemporaryDir m_folder;
};

/// $SHARDSCOPE_REFERENCE_DATA, or ../shared/data beside the checkout.
std::filesystem::path referenceData();
std::string example(const std::string& name);

/// Presets on dp x tp x pp GPUs of dgx-h100, with micro-batches of 1, on a stack whose host takes no time.
Scenario scenarioOf(std::string_view model, int dp, int tp, int pp, int globalBatch, int sequence);

/// One replica on so many H100s with vLLM's stack. Prompts have 1,024 tokens, and answers 128.
Scenario serverOf(std::string_view model, int tp, int concurrency);

/// How many times its usual rounds a random test runs: $SHARDSCOPE_TEST_EFFORT, or 1.
int testEffort();

/// Any setting of the table with any other. The scenario may break a rule.
Scenario randomScenario(std::mt19937& random);

Breakdown barsOf(const Scenario& scenario, int stage = 0);
double bytesOf(const Scenario& scenario, MemoryUse use, int stage = 0);

// Over the first stage's spans of that kind, or of that name.
double trafficOf(const Scenario& scenario, TimeCategory kind);
Duration timeOf(const Scenario& scenario, std::string_view name);

QList<Rule> brokenRules(const Scenario& scenario);

/// What a file with these bytes is read as.
Input inputOf(std::string_view bytes);

/// Of a Hugging Face config with these keys, in which ' stands for ".
Model modelOfConfig(std::string keys);

/// Eight layers each of families that together have every kind of block.
std::span<const Model> modelsOfEveryBlock();

/// A model of four body layers between an embedding and a head, with round figures, profiled on "A100" at tp 1:
///   batch 1: 1, 30, 30, 30, 30, 2 ms, a gap of 6 ms, 3 ms of loading and 12 ms for the optimizer
///   batch 2: twice the layer times; each layer's memory is 1000 MiB and 100 MiB a sample; its weights are 100 MiB
std::string writeProfiles(const Scratch& scratch);

/// A clusterfile.json, whose path it returns.
///   fast: A100 with 80 GB, 200 GB/s inside and 16 between
///   slow: V100 with 15 GB, 5e10 bytes/s inside and 4e8 between
std::string writeClusterfile(const Scratch& scratch);

/// MAD-Max's three files for a small DLRM, with round figures.
///   model: 2 + 2 layers of 1000 x 1000 in fp32; 16 tables of 1e6 x 100 at 2 bytes, pooling 10
///   system: 2 nodes of 4; 1e12 FLOP/s, 1e11 bytes/s of memory, 1e10 inside and 1e9 across, blended to 5.5e9
///   task: tables sharded over 8, the MLP under fsdp, 1000 samples on each device
struct MadMaxTexts {
    MadMaxTexts();

    QString model;
    QString system;
    QString task;

    /// Returns the three paths in that order.
    std::vector<std::string> write(const Scratch& scratch) const;
};

/// What `action` throws as an InputError, or "no error".
QString errorOf(const std::function<void()>& action);

bool isNear(double actual, double expected, double relative);

} // namespace shardscope::test

/// In place of QTRY_VERIFY, whose five seconds are too few under a sanitizer, and which narrows a number in Qt 6.8.
#define VERIFY_SOON(condition) QVERIFY2(QTest::qWaitFor([&] { return condition; }, 120000), #condition)

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString& searched = (text);                                                                              \
        QVERIFY2(searched.contains(part), qPrintable(searched));                                                       \
    } while (false)

#define VERIFY_NEAR(actual, expected, relative)                                                                        \
    QVERIFY2(                                                                                                          \
        shardscope::test::isNear(actual, expected, relative),                                                          \
        qPrintable(QStringLiteral("%1 is not near %2").arg(actual, 0, 'g', 12).arg(1.0 * (expected), 0, 'g', 12)))
