#include "core/search/stages/partition.h"

#include <cmath>

namespace shardscope {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// The stages from one cut and layer to the end. Going backwards, each knows how many micro-batches it must hold.
struct Suffix {
    int stages = 0;
    double slowest = 0;
    double total = 0;
    double tail = 0;
    double room = never; ///< for micro-batches, on the fullest stage that more stages before it would fill further
    double promise = 0;  ///< which of too many to keep

    int span = 0;
    int end = 0;
    const Suffix* rest = nullptr;

    bool isNoWorseThan(const Suffix& other) const
    {
        return stages <= other.stages && slowest <= other.slowest && total <= other.total && tail <= other.tail &&
               room >= other.room;
    }
};

class Partitioner {
public:
    explicit Partitioner(const PartitionProblem& problem)
        : m_problem(problem),
          m_layers(static_cast<int>(problem.workBefore.size()) - 1),
          m_endingAt(problem.lastCut + 1),
          m_heads(problem.lastCut + 1),
          m_cells(m_heads.size() * problem.workBefore.size())
    {
        for (int span = 0; span < std::ssize(problem.spans); ++span)
            m_endingAt[problem.spans[span].to].push_back(span);
        m_heads.front().isReached = true;
        for (int cut = 1; cut <= problem.lastCut; ++cut) {
            for (const int index : m_endingAt[cut])
                extend(m_heads[cut], problem.spans[index]);
        }
    }

    double leastSeconds() const { return m_heads.back().isReached ? boundOf({}, m_problem.lastCut, m_layers) : never; }

    std::vector<Partition> solve(double limitSeconds)
    {
        m_limit = limitSeconds;
        for (std::vector<Suffix>& cell : m_cells)
            cell.clear();
        cellAt(m_problem.lastCut, m_layers).emplace_back();
        for (int cut = m_problem.lastCut; cut > 0; --cut) {
            for (int end = 1; end <= m_layers; ++end) {
                if (!cellAt(cut, end).empty())
                    addStagesBefore(cut, end);
            }
        }
        std::vector<Partition> partitions;
        for (const Suffix& whole : cellAt(0, 0)) {
            Partition& partition = partitions.emplace_back(Partition{{}, {}, whole.promise});
            int first = 0;
            for (const Suffix* stage = &whole; stage->rest != nullptr; first = stage->end, stage = stage->rest) {
                partition.spans.push_back(stage->span);
                partition.layers.push_back(stage->end - first);
            }
        }
        std::ranges::sort(partitions, {}, [](const Partition& partition) {
            return std::pair(partition.seconds, partition.spans.size());
        });
        return partitions;
    }

private:
    /// The best that the devices before a cut could do, if layers could be divided freely.
    struct Head {
        bool isReached = false;
        double workPerSecond = 0;    ///< of all their stages together
        double fastestPerSecond = 0; ///< of any one
    };

    void extend(Head& head, const StageSpan& span) const
    {
        const Head& before = m_heads[span.from];
        if (!before.isReached)
            return;
        const double speed = 1 / std::max(span.secondsPerWork, std::numeric_limits<double>::epsilon());
        head = {true, std::max(head.workPerSecond, before.workPerSecond + speed),
                std::max({head.fastestPerSecond, before.fastestPerSecond, speed})};
    }

    std::vector<Suffix>& cellAt(int cut, int layer) { return m_cells[cut * m_problem.workBefore.size() + layer]; }

    double boundOf(const Suffix& suffix, int cut, int layer) const
    {
        if (cut == 0)
            return passSeconds(suffix.total, suffix.slowest) + suffix.tail;
        const double work = m_problem.workBefore[layer];
        return passSeconds(suffix.total + work / m_heads[cut].fastestPerSecond,
                           std::max(suffix.slowest, work / m_heads[cut].workPerSecond));
    }

    double passSeconds(double total, double slowest) const
    {
        return m_problem.microBatches * slowest + m_problem.bubbleShare * (total - slowest);
    }

