#include "widgets/figures/step/compare_figure.h"

#include "core/base/ranges.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double nameHeight = 13;
constexpr double thickestBar = 24;
/// A contender with less has only its overlapped bar.
constexpr double roomForBoth = 40;
constexpr double axisRoom = 44;

} // namespace

QString captionOf(const Comparison& comparison)
{
    std::vector<std::string> settings = mapped(comparison.contenders, [](const Contender& contender) {
        return describeModelAndCluster(contender.evaluation->result.scenario);
    });
    return !settings.empty() && std::ranges::count(settings, settings.front()) == std::ssize(settings)
               ? toQt(settings.front())
               : QString();
}

bool CompareFigure::isSynthetic() const
{
    return std::ranges::any_of(m_comparison.contenders,
                               [](const Contender& contender) { return contender.evaluation->bars.isSynthetic; });
}

QString CompareFigure::subtitle() const
{
    return captionOf(m_comparison);
}

double CompareFigure::exportHeightAt(double width) const
{
    return (width < 500 ? 130 : 100) + 50 * static_cast<double>(m_comparison.contenders.size());
}

std::vector<LegendEntry> CompareFigure::legend(const Theme& theme) const
{
    CategoryTimes all;
    for (const Contender& contender : m_comparison.contenders) {
        if (m_listsBoth)
            all += contender.evaluation->bars.serialized;
        all += contender.evaluation->bars.overlapped;
    }
    std::vector<LegendEntry> entries;
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (all[kind] > Duration::zero())
            entries.push_back(swatchOf(toQt(labelOf(kind)), fillOf(kind, theme)));
    }
    return entries;
}

int CompareFigure::placeOf(std::size_t contender, int line) const
{
    return static_cast<int>(m_comparison.contenders.size() - contender) * linesEach() - 1 - line;
}

const CategoryTimes& CompareFigure::timesOf(std::size_t contender, int line) const
{
    const Breakdown& bars = m_comparison.contenders[contender].evaluation->bars;
    return line == 1 ? bars.overlapped : bars.serialized;
}

bool CompareFigure::hasRoomForBoth(double height) const
{
    return height >= axisRoom + roomForBoth * static_cast<double>(m_comparison.contenders.size());
}

void CompareFigure::fitTo(QSizeF withLegend, const Theme& theme)
{
    m_listsBoth = true;
    const QSizeF legend = theme.style.legend == LegendSite::Outside
                              ? legendSize(shownLegend(theme), withLegend.width(), theme)
                              : QSizeF(0, 0);
    m_listsBoth = hasRoomForBoth(withLegend.height() - legend.height() - legendGap);
}

void CompareFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const std::size_t count = m_comparison.contenders.size();
    m_showsBoth = m_listsBoth && hasRoomForBoth(area.height());
    const int places = placeOf(0, 0) + 1;
    area.setHeight(std::min(area.height(), axisRoom + places * thickestBar));
    double longest = 0;
    for (std::size_t contender = 0; contender < count; ++contender)
        longest = std::max(longest, toMilliseconds(timesOf(contender, linesEach() - 1).total()));
    const double labelWidth = m_showsBoth ? textWidth(QStringLiteral("Overlapped"), theme.font(10)) : 8;
    m_chart.layOut(timeAxis(QStringLiteral("Execution time"),
                            linearScale(longest, std::min(8, static_cast<int>(area.width() / 80)))),
                   // A blank tick gives the first label of the time axis its room.
                   {{}, {.minimum = -0.7, .maximum = places - 0.5, .ticks = {{-0.7, " "}}}, true},
                   area.adjusted(labelWidth - 8, 0, 0, 0), theme);
    std::vector<Series> all;
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        Series& series =
            all.emplace_back(Series{swatchOf(toQt(labelOf(kind)), fillOf(kind, theme)), Series::Form::Bars});
        for (int place = 0; place < places; ++place) {
            const int line = linesEach() - 1 - place % linesEach();
            if (const Duration time = timesOf(count - 1 - place / linesEach(), line)[kind];
                line > 0 && time > Duration::zero())
                series.values << QPointF(place, toMilliseconds(time));
        }
    }
    m_chart.show(std::move(all), {Qt::Horizontal, 0.92});
    m_chart.paint(painter, [&] { paintNames(painter, area.left(), theme); });
}

void CompareFigure::paintNames(QPainter& painter, double left, const Theme& theme) const
{
    const QRectF plot = m_chart.plotArea();
    for (std::size_t contender = 0; contender < m_comparison.contenders.size(); ++contender) {
        const auto rowOf = [&](int line) {
            return QRectF(plot.left() + 3, m_chart.position(0, placeOf(contender, line)).y() - nameHeight / 2,
                          plot.width() - 3, nameHeight);
        };
        paintName(painter, rowOf(0), m_comparison.contenders[contender], theme);
        painter.setFont(theme.font(10));
        painter.setPen(theme.muted);
        for (int line = 1; m_showsBoth && line < linesEach(); ++line)
            paintText(painter, {left, rowOf(line).top(), plot.left() - left - 5, nameHeight}, Qt::AlignRight,
                      line == 1 ? QStringLiteral("Overlapped") : QStringLiteral("Serialized"));
    }
}

void CompareFigure::paintName(QPainter& painter, QRectF line, const Contender& contender, const Theme& theme) const
{
    const Readings& own = contender.evaluation->readings;
    const Readings& baseline = m_comparison.contenders[m_comparison.baseline].evaluation->readings;
    QString reading = toQt(formatMetric(Metric::StepTime, own.values[Metric::StepTime]));
    if (&own != &baseline)
        reading += QStringLiteral(" (%1)").arg(toQt(formatChange(Metric::StepTime, own, baseline)));
    if (!own.fits)
        reading += QStringLiteral(", does not fit");
    const double readingWidth = textWidth(reading, theme.font()) + 6;
    const QString name = elided(toQt(contender.name), theme.font(11, true), line.width() - readingWidth);
    const double nameWidth = textWidth(name, theme.font(11, true));
    painter.fillRect(QRectF(line.topLeft(), QSizeF(nameWidth + readingWidth, line.height())), theme.backing());
    painter.setFont(theme.font(11, true));
    painter.setPen(theme.text);
    paintText(painter, line, Qt::AlignLeft, name);
    painter.setFont(theme.font());
    painter.setPen(own.fits ? theme.text : theme.danger);
    paintText(painter, line.adjusted(nameWidth + 6, 0, 0, 0), Qt::AlignLeft, reading);
}

QString CompareFigure::describeAt(QPointF position) const
{
    for (std::size_t contender = 0; contender < m_comparison.contenders.size(); ++contender) {
        for (int line = 1; line < linesEach(); ++line) {
            const auto kinds = allOf<TimeCategory>();
            const auto* kind = firstWhere(kinds, [&](TimeCategory one) {
                return m_chart.barAt(toQt(labelOf(one)), placeOf(contender, line)).contains(position);
            });
            if (kind != nullptr)
                return QStringLiteral("%1\n%2: %3")
                    .arg(toQt(m_comparison.contenders[contender].name), toQt(labelOf(*kind)),
                         toQt(formatDuration(timesOf(contender, line)[*kind])));
        }
    }
    return {};
}

} // namespace shardscope
