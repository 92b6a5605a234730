#include "core/engine/layer_builder.h"

#include <cmath>
#include <ranges>
#include <utility>

namespace shardscope {
namespace {

using Step = LayerBuilder::Step;
using Steps = LayerBuilder::Steps;

/// Quantized values share an offset and a scale, 32 bits together, in groups of 256 (ActNN, arXiv 2104.14129).
constexpr double scaleBitsPerValue = 32.0 / 256;

bool isIdleTransfer(const Step& step)
{
    const auto* collective = std::get_if<Collective>(&step.operation.work);
    return collective != nullptr && collective->group.ranks == 1;
}

Steps halfOf(Steps backward, bool weightHalf)
{
    std::erase_if(backward,
                  [&](const Step& step) { return (step.operation.role == Role::WeightGradient) != weightHalf; });
    for (Step& step : backward)
        step.kernelsBeside = step.besideOtherHalf ? 0 : step.kernelsBeside;
    return backward;
}

bool isRouted(Site site)
{
    return isAnyOf(site, {Site::Dispatch, Site::ExpertFc1, Site::MoeAct, Site::ExpertFc2});
}

/// `group` is that of an operation, or of the one that made a tensor.
bool isRedoneBy(EnumSet<RecomputeModule> modules, RecomputeGroup group, Site site)
{
    using enum RecomputeModule;
    // A module's input comes from a norm, and stays unless that is redone too.
    if (group == RecomputeGroup::Norm && site != Site::MlaUpProj)
        return modules.contains(Layernorm);
    if (modules.contains(Moe) && (isRouted(site) || site == Site::Router || site == Site::SharedExperts))
        return true;
    return (modules.contains(CoreAttn) && group == RecomputeGroup::AttentionCore) ||
           (modules.contains(MlaUpProj) &&
            (group == RecomputeGroup::Expansion || (site == Site::MlaUpProj && group != RecomputeGroup::Norm))) ||
           (modules.contains(Mlp) && site == Site::Mlp) ||
           (modules.contains(MoeAct) && group == RecomputeGroup::Activation && isRouted(site)) ||
           (modules.contains(SharedExperts) && site == Site::SharedExperts);
}

bool isOffloadedBy(EnumSet<OffloadModule> modules, Site site)
{
    switch (site) {
    case Site::AttnNorm: return modules.contains(OffloadModule::AttnNorm);
    case Site::QkvLinear: return modules.contains(OffloadModule::QkvLinear);
    case Site::CoreAttn: return modules.contains(OffloadModule::CoreAttn);
    case Site::AttnProj: return modules.contains(OffloadModule::AttnProj);
    case Site::MlpNorm: return modules.contains(OffloadModule::MlpNorm);
    case Site::ExpertFc1: return modules.contains(OffloadModule::ExpertFc1);
    case Site::MoeAct: return modules.contains(OffloadModule::MoeAct);
    default: return false;
    }
}

double tokensOf(const Scenario& scenario, const LayerContext& context, bool perSample)
{
    if (const std::optional<StepMix>& mix = context.mix)
        return mix->promptTokens + mix->decodes * (1 + scenario.workload.serving.draftTokens);
    const Layout& layout = context.layout;
    const double samples = static_cast<double>(layout.microBatch) / layout.tableGroup.ranks;
    return perSample || context.decodes
               ? samples
               : samples * scenario.workload.sequence * context.lengths.tokens / layout.contextGroup.ranks;
}

} // namespace

double embeddingValueBytes(const Scenario& scenario)
{
    const int stated = scenario.model.embeddingValueBytes;
    return stated > 0 ? stated : bytesPerElement(scenario.workload.precision);
}

double momentBytesOf(const Workload& workload)
{
    const double bytes = traitsOf(workload.optimizer).momentBytes;
    return bytes < fp32Bytes ? bytes : std::max(bytes, bytesPerElement(workload.precision));
}

StateBytes stateBytesPerParameter(const Scenario& scenario)
{
    const Stack& stack = scenario.stack;
    const double element = bytesPerElement(scenario.workload.precision);
    const OptimizerTraits& optimizer = traitsOf(scenario.workload.optimizer);
    const bool widens = optimizer.allowsMasterWeights && element < fp32Bytes;
    const double gradient = widens && stack.fp32Gradients ? fp32Bytes : element;
    const double masterCopy = widens && stack.masterWeights ? fp32Bytes : 0;
    const double gradientCopy = widens && gradient < fp32Bytes && stack.optimizerCopiesGradients ? fp32Bytes : 0;
    const double moments = optimizer.moments * momentBytesOf(scenario.workload);
    return {.weights = element, .gradients = gradient, .optimizer = masterCopy + gradientCopy + moments};
}

LayerBuilder::LayerBuilder(const Scenario& scenario, const LayerContext& context, const Widths& output)
    : m_scenario(scenario),
      m_context(context),
      m_tokens(tokensOf(scenario, context, output.perSample)),
      m_samples(context.mix ? context.mix->prompts + context.mix->decodes : context.layout.microBatch),
      m_decodes(context.mix ? context.mix->promptTokens == 0 : context.decodes),
      m_width(output.outputs),
      m_elementBytes(bytesPerElement(scenario.workload.precision))
{
    constexpr std::size_t usualSteps = 64;
    constexpr std::size_t usualMatrices = 10;
    m_program.matrices.reserve(usualMatrices);
    m_forward.reserve(usualSteps);
    m_backwardReversed.reserve(usualSteps);
}

double LayerBuilder::partOf(double count, double ranks) const
{
    return m_scenario.stack.fractionalShards ? count / ranks : std::ceil(count / ranks);
}

double LayerBuilder::lastTokens() const
{
    const std::optional<StepMix>& mix = m_context.mix;
    if (!mix)
        return m_samples;
    return m_decodes ? m_tokens : m_tokens - mix->promptTokens + mix->prompts;
}

double LayerBuilder::meanLoad() const
{
    const std::optional<StepMix>& mix = m_context.mix;
    return mix && !m_decodes ? 1 - mix->promptTokens * (1 - mix->promptShare) / m_tokens : 1;
}

LayerBuilder::CachedLengths LayerBuilder::cachedLengths() const
{
    const Workload& workload = m_scenario.workload;
    const double prompt = workload.sequence;
    const double longest = prompt + workload.newTokens - 1;
    if (!m_context.mix)
        return {.longest = longest};
    const double page = m_scenario.stack.pageTokens;
    const auto inPages = [&](double tokens) {
        return std::ceil((tokens + workload.serving.draftTokens) / page) * page;
    };
    // On average a request is halfway through its answer, and through its last page.
    const double halfway = (prompt + longest + page - 1) / 2 + workload.serving.draftTokens;
    return {.longest = inPages(longest),
            .usual = m_scenario.stack.reservesAnswer
                         ? inPages(longest)
                         : std::clamp(halfway, inPages(std::min(prompt, longest)), inPages(longest)),
            .shared = 1.0 * cachedTokensOf(m_scenario)};
}

bool LayerBuilder::learns(LoraTarget matrix) const
{
    return trainsWeights() || (m_context.trainability == Trainability::Adapted && m_scenario.workload.adapts(matrix));
}

void LayerBuilder::kernel(std::string_view name, TimeCategory kind, const Work& forward, const Work& backward,
                          RecomputeGroup recomputeGroup)
{
    addForward({{name, kind, Role::Forward, forward}, recomputeGroup});
    addBackwardStep({{name, kind, Role::Backward, backward}});
}

void LayerBuilder::elementwise(std::string_view name, double bytes, const MemoryPasses& sweeps,
                               RecomputeGroup recomputeGroup)
{
    kernel(name, TimeCategory::OtherCompute, MemoryBound{sweeps.forward * bytes, sweeps.kernels},
           MemoryBound{sweeps.backward * bytes, sweeps.kernels}, recomputeGroup);
}

void LayerBuilder::exchange(std::string_view name, const Collective& collective)
{
    addForward({{name, collective.kind, Role::Forward, collective}});
    Collective opposite = collective;
    if (collective.kind != TimeCategory::AllToAll)
        opposite.kind =
            collective.kind == TimeCategory::AllGather ? TimeCategory::ReduceScatter : TimeCategory::AllGather;
    addBackward({{{name, opposite.kind, Role::Backward, opposite}}});
}

bool LayerBuilder::isReplayedWhole() const
{
    const Stack& stack = m_scenario.stack;
    return (m_decodes && stack.replaysDecoding) || (m_context.mix && m_tokens <= stack.graphTokens) ||
           execution().cudaGraphs == CudaGraphs::Full;
}

void LayerBuilder::addForward(const Step& step)
{
    if (!isIdleTransfer(step))
        m_forward.emplace_back(step).site = m_site;
}

void LayerBuilder::addBackwardStep(Step step)
{
    step.site = m_site;
    m_backwardReversed.push_back(step);
}

void LayerBuilder::addBackward(const Steps& steps)
{
    for (const Step& step : steps | std::views::reverse) {
        if (!isIdleTransfer(step) && (step.operation.role != Role::WeightGradient || trainsWeights()))
            addBackwardStep(step);
    }
}

void LayerBuilder::keep(double bytes, RecomputeGroup madeBy)
{
    const double redoneBytes = bytes * shareRedone(madeBy, m_site);
    m_redoneBytes += redoneBytes;
    m_program.keptBytes += bytes - redoneBytes;
    if (const EnumSet<OffloadModule> modules = execution().offloadModules;
        !modules.empty() && !isOffloadedBy(modules, m_site))
        m_program.residentBytes += bytes - redoneBytes;
    use(bytes);
}

ParameterClass LayerBuilder::ownerOf(ParameterClass of) const
{
    return m_context.layout.owner == ParameterClass::Common ? of : m_context.layout.owner;
}

void LayerBuilder::addState(double count, ParameterClass of, const StateBytes& each, bool isSummed)
{
    of = ownerOf(of);
    m_program.parameters[of] += count;
    m_program.stored[of] += count;
    m_program.trained[of] += isSummed ? count : 0;
    m_program.regathered[of] += isSummed ? count : 0;
    m_program.state[of].weights += count * each.weights;
    m_program.state[of].gradients += count * each.gradients;
    m_program.state[of].optimizer += count * each.optimizer;
}

void LayerBuilder::addParameters(double count, ParameterClass of)
{
    addState(count, of, trainsWeights() ? stateBytesPerParameter(m_scenario) : StateBytes{m_elementBytes},
             trainsWeights());
}

void LayerBuilder::addParameters(double count, const StateBytes& each, Gradient gradient)
{
    addState(count, ParameterClass::Common, trainsWeights() ? each : StateBytes{each.weights},
             trainsWeights() && gradient == Gradient::Whole);
}

double LayerBuilder::shareRedone(RecomputeGroup recomputeGroup, Site site) const
{
    const Stack& stack = m_scenario.stack;
    if (m_context.recompute == Recompute::Full ||
        (!stack.keepsElementwiseOutputs && isAnyOf(recomputeGroup, {RecomputeGroup::Norm, RecomputeGroup::Activation})))
        return 1;
    if (m_context.recompute == Recompute::None)
        return 0;
    if (const EnumSet<RecomputeModule> modules = execution().recomputeModules; !modules.empty())
        return isRedoneBy(modules, recomputeGroup, site) ? 1 : 0;

    switch (recomputeGroup) {
    case RecomputeGroup::AttentionCore: return stack.selectiveRecomputesGemms && stack.flashAttention ? 0 : 1;
    case RecomputeGroup::Norm:
    case RecomputeGroup::Activation:
    case RecomputeGroup::Elementwise: return stack.selectiveRecomputesElementwise ? 1 : 0;
    case RecomputeGroup::Gemm:
    case RecomputeGroup::Expansion: return stack.selectiveRecomputesGemms ? 0.5 : 0;
    case RecomputeGroup::Never: break;
    }
    return 0;
}

/// Each gradient of a GEMM costs as much as the GEMM. Attention needs both of its own, frozen or not.
double LayerBuilder::flopsOfAllPasses() const
{
    if (m_context.trainability != Trainability::Unvisited)
        return (trainsWeights() ? 3 : 2) * m_flops.gemms + 3 * (m_flops.attention + m_flops.adapters);
    const double copies = m_context.decodes ? m_context.layout.contextGroup.ranks : 1;
    return m_flops.gemms / copies + m_flops.attention;
}

LayerProgram LayerBuilder::finish(double inputBytes) &&
{
    // Sequence parallelism gathers an input and a gradient for all the tokens.
    if (m_context.layout.sequenceParallel)
        m_program.workingBytes += 2 * tensorBytes(m_width);
    Steps backward;
    if (m_context.trainability == Trainability::Unvisited) {
        // Nothing is stored, and a kernel holds what it reads and what it writes.
        m_program.keptBytes = m_program.residentBytes = 0;
        m_program.workingBytes += inputBytes + 2 * m_widestBytes;
        m_program.workingLogitBytes += std::exchange(m_program.keptLogitBytes, 0);
    } else {
        backward = backwardPass(inputBytes);
    }
    if (m_scenario.stack.gemmsOnly) {
        for (Steps* steps : {&m_forward, &backward})
            std::erase_if(*steps, [](const Step& step) { return step.operation.kind == TimeCategory::OtherCompute; });
    }

    m_program.offloadableBytes = m_program.keptBytes - m_program.residentBytes;
    m_program.modelFlops = flopsOfAllPasses();
    m_program.forward = withDependencies(m_forward);
    m_program.backward = withDependencies(backward);
    if (m_context.splitsBackward) {
        m_program.inputGradient = withDependencies(halfOf(backward, false));
        m_program.weightGradient = withDependencies(halfOf(backward, true));
    }
    return std::move(m_program);
}

Steps LayerBuilder::backwardPass(double inputBytes)
{
    Steps backward;
    backward.reserve(m_forward.size() + m_backwardReversed.size() + 1);
    for (Step step : m_forward) {
        step.operation.role = Role::Recompute;
        step.operation.share *= shareRedone(step.recomputeGroup, step.site);
        if (step.operation.share > 0)
            backward.push_back(step);
    }
    backward.insert(backward.end(), m_backwardReversed.rbegin(), m_backwardReversed.rend());

    if (m_context.recompute == Recompute::Full) {
        m_program.keptBytes = std::min(inputBytes, m_redoneBytes);
        m_redoneBytes -= m_program.keptBytes;
    }
    // While a layer's backward pass runs it holds what it has redone and the gradient of its widest tensor.
    m_program.workingBytes += m_redoneBytes + m_scenario.stack.workingCopies * m_widestBytes;
    quantizeWhatIsKept(backward);
    return backward;
}

void LayerBuilder::quantizeWhatIsKept(Steps& backward)
{
    const double wholeBytes = m_program.keptBytes;
    const double packedBytes = wholeBytes * (m_context.activationBits + scaleBitsPerValue) / (8 * m_elementBytes);
    if (m_context.activationBits == 0 || packedBytes >= wholeBytes)
        return;
    // One sweep finds each group's range, and a second packs it.
    addForward({{"Quantize", TimeCategory::OtherCompute, Role::Forward, MemoryBound{2 * wholeBytes + packedBytes, 2}}});
    backward.insert(backward.begin(), Step{{"Dequantize", TimeCategory::OtherCompute, Role::Backward,
                                            MemoryBound{wholeBytes + packedBytes}}});
    m_program.keptBytes = packedBytes;
    m_program.residentBytes *= packedBytes / wholeBytes;
    m_program.workingBytes += wholeBytes;
}

Operations LayerBuilder::withDependencies(const Steps& steps) const
{
    struct Pending {
        int transfer;
        int kernelsBeside;
    };
    std::vector<Pending> pending;
    Operations operations;
    operations.reserve(steps.size());
    int lastKernel = Operation::nothing;
    for (const Step& step : steps) {
        const int index = static_cast<int>(operations.size());
        Operation& operation = operations.emplace_back(step.operation);
        if (isTransfer(operation.kind)) {
            operation.waitsFor = lastKernel;
            pending.push_back({index, step.kernelsBeside});
            continue;
        }
        lastKernel = index;
        for (Pending& earlier : pending) {
            if (earlier.kernelsBeside-- == 0)
                operation.waitsFor = earlier.transfer;
        }
        std::erase_if(pending, [](const Pending& earlier) { return earlier.kernelsBeside < 0; });
        const auto* traffic = std::get_if<MemoryBound>(&operation.work);
        // A server issues its small kernels from within the operator beside them.
        const int issued = traffic == nullptr ? 1 : m_scenario.stack.isServer ? 0 : traffic->kernels;
        operation.hostSeconds += issued * m_scenario.stack.hostSecondsPerKernel;
        if (isReplayedWhole() || (execution().cudaGraphs == CudaGraphs::Partial && !isRouted(step.site)))
            operation.hostSeconds = 0;
    }
    return operations;
}

} // namespace shardscope
