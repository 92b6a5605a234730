#include "core/scenario/blocks/mlp.h"

#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

BlockTraits FeedForward::traits() const
{
    return {.mlpWidth = inner, .isChecked = true, .features = featuresWhere({{Feature::Parallel, parallel}})};
}

std::int64_t FeedForward::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t up = std::int64_t{inner} * (gated ? 2 : 1);
    return norms * parametersPerNorm(model, hidden) + hidden * (up + inner) + (bias ? up + hidden : 0);
}

Fields FeedForward::fields()
{
    return {
        {"inner", "Inner width", "The width between the MLP's matrices.", count(inner, 1, maxInner), required},
        {"gated", "Gated", "Three matrices, as in SwiGLU, in place of two.", &gated},
        {"bias", "Bias", "The matrices have biases.", &bias},
        normCount(norms),
        sideBySide(parallel),
    };
}

BlockTraits Experts::traits() const
{
    return {.experts = count,
            .expertsPerToken = perToken,
            .isChecked = true,
            .features = featuresWhere({{Feature::LatentExperts, latent > 0}, {Feature::SharedExpertGate, sharedGate}})};
}

std::int64_t parametersPerExpert(const Model& model, const Experts& experts)
{
    const std::int64_t width = experts.latent > 0 ? experts.latent : model.hidden;
    const std::int64_t up = std::int64_t{experts.inner} * (experts.gated ? 2 : 1);
    return width * (up + experts.inner) + (experts.bias ? up + width : 0);
}

std::int64_t Experts::idleParameters(const Model& model) const
{
    return (count - perToken) * parametersPerExpert(model, *this);
}

std::int64_t Experts::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t router = (hidden + (bias ? 1 : 0)) * count;
    const std::int64_t shared = hidden * sharedInner * (gated ? 3 : 2) + (sharedGate ? hidden : 0);
    return norms * parametersPerNorm(model, hidden) + router + shared + 2 * hidden * latent +
           count * parametersPerExpert(model, *this);
}

Fields Experts::fields()
{
    return {
        {"count", "Experts", "ep must divide them.", field_kinds::count(count, 1, maxExperts), required},
        {"per_token", "Experts per token", "How many the router sends each token to.",
         field_kinds::count(perToken, 1, maxExperts), required},
        {"inner", "Expert width", "The width between one expert's matrices.",
         field_kinds::count(inner, 1, maxExpertInner), required},
        {"shared_inner", "Shared width", "The width of the shared experts together; 0 for none.",
         field_kinds::count(sharedInner, 0, maxInner)},
        {"shared_gate", "Gate on the shared experts", "A learned score weighs their output.", &sharedGate},
        {"gated", "Gated", "Three matrices, as in SwiGLU, in place of two.", &gated},
        {"latent", "Latent width", "Tokens are narrowed to this before they go to the routed experts.",
         field_kinds::count(latent, 0, maxHidden, "Hidden size")},
        {"bias", "Bias", "The router and the routed experts have biases.", &bias},
        normCount(norms),
    };
}

BlockTraits Dense::traits() const
{
    return {.layerClass = LayerClass::Mlp,
            .experts = experts,
            .expertsPerToken = perToken,
            .inputs = inputs,
            .outputs = outputs,
            .perSample = perSample,
            .splitsWidth = true};
}

std::int64_t Dense::parameters(const Model& model) const
{
    const Widths widths = widthsOf(model, *this);
    const std::int64_t router = experts > 1 ? 1 : 0;
    return std::int64_t{widths.inputs} * experts * (widths.outputs + router);
}

std::int64_t Dense::idleParameters(const Model& model) const
{
    const Widths widths = widthsOf(model, *this);
    return std::int64_t{widths.inputs} * widths.outputs * (experts - perToken);
}

Fields Dense::fields()
{
    return {
        {"inputs", "Inputs", "The width that goes in.", count(inputs, 0, maxHidden, "Hidden size")},
        {"outputs", "Outputs", "The width that comes out.", count(outputs, 0, maxHidden, "As the inputs")},
        {"per_sample", "Per sample", "It works on one vector for each sample, not on every token.", &perSample},
        {"experts", "Experts", "Matrices for a router to choose from; 1 for a plain layer.",
         count(experts, 1, maxExperts)},
        {"per_token", "Experts per token", "How many the router sends each vector to.", count(perToken, 1, maxExperts)},
    };
}

} // namespace shardscope
