#pragma once

#include "core/calibrate/calibrating.h"
#include "widgets/basics/latest_job.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QListWidget;
class QPushButton;

namespace shardscope {

class FigureView;
class ResultView;

/// Fits a calibration to a list of files, again whenever that changes, and shows how much it helps.
class CalibrateDialog final : public QDialog {
    Q_OBJECT

public:
    /// The scenario's cluster is offered as what the runs were made on. Its model serves for rows that name no preset.
    CalibrateDialog(Scenario scenario, QWidget* parent);

    void addFiles(const QStringList& paths);
    bool isBusy() const { return m_job.isRunning(); }

Q_SIGNALS:
    void applied(const shardscope::Calibration& calibration);
    void saveRequested(const shardscope::Calibration& calibration);
    void exportRequested(shardscope::FigureView* view);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QLayout* makeInputs();
    QWidget* makeButtons();
    Request request() const;
    void fit();
    void showReport(const CalibrationReport& report, const Warnings& warnings);
    void showNoReport(const QString& message, bool isProblem);

    Scenario m_scenario;
    std::optional<Calibration> m_calibration;

    QListWidget* m_files;
    QComboBox* m_cluster;
    QLabel* m_tables;
    QLabel* m_message;
    ResultView* m_figure;
    QPushButton* m_save;
    QPushButton* m_apply;
    LatestJob m_job;
};

} // namespace shardscope
