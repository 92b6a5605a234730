#include "widgets/figures/timeline/timeline_painter.h"

#include "core/base/ranges.h"
#include "core/base/scale.h"
#include "core/step/level_of_detail.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <bit>
#include <cmath>

namespace shardscope {
namespace {

constexpr double axisHeight = 34;
constexpr double lineHeight = 13;
constexpr double labelGap = 8;

/// From this height of a device on, its two lanes are labelled.
constexpr double labelledLanesHeight = 30;
/// In a narrower figure the lanes' labels would take too much of the width.
constexpr double labelledLanesWidth = 620;
/// However large it is, an export has no more slices than this on all its tracks, which bounds the size of its file.
constexpr int mostExportedSlices = 24000;
constexpr double dimmedStrength = 0.16;

constexpr std::size_t mostUnbatched = 40;

const char* const computationLabel = "Computation";
const char* const communicationLabel = "Communication";

template <class Enum>
std::array<double, enumCount<Enum>> sharesOf(const EnumArray<Enum, Duration>& lengths, Interval time)
{
    std::array<double, enumCount<Enum>> shares{};
    std::ranges::transform(allOf<Enum>(), shares.begin(),
                           [&](Enum of) { return toSeconds(lengths[of]) / std::max(toSeconds(time.length()), 1e-9); });
    return shares;
}

} // namespace

TimelinePainter::TimelinePainter(QPainter& painter, const Timeline& timeline, const TimelineLayout& layout,
                                 const Theme& theme, Colouring colouring, std::optional<Highlight> highlight)
    : m_painter(painter),
      m_timeline(timeline),
      m_layout(layout),
      m_theme(theme),
      m_colouring(colouring),
      m_highlight(highlight),
      m_captionFonts{theme.font(10), theme.font(8)},
      m_rects(painter)
{
    for (const std::string& name : timeline.names)
        m_names << toQt(name);
}

QRectF TimelinePainter::plotWithin(QRectF area, const Timeline& timeline, const TimelineWindow& window,
                                   const Theme& theme)
{
    area.adjust(0, 0, -4, -std::min(axisHeight, area.height() / 2));
    const bool labelsLanes = window.showsCommunication() && area.width() >= labelledLanesWidth &&
                             area.height() / window.devices >= labelledLanesHeight;
    const QFont bold = theme.font(11, true);
    const QFont small = theme.font(10);
    double width = 0;
    for (const DeviceLanes& device : timeline.devices)
        width = std::max(
            {width, textWidth(toQt(device.name), bold), labelsLanes ? textWidth(toQt(device.detail), small) : 0});
    if (labelsLanes)
        width += labelGap + textWidth(communicationLabel, small);
    area.setLeft(area.left() + std::min(width + labelGap, area.width() / 2));
    return area;
}

Grain TimelinePainter::grainOf(Colouring colouring, const DeviceLanes& device, const Lane& lane)
{
    return colouring == Colouring::ByPass && &lane == &device.computation &&
                   std::ranges::all_of(lane.tracks, &Track::knowsPasses)
               ? Grain::Passes
               : Grain::Spans;
}

void TimelinePainter::paint(QRectF area, bool isDimmed)
{
    m_isDimmed = isDimmed;
    const TimelineWindow& window = m_layout.window();
    const QColor laneColor = m_theme.faded(m_theme.grid, 0.45);
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    for (int device = window.firstDevice; device < window.firstDevice + window.devices; ++device) {
        m_rects.fill(m_layout.computationRect(device), laneColor);
        if (window.showsCommunication())
            m_rects.fill(m_layout.communicationRect(device), laneColor);
    }
    paintAxis();
    paintLabels(area.left());
    paintHeadings(area.left());
    paintSpans();
}

void TimelinePainter::paintSpans()
{
    const TimelineWindow& window = m_layout.window();
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    for (int device = window.firstDevice; device < window.firstDevice + window.devices; ++device) {
        if (m_highlight && m_highlight->device == device && isIdle(m_highlight->kind))
            paintIdleHighlight(device, m_highlight->kind);
        for (const Lane* lane : m_layout.lanesOf(device))
            paintLane(device, *lane);
    }
    m_painter.setRenderHint(QPainter::Antialiasing);
}

void TimelinePainter::paintAxis()
{
    const QRectF plot = m_layout.plot();
    const Interval time = m_layout.window().time;

    m_painter.setFont(m_theme.font());
    for (const Tick& tick : roundTicks(toMilliseconds(time.start), toMilliseconds(time.end),
                                       std::max(4, static_cast<int>(plot.width() / 75)))) {
        const double x = m_layout.xOf(fromSeconds(tick.value / 1e3));
        m_rects.fill(QRectF(x, plot.top(), 1, plot.height()), m_theme.grid);
        m_rects.fill(QRectF(x, plot.bottom(), 1, 4), m_theme.line);
        const QString label = toQt(tick.label);
        const double width = textWidth(label, m_painter.font());
        m_painter.setPen(m_theme.muted);
        paintText(m_painter,
                  QRectF(std::min(x - width / 2, plot.right() + 10 - width), plot.bottom() + 5, width, lineHeight),
                  Qt::AlignLeft, label);
    }
    m_rects.fill(QRectF(plot.left(), plot.bottom(), plot.width(), 1), m_theme.line);
    m_painter.setPen(m_theme.text);
    paintText(m_painter, QRectF(plot.left(), plot.bottom() + 19, plot.width(), lineHeight + 2), Qt::AlignHCenter,
              toQt(m_theme.style.x.title.value_or("Time (ms)")));
}

void TimelinePainter::paintLabels(double left)
{
    const TimelineWindow& window = m_layout.window();
    const bool labelsLanes = window.showsCommunication() && m_layout.plot().right() - left >= labelledLanesWidth &&
                             m_layout.deviceHeight() >= labelledLanesHeight;
    const auto stride =
        static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(lineHeight / m_layout.deviceHeight()))));
    const auto write = [&](QRectF lane, const QString& text, Qt::AlignmentFlag side) {
        lane.setRight(lane.left() - labelGap / 2);
        lane.setLeft(left);
        paintText(m_painter, lane, side, text);
    };
    for (int device = window.firstDevice; device < window.firstDevice + window.devices; device += stride) {
        const DeviceLanes& lanes = m_timeline.devices[device];
        const QRectF computation = m_layout.computationRect(device);
        const QRectF communication = m_layout.communicationRect(device);
        const QRectF both = window.showsCommunication() ? computation.united(communication) : computation;
        m_painter.setFont(m_theme.font(11, m_timeline.devices.front().heading.empty()));
        m_painter.setPen(m_theme.text);
        write(both.translated(0, labelsLanes ? -lineHeight / 2 : 0), toQt(lanes.name), Qt::AlignLeft);
        if (!labelsLanes)
            continue;
        m_painter.setFont(m_theme.font(10));
        m_painter.setPen(m_theme.muted);
        write(both.translated(0, lineHeight / 2), toQt(lanes.detail), Qt::AlignLeft);
        write(computation, computationLabel, Qt::AlignRight);
        write(communication, communicationLabel, Qt::AlignRight);
    }
}

