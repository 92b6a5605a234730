#include "core/scenario/blocks/profiled.h"

#include "core/scenario/field_kinds.h"

#include <cmath>

namespace shardscope {

using namespace field_kinds;

BlockTraits Profiled::traits() const
{
    return {.layerClass = role == ProfiledRole::Embedding ? LayerClass::Embedding : LayerClass::Transformer,
            .isEndLayer = role != ProfiledRole::Body};
}

std::int64_t Profiled::parameters(const Model& /*model*/) const
{
    return std::llround(parameterBytes / profiledBytesPerParameter);
}

std::int64_t Profiled::idleParameters(const Model& /*model*/) const
{
    return std::llround((1 - activeShare) * parameterBytes / profiledBytesPerParameter);
}

Fields Profiled::fields()
{
    return {
        {"row", "Row", "The layer's place in the profile lists, from 0.", count(row, 0, maxLayers), required},
        {"role", "Role", "What kind of layer was measured.", choice(role)},
        {"active_share", "Active share", "Of the parameters, those that a token goes through.",
         real(activeShare, 0, 1, {"%", 0.01})},
        {"parameter_bytes", "Weights", "The size of the layer's weights before tensor parallelism.",
         real(parameterBytes, 0, maxLayerBytes, {"MiB", bytesPerMiB}), required},
    };
}

} // namespace shardscope
