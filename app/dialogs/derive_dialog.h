#pragma once

#include "core/scenario/scenario.h"
#include "widgets/basics/latest_job.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace shardscope {

class ProfileBrowser;

/// Derives profiles from the scenario's own, or from the roofline model if it has none, and shows them as the settings
/// change. Accepting it means that they are to be the scenario's model.
class DeriveDialog final : public QDialog {
    Q_OBJECT

public:
    DeriveDialog(Scenario scenario, QWidget* parent);

    /// Null while the settings give none.
    const std::shared_ptr<const Model>& derived() const { return m_derived; }
    bool isBusy() const { return m_job.isRunning(); }

    ProfileBrowser& preview() { return *m_preview; }

private:
    QLayout* makeSettings();
    void derive();
    void showDerived(std::shared_ptr<const Model> model, const QString& text);
    void writeFolder();

    Scenario m_scenario;
    std::shared_ptr<const Model> m_derived;
    QComboBox* m_rule;
    QSpinBox* m_layers;
    QSpinBox* m_maxBatch;
    QSpinBox* m_maxTp;
    QLineEdit* m_devices;
    ProfileBrowser* m_preview;
    QLabel* m_summary;
    QPushButton* m_write;
    QPushButton* m_use;
    LatestJob m_job;
};

} // namespace shardscope