void TimelinePainter::paintHeadings(double left)
{
    m_painter.setFont(m_theme.font(11, true));
    m_painter.setPen(m_theme.text);
    for (int device = m_layout.window().firstDevice; m_layout.window().shows(device); ++device) {
        QRectF line = m_layout.headingRect(device);
        if (line.isEmpty())
            continue;
        line.setLeft(left);
        const QString text = elided(toQt(m_timeline.devices[device].heading), m_painter.font(), line.width());
        m_painter.fillRect(QRectF(line.topLeft(), QSizeF(textWidth(text, m_painter.font()) + 2, line.height())),
                           m_theme.backing());
        paintText(m_painter, line.translated(0, 1), Qt::AlignLeft, text);
    }
}

Duration TimelinePainter::pixel() const
{
    const TimelineWindow& window = m_layout.window();
    if (!m_theme.isForExport)
        return m_layout.pixel();
    std::ptrdiff_t tracks = 0;
    for (int device = window.firstDevice; window.shows(device); ++device) {
        for (const Lane* lane : m_layout.lanesOf(device))
            tracks += std::ssize(lane->tracks);
    }
    return std::max(m_layout.pixel(),
                    window.time.length() /
                        std::max<std::ptrdiff_t>(1, mostExportedSlices / std::max<std::ptrdiff_t>(1, tracks)));
}

