#pragma once

#include "core/engine/simulator.h"
#include "core/trainers/trainer_rules.h"

#include <stop_token>

namespace shardscope {

struct Suggestion {
    Scenario scenario;
    std::string change; ///< "Interleaved × 4"
    Totals totals;
    std::string effect;    ///< "+12.3%", "fits, −8.1%" or "92.0 GiB"
    TrainerSet trainers{}; ///< that can start it
};

struct Advice {
    std::vector<Suggestion> suggestions;
    std::string whyNone{}; ///< a sentence, where there are none
};

/// Up to three changes of one setting of the strategy each, on the same GPUs and with the same batch. A degree takes
/// one other with it. Of a strategy that fits: those that fit and gain most. Of one that does not: those that fit, the
/// fastest first, and then those that come closest. As in the default search, none quantizes activations, and a trainer
/// can start each where any covers the scenario.
Advice adviceOn(const Scenario& scenario, const std::stop_token& stop = {});

} // namespace shardscope
