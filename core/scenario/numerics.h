#pragma once

#include "core/base/enums.h"

namespace shardscope {

enum class Activation : std::uint8_t { Silu, Gelu, QuickGelu, SquaredRelu, Other };

constexpr auto namesOf(Activation)
{
    return std::to_array<EnumName>({{"silu", "SiLU"},
                                    {"gelu", "GELU"},
                                    {"quick_gelu", "quick GELU"},
                                    {"relu2", "squared ReLU"},
                                    {"other", "another function"}});
}

enum class RopeScaling : std::uint8_t { None, Linear, Llama3, Yarn, Other };

constexpr auto namesOf(RopeScaling)
{
    return std::to_array<EnumName>(
        {{"none", "None"}, {"linear", "Linear"}, {"llama3", "Llama 3"}, {"yarn", "YaRN"}, {"other", "Another"}});
}

enum class RouterScore : std::uint8_t { Softmax, Sigmoid };

constexpr auto namesOf(RouterScore)
{
    return std::to_array<EnumName>({{"softmax", "Softmax"}, {"sigmoid", "Sigmoid"}});
}

/// What a model computes, beyond its shape. Only the router's groups bear on time, but a launch script without the
/// rest would train another model. model_fields.cpp says what each member means.
struct Numerics {
    double normEpsilon = 1e-5;
    Activation activation = Activation::Silu;
    double activationLimit = 0;
    double linearOffset = 0;
    std::string unusual{};

    // Rotary positions
    double ropeBase = 10'000;
    double ropeShare = 1;
    RopeScaling ropeScaling = RopeScaling::None;
    double ropeFactor = 1;
    int ropeOriginalSequence = 0;
    double yarnBetaFast = 32;
    double yarnBetaSlow = 1;
    double yarnMscale = 1;
    double yarnMscaleAllDim = 0;
    bool yarnTruncates = true;

    // The experts' router
    RouterScore routerScore = RouterScore::Softmax;
    bool routerNormalizes = true;
    int routerGroups = 1;
    int routerTopGroups = 1;
    double routerScale = 1;
    bool routerBias = false;
    double auxLoss = 0;
    bool auxLossPerSequence = false;

    bool operator==(const Numerics&) const = default;
};

} // namespace shardscope
