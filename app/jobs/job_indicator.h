#pragma once

#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace shardscope {

/// Progress and a Cancel button, which appear only once a job has run long enough to be noticed.
class JobIndicator final : public QWidget {
    Q_OBJECT

public:
    explicit JobIndicator(QWidget* parent = nullptr);

private:
    void showProgress();

    QLabel* m_activity;
    QProgressBar* m_progress;
    QTimer m_poll;
};

} // namespace shardscope
