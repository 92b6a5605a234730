#include "core/scenario/blocks/embeddings.h"

#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

BlockTraits Embedding::traits() const
{
    return {.layerClass = LayerClass::Embedding, .isChecked = true};
}

std::int64_t Embedding::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    return hidden * (model.vocabulary + learnedPositions + tokenTypes) + (norm ? parametersPerNorm(model, hidden) : 0);
}

Fields Embedding::fields()
{
    return {
        {"learned_positions", "Learned positions", "Rows of the position table; 0 for rotary positions.",
         count(learnedPositions, 0, maxSequenceLength)},
        {"token_types", "Token types", "Rows of the segment table, as in BERT.", count(tokenTypes, 0, maxVocabulary)},
        {"norm", "Norm", "A norm follows the lookup.", &norm},
    };
}

std::int64_t LayerEmbedding::parameters(const Model& model) const
{
    // It projects the first embedding, a gate, and the result back.
    return width * (rows + 3 * std::int64_t{model.hidden}) + parametersPerNorm(model, model.hidden);
}

Fields LayerEmbedding::fields()
{
    return {{"rows", "Rows", "Of its table.", count(rows, 1, maxVocabulary), required},
            {"width", "Width", "The values in a row.", count(width, 1, maxHidden), required}};
}

BlockTraits PatchEmbedding::traits() const
{
    return {.layerClass = LayerClass::Embedding, .readsImages = true};
}

std::int64_t PatchEmbedding::parameters(const Model& model) const
{
    constexpr int biasAndClassToken = 2;
    return std::int64_t{model.hidden} * (patchValues + positions + biasAndClassToken);
}

Fields PatchEmbedding::fields()
{
    return {
        {"patch_values", "Values in a patch", "Pixels times channels.", count(patchValues, 1, maxInner), required},
        {"positions", "Positions", "The patches of an image, and one for the class token.",
         count(positions, 1, maxSequenceLength), required},
    };
}

BlockTraits EmbeddingTables::traits() const
{
    return {.layerClass = LayerClass::Embedding, .perSample = true, .pooledValues = 1.0 * tables * width};
}

std::int64_t EmbeddingTables::parameters(const Model& /*model*/) const
{
    return std::int64_t{tables} * rows * width;
}

Fields EmbeddingTables::fields()
{
    return {
        {"tables", "Tables", "One for each sparse feature.", count(tables, 1, maxTables), required},
        {"rows", "Rows", "Of one table, on average.", count(rows, 1, maxTableRows), required},
        {"width", "Width", "The values in a row.", count(width, 1, maxTableWidth), required},
        {"pooling", "Pooling", "The rows that a sample reads from each table and sums.", count(pooling, 1, maxPooling),
         required},
    };
}

} // namespace shardscope
