#include "app/jobs/job_indicator.h"

#include "app/jobs/latest_job.h"
#include "widgets/controls/labels.h"

#include <QBoxLayout>
#include <QProgressBar>
#include <QToolButton>

namespace shardscope {

JobIndicator::JobIndicator(std::vector<LatestJob*> jobs, QWidget* parent)
    : QWidget(parent), m_jobs(std::move(jobs)), m_activity(plainLabel({}, "muted")), m_progress(new QProgressBar)
{
    m_progress->setFixedSize(140, 10);
    m_progress->setTextVisible(false);
    auto* cancel = new QToolButton;
    cancel->setText(tr("Cancel"));
    cancel->setProperty("role", "quiet");
    cancel->setFixedHeight(fontMetrics().height() + 2);
    explain(*cancel, tr("Cancel"), tr("Stop this work"));
    connect(cancel, &QToolButton::clicked, this, [this] {
        if (LatestJob* job = runningJob())
            job->cancel();
    });

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_activity);
    layout->addWidget(m_progress);
    layout->addWidget(cancel);
    hide();

    m_poll.setInterval(std::chrono::milliseconds(150));
    connect(&m_poll, &QTimer::timeout, this, &JobIndicator::showProgress);
    for (const LatestJob* job : m_jobs) {
        connect(job, &LatestJob::runningChanged, this, [this] {
            if (runningJob() == nullptr)
                showProgress();
            else if (!m_poll.isActive())
                m_poll.start();
        });
    }
}

LatestJob* JobIndicator::runningJob() const
{
    const auto found = std::ranges::find_if(m_jobs, &LatestJob::isRunning);
    return found == m_jobs.end() ? nullptr : *found;
}

void JobIndicator::showProgress()
{
    const LatestJob* job = runningJob();
    setVisible(job != nullptr);
    if (job == nullptr) {
        m_poll.stop();
        return;
    }
    m_activity->setText(job->activity());
    m_progress->setRange(0, job->percent() < 0 ? 0 : 100);
    m_progress->setValue(job->percent());
}

} // namespace shardscope
