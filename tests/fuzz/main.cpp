#include "core/base/input_error.h"
#include "tests/fuzz/mutation.h"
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

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed)
{
    std::minstd_rand random(seed);
    if (random() % 3 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    std::string text(data, data + size);
    shardscope::fuzz::mutateText(text, random);
    text.resize(std::min(text.size(), capacity));
    std::ranges::copy(text, data);
    return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    static const shardscope::fuzz::Target& target = chosenTarget();
    try {
        target.run(std::string(data, data + size));
    } catch (const shardscope::InputError&) { // NOLINT(bugprone-empty-catch): a refusal is a right answer
    }
    return 0;
}
// NOLINTEND(readability-identifier-naming)
