#include "core/runs/payoff.h"
#include "tests/support/reference_rows.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTest>

namespace shardscope::test {
namespace {

bool isGpt(const Row& row)
{
    return row.at("dir").starts_with("GPT");
}

class PapayaTest : public QObject {
    Q_OBJECT

    static std::vector<SeriesSet> setsOf(std::optional<double> plannedBytes = {})
    {
        static const std::shared_ptr<const RunTable> table = runsOf({(referenceData() / "papaya").string()});
        return seriesOf(table->runs, allRows(table->runs), {}, plannedBytes);
    }

    /// The one series that a reference row is about.
    static std::pair<const SeriesSet*, const BatchSeries*> find(const std::vector<SeriesSet>& sets, const Row& row)
    {
        const std::map<std::string, std::string> methods{
            {"ckpt", "checkpoint"},           {"L1", "quantize"},
            {"L4bit-swap", "quantize+swap"},  {"L1_ckpt", "checkpoint+quantize"},
            {"swap_ckpt", "checkpoint+swap"}, {"ckpt_swap", "checkpoint+swap"},
            {"swap-ckpt", "checkpoint+swap"}, {"cpu-off", "checkpoint+swap"}};
        const std::string method = methods.contains(row.at("method")) ? methods.at(row.at("method")) : row.at("method");
        const QString machine = QString::fromStdString(row.at("dir"))
                                    .section('/', -1)
                                    .remove(QRegularExpression("^[0-9]+"))
                                    .replace('_', ' ');
        std::vector<std::pair<const SeriesSet*, const BatchSeries*>> found;
        for (const SeriesSet& set : sets) {
            if (set.model != row.at("network") || set.platform.cluster != machine.toStdString() ||
                (!row.at("fp16").empty() && set.platform.precision.find(row.at("fp16")) == std::string::npos))
                continue;
            for (const BatchSeries& series : set.series) {
                if (series.name == method && series.gpus == std::stoi(row.at("gpus")))
                    found.emplace_back(&set, &series);
            }
        }
        if (found.size() != 1)
            throw std::runtime_error(std::to_string(found.size()) + " series for " + row.at("dir") + ' ' +
                                     row.at("network") + ' ' + method);
        return found.front();
    }

private Q_SLOTS:
    void theChartOfGpuCounts()
    {
        const std::map<std::string, std::string> networks{
            {"bert", "bert-large-cased"}, {"swin", "swin_large"}, {"GPT", "transformer_lm_gpt3_small"}};
        const std::vector<SeriesSet> sets = setsOf();
        const std::vector<Row> rows = rowsOf("papaya/reference.csv");
        QCOMPARE(rows.size(), 27U);
        for (Row row : rows) {
            row.insert({{"network", networks.at(row.at("model"))},
                        {"dir", row.at("hardware")},
                        {"fp16", row.at("model") == "swin" ? "O1" : ""}});
            QCOMPARE(find(sets, row).second->bestSamplesPerS(), numberIn(row, "max_ips"));
        }
    }

    void everySeriesMaximum()
    {
        const std::vector<SeriesSet> sets = setsOf();
        const std::vector<Row> rows = rowsOf("papaya/reference_max_throughput.csv");
        QCOMPARE(rows.size(), 75U);
        for (const Row& row : rows) {
            const BatchSeries& series = *find(sets, row).second;
            QCOMPARE(series.bestSamplesPerS(), numberIn(row, "max_ips"));
            QCOMPARE(series.highestSamplesPerS, numberIn(row, "max_ips_any_row"));
            QCOMPARE(series.timedRuns, numberIn(row, "rows"));
            QCOMPARE(series.largestTimedBatch() * (isGpt(row) ? series.gpus : 1), numberIn(row, "largest_batch"));
        }
    }

    /// Ours are for one GPU's batch and memory and for the real step, so some on several GPUs differ by their count.
    void fitsAndScores()
    {
        const std::vector<SeriesSet> inMebibytes = setsOf();
        const std::vector<SeriesSet> inBytes = setsOf(12.8e9);
        const std::vector<Row> rows = rowsOf("papaya/reference_fits.csv");
        QCOMPARE(rows.size(), 51U);
        for (const Row& row : rows) {
            const double unit = row.at("mem_unit") == "MiB" ? bytesPerMiB : 1;
            const auto [set, series] = find(unit == 1 ? inBytes : inMebibytes, row);
            const auto gpus = static_cast<double>(series->gpus);
            const bool timesOneGpusBatch = !isGpt(row);
            const LineFit memory = series->memory.value_or(LineFit());
            const LineFit time = series->time.value_or(LineFit());
            const Payoff payoff = payoffOf(*set, *series);
            const auto figures = std::to_array<std::pair<const char*, double>>({
                {"alpha", memory.slope / unit},
                {"beta", memory.intercept / unit * (isGpt(row) ? gpus : 1)},
                {"gamma", time.slope / gpus},
                {"delta", time.intercept / (timesOneGpusBatch ? gpus : 1)},
                {"mem_r2", memory.rSquared},
                {"time_r2", time.rSquared},
                {"papaya_point", payoff.pointBytesPerS.value_or(0) / unit},
                {"papaya_score", payoff.scoreBytesPerS.value_or(0) / unit},
                {"score_over_point", payoff.scoreOverPoint().value_or(0)},
                {"measured_max_ratio",
                 std::apply([](const auto* whole, const auto* own) { return payoffOf(*whole, *own); },
                            find(inMebibytes, row))
                     .gain.value_or(0)},
            });
            for (const auto& [column, ours] : figures) {
                if (!row.at(column).empty() && !isNear(ours, numberIn(row, column), 1e-3))
                    QFAIL(qPrintable(QString::fromStdString(row.at("dir") + ' ' + row.at("network") + ' ' +
                                                            row.at("method") + ' ' + column + ' ' + row.at(column) +
                                                            " is not " + std::to_string(ours))));
            }
        }
    }
};

SHARDSCOPE_SUITE(PapayaTest)

} // namespace
} // namespace shardscope::test

#include "papaya_test.moc"
