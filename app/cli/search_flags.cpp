#include "app/cli/search_flags.h"

#include "app/cli/scenario_flags.h"
#include "app/cli/terminal_progress.h"
#include "core/explore/budget_flags.h"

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

/// A limit or a rate asks for serving, unless the request is of a static batch.
void stateServingIfAsked(Request& request, const Arguments& arguments)
{
    const bool isStatic = request.statesAny({SettingId::Batching, SettingId::GlobalBatch}) ||
                          (request.base && request.base->workload.mode == Mode::Inference);
    for (const std::string_view flag : {firstTokenFlag, perTokenFlag, requestRateFlag}) {
        if (arguments.has(flag) && !isStatic)
            request.state(SettingId::Batching, JsonNode::ofFlag(std::string(flag), keyOf(Batching::Continuous)));
    }
}

void refuseWhatDoesNotApply(const Scenario& scenario, const SearchSpace& space, const Arguments& arguments)
{
    const auto refuse = [&](std::string_view flag, std::string_view cause, std::string_view remedy) {
        if (arguments.has(flag))
            throw InputError({}, flag, cause, remedy);
    };
    if (!serves(scenario)) {
        refuse(requestRateFlag, "only a server has a rate of requests", "Add --batching continuous");
        for (const std::string_view flag : {firstTokenFlag, perTokenFlag}) {
            if (newTokensOf(scenario) == 0)
                refuse(flag, "no tokens are generated", "Add --new-tokens, or leave --global-batch out to serve");
        }
        return;
    }
    for (const Setting* setting : settingsWith(Use::Searched)) {
        if (setting->isOfStrategy() && !setting->has(Use::Served) && setting->id != SettingId::MicroBatch &&
            space.allowed[setting->id].single() != static_cast<int>(setting->defaultValue()))
            refuse(setting->flag(), "a server has no such setting", "Leave it out, or use a static batch");
    }
    for (const std::string_view flag : {"--why-not", "--stage-plans", "--slurm", "--filter", "--subset", "--color-by"})
        refuse(flag, "a search of a server does not take it", "Leave it out");
    if (!isAnyOf(arguments.choice<Objective>(objectiveOption.flag).value_or(Objective::Cost),
                 {Objective::Throughput, Objective::Cost}))
        refuse(objectiveOption.flag, "a server's plans are ranked by their tokens/s per GPU",
               "Use --max-per-token for a faster one");
}

} // namespace

ServingAnswer servingAnswerFrom(const SearchRequest& request, const Flags& saved, const Arguments& arguments)
{
    Flags flags = arguments.flags;
    flags.merge(Flags(saved));
    ServingAnswer answer = servingAnswerOf(request.scenario, request.space, request.options, servingGoalOf(flags),
                                           budgetOf(budgetFlagsIn(arguments.flags, saved), request.scenario),
                                           {{}, TerminalProgress::interrupted()});
    if (answer.outcome.table.runs.empty())
        throw InputError(request.scenario.model.name, {}, describeEmptySearch(answer.outcome.rejected),
                         "Leave a flag of the layout out, or change --gpus");
    return answer;
}

SearchRequest searchRequestFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    Request request = requestFrom(inputs, arguments, warnings);
    if (const std::optional<JsonNode> plans = arguments.find(stagePlansOption.flag))
        request.state(SettingId::StagePlans, *plans);
    stateServingIfAsked(request, arguments);
    SearchSpace space = takeLimits(request);
    const Scenario scenario = resolveFlags(request, warnings);
    refuseWhatDoesNotApply(scenario, space, arguments);
    if (!request.stack)
        space.trainerStacks = trainerStacksFor(scenario);
    return {scenario, space, searchOptionsFrom(arguments)};
}

} // namespace shardscope
