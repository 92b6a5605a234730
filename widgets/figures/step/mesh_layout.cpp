#include "widgets/figures/step/mesh_layout.h"

#include <cmath>
#include <set>

namespace shardscope {
namespace {

constexpr int largestCell = 64;
constexpr int smallestCell = 8;
/// If only some nodes can be shown, their cells may as well be large enough for a number.
constexpr int sampleCell = 14;
constexpr double padding = 2;
constexpr double gap = 8;

std::vector<int> nodesWorthShowing(const Mesh& mesh, std::size_t count)
{
    std::vector<std::vector<int>> wanted;
    for (const Grouping& grouping : mesh.groupings) {
        std::vector<int>& nodes = wanted.emplace_back();
        for (auto gpu = mesh.gpus.begin(); gpu != mesh.gpus.end() && nodes.size() < count; ++gpu) {
            if (gpu->group[grouping.kind] == 0 && (nodes.empty() || nodes.back() != gpu->node))
                nodes.push_back(gpu->node);
        }
    }
    std::set<int> chosen;
    for (std::size_t place = 0; place < count; ++place) {
        for (const std::vector<int>& nodes : wanted) {
            if (place < nodes.size() && chosen.size() < count)
                chosen.insert(nodes[place]);
        }
    }
    for (int node = 0; chosen.size() < count; ++node)
        chosen.insert(node);
    return {chosen.begin(), chosen.end()};
}

} // namespace

MeshLayout::MeshLayout(const Mesh& mesh, QSizeF room)
{
    const int gpus = std::ranges::max(mesh.nodes, {}, &MeshNode::gpus).gpus;
    m_rows = std::max(1, static_cast<int>(std::sqrt(gpus / 2.0)));
    m_columns = (gpus + m_rows - 1) / m_rows;

    const auto shrinkUntil = [&](int largest, int smallest, std::int64_t wanted) {
        int side = largest;
        for (m_cell = side; side > smallest && capacityOf(room) < wanted;)
            m_cell = --side;
        return capacityOf(room) >= wanted;
    };
    if (!shrinkUntil(largestCell, smallestCell, std::ssize(mesh.nodes)))
        shrinkUntil(sampleCell, 2, std::min<std::int64_t>(4, std::ssize(mesh.nodes)));

    const auto count = std::clamp<std::size_t>(capacityOf(room), 1, mesh.nodes.size());
    const int mostAcross = std::max(1, static_cast<int>((room.width() + gap) / pitch().width()));
    const int rows = (static_cast<int>(count) + mostAcross - 1) / mostAcross;
    const int across = (static_cast<int>(count) + rows - 1) / rows;
    for (int place = 0; const int index : nodesWorthShowing(mesh, count)) {
        const int row = place / across;
        const QPointF corner(place++ % across * pitch().width(), row * pitch().height());
        m_nodes.push_back({index, QRectF(corner, pitch() - QSizeF(gap, busRoom)),
                           !m_nodes.empty() && m_nodes.back().index + 1 != index});
    }
}

QSizeF MeshLayout::pitch() const
{
    return {m_columns * m_cell + 2 * padding + gap, m_rows * m_cell + 2 * padding + busRoom};
}

int MeshLayout::capacityOf(QSizeF room) const
{
    return static_cast<int>((room.width() + gap) / pitch().width()) *
           std::max(0, static_cast<int>(room.height() / pitch().height()));
}

QRectF MeshLayout::cellOf(const Node& node, int gpu) const
{
    const int row = gpu / m_columns;
    const double inset = std::min(1.0, m_cell / 14);
    return QRectF(node.box.topLeft() + QPointF(padding + gpu % m_columns * m_cell, padding + row * m_cell),
                  QSizeF(m_cell, m_cell))
        .adjusted(inset, inset, -inset, -inset);
}

} // namespace shardscope
