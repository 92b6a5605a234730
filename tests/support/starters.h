#pragma once

#include "core/trainers/trainer_rules.h"

namespace shardscope::test {

/// The trainers that can start a plan, found the plain way: by each one's rules, and a whole simulation with its stack.
TrainerSet startersOf(const Scenario& plan);

} // namespace shardscope::test
