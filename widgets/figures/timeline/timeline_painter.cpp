#include "widgets/figures/timeline/timeline_painter.h"

#include "core/base/ranges.h"
#include "core/step/level_of_detail.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <cmath>

namespace shardscope {
namespace {

/// However large it is, an export has no more slices than this on all its tracks, which bounds the size of its file.
constexpr int mostExportedSlices = 24000;
constexpr double dimmedStrength = 0.16;

constexpr std::size_t mostUnbatched = 40;

constexpr double tallestPassStrip = 14;
constexpr double thinnestEdgedPass = 3;
constexpr double thinnestOutlinedPass = 1.5;
/// In a lower row, so many words would only be a clutter.
constexpr double lowestNamedKernel = 12;
/// A kernel's name is cut short to fit from this width on.
constexpr double narrowestElided = 56;

template <class Enum>
std::array<double, enumCount<Enum>> sharesOf(const EnumArray<Enum, Duration>& lengths, Interval time)
{
    std::array<double, enumCount<Enum>> shares{};
    const double perTick = 1 / static_cast<double>(std::max(time.length(), Duration(1)).count());
    std::ranges::transform(allOf<Enum>(), shares.begin(),
                           [&](Enum of) { return perTick * static_cast<double>(lengths[of].count()); });
    return shares;
}

} // namespace

TimelinePainter::TimelinePainter(QPainter& painter, const Timeline& timeline, const TimelineLayout& layout,
                                 const Theme& theme, Depth depth, std::optional<Highlight> highlight)
    : m_painter(painter),
      m_timeline(timeline),
      m_layout(layout),
      m_theme(theme),
      m_depth(depth),
      m_highlight(highlight),
      m_captionFonts{theme.font(10), theme.font(8)},
      m_rects(painter)
{
}

QVarLengthArray<TimelinePainter::Row, 2> TimelinePainter::rowsOf(const Timeline& timeline, const TimelineLayout& layout,
                                                                 Depth depth, int device, const Lane& lane,
                                                                 const Track& track)
{
    const QRectF rect = layout.trackRect(device, lane, track);
    if (depth == Depth::Kernels || &lane != &timeline.devices[device].computation || !track.knowsPasses)
        return {{rect, Grain::Spans}};
    if (depth == Depth::Passes)
        return {{rect, Grain::Passes}};
    const double strip = std::round(std::min(tallestPassStrip, 0.45 * rect.height()));
    return {{{rect.topLeft(), QSizeF(rect.width(), strip)}, Grain::Passes},
            {rect.adjusted(0, strip + (strip > 6 ? 1 : 0), 0, 0), Grain::Spans}};
}

void TimelinePainter::paintGround()
{
    const TimelineWindow& window = m_layout.window();
    const QColor laneColor = m_theme.faded(m_theme.grid, 0.45);
    for (int device = window.firstDevice; window.shows(device); ++device) {
        const Interval whole{Duration::zero(), m_timeline.length};
        m_rects.fill(m_layout.rectOf(whole, m_layout.computationRect(device)), laneColor);
        const QRectF lane = m_layout.rectOf(whole, m_layout.communicationRect(device));
        const int rows = window.showsCommunication() ? m_timeline.devices[device].communication.rows : 0;
        // Rows that can be told apart have a line between them.
        const int parts = lane.height() >= 6 * rows ? rows : 1;
        for (int part = 0; part < parts && rows > 0; ++part)
            m_rects.fill(QRectF(lane.left(), lane.top() + part * lane.height() / parts + (part > 0 ? 1 : 0),
                                lane.width(), lane.height() / parts - (part > 0 ? 1 : 0)),
                         laneColor);
    }
}

void TimelinePainter::paintMatches()
{
    m_paintsMatches = true;
    paintSpans();
}

void TimelinePainter::paintSpans(bool isDimmed)
{
    m_isDimmed = isDimmed;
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

Duration TimelinePainter::pixel() const
{
    if (!m_theme.isForExport)
        return Duration::zero();
    const TimelineWindow& window = m_layout.window();
    std::ptrdiff_t tracks = 0;
    for (int device = window.firstDevice; window.shows(device); ++device) {
        for (const Lane* lane : m_layout.lanesOf(device))
            tracks += std::ssize(lane->tracks);
    }
    return window.time.length() / std::max<std::ptrdiff_t>(1, mostExportedSlices / std::max<std::ptrdiff_t>(1, tracks));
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
        for (const Track& track : lane.tracks) {
            for (const Row& row : rowsOf(m_timeline, m_layout, m_depth, device, lane, track)) {
                if (!m_paintsMatches || row.grain == Grain::Spans)
                    paintTrack(device, lane, track, row);
            }
        }
        return;
    }
    const QRectF row = rowOf(*top);
    BandPainter bands = bandsFor(Grain::Spans, device, lane);
    m_rects.beginBatch(row);
    for (const Slice& slice :
         sliceTogether(m_timeline, lane.tracks, m_layout.window().time, std::max(pixel(), m_layout.pixel())))
        paintShares(slice, m_layout.rectOf(slice.time, row), bands);
    m_rects.endBatch();
}

void TimelinePainter::paintTrack(int device, const Lane& lane, const Track& track, Row place)
{
    const auto [row, grain] = place;
    const DeviceLanes& lanes = m_timeline.devices[device];
    std::vector<Slice> slices =
        sliceTrack(m_timeline, track, m_layout.window().time, std::max(pixel(), m_layout.pixel(track, grain)), grain);
    // Folded, compute and its transfers both run all along, and would look as if one hid the other.
    if (grain == Grain::Spans && &track == lanes.computation.tracks.data() && !m_paintsMatches) {
        ExposureProbe probe(m_timeline, lanes, track, std::max(pixel(), m_layout.pixel()));
        for (Slice& slice : slices)
            slice.busy[TimeCategory::ExposedComm] = probe.exposedIn(slice);
    }
    if (slices.empty())
        return;
    BandPainter bands = bandsFor(grain, device, lane);
    if (slices.size() > mostUnbatched ||
        (grain == Grain::Spans ? hasItem(slices, nullptr, &Slice::span) : hasItem(slices, nullptr, &Slice::clip)))
        m_rects.beginBatch(row);
    for (const Slice& slice : slices) {
        const QRectF rect = m_layout.rectOf(slice.time, row);
        if (grain == Grain::Passes && slice.clip != nullptr)
            paintPass(slice, rect);
        else if (grain == Grain::Passes)
            paintFoldedPasses(track, slice.time, rect, bands);
        else
            paintShares(slice, rect, bands);
    }
    if (&lane == &lanes.computation && grain == Grain::Spans && !m_highlight && !m_paintsMatches && track.knowsPasses)
        paintPassEdges(track, row);
    m_rects.endBatch();
    if (!m_outlines.isEmpty()) {
        m_painter.save();
        m_painter.setRenderHint(QPainter::Antialiasing);
        m_painter.setPen(QPen(m_isDimmed ? m_theme.line : m_theme.text, 0.35));
        m_painter.setBrush(Qt::NoBrush);
        m_painter.drawRects(std::exchange(m_outlines, {}));
        m_painter.restore();
    }
    for (const auto& [rect, text, fill, font] : m_captions) {
        m_painter.setFont(*font);
        paintCaption(m_painter, rect, text, fill, m_isDimmed ? m_theme.muted : contrastWith(fill.color));
    }
    m_captions.clear();
}

BandPainter TimelinePainter::bandsFor(Grain grain, int device, const Lane& lane)
{
    std::vector<Fill> fills;
    if (grain == Grain::Passes)
        std::ranges::transform(allOf<PassKind>(), std::back_inserter(fills),
                               [&](PassKind pass) { return dimmed(fillOf(pass, m_theme), m_isDimmed); });
    else
        std::ranges::transform(allOf<TimeCategory>(), std::back_inserter(fills),
                               [&](TimeCategory kind) { return fillFor(kind, device); });
    return {m_rects, std::move(fills), &lane == &m_timeline.devices[device].communication};
}

/// Folded spans become bands whose heights are their shares of the time, so that idle time shows as empty height.
void TimelinePainter::paintShares(const Slice& slice, QRectF rect, BandPainter& bands)
{
    if (slice.span != nullptr) {
        const Fill& fill = bands.fillOf(static_cast<std::size_t>(slice.span->kind));
        constexpr double edgedWidth = 6;
        m_rects.fill(rect.width() >= edgedWidth ? rect.adjusted(0, 0, -0.75, 0) : rect, fill);
        if (rect.width() <= 24 || rect.height() < lowestNamedKernel)
            return;
        const QString& name = nameOf(*slice.span);
        if (!addCaption(rect, name, fill) && rect.width() >= narrowestElided)
            addCaption(rect,
                       elided(name, m_captionFonts.front(),
                              narrowestElided / 2 * std::floor(rect.width() / (narrowestElided / 2)) - 4),
                       fill);
        return;
    }
    bands.paint(rect, sharesOf(slice.busy, slice.time));
}

void TimelinePainter::paintPass(const Slice& slice, QRectF rect)
{
    const Pattern& pattern = m_timeline.patterns[slice.clip->pattern];
    // An outline parts it from the pass before, or on the screen's coarser pixels a gap.
    const bool isOutlined = m_theme.isForExport && rect.width() >= thinnestOutlinedPass;
    const double gap = !isOutlined && rect.width() >= thinnestEdgedPass ? std::max(0.75, m_rects.grain()) : 0;
    const auto paint = [&](QRectF part, PassKind pass, int chunk, int microBatch) {
        const Fill fill = dimmed(fillOf(pass, m_theme, chunk, pattern.chunks), m_isDimmed);
        m_rects.fill(part.adjusted(gap, 0, 0, 0), fill);
        part.translate(gap / 2, 0);
        if (isOutlined && fill.color.alpha() > 0)
            m_outlines << part;
        if (part.width() <= (m_theme.isForExport ? thinnestEdgedPass : 5.5) ||
            part.height() <= m_captionFonts.back().pixelSize())
            return;
        const QString number = hasMicroBatch(pass) ? QString::number(microBatch + 1) : QString();
        const bool isNamed = m_depth == Depth::PassesOverKernels &&
                             addCaption(part, (toQt(labelOf(pass)) + ' ' + number).trimmed(), fill);
        if (!isNamed && !number.isEmpty())
            addCaption(part, number, fill);
    };
    if (pattern.pass != PassKind::Paired) {
        paint(rect, pattern.pass, pattern.chunk, slice.clip->microBatch);
        return;
    }
    paint(rect.adjusted(0, 0, 0, -rect.height() / 2), PassKind::Forward, pattern.chunk,
          slice.clip->microBatch + pattern.forwardLead);
    paint(rect.adjusted(0, rect.height() / 2, 0, 0), PassKind::Backward, pattern.partner, slice.clip->microBatch);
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

const QString& TimelinePainter::nameOf(const Span& span)
{
    // A kernel's name may run to thousands of letters.
    constexpr std::size_t longest = 200;
    QString& name = m_names[span.name];
    if (name.isNull())
        name = toQt(std::string_view(m_timeline.names[span.name]).substr(0, longest));
    return name;
}

bool TimelinePainter::addCaption(QRectF rect, const QString& text, const Fill& fill)
{
    // The smaller font is for a micro-batch's number, and for a row that is too low for the other.
    const bool mayBeSmall = text.size() <= 3 || (m_depth == Depth::PassesOverKernels &&
                                                 rect.height() <= m_captionFonts.front().pixelSize());
    const auto* font = firstWhere(m_captionFonts, [&](const QFont& tried) {
        const double squeeze =
            m_theme.isForExport && text.size() <= 3 && &tried == &m_captionFonts.back() ? narrowestCaption : 1;
        return (mayBeSmall || &tried == m_captionFonts.data()) && rect.height() > tried.pixelSize() &&
               squeeze * textWidth(text, tried) + 0.5 <= rect.width();
    });
    if (font != nullptr)
        m_captions.push_back({rect, text, fill, font});
    return font != nullptr;
}

void TimelinePainter::paintPassEdges(const Track& track, QRectF row)
{

    constexpr double thinnestPartedPass = 12;
    const std::span<const Clip> clips = clipsIn(m_timeline, track, m_layout.window().time);
    if (static_cast<double>(clips.size()) * thinnestPartedPass > row.width())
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
