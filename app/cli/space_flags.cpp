#include "app/cli/space_flags.h"

#include "app/cli/scenario_flags.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

std::string flagOf(Dimension dimension)
{
    return fmt::format("--{}", keyOf(dimension));
}

} // namespace

SearchSpace spaceFrom(const Arguments& arguments)
{
    SearchSpace space;
    for (const Dimension dimension : allOf<Dimension>()) {
        const std::string flag = flagOf(dimension);
        if (const auto given = arguments.flags.find(flag); given != arguments.flags.end())
            space.allowed[dimension] = dimension == Dimension::SequenceParallel
                                           ? Allowed::only(1)
                                           : parseAllowed(dimension, given->second, flag);
    }
    if (arguments.has("--no-sequence-parallel"))
        space.allowed[Dimension::SequenceParallel] = Allowed::only(0);
    space.trainer = trainerFrom(arguments);
    if (arguments.has("--for") && !space.trainer)
        space.offer = Offer::Any;
    space.layersPerStage = splitFrom(arguments);
    if (!space.layersPerStage.empty() && !arguments.has("--pp"))
        space.allowed[Dimension::Pp] = Allowed::only(static_cast<int>(space.layersPerStage.size()));
    return space;
}

std::vector<Option> withSearchHelp(std::vector<Option> options)
{
    constexpr auto rewritten = std::to_array<Option>({
        {"--gpus", "N|RANGE", "Scale the cluster (default its own count: one node for a preset)"},
        {"--global-batch", "N|RANGE", "Samples a step (default one for each GPU)"},
        {"--dp", "VALUES", "Data-parallel degrees"},
        {"--tp", "VALUES", "Tensor-parallel degrees"},
        {"--pp", "VALUES", "Pipeline stages"},
        {"--cp", "VALUES", "Context-parallel degrees"},
        {"--ep", "VALUES", "Expert-parallel degrees"},
        {"--micro-batch", "VALUES", "Samples in a micro-batch"},
        {"--microbatches", "VALUES", "Micro-batches a step for each replica"},
        {"--sequence-parallel", "", "Only with sequence parallelism"},
        {"--no-sequence-parallel", "", "Only without it"},
        {"--cp-method", "LIST", "Of ring and all-to-all"},
        {"--schedule", "LIST", "Of gpipe, 1f1b, interleaved, zb-h1, zb-h2, zb-v, dualpipe and dualpipe-v"},
        {"--chunks", "VALUES", "Pieces of the model on each stage"},
        {"--zero", "VALUES", "ZeRO stages, from 0 to 3"},
        {"--shard-group", "VALUES", "Hybrid sharding: ZeRO within groups of so many replicas (default 0: all)"},
        {"--recompute", "LIST", "Of none, selective and full"},
        {"--recompute-layers", "VALUES", "Layers of each chunk to recompute in full (default 0: as --recompute says)"},
        {"--quantize-activations", "VALUES", "Bits; 0 leaves activations as they are (default 0; with --for any, 0,8)"},
        {"--offload", "LIST", "Choices parted by /, such as none/optimizer/optimizer,activations"},
        {"--embedding-parallel", "LIST",
         "Such as mp,mp+ddp, or any (default: all where classes are searched, else auto)"},
        {"--mlp-parallel", "LIST", "The same for dense layers"},
        {"--transformer-parallel", "LIST", "The same for transformer layers"},
    });
    for (Option& option : options) {
        if (const auto* own = std::ranges::find(rewritten, option.flag, &Option::flag); own != rewritten.end())
            option = {option.flag, own->value, own->help, option.group};
    }
    return options;
}

Arguments namingOneScenario(Arguments arguments, const SearchSpace& space)
{
    using enum Dimension;
    constexpr std::array degrees{Dp, Tp, Pp, Cp};
    const auto isOpen = [&](Dimension dimension) { return !space.allowed[dimension].single(); };
    // Degrees imply a GPU count only if each of those given is one value.
    const bool impliesNoCount =
        std::ranges::any_of(degrees, [&](Dimension degree) { return arguments.has(flagOf(degree)) && isOpen(degree); });
    for (const Dimension dimension : allOf<Dimension>()) {
        const std::string flag = flagOf(dimension);
        const Allowed& allowed = space.allowed[dimension];
        const bool isDegree = std::ranges::count(degrees, dimension) > 0;
        if (dimension <= GlobalBatch && !allowed.isAny())
            arguments.flags[flag] = std::to_string(allowed.among({}).back());
        else if (isOpen(dimension) || dimension > Schedule || (isDegree && impliesNoCount))
            arguments.flags.erase(flag);
    }
    return arguments;
}

} // namespace shardscope
