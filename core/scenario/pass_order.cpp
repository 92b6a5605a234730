#include "core/scenario/pass_order.h"

#include "core/base/ranges.h"

#include <fmt/format.h>

namespace shardscope {

std::size_t passCountOf(const PassOrder& order)
{
    return sumOf(order, [](const std::vector<OrderedPass>& row) { return row.size(); });
}

std::string cellOf(const OrderedPass& pass)
{
    return fmt::format("{}{}{}", pass.chunk, keyOf(pass.letter), pass.microBatch);
}

std::vector<std::string> rowsOf(const PassOrder& order)
{
    return mapped(order, [](const std::vector<OrderedPass>& row) {
        std::string text;
        for (std::size_t index = 0; index < row.size(); ++index) {
            text += index > 0 ? "," : "";
            if (row[index].isPairedWithNext) {
                text += fmt::format("({};{})OVERLAP_F_B", cellOf(row[index]), cellOf(row[index + 1]));
                ++index;
            } else {
                text += cellOf(row[index]);
            }
        }
        return text;
    });
}

int movePass(PassOrder& order, PassPlace place, int before)
{
    std::vector<OrderedPass>& row = order[place.stage];
    const auto endsPair = [&](int index) { return index > 0 && row[index - 1].isPairedWithNext; };
    const int first = place.index - (endsPair(place.index) ? 1 : 0);
    const int end = first + (row[first].isPairedWithNext ? 2 : 1);
    before = std::clamp(before, 0, static_cast<int>(row.size()));
    // It goes past the whole of another pair.
    if (endsPair(before))
        before += before > first ? 1 : -1;
    if (before < first) {
        std::rotate(row.begin() + before, row.begin() + first, row.begin() + end);
        return place.index - (first - before);
    }
    before = std::max(before, end);
    std::rotate(row.begin() + first, row.begin() + end, row.begin() + before);
    return place.index + (before - end);
}

int splitOrJoin(PassOrder& order, PassPlace place)
{
    std::vector<OrderedPass>& row = order[place.stage];
    const OrderedPass pass = row[place.index];
    if (pass.letter == PassLetter::Backward) {
        if (place.index > 0)
            row[place.index - 1].isPairedWithNext = false;
        row[place.index].letter = PassLetter::InputGradient;
        row.insert(row.begin() + place.index + 1, {pass.chunk, PassLetter::WeightGradient, pass.microBatch});
        return place.index;
    }
    const OrderedPass input{pass.chunk, PassLetter::InputGradient, pass.microBatch};
    if (pass.letter == PassLetter::Forward || !hasItem(row, input))
        return place.index;
    std::erase(row, OrderedPass{pass.chunk, PassLetter::WeightGradient, pass.microBatch});
    const auto joined = std::ranges::find(row, input);
    joined->letter = PassLetter::Backward;
    return static_cast<int>(joined - row.begin());
}

} // namespace shardscope
