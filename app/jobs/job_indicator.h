#pragma once

#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace shardscope {

class LatestJob;

/// Progress and a Cancel button, which appear only once a job has run long enough to be noticed.
class JobIndicator final : public QWidget {
    Q_OBJECT

public:
    explicit JobIndicator(std::vector<LatestJob*> jobs, QWidget* parent = nullptr);

    /// The first of the jobs that is running; null if none is.
    LatestJob* runningJob() const;

private:
    void showProgress();

    std::vector<LatestJob*> m_jobs;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QTimer m_poll;
};

} // namespace shardscope
