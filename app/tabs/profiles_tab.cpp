#include "app/tabs/profiles_tab.h"

#include "app/dialogs/derive_dialog.h"
#include "core/base/ranges.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/profile_browser.h"
#include "widgets/controls/summary_card.h"
#include "widgets/theme/qt_text.h"

#include <QListWidget>

#include <set>

namespace shardscope {

ProfilesTab::ProfilesTab(QWidget* parent)
    : DocumentTab(parent),
      m_summary(new SummaryCard("profilesSummary")),
      m_derive(makeButton("derive", tr("Derive profiles"),
                          tr("Make the profiles that were not measured: other depths, batch sizes, tp and devices"))),
      m_browser(named("profileBrowser", new ProfileBrowser)),
      m_warnings(named("profileWarnings", new QListWidget))
{
    setObjectName(QStringLiteral("profiles"));
    m_browser->view().figure().setPlaceholder(
        tr("This model is priced by the roofline model.\nOpen a folder of layer profiles to plan from measurements."));

    m_warnings->setAccessibleName(tr("Warnings about the profiles"));
    m_warnings->setFixedHeight(4 * fontMetrics().lineSpacing() + 6);
    m_warnings->setSelectionMode(QAbstractItemView::NoSelection);

    auto* open = makeButton("openProfiles", tr("Open Folder…"),
                            tr("Read a folder of files named like DeviceType.A100_tp1_bs1.json"));
    connect(open, &QPushButton::clicked, this, &ProfilesTab::openRequested);
    connect(m_derive, &QPushButton::clicked, this, &ProfilesTab::derive);

    arrange(this, vbox({m_summary, hbox({open, m_derive, spareRoom}), {m_browser, 1}, m_warnings}, 4));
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
    std::vector<std::string> devices =
        mapped(m_scenario.cluster.groups, [&](const NodeGroup& group) { return group.device.name; });
    if (!m_shown || *m_shown != model || devices != m_shownDevices) {
        m_shown = std::make_shared<const Model>(model);
        m_shownDevices = std::move(devices);
        m_browser->showModel(isProfiled ? m_shown : nullptr, m_shownDevices);
    }
    std::set<std::string> profiled;
    for (const ProfileCell& cell : model.profiles)
        profiled.insert(cell.device);
    m_summary->setTiles({{tr("Layers"), QString::number(layerCount(model))},
                         {tr("Devices"), QString::number(profiled.size())},
                         {tr("Cells"), QString::number(model.profiles.size())}});
    m_summary->setSentence(isProfiled ? tr("The plan's model, %1, is priced from these. Cells: %2.")
                                            .arg(toQt(model.name), m_browser->describeCounts())
                                      : tr("The plan's model, %1, has no layer profiles.").arg(toQt(model.name)));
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
