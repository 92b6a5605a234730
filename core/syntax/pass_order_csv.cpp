#include "core/syntax/pass_order_csv.h"

#include "core/base/input_error.h"
#include "core/base/text.h"
#include "core/plan/order_rules.h"
#include "core/plan/validity.h"

#include <fmt/format.h>

#include <charconv>

namespace shardscope {
namespace {

/// A spreadsheet may have saved the cells with any of these between them, and in quotes.
constexpr std::string_view betweenCells = ",; \t\r\"";

struct OrderCell {
    int chunk = 0;
    std::string action; ///< in lower case
    std::optional<int> microBatch{};
};

std::optional<OrderCell> orderCellIn(std::string_view word)
{
    OrderCell cell;
    const char* end = word.data() + word.size();
    const auto [afterChunk, error] = std::from_chars(word.data(), end, cell.chunk);
    const char* digits = std::find_if(afterChunk, end, [](char letter) { return letter >= '0' && letter <= '9'; });
    cell.action = lowercase({afterChunk, digits});
    if (digits != end) {
        const auto [rest, failure] = std::from_chars(digits, end, cell.microBatch.emplace());
        if (rest != end || failure != std::errc())
            return std::nullopt;
    }
    return error == std::errc() && cell.chunk >= 0 ? std::optional(cell) : std::nullopt;
}

std::optional<PassLetter> letterOf(const OrderCell& cell)
{
    const auto letters = allOf<PassLetter>();
    const auto* found = firstWhere(letters, [&](PassLetter one) { return lowercase(keyOf(one)) == cell.action; });
    return found != nullptr && cell.microBatch ? std::optional(*found) : std::nullopt;
}

bool isTraffic(const OrderCell& cell)
{
    constexpr std::array<std::string_view, 7> actions{"send_f",  "recv_f",  "send_b",     "recv_b",
                                                      "unshard", "reshard", "reduce_grad"};
    return hasItem(actions, cell.action);
}

bool holdsNoCells(std::string_view line)
{
    return wordsOf(line, betweenCells).empty() || trimmed(line).starts_with('#') || line.starts_with("sep=");
}

std::vector<OrderedPass> orderRowIn(std::string_view line, std::string_view origin, const std::string& place)
{
    constexpr std::string_view pairEnd = ")overlap_f_b";
    std::vector<OrderedPass> row;
    for (const std::string_view written : wordsOf(line, betweenCells)) {
        const auto refuse = [&](std::string_view cause, std::string_view remedy) {
            constexpr std::size_t mostShown = 40;
            throw InputError(origin, place, fmt::format("\"{}\" {}", written.substr(0, mostShown), cause), remedy);
        };
        const bool opens = written.starts_with('(');
        const bool closes = lowercase(written).ends_with(pairEnd);
        const std::optional<OrderCell> cell =
            orderCellIn(written.substr(0, written.size() - (closes ? pairEnd.size() : 0)).substr(opens ? 1 : 0));
        if (cell && isTraffic(*cell))
            continue;
        const OrderCell read = cell.value_or(OrderCell());
        const std::optional<PassLetter> letter = letterOf(read);
        if (!letter)
            refuse("is not a pass", "Write the chunk, then F, B, I or W, then the micro-batch, such as 2F0");
        const OrderedPass pass{read.chunk, letter.value_or(PassLetter::Forward), read.microBatch.value_or(0), opens};
        if (pass.chunk > maxLayers || pass.microBatch >= maxForwardPasses)
            refuse("has a number that is too large", "Count the chunks and the micro-batches from 0");
        const bool isInPair = !row.empty() && row.back().isPairedWithNext;
        if (closes != isInPair || (opens && letter != PassLetter::Forward) ||
            (closes && letter != PassLetter::Backward))
            refuse("does not make a pair of an F and a B", "Write one like (0F7;7B3)OVERLAP_F_B");
        row.push_back(pass);
    }
    if (!row.empty() && row.back().isPairedWithNext)
        throw InputError(origin, place, "the last pair is not closed", "Write one like (0F7;7B3)OVERLAP_F_B");
    return row;
}

/// `lines` gets that of each stage.
PassOrder passOrderIn(std::string_view text, std::string_view origin, std::vector<int>& lines)
{
    // Each cell may come with its sends, and with empty ones.
    if (constexpr std::size_t mostBytes = 100 * maxOrderedPasses; text.size() > mostBytes)
        throw InputError(origin, {}, "is too large for an order of passes", "Use fewer micro-batches");
    PassOrder order;
    for (int number = 0; const std::string_view line : split(text, '\n')) {
        ++number;
        for (const std::string_view row : holdsNoCells(line) ? std::vector<std::string_view>() : wordsOf(line, "|")) {
            order.push_back(orderRowIn(row, origin, fmt::format("line {}", number)));
            lines.push_back(number);
        }
    }
    if (passCountOf(order) > maxOrderedPasses || order.size() > maxLayers)
        throw InputError(origin, {},
                         fmt::format("has more than the limit of {} passes or {} stages",
                                     formatGrouped(maxOrderedPasses), formatGrouped(maxLayers)),
                         "Use fewer micro-batches");
    return order;
}

} // namespace

bool isPassOrderCsv(std::string_view text)
{
    for (const std::string_view line : split(text, '\n')) {
        if (holdsNoCells(line))
            continue;
        const std::optional<OrderCell> first = orderCellIn(wordsOf(line, betweenCells).front());
        return first && (letterOf(*first) || isTraffic(*first));
    }
    return false;
}

PassOrder parsePassOrder(std::string_view text, std::string_view origin)
{
    std::vector<int> lines;
    return passOrderIn(text, origin, lines);
}

PassOrder readPassOrderCsv(std::string_view text, std::string_view file)
{
    std::vector<int> lines;
    PassOrder order = passOrderIn(text, file, lines);
    if (order.empty())
        throw InputError(file, {}, "holds no passes", "Write a row for each stage, with cells such as 2F0");
    if (const std::optional<OrderFault> fault = faultOf(order, PassNames::AsInFiles))
        throw InputError(file, fmt::format("line {}", lines[fault->stage]), fault->cause, fault->remedy);
    return order;
}

std::string passOrderCsv(const PassOrder& order)
{
    return joined(rowsOf(order), "\n") + '\n';
}

} // namespace shardscope
