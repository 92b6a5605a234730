#include "core/engine/timeline.h"
#include "core/search/search.h"
#include "tests/bench/bench.h"

#include <fmt/format.h>

#include <cmath>
#include <list>
#include <malloc.h>
#include <thread>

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
                             formatGrouped(simulated + outcome.rejected.tooLarge + outcome.rejected.dominated)));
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
            Result result = simulateStep(scenario);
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
    reportRate("The default search", {}, Coverage::Best);
    SearchSpace space;
    space.offer = Offer::Any;
    reportRate("The whole space", space, Coverage::Best);
    space.allowed[SettingId::Cp] = Allowed::oneOf(1);
    space.allowed[SettingId::Schedule] = parseAllowed(SettingId::Schedule, "1f1b,interleaved", {});
    space.allowed[SettingId::Zero] = Allowed({{0, 1}});
    space.allowed[SettingId::ActivationBits] = space.allowed[SettingId::Offload] = Allowed::oneOf(0);
    reportRate("Exhaustive, over Megatron-LM's options", space, Coverage::Exhaustive);
}

void searchThreads()
{
    const auto searchOn = [](int threads) { search(llama405On16384(), {}, {.threads = threads}); };
    std::array<double, 5> gains{};
    std::array<double, 5> limits{};
    for (std::size_t round = 0; round < gains.size(); ++round) {
        const double twoThreads = millisecondsOf([&] { searchOn(2); });
        const double oneThread = millisecondsOf([&] { searchOn(1); });
        const double twoApart = millisecondsOf([&] {
            const std::jthread other(searchOn, 1);
            searchOn(1);
        });
        gains[round] = oneThread / twoThreads;
        limits[round] = 2 * oneThread / twoApart;
    }
    const auto describe = [](std::span<const double> ratios) {
        return fmt::format("{:.2f}x median, from {:.2f} to {:.2f}", medianOf({ratios.begin(), ratios.end()}),
                           std::ranges::min(ratios), std::ranges::max(ratios));
    };
    report("Two threads against one", describe(gains), "1.8x or more");
    report("  two separate searches: the cores' limit", describe(limits));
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
