#include "core/engine/blocks/blocks.h"

#include <cmath>

namespace shardscope {
namespace {

/// `up` is described with one branch's width; a gated MLP has two side by side.
void addMlp(LayerBuilder& layer, Linear up, std::string_view downName, bool gated)
{
    constexpr Sweeps plain{2, 4};
    constexpr Sweeps fusedGate{3, 5};
    constexpr Sweeps gateStepByStep{5, 13, 3};
    const bool fused = layer.scenario().stack.fusedElementwise;
    const double innerBytes =
        up.matrices * (up.rows > 0 ? up.rows : layer.tokens()) * up.outputs * layer.elementBytes();

    Linear down = up;
    down.name = downName;
    std::swap(down.inputs, down.outputs);
    down.split = up.split == Split::Columns ? Split::Rows : Split::None;
    down.inputMadeBy = Redo::Elementwise;
    up.outputs *= gated ? 2 : 1;
    layer.addParameters(up.matrices * up.inputs * (up.outputs + down.inputs), up.weights);

    layer.linear(up);
    layer.keep((gated ? 2 : 1) * innerBytes, Redo::Product);
    if (gated && !fused)
        layer.keep(innerBytes, Redo::Elementwise);
    const Sweeps& gate = fused ? fusedGate : gateStepByStep;
    layer.elementwise("Activation", innerBytes, gated ? gate : plain, Redo::Elementwise);
    layer.linear(down);
}

/// Each tensor-parallel rank routes its own share of the tokens.
void addRoutedExperts(LayerBuilder& layer, const Experts& experts)
{
    const Layout& layout = layer.context().layout;
    const double hidden = layer.scenario().model.hidden;
    const double tokens = layer.tokens() / layer.tp();
    const double tokenBytes = tokens * hidden * layer.elementBytes();
    const double localExperts = std::ceil(static_cast<double>(experts.count) / layout.expertGroup.ranks);
    const double copies =
        experts.perToken * std::min(layout.expertImbalance, mostImbalance(experts, layout.expertGroup.ranks));
    const double slices = layout.expertTensorGroup.ranks;
    const Collective exchange{Kind::AllToAll, copies * tokenBytes, layout.expertGroup};

    if (!layout.sequenceParallel) {
        layer.addBackward({{{"Gather tokens", Kind::AllGather, Role::Backward,
                             Collective{Kind::AllGather, layer.residualBytes(), layout.tensorGroup}}}});
    }
    layer.addParameters(hidden * experts.count);
    layer.linear({.name = "Router",
                  .inputs = hidden,
                  .outputs = static_cast<double>(experts.count),
                  .inputMadeBy = Redo::Elementwise,
                  .rows = tokens,
                  .mayUseFp8 = false});
    // A softmax, the top k, the balancing loss and a sort: many kernels over a small tensor.
    layer.elementwise("Routing", tokens * experts.count * fp32Bytes, {20, 10, 10});
    const double sortSweeps = 2.0 * experts.perToken;
    layer.elementwise("Sort by expert", tokenBytes, {sortSweeps, sortSweeps});
    layer.exchange("Dispatch", exchange);
    layer.exchange("Dispatch", {Kind::AllGather, slices * exchange.bytes, layout.expertTensorGroup});
    // Tokens arrive sorted by sender, and several local experts need them sorted again.
    const bool regroups = localExperts > 1 && layout.expertGroup.ranks * slices > 1;
    if (regroups) {
        layer.keep(slices * exchange.bytes, Redo::Elementwise);
        layer.elementwise("Sort by expert", slices * exchange.bytes, {2, 2}, Redo::Elementwise);
    }

    addMlp(layer,
           {.name = "Experts up",
            .inputs = hidden,
            .outputs = std::ceil(experts.inner / slices),
            .rows = slices * copies * tokens / localExperts,
            .matrices = localExperts,
            .weights = ParameterClass::Expert},
           "Experts down", experts.gated);

    if (regroups)
        layer.elementwise("Sort by sender", slices * exchange.bytes, {2, 2});
    layer.exchange("Combine", {Kind::ReduceScatter, slices * exchange.bytes, layout.expertTensorGroup});
    layer.exchange("Combine", exchange);
    layer.keep(experts.perToken * tokenBytes);
    layer.elementwise("Weigh experts", tokenBytes, {sortSweeps, 1.5 * sortSweeps});
    if (!layout.sequenceParallel) {
        layer.addForward({{"Gather tokens", Kind::AllGather, Role::Forward,
                           Collective{Kind::AllGather, layer.residualBytes(), layout.tensorGroup}}});
    }
}

} // namespace

void addBlock(LayerBuilder& layer, const FeedForward& mlp)
{
    const double hidden = layer.scenario().model.hidden;
    const double inner = std::ceil(mlp.inner / layer.tp());
    const double branches = mlp.gated ? 2 : 1;
    layer.addParameters(mlp.bias ? branches * inner + hidden : 0);
    layer.countProducts(hidden * mlp.inner * (branches + 1));

    if (mlp.norms > 0)
        addNorm(layer);
    addMlp(layer, {"MLP up", hidden, inner, Split::Columns, Redo::Elementwise}, "MLP down", mlp.gated);
    if (mlp.norms > 1)
        addNorm(layer);
    addResidual(layer);
}

void addBlock(LayerBuilder& layer, const Experts& experts)
{
    const double hidden = layer.scenario().model.hidden;
    const double activeInner = static_cast<double>(experts.perToken) * experts.inner + experts.sharedInner;
    layer.countProducts(hidden * (experts.count + activeInner * (experts.gated ? 3 : 2)));

    addNorm(layer);
    if (experts.sharedInner > 0) {
        addMlp(layer,
               {"Shared expert up", hidden, std::ceil(experts.sharedInner / layer.tp()), Split::Columns,
                Redo::Elementwise},
               "Shared expert down", experts.gated);
    }
    addRoutedExperts(layer, experts);
    addResidual(layer);
}

/// Dense layers alternate between the two splits, so a pair needs one all-reduce in each direction.
void addBlock(LayerBuilder& layer, const Dense&)
{
    bool& split = layer.program().leavesOutputSplit;
    const double hidden = layer.scenario().model.hidden;
    const double part = std::ceil(hidden / layer.tp());
    const double inputs = split ? part : hidden;
    const double outputs = split ? hidden : part;
    layer.addParameters(inputs * outputs);
    layer.countProducts(hidden * hidden);

    // A ReLU's gradient needs only its output, which the next layer keeps as its input.
    layer.linear({"Dense", inputs, outputs, split ? Split::Rows : Split::Columns});
    layer.elementwise("ReLU", split ? layer.residualBytes() : layer.tensorBytes(outputs), {2, 3});
    split = !split && layer.tp() > 1;
}

} // namespace shardscope
