#pragma once

#include "core/plan/plan.h"

namespace shardscope {

enum class StepKind : std::uint8_t { WithPrompts, Decode };

template <>
inline constexpr std::size_t enumCount<StepKind> = 2;

struct RecurringStep {
    StepMix mix;
    double count = 0;     ///< in one cycle
    double answering = 0; ///< requests that are past their first token meanwhile, whether or not it decodes them
};

/// The steps that one micro-batch of a server takes again and again, as averages over one cycle.
struct Rhythm {
    EnumArray<StepKind, RecurringStep> steps;
    double arrivals = 0; ///< requests that begin, and as many that end
    double chunks = 0;   ///< the steps that one prompt is in
    int microBatches = 1;
    double running = 0; ///< fewer than were asked for, if the token budget cannot keep up with them
};

/// What a decode step gives each request on average: its own token, and the draft tokens up to the first wrong one.
double tokensPerDecode(const Serving& serving);

/// The tokens of a prompt that must be computed.
double uncachedTokensOf(const Scenario& scenario);

/// Of a replica with so many requests running, spread evenly over their lives. It takes no times: a request lasts a
/// number of steps, however long those are.
Rhythm rhythmOf(const Scenario& scenario, double running);

} // namespace shardscope
