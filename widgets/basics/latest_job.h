#pragma once

#include "core/base/progress.h"

#include <QFutureWatcher>
#include <QThreadPool>
#include <QTimer>

#include <atomic>
#include <memory>
#include <vector>

namespace shardscope {

/// Runs work off the GUI thread. The newest request wins: what an older one produces is never delivered.
class LatestJob final : public QObject {
    Q_OBJECT

public:
    using Action = std::function<void()>;

    struct Control {
        std::stop_token stop;
        std::atomic<int>& percent; ///< negative where it is unknown
        /// Has something done on the GUI thread before the work ends, unless the work is stale by then.
        std::function<void(Action)> post;

        /// For work that reports by itself.
        Progress progress();
    };

    /// Runs on a worker, and returns what is then to be done on the GUI thread.
    using Work = std::function<Action(Control&)>;

    enum class OnCancel : std::uint8_t {
        Drop,
        Deliver, ///< the work is asked to stop, and what it then returns still counts
    };

    LatestJob();
    ~LatestJob() override;

    /// Each piece of work from now on waits so long first, so that while a knob is turned the redrawing has the cores.
    void setPause(std::chrono::milliseconds pause) { m_pause.setInterval(pause); }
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
    struct Attempt {
        std::stop_source stop;
        std::atomic<int> percent = -1;
    };

    void launch();
    void finish();

    std::shared_ptr<Attempt> m_current;
    Work m_waiting;
    QString m_activity;
    OnCancel m_onCancel = OnCancel::Drop;
    QTimer m_pause;
    QFutureWatcher<Action> m_watcher;
    QThreadPool m_pool;
};

/// Every job enters itself here while it runs, so that no owner has to hand its jobs on.
class RunningJobs final : public QObject {
    Q_OBJECT

public:
    static RunningJobs& instance();

    /// Null if none is running.
    LatestJob* newest() const { return m_jobs.empty() ? nullptr : m_jobs.back(); }

Q_SIGNALS:
    void changed();

private:
    friend class LatestJob;

    void enter(LatestJob& job, bool isRunning);

    std::vector<LatestJob*> m_jobs;
};

} // namespace shardscope
