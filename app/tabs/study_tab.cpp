#include "app/tabs/study_tab.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/summary_card.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/theme/qt_text.h"

#include <QFileDialog>
#include <QHeaderView>
#include <QTreeWidget>

#include <future>
#include <utility>

namespace shardscope {

StudyTab::StudyTab(QWidget* parent)
    : DocumentTab(parent),
      m_folder(lineEdit("studyFolder", tr("Folder of results"), tr("All that the study writes goes here"))),
      m_redo(makeButton<QCheckBox>("redoAll", tr("Redo all"),
                                   tr("Also run the jobs whose results are in the folder already"))),
      m_run(makeButton("runStudy", tr("Run or cancel"),
                       tr("The file is read again for each run. A cancelled study goes on where it stopped."))),
      m_openResults(
          makeButton("openResults", tr("Open Results"), tr("Show the runs of all the finished jobs as one table"))),
      m_progress(thinProgressBar(tr("Progress of the study"))),
      m_summary(new SummaryCard("studySummary")),
      m_list(named("steps", new QTreeWidget)),
      m_detail(readoutLabel()),
      m_preview(new ResultView(QStringLiteral("study-figure"), tr("The figure that is selected in the list")))
{

    m_list->setHeaderLabels({tr("Name"), tr("Kind"), tr("Status"), tr("Result")});
    m_list->setRootIsDecorated(false);
    m_list->setAlternatingRowColors(true);
    m_list->setAccessibleName(tr("Jobs and figures"));
    m_list->setStatusTip(tr("Double-click a job, or press Enter, to see its runs."));
    m_detail->setWordWrap(true);
    m_detail->setAlignment(Qt::AlignTop);
    m_detail->setFixedHeight(3 * fontMetrics().lineSpacing());

    QSplitter* panes = divide(new QSplitter, "studyPanes", {{m_list, 40}, {m_preview, 60}});
    arrange(this, vbox({m_summary, makeControls(), m_progress, {panes, 1}, m_detail}));

    connect(m_list, &QTreeWidget::currentItemChanged, this, &StudyTab::showPreview);
    connect(m_list, &QTreeWidget::activated, this, [this](const QModelIndex& index) {
        if (const StudyStep& step = m_steps[index.row()]; step.holdsRuns && !step.files.empty())
            Q_EMIT openRequested({step.files.front().string()});
    });
    connect(&m_job, &LatestJob::runningChanged, this, &StudyTab::showState);
    connect(&m_job, &LatestJob::failed, this, &StudyTab::failed);
    showSteps({});
}

QLayout* StudyTab::makeControls()
{
    auto* browse = makeButton("chooseFolder", tr("Choose…"), tr("Choose the folder of results"));
    connect(browse, &QPushButton::clicked, this, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(this, tr("Folder of results"), m_folder->text());
            !folder.isEmpty())
            m_folder->setText(folder);
    });
    connect(m_folder, &QLineEdit::textChanged, this, &StudyTab::showState);
    connect(m_run, &QPushButton::clicked, this, &StudyTab::runOrCancel);
    connect(m_openResults, &QPushButton::clicked, this, [this] { Q_EMIT openRequested(resultPaths()); });

    return hbox({plainLabel(tr("Results in")), {m_folder, 1}, browse, m_redo, m_run, m_openResults});
}

bool StudyTab::open(const QString& path)
{
    if (m_job.isRunning())
        return true;
    const QString former = std::exchange(m_path, path);
    if (!read()) {
        m_path = former;
        return false;
    }
    const QFileInfo file(path);
    m_folder->setText(file.absoluteDir().filePath(file.baseName() + QStringLiteral("-results")));
    Q_EMIT changed();
    return true;
}

QString StudyTab::name() const
{
    return QFileInfo(m_path).fileName();
}

std::optional<Study> StudyTab::read()
{
    try {
        Warnings notes;
        Study study = readStudy(toPath(m_path), notes);
        m_title = toQt(study.name);
        m_drawn.clear();
        m_list->clear();
        showSteps(stepsOf(study));
        Q_EMIT noted(notes);
        return study;
    } catch (const InputError& error) {
        Q_EMIT failed(toQt(error.what()));
        return std::nullopt;
    }
}

void StudyTab::runOrCancel()
{
    if (m_job.isRunning()) {
        m_job.cancel();
        return;
    }
    std::optional<Study> study = read();
    if (!study)
        return;
    const auto work = [this, planned = std::move(*study),
                       where = StudyRun{toPath(m_folder->text()), m_redo->isChecked()}](LatestJob::Control& control) {
        StudyRun run = where;
        run.stop = control.stop;
        run.draw = std::bind_front(&StudyTab::draw, this, std::ref(control));
        run.progressed = [&](std::span<const StudyStep> steps, std::size_t changed) {
            control.percent = static_cast<int>(100 * changed / steps.size());
            control.post([this, copy = std::vector(steps.begin(), steps.end())] { showSteps(copy); });
        };
        return [this, steps = runStudy(planned, run)] { showSteps(steps); };
    };
    m_job.start(tr("Running the study"), work, LatestJob::OnCancel::Deliver);
}

