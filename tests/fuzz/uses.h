#pragma once

#include "core/open/input.h"

namespace shardscope::fuzz {

/// Does with a file's contents what the commands do, as far as that is quick.
void use(Contents contents);

} // namespace shardscope::fuzz
