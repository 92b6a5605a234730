#include "core/io/json_node.h"
#include "widgets/figures/timeline_figure.h"

// How a timeline's view turns into the flags of `plot`, and back.

namespace shardscope {
namespace {

constexpr double furniture = 90;

std::optional<JsonNode> nodeOf(const FigureFlags& flags, const std::string& flag)
{
    const auto found = flags.find(flag);
    return found == flags.end() ? std::nullopt : std::optional(JsonNode::ofFlag(flag, found->second));
}

std::string textOf(Interval time)
{
    return formatRange(toMilliseconds(time.start), toMilliseconds(time.end));
}

Interval intervalOf(const JsonNode& flag, Duration length)
{
    const AxisStyle range = rangeOf(flag);
    const double end = toMilliseconds(length);
    if (range.minimum >= end)
        flag.fail("begins after the timeline has ended", "It lasts " + formatDuration(length) + "; the range is in ms");
    const auto instant = [&](double milliseconds) { return fromSeconds(std::clamp(milliseconds, 0.0, end) / 1e3); };
    return {instant(range.minimum.value_or(0)), instant(range.maximum.value_or(end))};
}

} // namespace

std::unique_ptr<Figure> TimelineFigure::copyForExport() const
{
    auto copy = std::make_unique<TimelineFigure>();
    copy->setTimeline(m_timeline, m_caption);
    copy->m_colouring = m_colouring;
    copy->m_window.hidesCommunication = m_window.hidesCommunication;
    copy->m_knowsCauses = m_knowsCauses;
    copy->m_path = m_path;
    return copy;
}

FigureFlags TimelineFigure::shownFlags() const
{
    FigureFlags flags{
        {"--color-by", std::string(keyOf(m_colouring))},
        {"--lanes", std::string(keyOf(m_window.hidesCommunication ? LanesShown::Computation : LanesShown::All))}};
    const TimelineWindow whole = m_timeline ? wholeOf(*m_timeline) : m_window;
    if (m_window.time != whole.time)
        flags["--x-range"] = textOf(m_window.time);
    if (m_window.devices != whole.devices)
        flags["--rows"] = formatRange(m_window.firstDevice, m_window.firstDevice + m_window.devices);
    if (m_measure && !m_selection && m_measure->length() > Duration::zero())
        flags["--mark"] = textOf(*m_measure);
    if (m_path)
        flags["--critical-path"] = "true";
    return flags;
}

void TimelineFigure::takeFlags(const FigureFlags& flags)
{
    if (!m_timeline)
        return;
    if (const std::optional<JsonNode> colouring = nodeOf(flags, "--color-by"))
        m_colouring = static_cast<Colouring>(colouring->choice(enumNames<Colouring>));
    if (const std::optional<JsonNode> lanes = nodeOf(flags, "--lanes"))
        setLanes(static_cast<LanesShown>(lanes->choice(enumNames<LanesShown>)));
    if (const std::optional<JsonNode> range = nodeOf(flags, "--x-range"))
        m_window.time = intervalOf(*range, m_timeline->length);
    if (const std::optional<JsonNode> mark = nodeOf(flags, "--mark"))
        m_measure = intervalOf(*mark, m_timeline->length);
    if (const std::optional<JsonNode> rows = nodeOf(flags, "--rows")) {
        const AxisStyle range = rangeOf(*rows);
        const auto count = static_cast<double>(m_timeline->devices.size());
        m_window.firstDevice = static_cast<int>(std::clamp(range.minimum.value_or(0), 0.0, count));
        m_window.devices =
            static_cast<int>(std::clamp(range.maximum.value_or(count), 0.0, count)) - m_window.firstDevice;
    }
    setWindow(m_window);
    if (const std::optional<JsonNode> path = nodeOf(flags, "--critical-path"); path && path->flag() && !m_path) {
        if (!m_knowsCauses)
            path->fail("only one simulated step has a critical path", "Leave the flag out");
        m_path = std::make_shared<const CriticalPath>(criticalPathOf(*m_timeline));
    }
}

QSize TimelineFigure::exportSize() const
{
    constexpr int width = 1100;
    return {width, static_cast<int>(exportHeightAt(width))};
}

double TimelineFigure::exportHeightAt(double width) const
{
    const auto headings = m_timeline
                              ? std::ranges::count_if(m_timeline->devices,
                                                      [](const DeviceLanes& device) { return !device.heading.empty(); })
                              : 0;
    const double share = std::clamp(width / 1100, 0.45, 1.0);
    const double each = share * (m_window.hidesCommunication ? 34 : 72);
    const double wrappedLegend = share < 0.6 ? 24 : 0;
    return furniture + wrappedLegend + 17.0 * static_cast<double>(headings) +
           std::clamp(each * m_window.devices, share * 130, share * 720);
}

} // namespace shardscope
