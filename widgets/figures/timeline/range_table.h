#pragma once

#include "core/step/range_summary.h"

#include <QFrame>

class QLabel;
class QTreeWidget;

namespace shardscope {

/// What a stretch of a timeline was spent on, by the spans' names.
class RangeTable final : public QFrame {
    Q_OBJECT

public:
    explicit RangeTable(QWidget* parent);

    void showRange(const Timeline& timeline, std::span<const DeviceLanes> devices, Interval range);
    /// The height that shows every row.
    int fullHeight() const;

Q_SIGNALS:
    void nameChosen(const QString& name);
    void dismissed();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void copy() const;

    std::vector<SpanTotal> m_totals;
    QLabel* m_title;
    QTreeWidget* m_rows;
};

} // namespace shardscope
