#include "widgets/basics/latest_job.h"

#include "core/base/input_error.h"
#include "widgets/theme/qt_text.h"

#include <QtConcurrentRun>

namespace shardscope {

Progress LatestJob::Control::progress()
{
    return {stop, [this](std::size_t done, std::size_t total) {
                percent = total > 0 ? static_cast<int>(100 * done / total) : -1;
            }};
}

RunningJobs& RunningJobs::instance()
{
    static RunningJobs jobs;
    return jobs;
}

void RunningJobs::enter(LatestJob& job, bool isRunning)
{
    std::erase(m_jobs, &job);
    if (isRunning)
        m_jobs.push_back(&job);
    Q_EMIT changed();
}

LatestJob::LatestJob()
{
    connect(this, &LatestJob::runningChanged, this, [this] { RunningJobs::instance().enter(*this, isRunning()); });
    m_pause.setSingleShot(true);

    connect(&m_pause, &QTimer::timeout, this, &LatestJob::launch);
    connect(&m_watcher, &QFutureWatcherBase::finished, this, &LatestJob::finish);
}

LatestJob::~LatestJob()
{
    RunningJobs::instance().enter(*this, false);
    if (m_current)
        m_current->stop.request_stop();
    m_pool.waitForDone();
}

void LatestJob::start(const QString& activity, Work work, OnCancel onCancel)
{
    if (m_current)
        m_current->stop.request_stop();
    // The watcher then reports nothing more of the older work.
    m_watcher.setFuture({});
    m_current = std::make_shared<Attempt>();
    m_waiting = std::move(work);
    m_activity = activity;
    m_onCancel = onCancel;
    m_pause.stop();
    if (m_pause.interval() > 0)
        m_pause.start();
    else
        launch();
    Q_EMIT runningChanged();
}

void LatestJob::launch()
{
    m_watcher.setFuture(QtConcurrent::run(
        &m_pool,
        [this, attempt = m_current, onCancel = m_onCancel, work = std::exchange(m_waiting, {})]() mutable -> Action {
            if (attempt->stop.stop_requested() && onCancel == OnCancel::Drop)
                return [] {};
            Control control{attempt->stop.get_token(), attempt->percent, [this, attempt](const Action& action) {
                                QMetaObject::invokeMethod(this, [this, attempt, action] {
                                    if (attempt == m_current)
                                        action();
                                });
                            }};
            try {
                // What the work holds is freed before the GUI thread hears that it has ended.
                return std::exchange(work, {})(control);
            } catch (const std::exception& error) {
                return [this, message = toQt(messageOf(error))] { Q_EMIT failed(message); };
            }
        }));
}

void LatestJob::finish()
{
    if (!m_current || m_watcher.isCanceled())
        return;
    const Action deliver = m_watcher.future().takeResult();
    m_current.reset();
    deliver();
    Q_EMIT runningChanged();
}

void LatestJob::abandon()
{
    if (!m_current)
        return;
    m_pause.stop();
    std::exchange(m_current, {})->stop.request_stop();
    Q_EMIT runningChanged();
}

void LatestJob::cancel()
{
    if (!isRunning())
        return;
    if (m_onCancel == OnCancel::Deliver) {
        m_current->stop.request_stop();
        return;
    }
    abandon();
    Q_EMIT cancelled();
}

} // namespace shardscope
