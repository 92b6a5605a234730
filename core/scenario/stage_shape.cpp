#include "core/scenario/stage_shape.h"

#include "core/base/input_error.h"
#include "core/base/text.h"
#include "core/scenario/cluster.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// Each is simulated by itself.
constexpr std::size_t mostShares = 1024;

/// One or two counts with `mark` between them.
std::vector<int> countsAround(std::string_view text, char mark, int most)
{
    std::string list(text);
    std::ranges::replace(list, mark, ',');
    const std::vector<int> counts = parseCounts(list, 0).value_or(std::vector<int>());
    return counts.size() > 2 || std::ranges::any_of(counts, [most](int count) { return count > most; })
               ? std::vector<int>()
               : counts;
}

std::optional<StageShape> parseStage(std::string_view text)
{
    const std::size_t colon = text.find(':');
    const std::vector<int> degrees = countsAround(text.substr(0, colon), 'x', maxDevices);
    if (degrees.size() != 2 || degrees[0] == 0 || degrees[1] == 0)
        return std::nullopt;
    StageShape stage{degrees[0], degrees[1]};
    if (colon == std::string_view::npos)
        return stage;

    std::int64_t replicas = 0;
    for (const std::string_view item : split(text.substr(colon + 1), '+')) {
        const std::vector<int> counts = countsAround(item, '@', maxGlobalBatch);
        const int count = counts.size() == 2 ? counts.front() : 1;
        replicas += count;
        if (counts.empty() || count == 0 || replicas > maxDevices || stage.shares.size() == mostShares)
            return std::nullopt;
        append(stage.shares, {count, counts.back()});
    }
    return stage;
}

} // namespace

void append(Shares& shares, Share share)
{
    if (!shares.empty() && shares.back().samples == share.samples)
        shares.back().replicas += share.replicas;
    else if (share.replicas > 0)
        shares.push_back(share);
}

std::int64_t samplesOf(const Shares& shares)
{
    return sumOf(shares, [](const Share& share) { return std::int64_t{share.replicas} * share.samples; });
}

Shares evenShares(int replicas, int samples)
{
    Shares shares;
    append(shares, {samples % replicas, samples / replicas + 1});
    append(shares, {replicas - samples % replicas, samples / replicas});
    return shares;
}

std::optional<std::vector<StageShape>> tryParseStages(std::string_view text)
{
    std::string words = lowercase(text);
    std::ranges::replace(words, ',', ' ');
    std::vector<StageShape> stages;
    for (const std::string_view word : split(words, ' ')) {
        if (word.empty())
            continue;
        std::optional<StageShape> stage = parseStage(word);
        if (!stage)
            return std::nullopt;
        stages.push_back(std::move(*stage));
    }
    return stages;
}

std::vector<StageShape> parseStages(std::string_view text, std::string_view file, std::string_view place)
{
    std::optional<std::vector<StageShape>> stages = tryParseStages(text);
    if (!stages)
        throw InputError(
            file, place, fmt::format("\"{}\" is not a list of stages", text),
            fmt::format("Write dp x tp for each, like 4x2,8x1; 8x1:4@6+4@2 gives four replicas 6 samples and four 2, "
                        "and the limit is {} such shares",
                        formatGrouped(mostShares)));
    return std::move(*stages);
}

int samplesImpliedBy(std::span<const StageShape> stages)
{
    std::int64_t samples = 1;
    for (const StageShape& stage : stages)
        samples = std::min<std::int64_t>(std::lcm(samples, stage.dp), maxGlobalBatch);
    if (const StageShape* stated = firstWhere(stages, [](const StageShape& stage) { return !stage.shares.empty(); }))
        samples = samplesOf(stated->shares);
    return static_cast<int>(std::clamp<std::int64_t>(samples, 1, maxGlobalBatch));
}

std::string formatStages(std::span<const StageShape> stages)
{
    std::string text;
    for (const StageShape& stage : stages) {
        text += fmt::format("{}{}x{}", text.empty() ? "" : " ", stage.dp, stage.tp);
        for (const Share& share : stage.shares)
            text += fmt::format("{}{}@{}", &share == stage.shares.data() ? ':' : '+', share.replicas, share.samples);
    }
    return text;
}

} // namespace shardscope
