#pragma once

#include "widgets/canvas/legend.h"

#include <QWidget>

class QComboBox;
class QTreeWidget;

namespace shardscope {

/// A row for each entry of a legend: whether it shows, and its name, colour, marker and labels.
class SeriesEditor final : public QWidget {
    Q_OBJECT

public:
    explicit SeriesEditor(QWidget* parent = nullptr);

    /// `entries` are as the figure has them, before any edits.
    void showSeries(std::vector<LegendEntry> entries, const FigureEdits& edits);
    FigureFlags flags() const;

Q_SIGNALS:
    void changed();

private:
    void moveBy(int rows);
    void chooseColor();
    void chooseMarker(int index);
    void showChosen();

    QTreeWidget* m_list;
    QComboBox* m_marker;
    QComboBox* m_values;
    bool m_isReordered = false;
};

} // namespace shardscope
