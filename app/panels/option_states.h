#pragma once

#include "core/scenario/scenario.h"

namespace shardscope {

/// A control's name, and whether something holds for it.
using OptionStates = std::vector<std::pair<std::string_view, bool>>;

/// The options that mean something only beside another setting. The rest are always enabled.
OptionStates optionsInEffect(const Scenario& scenario);

/// The options that belong to one mode or one kind of model. The rest are always shown.
OptionStates optionsShown(const Scenario& scenario);

} // namespace shardscope
