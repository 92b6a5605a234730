#pragma once

#include "core/analysis/trace.h"

#include <QWidget>

class QLabel;

namespace shardscope {

class BreakdownView;
class TimelineView;

/// A timeline from a file, with its two bars.
class TraceTab final : public QWidget {
    Q_OBJECT

public:
    explicit TraceTab(QWidget* parent = nullptr);

    void showTrace(const Trace& trace);

private:
    QLabel* m_summary;
    TimelineView* m_timeline;
    BreakdownView* m_breakdown;
};

} // namespace shardscope
