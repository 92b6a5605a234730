#include "tests/bench/bench.h"

#include "core/presets/presets.h"

#include <fmt/format.h>

#include <malloc.h>
#include <sys/resource.h>

namespace shardscope::bench {
namespace {

Scenario scenarioOf(std::string_view model, std::string_view cluster, std::array<int, 3> degrees, int globalBatch,
                    int sequence)
{
    Scenario scenario = exampleScenario();
    scenario.model = modelPreset(model);
    scenario.cluster = clusterPreset(cluster);
    std::tie(scenario.strategy.dp, scenario.strategy.tp, scenario.strategy.pp) = std::tuple_cat(degrees);
    scenario.workload.globalBatch = globalBatch;
    scenario.workload.sequence = sequence;
    fitClusterToStrategy(scenario);
    return scenario;
}

} // namespace

double millisecondsOf(const std::function<void()>& work)
{
    const Stopwatch watch;
    work();
    return watch.milliseconds();
}

double medianOf(std::vector<double> values)
{
    std::ranges::sort(values);
    return values.at(values.size() / 2);
}

double peakResidentMB()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

double allocatedMB()
{
#if __GLIBC_PREREQ(2, 33)
    const struct mallinfo2 heap = mallinfo2();
#else
    const struct mallinfo heap = mallinfo();
#endif
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

void report(std::string_view what, std::string_view figures, std::string_view target)
{
    fmt::print("  {:<44}{:<46}{}{}\n", what, figures, target.empty() ? "" : "target: ", target);
}

void reportTimes(std::string_view what, const std::vector<double>& milliseconds, std::string_view target)
{
    report(what,
           fmt::format("{:.1f} ms median, {:.1f} worst of {}", medianOf(milliseconds), std::ranges::max(milliseconds),
                       milliseconds.size()),
           target);
}

void reportSeries(std::string_view what, const std::function<std::vector<double>()>& round, std::string_view target)
{
    std::array<std::vector<double>, 5> rounds;
    std::vector<double> samples;
    for (std::vector<double>& times : rounds) {
        times = round();
        samples.insert(samples.end(), times.begin(), times.end());
    }
    std::vector<double> medians;
    for (std::size_t index = 0; index < rounds.front().size(); ++index) {
        std::ranges::sort(rounds, {}, [index](const std::vector<double>& times) { return times.at(index); });
        medians.push_back(rounds[rounds.size() / 2][index]);
    }
    reportTimes(what, medians, target);
    reportTimes("  every single timing of those", samples);
}

Scenario gpt3On512()
{
    return scenarioOf("gpt3-175b", "dgx-a100", {8, 8, 8}, 1536, 2048);
}

Scenario llama70On512()
{
    return scenarioOf("llama-3.1-70b", "dgx-h100", {16, 8, 4}, 1024, 8192);
}

Scenario llama405On16384()
{
    return scenarioOf("llama-3.1-405b", "dgx-h100", {128, 8, 16}, 2048, 8192);
}

} // namespace shardscope::bench
