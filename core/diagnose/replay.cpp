#include "core/diagnose/replay.h"

#include <map>
#include <queue>

namespace shardscope {

/// Takes each device's operations in their order, as far as the calls that they follow have all their parts.
class Replay::Builder {
public:
    Builder(Replay& replay, const MatchedTrace& matched)
        : m_replay(replay),
          m_matched(matched),
          m_missing(matched.calls),
          m_waiting(matched.calls),
          m_cursors(matched.ops.size())
    {
        for (const std::vector<TracedOp>& ops : matched.ops) {
            for (const TracedOp& op : ops) {
                if (op.call != noCall)
                    ++m_missing[op.call];
            }
        }
    }

    void run()
    {
        const auto devices = static_cast<int>(m_cursors.size());
        for (int device = 0; device < devices; ++device)
            m_ready.push_back(device);
        for (int stuck = 0; stuck < devices;) {
            if (!m_ready.empty()) {
                const int device = m_ready.back();
                m_ready.pop_back();
                advance(device);
            } else if (Cursor& cursor = m_cursors[stuck]; cursor.next == m_matched.ops[stuck].size()) {
                ++stuck;
            } else {
                // Calls that were matched wrongly wait for each other, so one is taken out of its call.
                m_replay.m_calls[cursor.running.top().second] = noCall;
                m_ready.push_back(stuck);
            }
        }
    }

private:
    using Ending = std::pair<Duration, int>; ///< and its node

    struct Cursor {
        std::size_t next = 0;
        std::priority_queue<Ending, std::vector<Ending>, std::greater<>> running;
        std::vector<int> ended;        ///< nodes, in the order of their ends
        std::vector<std::size_t> seen; ///< by track, how many of those its latest operation follows
        std::vector<int> latest;       ///< by track
        std::map<int, int> received;   ///< by message, the nodes that no pass has followed yet
    };

    /// A stream that has long been idle follows only so many of the operations that ended last.
    static constexpr std::size_t mostFollowed = 16;

    void advance(int device)
    {
        Cursor& cursor = m_cursors[device];
        const std::vector<TracedOp>& ops = m_matched.ops[device];
        for (; cursor.next < ops.size(); ++cursor.next) {
            const TracedOp& op = ops[cursor.next];
            for (; !cursor.running.empty() && cursor.running.top().first <= op.time.start + m_slack;
                 cursor.running.pop()) {
                const int node = cursor.running.top().second;
                const int call = m_replay.m_calls[node];
                if (call != noCall && m_missing[call] > 0)
                    return m_waiting[call].push_back(device);
                // A simulation's sends hold up nothing but the pass that they are for.
                const TracedOp& ended = *m_replay.m_nodes[node].op;
                if (ended.receives)
                    cursor.received[ended.message] = node;
                else if (ended.message < 0 || ended.kind != TimeCategory::SendRecv || call == noCall)
                    cursor.ended.push_back(node);
            }
            add(op, device, cursor);
        }
    }

    void add(const TracedOp& op, int device, Cursor& cursor)
    {
        std::vector<Node>& nodes = m_replay.m_nodes;
        std::vector<int>& before = m_replay.m_before;
        const auto index = static_cast<int>(nodes.size());
        const std::vector<int>& ended = cursor.ended;
        const Duration gap = ended.empty() ? Duration::zero() : op.time.start - nodes[ended.back()].op->time.end;
        nodes.push_back({&op, device, static_cast<int>(before.size()), std::max(gap, Duration::zero())});
        m_replay.m_calls.push_back(op.call);

        // What ended before the stream's previous operation began is followed through that one.
        cursor.seen.resize(std::max<std::size_t>(cursor.seen.size(), op.track + 1));
        const std::size_t first = std::max(std::exchange(cursor.seen[op.track], ended.size()),
                                           ended.size() - std::min(ended.size(), mostFollowed));
        cursor.latest.resize(cursor.seen.size(), -1);
        const int previous = std::exchange(cursor.latest[op.track], index);
        const std::span<const int> followed = std::span(ended).subspan(op.receives ? ended.size() : first);
        if (previous >= 0 && !hasItem(followed, previous) && nodes[previous].op->time.end <= op.time.start + m_slack)
            before.push_back(previous);
        append(before, followed);
        if (const auto input =
                isCompute(op.kind) ? cursor.received.extract(op.message) : decltype(cursor.received)::node_type())
            before.push_back(input.mapped());

        cursor.running.emplace(op.time.end, index);
        if (op.call != noCall && --m_missing[op.call] == 0)
            append(m_ready, std::exchange(m_waiting[op.call], {}));
    }

    Replay& m_replay;
    const MatchedTrace& m_matched;
    Duration m_slack = roundingSlackOf(m_matched.trace.source);
    std::vector<int> m_missing;              ///< by call, its parts that are not yet nodes
    std::vector<std::vector<int>> m_waiting; ///< by call, the devices that cannot go on without it
    std::vector<Cursor> m_cursors;
    std::vector<int> m_ready;
};

Replay::Replay(const MatchedTrace& matched) : m_callStarts(matched.calls)
{
    m_nodes.reserve(sumOf(matched.ops, [](const std::vector<TracedOp>& ops) { return ops.size(); }));
    Builder(*this, matched).run();
    m_ends.resize(m_nodes.size());
}

} // namespace shardscope
