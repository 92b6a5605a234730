#pragma once

#include "core/engine/layer_builder.h"

namespace shardscope {

// Each adds one block's operations, parameters and stored tensors to a layer.
void addBlock(LayerBuilder& layer, const Embedding& embedding);
void addBlock(LayerBuilder& layer, const PatchEmbedding& patches);
void addBlock(LayerBuilder& layer, const Attention& attention);
void addBlock(LayerBuilder& layer, const LatentAttention& attention);
void addBlock(LayerBuilder& layer, const FeedForward& mlp);
void addBlock(LayerBuilder& layer, const Experts& experts);
void addBlock(LayerBuilder& layer, const Head& head);
void addBlock(LayerBuilder& layer, const Classifier& classifier);
void addBlock(LayerBuilder& layer, const Dense& dense);
void addBlock(LayerBuilder& layer, const SquaredError& loss);
void addBlock(LayerBuilder& layer, const Profiled& profiled);

// The parts that blocks share.

/// Over a tensor of `bytes`, with weights for `width` columns. It keeps its input; whoever uses the output keeps that.
void addNorm(LayerBuilder& layer, double width, double bytes);

/// Over the activations between blocks.
void addNorm(LayerBuilder& layer);
void addResidual(LayerBuilder& layer);
void keepDropoutMask(LayerBuilder& layer);

} // namespace shardscope
