#include "widgets/figures/timeline/timeline_figure.h"

#include "core/base/ranges.h"
#include "core/base/scale.h"
#include "core/output/reports.h"
#include "core/syntax/json_node.h"
#include "widgets/canvas/plot_labels.h"
#include "widgets/theme/qt_text.h"

#include <QFontMetricsF>
#include <QPainter>

namespace shardscope {
namespace {

constexpr double reachPx = 2;

/// A kernel's name may run to thousands of letters.
QString shortened(const QString& name)
{
    constexpr qsizetype longest = 110;
    return name.size() > longest ? name.left(longest) + QStringLiteral("…") : name;
}

/// To the microsecond, and so finer than a length is told.
QString describeMoment(Duration time)
{
    return time >= std::chrono::seconds(1) ? QString::number(toSeconds(time), 'f', 6) + " s"
                                           : QString::number(toMilliseconds(time), 'f', 3) + " ms";
}

std::vector<LegendEntry> legendOfPasses(const EnumArray<PassKind, bool>& has, bool hasChunks, const Theme& theme)
{
    std::vector<LegendEntry> entries;
    const auto add = [&](PassKind pass) { entries.push_back(swatchOf(toQt(labelOf(pass)), fillOf(pass, theme))); };
    if (has[PassKind::Forward] || has[PassKind::Paired])
        add(PassKind::Forward);
    if (has[PassKind::Backward] || has[PassKind::InputGradient] || has[PassKind::Paired])
        add(PassKind::Backward);
    for (const PassKind pass :
         {PassKind::WeightGradient, PassKind::Prefill, PassKind::Mixed, PassKind::Decode, PassKind::Update}) {
        if (has[pass])
            add(pass);
    }
    // In grey, a pale backward pass could be taken for a forward one.
    if (hasChunks && theme.style.palette == Palette::Grey) {
        for (const PassKind pass : {PassKind::Forward, PassKind::Backward})
            entries.push_back(
                swatchOf(toQt(labelOf(pass)) + QStringLiteral(", later chunk"), fillOf(pass, theme, 1, 2)));
    } else if (hasChunks) {
        entries.push_back(swatchOf(QStringLiteral("Later chunks"), fillOf(PassKind::Forward, theme, 1, 2)));
    }
    return entries;
}

constexpr double furniture = 90;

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

TimelineFigure::Census TimelineFigure::censusOf(const Timeline& timeline)
{
    Census census;
    for (const Pattern& pattern : timeline.patterns) {
        census.busy += pattern.busy;
        census.hasChunks = census.hasChunks || pattern.chunk > 0;
    }
    for (const DeviceLanes& device : timeline.devices) {
        for (const Track& track : device.computation.tracks) {
            (track.knowsPasses ? census.hasKnownPasses : census.hasUnknownPasses) = true;
            for (const Clip& clip : track.knowsPasses ? track.clips : std::span<const Clip>()) {
                const Pattern& pattern = timeline.patterns[clip.pattern];
                census.hasPass[pattern.pass] = true;
                if (hasMicroBatch(pattern.pass))
                    census.longestPass = std::max(census.longestPass, pattern.extent().length());
            }
        }
    }
    return census;
}

void TimelineFigure::setTimeline(std::shared_ptr<const Timeline> timeline, QString caption)
{
    const TimelineWindow former = whole();
    const bool holds = isSteady() && m_timeline && timeline;
    m_layout.reset();
    m_labels.reset();
    select(std::nullopt);
    m_path.reset();
    m_highlight.reset();
    m_timeline = std::move(timeline);
    m_census = m_timeline ? censusOf(*m_timeline) : Census();
    m_caption = std::move(caption);
    setMatches(nullptr);
    if (!holds) {
        refit();
        return;
    }
    if (steadied(toSeconds(m_reach), toSeconds(m_timeline->length)) != toSeconds(m_reach))
        m_reach = m_timeline->length;
    const bool isZoomed = m_window.time != former.time;
    if (whole().devices != former.devices)
        m_window.devices = whole().devices;
    m_window.time = isZoomed ? clampedTo(wholeOf(*m_timeline), m_window).time : whole().time;
    setWindow(m_window);
}

TimelineWindow TimelineFigure::whole() const
{
    return {.time = {Duration::zero(), m_reach},
            .devices = m_timeline ? static_cast<int>(m_timeline->devices.size()) : 0,
            .hidesCommunication = m_window.hidesCommunication};
}

void TimelineFigure::setWindow(TimelineWindow window)
{
    if (m_timeline)
        m_window = clampedTo(whole(), window);
}

void TimelineFigure::refit()
{
    Figure::refit();
    m_reach = m_timeline ? m_timeline->length : Duration::zero();
    m_labelsWidth = 0;
    m_window = whole();
}

void TimelineFigure::setMatches(std::shared_ptr<const SpanMatches> matches)
{
    m_matches = std::move(matches);
    m_minimap.setTimeline(m_timeline.get(), m_matches ? &m_matches->spans : nullptr);
}

Depth TimelineFigure::depth() const
{
    constexpr int mostOpenedPasses = 4;
    if (m_colouring == Colouring::ByKind || !m_census.hasKnownPasses)
        return Depth::Kernels;
    const Duration shown = m_window.time.length();
    // A server's step is one pass, which by itself would be a plain bar.
    const bool isOnePass = 10 * m_census.longestPass > 9 * m_timeline->length;
    return (isOnePass || shown < m_timeline->length) && shown <= mostOpenedPasses * m_census.longestPass
               ? openedDepth()
               : Depth::Passes;
}

Depth TimelineFigure::openedDepth() const
{
    constexpr int mostDevicesWithStrips = 24;
    return m_window.devices > mostDevicesWithStrips ? Depth::Kernels : Depth::PassesOverKernels;
}

Depth TimelineFigure::paintedDepth() const
{
    return m_highlight ? Depth::Kernels : m_matches && depth() == Depth::Passes ? openedDepth() : depth();
}

QString TimelineFigure::subtitle() const
{
    if (m_selection && m_knowsCauses)
        return describeCause();
    if (m_path) {
        const auto shareOf = [&](Duration time) {
            return toQt(formatPercent(toSeconds(time) / toSeconds(m_path->times.total())));
        };
        const Duration compute = computeTime(m_path->times);
        return QStringLiteral("critical path: %1 compute, %2 transfers; %3")
            .arg(shareOf(compute), shareOf(m_path->times.total() - compute), m_caption);
    }
    return m_window.showsCommunication() || m_window.hidesCommunication
               ? m_caption
               : m_caption + QStringLiteral("; computation only, at this many stages");
}

QString TimelineFigure::describeCause() const
{
    const std::optional<SpanPlace> place =
        m_cause ? firstSpanIn(*m_timeline, m_cause->device, m_cause->track, m_cause->time) : std::nullopt;
    if (!place)
        return QStringLiteral("the selection waited for nothing: it begins the step");
    return QStringLiteral("the selection waited for %1 (%2) of %3; press [ to go there")
        .arg(toQt(m_timeline->names[place->span->name]),
             toQt(labelOf(m_timeline->patterns[place->clip->pattern].pass)).toLower(),
             toQt(m_timeline->devices[place->device].name));
}

std::vector<LegendEntry> TimelineFigure::legend(const Theme& theme) const
{
    // Pointing at a bar must not move the plot, so the legend does not follow that.
    const Depth shown = m_highlight ? depth() : paintedDepth();
    std::vector<LegendEntry> entries;
    const auto add = [&](TimeCategory kind) { entries.push_back(swatchOf(toQt(labelOf(kind)), fillOf(kind, theme))); };
    if (shown != Depth::Kernels)
        entries = legendOfPasses(m_census.hasPass, m_census.hasChunks, theme);
    const bool showsKernels = shown != Depth::Passes || m_census.hasUnknownPasses;
    bool communicates = false;
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (m_census.busy[kind] > Duration::zero() && (isCompute(kind) ? showsKernels : m_window.showsCommunication()))
            add(kind);
        communicates = communicates || (isTransfer(kind) && m_census.busy[kind] > Duration::zero());
    }
    if (communicates && showsKernels)
        add(TimeCategory::ExposedComm);
    if (m_path)
        entries.push_back({QStringLiteral("Critical path"), theme.danger, LegendEntry::Symbol::Line});
    return entries;
}

void TimelineFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    TimelineLabels& labels = m_labels && m_labels->areFor(m_window, area, theme)
                                 ? *m_labels
                                 : m_labels.emplace(*m_timeline, m_window, area, theme);
    QRectF plot = labels.plot();
    m_labelsWidth = std::max(isSteady() ? std::min(m_labelsWidth, area.width() / 4) : 0, plot.left() - area.left());
    plot.setLeft(area.left() + m_labelsWidth);
    const TimelineLayout& layout = m_layout.emplace(*m_timeline, m_window, plot);

