#include "app/dialogs/calibrate_dialog.h"

#include "app/jobs/job_indicator.h"
#include "core/calibrate/calibrating.h"
#include "core/presets/presets.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/drops.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/theme/qt_text.h"

#include <QDialogButtonBox>
#include <QDropEvent>
#include <QFileDialog>
#include <QListWidget>

namespace shardscope {
namespace {

// The first choices of a cluster; the presets follow.
constexpr int asTheFilesSay = 0;
constexpr int theScenarios = 1;

QString tableOf(const TextRows& rows)
{
    return htmlTableOf(rows, QStringLiteral("cellpadding=3 style='margin-bottom: 8px'"), Qt::AlignRight);
}

} // namespace

CalibrateDialog::CalibrateDialog(Scenario scenario, QWidget* parent)
    : QDialog(parent),
      m_scenario(std::move(scenario)),
      m_files(described(new QListWidget, "measurements", tr("Measurements"),
                        tr("The output of nccl-tests, Megatron-LM's logs, or tables of measured runs"))),
      m_cluster(
          comboBox("calibratedCluster", tr("Cluster"), tr("What the runs were made on. A training log does not say."))),
      m_tables(named("calibrationTables", new QLabel)),
      m_message(paragraph("calibrationMessage")),
      m_figure(
          new ResultView(QStringLiteral("calibration"), tr("On the right, each measurement is predicted by a fit that "
                                                           "has not seen it. Point at a marker for its figures."))),
      m_save(
          makeButton("saveCalibration", tr("&Save…"), tr("Write it to a file, for File > Open and for --calibration"))),
      m_apply(makeButton("applyCalibration", tr("A&pply"),
                         tr("Change the scenario's cluster and stack by it. That can be undone.")))
{
    setWindowTitle(tr("Calibrate"));
    setObjectName(QStringLiteral("calibrate"));
    setAcceptDrops(true);
    resize(1120, 660);

    m_tables->setTextFormat(Qt::RichText);
    m_tables->setAlignment(Qt::AlignTop);
    m_tables->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* jobs = new JobIndicator;
    setLayout(vbox({{hbox({{makeInputs(), 2}, {scrolling(m_tables), 3}}), 2},
                    {m_figure, 3},
                    hbox({{m_message, 1}, jobs, makeButtons()})}));
    jobs->hide();

    connect(m_cluster, &QComboBox::currentIndexChanged, this, &CalibrateDialog::fit);
    connect(m_figure, &FigureView::exportRequested, this, [this] { Q_EMIT exportRequested(m_figure); });
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) { showNoReport(message, true); });
    connect(&m_job, &LatestJob::cancelled, this, [this] { showNoReport(tr("Cancelled."), false); });
    fit();
}

QLayout* CalibrateDialog::makeInputs()
{
    m_files->setSelectionMode(QAbstractItemView::ExtendedSelection);

    m_cluster->addItems({tr("Cluster: as the files say"), tr("The scenario's %1").arg(toQt(m_scenario.cluster.name))});
    m_cluster->addItems(toQt(presetNames(OwnFormat::Cluster)));
    auto* add = makeButton("addFiles", tr("&Add…"), tr("Choose more measurements, or drop them here"));
    connect(add, &QPushButton::clicked, this,
            [this] { addFiles(QFileDialog::getOpenFileNames(this, tr("Add measurements"))); });
    auto* remove = makeButton("removeFiles", tr("&Remove"), tr("Fit without the selected files"));
    connect(remove, &QPushButton::clicked, this, [this] {
        qDeleteAll(m_files->selectedItems());
        fit();
    });

    return vbox({m_files, hbox({add, remove, {m_cluster, 1}})});
}

QWidget* CalibrateDialog::makeButtons()
{
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    buttons->addButton(m_save, QDialogButtonBox::ActionRole);
    buttons->addButton(m_apply, QDialogButtonBox::AcceptRole);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_save, &QPushButton::clicked, this,
            [this] { Q_EMIT saveRequested(m_calibration.value_or(Calibration())); });
    connect(m_apply, &QPushButton::clicked, this, [this] {
        Q_EMIT applied(m_calibration.value_or(Calibration()));
        accept();
    });
    return buttons;
}

