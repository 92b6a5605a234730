#include "core/scenario/scenario.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace shardscope {

Scenario prefillPoolOf(Scenario scenario)
{
    std::vector<NodeGroup>& groups = scenario.cluster.groups;
    groups.erase(groups.begin(), groups.end() - 1);
    scaleTo(scenario.cluster, scenario.strategy.prefill.gpus);
    scenario.strategy = prefillStrategyOf(scenario.strategy);
    scenario.workload.newTokens = 1;
    scenario.workload.serving.draftTokens = 0;
    return scenario;
}

int cachedTokensOf(const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    const auto shared = static_cast<int>(std::lround(workload.sequence * workload.serving.cachedPrefix));
    const int page = scenario.stack.pageTokens;
    return serves(scenario) ? std::min(shared, workload.sequence - 1) / page * page : 0;
}

int stepTokensOf(const Scenario& scenario)
{
    return scenario.strategy.stepTokens > 0 ? scenario.strategy.stepTokens : scenario.stack.stepTokens;
}

int microBatchCount(const Scenario& scenario)
{
    if (serves(scenario))
        return scenario.strategy.pp;
    return scenario.workload.globalBatch / scenario.strategy.dp / scenario.strategy.microBatch;
}

std::int64_t forwardPassCount(const Scenario& scenario)
{
    const std::int64_t passes =
        std::int64_t{microBatchCount(scenario)} * scenario.strategy.pp * chunksOf(scenario.strategy);
    // Capped far beyond the limit, so that the product cannot overflow.
    constexpr std::int64_t farTooMany = std::int64_t{1} << 40;
    return std::min(passes, farTooMany) * (serves(scenario) ? 1 : std::max(1, newTokensOf(scenario)));
}

bool takesLengths(const Scenario& scenario)
{
    return scenario.workload.mode != Mode::Inference && scenario.model.profiles.empty() && countsTokens(scenario);
}

double meanDocumentTokens(const Workload& workload)
{
    const auto [mean, spread, packing] = workload.lengths;
    if (mean == 0 || spread == 0)
        return mean == 0 ? workload.sequence : std::min(mean, workload.sequence);
    const auto shareBelow = [](double deviations) { return std::erfc(-deviations / std::numbers::sqrt2) / 2; };
    const double cut = std::log(1.0 * workload.sequence / mean) / spread + spread / 2;
    return std::max(1.0, mean * shareBelow(cut - spread) + workload.sequence * shareBelow(-cut));
}

int tokensPerSample(const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    return hasUnevenLengths(scenario) && workload.lengths.packing == Packing::Padded
               ? static_cast<int>(std::lround(meanDocumentTokens(workload)))
               : workload.sequence;
}

bool countsTokens(const Scenario& scenario)
{
    return scenario.workload.sequence > 1 && newTokensOf(scenario) <= 1 && !hasTables(scenario.model) &&
           !anyBlock(scenario.model, &BlockTraits::readsImages);
}

int newTokensOf(const Scenario& scenario)
{
    return scenario.workload.mode == Mode::Inference && isDecoder(scenario.model) ? scenario.workload.newTokens : 0;
}

int mtpLayersOf(const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    return workload.mtpLayers > 0 && workload.mode != Mode::Inference && isDecoder(scenario.model) ? workload.mtpLayers
                                                                                                   : 0;
}

NumberFormat cacheFormatOf(const Scenario& scenario)
{
    const NumberFormat stated = scenario.workload.cacheFormat;
    return stated != NumberFormat::Auto ? stated : scenario.model.cacheFormat;
}

LayerExecution executionOf(const Scenario& scenario, Reach ofExperts)
{
    const Stack& stack = scenario.stack;
    LayerExecution execution = scenario.strategy.execution;
    Dispatcher& dispatcher = execution.dispatcher;
    if (scenario.strategy.ep == 1) {
        dispatcher = Dispatcher::AllToAll;
    } else if (dispatcher == Dispatcher::Auto) {
        // Only HybridEP has the fixed shapes that a graph of the whole step needs.
        const bool wantsHybrid = ofExperts == Reach::Rack || execution.cudaGraphs == CudaGraphs::Full;
        const bool wantsEither = ofExperts == Reach::Network || execution.fp8Dispatch;
        // Across nodes their kernels need Hopper or later, with NVLink or the like.
        constexpr double slowestPeerBytesPerS = 100e9;
        const NodeGroup& nodes = scenario.cluster.groups.front();
        const bool canRun =
            stack.hasDeepEp && nodes.device.fp8FlopsPerS > 0 && nodes.inside().link.bytesPerS >= slowestPeerBytesPerS;
        dispatcher = !canRun       ? Dispatcher::AllToAll
                     : wantsHybrid ? Dispatcher::HybridEp
                     : wantsEither ? Dispatcher::DeepEp
                                   : Dispatcher::AllToAll;
    }
    if (execution.dispatcherSms == 0 || dispatcher == Dispatcher::AllToAll)
        execution.dispatcherSms = traitsOf(dispatcher).multiprocessors;
    if (execution.loss == Loss::Auto)
        execution.loss = stack.lossChunks > 1 ? Loss::Chunked : stack.fusedLoss ? Loss::Fused : Loss::Plain;
    return execution;
}

