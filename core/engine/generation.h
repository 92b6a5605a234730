#pragma once

#include "core/engine/step.h"

namespace shardscope {

/// Carries a step on from its prefill, which left those clocks and gave each micro-batch its first token. A micro-batch
/// goes down the stages once for each further token, as soon as the token before has come back to the first stage. With
/// only one new token, a second is timed but is no part of the step.
void generateTokens(const StepProgram& program, std::span<const StageClocks> clocks,
                    std::span<const Duration> firstTokens, StepRecord& record, Detail detail);

/// A server's pipeline is always full. In a round each micro-batch starts at a stage of its own, and goes through all.
StepRecord timeRound(const StepProgram& program, Detail detail);

} // namespace shardscope
