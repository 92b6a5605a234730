#pragma once

#include "core/engine/layer_builder.h"

namespace shardscope {

// Each adds one block's operations, parameters and stored tensors to a layer.
void addBlock(LayerBuilder& layer, const Embedding& embedding);
void addBlock(LayerBuilder& layer, const PatchEmbedding& patches);
void addBlock(LayerBuilder& layer, const EmbeddingTables& tables);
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

/// The rows of the vocabulary on one tensor-parallel rank, with their padding.
double vocabularyShard(const LayerBuilder& layer);

/// A small matrix with a bias, which every tensor-parallel rank holds whole.
void addWholeLinear(LayerBuilder& layer, std::string_view name, double inputs, double outputs, double rows);

} // namespace shardscope