/// Exposed communication and the bubble are not spans but the gaps between them, so they are painted underneath.
void TimelinePainter::paintIdleHighlight(int device, TimeCategory kind)
{
    const DeviceLanes& lanes = m_timeline.devices[device];
    const QRectF row = m_layout.computationRect(device);
    m_rects.fill(row, kind == TimeCategory::Bubble ? m_theme.muted : m_theme.panel);
    for (const Lane* lane : {&lanes.computation, &lanes.communication}) {
        for (const Track& track : lane->tracks) {
            for (const Slice& slice :
                 sliceTrack(m_timeline, track, m_layout.window().time, m_layout.pixel(), Grain::Passes))
                m_rects.fill(m_layout.rectOf(slice.time, row),
                             kind == TimeCategory::Bubble ? m_theme.panel : fillOf(kind, m_theme).color);
        }
    }
}

/// Where a lane is too low for its rows, its tracks would paint over each other, so they are stacked as bands.
void TimelinePainter::paintLane(int device, const Lane& lane)
{
    const auto rowOf = [&](const Track& track) { return m_layout.trackRect(device, lane, track); };
    const auto [top, bottom] = std::ranges::minmax_element(lane.tracks, {}, &Track::row);
    if (lane.tracks.empty() || top->row == bottom->row || rowOf(*top) != rowOf(*bottom)) {
        for (const Track& track : lane.tracks)
            paintTrack(device, lane, track);
        return;
    }
    const QRectF row = rowOf(*top);
    BandPainter bands = bandsFor(Grain::Spans, device);
    m_rects.beginBatch(row);
    for (const Slice& slice : sliceTogether(m_timeline, lane.tracks, m_layout.window().time, pixel()))
        paintShares(slice, m_layout.rectOf(slice.time, row), device, bands);
    m_rects.endBatch();
}

void TimelinePainter::paintTrack(int device, const Lane& lane, const Track& track)
{
    const QRectF row = m_layout.trackRect(device, lane, track);
    const DeviceLanes& lanes = m_timeline.devices[device];
    const Grain grain = m_highlight ? Grain::Spans : grainOf(m_colouring, lanes, lane);
    std::vector<Slice> slices = sliceTrack(m_timeline, track, m_layout.window().time, pixel(), grain);
    // Folded, compute and its transfers both run all along, and would look as if one hid the other.
    if (grain == Grain::Spans && &track == lanes.computation.tracks.data()) {
        ExposureProbe probe(m_timeline, lanes, track, pixel());
        for (Slice& slice : slices)
            slice.busy[TimeCategory::ExposedComm] = probe.exposedIn(slice);
    }
    BandPainter bands = bandsFor(grain, device);
    if (slices.size() > mostUnbatched || hasItem(slices, nullptr, &Slice::span))
        m_rects.beginBatch(row);
    for (const Slice& slice : slices) {
        const QRectF rect = m_layout.rectOf(slice.time, row);
        if (grain == Grain::Passes && slice.clip != nullptr)
            paintPass(slice, rect);
        else if (grain == Grain::Passes)
            paintFoldedPasses(track, slice.time, rect, bands);
        else
            paintShares(slice, rect, device, bands);
    }
    if (&lane == &lanes.computation && !m_highlight && track.knowsPasses)
        paintPassEdges(track, row);
    m_rects.endBatch();
    for (const auto& [rect, text, fill, font] : m_captions) {
        m_painter.setFont(*font);
        paintCaption(m_painter, rect, text, fill, m_isDimmed ? m_theme.muted : contrastWith(fill.color));
    }
    m_captions.clear();
}

BandPainter TimelinePainter::bandsFor(Grain grain, int device)
{
    std::vector<Fill> fills;
    if (grain == Grain::Passes)
        std::ranges::transform(allOf<PassKind>(), std::back_inserter(fills),
                               [&](PassKind pass) { return dimmed(fillOf(pass, m_theme), m_isDimmed); });
    else
        std::ranges::transform(allOf<TimeCategory>(), std::back_inserter(fills),
                               [&](TimeCategory kind) { return fillFor(kind, device); });
    return {m_rects, std::move(fills)};
}

