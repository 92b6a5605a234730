#include "core/formats/chrome/trace_devices.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

void addStream(RecordedDevice& device, std::string name, std::deque<TraceEvent>& events)
{
    for (; !events.empty(); events.pop_front())
        device.events.emplace_back(events.front()).stream = static_cast<std::uint16_t>(device.streams.size());
    device.streams.push_back(std::move(name));
}

template <class Key>
std::string nameOr(const std::map<Key, std::string>& names, const Key& key, const std::string& fallback)
{
    const auto found = names.find(key);
    return found != names.end() && !found->second.empty() ? found->second : fallback;
}

bool isFor(const ProfiledGroup& group, std::string_view megatron, std::string_view mesh)
{
    return group.group.ranks > 1 && (group.purpose.starts_with(megatron) || group.purpose == mesh);
}

/// The rank's digits, by the strides of its pipeline's and its tensor group.
WorkerPlace placeOfRank(int rank, std::span<const ProfiledGroup> groups)
{
    const ProfiledGroup* pipeline =
        firstWhere(groups, [](const auto& one) { return isFor(one, "pipeline", "mesh_pp"); });
    if (pipeline == nullptr)
        pipeline = firstWhere(groups, [](const auto& one) { return one.sends && isFor(one, "undefined", ""); });
    const ProfiledGroup* tensor =
        firstWhere(groups, [](const auto& one) { return isFor(one, "tensor_model", "mesh_tp"); });
    WorkerPlace place{.dp = rank, .groups = mapped(groups, &ProfiledGroup::group)};
    if (pipeline != nullptr) {
        const auto& [name, stages, first, last] = pipeline->group;
        const int stride = std::max(1, (last - first) / (stages - 1));
        place.stage = rank / stride % stages;
        place.dp = rank / stride / stages * stride + rank % stride;
    }
    place.dp /= tensor != nullptr ? tensor->group.ranks : 1;
    return place;
}

std::optional<int> rankAfter(std::string_view name, std::string_view label)
{
    const std::string_view rest = after(name, label).value_or("");
    const std::optional<double> rank = parseNumber(rest.substr(0, rest.find(',')));
    return rank && *rank >= 0 && *rank < maxLayers ? std::optional(static_cast<int>(*rank)) : std::nullopt;
}

/// Gives an operation of a worker its kind, its pass and the name of those that it meets.
std::string describePassEvent(std::string_view name, const WorkerPlace& worker, int tensorRank, TraceEvent& event)
{
    const bool isForward = name.starts_with("forward");
    const bool isOfPass = isForward || name.starts_with("backward");
    event.role = isForward ? Role::Forward : isOfPass ? Role::Backward : Role::Step;
    event.pass = isForward ? PassKind::Forward : isOfPass ? PassKind::Backward : PassKind::Update;
    if (const bool sends = name.ends_with("-send"); sends || name.ends_with("-recv")) {
        event.kind = TimeCategory::SendRecv;
        // By the stage before the link.
        return fmt::format("{} {} {} {}", isForward, worker.dp, tensorRank,
                           worker.stage - (sends == isForward ? 0 : 1));
    }
    // Clipping needs the norm of all gradients.
    if (contains(name, "clip")) {
        event.kind = TimeCategory::AllReduce;
        return std::string(name);
    }
    event.kind = kindOfKernel(name, {}).value_or(TimeCategory::OtherCompute);
    if (!isTransfer(event.kind))
        return {};
    event.pass = event.kind == TimeCategory::AllGather ? PassKind::WeightGather : PassKind::Reduction;
    if (name.starts_with("layernorm"))
        return fmt::format("{} {} {}", name, worker.dp, worker.stage);
    return fmt::format("{} {} {}", name, tensorRank, name.starts_with("embedding") ? worker.dp : worker.stage);
}

} // namespace

