#include "widgets/figures/runs/clusters_figure.h"

#include "core/runs/scatter.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double optionRadius = 4;

} // namespace

ClustersFigure::ClustersFigure(std::shared_ptr<const ClusterChoice> choice) : m_choice(std::move(choice))
{
    for (const ClusterOption& option : m_choice->options) {
        if (!option.plan)
            continue;
        if (m_lines.empty() || m_lines.back().front()->cluster != option.cluster)
            m_lines.emplace_back();
        m_lines.back().push_back(&option);
    }
}

QString ClustersFigure::title() const
{
    return toQt(m_choice->costLabel()) + QStringLiteral(" vs days");
}

QString ClustersFigure::subtitle() const
{
    return toQt(m_choice->model) + QStringLiteral("; numbers are GPUs");
}

LegendEntry ClustersFigure::lookOf(const Line& line, const Theme& theme) const
{
    const auto index = static_cast<int>(&line - m_lines.data());
    return {toQt(line.front()->cluster), categoryColor(index, theme), LegendEntry::Symbol::MarkedLine,
            static_cast<ParallelismStyle>(index % enumCount<ParallelismStyle>)};
}

std::vector<LegendEntry> ClustersFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries = mapped(m_lines, [&](const Line& line) { return lookOf(line, theme); });
    if (m_choice->deadlineDays > 0)
        entries.push_back({QStringLiteral("Deadline"), theme.danger, LegendEntry::Symbol::DashedLine});
    return entries;
}

void ClustersFigure::layOut(QRectF area, const Theme& theme)
{
    // The room above the highest marker is for its number.
    constexpr double headroom = 1.08;
    Extent days;
    Extent costs;
    for (const Line& line : m_lines) {
        for (const ClusterOption* option : line) {
            days.include(option->days);
            costs.include(option->cost);
        }
    }
    if (m_choice->deadlineDays > 0)
        days.include(m_choice->deadlineDays);
    m_chart.layOut({QStringLiteral("Days"),
                    logScale(days.smallest, days.largest, std::max(3, static_cast<int>(area.width() / 60))), false,
                    true, days.smallest},
                   {toQt(m_choice->costLabel()),
                    linearScale(headroom * costs.largest, std::clamp(static_cast<int>(area.height() / 40), 2, 8)),
                    false, true, costs.smallest},
                   area, theme);
}

void ClustersFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    layOut(area, theme);
    std::vector<Series> all;
    if (m_choice->deadlineDays > 0)
        all.push_back(lineAcross(m_chart.frame(), Qt::Horizontal, m_choice->deadlineDays, legend(theme).back()));
    for (const Line& line : m_lines) {
        Series& series = all.emplace_back(Series{.look = lookOf(line, theme), .markerRadius = optionRadius});
        for (const ClusterOption* option : line) {
            series.values << QPointF(option->days, option->cost);
            series.labels << toQt(formatGrouped(option->gpus));
        }
    }
    m_chart.show(std::move(all));
    m_chart.paint(painter);
}

const ClusterOption* ClustersFigure::optionAt(QPointF position) const
{
    const ClusterOption* nearest = nullptr;
    double least = 2 * optionRadius;
    for (const ClusterOption& option : m_choice->options) {
        if (const double distance =
                option.plan && m_chart.isLaidOut() ? QLineF(positionOf(option), position).length() : least;
            distance < least) {
            nearest = &option;
            least = distance;
        }
    }
    return nearest;
}

QString ClustersFigure::describeAt(QPointF position) const
{
    const ClusterOption* option = optionAt(position);
    if (option == nullptr || !option->plan)
        return {};
    return QStringLiteral("%1 GPUs of %2: %3 days\n%4")
        .arg(toQt(formatGrouped(option->gpus)), toQt(option->cluster), toQt(formatNumber(option->days)),
             toQt(describeInFull(option->plan->run)));
}

} // namespace shardscope
