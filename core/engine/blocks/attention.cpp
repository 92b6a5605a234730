#include "core/engine/blocks/attention_core.h"

namespace shardscope {

void addBlock(LayerBuilder& layer, const Attention& attention)
{
    const double hidden = layer.scenario().model.hidden;
    const double headSize = attention.headSize;
    const bool makesKeys = attention.keys != KeySource::EarlierLayer;
    const AttentionCore core{.heads = layer.partOf(attention.heads, layer.tp()),
                             .kvHeads = layer.partOf(attention.kvHeads, layer.tp()),
                             .keySize = headSize,
                             .valueSize = attention.valueSize > 0 ? attention.valueSize : headSize,
                             .isCausal = attention.causal,
                             .window = attention.slidingWindow,
                             .isChunked = attention.chunked,
                             .ownsCache = makesKeys};
    const double projected = attention.projectedWidth(core.heads, core.kvHeads);
    const double rotated = core.queryWidth() + (makesKeys ? core.kvHeads * headSize : 0);
    layer.addParameters(projected * (hidden + (attention.qkvBias ? 1 : 0)) + (attention.sinks ? core.heads : 0));
    layer.countGemms(hidden *
                     (attention.projectedWidth(attention.heads, attention.kvHeads) + attention.heads * core.valueSize));

    if (attention.norms > 0)
        addNorm(layer);
    Linear qkv = inputProjection(layer, "QKV projection", projected);
    qkv.branches = 3;
    qkv.keyOutputs = makesKeys ? core.kvHeads * headSize : 0;
    qkv.valueOutputs = makesKeys && attention.keys != KeySource::KeysAreValues ? core.kvHeads * core.valueSize : 0;
    layer.enter(Site::QkvLinear);
    layer.linear(qkv);
    if (attention.queryKeyNorm)
        addNorm(layer, attention.wholeQueryKeyNorm ? rotated : (makesKeys ? 2 : 1) * headSize,
                layer.tensorBytes(rotated));
    if (attention.rotary)
        addRotary(layer, rotated);
    if (attention.keys != KeySource::Tower)
        addCore(layer, core);
    if (attention.gate != OutputGate::None)
        addOutputGate(layer, core.outputWidth(), attention.gate == OutputGate::Head ? core.heads : core.outputWidth());
    addOutputProjection(layer, "Attention output", core.outputWidth(), attention.outputBias);
    if (attention.norms > 1)
        addNorm(layer);
    addResidual(layer);
}

} // namespace shardscope
