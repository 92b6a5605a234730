#include "widgets/figures/step/mesh_figure.h"

#include "core/base/ranges.h"
#include "core/output/reports.h"
#include "core/syntax/json_node.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double lineHeight = 15;
/// In a narrower band, what is said of the links takes a line of its own.
constexpr double oneLineWidth = 520;
constexpr double indent = 6;

double labelHeightAt(double width)
{
    return (width < oneLineWidth ? 2 : 1) * lineHeight + 3;
}

/// Neighbouring racks differ, so that the break between two shows at the end of a row too.
QColor rackColorOf(int rack, const Theme& theme)
{
    return rack % 2 == 0 ? theme.text : theme.muted;
}

QString describeLinks(const Mesh& mesh, const Grouping& grouping)
{
    const bool crosses = grouping.crossing() > 0;
    double slowest = std::numeric_limits<double>::max();
    for (const NodeGroup& nodes : mesh.cluster.groups)
        slowest = std::min(slowest, (crosses ? nodes.network() : nodes.inside()).link.bytesPerS);
    return (crosses ? QStringLiteral("crosses the network, %1") : QStringLiteral("on the fast links, %1"))
        .arg(toQt(formatByteRate(slowest)));
}

} // namespace

void MeshFigure::setMesh(std::shared_ptr<const Mesh> mesh, QString caption)
{
    m_mesh = std::move(mesh);
    m_caption = std::move(caption);
    m_activities.clear();
    m_layout.reset();
    m_pointed = 0;
    m_shown.clear();
    if (m_mesh)
        std::ranges::transform(m_mesh->groupings, std::back_inserter(m_shown),
                               [](const Grouping& grouping) { return &grouping; });
}

void MeshFigure::takeFlags(const FigureFlags& flags)
{
    const std::optional<JsonNode> flag = flagIn(flags, "--group");
    if (!flag)
        return;
    const auto kind = flag->choice<GroupKind>();
    if (!hasItem(m_shown, kind, &Grouping::kind))
        flag->fail("the strategy has no such groups", "Leave the flag out to see those that it has");
    std::erase_if(m_shown, [kind](const Grouping* grouping) { return grouping->kind != kind; });
}

double MeshFigure::exportHeightAt(double width) const
{
    constexpr double tallestBand = 80;
    const double band = m_mesh ? MeshLayout(*m_mesh, {width - 12 - indent, tallestBand}).height() : 0;
    return (width < oneLineWidth ? 100 : 62) +
           static_cast<double>(m_shown.size()) * (labelHeightAt(width - 12) + band + 4);
}

std::vector<LegendEntry> MeshFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    std::vector<LegendEntry> entries;
    if (m_activities.empty()) {
        entries.push_back(swatchOf(QStringLiteral("GPU, by group"), categoryFill(0, theme)));
        entries.push_back({QStringLiteral("GPU %1's group").arg(m_pointed), theme.text, Symbol::Frame});
    } else {
        for (const PassKind pass : {PassKind::Forward, PassKind::Backward, PassKind::Update})
            entries.push_back(swatchOf(toQt(labelOf(pass)), fillOf(pass, theme)));
        entries.push_back({QStringLiteral("Idle"), theme.grid});
        entries.push_back({QStringLiteral("Has traffic in this group"), theme.text, Symbol::Frame});
    }
    if (m_mesh && !m_mesh->groupings.front().rackName.empty())
        entries.push_back({QStringLiteral("One %1").arg(toQt(m_mesh->groupings.front().rackName)),
                           rackColorOf(0, theme), Symbol::Line});
    entries.push_back({QStringLiteral("Network"), theme.danger, Symbol::Line});
    return entries;
}

const Activity* MeshFigure::activityOf(const MeshGpu& gpu) const
{
    return gpu.device == noDevice || m_activities.empty() ? nullptr : &m_activities[gpu.device];
}

bool MeshFigure::isOutlined(const MeshGpu& gpu, GroupKind kind) const
{
    if (m_activities.empty())
        return gpu.group[kind] == m_mesh->gpus[m_pointed].group[kind];
    return activityOf(gpu) != nullptr && activityOf(gpu)->talks[kind];
}

void MeshFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const double labelHeight = labelHeightAt(area.width());
    const double band = area.height() / static_cast<double>(m_shown.size());
    if (const QSizeF room(area.width() - indent, band - labelHeight); !m_layout || room != m_room) {
        m_layout.emplace(*m_mesh, room);
        m_room = room;
    }
    const MeshLayout& layout = *m_layout;
    m_corners.clear();
    for (double top = area.top(); const Grouping* grouping : m_shown) {
        paintLabel(painter, {area.left(), top, area.width(), lineHeight}, *grouping, theme);
        const QPointF corner = m_corners.emplace_back(area.left() + indent, top + labelHeight);
        paintNetwork(painter, layout, corner, *grouping, theme);
        paintNodes(painter, layout, corner, grouping->kind, theme);
        top += std::min(band, labelHeight + layout.height() + lineHeight);
    }
}

void MeshFigure::paintLabel(QPainter& painter, QRectF line, const Grouping& grouping, const Theme& theme) const
{
    const QRectF whole = line;
    const auto write = [&](const QString& text, bool bold, const QColor& color) {
        painter.setFont(theme.font(11, bold));
        painter.setPen(color);
        paintText(painter, line, Qt::AlignLeft, elided(text, painter.font(), line.width()));
        line.setLeft(line.left() + textWidth(text, painter.font()) + 8);
    };
    write(toQt(labelOf(grouping.kind)), true, theme.text);
    write(toQt(describe(grouping)), false, theme.text);
    if (whole.width() < oneLineWidth)
        line = whole.translated(0, lineHeight);
    write(describeLinks(*m_mesh, grouping), false, grouping.crossing() > 0 ? theme.danger : theme.muted);
    if (const std::size_t drawn = m_layout ? m_layout->nodes().size() : 0;
        drawn < m_mesh->nodes.size() && &grouping == m_shown.front())
        write(QStringLiteral("%1 of %2 nodes drawn").arg(drawn).arg(m_mesh->nodes.size()), false, theme.caution);
}

void MeshFigure::paintNodes(QPainter& painter, const MeshLayout& layout, QPointF corner, GroupKind kind,
                            const Theme& theme) const
{
    painter.setFont(theme.font(std::clamp(static_cast<int>(0.56 * layout.cellSide()), 7, 16)));
    for (const MeshLayout::Node& place : layout.nodes()) {
        const QRectF box = place.box.translated(corner);
        painter.setPen(QPen(theme.line, 0.8));
        painter.setBrush(theme.panel);
        painter.drawRoundedRect(box, 2, 2);
        if (place.followsGap) {
            painter.setPen(QPen(theme.muted, 1.4, Qt::DotLine));
            painter.drawLine(box.topLeft() - QPointF(4, 0), box.bottomLeft() - QPointF(4, 0));
        }
        const MeshNode& node = m_mesh->nodes[place.index];
        // The nodes of one rack hang on a bar, which breaks where the next rack begins.
        if (!m_mesh->groupings.front().rackName.empty()) {
            const bool goesOn = &place != &layout.nodes().back() &&
                                m_mesh->nodes[(&place)[1].index].rack == node.rack &&
                                (&place)[1].box.top() == place.box.top();
            painter.setPen(QPen(rackColorOf(node.rack, theme), 2.5, Qt::SolidLine, Qt::FlatCap));
            painter.drawLine(box.topLeft(), goesOn ? (&place)[1].box.topLeft() + corner : box.topRight());
        }
        for (int gpu = 0; gpu < node.gpus; ++gpu)
            paintGpu(painter, layout.cellOf(place, gpu).translated(corner), m_mesh->gpus[node.firstRank + gpu], kind,
                     theme);
    }
}

