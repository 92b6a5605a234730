#include "app/tabs/run_explorer.h"

#include "core/base/input_error.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/run_table_model.h"
#include "widgets/figures/runs/tradeoff_view.h"
#include "widgets/theme/qt_text.h"

#include <QHeaderView>
#include <QTableView>

#include <utility>

namespace shardscope {
namespace {

/// So many are listed within a frame, and so at once.
constexpr std::size_t mostRunsAtOnce = 10'000;

/// Measuring the rows themselves would take longer than drawing them.
int widthOf(RunColumn column, const RunListing& listing, const QFontMetrics& metrics)
{
    constexpr int padding = 10;
    constexpr int sortMark = 6;

    const RunTable& table = *listing.scatter.table;
    int width = metrics.horizontalAdvance(toQt(labelOf(column))) + sortMark;
    const auto fit = [&](std::string_view text) { width = std::max(width, metrics.horizontalAdvance(toQt(text))); };
    for (const EnumName& name : choicesOf(column))
        fit(name.label);
    if (column == RunColumn::Stages)
        fit("00x0 00x0 00x0, V100 > A100, layers 00 00 00");
    if (column == RunColumn::Trainers)
        fit("megatron torchtitan torchtitan-toml");
    if (column == RunColumn::Model) {
        for (const Subject& subject : listing.subjects)
            fit(subject.model);
    }
    if (!listing.order.empty()) {
        // A micro-batch may be as large as the batch.
        for (const std::size_t row : {listing.order.front(), listing.order.back()})
            fit(textAt(table.runs[row],
                       column == columnOf(SettingId::MicroBatch) ? columnOf(SettingId::GlobalBatch) : column,
                       table.budget));
    }
    fit(holdsText(column) ? "0000000000" : holdsFigure(column) ? "00,000" : "0000");
    return std::min(width, holdsName(column) ? 32 * metrics.averageCharWidth() : width) + padding;
}

} // namespace

RunExplorer::RunExplorer(QWidget* parent)
    : QSplitter(Qt::Vertical, parent),
      m_upper(new QSplitter),
      m_scatter(new TradeoffView),
      m_subsetBox(
          comboBox("subset", tr("Show"), tr("Which of the runs that pass the filter to show"), enumNames<Subset>)),
      m_filterEdit(lineEdit(
          "filter", tr("Filter"),
          tr("Words, or comparisons with < <= = != >= > on these columns: %1.").arg(toQt(keyList(runColumnNames()))),
          tr("Filter, such as  tp<=8 memory<60 offload=none"))),
      m_colourBox(comboBox("colour", tr("Colour"), tr("The column that gives the markers their colour"))),
      m_status(named("rowCount", elidedLabel("muted"))),
      m_controls(hbox({m_subsetBox, {m_filterEdit, 3}, {m_status, 2}, plainLabel(tr("Colour by")), m_colourBox})),
      m_rows(new QTableView),
      m_model(new RunTableModel(this))
{
    m_filterEdit->setClearButtonEnabled(true);
    // The stages and the trainers are free text, and come last.
    for (const RunColumn column : allRunColumns()) {
        if (traitsOf(column).holds != ColumnTraits::Holds::Text)
            m_colourBox->addItem(toQt(labelOf(column)));
    }
    m_colourBox->setCurrentIndex(placeOf(m_query.colouredBy));
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_scatter->addScaleButtons();
    setUpTable();
    divide(this, "", {{divide(m_upper, "", {m_scatter}), 62}, {arrange(new QWidget, vbox({m_controls, m_rows})), 38}});

    connect(m_scatter, &TradeoffView::runChosen, this, &RunExplorer::runChosen);
    connect(m_filterEdit, &QLineEdit::textChanged, this, &RunExplorer::applyFilter);
    connect(m_subsetBox, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_query.subset = static_cast<Subset>(index);
        relist();
        Q_EMIT narrowed();
    });
    connect(m_colourBox, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_query.colouredBy = allRunColumns()[index];
        relist();
    });
    connect(m_rows->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
            [this](int column, Qt::SortOrder order) {
                m_query.sortedBy = allRunColumns()[column];
                m_query.descending = order == Qt::DescendingOrder;
                sort();
            });
    connect(m_rows, &QTableView::clicked, this, &RunExplorer::chooseRow);
    connect(m_rows, &QTableView::activated, this, &RunExplorer::chooseRow);
    connect(m_rows->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        m_scatter->figure().setPointed(index.isValid() ? std::optional(m_model->runIndex(index.row())) : std::nullopt);
        m_scatter->update();
    });
}

