#include "core/scenario/blocks/residual.h"

#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

std::int64_t HyperConnection::parameters(const Model& model) const
{
    // A bias for each weight, and a scale for each kind: reading, writing, and mixing the streams.
    return mixes * (std::int64_t{streams} * model.hidden + 1) + std::min(mixes / streams, 3);
}

Fields HyperConnection::fields()
{
    return {{"streams", "Streams", "How many copies of the residual go from layer to layer.", count(streams, 1, 64),
             required},
            {"mixes", "Mixing weights", "How many it works out for each token.", count(mixes, 1, 1 << 13), required}};
}

Fields Vectors::fields()
{
    return {{"values", "Parameters", "Of all such vectors together.", count(values, 0, maxVocabulary), required}};
}

} // namespace shardscope
