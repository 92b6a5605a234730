#include "core/engine/timeline.h"
#include "core/search/search.h"
#include "tests/bench/bench.h"

#include <fmt/core.h>

#include <cmath>
#include <list>
#include <malloc.h>

namespace shardscope::bench {
namespace {

constexpr int searchRounds = 3;

void reportRate(std::string_view what, const SearchSpace& space, Coverage coverage)
{
    std::vector<double> seconds;
    seconds.reserve(searchRounds);
    SearchOutcome outcome;
    for (int round = 0; round < searchRounds; ++round)
        seconds.push_back(
            millisecondsOf([&] { outcome = search(gpt3On512(), space, {.coverage = coverage, .threads = 1}); }) / 1e3);
    const std::int64_t simulated = std::ssize(outcome.table.runs);
    const auto perSecond = [&](std::int64_t count) {
        return formatGrouped(std::llround(static_cast<double>(count) / medianOf(seconds)));
    };
    report(what, fmt::format("{} simulated in {:.1f} s, of {} valid", formatGrouped(simulated), medianOf(seconds),
                             formatGrouped(simulated + outcome.rejected.tooLarge + outcome.rejected.outdone)));
    report("  simulated a second", perSecond(simulated), "50 times Calculon's");
    report("  of which fit", perSecond(simulated - std::ranges::count_if(outcome.table.runs, &Run::overflows)));
}

struct Cost {
    double milliseconds = 0;
    double megabytes = 0;
};

Cost costOf(const Scenario& scenario)
{
    constexpr int rounds = 15;
    std::vector<double> times;
    times.reserve(rounds);
    // All are kept, so that a small job pays for fresh pages of memory as a large one does.
    std::list<std::pair<Result, Timeline>> kept;
    const double before = allocatedMB();
    for (int round = 0; round < rounds; ++round) {
        times.push_back(millisecondsOf([&] {
            Result result = simulate(scenario);
            Timeline timeline = timelineOf(result);
            kept.emplace_back(std::move(result), std::move(timeline));
        }));
    }
    const double megabytes = (allocatedMB() - before) / rounds;
    kept.clear();
    malloc_trim(0);
    return {medianOf(times), megabytes};
}

void reportGrowth(std::string_view what, const std::function<void(Scenario&)>& grow)
{
    Scenario scenario = llama405On16384();
    const Cost before = costOf(scenario);
    grow(scenario);
    fitClusterToStrategy(scenario);
    const Cost after = costOf(scenario);
    report(what,
           fmt::format("time {:.1f}x ({:.1f} ms), memory {:.1f}x ({:.1f} MB)", after.milliseconds / before.milliseconds,
                       after.milliseconds, after.megabytes / before.megabytes, after.megabytes),
           "10x or less");
}

} // namespace

void searchRate()
{
    reportRate("The whole search", {}, Coverage::Best);
    SearchSpace space;
    space.allowed[Dimension::Cp] = Allowed::only(1);
    space.allowed[Dimension::Schedule] = parseAllowed(Dimension::Schedule, "1f1b,interleaved", {});
    space.allowed[Dimension::Zero] = Allowed({{0, 1}});
    space.allowed[Dimension::ActivationBits] = space.allowed[Dimension::Offload] = Allowed::only(0);
    reportRate("Exhaustive, over Megatron-LM's options", space, Coverage::Exhaustive);
}

void searchThreads()
{
    std::array<std::vector<double>, 2> seconds;
    for (int round = 0; round < searchRounds; ++round) {
        for (const int threads : {1, 2})
            seconds[threads - 1].push_back(
                millisecondsOf([&] { search(llama405On16384(), {}, {.threads = threads}); }) / 1e3);
    }
    const double one = medianOf(seconds[0]);
    const double two = medianOf(seconds[1]);
    report("Two threads against one", fmt::format("{:.2f}x ({:.1f} s against {:.1f} s)", one / two, two, one),
           "1.8x or more");
}

void scaling()
{
    reportGrowth("GPUs", [](Scenario& scenario) {
        scenario.strategy.dp *= 10;
        scenario.workload.globalBatch *= 10;
    });
    reportGrowth("Layers", [](Scenario& scenario) { scenario.model.layers.front().repeat *= 10; });
    reportGrowth("Micro-batches", [](Scenario& scenario) { scenario.workload.globalBatch *= 10; });
}

} // namespace shardscope::bench
