#include "widgets/figures/timeline_figure.h"

#include "core/io/figure_data.h"
#include "widgets/qt_text.h"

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

void paintMeasure(QPainter& painter, const TimelineLayout& layout, Interval measure, const Theme& theme)
{
    const Interval view = layout.window().time;
    if (measure.end < view.start || measure.start > view.end)
        return;
    const QRectF plot = layout.plot();
    const QRectF band = layout.rectOf(measure, plot);
    QColor wash = theme.text;
    wash.setAlpha(28);
    painter.fillRect(band, wash);
    painter.setPen(QPen(theme.text, 1));
    painter.drawLine(band.topLeft(), band.bottomLeft());
    painter.drawLine(band.topRight(), band.bottomRight());

    const QString label = toQt(formatDuration(measure.length()));
    const QFont font = figureFont(11, true);
    const double width = QFontMetricsF(font).horizontalAdvance(label) + 10;
    const QRectF box(std::max(plot.left(), std::min(band.center().x() - width / 2, plot.right() - width)),
                     plot.bottom() + 2, width, 17);
    painter.fillRect(box, theme.text);
    painter.setFont(font);
    painter.setPen(theme.panel);
    painter.drawText(box, Qt::AlignCenter, label);
}

} // namespace

void TimelineFigure::setTimeline(std::shared_ptr<const Timeline> timeline, QString caption)
{
    m_layout.reset();
    m_measure.reset();
    m_highlight.reset();
    m_timeline = std::move(timeline);
    m_caption = std::move(caption);
    showAll();
}

void TimelineFigure::setWindow(TimelineWindow window)
{
    if (m_timeline)
        m_window = clampedTo(*m_timeline, window);
}

void TimelineFigure::showAll()
{
    m_window = m_timeline ? wholeOf(*m_timeline) : TimelineWindow{};
}

QString TimelineFigure::subtitle() const
{
    return m_window.showsCommunication() ? m_caption
                                         : m_caption + QStringLiteral("; computation only, at this many stages");
}

std::vector<LegendEntry> TimelineFigure::legend(const Theme& theme) const
{
    KindTimes busy;
    for (const Pattern& pattern : m_timeline->patterns)
        busy += pattern.busy;
    const auto hasGrain = [&](Grain grain) {
        return std::ranges::any_of(m_timeline->devices, [&](const DeviceLanes& device) {
            return TimelinePainter::grainOf(m_colouring, device, device.computation) == grain;
        });
    };
    std::vector<LegendEntry> entries;
    if (hasGrain(Grain::Passes)) {
        const auto has = [&](PassKind pass) {
            return std::ranges::count(m_timeline->patterns, pass, &Pattern::pass) > 0;
        };
        entries.push_back({toQt(labelOf(PassKind::Forward)), colorOf(PassKind::Forward)});
        if (has(PassKind::Backward) || has(PassKind::InputGradient))
            entries.push_back({toQt(labelOf(PassKind::Backward)), colorOf(PassKind::Backward)});
        for (const PassKind pass : {PassKind::WeightGradient, PassKind::Decode, PassKind::Update}) {
            if (has(pass))
                entries.push_back({toQt(labelOf(pass)), colorOf(pass)});
        }
        if (m_timeline->chunks > 1)
            entries.push_back({QStringLiteral("Later chunks"), passColor(PassKind::Forward, 1, 2)});
    }
    for (const Kind kind : allOf<Kind>()) {
        if (busy[kind] > Duration::zero() && (isCompute(kind) ? hasGrain(Grain::Spans) : m_window.showsCommunication()))
            entries.push_back({toQt(labelOf(kind)), colorOf(kind)});
    }
    entries.push_back({QStringLiteral("Zoomed out, height or tint is the share of the time"), theme.muted,
                       LegendEntry::Symbol::None});
    return entries;
}

void TimelineFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const TimelineLayout& layout =
        m_layout.emplace(*m_timeline, m_window, TimelinePainter::plotWithin(area, *m_timeline, m_window.devices));
    TimelinePainter(painter, *m_timeline, layout, theme, m_colouring, m_highlight).paint(area);
    if (m_measure)
        paintMeasure(painter, layout, *m_measure, theme);
}

std::optional<TimelineFigure::Hit> TimelineFigure::hitAt(QPointF position) const
{
    const TimelineLayout* geometry = layout();
    const std::optional<int> device = geometry != nullptr ? geometry->deviceAt(position.y()) : std::nullopt;
    if (!device)
        return std::nullopt;
    const DeviceLanes& lanes = m_timeline->devices[*device];
    std::optional<Hit> nearest;
    double least = reachPx;
    for (const Lane* lane : geometry->lanesOf(*device)) {
        for (const Track& track : lane->tracks) {
            const QRectF row = geometry->trackRect(*device, *lane, track);
            if (!row.contains(position))
                continue;
            const Grain grain = TimelinePainter::grainOf(m_colouring, lanes, *lane);
            for (const Slice& slice :
                 sliceTrack(*m_timeline, track, geometry->window().time, geometry->pixel(), grain)) {
                const QRectF rect = geometry->rectOf(slice.time, row);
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

void TimelineFigure::selectAt(QPointF position)
{
    const std::optional<Hit> hit = hitAt(position);
    m_measure = hit ? std::optional(hit->slice.time) : std::nullopt;
}

QString TimelineFigure::describeAt(QPointF position) const
{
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
    return QStringLiteral("%1\n%2\n%3 from %4 ms, on the %5 stream")
        .arg(slice.span != nullptr ? describeSpan(*slice.span, *hit->track) : describeFold(slice),
             place.join(QStringLiteral(", ")), toQt(formatDuration(slice.time.length())),
             QString::number(toMilliseconds(slice.time.start), 'f', 3), toQt(hit->track->name).section(':', 0, 0));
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
    QStringList lines{toQt(formatCount(slice.spans, "operation"))};
    KindTimes times = slice.busy;
    times[Kind::Bubble] = slice.time.length() - slice.busy.total();
    for (const Kind kind : allOf<Kind>()) {
        if (times[kind] > Duration::zero())
            lines << QStringLiteral("  %1: %2")
                         .arg(kind == Kind::Bubble ? QStringLiteral("Idle") : toQt(labelOf(kind)),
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
    copy->setWindow(m_window);
    copy->setColouring(m_colouring);
    copy->setMeasure(m_measure);
    return copy;
}

QSize TimelineFigure::exportSize() const
{
    return {1100, 90 + std::clamp(72 * m_window.devices, 130, 720)};
}

} // namespace shardscope
