#include "app/results_tab.h"

#include "app/run_explorer.h"
#include "widgets/controls/labels.h"
#include "widgets/qt_text.h"

#include <QBoxLayout>
#include <QComboBox>

namespace shardscope {

ResultsTab::ResultsTab(QWidget* parent) : QWidget(parent), m_sourceBox(new QComboBox), m_explorer(new RunExplorer)
{
    m_sourceBox->addItem(tr("The Overview's strategies"));
    m_sourceBox->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_sourceBox->setMaximumWidth(260);
    explain(*m_sourceBox, tr("Source"),
            tr("Which runs to show. Open a saved search or a DistIR grid CSV to add to this list."));
    m_explorer->setObjectName(QStringLiteral("results"));
    m_explorer->addLeadingControl(m_sourceBox);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_explorer);
    connect(m_sourceBox, &QComboBox::currentIndexChanged, this, &ResultsTab::showSource);
}

void ResultsTab::setGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder)
{
    m_sources.front() = {{}, table, placeholder};
    if (showsGrid())
        showSource();
}

void ResultsTab::setCurrent(const std::optional<Run>& run)
{
    m_current = run;
    showCurrent();
}

void ResultsTab::addFile(const QString& path, RunTable table)
{
    const auto index = static_cast<int>(std::ranges::find(m_sources, path, &Source::path) - m_sources.begin());
    const QSignalBlocker quiet(m_sourceBox);
    if (index == std::ssize(m_sources)) {
        m_sources.emplace_back();
        m_sourceBox->addItem(toQt(table.name));
        m_sourceBox->setItemData(index, literalTip(path), Qt::ToolTipRole);
    }
    m_sources[index] = {path, std::make_shared<const RunTable>(std::move(table)), tr("Every run in this file failed.")};
    m_sourceBox->setCurrentIndex(index);
    showSource();
}

bool ResultsTab::showsGrid() const
{
    return m_sourceBox->currentIndex() == 0;
}

void ResultsTab::showSource()
{
    const Source& source = m_sources[m_sourceBox->currentIndex()];
    m_explorer->setBrief(showsGrid());
    m_explorer->setTable(source.table, source.placeholder);
    showCurrent();
}

/// A file's figures for a strategy need not be today's, so there the ring goes on the file's own run.
void ResultsTab::showCurrent()
{
    if (showsGrid() || !m_current) {
        m_explorer->setCurrent(m_current);
        return;
    }
    const auto isCurrent = [&current = *m_current](const Run& run) {
        const auto settingsOf = [](const Run& of) {
            return std::tie(of.globalBatch, of.dp, of.tp, of.pp, of.microBatches);
        };
        return settingsOf(run) == settingsOf(current) &&
               (!run.details || !current.details || run.details->options == current.details->options);
    };
    const std::vector<Run>& runs = m_sources[m_sourceBox->currentIndex()].table->runs;
    const auto same = std::ranges::find_if(runs, isCurrent);
    m_explorer->setCurrent(same == runs.end() ? std::nullopt : std::optional(*same));
}

} // namespace shardscope
