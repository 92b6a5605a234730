#pragma once

#include "core/base/progress.h"

#include <QObject>
#include <QThreadPool>

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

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

    LatestJob();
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
    void posted(QPrivateSignal);

private:
    void runWaiting();
    void post(std::function<void()> action);
    void doNextPosted();

    std::shared_ptr<Control> m_current;
    QString m_activity;
    OnCancel m_onCancel = OnCancel::Drop;

    /// All that crosses threads does so under this lock and not through Qt, so that the thread sanitizer can follow it.
    std::mutex m_mutex;
    std::function<std::function<void()>()> m_waiting;
    std::deque<std::function<void()>> m_posted;
    QThreadPool m_pool;
};

} // namespace shardscope
