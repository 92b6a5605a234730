#pragma once

#include "core/step/mesh.h"

#include <QRectF>

namespace shardscope {

/// Where the nodes and their GPUs lie in a band of the mesh. Of more nodes than there is room for, it shows those that
/// hold the first group of each kind, and then their neighbours.
class MeshLayout {
public:
    struct Node {
        int index = 0; ///< in the mesh
        QRectF box;    ///< from the band's corner
        bool followsGap = false;
    };

    /// Below each row of nodes, for the network.
    static constexpr double busRoom = 9;

    MeshLayout(const Mesh& mesh, QSizeF room);

    const std::vector<Node>& nodes() const { return m_nodes; }
    double height() const { return m_nodes.back().box.bottom() + busRoom; }
    double cellSide() const { return m_cell; }
    /// Of the node's GPU of that index.
    QRectF cellOf(const Node& node, int gpu) const;

private:
    QSizeF pitch() const;
    int capacityOf(QSizeF room) const;

    int m_columns = 1; ///< of cells in a node
    int m_rows = 1;
    double m_cell = 0;
    std::vector<Node> m_nodes;
};

} // namespace shardscope