void RunExplorer::setUpTable()
{
    m_rows->setModel(m_model);
    m_rows->setAccessibleName(tr("Runs"));
    m_rows->setStatusTip(tr("Click a row or press Enter to load its strategy. Click a heading to sort."));
    m_rows->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_rows->setSelectionMode(QAbstractItemView::SingleSelection);
    m_rows->setAlternatingRowColors(true);
    m_rows->setShowGrid(false);
    m_rows->setWordWrap(false);
    m_rows->setTabKeyNavigation(false);
    m_rows->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_rows->verticalHeader()->hide();
    m_rows->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    QHeaderView* header = m_rows->horizontalHeader();
    header->setHighlightSections(false);

    header->setSortIndicator(placeOf(m_query.sortedBy), Qt::DescendingOrder);
    header->setSortIndicatorShown(true);
    // A click on a heading sorts, and should not also select a million cells.
    disconnect(header, &QHeaderView::sectionPressed, m_rows, nullptr);
}

void RunExplorer::addLeadingControl(QWidget* control)
{
    m_controls->insertWidget(0, control);
}

void RunExplorer::addBesideScatter(QWidget* pane)
{
    m_upper->setObjectName(objectName() + QStringLiteral("Upper"));
    m_upper->addWidget(pane);
    m_upper->setSizes({6600, 3400});
}

void RunExplorer::showInstead(QWidget* pane)
{
    if (pane != nullptr && m_instead == nullptr)
        m_upper->addWidget(m_instead = pane);
    m_scatter->setVisible(pane == nullptr);
    if (m_instead != nullptr)
        m_instead->setVisible(pane != nullptr);
}

void RunExplorer::setScope(std::optional<std::string> path, std::optional<std::string> model)
{
    m_query.path = std::move(path);
    m_query.model = std::move(model);
}

void RunExplorer::setTable(std::shared_ptr<const RunTable> table, const QString& placeholder, bool grew)
{
    m_table = std::move(table);
    m_placeholder = placeholder;
    if (!grew)
        m_scatter->figure().showAll();
    if (grew && m_job.isRunning())
        m_hasGrown = true;
    else
        relist();
}

void RunExplorer::setCurrent(const std::optional<Run>& run)
{
    m_scatter->figure().setCurrent(run);
    m_scatter->update();
}

void RunExplorer::setObjective(Objective objective, const std::optional<Budget>& budget)
{
    const RunColumn column = columnOf(objective, budget.value_or(Budget()));
    if (objective != m_query.objective || column != columnOf(objective, m_query.budget.value_or(Budget()))) {
        m_query.sortedBy = column;
        m_query.descending = column == RunColumn::Throughput;
        const QSignalBlocker quiet(m_rows->horizontalHeader());
        m_rows->horizontalHeader()->setSortIndicator(placeOf(column),
                                                     m_query.descending ? Qt::DescendingOrder : Qt::AscendingOrder);
    }
    m_query.objective = objective;
    m_query.budget = budget;
    relist();
}

void RunExplorer::setSubset(Subset subset)
{
    m_subsetBox->setCurrentIndex(static_cast<int>(subset));
}

void RunExplorer::applyFilter(const QString& text)
{
    try {
        m_query.filter = RunFilter(text.toStdString());
        m_filterIsBad = false;
        relist();
        Q_EMIT narrowed();
    } catch (const InputError& error) {
        m_filterIsBad = true;
        setRole(*m_status, "problem");
        m_status->setText(toQt(error.what()));
    }
}

void RunExplorer::relist()
{
    m_hasGrown = m_isListed = false;
    const auto list = [table = m_table ? m_table : std::make_shared<RunTable>(), query = m_query] {
        return std::make_shared<const RunListing>(listRuns(table, query));
    };
    if (!m_table || m_table->runs.size() <= mostRunsAtOnce) {
        m_job.abandon();
        showListing(list());
        return;
    }
    m_job.start(tr("Sorting"), [this, list](LatestJob::Control&) {
        return [this, listing = list()] {
            showListing(listing);
            if (m_hasGrown)
                relist();
        };
    });
}

