#include "app/jobs/latest_job.h"

#include "core/base/failure.h"
#include "widgets/theme/qt_text.h"

#include <utility>

namespace shardscope {

Progress LatestJob::Control::progress()
{
    return [this](std::size_t done, std::size_t total) {
        percent = total > 0 ? static_cast<int>(100 * done / total) : -1;
        return !stopRequested;
    };
}

LatestJob::LatestJob()
{
    connect(this, &LatestJob::posted, this, &LatestJob::doNextPosted, Qt::QueuedConnection);
}

LatestJob::~LatestJob()
{
    if (m_current)
        m_current->stopRequested = true;
    m_pool.waitForDone();
    // The thread sanitizer cannot see Qt's wait; this lock shows it that the workers are done.
    const std::scoped_lock lock(m_mutex);
    m_posted.clear();
}

void LatestJob::start(const QString& activity, Work work, OnCancel onCancel)
{
    if (m_current)
        m_current->stopRequested = true;
    m_current = std::make_shared<Control>();
    m_activity = activity;
    m_onCancel = onCancel;
    m_current->post = [this, control = std::weak_ptr(m_current)](const std::function<void()>& action) {
        post([this, control, action] {
            if (m_current && control.lock() == m_current)
                action();
        });
    };
    auto run = [this, control = m_current, onCancel, work = std::move(work)]() -> std::function<void()> {
        if (control->stopRequested && onCancel == OnCancel::Drop)
            return [] {};
        std::function<void()> deliver;
        try {
            deliver = work(*control);
        } catch (const std::exception& error) {
            deliver = [this, message = toQt(messageOf(error))] { Q_EMIT failed(message); };
        }
        // Whether it is stale can only be known on the GUI thread, where requests are made.
        return [this, control, deliver = std::move(deliver)] {
            if (control != m_current)
                return;
            m_current.reset();
            deliver();
            Q_EMIT runningChanged();
        };
    };
    {
        const std::scoped_lock lock(m_mutex);
        m_waiting = std::move(run);
    }
    m_pool.start([this] { runWaiting(); });
    Q_EMIT runningChanged();
}

void LatestJob::runWaiting()
{
    std::unique_lock lock(m_mutex);
    auto run = std::exchange(m_waiting, nullptr);
    lock.unlock();
    if (!run)
        return;
    std::function<void()> finish = run();
    run = nullptr; // what the work holds is freed before the GUI thread hears that it has ended
    post(std::move(finish));
}

void LatestJob::post(std::function<void()> action)
{
    const std::scoped_lock lock(m_mutex);
    m_posted.push_back(std::move(action));
    Q_EMIT posted({});
}

void LatestJob::doNextPosted()
{
    std::unique_lock lock(m_mutex);
    const std::function<void()> action = std::move(m_posted.front());
    m_posted.pop_front();
    lock.unlock();
    action();
}

void LatestJob::abandon()
{
    if (!m_current)
        return;
    m_current->stopRequested = true;
    m_current.reset();
    Q_EMIT runningChanged();
}

void LatestJob::cancel()
{
    if (!isRunning())
        return;
    if (m_onCancel == OnCancel::Deliver) {
        m_current->stopRequested = true;
        return;
    }
    abandon();
    Q_EMIT cancelled();
}

} // namespace shardscope
