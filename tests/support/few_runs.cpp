#include "tests/support/few_runs.h"

#include "core/calibrate/calibration_fit.h"

#include <cmath>
#include <random>

namespace shardscope::test {
namespace {

constexpr std::size_t fewestRuns = 20;
constexpr std::size_t fittedRuns = 5;

double meanErrorOf(std::span<const Observation> runs, const Factors& factors)
{
    double sum = 0;
    for (const Observation& run : runs)
        sum += std::abs(simulatedSeconds(run, {.name = {}, .factors = factors}) / run.stepSeconds - 1);
    return sum / static_cast<double>(runs.size());
}

} // namespace

std::vector<FewRunsError> errorsAfterFewRuns(const std::vector<MeasuredRun>& runs, const std::optional<Stack>& stack,
                                             int seeds)
{
    Warnings unreported;
    std::map<std::string, std::vector<Observation>> sources;
    for (const Observation& run : observationsOf({.described = runs}, {.stack = stack}, unreported))
        sources[run.source].push_back(run);
    std::erase_if(sources, [](const auto& source) { return source.second.size() < fewestRuns; });

    std::vector<FewRunsError> errors;
    FewRunsError mean{"mean"};
    for (const auto& [source, all] : sources) {
        FewRunsError& error = errors.emplace_back(FewRunsError{source});
        for (int seed = 1; seed <= seeds; ++seed) {
            // Unlike std::shuffle, this draws the same with every library.
            std::mt19937 random(seed);
            std::vector<Observation> drawn = all;
            for (std::size_t place = 0; place < fittedRuns; ++place)
                std::swap(drawn[place], drawn[place + random() % (drawn.size() - place)]);
            const std::span<const Observation> rest = std::span(drawn).subspan(fittedRuns);
            error.before += meanErrorOf(rest, {}) / seeds;
            error.after += meanErrorOf(rest, fitFactors(std::span(drawn).first(fittedRuns), {})) / seeds;
        }
        mean.before += error.before / static_cast<double>(sources.size());
        mean.after += error.after / static_cast<double>(sources.size());
    }
    errors.push_back(mean);
    return errors;
}

} // namespace shardscope::test
