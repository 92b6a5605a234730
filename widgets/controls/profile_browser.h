#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/figures/step/profile_figure.h"

#include <QSplitter>

class QTableWidget;

namespace shardscope {

class ProfileView final : public FigureView {
    Q_OBJECT

public:
    explicit ProfileView(QWidget* parent = nullptr);

    ProfileFigure& figure() override { return m_figure; }

Q_SIGNALS:
    void cellChosen(std::size_t cell);

protected:
    void mousePressEvent(QMouseEvent* event) override;

private:
    ProfileFigure m_figure;
};

/// Which cells a model's profiles have, as a grid, beside the figure of the one that is selected.
class ProfileBrowser final : public QSplitter {
    Q_OBJECT

public:
    explicit ProfileBrowser(QWidget* parent = nullptr);

    /// Null, or a model that has profiles. `wanted` are devices to list as missing if it has none for them.
    void showModel(std::shared_ptr<const Model> model, std::span<const std::string> wanted = {});

    /// "9 measured, 0 derived, 3 missing"
    QString describeCounts() const;

    ProfileView& view() { return *m_view; }

private:
    void fillGrid(std::span<const std::string> wanted);
    void select(std::size_t cell);

    std::shared_ptr<const Model> m_model;
    QTableWidget* m_grid;
    ProfileView* m_view;
};

} // namespace shardscope
