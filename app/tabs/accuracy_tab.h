#pragma once

#include "app/jobs/latest_job.h"
#include "core/base/input_error.h"
#include "core/runs/accuracy.h"

#include <QWidget>

class QLabel;

namespace shardscope {

class ResultView;

/// How close the simulator comes to measured runs: the published ones, until the user opens a table of their own.
class AccuracyTab final : public QWidget {
    Q_OBJECT

public:
    explicit AccuracyTab(QWidget* parent = nullptr);

    void compareWith(MeasuredTable table);
    LatestJob& job() { return m_job; }

Q_SIGNALS:
    /// The runs that could not be predicted.
    void noted(const shardscope::Warnings& notes);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void display(const MeasuredTable& table, const Predictions& predictions);

    QLabel* m_summary;
    EnumArray<Measure, ResultView*> m_views;
    bool m_hasTable = false;
    LatestJob m_job;
};

} // namespace shardscope
