#pragma once

#include "widgets/canvas/figure.h"
#include "widgets/figures/step/mesh_layout.h"

namespace shardscope {

/// The nodes and their GPUs, once for each kind of group. One group of each kind is outlined, and joined by a line if
/// it crosses the network.
class MeshFigure final : public Figure {
public:
    /// Null empties the figure.
    void setMesh(std::shared_ptr<const Mesh> mesh, QString caption);
    /// Colours each GPU by what its device is doing; with none, by its group.
    void setActivities(std::vector<Activity> activities) { m_activities = std::move(activities); }
    /// Whose groups are outlined. Says whether that has changed.
    bool pointAt(int rank) { return std::exchange(m_pointed, rank) != rank; }
    /// As last painted.
    std::optional<int> rankAt(QPointF position) const;

    bool listsMoreThanItShows() const override { return true; }
    QString title() const override { return QStringLiteral("Mesh"); }
    bool isEmpty() const override { return m_mesh == nullptr; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    void takeFlags(const FigureFlags& flags) override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return {}; }
    QSize exportSize() const override { return {720, static_cast<int>(exportHeightAt(720))}; }
    double exportHeightAt(double width) const override;
    QString subtitle() const override { return m_caption; }
    std::vector<LegendEntry> legend(const Theme& theme) const override;

protected:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    const Activity* activityOf(const MeshGpu& gpu) const;
    bool isOutlined(const MeshGpu& gpu, GroupKind kind) const;
    void paintLabel(QPainter& painter, QRectF line, const Grouping& grouping, const Theme& theme) const;
    void paintNodes(QPainter& painter, const MeshLayout& layout, QPointF corner, GroupKind kind,
                    const Theme& theme) const;
    void paintGpu(QPainter& painter, QRectF cell, const MeshGpu& gpu, GroupKind kind, const Theme& theme) const;
    void paintNetwork(QPainter& painter, const MeshLayout& layout, QPointF corner, const Grouping& grouping,
                      const Theme& theme) const;

    std::shared_ptr<const Mesh> m_mesh;
    QString m_caption;
    std::vector<const Grouping*> m_shown;
    std::vector<Activity> m_activities;
    int m_pointed = 0;
    std::optional<MeshLayout> m_layout;
    QSizeF m_room;                  ///< that the layout is for
    std::vector<QPointF> m_corners; ///< of the bands
};

} // namespace shardscope
