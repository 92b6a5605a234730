#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/chrome/chrome_events.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/step/recording.h"
#include "core/syntax/inflating_buffer.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"

#include <fmt/core.h>

#include <istream>
#include <map>
#include <utility>

namespace shardscope {
namespace {

constexpr std::size_t mostStreams = 1 << 16;

/// Who wrote an event. Of those in one file, only the last of these counts.
enum class Dialect : std::uint8_t { None, Distir, Own, Profiler };

/// Orders numbers by their value.
struct Id {
    std::string text;

    bool operator==(const Id&) const = default;
    bool operator<(const Id& other) const
    {
        return text.size() != other.text.size() ? text.size() < other.text.size() : text < other.text;
    }
};

using Place = std::pair<Id, Id>; ///< a process and a thread

class TraceReader {
public:
    explicit TraceReader(const std::string& file) : m_file(file) {}

    void take(const ChromeEvent& event)
    {
        if (event.phase == "X") {
            takeWhole(event);
        } else if (event.phase == "B") {
            m_begun[placeOf(event)].push_back(event);
        } else if (event.phase == "E") {
            takeEnd(event);
        } else if (event.phase == "M" && event.name == "process_name") {
            m_processNames[{event.process}] = event.givenName;
        } else if (event.phase == "M" && event.name == "thread_name") {
            m_threadNames[placeOf(event)] = event.givenName;
        }
    }

    Trace finish(const ChromeHeader& header, Warnings& warnings) &&
    {
        m_recording.name = lastNameOf(m_file);
        m_recording.knowsPasses = m_dialect == Dialect::Own;
        for (auto& [id, device] : m_devices)
            m_recording.devices.push_back(named(id, std::move(device), header));
        const Interval extent = m_recording.extent();
        if (extent.length() == Duration::zero())
            throw InputError(m_file, {},
                             header.isCutShort ? "the file ends before its first GPU event"
                                               : "the trace holds no GPU event that takes any time",
                             header.isCutShort ? "Copy or download it again"
                                               : "Record it with ProfilerActivity.CUDA among the activities");
        if (extent.length() > longestDuration)
            throw InputError(m_file, {}, "its events lie decades apart",
                             "Remove those whose \"ts\" is not on the others' clock");

        Trace trace = traceOf(std::move(m_recording), extent);
        trace.origin += header.clockBase;
        trace.worldSize = header.worldSize;
        std::erase_if(trace.steps, [&](Interval step) { return header.isCutShort && step.end > extent.length(); });
        if (header.isCutShort)
            warnings.push_back(
                located(m_file, {},
                        fmt::format("the file is cut short; the {} before that {} shown",
                                    formatCount(trace.spans(), "span"), trace.spans() == 1 ? "is" : "are")));
        if (m_untimed > 0)
            warnings.push_back(located(m_file, {},
                                       fmt::format("left out: {} without a start, or with no or a negative length",
                                                   formatCount(m_untimed, "event"))));
        return trace;
    }

private:
    struct Device {
        RecordedDevice recorded{};
        std::map<Id, int> streams;
    };

    struct FoundStream {
        std::string process;
        std::string thread;
        RecordedDevice* device = nullptr;
        std::uint16_t index = 0;
    };

    static Place placeOf(const ChromeEvent& event) { return {{event.process}, {event.thread}}; }

    static Dialect dialectOf(std::string_view category)
    {
        // The capitalised ones are those of PyTorch before 1.13.
        constexpr auto onTheGpu =
            std::to_array<std::string_view>({"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"});
        if (hasItem(onTheGpu, category))
            return Dialect::Profiler;
        if (const std::optional<TimeCategory> kind = fromKey<TimeCategory>(category); kind && !isIdle(*kind))
            return Dialect::Own;
        return category.empty() ? Dialect::Distir : Dialect::None;
    }

    void takeEnd(const ChromeEvent& end)
    {
        std::vector<ChromeEvent>& open = m_begun[placeOf(end)];
        if (open.empty())
            return;
        ChromeEvent& event = open.back();
        if (event.start && end.start)
            event.length = *end.start - *event.start;
        takeWhole(event);
        open.pop_back();
    }

    void takeWhole(const ChromeEvent& event)
    {
        const Dialect dialect = dialectOf(event.category);
        const bool marksStep = event.name.starts_with("ProfilerStep#") && !event.category.starts_with("gpu_");
        if (!marksStep && (dialect == Dialect::None || dialect < m_dialect))
            return;
        if (!event.start || !event.length || *event.length < Duration::zero()) {
            ++m_untimed;
            return;
        }
        const Interval time{*event.start, *event.start + *event.length};
        if (marksStep) {
            m_recording.steps.push_back(time);
            return;
        }
        if (std::exchange(m_dialect, dialect) != dialect) {
            m_devices.clear();
            m_kinds.clear();
            m_last = {};
        }
        add(event, time);
    }

