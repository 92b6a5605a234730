#include "core/engine/lengths.h"

#include "core/base/ranges.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace shardscope {
namespace {

/// Each is priced by itself, so more micro-batches than this are grouped with those of about their weight.
constexpr int mostVariants = 16;

/// By Box and Muller's method, since the standard library's distributions differ between compilers.
double drawNormal(std::mt19937& random)
{
    const auto uniform = [&] { return (static_cast<double>(random()) + 0.5) / 0x1p32; };
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<LengthShares> drawSamples(const Workload& workload)
{
    const Lengths& lengths = workload.lengths;
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same lengths every time are the point.
    const double sequence = workload.sequence;
    const auto drawDocument = [&] {
        const double factor = std::exp(lengths.spread * (drawNormal(random) - lengths.spread / 2));
        return std::clamp(std::round(lengths.meanTokens * factor), 1.0, sequence);
    };
    std::vector<LengthShares> samples(workload.globalBatch);
    for (LengthShares& sample : samples) {
        if (lengths.packing == Packing::Padded) {
            sample.tokens = sample.document = drawDocument() / sequence;
            continue;
        }
        // The last document is cut to fit. A token's document is long in proportion to its length.
        double squares = 0;
        for (double left = sequence; left > 0;) {
            const double tokens = std::min(left, drawDocument());
            squares += tokens * tokens;
            left -= tokens;
        }
        sample.document = squares / (sequence * sequence);
    }
    return samples;
}

LengthShares meanOf(std::span<const LengthShares> parts)
{
    const double tokens = sumOf(parts, &LengthShares::tokens);
    return {tokens / static_cast<double>(parts.size()),
            sumOf(parts, [](const LengthShares& part) { return part.tokens * part.document; }) / tokens};
}

/// The replicas that wait for each other within every pass, for weights or for experts.
int replicasInStep(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    const int forExperts = strategy.ep > 1 ? strategy.ep * expertTp(scenario) / (strategy.tp * strategy.cp) : 1;
    return strategy.zero == Zero::Weights ? strategy.dp : std::clamp(forExperts, 1, strategy.dp);
}

} // namespace

UnevenBatches LengthDraw::batchesOf(const Scenario& scenario)
{
    const auto& [model, cluster, strategy, workload, stack] = scenario;
    if (std::ssize(m_samples) != workload.globalBatch)
        m_samples = drawSamples(workload);
    // It only ranks micro-batches, so the usual count of FLOPs will do.
    const double attentionRatio =
        1.0 * layerCount(model) * workload.sequence * model.hidden / static_cast<double>(activeParameterCount(model));
    const auto workOf = [attentionRatio](const LengthShares& batch) {
        return batch.tokens * (1 + attentionRatio * batch.document);
    };

    const int count = microBatchCount(scenario);
    const int together = replicasInStep(scenario);
    std::vector groups((strategy.dp - 1) / together + 1, std::vector<LengthShares>(count, {0, 0}));
    for (int index = 0; index < count * strategy.dp; ++index) {
        const auto samples =
            std::span(m_samples).subspan(std::size_t{1} * index * strategy.microBatch, strategy.microBatch);
        const LengthShares batch = workload.lengths.packing == Packing::Padded
                                       ? std::ranges::max(samples, {}, &LengthShares::tokens)
                                       : meanOf(samples);
        LengthShares& heaviest = groups[index % strategy.dp / together][index / strategy.dp];
        heaviest = std::ranges::max(heaviest, batch, {}, workOf);
    }
    const std::vector<LengthShares>& batches =
        *std::ranges::max_element(groups, {}, [&](const std::vector<LengthShares>& own) { return sumOf(own, workOf); });

    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int batch) { return workOf(batches[batch]); });
    UnevenBatches uneven{.variants = {}, .variantOf = std::vector<int>(count), .mean = meanOf(m_samples)};
    const int variants = std::min(count, mostVariants);
    for (int variant = 0; variant < variants; ++variant) {
        std::vector<LengthShares> members;
        for (int place = variant * count / variants; place < (variant + 1) * count / variants; ++place) {
            members.push_back(batches[order[place]]);
            uneven.variantOf[order[place]] = variant;
        }
        uneven.variants.push_back(meanOf(members));
    }
    return uneven;
}

} // namespace shardscope
