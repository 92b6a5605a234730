#include "app/tabs/clusters_pane.h"

#include "app/document/document.h"
#include "core/explore/budget_flags.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/text_table.h"
#include "widgets/figures/runs/clusters_figure.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

ClustersPane::ClustersPane(Document& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_clusters(lineEdit("comparedClusters", tr("Clusters"),
                          tr("Presets, separated by commas, such as dgx-h200, dgx-b200, gb200-nvl72"),
                          tr("the open one"))),
      m_counts(lineEdit("comparedCounts", tr("GPU counts"), tr("A list, or a range that doubles, such as 64..512"),
                        tr("as now"))),
      m_days(lineEdit("deadline", tr("Deadline"), tr("The days in which the run must finish"), tr("any"))),
      m_answer(paragraph("clustersAnswer", "", 2)),
      m_table(described(new TextTable, "clusterOptions", tr("Clusters and GPU counts"),
                        tr("Double-click a row to load its plan"))),
      m_view(new ResultView(QStringLiteral("clusters"), tr("Point at a marker for its plan, and click it to load it.")))
{
    m_answer->setText(
        tr("Name some clusters, such as dgx-h200, dgx-b200, gb200-nvl72, and GPU counts, such as 64..512. "
           "Each pair gets a search of its own, at this batch."));
    m_view->showPlaceholder(tr("Cost vs days"), tr("Nothing is compared yet."));
    auto* budget = onClick(makeButton("editBudget", tr("Budget…"), tr("The tokens, the prices and the failures")), this,
                           &ClustersPane::budgetRequested);
    auto* start = onClick(makeButton("compareClusters", tr("Compare"), tr("Search each cluster at each GPU count")),
                          this, &ClustersPane::compare);
    QLayout* row = hbox({plainLabel(tr("Clusters")),
                         {m_clusters, 4},
                         plainLabel(tr("GPUs")),
                         {m_counts, 2},
                         plainLabel(tr("Days")),
                         {m_days, 1},
                         budget,
                         start});
    arrange(this,
            vbox({row, m_answer, {divide(new QSplitter, "clusterFigures", {{m_table, 55}, {m_view, 45}}), 1}}, 4));

    for (const auto& [flag, edit] :
         {std::pair("--clusters", m_clusters), {"--gpu-counts", m_counts}, {"--days", m_days}})
        connect(m_fields.add(flag, edit), &QLineEdit::returnPressed, this, &ClustersPane::compare);
    m_fields.show(document.attachments().flagsOf("clusters"));
    connect(&m_job, &LatestJob::failed, m_answer, &QLabel::setText);
    connect(&m_job, &LatestJob::cancelled, m_answer, &QLabel::clear);
    connect(m_table, &TextTable::cellActivated, this, [this](int index) { load(&m_choice->options[index]); });
    connect(m_view, &ResultView::clicked, this, [this](QPointF position) {
        if (const auto* figure = dynamic_cast<const ClustersFigure*>(&m_view->figure()))
            load(figure->optionAt(position));
    });
}

void ClustersPane::compare()
{
    if (!m_document.attachments().budget.contains("--tokens"))
        Q_EMIT budgetRequested();
    m_answer->setText(tr("Searching…"));
    m_job.start(tr("Comparing clusters"), [this, scenario = m_document.scenario(), own = m_fields.read(),
                                           budget = m_document.attachments().budget](LatestJob::Control& control) {
        return [this, own,
                choice = std::make_shared<const ClusterChoice>(
                    clusterChoiceOf(scenario, budgetFlagsIn(budget, own), control.stop))] { display(choice, own); };
    });
}

void ClustersPane::display(const std::shared_ptr<const ClusterChoice>& choice, const Flags& flags)
{
    m_choice = choice;
    m_answer->setText(toQt(describeChoice(*choice)));
    m_table->showRows(tableOf(*choice));
    m_view->setFigure(std::make_unique<ClustersFigure>(choice));
    m_view->showsScenario(flags);
}

void ClustersPane::load(const ClusterOption* option)
{
    if (option != nullptr && option->plan)
        m_document.edit(option->plan->scenario, tr("Load the plan for %1").arg(toQt(option->cluster)));
}

} // namespace shardscope
