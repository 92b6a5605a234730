#pragma once

#include "core/scenario/scenario.h"

namespace shardscope {

// A table of runs has no column for some options. Its `framework` names them, as in "torchtitan-async-tp", or names
// software whose recipes have them. profiles/measured/frameworks.csv lists those words and what each sets.

/// Without `takesStack`, the figures of the stack stay as they are.
void takeHabitsOf(std::string_view framework, Scenario& scenario, bool takesStack);

/// A habit gives way where the row's own batch leaves no room for it.
void dropHabitsThatCannotHold(Scenario& scenario);

} // namespace shardscope
