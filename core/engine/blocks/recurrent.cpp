#include "core/engine/blocks/blocks.h"

namespace shardscope {
namespace {

/// The tokens that the kernels of the delta rule and of Mamba-2 work on together.
constexpr double scanChunkTokens = 64;

/// What lies between a recurrent block's two projections, for the heads of one tensor-parallel rank.
struct Recurrence {
    double projectedWidth = 1;
    double convolvedWidth = 0;
    int convolution = 0;
    double outputWidth = 1;
    double stateValues = 0;
};

void addState(LayerBuilder& layer, const Recurrence& mixer)
{
    if (newTokensOf(layer.scenario()) == 0)
        return;
    const Layout& layout = layer.context().layout;
    const double lastInputs = std::max(0, mixer.convolution - 1) * mixer.convolvedWidth;
    const double bytes =
        (mixer.stateValues * fp32Bytes + lastInputs * layer.elementBytes()) / layout.contextGroup.ranks;
    const double before = layer.program().cacheBytes;
    layer.addCache([&](double) { return bytes; }, false);
    layer.program().recurrentBytes += layer.program().cacheBytes - before;
}

/// Under cp a device takes the whole sequence for some of the heads. A new token is on every device already.
void addConvolution(LayerBuilder& layer, const Recurrence& mixer)
{
    const double projectedBytes = layer.tensorBytes(mixer.projectedWidth);
    const double bytes = layer.tensorBytes(mixer.convolvedWidth);
    addState(layer, mixer);
    if (!layer.decodes())
        layer.exchange("Tokens for heads",
                       {TimeCategory::AllToAll, projectedBytes, layer.context().layout.contextGroup});
    layer.keep(projectedBytes, RecomputeGroup::Gemm);
    if (mixer.convolution == 0)
        return;
    layer.addParameters(mixer.convolution * mixer.convolvedWidth);
    layer.countGemms(mixer.convolution * mixer.convolvedWidth * layer.tp());
    layer.elementwise("Convolution", bytes, {2, 4}, RecomputeGroup::Elementwise);
    layer.keep(bytes, RecomputeGroup::Elementwise);
}

void addScanKernel(LayerBuilder& layer, std::string_view name, const Recurrence& mixer, double flopsPerValue,
                   double chunkTokens, bool spillsStates)
{
    const bool decodes = layer.decodes();
    const double stateValues = mixer.stateValues / (decodes ? layer.context().layout.contextGroup.ranks : 1);
    const double chunkStateBytes = spillsStates ? layer.tensorBytes(stateValues) / chunkTokens : 0;
    // A decode pass reads and writes the whole state for its one token.
    const double stateBytes = decodes ? layer.tokens() * stateValues * fp32Bytes : chunkStateBytes;
    const Scan forward{.tokens = layer.tokens(),
                       .stateValues = stateValues,
                       .flopsPerValue = flopsPerValue,
                       .chunkTokens = chunkTokens,
                       .bytes = layer.tensorBytes(mixer.convolvedWidth + mixer.outputWidth) + 2 * stateBytes};
    Scan backward = forward;
    backward.flopsPerValue *= fusedBackwardRatio;
    backward.bytes *= fusedBackwardRatio;
    layer.addDetail([&] {
        layer.countAttention(flopsOf(forward));
        layer.kernel(name, TimeCategory::Attention, forward, backward, RecomputeGroup::AttentionCore);
    });
    if (!decodes)
        layer.use(chunkStateBytes);
}

/// `spillsStates` is for a kernel that writes the state after each chunk, and reads it again for the output.
void addScan(LayerBuilder& layer, std::string_view name, const Recurrence& mixer, double flopsPerValue,
             double chunkTokens, bool spillsStates = true)
{
    layer.forEachPhase([&] { addScanKernel(layer, name, mixer, flopsPerValue, chunkTokens, spillsStates); });
}

void addGatedOutput(LayerBuilder& layer, std::string_view name, const Recurrence& mixer, bool bias)
{
    const double bytes = layer.tensorBytes(mixer.outputWidth);
    const TimeCategory traffic = layer.decodes() ? TimeCategory::AllGather : TimeCategory::AllToAll;
    layer.keep(bytes, RecomputeGroup::AttentionCore);
    layer.elementwise("Output gate", bytes, {3, 6}, RecomputeGroup::Elementwise);
    layer.exchange("Heads for tokens", {traffic, bytes, layer.context().layout.contextGroup});
    addOutputProjection(layer, name, mixer.outputWidth, bias);
    layer.countGemms(mixer.outputWidth * layer.tp() * layer.scenario().model.hidden);
    addResidual(layer);
}

void addMixerInput(LayerBuilder& layer, std::string_view name, double outputs, bool bias, bool hasNorm = true)
{
    const double hidden = layer.scenario().model.hidden;
    if (hasNorm)
        addNorm(layer);
    layer.addParameters(outputs * (hidden + (bias ? 1 : 0)));
    layer.countGemms(hidden * outputs * layer.tp());
    layer.linear(inputProjection(layer, name, outputs, hasNorm));
}

/// Kimi's decay and gate each come through a projection as narrow as a head, which every rank holds whole.
void addNarrowGates(LayerBuilder& layer, double rank, double outputs)
{
    const double hidden = layer.scenario().model.hidden;
    layer.addParameters(rank * (2 * hidden + outputs));
    layer.countGemms(rank * (2 * hidden + outputs * layer.tp()));
    layer.linear({.name = "Gates down", .inputs = hidden, .outputs = 2 * rank, .sharesInput = true});
    layer.linear({.name = "Gates up", .inputs = rank, .outputs = outputs});
}

} // namespace

/// The FLOPs are those of Megatron-LM's num_floating_point_operations: four products with the state for the delta rule.
void addBlock(LayerBuilder& layer, const LinearAttention& attention)
{
    const double heads = layer.partOf(attention.valueHeads, layer.tp());
    const double keys = layer.partOf(attention.keyHeads, layer.tp()) * attention.keySize;
    const double values = heads * attention.valueSize;
    const bool isKimi = attention.rule == LinearRule::KimiDelta;
    const bool isLightning = attention.rule == LinearRule::Lightning;
    const double decays = isLightning ? 0 : isKimi ? heads + keys : 2 * heads;
    const Recurrence mixer{.projectedWidth = 2 * (keys + values) + decays,
                           .convolvedWidth = 2 * keys + values,
                           .convolution = attention.convolution,
                           .outputWidth = values,
                           .stateValues = values * attention.keySize};

    addMixerInput(layer, "Linear attention's input", mixer.projectedWidth - (isKimi ? keys + values : 0), false);
    if (isKimi)
        addNarrowGates(layer, attention.keySize, keys + values);
    layer.addParameters(decays + (isLightning ? values : attention.valueSize));
    addConvolution(layer, mixer);
    addScan(layer, isLightning ? "Lightning attention" : "Delta rule", mixer, isLightning ? 4 : 8, scanChunkTokens);
    addGatedOutput(layer, "Linear attention's output", mixer, false);
}

/// Its scan keeps the state on the chip, and has only that state's few values to work on together.
void addBlock(LayerBuilder& layer, const Mamba1& mamba)
{
    const double inner = layer.partOf(mamba.inner, layer.tp());
    const double rank = mamba.stepRank;
    const double selectors = rank + 2.0 * mamba.stateSize;
    const Recurrence mixer{.projectedWidth = 2 * inner,
                           .convolvedWidth = inner,
                           .convolution = mamba.convolution,
                           .outputWidth = inner,
                           .stateValues = inner * mamba.stateSize};

    addMixerInput(layer, "Mamba's input", mixer.projectedWidth, mamba.bias);
    addConvolution(layer, mixer);
    layer.addParameters(inner * (selectors + rank + mamba.stateSize + 2 + (mamba.convolutionBias ? 1 : 0)));
    layer.countGemms(mamba.inner * (selectors + rank));
    // The step, B and C depend on all channels, so they are summed over the tp ranks in both directions.
    layer.linear({.name = "Selection", .inputs = inner, .outputs = selectors, .isBulk = false, .sharesInput = true});
    const Collective sum{TimeCategory::AllReduce, layer.tensorBytes(selectors), layer.context().layout.tensorGroup};
    layer.addForward({{"Selection", sum.kind, Role::Forward, sum}});
    layer.addBackward({{{"Selection", sum.kind, Role::Backward, sum}}});
    layer.linear({.name = "Time step", .inputs = rank, .outputs = inner, .isBulk = false});
    layer.keep(layer.tensorBytes(inner), RecomputeGroup::Gemm);
    addScan(layer, "Selective scan", mixer, 7, mamba.stateSize, false);
    addGatedOutput(layer, "Mamba's output", mixer, mamba.bias);
}

void addBlock(LayerBuilder& layer, const Mamba2& mamba)
{
    const double heads = layer.partOf(mamba.heads, layer.tp());
    const double inner = heads * mamba.headSize;
    const double convolved = inner + 2 * layer.partOf(mamba.groups, layer.tp()) * mamba.stateSize;
    const Recurrence mixer{.projectedWidth = inner + convolved + heads,
                           .convolvedWidth = convolved,
                           .convolution = mamba.convolution,
                           .outputWidth = inner,
                           .stateValues = inner * mamba.stateSize};

    addMixerInput(layer, "Mamba's input", mixer.projectedWidth, mamba.bias, !mamba.parallel);
    layer.addParameters(3 * heads + (mamba.convolutionBias ? convolved : 0) + (mamba.gatedNorm ? inner : 0));
    addConvolution(layer, mixer);
    addScan(layer, "State-space scan", mixer, 7, scanChunkTokens);
    addGatedOutput(layer, "Mamba's output", mixer, mamba.bias);
}

void addBlock(LayerBuilder& layer, const ShortConvolution& convolution)
{
    const double width = layer.partOf(layer.scenario().model.hidden, layer.tp());
    const Recurrence mixer{.projectedWidth = 3 * width,
                           .convolvedWidth = width,
                           .convolution = convolution.convolution,
                           .outputWidth = width};

    addMixerInput(layer, "Convolution's input", mixer.projectedWidth, convolution.bias);
    layer.addParameters(convolution.bias ? width : 0);
    addConvolution(layer, mixer);
    addGatedOutput(layer, "Convolution's output", mixer, convolution.bias);
}

} // namespace shardscope
