#include "core/scenario/blocks/weight_formats.h"

#include "core/base/ranges.h"
#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

Fields WeightFormats::fields()
{
    Fields all = mapped(allOf<WeightPart>(), [this](WeightPart part) {
        return Field{keyOf(part), labelOf(part), "How these matrices are stored while they are not trained.",
                     choice(parts[part])};
    });
    all.push_back({"grouped_bits", "Bits of a weight", "Of AWQ, GPTQ, NF4 or 4 bits, with the scales; 0 for the usual.",
                   real(groupedBits, 0, 32)});
    return all;
}

} // namespace shardscope
