#include "app/tabs/trace_findings.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/text_table.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/step/workers_figure.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

TraceFindings::TraceFindings(QWidget* bars, QWidget* parent)
    : QTabWidget(parent),
      m_difference(described(new TextTable, "traceDifference", tr("Difference"),
                             tr("Where the measured step parts from the predicted one, the largest first"))),
      m_kernels(described(new TextTable, "traceKernels", tr("Kernels"), tr("The device's kernels, the longest first"))),
      m_collectives(
          described(new TextTable, "traceCollectives", tr("Collectives"),
                    tr("With several ranks open, the wait for the last peer is told apart from the transfer"))),
      m_workersView(new ResultView(QStringLiteral("workers"),
                                   tr("Point at a worker for its figures, and click it for its bars."))),
      m_workers(m_workersView->showNew<WorkersFigure>()),
      m_compared(paragraph("traceComparison", "", 2)),
      m_kindChanges(
          described(new TextTable, "kindChanges", tr("By kind"), tr("A typical step of each trace, by kind"))),
      m_kernelChanges(
          described(new TextTable, "kernelChanges", tr("By kernel"), tr("A typical step of each trace, by kernel"))),
      m_comparison(
          arrange(new QWidget, vbox({m_compared, {hbox({{m_kindChanges, 2}, {m_kernelChanges, 3}}, 4), 1}}, 4)))
{
    setObjectName(QStringLiteral("traceFindings"));
    setAccessibleName(tr("What the trace shows"));
    setDocumentMode(true);
    addTab(bars, tr("Bars"));
    addTab(m_difference, tr("Difference"));
    addTab(m_workersView, tr("Workers"));
    addTab(m_kernels, tr("Kernels"));
    addTab(m_collectives, tr("Collectives"));
    addTab(m_comparison, tr("Against the trace before"));
    setContents({});
    connect(m_workersView, &ResultView::clicked, this, [this](QPointF position) {
        if (const std::optional<int> worker = m_workers->workerAt(position))
            Q_EMIT workerChosen(*worker);
    });
}

void TraceFindings::setContents(const Contents& contents)
{
    constexpr std::size_t mostRows = 200;
    const bool hadWorkers = isTabVisible(indexOf(m_workersView));
    for (const auto& [page, isShown] : {std::pair<QWidget*, bool>(m_difference, contents.difference.has_value()),
                                        {m_workersView, contents.stragglers != nullptr},
                                        {m_kernels, !contents.kernels.empty()},
                                        {m_collectives, !contents.collectives.empty()},
                                        {m_comparison, contents.comparison.has_value()}})
        setTabVisible(indexOf(page), isShown);
    m_kernels->showRows(tableOf(contents.kernels, contents.length, mostRows));
    m_collectives->showRows(tableOf(contents.collectives, mostRows));
    if (contents.difference)
        m_difference->showRows(tableOf(*contents.difference));
    if (const std::optional<TraceComparison>& comparison = contents.comparison) {
        m_compared->setText(toQt(describe(*comparison)));
        m_kindChanges->showRows(tableOf(comparison->kinds, "Kind", mostRows));
        m_kernelChanges->showRows(tableOf(comparison->kernels, "Kernel", mostRows));
    }
    m_workers->setStragglers(contents.stragglers);
    m_workersView->setOrigin({.kind = "workers", .files = contents.files, .hasCommand = !contents.files.empty()});
    m_workersView->update();
    if (!hadWorkers && contents.stragglers && !contents.stragglers->causes().empty())
        setCurrentWidget(m_workersView);
}

} // namespace shardscope
