#include "core/scenario/blocks/heads.h"

#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

BlockTraits Head::traits() const
{
    return {.makesLogits = true,
            .tiesEmbedding = tied,
            .isChecked = true,
            .features = featuresWhere({{Feature::LogitBias, bias}})};
}

std::int64_t Head::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    return parametersPerNorm(model, hidden) + (tied ? 0 : hidden * model.vocabulary) +
           (transform ? hidden * (hidden + 1) : 0) + (transform || bias ? model.vocabulary : 0);
}

Fields Head::fields()
{
    return {{"tied", "Tied to the embedding", "The head uses the embedding's matrix.", &tied},
            {"transform", "Transform", "As in BERT: a square matrix before the norm, and a bias on the logits.",
             &transform},
            {"bias", "Bias", "The logits have a bias.", &bias}};
}

BlockTraits Classifier::traits()
{
    return {};
}

std::int64_t Classifier::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    return (norm ? parametersPerNorm(model, hidden) : 0) + (hidden + 1) * (classes + (pooler ? hidden : 0));
}

Fields Classifier::fields()
{
    return {
        {"classes", "Classes", "Outputs for each sample.", count(classes, 0, maxVocabulary), required},
        {"norm", "Norm", "A final norm comes first.", &norm},
        {"pooler", "Pooler", "A square matrix comes before the classes.", &pooler},
    };
}

BlockTraits SquaredError::traits()
{
    return {.layerClass = LayerClass::Mlp};
}

Fields SquaredError::fields()
{
    return {};
}

} // namespace shardscope
