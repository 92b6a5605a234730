#include "app/cli/search_flags.h"

#include "app/cli/scenario_flags.h"

namespace shardscope {
namespace {

constexpr int mostThreads = 1024;

SearchOptions searchOptionsFrom(const Arguments& arguments)
{
    SearchOptions options;
    options.coverage = arguments.has(exhaustiveOption.flag) ? Coverage::Exhaustive
                       : arguments.has("--out")             ? Coverage::Best
                                                            : Coverage::Answer;
    if (options.coverage == Coverage::Answer)
        options.objective = arguments.choice<Objective>(objectiveOption.flag).value_or(Objective::Throughput);
    options.ranked =
        arguments.count("--top", 1, std::numeric_limits<int>::max()).value_or(static_cast<int>(options.ranked));
    options.threads = arguments.count("--threads", 1, mostThreads).value_or(0);
    if (arguments.has(headroomOption.flag))
        options.headroom = parseHeadroom(arguments.text(headroomOption.flag), headroomOption.flag);
    return options;
}

} // namespace

SearchRequest searchRequestFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    Request request = requestFrom(inputs, arguments, warnings);
    if (const std::optional<JsonNode> plans = arguments.find(stagePlansOption.flag))
        request.state(SettingId::StagePlans, *plans);
    SearchSpace space = takeLimits(request);
    if (arguments.has(trainerOption.flag) && !space.trainer)
        space.offer = Offer::Any;
    const Scenario scenario = resolveFlags(request, warnings);
    if (!request.stack)
        space.trainerStacks = trainerStacksFor(scenario);
    return {scenario, space, searchOptionsFrom(arguments)};
}

} // namespace shardscope
