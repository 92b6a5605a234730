#include "core/scenario/input_error.h"
#include "tests/fuzz/targets.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>

namespace {

/// The one that $SHARDSCOPE_FUZZ_TARGET names. Without one, the program lists them and ends.
const shardscope::fuzz::Target& chosenTarget()
{
    const char* name = std::getenv("SHARDSCOPE_FUZZ_TARGET");
    const auto targets = shardscope::fuzz::targets();
    const auto found = std::ranges::find(targets, name == nullptr ? "" : name, &shardscope::fuzz::Target::name);
    if (found != targets.end())
        return *found;
    for (const shardscope::fuzz::Target& target : targets)
        std::cout << target.name << '\n';
    std::cout.flush();
    std::_Exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    static const shardscope::fuzz::Target& target = chosenTarget();
    try {
        target.run(std::string(data, data + size));
    } catch (const shardscope::InputError&) { // NOLINT(bugprone-empty-catch): a refusal is a right answer
    }
    return 0;
}
