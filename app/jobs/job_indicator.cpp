#include "app/jobs/job_indicator.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/latest_job.h"
#include "widgets/basics/panes.h"

namespace shardscope {

JobIndicator::JobIndicator(QWidget* parent)
    : QWidget(parent), m_activity(plainLabel({}, "muted")), m_progress(thinProgressBar(tr("Progress")))
{
    m_progress->setFixedWidth(140);
    auto* cancel = makeButton<QToolButton>("cancelJob", tr("Cancel"), tr("Stop this work"), "quiet");
    cancel->setFixedHeight(fontMetrics().height() + 2);
    connect(cancel, &QToolButton::clicked, this, [] {
        if (LatestJob* job = RunningJobs::instance().newest())
            job->cancel();
    });
    arrange(this, hbox({m_activity, m_progress, cancel}))->hide();

    m_poll.setInterval(std::chrono::milliseconds(150));
    connect(&m_poll, &QTimer::timeout, this, &JobIndicator::showProgress);
    const auto watch = [this] {
        if (RunningJobs::instance().newest() == nullptr)
            showProgress();
        else if (!m_poll.isActive())
            m_poll.start();
    };
    connect(&RunningJobs::instance(), &RunningJobs::changed, this, watch);
    watch();
}

void JobIndicator::showProgress()
{
    const LatestJob* job = RunningJobs::instance().newest();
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
