#include "core/search/serving/layouts.h"

#include "core/engine/serving/pool.h"
#include "core/trainers/servers/server_launch.h"

namespace shardscope {
namespace {

/// A deeper pipeline only makes each token wait longer.
constexpr int deepestUsualPipeline = 8;
/// A prefill pool is tried at each of so many parts of the GPUs, but for the last two.
constexpr int poolSizes = 8;

struct Degrees {
    int dp = 1;
    int tp = 1;
    int pp = 1;
    int ep = 1;
};

/// What each of those may be.
struct DegreeLimits {
    const Allowed& dp;
    const Allowed& tp;
    const Allowed& pp;
    const Allowed& ep;
};

/// Those that are allowed. Where any is, those up to the usual limit.
std::vector<int> degreesAmong(const Allowed& allowed, std::vector<int> values, int usualMost)
{
    if (allowed.isAny())
        std::erase_if(values, [&](int value) { return value > usualMost; });
    return allowed.among(std::move(values));
}

/// Experts are cut by tp, dealt out within a replica, or dealt out over several.
std::vector<int> usualEps(const Model& model, int dp, int tp)
{
    std::vector<int> eps{1};
    for (const int replicas : expertsOf(model) ? divisorsOf(dp) : std::vector<int>()) {
        if (replicas * tp > 1)
            eps.push_back(replicas * tp);
    }
    return eps;
}

std::vector<Degrees> degreesOn(int gpus, const NodeGroup& nodes, const Model& model, const DegreeLimits& limits,
                               int deepestPipeline)
{
    std::vector<Degrees> all;
    for (const int tp : degreesAmong(limits.tp, divisorsOf(gpus), 2 * nodes.devicesIn(nodes.networkTier() - 1))) {
        for (const int pp : degreesAmong(limits.pp, divisorsOf(gpus / tp), deepestPipeline)) {
            const int dp = std::max(1, gpus / tp / pp);
            for (const int ep : limits.dp.contains(dp) ? limits.ep.among(usualEps(model, dp, tp)) : std::vector<int>())
                all.push_back({dp, tp, pp, ep});
        }
    }
    return all;
}

std::vector<int> poolSizesOf(const Scenario& scenario, const Allowed& allowed)
{
    const Cluster& cluster = scenario.cluster;
    if (isMixed(cluster))
        return {cluster.groups.back().devices};
    std::vector<int> sizes{0};
    const int gpus = deviceCount(cluster);
    for (int part = 1; part <= poolSizes - 2 && scenario.workload.newTokens > 1; ++part) {
        if (const int size = gpus * part / poolSizes; size > sizes.back())
            sizes.push_back(size);
    }
    return allowed.among(std::move(sizes));
}

std::vector<PrefillPool> bestPoolsOf(Scenario scenario, const SearchSpace& space, int gpus)
{
    if (gpus == 0)
        return {{}};
    using enum SettingId;
    const Allowed any;
    const DegreeLimits limits{any, space.allowed[PrefillTp], space.allowed[PrefillPp], space.allowed[PrefillEp]};
    using Tried = std::pair<PrefillPool, PrefillPoolState>;
    std::vector<Tried> tried;
    for (const Degrees& own : degreesOn(gpus, scenario.cluster.groups.back(), scenario.model, limits, 1)) {
        scenario.strategy.prefill = {gpus, own.tp, own.pp, own.ep};
        if (const Scenario pool = prefillPoolOf(scenario); !isValid(pool))
            continue;
        if (const PrefillPoolState state = prefillPoolStateOf(scenario, {}); state.cache.requests > 0)
            tried.emplace_back(scenario.strategy.prefill, state);
    }
    if (tried.empty())
        return {};
    const PrefillPool most =
        std::ranges::max(tried, {}, [](const Tried& one) { return one.second.mostRequestsPerS; }).first;
    const PrefillPool soonest =
        std::ranges::min(tried, {}, [](const Tried& one) { return one.second.promptSeconds; }).first;
    return most == soonest ? std::vector{most} : std::vector{most, soonest};
}

} // namespace

std::vector<Strategy> servingLayoutsOf(const Scenario& scenario, const SearchSpace& space, Rejections& rejected)
{
    using enum SettingId;
    const DegreeLimits limits{space.allowed[Dp], space.allowed[Tp], space.allowed[Pp], space.allowed[Ep]};
    Scenario candidate = scenario;
    Strategy& strategy = candidate.strategy;
    std::vector<Strategy> layouts;
    for (const int poolGpus : poolSizesOf(scenario, space.allowed[PrefillGpus])) {
        const int gpus = std::max(1, deviceCount(scenario.cluster) - poolGpus);
        // Servers do not send a cache into a pipeline.
        const std::vector<Degrees> degrees = degreesOn(gpus, scenario.cluster.groups.front(), scenario.model, limits,
                                                       poolGpus > 0 ? 1 : deepestUsualPipeline);
        for (const PrefillPool& pool : bestPoolsOf(scenario, space, poolGpus)) {
            for (const Degrees& own : degrees) {
                std::tie(strategy.dp, strategy.tp, strategy.pp, strategy.ep, strategy.prefill) =
                    std::tie(own.dp, own.tp, own.pp, own.ep, pool);
                if (const std::optional<Rule> broken = firstBrokenRule(candidate))
                    ++rejected.broken[*broken];
                else if (space.server && !canStart(*space.server, candidate))
                    ++rejected.unstartable;
                else
                    layouts.push_back(strategy);
            }
        }
    }
    return layouts;
}

} // namespace shardscope
