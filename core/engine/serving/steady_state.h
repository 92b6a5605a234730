#pragma once

#include "core/engine/serving/rhythm.h"

namespace shardscope {

/// On the GPU of a replica that holds the fewest requests.
struct CacheRoom {
    int stage = 0;
    double usableBytes = 0;  ///< the stack's share of the GPU
    double otherBytes = 0;   ///< the weights, the fullest step's activations and the reserve
    double weightBytes = 0;  ///< of those
    double roomBytes = 0;    ///< the cache's share of what those leave
    double firstBytes = 0;   ///< of one request at its longest
    double furtherBytes = 0; ///< of each other, on average and without the shared prefix
    double requests = 0;     ///< that it holds; 0 if the model does not fit
};

/// What keeps a server from answering more requests a second.
enum class ServingLimit : std::uint8_t { Concurrency, Cache, MostRunning, TokenBudget, PrefillPool, CacheTransfer };

constexpr auto namesOf(ServingLimit)
{
    return std::to_array<EnumName>({{"concurrency", "the requests in flight"},
                                    {"kv_cache", "the KV cache"},
                                    {"most_running", "the most requests that a replica runs"},
                                    {"token_budget", "the token budget"},
                                    {"prefill_pool", "the prefill pool"},
                                    {"cache_transfer", "the transfer of the cache"}});
}

/// What a request waits for until its first token, in this order.
enum class Delay : std::uint8_t { FrontEnd, Room, StepUnderWay, PromptsAhead, Prefill, CacheTransfer };

constexpr auto namesOf(Delay)
{
    return std::to_array<EnumName>({{"front_end", "Front end"},
                                    {"queue", "Waiting for room"},
                                    {"step_under_way", "Steps under way"},
                                    {"prompts_ahead", "Prompts ahead"},
                                    {"prefill", "Its own prefill"},
                                    {"cache_transfer", "Moving its cache"}});
}

struct PrefillPoolState {
    double promptSeconds = 0;    ///< of one prompt by itself
    double mostRequestsPerS = 0; ///< of all its replicas, with full steps
    double flopsPerRequest = 0;
    double transferBytes = 0; ///< of one prompt, for each GPU
    double transferSeconds = 0;
    double mostTransfersPerS = 0;
    double peakMemoryBytes = 0;
    CacheRoom cache;
};

/// How a server runs once as many requests arrive as leave. With a prefill pool, a replica is one that decodes.
struct SteadyState {
    int replicas = 1;   ///< that have requests
    double running = 1; ///< in each of them
    double waiting = 0; ///< for room, over all of them
    Rhythm rhythm;
    EnumArray<StepKind, Duration> stepTimes;
    EnumArray<Delay, double> delaySeconds;
    double decodeSeconds = 0; ///< from a request's first token to its last
    CacheRoom cache;
    ServingLimit limit = ServingLimit::Concurrency;
    std::optional<PrefillPoolState> prefillPool{};

    /// The one that the timeline and the bars show.
    StepKind shownStep() const
    {
        return rhythm.steps[StepKind::WithPrompts].count > 0 ? StepKind::WithPrompts : StepKind::Decode;
    }
    double secondsOf(StepKind kind) const { return rhythm.steps[kind].count * toSeconds(stepTimes[kind]); }
    double cycleSeconds() const { return secondsOf(StepKind::WithPrompts) + secondsOf(StepKind::Decode); }
};

} // namespace shardscope
