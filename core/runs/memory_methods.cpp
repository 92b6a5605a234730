#include "core/runs/memory_methods.h"

#include "core/base/input_error.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// As in the Papaya benchmarks, whose "L1" keeps this many.
constexpr int quantizedBits = 4;

} // namespace

std::string_view methodOf(const Run& run)
{
    if (!run.details)
        return run.source->method.empty() ? exactMethod : run.source->method;
    const Strategy& options = *run.details->options;
    const bool swapsWeights = options.offload.weights && run.source->platform.mode == keyOf(Mode::Inference);
    return nameOf({.checkpoint = options.recompute != Recompute::None || options.recomputeLayers > 0,
                   .quantize = options.activationBits > 0,
                   .swap = options.offload.activations || swapsWeights});
}

Strategy withMemoryMethod(Strategy strategy, MemoryMethod savers, Mode mode)
{
    strategy.recompute = savers.checkpoint ? Recompute::Full : Recompute::None;
    strategy.recomputeLayers = 0;
    strategy.activationBits = savers.quantize ? quantizedBits : 0;
    (mode == Mode::Inference ? strategy.offload.weights : strategy.offload.activations) = savers.swap;
    return strategy;
}

std::vector<MemoryMethod> parseMethods(std::string_view text, std::string_view place)
{
    std::vector<MemoryMethod> methods;
    for (const std::string_view method : split(text, ',')) {
        std::size_t index = 0;
        for (const std::string_view part : split(method, '+')) {
            const auto* name = std::ranges::find(methodNames, lowercase(trimmed(part)), &EnumName::key);
            if (name == methodNames.end())
                throw InputError({}, place, fmt::format("\"{}\" is not a method", trimmed(part)),
                                 "Use exact, checkpoint, quantize or swap, or several joined with +");
            index |= static_cast<std::size_t>(name - methodNames.begin());
        }
        methods.push_back(memoryMethodAt(index));
    }
    return methods;
}

} // namespace shardscope
