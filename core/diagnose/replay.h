#pragma once

#include "core/diagnose/matching.h"

#include <utility>

namespace shardscope {

/// A trace as a graph, to be run again with other times. An operation follows whatever had ended on its device when it
/// began, and a call's transfer begins once all its parts have come. The gaps between them are left out.
class Replay {
public:
    struct Node {
        const TracedOp* op;
        int device;
        int firstBefore; ///< into the list of what nodes follow
        Duration gap;    ///< for which nothing that it follows was running any more
    };

    /// It refers to `matched`.
    explicit Replay(const MatchedTrace& matched);

    /// Each comes after all that it waits for.
    std::span<const Node> nodes() const { return m_nodes; }

    /// Until all have ended, where the node of each index takes `lengthOf(index)`.
    template <class LengthOf>
    Duration run(const LengthOf& lengthOf)
    {
        std::ranges::fill(m_callStarts, Duration::zero());
        const auto endOf = [this](std::size_t index) {
            const int call = m_calls[index];
            return m_ends[index] + (call == noCall ? Duration::zero() : m_callStarts[call]);
        };
        for (std::size_t index = 0; index < m_nodes.size(); ++index) {
            Duration start{};
            for (const int before : followedBy(index))
                start = std::max(start, endOf(before));
            if (const int call = m_calls[index]; call != noCall)
                m_callStarts[call] = std::max(m_callStarts[call], std::exchange(start, {}));
            m_ends[index] = std::min(start + lengthOf(index), longestDuration);
        }
        Duration end{};
        for (std::size_t index = 0; index < m_nodes.size(); ++index)
            end = std::max(end, endOf(index));
        return end;
    }

private:
    class Builder;

    std::span<const int> followedBy(std::size_t index) const
    {
        return {m_before.begin() + m_nodes[index].firstBefore,
                index + 1 < m_nodes.size() ? m_before.begin() + m_nodes[index + 1].firstBefore : m_before.end()};
    }

    std::vector<Node> m_nodes;
    std::vector<int> m_calls; ///< of each node; none where it could not be put in order with its peers
    std::vector<int> m_before;
    std::vector<Duration> m_ends; ///< of a part of a call, from the start of the transfer
    std::vector<Duration> m_callStarts;
};

} // namespace shardscope
