#include "core/engine/blocks/routing.h"

#include <cmath>

namespace shardscope {

namespace {

/// That none of `draws` from `all`, without replacement, is among `marked`.
double chanceToMiss(double all, double marked, int draws)
{
    double chance = 1;
    for (int draw = 0; draw < draws; ++draw)
        chance *= std::max(0.0, (all - marked - draw) / (all - draw));
    return chance;
}

double choose(int count, int taken)
{
    double ways = taken <= count ? 1 : 0;
    for (int index = 0; index < taken && ways > 0; ++index)
        ways *= static_cast<double>(count - index) / (index + 1);
    return ways;
}

/// A limit that the experts cannot keep is left out.
Routing routingOf(const Model& model, const Experts& experts)
{
    // More would overflow the count of ways to choose them.
    constexpr int mostGroups = 256;
    const int groups = model.numerics ? model.numerics->routerGroups : 1;
    const int top = model.numerics ? model.numerics->routerTopGroups : 1;
    const bool limits = top < groups && groups <= mostGroups && experts.count / groups * top >= experts.perToken;
    return {experts.count, experts.perToken, limits ? groups : 1, limits ? top : 1};
}

} // namespace

double placesHit(const Routing& routing, int places)
{
    const auto [experts, picks, groups, topGroups] = routing;
    const double perGroup = static_cast<double>(experts) / groups;
    const double open = perGroup * topGroups;
    if (places >= groups)
        return static_cast<double>(places) * topGroups / groups *
               (1 - chanceToMiss(open, 1.0 * experts / places, picks));

    // A place holds several groups, of which any number may be among the chosen.
    const int own = groups / places;
    double missed = 0;
    for (int chosen = 0; chosen <= std::min(own, topGroups); ++chosen)
        missed += choose(own, chosen) * choose(groups - own, topGroups - chosen) / choose(groups, topGroups) *
                  chanceToMiss(open, chosen * perGroup, picks);
    return places * (1 - missed);
}

double busyShareOf(const LayerBuilder& layer, const Experts& experts, double tokens)
{
    const LayerContext& context = layer.context();
    if (!layer.decodes() && !context.mix)
        return 1;
    const double chosen = static_cast<double>(experts.perToken) / experts.count;
    const double further = std::max(1.0, tokens) - 1;
    // The first token reaches its own experts. The others tend to the same popular ones, whose odds follow a gamma
    // distribution of that variance.
    const double variance = std::pow(layer.scenario().stack.routingSpread, 2);
    const double missedByOthers =
        variance > 0 ? std::pow(1 + further * chosen * variance, -1 / variance) : std::pow(1 - chosen, further);
    const double mean = 1 - (1 - chosen) * missedByOthers;
    const double ranks = context.layout.expertGroup.ranks;
    if (!context.mix || ranks == 1)
        return mean;
    // The largest of n normal draws lies about so many deviations above their mean.
    const double deviations = std::sqrt(2 * std::log(ranks)) - 0.6;
    return std::min(1.0, mean + deviations * std::sqrt(mean * (1 - mean) * ranks / experts.count));
}

Collective exchangeOf(const LayerBuilder& layer, const Experts& experts, double copyBytes)
{
    const Placement& group = layer.context().layout.expertGroup;
    Collective exchange{TimeCategory::AllToAll, copyBytes, group};
    // The kernels for decoding send every copy straight to its expert, since passing it on would take too long.
    if (const int multiprocessors = layer.execution().dispatcherSms; multiprocessors > 0 && !layer.decodes()) {
        const Routing routing = routingOf(layer.scenario().model, experts);
        exchange.fanout = {placesHit(routing, group.ranks) / experts.perToken,
                           placesHit(routing, group.domains.front()) / experts.perToken, multiprocessors};
    }
    return exchange;
}

} // namespace shardscope
