#pragma once

#include "app/tabs/document_tab.h"
#include "core/base/input_error.h"
#include "core/scenario/scenario.h"

#include <QWidget>

class QListWidget;
class QPushButton;

namespace shardscope {

class FigureView;
class ProfileBrowser;
class SummaryCard;

/// The layer profiles of the scenario's model, what their reader warned of, and the way to derive more.
class ProfilesTab final : public DocumentTab {
    Q_OBJECT

public:
    explicit ProfilesTab(QWidget* parent = nullptr);

    void setScenario(const Scenario& scenario);

    /// They are listed for as long as the model has these profiles.
    void setWarnings(const Model& model, const Warnings& warnings);

    void derive();

    Tab kind() const override { return Tab::Profiles; }
    QString name() const override { return tr("Profiles"); }

Q_SIGNALS:
    void openRequested();
    void exportRequested(shardscope::FigureView* preview);
    void derived(const shardscope::Model& model);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    Scenario m_scenario;
    std::shared_ptr<const Model> m_shown;
    std::vector<std::string> m_shownDevices;
    ProfileTable m_warnedOf;
    SummaryCard* m_summary;
    QPushButton* m_derive;
    ProfileBrowser* m_browser;
    QListWidget* m_warnings;
};

} // namespace shardscope