    const Depth shown = paintedDepth();
    const bool lightsMatches = m_matches && !m_highlight;
    const bool lightsPath = m_path && !m_highlight && !m_matches;
    TimelinePainter spans(painter, *m_timeline, layout, theme, shown, m_highlight);
    spans.paintGround();
    const PlotFrame frame = labels.frameOf(layout);
    paintLowerAxis(painter, frame, theme);
    labels.paintNames(painter, layout);
    spans.paintSpans(lightsPath || lightsMatches);
    if (lightsMatches) {
        const TimelineLayout ofMatches(m_matches->spans, m_window, plot);
        TimelinePainter(painter, m_matches->spans, ofMatches, theme, shown, std::nullopt).paintMatches();
    }
    if (lightsPath) {
        const TimelineLayout ofPath(m_path->spans, m_window, plot);
        TimelinePainter(painter, m_path->spans, ofPath, theme, shown, std::nullopt).paintSpans();
        paintRoute(painter, layout, *m_path, theme);
    }
    paintEndOfStep(painter, layout, m_timeline->length, theme);
    if (!theme.isForExport)
        m_minimap.paint(painter, layout.plot(), m_reach, m_window.time, theme);
    if (m_measure)
        paintMeasure(painter, layout, *m_measure, theme);
    if (m_selection)
        paintSelection(painter, layout, *m_selection, m_cause, theme);
    if (m_cursor)
        paintCursor(painter, layout, *m_cursor, theme);
    paintNotes(painter, frame, theme);
}

