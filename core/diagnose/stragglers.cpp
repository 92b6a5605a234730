#include "core/diagnose/stragglers.h"

#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/diagnose/replay.h"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

namespace shardscope {
namespace {

/// Below this a step is as even as real ones get.
constexpr double notableSlowdown = 1.02;

template <class Value>
Value quantileOf(std::vector<Value>& values, double share)
{
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

struct KernelPace {
    double pace;
    double seconds;
};

/// One name may stand for work of quite another size on another stage, and that would carry a mean away.
double medianByTime(std::vector<KernelPace> kernels)
{
    std::ranges::sort(kernels, {}, &KernelPace::pace);
    double leftSeconds = sumOf(kernels, &KernelPace::seconds) / 2;
    for (const KernelPace& kernel : kernels) {
        leftSeconds -= kernel.seconds;
        if (leftSeconds <= 0)
            return kernel.pace;
    }
    return 1;
}

/// A slow GPU is slow even in its shortest runs of a kernel, where long sequences are not, so the lower quartiles are
/// compared. Whole passes differ between stages, and are compared only within one.
void measurePaces(const MatchedTrace& matched, std::vector<TracedWorker>& workers)
{
    struct Own {
        std::size_t worker;
        double usualSeconds;
        double seconds;
    };
    std::map<std::pair<int, int>, std::vector<Own>> byName;
    for (std::size_t worker = 0; worker < workers.size(); ++worker) {
        std::unordered_map<int, std::vector<double>> times;
        for (const TracedOp& op : matched.ops[worker]) {
            if (isCompute(op.kind) && op.time.length() > Duration::zero())
                times[op.name].push_back(toSeconds(op.time.length()));
        }
        const int stage = matched.trace.source == TraceSource::Passes ? workers[worker].stage : 0;
        for (auto& [name, seconds] : times)
            byName[{name, stage}].push_back({worker, quantileOf(seconds, 0.25), sumOf(seconds, std::identity())});
    }
    std::vector<std::vector<KernelPace>> paces(workers.size());
    for (const auto& [key, all] : byName) {
        std::vector<double> usual = mapped(all, &Own::usualSeconds);
        const double peers = quantileOf(usual, 0.5);
        for (const Own& own : all)
            paces[own.worker].push_back({own.usualSeconds / peers, own.seconds});
    }
    for (std::size_t worker = 0; worker < workers.size(); ++worker)
        workers[worker].pace = medianByTime(std::move(paces[worker]));
}

/// Each worker's stage's mean of the values, over the mean of all.
std::vector<double> stageShares(std::span<const TracedWorker> workers, std::span<const double> values)
{
    std::map<int, std::pair<double, double>> stages; // the sum and the count
    for (std::size_t worker = 0; worker < workers.size(); ++worker) {
        stages[workers[worker].stage].first += values[worker];
        ++stages[workers[worker].stage].second;
    }
    const double mean = sumOf(values, std::identity()) / static_cast<double>(values.size());
    return mapped(workers, [&](const TracedWorker& worker) {
        const auto [sum, count] = stages.at(worker.stage);
        return sum > 0 ? sum / count / mean : 1;
    });
}

/// What a node takes, with the wait for its host before it.
struct NodeTime {
    Duration work{};
    Duration gap{};
};

class StragglerFinder {
public:
    explicit StragglerFinder(const MatchedTrace& matched) : m_matched(matched), m_replay(matched) {}

    Stragglers find(const Progress& progress) &&
    {
        Stragglers found{.name = m_matched.trace.name};
        found.workers = mapped(m_matched.trace.devices, [](const TracedDevice& device) {
            return TracedWorker{device.bars.name, device.rank, device.place.dp, device.place.stage};
        });
        measurePaces(m_matched, found.workers);
        const std::vector<double> seconds = mapped(m_matched.ops, [](const std::vector<TracedOp>& ops) {
            return sumOf(ops, [](const TracedOp& op) { return isCompute(op.kind) ? toSeconds(op.time.length()) : 0; });
        });
        makeEven(found.workers, stageShares(found.workers, seconds));

        const auto steps = std::max<std::int64_t>(1, std::ssize(m_matched.trace.steps));
        m_evenLength = std::max(Duration(steps), m_replay.run([&](std::size_t node) { return even(node); }));
        found.evenStep = m_evenLength / steps;
        found.replayedStep = m_replay.run([&](std::size_t node) { return measured(node); }) / steps;
        blameCauses(found, seconds);
        blameWorkers(found.workers, seconds, progress);
        return found;
    }

private:
    const Replay::Node& nodeAt(std::size_t node) const { return m_replay.nodes()[node]; }
    Duration even(std::size_t node) const { return m_even[node].work + m_even[node].gap; }
    Duration measured(std::size_t node) const { return m_measured[node].work + m_measured[node].gap; }

    template <class LengthOf>
    double slowdownWith(const LengthOf& lengthOf)
    {
        return toSeconds(m_replay.run(lengthOf)) / toSeconds(m_evenLength);
    }

    /// Kernels are alike only within a stage, so each stage is then scaled to the mean one.
    void makeEven(std::span<const TracedWorker> workers, std::span<const double> stageLoads)
    {
        const bool isOfPasses = m_matched.trace.source == TraceSource::Passes;
        const std::span<const Replay::Node> nodes = m_replay.nodes();
        m_measured = mapped(nodes, [&](const Replay::Node& node) {
            const bool waitsForHost = m_matched.trace.source == TraceSource::Kernels && isCompute(node.op->kind);
            return NodeTime{node.op->work(), waitsForHost ? node.gap : Duration::zero()};
        });
        using Kind = std::array<int, 4>;
        std::vector<std::pair<Kind, std::size_t>> kinds;
        kinds.reserve(nodes.size());
        for (const Replay::Node& node : nodes)
            kinds.emplace_back(Kind{isOfPasses ? 0 : workers[node.device].stage, node.op->name, node.op->place,
                                    static_cast<int>(node.op->kind)},
                               kinds.size());
        std::ranges::sort(kinds);
        m_even.resize(nodes.size());
        std::vector<double> seconds;
        for (auto first = kinds.begin(), end = first; first != kinds.end(); first = end) {
            seconds.clear();
            double gapSeconds = 0;
            for (; end != kinds.end() && end->first == first->first; ++end) {
                seconds.push_back(toSeconds(m_measured[end->second].work));
                gapSeconds += toSeconds(m_measured[end->second].gap);
            }
            const Replay::Node& sample = nodes[first->second];
            const auto count = static_cast<double>(seconds.size());
            // Work can be dealt out anew, but a transfer that is slow now and then should simply not be.
            const double usual = isCompute(sample.op->kind) ? sumOf(seconds, std::identity()) / count /
                                                                  (isOfPasses ? 1 : stageLoads[sample.device])
                                                            : median(seconds);
            for (auto member = first; member != end; ++member)
                m_even[member->second] = {fromSeconds(usual), fromSeconds(gapSeconds / count)};
        }
    }

    void blameCauses(Stragglers& found, std::vector<double> seconds)
    {
        std::vector<TracedWorker>& workers = found.workers;
        for (std::size_t worker = 0; worker < workers.size(); ++worker)
            seconds[worker] /= workers[worker].pace;
        const std::vector<double> loads = stageShares(workers, seconds);
        for (std::size_t worker = 0; worker < workers.size(); ++worker)
            workers[worker].load = loads[worker];
        const double meanPace = sumOf(workers, &TracedWorker::pace) / static_cast<double>(workers.size());

        for (const Unevenness cause : allOf<Unevenness>()) {
            found.slowdowns[cause] = slowdownWith([&](std::size_t node) {
                const TracedWorker& worker = workers[nodeAt(node).device];
                const auto times = [](Duration time, double factor) { return fromSeconds(toSeconds(time) * factor); };
                NodeTime time = m_even[node];
                if (!isCompute(nodeAt(node).op->kind))
                    return cause == Unevenness::SlowTransfers ? measured(node) : even(node);
                if (cause == Unevenness::SlowGpu || cause == Unevenness::HeavyStage)
                    time.work = times(time.work, cause == Unevenness::SlowGpu ? worker.pace / meanPace : worker.load);
                else if (cause == Unevenness::UnevenSequences)
                    time.work = times(m_measured[node].work, meanPace / worker.pace / worker.load);
                return time.work + (cause == Unevenness::Host ? m_measured[node].gap : time.gap);
            });
        }
    }

    void blameWorkers(std::vector<TracedWorker>& workers, std::span<const double> seconds, const Progress& progress)
    {
        std::vector<int> order(workers.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](int worker) { return -seconds[worker]; });
        order.resize(std::min(order.size(), mostReplayedWorkers));
        for (std::size_t done = 0; const int worker : order) {
            progress.tell(done++, order.size());
            if (progress.stop.stop_requested())
                throw Cancelled();
            workers[worker].slowdown = slowdownWith(
                [&](std::size_t node) { return nodeAt(node).device == worker ? measured(node) : even(node); });
        }
    }

    const MatchedTrace& m_matched;
    Replay m_replay;
    std::vector<NodeTime> m_measured;
    std::vector<NodeTime> m_even;
    Duration m_evenLength{};
};

} // namespace

std::string describeCause(const Stragglers& found, Unevenness cause)
{
    const TracedWorker slowest = std::ranges::max(found.workers, {}, &TracedWorker::pace);
    const TracedWorker heaviest = std::ranges::max(found.workers, {}, &TracedWorker::load);
    const bool hasOneReplica = std::ranges::count(found.workers, heaviest.stage, &TracedWorker::stage) == 1;
    switch (cause) {
    case Unevenness::SlowGpu:
        return fmt::format("{} takes {} times as long as its peers for the same work. Check its clocks and its "
                           "temperature, or swap its node",
                           slowest.name, formatNumber(slowest.pace));
    case Unevenness::HeavyStage:
        return fmt::format("stage {} has {} times the work of the mean stage{}. Give it fewer layers", heaviest.stage,
                           formatNumber(heaviest.load), hasOneReplica ? "" : ", in every replica");
    case Unevenness::UnevenSequences:
        return "micro-batches differ in their work, as sequences of unequal length do, and no one worker is to blame. "
               "Deal them out by length, or pack them to equal cost";
    case Unevenness::SlowTransfers:
        return "some transfers take far longer than the same ones usually do. Run nccl-tests between the nodes";
    case Unevenness::Host: break;
    }
    return "GPUs wait for their hosts, each at other times. Look at data loading and at Python's garbage collection";
}

std::vector<Unevenness> Stragglers::causes() const
{
    std::vector<Unevenness> causes = mapped(allOf<Unevenness>(), std::identity());
    std::ranges::stable_sort(causes, {}, [this](Unevenness cause) { return -slowdowns[cause]; });
    const double least = std::max(notableSlowdown, 1 + (slowdowns[causes.front()] - 1) / 4);
    std::erase_if(causes, [&](Unevenness cause) { return slowdown() < notableSlowdown || slowdowns[cause] < least; });
    return causes;
}

std::optional<Stragglers> stragglersOf(const MatchedTrace& matched, const Progress& progress)
{
    return matched.calls > 0 ? std::optional(StragglerFinder(matched).find(progress)) : std::nullopt;
}

std::string describe(const Stragglers& stragglers, std::string_view beforeCause)
{
    if (stragglers.slowdown() < notableSlowdown)
        return fmt::format("The {} workers are even: with equal times a step would be less than {} shorter.",
                           formatGrouped(std::ssize(stragglers.workers)), formatPercent(notableSlowdown - 1));
    std::string text =
        fmt::format("Uneven work makes a step take {} times as long: replayed, it takes {}, and {} with even times.",
                    formatNumber(stragglers.slowdown()), formatDuration(stragglers.replayedStep),
                    formatDuration(stragglers.evenStep));
    for (const Unevenness cause : stragglers.causes())
        text += fmt::format("{}{} alone would make that {} times: {}.", beforeCause, labelOf(cause),
                            formatNumber(stragglers.slowdowns[cause]), describeCause(stragglers, cause));
    return text;
}

} // namespace shardscope