/// A large listing that is up to date keeps its points.
void RunExplorer::sort()
{
    if (!m_isListed || m_listing->order.size() <= mostRunsAtOnce) {
        relist();
        return;
    }
    m_job.start(tr("Sorting"), [this, listing = m_listing, query = m_query](LatestJob::Control&) {
        return [this,
                order = std::make_shared<const Rows>(orderOf(*listing->scatter.table, listing->scatter.rows, query))] {
            m_model->setOrder(order);
            showColumns(*m_listing);
            if (m_hasGrown)
                relist();
        };
    });
}

void RunExplorer::showListing(const std::shared_ptr<const RunListing>& listing)
{
    m_listing = listing;
    m_isListed = true;
    const Scatter& scatter = listing->scatter;
    const std::int64_t total = std::ssize(scatter.table->runs);
    m_scatter->figure().setScatter({listing, &scatter});
    m_scatter->figure().setPlaceholder(
        std::ssize(scatter.rows) < total ? tr("No run that has figures passes the filter.") : m_placeholder);
    m_scatter->update();
    m_model->setListing(listing);
    showColumns(*listing);
    if (!m_filterIsBad) {
        setRole(*m_status, "muted");
        m_status->setText(
            tr("%1 of %2").arg(toQt(formatGrouped(std::ssize(scatter.rows))), toQt(formatCount(total, "row"))));
        if (m_query.subset == Subset::Fitting && scatter.overflowing > 0)
            m_status->setText(m_status->text() + tr(": none fits"));
    }
    Q_EMIT listed(*listing);
}

void RunExplorer::showColumns(const RunListing& listing)
{
    const std::vector<Run>& runs = listing.scatter.table->runs;
    if (runs.empty())
        return;
    for (const RunColumn column : allRunColumns()) {
        // A search goes through its GPU counts and batches in order, so its two ends show whether it has several.
        const bool isSize = column == RunColumn::Model || column == columnOf(SettingId::Gpus) ||
                            column == columnOf(SettingId::GlobalBatch);
        const bool isImplied = column == RunColumn::Source || column == columnOf(SettingId::MicroBatches) ||
                               column == RunColumn::Style ||
                               (column == RunColumn::Status && listing.scatter.overflowing == 0) ||
                               (column == RunColumn::Throughput && listing.columns.contains(RunColumn::TokenRate));
        const bool saidElsewhere =
            m_isBrief && (isSize ? textAt(runs.front(), column) == textAt(runs.back(), column) : isImplied);
        m_rows->setColumnHidden(placeOf(column), saidElsewhere || !listing.columns.contains(column));
        m_rows->setColumnWidth(placeOf(column), widthOf(column, listing, m_rows->fontMetrics()));
    }
    // The two throughputs are in the same order.
    if (m_query.sortedBy == RunColumn::Throughput && m_rows->isColumnHidden(placeOf(m_query.sortedBy))) {
        QHeaderView* header = m_rows->horizontalHeader();
        const QSignalBlocker quiet(header);
        header->setSortIndicator(placeOf(RunColumn::TokenRate), header->sortIndicatorOrder());
    }
}

void RunExplorer::chooseRow(const QModelIndex& index)
{
    const std::shared_ptr<const RunTable> table = m_scatter->figure().table();
    Q_EMIT runChosen(table->runs[m_model->runIndex(index.row())]);
}

Flags RunExplorer::queryFlags() const
{
    Flags flags;
    if (const QString filter = filterText(); !filter.isEmpty())
        flags["--filter"] = filter.toStdString();
    if (m_query.subset != Subset::All)
        flags["--subset"] = keyOf(m_query.subset);
    if (m_query.colouredBy != RunColumn::Style)
        flags["--color-by"] = traitsOf(m_query.colouredBy).key;
    return flags;
}

QString RunExplorer::filterText() const
{
    return m_filterEdit->text().trimmed();
}

FigureView& RunExplorer::scatterView()
{
    return *m_scatter;
}

} // namespace shardscope
