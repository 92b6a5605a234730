#pragma once

#include "app/cli/command.h"

namespace shardscope {

/// Whether it has the flags that name a scenario, which the manual lists only once.
bool takesScenario(const Command& command);

// Pages of the manual, in Markdown. They are made from the program's own tables, so they cannot fall behind those.

std::string flagsPage();
/// The keys of our files, the columns of results, and what each trainer takes.
std::string keysPage();

} // namespace shardscope
