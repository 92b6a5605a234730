// After python/sglang/srt/arg_groups of sgl-project/sglang.
#include "core/trainers/servers/server_script.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace sglang {
namespace {

std::optional<Violation> objection(const Scenario& /*pool*/, PoolRole /*role*/)
{
    return std::nullopt;
}

/// Its plain data parallelism stays within a node, and does not go with data-parallel attention.
bool startsReplicas(const Scenario& pool)
{
    const Strategy& strategy = pool.strategy;
    return !hasDataParallelAttention(strategy) &&
           pool.cluster.groups.front().devicesPerNode >= devicesPerStage(strategy) * strategy.pp;
}

/// Its tp counts all the GPUs that share a stage's experts.
void addLayout(std::vector<std::string>& words, const Instance& instance)
{
    const Strategy& strategy = instance.strategy();
    words.push_back(fmt::format("--tp-size {}", std::max(strategy.tp, strategy.ep)));
    if (strategy.pp > 1)
        words.push_back(fmt::format("--pp-size {}", strategy.pp));
    if (instance.replicas > 1)
        words.push_back(fmt::format("--dp-size {}", instance.replicas));
    if (strategy.ep > 1)
        words.push_back(fmt::format("--ep-size {}", strategy.ep));
    if (hasDataParallelAttention(strategy))
        words.insert(words.end(), {"--enable-dp-attention", "--enable-dp-lm-head"});
    if (hasDataParallelAttention(strategy) && strategy.tp == 1)
        words.emplace_back("--moe-dense-tp-size 1");
    if (instance.usesDeepEp)
        words.emplace_back("--moe-a2a-backend deepep");
    if (instance.nodes() > 1)
        words.insert(words.end(), {fmt::format("--nnodes {}", instance.nodes()),
                                   R"(--node-rank "${NODE_RANK:?number the nodes from 0}")",
                                   R"(--dist-init-addr "${MASTER_ADDR:?name the first node}:29500")"});
}

/// The weights and the cache, without the activations.
double staticShareOf(const Instance& instance)
{
    const CacheRoom& cache = instance.cache;
    const double capacityBytes = instance.scenario.cluster.groups.front().device.memoryBytes;
    return std::min(0.95, std::floor(100 * (cache.weightBytes + cache.roomBytes) / capacityBytes) / 100);
}

std::vector<std::string> command(const Instance& instance)
{
    const Scenario& scenario = instance.scenario;
    std::vector<std::string> words{
        R"(exec python3 -m sglang.launch_server --model-path "${MODEL:?name the checkpoint}")"};
    addLayout(words, instance);
    // It divides these two among the ranks of data-parallel attention.
    const std::int64_t ranks = hasDataParallelAttention(instance.strategy()) ? instance.replicas : 1;
    words.insert(words.end(), {fmt::format("--chunked-prefill-size {}", ranks * stepTokensOf(scenario)),
                               fmt::format("--max-running-requests {}", ranks * instance.mostRunning),
                               fmt::format("--max-prefill-tokens {}", stepTokensOf(scenario)),
                               fmt::format("--dtype {}", dataTypeOf(scenario)),
                               fmt::format("--context-length {}", instance.longestTokens + 1),
                               fmt::format("--mem-fraction-static {:.2f}", staticShareOf(instance))});
    if (scenario.stack.mixesPrefill && instance.role == PoolRole::Both)
        words.emplace_back("--enable-mixed-chunk");
    if (const std::string_view type = cacheTypeOf(scenario).value_or(""); !type.empty())
        words.push_back(fmt::format("--kv-cache-dtype {}", type));
    if (instance.draftTokens > 0)
        words.insert(words.end(),
                     {"--speculative-algorithm EAGLE", fmt::format("--speculative-num-steps {}", instance.draftTokens),
                      "--speculative-eagle-topk 1",
                      fmt::format("--speculative-num-draft-tokens {}", instance.draftTokens + 1),
                      R"(${DRAFT:+--speculative-draft-model-path "$DRAFT"})"});
    const bool decodesOnly = instance.role == PoolRole::Decode;
    if (instance.role != PoolRole::Both)
        words.push_back(fmt::format("--disaggregation-mode {}", decodesOnly ? "decode" : "prefill"));
    words.push_back(fmt::format(R"(--port "${{PORT:-{}}}")", decodesOnly ? 30'001 : 30'000));
    return words;
}

/// DeepEP's decoding kernels take only so many tokens of a rank, unless they are told of more.
std::string prelude(const Scenario& scenario)
{
    constexpr int mostDispatchedTokens = 1024;
    return hasDataParallelAttention(scenario.strategy)
               ? fmt::format("export SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK={}\n", mostDispatchedTokens)
               : "";
}

} // namespace
} // namespace sglang

const ServerInfo sglangInfo{
    .checkedAgainst = "commit 0037f30",
    .fp8OnLoading = "--quantization fp8",
    .objection = sglang::objection,
    .startsReplicas = sglang::startsReplicas,
    .command = sglang::command,
    .prelude = sglang::prelude,
    .router = "then start python3 -m sglang_router.launch_router --pd-disaggregation, with --prefill URL 8998 for each "
              "server that prefills and --decode URL for each that decodes"};

} // namespace shardscope
