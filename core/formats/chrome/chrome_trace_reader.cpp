#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/formats/chrome/trace_devices.h"
#include "core/syntax/inflating_buffer.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <istream>
#include <map>
#include <utility>

namespace shardscope {
namespace {

constexpr std::size_t mostStreams = 1 << 16;
constexpr std::size_t mostGroups = 4096;

/// What an event is. Of those in one file, only the last of these counts.
enum class Dialect : std::uint8_t { Instant, Plain, Own, Profiler };

Dialect dialectOf(const ChromeEvent& event)
{
    // The capitalised ones are those of PyTorch before 1.13.
    constexpr auto onTheGpu =
        std::to_array<std::string_view>({"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"});
    if (hasItem(onTheGpu, event.category))
        return Dialect::Profiler;
    const std::optional<TimeCategory> kind = event.role.empty() ? std::nullopt : fromKey<TimeCategory>(event.category);
    return kind && !isIdle(*kind) ? Dialect::Own : Dialect::Plain;
}

/// "[0, 8, 16]"; the profiler leaves out the middle of a long list.
RankGroup groupOf(const ChromeEvent& event)
{
    const std::vector<std::string_view> ranks = wordsOf(event.groupRanks, "[], ");
    const auto rankOf = [](std::string_view text) {
        return static_cast<int>(std::clamp<double>(parseNumber(text).value_or(0), 0, maxDevices));
    };
    const auto size = static_cast<int>(std::clamp<std::int64_t>(event.groupSize, 0, maxDevices));
    return {event.groupName + event.groupRanks, size, ranks.empty() ? 0 : rankOf(ranks.front()),
            ranks.empty() ? std::max(0, size - 1) : rankOf(ranks.back())};
}

class TraceReader {
public:
    explicit TraceReader(const std::string& file) : m_file(file) {}

    void take(const ChromeEvent& event)
    {
        switch (event.phase.size() == 1 ? event.phase.front() : ' ') {
        case 'X': takeWhole(event, dialectOf(event)); break;
        case 'B':
        case 'b':
        case 'S': m_begun[pairingOf(event)].push_back(event); break;
        case 'E':
        case 'e':
        case 'F': takeEnd(event); break;
        case 'M': takeName(event); break;
        default: takeWhole(event, Dialect::Instant); break;
        }
    }

    Trace finish(const ChromeHeader& header, Warnings& warnings) &&
    {
        m_recording.name = lastNameOf(m_file);
        makeDevices(header);
        Interval extent = m_recording.extent();
        if (m_recording.devices.empty())
            throw InputError(m_file, {},
                             header.isCutShort ? "the file ends before its first event"
                                               : "the trace holds no event with a time",
                             header.isCutShort ? "Copy or download it again" : "Record it again");
        if (extent.length() > longestDuration)
            throw InputError(m_file, {}, "its events lie decades apart",
                             "Remove those whose \"ts\" is not on the others' clock");
        extent.end = std::max(extent.end, extent.start + Duration(1));

        Trace trace = traceOf(std::move(m_recording), extent);
        trace.origin += header.clockBase;
        trace.worldSize = header.worldSize;
        trace.gpu = header.gpu;
        std::erase_if(trace.steps, [&](Interval step) { return header.isCutShort && step.end > extent.length(); });
        addWarnings(trace, header, warnings);
        return trace;
    }

private:
    static ChromePlace placeOf(const ChromeEvent& event) { return {{event.process}, {event.thread}}; }

    /// Events of one thread nest, and asynchronous ones are paired by their id.
    static ChromePlace pairingOf(const ChromeEvent& event)
    {
        return contains("BE", event.phase) ? placeOf(event)
                                           : ChromePlace{{event.category + event.name}, {'#' + event.id}};
    }

    void takeName(const ChromeEvent& event)
    {
        if (event.name == "process_name")
            m_threads.processNames[{event.process}] = event.givenName;
        else if (event.name == "thread_name")
            m_threads.threadNames[placeOf(event)] = event.givenName;
    }

    void takeEnd(const ChromeEvent& end)
    {
        const auto open = m_begun.find(pairingOf(end));
        if (open == m_begun.end())
            return;
        ChromeEvent& event = open->second.back();
        if (event.start && end.start)
            event.length = *end.start - *event.start;
        takeWhole(event, dialectOf(event));
        open->second.pop_back();
        if (open->second.empty())
            m_begun.erase(open);
    }

    void takeWhole(const ChromeEvent& event, Dialect dialect)
    {
        const bool marksStep = event.name.starts_with("ProfilerStep#") && !event.category.starts_with("gpu_");
        if (!marksStep && dialect < m_dialect)
            return;
        std::optional<Duration> length = dialect == Dialect::Instant ? Duration::zero() : event.length;
        // Where a trace of passes has its waits cut out by other ranks' clocks, a little too much may go.
        if (length && event.step >= 0)
            length = std::max(*length, Duration::zero());
        if (dialect > m_dialect)
            startOver(dialect);
        if (!event.start || !length || *length < Duration::zero()) {
            ++m_untimed;
            return;
        }
        const Interval time{*event.start, *event.start + *length};
        if (marksStep) {
            m_recording.steps.push_back(time);
        } else if (event.step >= 0) {
            Interval& step = m_numberedSteps.try_emplace(event.step, time).first->second;
            step = {std::min(step.start, time.start), std::max(step.end, time.end)};
        }
        m_hasCategories = m_hasCategories || !event.category.empty();
        m_isProfile = m_isProfile || event.category == "cpu_op";
        if (dialect == m_dialect)
            add(event, time);
    }

