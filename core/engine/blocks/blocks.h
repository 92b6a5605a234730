#pragma once

#include "core/engine/layer_builder.h"

namespace shardscope {

// Each adds one block's operations, parameters and stored tensors to a layer.
void addBlock(LayerBuilder& layer, const Embedding& embedding);
void addBlock(LayerBuilder& layer, const PatchEmbedding& patches);
void addBlock(LayerBuilder& layer, const EmbeddingTables& tables);
void addBlock(LayerBuilder& layer, const Attention& attention);
void addBlock(LayerBuilder& layer, const LatentAttention& attention);
void addBlock(LayerBuilder& layer, const CompressedAttention& attention);
void addBlock(LayerBuilder& layer, const LinearAttention& attention);
void addBlock(LayerBuilder& layer, const Mamba1& mamba);
void addBlock(LayerBuilder& layer, const Mamba2& mamba);
void addBlock(LayerBuilder& layer, const ShortConvolution& convolution);
void addBlock(LayerBuilder& layer, const FeedForward& mlp);
void addBlock(LayerBuilder& layer, const Experts& experts);
void addBlock(LayerBuilder& layer, const Head& head);
void addBlock(LayerBuilder& layer, const Classifier& classifier);
void addBlock(LayerBuilder& layer, const Dense& dense);
void addBlock(LayerBuilder& layer, const SquaredError& loss);
void addBlock(LayerBuilder& layer, const Profiled& profiled);
void addBlock(LayerBuilder& layer, const LayerEmbedding& embedding);
void addBlock(LayerBuilder& layer, const HyperConnection& connection);
void addBlock(LayerBuilder& layer, const Vectors& vectors);
/// `lower` has read it before the layer's first block.
inline void addBlock(LayerBuilder& /*layer*/, const WeightFormats& /*formats*/) {}

// One depth of multi-token prediction is these two, with a layer between them.
void addMtpInput(LayerBuilder& layer, bool needsEmbedding);
void addMtpLogits(LayerBuilder& layer);

// The parts that blocks share.

/// A fused kernel's backward pass also rebuilds what it did not store: in attention, five GEMMs against two.
inline constexpr double fusedBackwardRatio = 2.5;

/// Over a tensor of `bytes`, with weights for `width` columns. It keeps its input; whoever uses the output keeps that.
void addNorm(LayerBuilder& layer, double width, double bytes);

/// Over the activations between blocks.
void addNorm(LayerBuilder& layer);
void addResidual(LayerBuilder& layer);

/// The projection of a block's input. Beside the block before and with no norm of its own, it finds that gathered.
Linear inputProjection(const LayerBuilder& layer, std::string_view name, double outputs, bool hasNorm = true);

/// From this device's heads back to the hidden size, with its parameters.
void addOutputProjection(LayerBuilder& layer, std::string_view name, double inputs, bool bias);
void keepDropoutMask(LayerBuilder& layer);

/// The rows of the vocabulary on one tensor-parallel rank, with their padding.
double vocabularyShard(const LayerBuilder& layer);

/// A small matrix with a bias, which every tensor-parallel rank holds whole.
void addWholeLinear(LayerBuilder& layer, std::string_view name, double inputs, double outputs, double rows);

} // namespace shardscope