std::vector<RecordedDevice> devicesOfProcesses(ChromeThreads& threads, TraceSource source, const ChromeHeader& header)
{
    std::vector<RecordedDevice> devices;
    const bool isOfKernels = source == TraceSource::Kernels;
    for (const ChromeId* last = nullptr; auto& [place, events] : threads.events) {
        const auto& [process, thread] = place;
        if (last == nullptr || *last != process) {
            const auto index = static_cast<int>(devices.size());
            RecordedDevice& device = devices.emplace_back();
            device.name =
                isOfKernels ? "GPU " + process.text : nameOr(threads.processNames, process, "Process " + process.text);
            device.rank = header.rank;
            if (header.rank)
                device.detail = std::exchange(device.name, fmt::format("Rank {}", *header.rank));
            device.place = source == TraceSource::Simulation ? WorkerPlace{.stage = index}
                                                             : placeOfRank(header.rank.value_or(index), threads.groups);
        }
        last = &process;
        addStream(devices.back(),
                  isOfKernels ? fmt::format("CUDA {}", after(thread.text, "stream ").value_or(thread.text))
                              : nameOr(threads.threadNames, place, "Thread " + thread.text),
                  events);
    }
    return devices;
}

std::vector<RecordedDevice> devicesOfDistir(ChromeThreads& threads, std::span<const std::string> names)
{
    const std::vector<TimeCategory> kinds = mapped(names, kindOfDistirOperation);
    std::vector<RecordedDevice> devices;
    for (auto& [place, events] : threads.events) {
        for (TraceEvent& event : events)
            event.kind = kinds[event.name];
        addStream(devices.emplace_back(RecordedDevice{"Device " + place.second.text}), "device's", events);
    }
    return devices;
}

bool isTraceOfPasses(const ChromeThreads& threads)
{
    return !threads.events.empty() && std::ranges::all_of(threads.events, [&](const auto& thread) {
        return rankAfter(nameOr(threads.threadNames, thread.first, {}), "PP rank ").has_value();
    });
}

std::vector<RecordedDevice> devicesOfPasses(ChromeThreads& threads, std::span<const std::string> names)
{
    std::map<std::array<int, 3>, RecordedDevice> workers; // by dp, stage and tensor rank
    int dp = -1;
    for (const ChromeId* last = nullptr; auto& [place, events] : threads.events) {
        dp += last == nullptr || *last != place.first ? 1 : 0;
        last = &place.first;
        const std::string name = nameOr(threads.threadNames, place, {});
        const int stage = rankAfter(name, "PP rank ").value_or(0);
        const int tensorRank = rankAfter(name, "TP rank ").value_or(0);
        RecordedDevice& worker = workers[{dp, stage, tensorRank}];
        worker.name =
            fmt::format("dp {}, stage {}", dp, stage) + (tensorRank > 0 ? fmt::format(", tp {}", tensorRank) : "");
        std::tie(worker.place.dp, worker.place.stage) = std::pair(dp, stage);
        std::map<int, TraceEvent> alike; // by name
        for (int count = 0; TraceEvent & event : events) {
            const auto [known, isNew] = alike.try_emplace(event.name);
            TraceEvent& usual = known->second;
            std::vector<RankGroup>& groups = worker.place.groups;
            if (const std::string group =
                    isNew ? describePassEvent(names[event.name], worker.place, tensorRank, usual) : "";
                !group.empty() && std::ssize(groups) < std::numeric_limits<std::int16_t>::max()) {
                usual.group = static_cast<std::int16_t>(groups.size());
                groups.push_back({group});
            }
            std::tie(event.kind, event.role, event.pass, event.group) =
                std::tie(usual.kind, usual.role, usual.pass, usual.group);
            // Neighbours with one number would be drawn as one pass.
            event.microBatch = event.role == Role::Step ? count++ : event.microBatch;
        }
        addStream(worker, std::string(trimmed(name.substr(name.rfind(',') + 1))), events);
    }
    std::vector<RecordedDevice> devices;
    devices.reserve(workers.size());
    for (auto& [key, worker] : workers)
        devices.push_back(std::move(worker));
    return devices;
}

} // namespace shardscope
