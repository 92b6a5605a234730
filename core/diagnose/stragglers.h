#pragma once

#include "core/base/progress.h"
#include "core/diagnose/matching.h"

namespace shardscope {

/// Each takes a replay of the whole trace, so beyond this only those with most work get a figure.
inline constexpr std::size_t mostReplayedWorkers = 256;

struct TracedWorker {
    std::string name;
    std::optional<int> rank;
    int dp = 0;
    int stage = 0;
    std::optional<double> slowdown{}; ///< of the step, where it alone keeps its measured times
    double pace = 1;                  ///< what its kernels take, over what the same take on its peers
    double load = 1;                  ///< its stage's work, over the mean stage's
};

enum class Unevenness : std::uint8_t { SlowGpu, HeavyStage, UnevenSequences, SlowTransfers, Host };

constexpr auto namesOf(Unevenness)
{
    return std::to_array<EnumName>({{"slow_gpu", "A slow GPU"},
                                    {"heavy_stage", "A heavy stage"},
                                    {"uneven_sequences", "Uneven sequences"},
                                    {"slow_transfers", "Slow transfers"},
                                    {"host", "A late host"}});
}

/// What a job loses because its workers are not alike, by the method of arXiv 2505.05713.
struct Stragglers {
    std::string name;
    Duration replayedStep{}; ///< with the measured times
    Duration evenStep{};     ///< with the mean for each kind of compute, and the median for each kind of transfer
    std::vector<TracedWorker> workers{};
    EnumArray<Unevenness, double> slowdowns{}; ///< where all else is even

    double slowdown() const { return toSeconds(replayedStep) / toSeconds(evenStep); }
    /// Those that matter, the largest first.
    std::vector<Unevenness> causes() const;
};

/// Nothing unless the trace has several devices that are seen to communicate. Throws Cancelled.
std::optional<Stragglers> stragglersOf(const MatchedTrace& matched, const Progress& progress = {});

/// The slowdown, its causes, and what to try.
std::string describe(const Stragglers& stragglers, std::string_view beforeCause = "\n");
/// Who is to blame and what to try, without the last full stop.
std::string describeCause(const Stragglers& found, Unevenness cause);

inline constexpr std::string_view noWorkersCause = "it has no two workers that are seen to communicate";

} // namespace shardscope