    void addStagesBefore(int cut, int end)
    {
        for (const int span : m_endingAt[cut]) {
            const int from = m_problem.spans[span].from;
            if (!m_heads[from].isReached)
                continue;
            // The devices before this stage need a layer, if there are any, and can take only so many in time.
            int first = from == 0 ? 0 : end - 1;
            while (first > 0 && boundOf({}, from, first) >= m_limit)
                --first;
            while (first >= std::min(from, 1) && addStage(span, first, end))
                --first;
        }
    }

    /// Says whether a further layer might still do.
    bool addStage(int span, int first, int end)
    {
        const auto [from, to, secondsPerWork] = m_problem.spans[span];
        const StageLoad load = m_problem.loadOf(span, first, end);
        const double all = m_problem.microBatches;
        bool mayGrow = false;
        for (const Suffix& rest : cellAt(to, end)) {
            Suffix suffix{.stages = rest.stages + 1,
                          .slowest = std::max(rest.slowest, load.seconds),
                          .total = rest.total + load.seconds,
                          .tail = std::max(load.tailSeconds, rest.tail - load.backwardSeconds),
                          .room = std::min(rest.room, std::floor(load.mostInFlight)),
                          .promise = 0,
                          .span = span,
                          .end = end,
                          .rest = &rest};
            if (suffix.room < std::min(all, m_problem.heldForEachStage * suffix.stages) ||
                passSeconds(suffix.total, suffix.slowest) >= m_limit)
                continue;
            mayGrow = true;
            if (!m_problem.holdsAsTheFirst || suffix.room >= all)
                suffix.room = never;
            const double bound = boundOf(suffix, from, first);
            suffix.promise = bound + (from > 0 ? suffix.tail : 0);
            if (bound < m_limit && from > 0)
                keep(cellAt(from, first), suffix);
            else if (bound < m_limit && m_problem.stageCounts.contains(suffix.stages))
                keepWhole(suffix);
        }
        return mayGrow;
    }

    void keepWhole(const Suffix& whole)
    {
        std::vector<Suffix>& cell = cellAt(0, 0);
        if (const auto known = std::ranges::find(cell, whole.stages, &Suffix::stages); known == cell.end())
            cell.push_back(whole);
        else if (whole.promise < known->promise)
            *known = whole;
    }

    void keep(std::vector<Suffix>& cell, const Suffix& suffix) const
    {
        // Under a limit on their number, fewer stages are not better.
        const auto competes = [&](const Suffix& other) {
            return m_problem.stageCounts.isAny() || other.stages == suffix.stages;
        };
        if (std::ranges::any_of(cell,
                                [&](const Suffix& other) { return competes(other) && other.isNoWorseThan(suffix); }))
            return;
        std::erase_if(cell, [&](const Suffix& other) { return competes(other) && suffix.isNoWorseThan(other); });
        cell.push_back(suffix);
        if (static_cast<std::size_t>(std::ranges::count_if(cell, competes)) > m_problem.width)
            cell.erase(std::ranges::max_element(
                cell, {}, [&](const Suffix& other) { return competes(other) ? other.promise : -1; }));
    }

    const PartitionProblem& m_problem;
    int m_layers;
    std::vector<std::vector<int>> m_endingAt;
    std::vector<Head> m_heads;
    std::vector<std::vector<Suffix>> m_cells;
    double m_limit = never;
};

} // namespace

std::vector<Partition> bestPartitions(const PartitionProblem& problem, double limitSeconds)
{
    Partitioner partitioner(problem);
    const double least = partitioner.leastSeconds();
    // A close limit leaves few pipelines to extend, and the best is seldom far above the lower bound.
    for (const double limit : {1.5 * least, 3 * least}) {
        if (limit >= limitSeconds)
            break;
        if (std::vector<Partition> best = partitioner.solve(limit); !best.empty())
            return best;
    }
    return least < limitSeconds ? partitioner.solve(limitSeconds) : std::vector<Partition>();
}

} // namespace shardscope