void MeshFigure::paintGpu(QPainter& painter, QRectF cell, const MeshGpu& gpu, GroupKind kind, const Theme& theme) const
{
    Fill fill{theme.grid};
    QString text;
    if (m_activities.empty() && (gpu.device != noDevice || gpu.prefills)) {
        fill = categoryFill(gpu.group[kind], theme);
        fill.color = theme.faded(fill.color, isOutlined(gpu, kind) ? 1 : 0.6);
        text = QString::number(gpu.group[kind]);
    } else if (const Activity* activity = activityOf(gpu); activity != nullptr && activity->pass) {
        fill = fillOf(*activity->pass, theme);
        text = hasMicroBatch(*activity->pass) ? QString::number(activity->microBatch + 1) : QString();
    }
    paintFill(painter, cell, fill);
    if (isOutlined(gpu, kind)) {
        painter.setPen(QPen(theme.text, std::min(1.6, cell.width() / 8), Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(cell);
    }
    if (cell.height() >= 10 && !text.isEmpty() && textWidth(text, painter.font()) <= cell.width()) {
        paintCaption(painter, cell, text, fill, contrastWith(fill.color));
    }
}

/// A line under each row, with a stub up to each node that takes part; one at the left joins the rows.
void MeshFigure::paintNetwork(QPainter& painter, const MeshLayout& layout, QPointF corner, const Grouping& grouping,
                              const Theme& theme) const
{
    const auto usesNetwork = [&](const MeshGpu& gpu) {
        return isOutlined(gpu, grouping.kind) && grouping.racks[gpu.group[grouping.kind]] > 1;
    };
    QList<QLineF> lines;
    QPolygonF feet;
    for (const MeshLayout::Node& place : layout.nodes()) {
        const MeshNode& node = m_mesh->nodes[place.index];
        if (std::ranges::none_of(std::span(m_mesh->gpus).subspan(node.firstRank, node.gpus), usesNetwork))
            continue;
        const QPointF from = corner + QPointF(place.box.center().x(), place.box.bottom());
        feet << from + QPointF(0, MeshLayout::busRoom / 2);
        lines << QLineF(from, feet.back());
    }
    const QRectF all = feet.boundingRect();
    const double left = all.height() > 0 || feet.size() == 1 ? corner.x() - indent + 1 : all.left();
    for (qsizetype index = 0; index < feet.size(); ++index) {
        if (index + 1 == feet.size() || feet[index + 1].y() != feet[index].y())
            lines << QLineF(QPointF(left, feet[index].y()), feet[index]);
    }
    if (all.height() > 0)
        lines << QLineF(left, all.top(), left, all.bottom());
    painter.setPen(QPen(theme.danger, 1.5, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(lines);
}

std::optional<int> MeshFigure::rankAt(QPointF position) const
{
    if (!m_layout)
        return std::nullopt;
    for (const QPointF corner : m_corners) {
        for (const MeshLayout::Node& place : m_layout->nodes()) {
            const MeshNode& node = m_mesh->nodes[place.index];
            for (int gpu = 0; gpu < node.gpus && place.box.contains(position - corner); ++gpu) {
                if (m_layout->cellOf(place, gpu).adjusted(-1, -1, 1, 1).contains(position - corner))
                    return node.firstRank + gpu;
            }
        }
    }
    return std::nullopt;
}

QString MeshFigure::describeAt(QPointF position) const
{
    const std::optional<int> rank = rankAt(position);
    if (!rank)
        return {};
    const MeshGpu& gpu = m_mesh->gpus[*rank];
    QStringList lines{QStringLiteral("GPU %1 (%2) on node %3, stage %4")
                          .arg(QString::number(*rank),
                               toQt(m_mesh->cluster.groups[m_mesh->nodes[gpu.node].nodeGroup].device.name),
                               QString::number(gpu.node), QString::number(gpu.stage))};
    for (const Grouping& grouping : m_mesh->groupings)
        lines << QStringLiteral("%1 group %2, on %3")
                     .arg(toQt(labelOf(grouping.kind)), QString::number(gpu.group[grouping.kind]),
                          toQt(formatCount(grouping.nodes[gpu.group[grouping.kind]], "node")));
    if (const std::string& rack = m_mesh->groupings.front().rackName; !rack.empty())
        lines << QStringLiteral("In %1 %2").arg(toQt(rack), QString::number(m_mesh->nodes[gpu.node].rack));
    if (gpu.device == noDevice)
        lines << (gpu.prefills ? QStringLiteral("It is of the prefill pool") : QStringLiteral("It gets no samples"));
    return lines.join('\n');
}

void MeshFigure::writeCsv(std::ostream& out) const
{
    if (m_mesh)
        writeMeshCsv(out, *m_mesh);
}

std::unique_ptr<Figure> MeshFigure::copyForExport() const
{
    auto copy = std::make_unique<MeshFigure>();
    copy->setMesh(m_mesh, m_caption);
    copy->setActivities(m_activities);
    return copy;
}

} // namespace shardscope
