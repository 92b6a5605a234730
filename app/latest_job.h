#pragma once

#include "core/scenario/progress.h"

#include <QObject>
#include <QThreadPool>

#include <atomic>
#include <functional>
#include <memory>

namespace shardscope {

/// Runs work off the GUI thread. The newest request wins: what an older one produces is never delivered.
class LatestJob final : public QObject {
    Q_OBJECT

public:
    struct Control {
        std::atomic<bool> stopRequested = false;
        std::atomic<int> percent = -1; ///< negative where it is unknown

        /// Has something done on the GUI thread before the work ends, unless the work is stale by then.
        std::function<void(std::function<void()>)> post;

        /// For work that reports by itself.
        Progress progress();
    };

    /// Runs on a worker, and returns what is then to be done on the GUI thread.
    using Work = std::function<std::function<void()>(Control&)>;

    enum class OnCancel : std::uint8_t {
        Drop,
        Deliver, ///< the work is asked to stop, and what it then returns still counts
    };

    LatestJob() = default;
    ~LatestJob() override;

    void start(const QString& activity, Work work, OnCancel onCancel = OnCancel::Drop);

    /// Drops the running work without a word.
    void abandon();

    /// The same at the user's wish, which the owner is told of.
    void cancel();

    bool isRunning() const { return m_current != nullptr; }
    const QString& activity() const { return m_activity; }
    int percent() const { return m_current ? m_current->percent.load() : -1; }

Q_SIGNALS:
    void runningChanged();
    void failed(const QString& message);
    void cancelled();

private:
    std::shared_ptr<Control> m_current;
    QString m_activity;
    OnCancel m_onCancel = OnCancel::Drop;
    QThreadPool m_pool;
};

} // namespace shardscope
