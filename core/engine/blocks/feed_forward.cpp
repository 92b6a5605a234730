#include "core/engine/blocks/blocks.h"
#include "core/engine/blocks/routing.h"

#include <cmath>
#include <utility>

namespace shardscope {
namespace {

/// A server's tp ranks all have every token. Where they also hold all the experts between them, no token need travel.
bool sumsExperts(const LayerBuilder& layer)
{
    return layer.context().mix && layer.context().layout.expertGroup.ranks <= layer.tp();
}

/// `up` is described with one branch's width; a gated MLP has two side by side.
void addMlp(LayerBuilder& layer, Linear up, std::string_view downName, bool gated)
{
    constexpr MemoryPasses plain{2, 4};
    constexpr MemoryPasses fusedGate{3, 5};
    constexpr MemoryPasses gateStepByStep{5, 13, 3};
    const bool fused = layer.scenario().stack.fusedElementwise;
    const double innerBytes =
        up.matrices * (up.rows > 0 ? up.rows : layer.tokens()) * up.outputs * layer.elementBytes();

    Linear down = up;
    down.name = downName;
    std::swap(down.inputs, down.outputs);
    const bool isSummedLater =
        up.part == WeightPart::Experts || (up.part == WeightPart::SharedExperts && sumsExperts(layer));
    down.split = isSummedLater ? Split::None : Split::RowParallel;
    down.sharesInput = false;
    down.inputMadeBy = RecomputeGroup::Activation;
    down.isDown = true;
    up.branches = gated ? 2 : 1;
    up.outputs *= up.branches;
    layer.addParameters(up.matrices * up.inputs * (up.outputs + down.inputs), up.weights);

    const auto enter = [&](Site ifRouted) {
        layer.enter(up.part == WeightPart::Experts ? ifRouted
                    : up.part == WeightPart::Mlp   ? Site::Mlp
                                                   : Site::SharedExperts);
    };
    enter(Site::ExpertFc1);
    layer.linear(up);
    enter(Site::MoeAct);
    const bool storesFp8 = layer.casts() && layer.scenario().stack.castsActivationInput;
    layer.keep(up.branches * innerBytes / (storesFp8 ? layer.elementBytes() : 1), RecomputeGroup::Gemm);
    if (gated && !fused)
        layer.keep(innerBytes, RecomputeGroup::Activation);
    const MemoryPasses& gate = fused ? fusedGate : gateStepByStep;
    layer.elementwise("Activation", innerBytes, gated ? gate : plain, RecomputeGroup::Activation);
    enter(Site::ExpertFc2);
    layer.linear(down);
}

/// Every tensor-parallel rank holds it whole.
void addRouter(LayerBuilder& layer, const Experts& experts, double hidden, double tokens)
{
    layer.addParameters((hidden + (experts.bias ? 1 : 0)) * experts.count);
    layer.addDetail([&] {
        layer.countGemms(hidden * experts.count);
        layer.linear({.name = "Router",
                      .inputs = hidden,
                      .outputs = static_cast<double>(experts.count),
                      .inputMadeBy = RecomputeGroup::Norm,
                      .rows = tokens,
                      .isBulk = false});
    });
    // A softmax, the top k, the balancing loss and a sort: many kernels over a small tensor.
    layer.elementwise("Routing", tokens * experts.count * fp32Bytes,
                      layer.scenario().stack.fusedRouting ? MemoryPasses{4, 4, 2} : MemoryPasses{20, 10, 10});
}

/// The first GEMM of this device's experts, where those of its expert group get so many tokens between them.
Linear expertsGemm(const LayerBuilder& layer, const Experts& experts, double inputs, double tokens)
{
    const Layout& layout = layer.context().layout;
    const double ranks = layout.expertGroup.ranks;
    const double localExperts = std::ceil(experts.count / ranks);
    const double copies =
        experts.perToken * std::min(layout.expertImbalance, mostImbalance(experts, layout.expertGroup.ranks));
    return {.name = "Experts up",
            .inputs = inputs,
            .outputs = layer.partOf(experts.inner, layout.expertTensorGroup.ranks),
            .rows = copies * tokens / ranks / localExperts,
            .matrices = localExperts,
            .weights = ParameterClass::Expert,
            .busyShare = busyShareOf(layer, experts, tokens),
            .part = WeightPart::Experts};
}

/// Every tensor-parallel rank holds it whole, for the tokens that it routes.
void addLatentProjection(LayerBuilder& layer, std::string_view name, double inputs, double outputs)
{
    layer.addParameters(inputs * outputs);
    layer.countGemms(inputs * outputs);
    layer.linear({.name = name,
                  .inputs = inputs,
                  .outputs = outputs,
                  .rows = layer.tokens() / (sumsExperts(layer) ? 1 : layer.tp()),
                  .part = WeightPart::SharedExperts});
}

/// With fp8 dispatch, what goes to the experts is cast first: the tokens, and going back the gradient of their results.
void addExchange(LayerBuilder& layer, std::string_view name, const Collective& exchange, Role towardsExperts)
{
    const auto step = [&](Role role) {
        Collective sent = exchange;
        if (role == towardsExperts && layer.execution().fp8Dispatch)
            sent.bytes *= traitsOf(Precision::Fp8Blockwise).operandBytes / layer.elementBytes();
        return LayerBuilder::Step{{name, sent.kind, role, sent}};
    };
    layer.addForward(step(Role::Forward));
    layer.addBackward({step(Role::Backward)});
}

/// The host needs the counts to size the experts' buffers. It then has no kernels queued, and must catch up.
void addRouterWait(LayerBuilder& layer)
{
    const double seconds = layer.scenario().stack.hostSecondsPerRouting;
    if (seconds > 0 && !layer.isReplayedWhole())
        layer.addForward(
            {{labelOf(Wait::Router), TimeCategory::OtherCompute, Role::Forward, Idle{seconds, Wait::Router}}});
}

/// Each tensor-parallel rank routes its own share of the tokens. `addExperts` is given a GEMM that has the rows and
/// the matrices of this device, and the width of its slice of an expert as its outputs.
template <class AddExperts>
void addRouted(LayerBuilder& layer, const Experts& experts, const Widths& widths, AddExperts addExperts)
{
    const Layout& layout = layer.context().layout;
    const double hidden = widths.inputs;
    const double routedWidth = experts.latent > 0 ? experts.latent : hidden;
    const double tokens = layer.tokens() / layer.tp();
    const double tokenBytes = tokens * routedWidth * layer.elementBytes();
    const double localExperts = std::ceil(static_cast<double>(experts.count) / layout.expertGroup.ranks);
    const double copies =
        experts.perToken * std::min(layout.expertImbalance, mostImbalance(experts, layout.expertGroup.ranks));
    const double slices = layout.expertTensorGroup.ranks;
    const Collective exchange = exchangeOf(layer, experts, copies * tokenBytes);
    // DeepEP reads the tokens where they lie, and sums the results on their way back.
    const bool sortsFirst = exchange.fanout.multiprocessors == 0;
    const bool isFused = !sortsFirst || layer.scenario().stack.fusedRouting;
    layer.enter(Site::Router);

    if (!layout.sequenceParallel) {
        layer.addBackward({{{"Gather tokens", TimeCategory::AllGather, Role::Backward,
                             Collective{TimeCategory::AllGather, layer.residualBytes(), layout.tensorGroup}}}});
    }
    addRouter(layer, experts, hidden, tokens);
    if (experts.latent > 0)
        addLatentProjection(layer, "To the latent width", hidden, routedWidth);
    layer.enter(Site::Dispatch);
    addRouterWait(layer);
    // A fused kernel reads a token once for all its copies.
    const double sortSweeps = isFused ? 1.0 + experts.perToken : 2.0 * experts.perToken;
    if (sortsFirst)
        layer.elementwise("Sort by expert", tokenBytes, {sortSweeps, sortSweeps});
    addExchange(layer, "Dispatch", exchange, Role::Forward);
    layer.exchange("Dispatch", {TimeCategory::AllGather, slices * exchange.bytes, layout.expertTensorGroup});
    // Tokens arrive sorted by sender, and several local experts need them sorted again.
    const bool regroups = localExperts > 1 && layout.expertGroup.ranks * slices > 1;
    const double regroupSweeps = sortsFirst ? 2 : 1 + exchange.fanout.toRanks;
    if (regroups && !isFused)
        layer.keep(slices * exchange.bytes, RecomputeGroup::Elementwise);
    if (regroups)
        layer.elementwise("Sort by expert", slices * exchange.bytes, {regroupSweeps, regroupSweeps},
                          isFused ? RecomputeGroup::Never : RecomputeGroup::Elementwise);
    layer.use(slices * exchange.bytes);

    addExperts(expertsGemm(layer, experts, routedWidth, tokens * layer.meanLoad() * slices * layout.expertGroup.ranks));

    const double growth = widths.outputs / hidden;
    const double resultBytes = growth * exchange.bytes;
    layer.enter(Site::Dispatch);
    if (regroups)
        layer.elementwise("Sort by sender", slices * resultBytes, {regroupSweeps, regroupSweeps});
    layer.exchange("Combine", {TimeCategory::ReduceScatter, slices * resultBytes, layout.expertTensorGroup});
    addExchange(layer, "Combine", {exchange.kind, resultBytes, exchange.group, exchange.fanout}, Role::Backward);
    if (!isFused)
        layer.keep(experts.perToken * growth * tokenBytes);
    if (sortsFirst)
        layer.elementwise("Weigh experts", growth * tokenBytes, {sortSweeps, (isFused ? 1 : 1.5) * sortSweeps});
    layer.enter(Site::Router);
    if (experts.latent > 0)
        addLatentProjection(layer, "From the latent width", routedWidth, hidden);
    if (!layout.sequenceParallel) {
        layer.addForward({{"Gather tokens", TimeCategory::AllGather, Role::Forward,
                           Collective{TimeCategory::AllGather, layer.residualBytes(), layout.tensorGroup}}});
    }
}

/// Each tensor-parallel rank runs its experts, or its slice of each, on all the tokens that chose them. One all-reduce
/// then sums those results and the shared experts'.
template <class AddExperts>
void addSummed(LayerBuilder& layer, const Experts& experts, AddExperts addExperts)
{
    const double hidden = layer.scenario().model.hidden;
    const double routedWidth = experts.latent > 0 ? experts.latent : hidden;
    const Linear gemm = expertsGemm(layer, experts, routedWidth, layer.tokens());
    const double sortedBytes = gemm.matrices * gemm.rows * routedWidth * layer.elementBytes();
    const MemoryPasses sorting{1 + layer.tensorBytes(routedWidth) / sortedBytes};
    layer.enter(Site::Router);
    addRouter(layer, experts, hidden, layer.tokens());
    if (experts.latent > 0)
        addLatentProjection(layer, "To the latent width", hidden, routedWidth);
    layer.elementwise("Sort by expert", sortedBytes, sorting);
    layer.use(sortedBytes);
    addExperts(gemm);
    layer.elementwise("Weigh experts", sortedBytes, sorting);
    if (experts.latent > 0)
        addLatentProjection(layer, "From the latent width", routedWidth, hidden);
    layer.addForward(
        {{"Sum of the experts", TimeCategory::AllReduce, Role::Forward,
          Collective{TimeCategory::AllReduce, layer.tensorBytes(hidden), layer.context().layout.tensorGroup}}});
}

/// A ReLU's gradient needs only its output, which the next layer keeps as its input unless it is frozen.
void addRelu(LayerBuilder& layer, double bytes)
{
    layer.elementwise("ReLU", bytes, {2, 3});
    if (!layer.learns(LoraTarget::Query))
        layer.keep(bytes);
}

/// Each expert is one matrix, whose rows are cut where devices share it.
void addDenseExperts(LayerBuilder& layer, const Experts& experts, const Widths& widths)
{
    layer.countGemms(1.0 * widths.inputs * widths.outputs * experts.perToken);
    addRouted(layer, experts, widths, [&](Linear gemm) {
        gemm.name = "Dense experts";
        gemm.isDown = true;
        gemm.inputs = std::exchange(gemm.outputs, widths.outputs);
        layer.addParameters(gemm.matrices * gemm.inputs * gemm.outputs, gemm.weights);
        layer.linear(gemm);
    });
    addRelu(layer, layer.residualBytes());
}

} // namespace

void addBlock(LayerBuilder& layer, const FeedForward& mlp)
{
    const double hidden = layer.scenario().model.hidden;
    const double inner = layer.partOf(mlp.inner, layer.tp());
    const double branches = mlp.gated ? 2 : 1;
    layer.addParameters(mlp.bias ? branches * inner + hidden : 0);
    layer.countGemms(hidden * mlp.inner * (branches + 1));

    if (mlp.norms > 0)
        addNorm(layer);
    Linear up = inputProjection(layer, "MLP up", inner, mlp.norms > 0);
    up.part = WeightPart::Mlp;
    addMlp(layer, up, "MLP down", mlp.gated);
    layer.enter(Site::Other);
    if (mlp.norms > 1)
        addNorm(layer);
    addResidual(layer);
}

void addBlock(LayerBuilder& layer, const Experts& experts)
{
    const double hidden = layer.scenario().model.hidden;
    const double routedWidth = experts.latent > 0 ? experts.latent : hidden;
    const double branches = experts.gated ? 2 : 1;
    layer.countGemms((routedWidth * experts.perToken * experts.inner + hidden * experts.sharedInner) * (branches + 1));

    if (experts.norms > 0)
        addNorm(layer);
    if (experts.sharedInner > 0) {
        Linear up = inputProjection(layer, "Shared expert up", layer.partOf(experts.sharedInner, layer.tp()));
        up.part = WeightPart::SharedExperts;
        addMlp(layer, up, "Shared expert down", experts.gated);
    }
    if (experts.sharedGate) {
        layer.addParameters(hidden);
        layer.keep(layer.residualBytes(), RecomputeGroup::Gemm);
        layer.elementwise("Shared expert's gate", layer.residualBytes(), {3, 5, 2});
    }
    const auto addExperts = [&](const Linear& up) {
        layer.addParameters(experts.bias ? up.matrices * (branches * up.outputs + up.inputs) : 0, up.weights);
        addMlp(layer, up, "Experts down", experts.gated);
    };
    if (sumsExperts(layer))
        addSummed(layer, experts, addExperts);
    else
        addRouted(layer, experts, widthsOf(layer.scenario().model, experts), addExperts);
    layer.enter(Site::Other);
    if (experts.norms > 1)
        addNorm(layer);
    addResidual(layer);
}

/// Dense layers alternate between the two splits, so a pair needs one all-reduce in each direction.
void addBlock(LayerBuilder& layer, const Dense& dense)
{
    const Model& model = layer.scenario().model;
    const Widths widths = widthsOf(model, dense);
    if (const std::optional<Experts> experts = expertsOf(model, dense)) {
        addDenseExperts(layer, *experts, widths);
        return;
    }
    bool& split = layer.program().leavesOutputSplit;
    const double inputs = layer.partOf(widths.inputs, split ? layer.tp() : 1);
    const double outputs = layer.partOf(widths.outputs, split ? 1 : layer.tp());
    layer.addParameters(inputs * outputs);
    layer.countGemms(1.0 * widths.inputs * widths.outputs);

    layer.linear({"Dense", inputs, outputs, split ? Split::RowParallel : Split::ColumnParallel});
    addRelu(layer, (split ? layer.ownTokens() : layer.tokens()) * outputs * layer.elementBytes());
    split = !split && layer.tp() > 1;
}

} // namespace shardscope