void CalibrateDialog::addFiles(const QStringList& paths)
{
    for (const QString& path : paths) {
        if (!m_files->model()->match(m_files->model()->index(0, 0), Qt::UserRole, path, 1, Qt::MatchExactly).isEmpty())
            continue;
        auto* item = new QListWidgetItem(QFileInfo(path).fileName(), m_files);
        item->setData(Qt::UserRole, path);
        item->setToolTip(literalTip(path));
    }
    if (!paths.isEmpty())
        fit();
}

Request CalibrateDialog::request() const
{
    if (m_cluster->currentIndex() == asTheFilesSay)
        return {};
    return {.cluster = m_cluster->currentIndex() == theScenarios
                           ? m_scenario.cluster
                           : clusterPreset(m_cluster->currentText().toStdString())};
}

void CalibrateDialog::fit()
{
    std::vector<std::string> paths(m_files->count());
    for (int row = 0; row < m_files->count(); ++row)
        paths[row] = m_files->item(row)->data(Qt::UserRole).toString().toStdString();
    if (paths.empty()) {
        m_job.abandon();
        showNoReport(tr("Add the output of nccl-tests, Megatron-LM's logs, or tables of measured runs."), false);
        return;
    }
    showNoReport(tr("Fitting…"), false);
    FigureOrigin origin{.kind = "calibration",
                        .files = paths,
                        .isOfScenario = m_cluster->currentIndex() == theScenarios,
                        .hasCommand = true};
    if (m_cluster->currentIndex() > theScenarios)
        origin.inputFlags["--cluster"] = m_cluster->currentText().toStdString();
    m_job.start(tr("Fitting"), [this, paths, origin, chosen = request(),
                                model = m_scenario.model](LatestJob::Control& control) {
        Warnings warnings;
        const Measurements measurements = measurementsIn(readInputs(paths, ReadHints(), control.progress()), warnings);
        Request whole = chosen;
        FigureOrigin own = origin;
        if (namesNoPreset(measurements)) {
            own.isOfScenario = true;
            whole.model = model;
            warnings.push_back("the rows name no preset, so they are taken as runs of the scenario's " + model.name);
        }
        CalibrationReport fitted = calibrate(measurements, whole, "calibration", warnings, control.progress());
        return [this, warnings, own, report = std::move(fitted)] {
            m_figure->setOrigin(own);
            showReport(report, warnings);
        };
    });
}

void CalibrateDialog::showReport(const CalibrationReport& report, const Warnings& warnings)
{
    constexpr std::size_t mostShown = 3;
    QStringList notes;
    for (const std::string& warning : std::span(warnings).first(std::min(warnings.size(), mostShown)))
        notes << tr("Note: %1").arg(toQt(warning));
    showNoReport(notes.join('\n'), false);
    m_calibration = report.calibration;
    m_tables->setText(tableOf(errorRowsOf(report)) + tableOf(collectiveRowsOf(report)) + tableOf(factorRowsOf(report)));
    m_figure->setFigure(calibrationFigureOf(report));
    m_save->setEnabled(true);
    m_apply->setEnabled(true);
}

void CalibrateDialog::showNoReport(const QString& message, bool isProblem)
{
    m_calibration.reset();
    setRole(*m_message, isProblem ? "problem" : "");
    m_message->setText(message);
    m_tables->clear();
    m_figure->showPlaceholder(tr("Accuracy"), tr("Predicted against measured, before and after the fit"));
    m_save->setEnabled(false);
    m_apply->setEnabled(false);
}

void CalibrateDialog::dragEnterEvent(QDragEnterEvent* event)
{
    if (!droppedPaths(*event).isEmpty())
        event->acceptProposedAction();
}

void CalibrateDialog::dropEvent(QDropEvent* event)
{
    addFiles(takeDrop(*event));
}

} // namespace shardscope