/// Charts are made on the GUI thread only, so the worker waits for that, unless it is told to stop.
void StudyTab::draw(LatestJob::Control& control, const std::shared_ptr<const FigureData>& found,
                    const std::filesystem::path& file, std::optional<std::array<int, 2>> size)
{
    const auto task = std::make_shared<std::packaged_task<void()>>([this, found, file, size] {
        exportResultFigure(found, file, size);
        m_drawn[file] = found;
    });
    std::future<void> drawn = task->get_future();
    control.post([task] { (*task)(); });
    while (drawn.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (control.stop.stop_requested())
            throw std::runtime_error("cancelled");
    }
    drawn.get();
}

void StudyTab::showSteps(std::vector<StudyStep> steps)
{
    m_steps = std::move(steps);
    const Theme& theme = themeOf(palette());
    for (int row = 0; row < std::ssize(m_steps); ++row) {
        const StudyStep& step = m_steps[row];
        QTreeWidgetItem* item =
            row < m_list->topLevelItemCount() ? m_list->topLevelItem(row) : new QTreeWidgetItem(m_list);
        const QStringList cells{toQt(step.name), toQt(step.kind), toQt(labelOf(step.status)), toQt(step.detail)};
        for (int column = 0; column < cells.size(); ++column)
            item->setText(column, cells[column]);
        item->setSizeHint(3, {0, fontMetrics().height() + 7});
        item->setToolTip(3, literalTip(cells.back()));
        item->setData(2, Qt::ForegroundRole,
                      step.status == StepStatus::Failed    ? theme.danger
                      : step.status == StepStatus::Running ? theme.accent
                                                           : QVariant());
        if (step.status == StepStatus::Running)
            m_list->scrollToItem(item);
    }
    for (int column = 0; column < 3; ++column) {
        m_list->resizeColumnToContents(column);
        m_list->setColumnWidth(column, m_list->columnWidth(column) + fontMetrics().height());
    }
    showState();
    showPreview();
}

void StudyTab::showState()
{
    m_run->setText(m_job.isRunning() ? tr("Cancel") : tr("Run"));
    m_run->setEnabled(m_job.isRunning() || (!m_path.isEmpty() && !m_folder->text().trimmed().isEmpty()));
    m_openResults->setEnabled(!resultPaths().empty());
    m_progress->setRange(0, std::max(1, static_cast<int>(m_steps.size())));
    m_progress->setValue(static_cast<int>(std::ranges::count_if(
        m_steps, [](const StudyStep& step) { return hasEnded(step.status) && step.status != StepStatus::Cancelled; })));
    m_summary->setTiles(
        {{tr("Jobs and figures"), QString::number(m_steps.size())},
         {tr("Ended"), QString::number(m_progress->value())},
         {tr("Failed"), QString::number(std::ranges::count(m_steps, StepStatus::Failed, &StudyStep::status))}});
    m_summary->setSentence(m_path.isEmpty() ? tr("Open a study, or DistIR's job file, with File > Open.")
                                            : tr("%1: %2.").arg(m_title, toQt(describe(m_steps))));
}

/// The selected figure, or else the first.
void StudyTab::showPreview()
{
    const int row = m_list->currentIndex().row();
    const StudyStep* selected = row >= 0 && row < std::ssize(m_steps) ? &m_steps[row] : nullptr;
    const auto isDrawn = [this](const StudyStep& step) {
        return !step.files.empty() && m_drawn.contains(step.files.front());
    };
    const auto first = std::ranges::find_if(m_steps, isDrawn);
    const StudyStep* shown = selected != nullptr && isDrawn(*selected) ? selected
                             : first != m_steps.end()                  ? &*first
                                                                       : nullptr;
    m_detail->setText(selected != nullptr ? toQt(selected->detail) : QString());
    m_preview->setVisible(shown != nullptr);
    if (shown == nullptr)
        return;
    m_preview->setFigure(figureOf(m_drawn.at(shown->files.front())));
    m_preview->setOrigin({.kind = "study",
                          .files = {m_path.toStdString()},
                          .hasCommand = true,
                          .inputFlags = {{"--figure", shown->name}, {"--results", m_folder->text().toStdString()}}});
}

std::vector<std::string> StudyTab::resultPaths() const
{
    std::vector<std::string> paths;
    for (const StudyStep& step : m_steps) {
        if (step.holdsRuns && !step.files.empty())
            paths.push_back(step.files.front().string());
    }
    return paths;
}

} // namespace shardscope
