#include "app/tabs/compare_tab.h"

#include "app/document/document.h"
#include "app/tabs/clusters_pane.h"
#include "app/tabs/sweep_pane.h"
#include "core/base/text.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/comparison_table.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

#include <QEvent>
#include <QStackedWidget>

namespace shardscope {

CompareTab::CompareTab(Document& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),

      m_hint(named("compareHint", elidedLabel("muted"))),
      m_table(new ComparisonTable),
      m_pages(new QStackedWidget),
      m_timelines(new TimelineView),
      m_bars(new ResultView(QStringLiteral("compare"),
                            tr("Each strategy's busiest stage. Point at a segment for its time."))),
      m_sweep(new SweepPane(document))
{
    setObjectName(QStringLiteral("compareTab"));
    m_timelines->setObjectName(QStringLiteral("timelines"));
    m_timelines->setOrigin({"timelines"});
    m_timelines->showsScenario();

    m_timelines->setLanes(LanesShown::Computation);
    m_timelines->figure().setPlaceholder(tr("Choose a valid strategy to see this."));
    m_bars->showsScenario();
    m_pages->addWidget(divide(new QSplitter, "compareFigures", {{m_timelines, 60}, {m_bars, 40}}));
    m_pages->addWidget(m_sweep);
    auto* clusters = new ClustersPane(document);
    m_pages->addWidget(clusters);
    connect(clusters, &ClustersPane::budgetRequested, this, &CompareTab::budgetRequested);

    arrange(this, vbox({makeControls(), m_table, {m_pages, 1}}, 4));

    connect(&document, &Document::scenarioChanged, this, &CompareTab::refresh);
    connect(&document, &Document::attachmentsChanged, this, &CompareTab::refresh);
    connect(&m_job, &LatestJob::failed, m_hint, &QLabel::setText);
    connect(m_table, &QTableWidget::itemSelectionChanged, this, &CompareTab::showButtons);
    connect(m_table, &QTableWidget::itemActivated, this, &CompareTab::loadChosen);
    connect(m_table, &ComparisonTable::renamed, this, [this](std::size_t pin, const QString& name) {
        editPins(tr("Rename a pin"),
                 [&](Attachments& attachments) { attachments.pins[pin].name = name.toStdString(); });
    });
    connect(m_table, &ComparisonTable::baselineChosen, this, [this](std::optional<std::size_t> pin) {
        editPins(tr("Choose the baseline"), [&](Attachments& attachments) { attachments.baseline = pin; });
    });
}

QLayout* CompareTab::makeControls()
{
    auto* pin = makeButton("pin", tr("Pin"), tr("Keep the open strategy to compare with (Ctrl+P)"));
    m_load = makeButton("loadPin", tr("Load"), tr("Make the selected pin the open scenario"));
    m_rename = makeButton("renamePin", tr("Rename"), tr("Give the selected pin a name for the figures"));
    m_unpin = makeButton("unpin", tr("Unpin"), tr("Drop the selected pin"));
    auto* views = new QButtonGroup(this);
    connect(views, &QButtonGroup::idClicked, m_pages, &QStackedWidget::setCurrentIndex);
    return hbox(
        {onClick(pin, this, &CompareTab::pinRequested),
         onClick(m_load, this, &CompareTab::loadChosen),
         onClick(m_rename, this, [this] { m_table->editItem(m_table->item(m_table->currentRow(), 0)); }),
         onClick(m_unpin, this, &CompareTab::unpinChosen),
         {m_hint, 1},
         viewButton(*views, "showSteps", tr("Timelines and bars"), tr("The steps side by side")),
         viewButton(*views, "showSweep", tr("Sweep"), tr("Any result against any one setting")),
         viewButton(*views, "showClusters", tr("Clusters"), tr("Clusters and GPU counts, in days against cost"))});
}

void CompareTab::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void CompareTab::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
}

void CompareTab::editPins(const QString& description, const std::function<void(Attachments&)>& change)
{
    // Until the table has caught up with the last edit, its rows may stand for other pins.
    if (m_job.isRunning())
        return;
    Attachments attachments = m_document.attachments();
    change(attachments);
    m_document.edit(std::move(attachments), description);
}

const Contender* CompareTab::chosen() const
{
    const QModelIndexList rows = m_table->selectionModel()->selectedRows();
    return rows.isEmpty() || !m_comparison.contenders[rows.front().row()].pin
               ? nullptr
               : &m_comparison.contenders[rows.front().row()];
}

void CompareTab::loadChosen()
{
    if (const Contender* contender = chosen())
        m_document.edit(contender->evaluation->result.scenario, tr("Load %1").arg(toQt(contender->name)));
}

void CompareTab::unpinChosen()
{
    if (const std::optional<std::size_t> pin = chosen() != nullptr ? chosen()->pin : std::nullopt)
        editPins(tr("Unpin"), [index = *pin](Attachments& attachments) {
            attachments.pins.erase(attachments.pins.begin() + static_cast<std::ptrdiff_t>(index));
            if (std::optional<std::size_t>& baseline = attachments.baseline; baseline == index)
                baseline.reset();
            else if (baseline && *baseline > index)
                --*baseline;
        });
}

void CompareTab::refresh()
{
    if (!isVisible())
        return;
    m_job.start(tr("Simulating the pins"),
                [this, attachments = m_document.attachments(), scenario = m_document.scenario(),
                 earlier = m_comparison](LatestJob::Control&) {
                    const Comparison comparison = comparisonOf(attachments, scenario, earlier);
                    return [this, comparison,
                            stacked = comparison.contenders.empty()
                                          ? nullptr
                                          : std::make_shared<const Timeline>(stackedTimelinesOf(comparison))] {
                        display(comparison, stacked);
                    };
                });
}

void CompareTab::display(Comparison comparison, const std::shared_ptr<const Timeline>& stacked)
{
    m_comparison = std::move(comparison);
    const Attachments& attachments = m_document.attachments();
    m_table->setComparison(m_comparison, m_document.scenario(), attachments.baseline);
    m_timelines->setTimeline(stacked, captionOf(m_comparison));
    m_bars->setFigure(std::make_unique<CompareFigure>(m_comparison));
    m_hint->setText(
        !m_comparison.notes.empty() ? toQt(joined(m_comparison.notes, "; "))
        : attachments.pins.empty()
            ? tr("Pin this strategy, and then change it.")
            : tr("%1 of %2 pins. Changes are against the ticked one.").arg(attachments.pins.size()).arg(mostPins));
    showButtons();
}

void CompareTab::showButtons()
{
    for (QPushButton* button : {m_load, m_rename, m_unpin})
        button->setEnabled(chosen() != nullptr);
}

} // namespace shardscope
