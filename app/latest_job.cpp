#include "app/latest_job.h"

#include "core/scenario/failure.h"
#include "widgets/qt_text.h"

namespace shardscope {

Progress LatestJob::Control::progress()
{
    return [this](std::size_t done, std::size_t total) {
        percent = total > 0 ? static_cast<int>(100 * done / total) : -1;
        return !stopRequested;
    };
}

LatestJob::~LatestJob()
{
    if (m_current)
        m_current->stopRequested = true;
    m_pool.waitForDone();
}

void LatestJob::start(const QString& activity, Work work, OnCancel onCancel)
{
    if (m_current)
        m_current->stopRequested = true;
    m_current = std::make_shared<Control>();
    m_activity = activity;
    m_onCancel = onCancel;
    m_current->post = [this, control = std::weak_ptr(m_current)](const std::function<void()>& action) {
        const auto unlessStale = [this, control, action] {
            if (m_current && control.lock() == m_current)
                action();
        };
        QMetaObject::invokeMethod(this, unlessStale, Qt::QueuedConnection);
    };
    m_pool.start([this, control = m_current, onCancel, work = std::move(work)] {
        if (control->stopRequested && onCancel == OnCancel::Drop)
            return;
        std::function<void()> deliver;
        try {
            deliver = work(*control);
        } catch (const std::exception& error) {
            deliver = [this, message = toQt(messageOf(error))] { Q_EMIT failed(message); };
        }
        // Whether it is stale can only be known on the GUI thread, where requests are made.
        const auto finish = [this, control, deliver] {
            if (control != m_current)
                return;
            m_current.reset();
            deliver();
            Q_EMIT runningChanged();
        };
        QMetaObject::invokeMethod(this, finish, Qt::QueuedConnection);
    });
    Q_EMIT runningChanged();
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