std::optional<TimelineFigure::Hit> TimelineFigure::hitAt(QPointF position) const
{
    const TimelineLayout* geometry = layout();
    const std::optional<int> device = geometry != nullptr ? geometry->deviceAt(position.y()) : std::nullopt;
    if (!device)
        return std::nullopt;
    std::optional<Hit> nearest;
    double least = reachPx;
    for (const Lane* lane : geometry->lanesOf(*device)) {
        for (const Track& track : lane->tracks) {
            const auto rows = TimelinePainter::rowsOf(*m_timeline, *geometry, paintedDepth(), *device, *lane, track);
            const auto* row =
                firstWhere(rows, [&](const TimelinePainter::Row& own) { return own.rect.contains(position); });
            if (row == nullptr)
                continue;
            for (const Slice& slice : sliceTrack(*m_timeline, track, geometry->window().time,
                                                 geometry->pixel(track, row->grain), row->grain)) {
                const QRectF rect = geometry->rectOf(slice.time, row->rect);
                if (const double distance = std::max(rect.left() - position.x(), position.x() - rect.right());
                    distance < least) {
                    least = distance;
                    nearest = Hit{*device, &track, slice};
                }
            }
        }
    }
    return nearest;
}

std::optional<Stretch> TimelineFigure::stretchAt(QPointF position) const
{
    const std::optional<Hit> hit = hitAt(position);
    for (int track = 0; hit && track < trackCountOf(m_timeline->devices[hit->device]); ++track) {
        if (&trackOf(m_timeline->devices[hit->device], track) == hit->track)
            return Stretch{hit->device, track, hit->slice.time};
    }
    return std::nullopt;
}

void TimelineFigure::select(std::optional<Stretch> stretch)
{
    m_selection = stretch;
    m_measure = stretch ? std::optional(stretch->time) : std::nullopt;
    const std::optional<SpanPlace> first =
        stretch && m_knowsCauses ? firstSpanIn(*m_timeline, stretch->device, stretch->track, stretch->time)
                                 : std::nullopt;
    const std::optional<SpanPlace> cause = first ? waitedFor(*m_timeline, *first) : std::nullopt;
    m_cause = cause ? std::optional(Stretch{cause->device, cause->track, cause->time()}) : std::nullopt;
}

void TimelineFigure::setMeasure(std::optional<Interval> measure)
{
    select(std::nullopt);
    m_measure = measure;
}

QString TimelineFigure::describeAt(QPointF position) const
{
    if (m_minimap.rect().contains(position))
        return QStringLiteral("The whole timeline. Drag across it to zoom to a stretch, or drag the frame to move it.");
    const std::optional<Hit> hit = hitAt(position);
    if (!hit)
        return {};
    const Slice& slice = hit->slice;
    QStringList place{toQt(m_timeline->devices[hit->device].name)};
    if (slice.clip != nullptr && hit->track->knowsPasses) {
        const PassKind pass = m_timeline->patterns[slice.clip->pattern].pass;
        place << toQt(labelOf(pass)).toLower();
        if (pass == PassKind::Paired)
            place.back() += QStringLiteral(" of micro-batches %1 and %2")
                                .arg(slice.clip->microBatch + m_timeline->patterns[slice.clip->pattern].forwardLead + 1)
                                .arg(slice.clip->microBatch + 1);
        else if (hasMicroBatch(pass))
            place.back() += QStringLiteral(" pass of micro-batch %1").arg(slice.clip->microBatch + 1);
    }
    if (slice.span != nullptr && slice.span->layer != noLayer)
        place << QStringLiteral("layer %1").arg(slice.span->layer);
    return QStringLiteral("%1\n%2\n%3 from %4, on the %5 stream")
        .arg(slice.span != nullptr ? describeSpan(*slice.span, *hit->track) : describeFold(slice),
             place.join(QStringLiteral(", ")), toQt(formatDuration(slice.time.length())),
             describeMoment(slice.time.start), toQt(hit->track->name).section(':', 0, 0));
}

