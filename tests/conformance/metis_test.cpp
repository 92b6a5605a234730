#include "core/base/text.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/open/synthesis.h"
#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/search/search.h"
#include "core/syntax/text_file.h"
#include "tests/support/reference_rows.h"
#include "tests/support/suite.h"

#include <QTest>

#include <fmt/format.h>

#include <cmath>

namespace shardscope::test {
namespace {

std::string metisPathOf(const std::string& name)
{
    return (referenceData() / "metis" / name).string();
}

Scenario scenarioFor(const std::string& profiles, const std::string& hostfile)
{
    Scenario scenario;
    scenario.model = std::get<Model>(readInput(metisPathOf(profiles)).contents);
    const std::vector files{metisPathOf("clusters/" + hostfile), metisPathOf("clusters/clusterfile.json")};
    scenario.cluster = std::get<ListedCluster>(readInputs(files).front().contents).cluster;
    scenario.stack = stackPreset(defaultStackName);
    scenario.workload = {.globalBatch = 128, .sequence = 1024};
    return scenario;
}

std::vector<int> countsIn(std::string text)
{
    std::ranges::replace(text, ' ', ',');
    return parseCounts(text, 0).value_or(std::vector<int>());
}

std::vector<int> layersIn(const Row& row)
{
    std::vector<int> layers = countsIn(row.at("layer_bounds"));
    std::adjacent_difference(layers.begin(), layers.end(), layers.begin());
    layers.erase(layers.begin());
    return layers;
}

/// Metis lists shares for its mixed stage only.
Strategy planIn(const Row& row, const Scenario& scenario)
{
    Strategy plan;
    plan.microBatch = scenario.workload.globalBatch / std::stoi(row.at("microbatches"));
    plan.layersPerStage = layersIn(row);
    std::string order = row.at("type_order");
    std::ranges::replace(order, ' ', ',');
    plan.groupOrder = parseGroupOrder(scenario.cluster, order, {});
    std::vector<StageShape> stages = parseStages(row.at("dp_x_tp"), {}, {});
    const int boundary = scenario.cluster.groups.front().devices;
    int rank = 0;
    for (StageShape& stage : stages) {
        const int first = std::exchange(rank, rank + stage.dp * stage.tp);
        for (const int samples :
             first < boundary && boundary < rank ? countsIn(row.at("sample_split")) : std::vector<int>())
            append(stage.shares, {1, samples});
    }
    setStages(plan, stages);
    return plan;
}

/// With the mean rank for equal values.
std::vector<double> ranksOf(const std::vector<double>& values)
{
    std::vector<double> ranks;
    ranks.reserve(values.size());
    for (const double value : values)
        ranks.push_back(
            static_cast<double>(std::ranges::count_if(values, [value](double other) { return other < value; })) +
            static_cast<double>(std::ranges::count(values, value) - 1) / 2);
    return ranks;
}

double rankCorrelation(const std::vector<double>& one, const std::vector<double>& other)
{
    const std::vector<double> x = ranksOf(one);
    const std::vector<double> y = ranksOf(other);
    const double mean = static_cast<double>(x.size() - 1) / 2;
    const auto product = [mean](const std::vector<double>& a, const std::vector<double>& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) - static_cast<double>(a.size()) * mean * mean;
    };
    return product(x, y) / std::sqrt(product(x, x) * product(y, y));
}

class MetisTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void uniformPlansAgreeWithItsCosts()
    {
        std::vector<double> ours;
        std::vector<double> theirs;
        std::vector<double> errors;
        for (const Row& row : rowsOf("metis/reference_homogeneous.csv")) {
            if (row.at("valid") != "1")
                continue;
            Scenario scenario = scenarioFor(row.at("profiles"), row.at("hostfile"));
            scenario.strategy = {.dp = std::stoi(row.at("dp")),
                                 .tp = std::stoi(row.at("tp")),
                                 .pp = std::stoi(row.at("pp")),
                                 .microBatch = std::stoi(row.at("mbs")),
                                 .layersPerStage = layersIn(row)};
            ours.push_back(toMilliseconds(simulateStep(scenario, Detail::TotalsOnly).stepTime()));
            theirs.push_back(numberIn(row, "cost_ms_true_inter_bw"));
            errors.push_back(std::abs(ours.back() / theirs.back() - 1));
        }
        std::ranges::sort(errors);
        qInfo("%zu plans: median %.2f%%, worst %.2f%%, rank correlation %.4f", errors.size(),
              100 * errors[errors.size() / 2], 100 * errors.back(), rankCorrelation(ours, theirs));
        QCOMPARE_GE(errors.size(), 80U);
        QCOMPARE_LE(errors[errors.size() / 2], 0.10);
        QCOMPARE_GE(rankCorrelation(ours, theirs), 0.95);
    }

