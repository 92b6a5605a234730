#pragma once

#include "core/trainers/run_config.h"

namespace shardscope {

bool isMegatronLog(std::string_view text);

/// Its dump of the arguments, its iterations and its memory, whatever a launcher has put before each line. Of several
/// runs it takes the last that got to its iterations.
RunConfig readMegatronLog(std::string_view text, const std::string& file, Warnings& warnings);

/// A script that gives its flags literally.
bool isMegatronScript(std::string_view text);
RunConfig readMegatronScript(std::string_view text, const std::string& file, Warnings& warnings);

} // namespace shardscope