int lossChunksOf(const Stack& stack, Loss loss)
{
    // As in torchtitan and torchtune.
    constexpr int usualChunks = 8;
    if (loss != Loss::Chunked)
        return 1;
    return stack.lossChunks > 1 ? stack.lossChunks : usualChunks;
}

double peakFlopsPerS(const Device& device, const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    double peak = peakFlopsPerS(device, workload.precision, scenario.stack.tf32);
    if (workload.mode != Mode::Inference)
        return peak;
    const auto include = [&](NumberFormat stored) {
        if (const std::optional<Precision> own = precisionServedIn(stored, device, scenario.stack))
            peak = std::max(peak, peakFlopsPerS(device, *own));
    };
    include(workload.weightFormat);
    include(workload.expertFormat);
    forEachBlock(scenario.model, [&](const Block& block, int) {
        const auto* formats = blockTraitsOf(block).formats;
        if (formats == nullptr || workload.weightFormat != NumberFormat::Auto)
            return;
        for (const WeightPart part : allOf<WeightPart>())
            include(formats->parts[part]);
    });
    return peak;
}

std::optional<Precision> precisionServedIn(NumberFormat stored, const Device& device, const Stack& stack)
{
    if (stored == NumberFormat::Fp8 && device.fp8FlopsPerS > 0)
        return Precision::Fp8;
    if (!stack.isServer || device.fp4FlopsPerS == 0)
        return std::nullopt;
    // MXFP4 weights meet activations in MXFP8, at the rate of that.
    if (stored == NumberFormat::Mxfp4)
        return Precision::Mxfp8;
    return stored == NumberFormat::Nvfp4 ? std::optional(Precision::Nvfp4) : std::nullopt;
}

int expertTp(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    // A server's tp ranks deal out whole experts as far as ep says, and cut them for the rest.
    if (serves(scenario))
        return std::max(1, strategy.tp / strategy.ep);
    if (strategy.expertTp > 0)
        return strategy.expertTp;
    if (strategy.expertSplit != ExpertSplit::Auto)
        return strategy.expertSplit == ExpertSplit::Split ? strategy.tp : 1;
    // Splitting gathers every routed token on every rank, which narrow slices have too little work to pay for.
    constexpr int narrowestSlice = 2048;
    if (strategy.ep == 1)
        return strategy.tp;
    const std::optional<Experts> experts = expertsOf(scenario.model);
    const bool worthIt = experts && experts->inner / strategy.tp >= narrowestSlice;
    return worthIt && std::int64_t{strategy.dp} * strategy.cp % strategy.ep == 0 ? strategy.tp : 1;
}

void fitClusterToStrategy(Scenario& scenario)
{
    scaleTo(scenario.cluster, cappedDevicesNeeded(scenario.strategy));
}

int defaultSequence(const Model& model)
{
    return model.sequence > 0 ? model.sequence : std::min(4096, model.maxSequence);
}

Precision defaultPrecision(const Cluster& cluster)
{
    const auto hasBf16 = [](const NodeGroup& group) { return group.device.supportsBf16; };
    return std::ranges::all_of(cluster.groups, hasBf16) ? Precision::Bf16 : Precision::Fp16;
}

Precision defaultPrecision(const Model& model, const Cluster& cluster)
{
    for (const Precision precision : {Precision::Fp64, Precision::Fp32, Precision::Int8}) {
        if (model.valueBytes == bytesPerElement(precision))
            return precision;
    }
    return defaultPrecision(cluster);
}

std::string describeModelAndCluster(const Scenario& scenario)
{
    std::vector<std::string> groups = mapped(scenario.cluster.groups, [&](const NodeGroup& group) {
        return fmt::format("{} {}", formatGrouped(group.devices), group.device.name);
    });
    return fmt::format("{} on {}", scenario.model.name, joined(groups, " and "));
}

} // namespace shardscope