/// Folded spans become bands whose heights are their shares of the time, so that idle time shows as empty height.
void TimelinePainter::paintShares(const Slice& slice, QRectF rect, int device, BandPainter& bands)
{
    if (slice.span != nullptr) {
        const Fill fill = fillFor(slice.span->kind, device);
        constexpr double edgedWidth = 6;
        m_rects.fill(rect.width() >= edgedWidth ? rect.adjusted(0, 0, -0.75, 0) : rect, fill);
        if (rect.width() > 24)
            addCaption(rect, m_names[slice.span->name], fill);
        return;
    }
    bands.paint(rect, sharesOf(slice.busy, slice.time));
}

void TimelinePainter::paintPass(const Slice& slice, QRectF rect)
{
    const Pattern& pattern = m_timeline.patterns[slice.clip->pattern];
    const auto paint = [&](QRectF part, PassKind pass, int chunk, int microBatch) {
        const Fill fill = dimmed(fillOf(pass, m_theme, chunk, m_timeline.chunks), m_isDimmed);
        m_rects.fill(part, fill);
        if (hasMicroBatch(pass) && part.width() > 5.5)
            addCaption(part, QString::number(microBatch + 1), fill);
    };
    if (pattern.pass != PassKind::Paired) {
        paint(rect, pattern.pass, pattern.chunk, slice.clip->microBatch);
        return;
    }
    paint(rect.adjusted(0, 0, 0, -rect.height() / 2), PassKind::Forward, pattern.chunk,
          slice.clip->microBatch + pattern.forwardLead);
    paint(rect.adjusted(0, rect.height() / 2, 0, 0), PassKind::Backward, 1 - pattern.chunk, slice.clip->microBatch);
}

/// Bands, as for folded spans.
void TimelinePainter::paintFoldedPasses(const Track& track, Interval time, QRectF rect, BandPainter& bands)
{
    EnumArray<PassKind, Duration> lengths;
    for (const Clip& clip : clipsIn(m_timeline, track, time)) {
        const Interval extent = m_timeline.extentOf(clip);
        lengths[m_timeline.patterns[clip.pattern].pass] +=
            std::min(extent.end, time.end) - std::max(extent.start, time.start);
    }
    bands.paint(rect, sharesOf(lengths, time));
}

void TimelinePainter::addCaption(QRectF rect, const QString& text, const Fill& fill)
{
    // Only a micro-batch's number is short enough to be read in the smaller font.
    for (const QFont& font : std::span(m_captionFonts).first(text.size() <= 3 ? 2 : 1)) {
        if (rect.height() > font.pixelSize() && textWidth(text, font) + 0.5 <= rect.width()) {
            m_captions.push_back({rect, text, fill, &font});
            return;
        }
    }
}

void TimelinePainter::paintPassEdges(const Track& track, QRectF row)
{
    constexpr double thinnestEdgedPass = 5;
    const std::span<const Clip> clips = clipsIn(m_timeline, track, m_layout.window().time);
    if (static_cast<double>(clips.size()) * thinnestEdgedPass > row.width())
        return;
    for (const Clip& clip : clips) {
        const QRectF rect = m_layout.rectOf(m_timeline.extentOf(clip), row);
        if (rect.width() >= thinnestEdgedPass && rect.left() > row.left())
            m_rects.fill(QRectF(rect.left(), rect.top(), 0.75, rect.height()), m_theme.panel);
    }
}

Fill TimelinePainter::fillFor(TimeCategory kind, int device) const
{
    if (!m_highlight)
        return dimmed(fillOf(kind, m_theme), m_isDimmed);
    const bool matches =
        kind == m_highlight->kind || (m_highlight->kind == TimeCategory::ExposedComm && isTransfer(kind));
    return dimmed(fillOf(kind, m_theme), !matches || device != m_highlight->device);
}

Fill TimelinePainter::dimmed(const Fill& fill, bool isDimmed) const
{
    return isDimmed ? Fill{m_theme.faded(fill.color, dimmedStrength)} : fill;
}

} // namespace shardscope
