#include "widgets/figures/timeline/timeline_labels.h"

#include "core/base/scale.h"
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
constexpr double widestRowName = 110;
constexpr double lowestNamedRow = 7.9;
/// In a smaller space, the line under a device's name would crowd the lanes.
constexpr QSizeF leastForDetails(620, 30);

/// "pp" for both directions of the pipeline's links, and "host" for the copies to it and from it.
QString nameOfRow(const Lane& lane, int row)
{
    QStringList words;
    for (const Track& track : lane.tracks) {
        if (track.row != row)
            continue;
        const QStringList own = toQt(track.name).section(':', 0, 0).split(' ');
        if (words.isEmpty())
            words = own;
        words.removeIf([&](const QString& word) { return !own.contains(word); });
    }
    return words.join(' ');
}

} // namespace

TimelineLabels::TimelineLabels(const Timeline& timeline, const TimelineWindow& window, QRectF area, const Theme& theme)
    : m_timeline(timeline),
      m_theme(theme),
      m_window(window),
      m_area(area),
      m_plot(area.adjusted(0, 0, -4, -std::min(axisHeight, area.height() / 2)))
{
    // The heights do not depend on the width that the names take.
    const TimelineLayout rows(timeline, window, m_plot);
    m_showsDetails = window.showsCommunication() && area.width() >= leastForDetails.width() &&
                     rows.deviceHeight() >= leastForDetails.height();
    for (int device = window.firstDevice; window.shows(device) && window.showsCommunication(); ++device) {
        for (const Lane* lane : rows.lanesOf(device))
            nameRows(rows, device, *lane);
    }

    const QFont bold = theme.font(11, true);
    const QFont small = theme.font(10);
    double deviceWidth = 0;
    for (const DeviceLanes& device : timeline.devices)
        deviceWidth = std::max({deviceWidth, textWidth(toQt(device.name), bold),
                                m_showsDetails ? textWidth(toQt(device.detail), small) : 0});
    double rowWidth = 0;
    for (const RowName& name : m_rowNames)
        rowWidth = std::max(rowWidth, labelGap + textWidth(name.text, theme.font(name.fontPixels)));
    m_plot.setLeft(area.left() + std::min(deviceWidth + rowWidth + labelGap, area.width() / 2));
}

bool TimelineLabels::areFor(const TimelineWindow& window, QRectF area, const Theme& theme) const
{
    TimelineWindow rows = window;
    rows.time = m_window.time;
    return rows == m_window && area == m_area && &theme == &m_theme;
}

/// Rows that are too low for a name each get one for them all.
void TimelineLabels::nameRows(const TimelineLayout& layout, int device, const Lane& lane)
{
    const QRectF whole = &lane == &m_timeline.devices[device].computation ? layout.computationRect(device)
                                                                          : layout.communicationRect(device);
    const auto add = [&](const QString& text, double centreY, double height) {
        const int pixels = std::clamp(static_cast<int>(height - 0.3), 8, 10);
        m_rowNames.push_back({elided(text, m_theme.font(pixels), widestRowName), centreY, pixels});
    };
    if (lane.rows == 0 || whole.height() < lowestNamedRow)
        return;
    const double height = whole.height() / lane.rows;
    QStringList names;
    for (int row = 0; row < lane.rows; ++row) {
        names << nameOfRow(lane, row);
        if (height >= lowestNamedRow)
            add(names.back(), whole.top() + (row + 0.5) * height, height);
    }
    names.removeDuplicates();
    if (height < lowestNamedRow)
        add(names.join(QStringLiteral(", ")), whole.center().y(), whole.height());
}

PlotFrame TimelineLabels::frameOf(const TimelineLayout& layout) const
{
    const TimelineWindow& window = layout.window();
    const Interval time = window.time;
    // Far zoomed in, a label has many digits.
    const double tickRoom = time.end > 1000 * time.length() ? 110 : 75;
    const Scale scale = exactScale(toMilliseconds(time.start), toMilliseconds(time.end), false,
                                   std::max(4, static_cast<int>(layout.plot().width() / tickRoom)));
    // On the screen, the minimap has the title's place.
    Axis across =
        styled(timeAxis(m_theme.isForExport ? QStringLiteral("Time") : QString(), scale), Qt::Horizontal, m_theme);
    across.scale.minimum = scale.minimum;
    across.scale.maximum = scale.maximum;
    std::erase_if(across.scale.ticks,
                  [&](const Tick& tick) { return tick.value < scale.minimum || tick.value > scale.maximum; });
    return {layout.plot(),
            across,
            {{}, {window.firstDevice + window.devices - 0.5, window.firstDevice - 0.5, false, {}}, true}};
}

void TimelineLabels::paintNames(QPainter& painter, const TimelineLayout& layout)
{
    // The first name reaches a little above a thin lane.
    const QRectF column(m_area.topLeft() - QPointF(0, 3),
                        QPointF(layout.plot().left() - 1, layout.plot().bottom() + 5));
    m_column.paint(painter, column, m_theme.panel, [&](QPainter& beneath) { paintColumn(beneath, layout); });
    paintHeadings(painter, layout);
}

void TimelineLabels::paintColumn(QPainter& painter, const TimelineLayout& layout) const
{
    const TimelineWindow& window = layout.window();
    const auto write = [&](double centreY, const QString& text, Qt::AlignmentFlag side) {
        paintText(painter, {m_area.left(), centreY, layout.plot().left() - labelGap / 2 - m_area.left(), 0}, side,
                  text);
    };
    const auto stride =
        static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(lineHeight / layout.deviceHeight()))));
    for (int device = window.firstDevice; window.shows(device); device += stride) {
        const DeviceLanes& lanes = m_timeline.devices[device];
        const double centreY = (layout.computationRect(device) | layout.communicationRect(device)).center().y();
        painter.setFont(m_theme.font(11, m_timeline.devices.front().heading.empty()));
        painter.setPen(m_theme.text);
        write(centreY - (m_showsDetails ? lineHeight / 2 : 0), toQt(lanes.name), Qt::AlignLeft);
        if (m_showsDetails) {
            painter.setFont(m_theme.font(10));
            painter.setPen(m_theme.muted);
            write(centreY + lineHeight / 2, toQt(lanes.detail), Qt::AlignLeft);
        }
    }
    painter.setPen(m_theme.muted);
    for (const RowName& name : m_rowNames) {
        painter.setFont(m_theme.font(name.fontPixels));
        write(name.centreY, name.text, Qt::AlignRight);
    }
}

void TimelineLabels::paintHeadings(QPainter& painter, const TimelineLayout& layout) const
{
    painter.setFont(m_theme.font(11, true));
    painter.setPen(m_theme.text);
    for (int device = layout.window().firstDevice; layout.window().shows(device); ++device) {
        QRectF line = layout.headingRect(device);
        if (line.isEmpty())
            continue;
        line.setLeft(m_area.left());
        const QString text = elided(toQt(m_timeline.devices[device].heading), painter.font(), line.width());
        painter.fillRect(QRectF(line.topLeft(), QSizeF(textWidth(text, painter.font()) + 2, line.height())),
                         m_theme.backing());
        paintText(painter, line.translated(0, 1), Qt::AlignLeft, text);
    }
}

} // namespace shardscope
