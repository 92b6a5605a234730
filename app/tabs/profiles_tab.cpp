#include "app/tabs/profiles_tab.h"

#include "app/dialogs/derive_dialog.h"
#include "widgets/controls/labels.h"
#include "widgets/controls/profile_browser.h"
#include "widgets/theme/qt_text.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QPushButton>

namespace shardscope {

ProfilesTab::ProfilesTab(QWidget* parent)
    : QWidget(parent),
      m_summary(elidedLabel()),
      m_derive(new QPushButton),
      m_browser(new ProfileBrowser),
      m_warnings(new QListWidget)
{
    setObjectName(QStringLiteral("profiles"));
    m_summary->setObjectName(QStringLiteral("profilesSummary"));
    m_browser->setObjectName(QStringLiteral("profileBrowser"));
    m_browser->view().figure().setPlaceholder(
        tr("This model is priced by the roofline model.\nOpen a folder of layer profiles to plan from measurements."));
    m_warnings->setObjectName(QStringLiteral("profileWarnings"));
    m_warnings->setAccessibleName(tr("Warnings about the profiles"));
    m_warnings->setFixedHeight(4 * fontMetrics().lineSpacing() + 6);
    m_warnings->setSelectionMode(QAbstractItemView::NoSelection);

    auto* open = new QPushButton(tr("Open Folder…"));
    open->setObjectName(QStringLiteral("openProfiles"));
    explain(*open, tr("Open a folder"), tr("Read a folder of files named like DeviceType.A100_tp1_bs1.json"));
    m_derive->setObjectName(QStringLiteral("derive"));
    explain(*m_derive, tr("Derive profiles"),
            tr("Make the profiles that were not measured: other depths, batch sizes, tp and devices"));
    connect(open, &QPushButton::clicked, this, &ProfilesTab::openRequested);
    connect(m_derive, &QPushButton::clicked, this, &ProfilesTab::derive);

    auto* row = new QHBoxLayout;
    row->addWidget(m_summary, 1);
    row->addWidget(open);
    row->addWidget(m_derive);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addLayout(row);
    layout->addWidget(m_browser, 1);
    layout->addWidget(m_warnings);
    m_browser->showModel(nullptr);
}

void ProfilesTab::setScenario(const Scenario& scenario)
{
    m_scenario = scenario;
    if (isVisible())
        refresh();
}

void ProfilesTab::setWarnings(const Model& model, const Warnings& warnings)
{
    m_warnedOf = model.profiles;
    m_warnings->clear();
    for (const std::string& warning : warnings) {
        // The folder is the same for all, and would push the words out of sight.
        const std::size_t name = warning.find("DeviceType.");
        (new QListWidgetItem(toQt(warning.substr(name == std::string::npos ? 0 : name)), m_warnings))
            ->setToolTip(literalTip(toQt(warning)));
    }
    refresh();
}

void ProfilesTab::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void ProfilesTab::refresh()
{
    const Model& model = m_scenario.model;
    const bool isProfiled = !model.profiles.empty();
    std::vector<std::string> devices;
    devices.reserve(m_scenario.cluster.groups.size());
    for (const NodeGroup& group : m_scenario.cluster.groups)
        devices.push_back(group.device.name);
    if (!m_shown || *m_shown != model || devices != m_shownDevices) {
        m_shown = std::make_shared<const Model>(model);
        m_shownDevices = std::move(devices);
        m_browser->showModel(isProfiled ? m_shown : nullptr, m_shownDevices);
    }
    m_summary->setText(isProfiled ? tr("%1, %2. Cells: %3.")
                                        .arg(toQt(model.name), toQt(formatCount(layerCount(model), "layer")),
                                             m_browser->describeCounts())
                                  : tr("%1 has no layer profiles.").arg(toQt(model.name)));
    m_derive->setText(isProfiled ? tr("Derive…") : tr("From the Roofline…"));
    m_warnings->setVisible(m_warnings->count() > 0 && m_warnedOf == model.profiles);
}

void ProfilesTab::derive()
{
    DeriveDialog dialog(m_scenario, this);
    connect(&dialog.preview().view(), &FigureView::exportRequested, this,
            [&] { Q_EMIT exportRequested(&dialog.preview().view()); });
    if (dialog.exec() == QDialog::Accepted && dialog.derived())
        Q_EMIT derived(*dialog.derived());
}

} // namespace shardscope