    /// Also with only what Metis has: 1F1B, no savers, tp up to 4.
    void noneOfItsPlansBeatsOurs()
    {
        std::map<std::pair<std::string, std::string>, std::vector<Row>> cases;
        for (const Row& row : rowsOf("metis/reference_heterogeneous.csv")) {
            if (row.at("flag") == "ok")
                cases[{row.at("profiles"), row.at("hostfile")}].push_back(row);
        }
        QCOMPARE(cases.size(), 5U);
        SearchSpace plain;
        plain.allowed[SettingId::Schedule] = Allowed::oneOf(Schedule::OneForwardOneBackward);
        plain.allowed[SettingId::Tp] = Allowed({{1, 4}});
        for (const SettingId dimension :
             {SettingId::Zero, SettingId::Recompute, SettingId::ActivationBits, SettingId::Offload})
            plain.allowed[dimension] = Allowed::oneOf(0);

        for (const auto& [files, rows] : cases) {
            Scenario scenario = scenarioFor(files.first, files.second);
            // With room for all, the plans that do not fit its GPUs are a test too.
            for (const bool isRoomy : {false, true}) {
                for (NodeGroup& group : scenario.cluster.groups)
                    group.device.memoryBytes *= isRoomy ? 100 : 1;
                compareBests(scenario, rows, {SearchSpace(), plain},
                             fmt::format("{} on {}{}", files.first, files.second, isRoomy ? ", roomy" : ""));
            }
        }
    }

    void doublingGivesItsGeneratorsTotals()
    {
        const Scratch scratch;
        for (const auto& [set, source, layers] : {std::tuple("synth_fork_L26_B16", "profiles_a100_fork", 26),
                                                  {"synth_upstream_L10_B16", "profiles_a100", 10}}) {
            Warnings warnings;
            const Derivation derivation{.rule = DerivingRule::Doubling, .layers = layers, .maxBatch = 16, .maxTp = 16};
            const Model model =
                synthesise(scenarioFor(source, "a100x8.hostfile"), derivation, "V100=3.5", {}, warnings).model;
            QCOMPARE(writeMetisFolder(model, scratch.path(set), Overwrite::No, warnings), 50);
        }
        const std::vector<Row> rows = rowsOf("metis/reference_synth_totals.csv");
        QCOMPARE(rows.size(), 100U);
        for (const Row& row : rows) {
            const std::string file = scratch.path(fmt::format("{}/DeviceType.{}_tp{}_bs{}.json", row.at("set"),
                                                              row.at("device"), row.at("tp"), row.at("bs")));
            const JsonNode root = JsonNode::parse(readText(file), file);
            for (const auto& [column, value] : row) {
                if (const std::optional<JsonNode> time = root.at("execution_time").find(column))
                    VERIFY_NEAR(time->number(0, 1e9), std::stod(value), 1e-9);
            }
            QCOMPARE(root.at("model").at("parameters").at("total_parameters_bytes").number(0, 1e12),
                     numberIn(row, "total_parameters_bytes"));
            VERIFY_NEAR(std::get<Model>(readInput(file).contents).profiles.front().computeSeconds(),
                        numberIn(row, "sum_layer_compute_ms") / 1e3, 1e-9);
        }
    }

    /// The limits lie just above the figures of docs/profiles.md.
    void trendsPredictItsSamplesBetterThanDoubling()
    {
        const Scenario scenario = scenarioFor("profiles_a100", "a100x8.hostfile");
        const PredictionErrors trend =
            leaveOneOutErrors(scenario.model, DerivingRule::Trend, scenario.cluster.groups.front());
        const PredictionErrors doubling =
            leaveOneOutErrors(scenario.model, DerivingRule::Doubling, scenario.cluster.groups.front());
        QCOMPARE(trend.cells, 9);
        QCOMPARE_LE(trend.meanTime, std::min(0.02, doubling.meanTime));
        QCOMPARE_LE(trend.meanMemory, std::min(0.04, doubling.meanMemory));
    }

    void staleTotalsAreFound()
    {
        // The total is right for tp 1 and batch 1 only.
        QCOMPARE(readInput(metisPathOf("profiles_a100")).warnings.size(), 8U);
        QCOMPARE(readInput(metisPathOf("synth_upstream_L10_B16")).warnings, Warnings());
        const QString odd =
            QString::fromStdString(joined(readInput(metisPathOf("odd/example_32_layers.json")).warnings, " "));
        for (const char* key :
             {"total_time_ms: is stale", "total_parameters_bytes: is stale", "total_memory: is stale"})
            VERIFY_CONTAINS(odd, key);
    }

private:
    static void compareBests(Scenario scenario, const std::vector<Row>& rows, const std::vector<SearchSpace>& spaces,
                             const std::string& name)
    {
        int fitting = 0;
        double theirs = std::numeric_limits<double>::infinity();
        for (const Row& row : rows) {
            scenario.strategy = planIn(row, scenario);
            const Result result = simulateStep(scenario, Detail::TotalsOnly);
            fitting += result.fits() ? 1 : 0;
            theirs = result.fits() ? std::min(theirs, toSeconds(result.stepTime())) : theirs;
        }
        std::string report =
            fmt::format("{}: {} of {} fit, the best in {:.0f} ms; ours", name, fitting, rows.size(), 1e3 * theirs);
        for (const SearchSpace& space : spaces) {
            const std::vector<Run> runs = search(scenario, space).table.runs;
            const Rows best = bestFirst(runs, Objective::Latency, 1);
            const double ours =
                best.empty() ? std::numeric_limits<double>::infinity() : runs[best.front()].stepSeconds.value_or(0);
            report += fmt::format(" {:.0f}", 1e3 * ours);
            QVERIFY2(ours <= theirs, report.c_str());
        }
        qInfo("%s", report.c_str());
    }
};

SHARDSCOPE_SUITE(MetisTest)

} // namespace
} // namespace shardscope::test

#include "metis_test.moc"
