#pragma once

#include <random>
#include <string>

namespace shardscope::fuzz {

/// Changes a number or a word, or drops or repeats a line. Unlike a change of bytes, that mostly leaves a file well
/// formed, so that it gets past the parser.
void mutateText(std::string& text, std::minstd_rand& random);

} // namespace shardscope::fuzz
