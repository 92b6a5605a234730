#include "core/tensors/sharded_tensor.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

double partCountOf(const Cuts& cuts)
{
    double parts = 1;
    for (const Cut& cut : cuts)
        parts *= cut.stride == Cut::everyPart ? 1 : cut.parts;
    return parts;
}

/// How many parts to show of each cut.
std::vector<int> shownPartsOf(const Cuts& cuts, int mostParts, int gpus)
{
    std::vector<int> shown = mapped(cuts, &Cut::parts);
    const auto spareAt = [&](std::size_t index) {
        const int stride = cuts[index].stride;
        return shown[index] - std::max(2, stride == Cut::everyPart ? 0 : (gpus - 1) / stride + 1);
    };
    const auto product = [&] { return std::accumulate(shown.begin(), shown.end(), 1.0, std::multiplies()); };
    while (mostParts > 0 && product() > mostParts) {
        const std::size_t widest = std::ranges::max(std::views::iota(std::size_t{0}, cuts.size()), {}, spareAt);
        if (spareAt(widest) <= 0)
            break;
        shown[widest] -= std::min(spareAt(widest), shown[widest] / 2);
    }
    return shown;
}

std::string namesOfCuts(const Cuts& cuts)
{
    std::vector<std::string> names;
    for (const Cut& cut : cuts) {
        if (cut.stride != Cut::everyPart && !hasItem(names, cut.by))
            names.emplace_back(cut.by);
    }
    return joined(names, " and ");
}

} // namespace

TensorSide TensorSide::ofOwn(double own, Cuts cuts)
{
    std::erase_if(cuts, [](const Cut& cut) { return cut.parts == 1; });
    return {own * partCountOf(cuts), std::move(cuts)};
}

double TensorSide::own() const
{
    return size / partCountOf(cuts);
}

ShardedTensor transposed(ShardedTensor tensor)
{
    std::swap(tensor.rows, tensor.columns);
    tensor.isTransposed = !tensor.isTransposed;
    return tensor;
}

std::vector<SideShare> sharesOf(const TensorSide& side, int gpu, int mostParts, int gpus)
{
    const std::vector<int> shown = shownPartsOf(side.cuts, mostParts, gpus);
    std::vector<SideShare> shares{{}};
    for (std::size_t index = 0; index < side.cuts.size(); ++index) {
        const Cut& cut = side.cuts[index];
        const int parts = shown[index];
        // A part that has come round the ring from its far end is shown at the far end.
        const int own = cut.stride == Cut::everyPart ? 0 : cut.partOf(gpu);
        const int first = own < parts ? own : std::max(0, parts - (cut.parts - own));
        const int end = cut.stride == Cut::everyPart ? parts : first + 1;
        std::vector<SideShare> finer;
        for (const auto& [from, to] : shares) {
            for (int part = first; part < end; ++part)
                finer.push_back({std::lerp(from, to, 1.0 * part / parts), std::lerp(from, to, (part + 1.0) / parts)});
        }
        shares = std::move(finer);
    }
    return shares;
}

std::string describeShape(double rows, double columns)
{
    return fmt::format("{:.0f} × {:.0f}", std::ceil(rows), std::ceil(columns));
}

std::string describeCuts(const ShardedTensor& tensor)
{
    const std::string rows = namesOfCuts(tensor.rows.cuts);
    const std::string columns = namesOfCuts(tensor.columns.cuts);
    const std::string summands = namesOfCuts(tensor.summands);
    const std::string text =
        listed({rows.empty() ? "" : "rows by " + rows, columns.empty() ? "" : "columns by " + columns,
                summands.empty() ? "" : "to be summed over " + summands});
    return text.empty() ? "not cut" : text;
}

} // namespace shardscope
