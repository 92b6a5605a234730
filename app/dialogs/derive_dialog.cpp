#include "app/dialogs/derive_dialog.h"

#include "core/formats/metis/metis_profiles.h"
#include "core/open/synthesis.h"
#include "core/presets/preset_nodes.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/profile_browser.h"
#include "widgets/controls/quantity_boxes.h"
#include "widgets/theme/qt_text.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QMessageBox>
#include <QSpinBox>

namespace shardscope {
namespace {

int largestOf(const ProfileTable& table, int ProfileCell::* key)
{
    return table.empty() ? usualProfiledSize : std::ranges::max(table, {}, key).*key;
}

/// The cluster's devices that have presets but no profiles.
QString unprofiledDevices(const Scenario& scenario)
{
    const ProfileTable& table = scenario.model.profiles;
    QStringList labels;
    for (const NodeGroup& group : scenario.cluster.groups) {
        if (!table.empty() && !isProfiled(table, group.device.name) && deviceCalled(group.device.name))
            labels << toQt(profileLabelOf(group.device.name));
    }
    labels.removeDuplicates();
    return labels.join(QStringLiteral(", "));
}

QString withNotes(QString text, const Warnings& notes)
{
    for (const std::string& note : notes)
        text += DeriveDialog::tr(" Note: %1.").arg(toQt(note));
    return text.trimmed();
}

} // namespace

DeriveDialog::DeriveDialog(Scenario scenario, QWidget* parent)
    : QDialog(parent),
      m_scenario(std::move(scenario)),
      m_rule(comboBox("rule", tr("Rule"),
                      tr("Trends are fitted to the measured cells, for time and memory, and charge tp its traffic. "
                         "Doubling scales only time, by batch over tp."),
                      enumNames<DerivingRule>)),
      m_layers(described(new CountBox, "layers", tr("Layers"),
                         tr("The depth with the embedding and the head. The middle layer is repeated."))),
      m_maxBatch(described(new CountBox, "max_batch", tr("Batch up to"),
                           tr("A cell for every power of two up to this batch size"))),
      m_maxTp(described(new CountBox, "max_tp", tr("tp up to"), tr("A cell for every power of two up to this tp"))),
      m_devices(lineEdit(
          "devices", tr("Other devices"),
          tr("Each with how many times as long it takes, or by its name alone for the ratio of the device presets"),
          tr("such as V100=3.5, T4"))),
      m_preview(new ProfileBrowser),
      m_summary(paragraph("deriveSummary", "", 2)),
      m_write(makeButton("write", tr("Write to a Folder…"),
                         tr("Write a file in Metis's format for each cell. Nothing is deleted."))),
      m_use(
          makeButton("use", tr("Use as the Model"), tr("Plan from these profiles. They are saved with the scenario.")))
{
    setWindowTitle(m_scenario.model.profiles.empty() ? tr("Profiles from the roofline model") : tr("Derive profiles"));
    resize(1180, 660);
    m_summary->setAlignment(Qt::AlignLeft | Qt::AlignTop);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    buttons->addButton(m_write, QDialogButtonBox::ActionRole);
    buttons->addButton(m_use, QDialogButtonBox::AcceptRole);
    // Enter in a field is for the preview.
    for (QAbstractButton* button : buttons->buttons())
        qobject_cast<QPushButton*>(button)->setAutoDefault(false);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_write, &QPushButton::clicked, this, &DeriveDialog::writeFolder);
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) { showDerived(nullptr, message); });

    setLayout(vbox({makeSettings(), {m_preview, 1}, m_summary, buttons}));
    derive();
}

QLayout* DeriveDialog::makeSettings()
{
    const Model& model = m_scenario.model;
    QBoxLayout* row = hbox({}, 14);
    for (QWidget* control : std::initializer_list<QWidget*>{m_rule, m_layers, m_maxBatch, m_maxTp, m_devices}) {
        QLabel* label = plainLabel(control->accessibleName());
        label->setBuddy(control);
        row->addLayout(hbox({label, control}, 6));
    }
    m_rule->setEnabled(!model.profiles.empty());
    m_layers->setRange(fewestProfiledLayers, maxLayers);
    m_layers->setValue(layerCount(model) + (model.profiles.empty() ? 2 : 0));
    m_maxBatch->setRange(1, maxDerivedBatch);
    m_maxBatch->setValue(largestOf(model.profiles, &ProfileCell::batch));
    m_maxTp->setRange(1, maxDerivedTp);
    m_maxTp->setValue(largestOf(model.profiles, &ProfileCell::tp));
    m_devices->setText(unprofiledDevices(m_scenario));

    connect(m_rule, &QComboBox::currentIndexChanged, this, &DeriveDialog::derive);
    for (QSpinBox* box : {m_layers, m_maxBatch, m_maxTp})
        connect(box, &QSpinBox::valueChanged, this, &DeriveDialog::derive);
    connect(m_devices, &QLineEdit::textChanged, this, &DeriveDialog::derive);
    return row;
}

void DeriveDialog::derive()
{
    const Derivation settings{.rule = static_cast<DerivingRule>(m_rule->currentIndex()),
                              .layers = m_layers->value(),
                              .maxBatch = m_maxBatch->value(),
                              .maxTp = m_maxTp->value()};
    m_write->setEnabled(false);
    m_use->setEnabled(false);
    m_job.start(tr("Deriving"), [this, scenario = m_scenario, settings,
                                 devices = m_devices->text().toStdString()](LatestJob::Control&) {
        Warnings notes;
        const Synthesis synthesis = synthesise(scenario, settings, devices, "Other devices", notes);
        return [this, model = std::make_shared<const Model>(synthesis.model),
                text = withNotes(toQt(describe(synthesis.errors)), notes)] { showDerived(model, text); };
    });
}

void DeriveDialog::showDerived(std::shared_ptr<const Model> model, const QString& text)
{
    m_derived = std::move(model);
    // The last preview stays while a name is half typed.
    if (m_derived)
        m_preview->showModel(m_derived);
    m_write->setEnabled(m_derived != nullptr);
    m_use->setEnabled(m_derived != nullptr);
    setRole(*m_summary, m_derived ? "" : "problem");
    m_summary->setText(m_derived ? m_preview->describeCounts() + QStringLiteral(". ") + text : text);
}

void DeriveDialog::writeFolder()
{
    const QString folder = QFileDialog::getExistingDirectory(this, tr("Write the profiles to a folder"));
    if (folder.isEmpty())
        return;
    try {
        const std::vector<std::filesystem::path> taken = filesInTheWay(*m_derived, toPath(folder));
        if (!taken.empty()) {
            QMessageBox question(QMessageBox::Warning, tr("Files exist"),
                                 tr("%1. Replace them?").arg(toQt(describeTaken(taken))),
                                 QMessageBox::Yes | QMessageBox::No, this);
            question.setTextFormat(Qt::PlainText);
            question.setDefaultButton(QMessageBox::No);
            if (question.exec() != QMessageBox::Yes)
                return;
        }
        Warnings notes;
        const int written =
            writeMetisFolder(*m_derived, toPath(folder), taken.empty() ? Overwrite::No : Overwrite::Yes, notes);
        setRole(*m_summary, "");
        m_summary->setText(withNotes(tr("Wrote %1 to %2.").arg(toQt(formatCount(written, "file")), folder), notes));
    } catch (const std::runtime_error& error) {
        setRole(*m_summary, "problem");
        m_summary->setText(toQt(error.what()));
    }
}

} // namespace shardscope
