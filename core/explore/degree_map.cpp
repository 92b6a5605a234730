#include "core/explore/degree_map.h"

#include "core/base/ranges.h"
#include "core/plan/validity.h"
#include "core/syntax/csv.h"

#include <fmt/format.h>

#include <bit>
#include <set>

namespace shardscope {

namespace {

std::vector<int> axisOf(std::span<const Run> runs, int Run::* degree, int gpus)
{
    std::set<int> values{1};
    for (const Run& run : runs)
        values.insert(run.*degree);
    const auto beyond = static_cast<int>(std::bit_ceil(static_cast<unsigned>(*values.rbegin()) + 1));
    for (int power = 2; power <= beyond && gpus % power == 0; power *= 2)
        values.insert(power);
    return {values.begin(), values.end()};
}

bool isBetterInCell(const Run& one, const Run& other)
{
    if (one.overflows() != other.overflows())
        return other.overflows();
    return one.overflows() ? one.peakMemoryBytes < other.peakMemoryBytes : one.samplesPerS > other.samplesPerS;
}

std::string ruleAgainst(Scenario& scenario, const DegreeCell& cell)
{
    if (cell.dp == 0)
        return fmt::format("tp × pp does not divide the {} GPUs", deviceCount(scenario.cluster));
    Strategy& strategy = scenario.strategy;
    strategy.dp = cell.dp;
    strategy.tp = cell.tp;
    strategy.pp = cell.pp;
    const std::vector<Violation> broken = violations(scenario);
    return broken.empty() ? "it is not tried with these settings" : broken.front().cause;
}

} // namespace

const DegreeCell* DegreeMap::find(int tp, int pp) const
{
    return firstWhere(cells, [&](const DegreeCell& cell) { return cell.tp == tp && cell.pp == pp; });
}

DegreeMap degreeMapOf(const Scenario& scenario, const RunTable& grid)
{
    const std::vector<Run> runs = filtered(grid.runs, [&](const Run& run) {
        return !run.failed() && !run.hasPerStageDegrees() &&
               (!run.serves() || run.details->concurrency == scenario.workload.serving.concurrency);
    });
    const int gpus = (deviceCount(scenario.cluster) - scenario.strategy.prefill.gpus) / scenario.strategy.cp;
    DegreeMap map{.tps = axisOf(runs, &Run::tp, gpus), .pps = axisOf(runs, &Run::pp, gpus), .cells = {}};

    Scenario plainest = scenario;
    plainest.strategy.microBatch = plainest.strategy.ep = 1;
    plainest.strategy.layersPerStage.clear();
    plainest.strategy.passOrder.clear();
    plainest.strategy.stages.clear();
    for (const int tp : map.tps) {
        for (const int pp : map.pps) {
            const bool divides = gpus % tp == 0 && gpus / tp % pp == 0;
            DegreeCell& cell = map.cells.emplace_back(DegreeCell{divides ? gpus / tp / pp : 0, tp, pp});
            for (const Run& run : runs) {
                if (run.tp == tp && run.pp == pp && (!cell.run || isBetterInCell(run, *cell.run)))
                    cell.run = run;
            }
            if (!cell.run)
                cell.rule = ruleAgainst(plainest, cell);
            else if (cell.fits())
                map.bestSamplesPerS = std::max(map.bestSamplesPerS, cell.run->samplesPerS.value_or(0));
        }
    }
    return map;
}

void writeDegreeMapCsv(std::ostream& out, const DegreeMap& map)
{
    CsvWriter csv(out);
    csv.header({"dp", "tp", "pp", "status", "micro_batch", "ep", "samples_per_s", "peak_memory_bytes", "rule"});
    for (const DegreeCell& cell : filtered(map.cells, [](const DegreeCell& one) { return one.dp > 0; })) {
        csv.number(cell.dp).number(cell.tp).number(cell.pp).text(cell.fits() ? "fits"
                                                                 : cell.run  ? "too-large"
                                                                             : "not-valid");
        if (const std::optional<Run>& run = cell.run)
            csv.number(run->microBatch())
                .number(run->details ? run->details->options->ep : 1)
                .number(run->samplesPerS)
                .number(run->peakMemoryBytes);
        else
            csv.number({}).number({}).number({}).number({});
        csv.text(cell.rule).endRow();
    }
}

} // namespace shardscope