    void startOver(Dialect dialect)
    {
        m_dialect = dialect;
        m_threads.events.clear();
        m_recording.names = {};
        m_kinds.clear();
        m_lastEvents = nullptr;
        m_untimed = 0;
    }

    std::optional<TimeCategory> kindOf(const ChromeEvent& event, int name)
    {
        if (m_dialect == Dialect::Own)
            return fromKey<TimeCategory>(event.category);
        if (m_dialect == Dialect::Profiler && event.category != "kernel" && event.category != "Kernel")
            return TimeCategory::HostCopy;
        if (!event.collective.empty() && m_dialect == Dialect::Profiler)
            return kindOfKernel(event.name, event.collective);
        const auto [known, isNew] = m_kinds.try_emplace(name);
        if (isNew)
            known->second = kindOfKernel(event.name, {});
        return m_dialect == Dialect::Profiler ? known->second : known->second.value_or(TimeCategory::OtherCompute);
    }

    std::int16_t groupIndexOf(const ChromeEvent& event)
    {
        if (event.groupSize <= 0 || m_dialect != Dialect::Profiler)
            return -1;
        std::vector<ProfiledGroup>& groups = m_threads.groups;
        const auto [known, isNew] = m_groups.try_emplace(event.groupName + event.groupRanks, groups.size());
        if (known->second >= mostGroups)
            throw InputError(m_file, {},
                             fmt::format("has more than the limit of {} process groups", formatGrouped(mostGroups)),
                             "Check that this is the right file");
        if (isNew)
            groups.push_back({groupOf(event), lowercase(event.groupPurpose)});
        groups[known->second].sends |= event.collective == "send" || event.collective == "recv";
        return static_cast<std::int16_t>(known->second);
    }

    void add(const ChromeEvent& event, Interval time)
    {
        const int name = m_recording.names.indexOf(event.name);
        const std::optional<TimeCategory> kind = kindOf(event, name);
        if (!kind)
            return;
        if (m_lastEvents == nullptr || event.thread != m_lastPlace.second.text ||
            event.process != m_lastPlace.first.text) {
            m_lastPlace = placeOf(event);
            m_lastEvents = &m_threads.events[m_lastPlace];
        }
        if (m_threads.events.size() > mostStreams)
            throw InputError(m_file, {},
                             fmt::format("has more than the limit of {} streams", formatGrouped(mostStreams)),
                             "Open fewer devices at once");
        m_lastEvents->push_back(
            {.time = time,
             .name = name,
             // A message is numbered by twice its micro-batch.
             .microBatch = static_cast<int>(std::clamp<std::int64_t>(event.microBatch, 0, maxGlobalBatch / 2 - 1)),
             .bytes = isTransfer(*kind) ? static_cast<float>(bytesOf(event)) : 0,
             .group = groupIndexOf(event),
             .layer = static_cast<std::int16_t>(std::clamp<std::int64_t>(event.layer, noLayer, maxLayers)),
             .kind = *kind,
             .role = fromKey<Role>(event.role).value_or(Role::Forward),
             .pass = fromKey<PassKind>(event.pass).value_or(PassKind::Forward)});
    }

    void makeDevices(const ChromeHeader& header)
    {
        const std::span<const std::string> names = m_recording.names.all();
        const bool isPlain = m_dialect == Dialect::Plain;
        TraceSource& source = m_recording.source;
        source = m_dialect == Dialect::Profiler          ? TraceSource::Kernels
                 : m_dialect == Dialect::Own             ? TraceSource::Simulation
                 : isPlain && isTraceOfPasses(m_threads) ? TraceSource::Passes
                                                         : TraceSource::Other;
        m_recording.knowsPasses = source == TraceSource::Simulation || source == TraceSource::Passes;
        if (source == TraceSource::Passes) {
            m_recording.devices = devicesOfPasses(m_threads, names);
            m_recording.steps = mapped(m_numberedSteps, [](const auto& step) { return step.second; });
        } else if (isPlain && !m_hasCategories && m_threads.processNames.empty() && m_threads.threadNames.empty() &&
                   std::ranges::any_of(names, isDistirOperation) &&
                   std::ranges::all_of(m_threads.events,
                                       [](const auto& thread) { return thread.first.first.text == "0"; })) {
            m_recording.devices = devicesOfDistir(m_threads, names);
        } else {
            m_recording.devices = devicesOfProcesses(m_threads, source, header);
        }
    }

    void addWarnings(const Trace& trace, const ChromeHeader& header, Warnings& warnings) const
    {
        const auto warn = [&](const std::string& text) { warnings.push_back(located(m_file, {}, text)); };
        if (header.isCutShort)
            warn(fmt::format("the file is cut short; the {} before that {} shown", formatCount(trace.spans(), "span"),
                             trace.spans() == 1 ? "is" : "are"));
        if (m_isProfile && trace.source != TraceSource::Kernels)
            warn("holds no GPU event, so the CPU's are shown; ProfilerActivity.CUDA records the kernels");
        if (m_untimed > 0)
            warn(fmt::format("left out: {} without a start, or with no or a negative length",
                             formatCount(m_untimed, "event")));
    }

    const std::string& m_file;
    Dialect m_dialect = Dialect::Instant;
    Recording m_recording{};
    ChromeThreads m_threads;
    ChromePlace m_lastPlace; ///< the next event is mostly on the same
    std::deque<TraceEvent>* m_lastEvents = nullptr;
    std::unordered_map<int, std::optional<TimeCategory>> m_kinds; ///< by name
    std::unordered_map<std::string, std::size_t> m_groups;
    std::map<ChromePlace, std::vector<ChromeEvent>> m_begun;
    std::map<std::int64_t, Interval> m_numberedSteps;
    bool m_hasCategories = false;
    bool m_isProfile = false;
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
