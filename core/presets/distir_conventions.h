#pragma once

#include "core/scenario/conventions.h"

namespace shardscope {

/// Of a DistIR calibration: its V100s, its stack and plain SGD.
inline Conventions distirCalibrationConventions()
{
    return {.tool = "DistIR", .cluster = "dgx2-v100", .stack = "distir", .optimizer = Optimizer::Sgd};
}

/// Of DistIR's runs, which are also in fp16, and in which a GPT makes a forward pass over 8 tokens.
inline Conventions distirRunConventions()
{
    Conventions conventions = distirCalibrationConventions();
    conventions.precision = Precision::Fp16;
    conventions.decoderTokens = 8;
    return conventions;
}

} // namespace shardscope
