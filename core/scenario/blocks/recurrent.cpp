#include "core/scenario/blocks/recurrent.h"

#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

namespace {

constexpr int maxConvolution = 64;
constexpr int maxStateSize = 1 << 12;

Field convolutionField(int& tokens, int fewest = 1)
{
    return {"convolution", "Convolution", "How many tokens the causal convolution spans.",
            count(tokens, fewest, maxConvolution)};
}

Field stateField(int& size)
{
    return {"state_size", "State size", "The values that each channel remembers.", count(size, 1, maxStateSize),
            required};
}

Field biasField(bool& bias)
{
    return {"bias", "Bias", "The input and output projections have a bias.", &bias};
}

Field convolutionBiasField(bool& bias)
{
    return {"convolution_bias", "Convolution's bias", "The convolution has a bias.", &bias};
}

} // namespace

BlockTraits LinearAttention::traits() const
{
    return {.mixing = Mixing::Causal,
            .isRecurrent = true,
            .heads = valueHeads,
            .groups = keyHeads,
            .features = featuresWhere({{Feature::GatedDelta, rule == LinearRule::GatedDelta},
                                       {Feature::KimiDelta, rule == LinearRule::KimiDelta},
                                       {Feature::Lightning, rule == LinearRule::Lightning}})};
}

std::int64_t LinearAttention::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t heads = valueHeads;
    const std::int64_t keys = std::int64_t{keyHeads} * keySize;
    const std::int64_t values = heads * valueSize;
    const std::int64_t common =
        parametersPerNorm(model, hidden) + (hidden + convolution) * (2 * keys + values) + values * hidden;
    switch (rule) {
    case LinearRule::GatedDelta: return common + hidden * (values + 2 * heads) + 2 * heads + valueSize;
    case LinearRule::KimiDelta:
        return common + keySize * (2 * hidden + keys + values) + (hidden + 1) * heads + keys + valueSize;
    case LinearRule::Lightning: break;
    }
    return common + (hidden + 1) * values;
}

Fields LinearAttention::fields()
{
    return {
        {"rule", "Rule", "How the state decays and is written.", choice(rule)},
        {"key_heads", "Key heads", "tp must divide them.", count(keyHeads, 1, maxHeads), required},
        {"value_heads", "Value heads", "Each has a state of key size × value size. tp × cp must divide them.",
         count(valueHeads, 1, maxHeads), required},
        {"key_size", "Key size", "The width of one head's query and key.", count(keySize, 1, maxHeadSize), required},
        {"value_size", "Value size", "The width of one head's value.", count(valueSize, 1, maxHeadSize), required},
        convolutionField(convolution, 0),
    };
}

BlockTraits Mamba1::traits() const
{
    // Each channel has a state of its own, as a head has.
    return {.mixing = Mixing::Causal, .isRecurrent = true, .heads = inner, .features = {Feature::Mamba1}};
}

std::int64_t Mamba1::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t state = stateSize;
    const std::int64_t perChannel = 3 * hidden + convolution + (convolutionBias ? 1 : 0) + 2 * std::int64_t{stepRank} +
                                    3 * state + 2 + (bias ? 2 : 0);
    return parametersPerNorm(model, hidden) + inner * perChannel + (bias ? hidden : 0);
}

Fields Mamba1::fields()
{
    return {
        {"inner", "Channels", "The width between its projections. tp × cp must divide it.", count(inner, 1, maxInner),
         required},
        stateField(stateSize),
        {"step_rank", "Rank of the step", "The width that the time step is expanded from.",
         count(stepRank, 1, maxHidden), required},
        convolutionField(convolution),
        biasField(bias),
        convolutionBiasField(convolutionBias),
    };
}

BlockTraits Mamba2::traits() const
{
    return {.mixing = Mixing::Causal,
            .isRecurrent = true,
            .heads = heads,
            .groups = groups,
            .features = featuresWhere({{Feature::Mamba2, true}, {Feature::Parallel, parallel}})};
}

std::int64_t Mamba2::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t inner = std::int64_t{heads} * headSize;
    const std::int64_t convolved = inner + 2 * std::int64_t{groups} * stateSize;
    const std::int64_t projected = inner + convolved + heads;
    return (parallel ? 0 : parametersPerNorm(model, hidden)) + hidden * (projected + inner) +
           (bias ? projected + hidden : 0) + convolved * (convolution + (convolutionBias ? 1 : 0)) +
           3 * std::int64_t{heads} + (gatedNorm ? inner : 0);
}

Fields Mamba2::fields()
{
    return {
        {"heads", "Heads", "tp × cp must divide them.", count(heads, 1, maxHeads), required},
        {"head_size", "Head size", "The channels of one head.", count(headSize, 1, maxHeadSize), required},
        {"groups", "Groups", "The heads of a group share B and C. tp must divide the groups.",
         count(groups, 1, maxHeads)},
        stateField(stateSize),
        convolutionField(convolution),
        biasField(bias),
        convolutionBiasField(convolutionBias),
        {"gated_norm", "Gated norm", "A norm comes before the output projection.", &gatedNorm},
        sideBySide(parallel),
    };
}

BlockTraits ShortConvolution::traits()
{
    return {.mixing = Mixing::Causal, .isRecurrent = true, .features = {Feature::ShortConvolution}};
}

std::int64_t ShortConvolution::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    return parametersPerNorm(model, hidden) + hidden * (4 * hidden + convolution + (bias ? 5 : 0));
}

Fields ShortConvolution::fields()
{
    return {convolutionField(convolution), biasField(bias)};
}

} // namespace shardscope
