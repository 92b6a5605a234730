#include "core/trainers/torchtitan/terms.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {

const TitanModel* titanModelOf(const Model& model)
{
    const auto* known = std::ranges::find(titanModels, parameterCount(model), &TitanModel::parameters);
    if (known == titanModels.end())
        return nullptr;
    // Llama 3 has the shape of Llama 3.1, but does not scale its positions.
    const std::optional<Numerics>& numerics = model.numerics;
    const bool differs =
        numerics && (numerics->ropeBase != known->ropeBase || numerics->ropeScaling == RopeScaling::None);
    return differs ? nullptr : known;
}

std::string TitanFormat::note() const
{
    const std::string_view name = precision == Precision::Fp8Rowwise ? keyOf(Precision::Fp8) : keyOf(precision);
    return fmt::format("no flag turns {} on: this runs in bf16 unless its config has a {} converter", name,
                       suffix.substr(1));
}

const TitanFormat* titanFormatOf(Precision precision)
{
    return firstWhere(titanFormats, [precision](const TitanFormat& format) { return format.precision == precision; });
}

bool titanHasLayersOf(const Model& model)
{
    const auto* attention = findBlock<Attention>(model);
    return isDecoder(model) && model.norm == Norm::Rms && (!model.numerics || model.numerics->unusual.empty()) &&
           (attention == nullptr || (attention->rotary && attention->norms == 1));
}

Schedule titanScheduleNamed(const JsonNode& name)
{
    const std::string word = lowercase(name.spelled());
    for (const Schedule schedule : allOf<Schedule>()) {
        if (!word.empty() && word == lowercase(titanNameOf(schedule)))
            return schedule;
    }
    name.fail(fmt::format("{} is not simulated", name.written()),
              "Use GPipe, 1F1B, Interleaved1F1B, LoopedBFS, InterleavedZeroBubble, ZBVZeroBubble or DualPipeV");
}

std::string_view titanNameOf(Schedule schedule)
{
    switch (schedule) {
    case Schedule::GPipe: return "GPipe";
    case Schedule::OneForwardOneBackward: return "1F1B";
    case Schedule::Interleaved: return "Interleaved1F1B";
    case Schedule::ZbV: return "ZBVZeroBubble";
    case Schedule::DualPipeV: return "DualPipeV";
    case Schedule::LoopedBfs: return "LoopedBFS";
    case Schedule::InterleavedZb: return "InterleavedZeroBubble";
    default: return {};
    }
}

int titanShardDegree(const Strategy& strategy)
{
    if (strategy.zero == Zero::Off)
        return 1;
    return strategy.shardGroup > 0 ? std::max(1, strategy.shardGroup / strategy.cp) : strategy.dp;
}

std::vector<int> TitanLayerSplit::split(int layers, int parts) const
{
    const int all = layers + first + last;
    const int each = all / parts;
    if (each < std::max({1, first, last}))
        return {};
    std::vector<int> counts(parts, each);
    std::fill_n(counts.begin(), all % parts, each + 1);
    counts.front() -= first;
    counts.back() -= last;
    return counts;
}

int TitanLayerSplit::partsWith(int layers, int layersPerStage) const
{
    return (layers + first + last + layersPerStage - 1) / layersPerStage;
}

std::optional<int> TitanLayerSplit::layersPerStage(int layers, int parts) const
{
    const int each = (layers + first + last + parts - 1) / parts;
    return partsWith(layers, each) == parts ? std::optional(each) : std::nullopt;
}

std::optional<TitanLayerSplit> layerSplitFor(std::span<const int> split, int stages)
{
    const int layers = std::accumulate(split.begin(), split.end(), 0);
    const auto parts = static_cast<int>(split.size());
    const auto gives = [&](TitanLayerSplit layerSplit) {
        return layerSplit.first >= 0 && layerSplit.last >= 0 &&
               std::ranges::equal(layerSplit.split(layers, parts), split) &&
               (parts <= 2 * stages || layerSplit.layersPerStage(layers, parts));
    };
    if (gives({}))
        return TitanLayerSplit();
    // The last part never gets a spare layer, and the first gets one if any does.
    const int heaviest = std::ranges::max(split);
    for (const int each : {heaviest, heaviest - 1}) {
        for (const int spare : {0, 1}) {
            if (const TitanLayerSplit layerSplit{each + spare - split.front(), each - split.back()}; gives(layerSplit))
                return layerSplit;
        }
    }
    return std::nullopt;
}

} // namespace shardscope
