#pragma once

#include "core/runs/budget.h"
#include "core/scenario/scenario.h"
#include "core/syntax/flags.h"

namespace shardscope {

/// One thing that a budget says. The command line, the window and the scenario file all hold it as text.
struct BudgetFlag {
    std::string_view flag;
    std::string_view value; ///< what stands for it in the help
    std::string_view label;
    std::string_view help;
    std::string_view usual{};
    std::string_view hint{}; ///< for an empty field that has no usual value
};

std::span<const BudgetFlag> budgetFlags();

/// `saved`, with those of `given` that are a budget's in place of its own.
Flags budgetFlagsIn(const Flags& given, Flags saved = {});

/// With the price of the scenario's cluster, and the size of its checkpoint. Throws InputError.
Budget budgetOf(const Flags& flags, const Scenario& scenario);

} // namespace shardscope