    std::optional<TimeCategory> kindOf(const ChromeEvent& event, int name)
    {
        if (m_dialect == Dialect::Own)
            return fromKey<TimeCategory>(event.category);
        if (m_dialect == Dialect::Profiler && event.category != "kernel" && event.category != "Kernel")
            return TimeCategory::HostCopy;
        if (!event.collective.empty())
            return kindOfKernel(event.name, event.collective);
        const auto [known, isNew] = m_kinds.try_emplace(name);
        if (isNew)
            known->second =
                m_dialect == Dialect::Profiler ? kindOfKernel(event.name, {}) : kindOfDistirOperation(event.name);
        return known->second;
    }

    FoundStream streamOf(const ChromeEvent& event)
    {
        // DistIR has a thread for each device, and the others a process.
        Device& device = m_devices[{{event.process}, {m_dialect == Dialect::Distir ? event.thread : std::string()}}];
        const auto [stream, isNew] =
            device.streams.try_emplace({event.thread}, static_cast<int>(device.streams.size()));
        if (isNew && ++m_streams > mostStreams)
            throw InputError(m_file, {},
                             fmt::format("has more than the limit of {} streams", formatGrouped(mostStreams)),
                             "Open fewer devices at once");
        return {event.process, event.thread, &device.recorded, static_cast<std::uint16_t>(stream->second)};
    }

    void add(const ChromeEvent& event, Interval time)
    {
        const int name = m_recording.names.indexOf(event.name);
        const std::optional<TimeCategory> kind = kindOf(event, name);
        if (!kind)
            return;
        if (m_last.device == nullptr || event.thread != m_last.thread || event.process != m_last.process)
            m_last = streamOf(event);
        m_last.device->events.push_back(
            {time, name, static_cast<int>(std::clamp<std::int64_t>(event.microBatch, 0, maxGlobalBatch)), m_last.index,
             static_cast<std::int16_t>(std::clamp<std::int64_t>(event.layer, noLayer, maxLayers)), *kind,
             fromKey<Role>(event.role).value_or(Role::Forward),
             fromKey<PassKind>(event.pass).value_or(PassKind::Forward)});
    }

    RecordedDevice named(const Place& id, Device device, const ChromeHeader& header)
    {
        RecordedDevice& recorded = device.recorded;
        const auto& [process, thread] = id;
        recorded.rank = header.rank;
        if (m_dialect == Dialect::Distir)
            recorded.name = "Device " + thread.text;
        else if (m_dialect == Dialect::Own && m_processNames.contains(process))
            recorded.name = m_processNames[process];
        else
            recorded.name = "GPU " + process.text;
        if (header.rank)
            recorded.detail = std::exchange(recorded.name, fmt::format("Rank {}", *header.rank));

        recorded.streams.resize(device.streams.size(), "device's");
        for (const auto& [stream, index] : device.streams) {
            if (m_dialect == Dialect::Own && m_threadNames.contains({process, stream}))
                recorded.streams[index] = m_threadNames[{process, stream}];
            else if (m_dialect != Dialect::Distir)
                recorded.streams[index] = fmt::format("CUDA {}", after(stream.text, "stream ").value_or(stream.text));
        }
        return std::move(recorded);
    }

    const std::string& m_file;
    Dialect m_dialect = Dialect::None;
    Recording m_recording{};
    std::map<Place, Device> m_devices;
    FoundStream m_last;                                           ///< the next event is mostly on the same
    std::unordered_map<int, std::optional<TimeCategory>> m_kinds; ///< by name
    std::map<Place, std::vector<ChromeEvent>> m_begun;
    std::map<Id, std::string> m_processNames;
    std::map<Place, std::string> m_threadNames;
    std::size_t m_streams = 0;
    std::int64_t m_untimed = 0;
};

} // namespace

bool isChromeTrace(std::string_view text)
{
    text = trimmed(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text);
    while (text.starts_with("//"))
        text = trimmed(after(text, "\n").value_or(""));
    if (text.starts_with('['))
        return trimmed(text.substr(1)).starts_with('{') && contains(text, "\"ph\"");
    // The profiler first lists the ranks of every group, which in a very large job is more than we look at.
    return text.starts_with('{') && (contains(text, "\"traceEvents\"") || contains(text, "\"distributedInfo\"") ||
                                     (contains(text, "\"schemaVersion\"") && contains(text, "\"deviceProperties\"")));
}

bool beginsLikeChromeTrace(const std::filesystem::path& path)
{
    if (std::error_code error; !std::filesystem::is_regular_file(path, error))
        return false;
    InflatingBuffer bytes(path);
    const bool isTrace = isChromeTrace(bytes.ahead());
    if (!isTrace && bytes.isPacked())
        throw InputError(path.string(), {}, "is gzipped, but holds no Chrome trace", "Unpack it first");
    return isTrace;
}

Trace readChromeTrace(std::istream& in, const std::string& file, Warnings& warnings)
{
    TraceReader reader(file);
    const ChromeHeader header = readChromeEvents(in, file, [&reader](const ChromeEvent& event) { reader.take(event); });
    return std::move(reader).finish(header, warnings);
}

Trace readChromeTrace(const std::filesystem::path& path, Warnings& warnings, const Progress& progress)
{
    InputGuard::remember(path);
    InflatingBuffer bytes(path, progress);
    std::istream in(&bytes);
    return readChromeTrace(in, path.string(), warnings);
}

} // namespace shardscope
