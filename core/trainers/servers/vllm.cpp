// After vllm/engine/arg_utils.py and vllm/config of vllm-project/vllm.
#include "core/trainers/servers/server_script.h"

#include <fmt/format.h>

namespace shardscope {
namespace vllm {
namespace {

std::optional<Violation> objection(const Scenario& pool, PoolRole role)
{
    const Strategy& strategy = pool.strategy;
    if (strategy.ep > 1 && strategy.ep < strategy.tp)
        return Violation{Rule::ServerExperts, "it deals the experts out over all of a stage's GPUs or over none",
                         fmt::format("Use an ep of 1 or {}", strategy.tp)};
    if (role == PoolRole::Decode && strategy.pp > 1)
        return Violation{Rule::PrefillPool, "its connector sends no cache into a pipeline", "Use pp 1 for decoding"};
    return std::nullopt;
}

/// Its data-parallel ranks always share their experts.
bool startsReplicas(const Scenario& pool)
{
    return !expertsOf(pool.model) &&
           pool.cluster.groups.front().devicesPerNode >= devicesPerStage(pool.strategy) * pool.strategy.pp;
}

void addLayout(std::vector<std::string>& words, const Instance& instance)
{
    const Strategy& strategy = instance.strategy();
    words.push_back(fmt::format("--tensor-parallel-size {}", strategy.tp));
    if (strategy.pp > 1)
        words.push_back(fmt::format("--pipeline-parallel-size {}", strategy.pp));
    if (instance.replicas > 1)
        words.push_back(fmt::format("--data-parallel-size {}", instance.replicas));
    if (strategy.ep > 1)
        words.emplace_back("--enable-expert-parallel");
    // Each of DeepEP's kernels suits one phase, so a replica with both keeps the usual ones.
    if (instance.usesDeepEp && instance.role != PoolRole::Both)
        words.push_back(fmt::format("--all2all-backend deepep_{}",
                                    instance.role == PoolRole::Prefill ? "high_throughput" : "low_latency"));
    if (instance.nodes() > 1)
        words.insert(words.end(),
                     {fmt::format("--nnodes {}", instance.nodes()),
                      R"(--node-rank "${NODE_RANK:?number the nodes from 0}")",
                      R"(--master-addr "${MASTER_ADDR:?name the first node}")", "${headless:+--headless}"});
}

std::vector<std::string> command(const Instance& instance)
{
    const Scenario& scenario = instance.scenario;
    const bool decodesOnly = instance.role == PoolRole::Decode;
    std::vector<std::string> words{R"(exec vllm serve "${MODEL:?name the checkpoint}")"};
    addLayout(words, instance);
    // DeepEP's decoding kernels size their buffers by the budget, of which a decoding replica needs little.
    const int budget =
        decodesOnly && instance.usesDeepEp ? instance.mostRunning * (1 + instance.draftTokens) : stepTokensOf(scenario);
    words.insert(
        words.end(),
        {fmt::format("--dtype {}", dataTypeOf(scenario)), fmt::format("--max-model-len {}", instance.longestTokens),
         fmt::format("--max-num-batched-tokens {}", budget), fmt::format("--max-num-seqs {}", instance.mostRunning),
         fmt::format("--gpu-memory-utilization {:.3g}", scenario.stack.memoryShare * scenario.stack.freeMemoryShare)});
    if (const std::string_view type = cacheTypeOf(scenario).value_or(""); !type.empty())
        words.push_back(fmt::format("--kv-cache-dtype {}", type));
    if (cachedTokensOf(scenario) > 0)
        words.emplace_back("--enable-prefix-caching");
    if (instance.draftTokens > 0)
        words.push_back(
            fmt::format(R"(--speculative-config "{{$draft, \"num_speculative_tokens\": {}}}")", instance.draftTokens));
    if (instance.role != PoolRole::Both)
        words.push_back(fmt::format(R"(--kv-transfer-config '{{"kv_connector": "NixlConnector", "kv_role": "kv_{}"}}')",
                                    decodesOnly ? "consumer" : "producer"));
    words.push_back(fmt::format(R"(--port "${{PORT:-{}}}")", instance.role == PoolRole::Both ? 8000
                                                             : decodesOnly                   ? 8200
                                                                                             : 8100));
    return words;
}

std::string prelude(const Scenario& scenario)
{
    std::string lines;
    if (nodeCount(scenario.cluster) > 1)
        lines += "[ \"${NODE_RANK:-0}\" = 0 ] || headless=1\n";
    if (scenario.workload.serving.draftTokens > 0)
        lines += "draft='\"method\": \"mtp\"'\n"
                 R"([ -z "${DRAFT:-}" ] || draft="\"method\": \"eagle\", \"model\": \"$DRAFT\"")"
                 "\n";
    return lines;
}

} // namespace
} // namespace vllm

const ServerInfo vllmInfo{
    .checkedAgainst = "commit 00a6e79",
    .fp8OnLoading = "--quantization fp8_per_tensor, which older versions call fp8",
    .objection = vllm::objection,
    .startsReplicas = vllm::startsReplicas,
    .command = vllm::command,
    .prelude = vllm::prelude,
    .router =
        "give each server its VLLM_NIXL_SIDE_CHANNEL_HOST and VLLM_NIXL_SIDE_CHANNEL_PORT, and put a proxy before "
        "the two pools, as in vLLM's docs/features/nixl_connector_usage.md"};

} // namespace shardscope
