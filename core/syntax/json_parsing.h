#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace shardscope {

/// Comments are allowed. Throws InputError for bad syntax, a key that is given twice, and past a limit.
nlohmann::json parseJson(std::string_view text, const std::string& file, int firstLine = 1);

} // namespace shardscope