QString TimelineFigure::describeSpan(const Span& span, const Track& track) const
{
    const QString role = track.knowsPasses ? QStringLiteral(" (%1)").arg(toQt(labelOf(span.role))) : QString();
    QString text = shortened(toQt(m_timeline->names[span.name])) + role + '\n' + toQt(labelOf(span.kind));
    if (span.flops > 0 && span.time.length() > Duration::zero())
        text +=
            QStringLiteral(" at %1 TFLOP/s").arg(toQt(formatNumber(span.flops / toSeconds(span.time.length()) / 1e12)));
    else if (span.bytes > 0)
        text += QStringLiteral(", %1").arg(toQt(formatBytes(span.bytes)));
    return text;
}

QString TimelineFigure::describeFold(const Slice& slice)
{
    QStringList lines{toQt(formatCount(slice.spans, "operation")) + ", which zooming in tells apart"};
    CategoryTimes times = slice.busy;
    times[TimeCategory::Bubble] = slice.time.length() - slice.busy.total();
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (times[kind] > Duration::zero())
            lines << QStringLiteral("  %1: %2")
                         .arg(kind == TimeCategory::Bubble ? QStringLiteral("Idle") : toQt(labelOf(kind)),
                              toQt(formatDuration(times[kind])));
    }
    return lines.join('\n');
}

void TimelineFigure::writeCsv(std::ostream& out) const
{
    const Timeline none;
    writeTimelineCsv(out, m_timeline ? *m_timeline : none, m_window.time);
}

std::unique_ptr<Figure> TimelineFigure::copyForExport() const
{
    auto copy = std::make_unique<TimelineFigure>();
    copy->setTimeline(m_timeline, m_caption);
    copy->m_colouring = m_colouring;
    copy->m_window.hidesCommunication = m_window.hidesCommunication;
    copy->m_knowsCauses = m_knowsCauses;
    copy->m_path = m_path;
    copy->m_cursor = m_cursor;
    return copy;
}

FigureFlags TimelineFigure::shownFlags() const
{
    FigureFlags flags{
        {"--color-by", std::string(keyOf(m_colouring))},
        {"--lanes", std::string(keyOf(m_window.hidesCommunication ? LanesShown::Computation : LanesShown::All))}};
    if (m_window.time != whole().time)
        flags["--x-range"] = textOf(m_window.time);
    if (m_window.devices != whole().devices)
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
    if (const std::optional<JsonNode> colouring = flagIn(flags, "--color-by"))
        m_colouring = colouring->choice<Colouring>();
    if (const std::optional<JsonNode> lanes = flagIn(flags, "--lanes"))
        setLanes(lanes->choice<LanesShown>());
    if (const std::optional<JsonNode> range = flagIn(flags, "--x-range"))
        m_window.time = intervalOf(*range, m_timeline->length);
    if (const std::optional<JsonNode> mark = flagIn(flags, "--mark"))
        m_measure = intervalOf(*mark, m_timeline->length);
    if (const std::optional<JsonNode> rows = flagIn(flags, "--rows")) {
        const AxisStyle range = rangeOf(*rows);
        const auto count = static_cast<double>(m_timeline->devices.size());
        m_window.firstDevice = static_cast<int>(std::clamp(range.minimum.value_or(0), 0.0, count));
        m_window.devices =
            static_cast<int>(std::clamp(range.maximum.value_or(count), 0.0, count)) - m_window.firstDevice;
    }
    setWindow(m_window);
    if (const std::optional<JsonNode> path = flagIn(flags, "--critical-path"); path && path->flag() && !m_path) {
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
    // The rows of communication need as much for their names at any width.
    const double each = m_window.hidesCommunication ? 34 * share : std::max(72 * share, 50.0);
    const double wrappedLegend = share < 0.6 ? 32 : 0;
    return furniture + wrappedLegend + 17.0 * static_cast<double>(headings) +
           std::clamp(each * m_window.devices, share * 130, share * 720);
}

} // namespace shardscope
