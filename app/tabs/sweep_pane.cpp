#include "app/tabs/sweep_pane.h"

#include "app/document/document.h"
#include "core/base/text.h"
#include "core/settings/knobs.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/step/sweep_figure.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

SweepPane::SweepPane(Document& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_result(comboBox("sweptResult", tr("Result"), tr("What the vertical axis shows"), enumNames<Metric>,
                        static_cast<int>(SweepRequest().result))),
      m_setting(comboBox(
          "sweptSetting", tr("Setting"),
          tr("What is varied. Another degree makes up for a degree or for the GPU count, as in the side panel."))),
      m_values(
          lineEdit("sweptValues", tr("Values"), tr("Separated by commas, and written as those shown in grey are"))),
      m_view(new ResultView(QStringLiteral("sweep"), tr("Point at a marker for its figures, and click it to load it.")))
{

    m_setting->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_setting->setMinimumContentsLength(24);

    QLayout* row =
        hbox({plainLabel(tr("Plot")), m_result, plainLabel(tr("against")), m_setting, plainLabel(tr("at")), m_values});
    arrange(this, vbox({row, {m_view, 1}}, 4));

    connect(&document, &Document::scenarioChanged, this, &SweepPane::refresh);
    connect(&document, &Document::attachmentsChanged, this, &SweepPane::refresh);
    connect(m_result, &QComboBox::currentIndexChanged, this, &SweepPane::display);
    connect(m_values, &QLineEdit::editingFinished, this, &SweepPane::refresh);
    connect(m_setting, &QComboBox::currentIndexChanged, this, [this] {
        m_values->clear();
        refresh();
    });
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) {
        m_sweep.reset();
        m_view->showPlaceholder(tr("Sweep"), message);
    });
    connect(m_view, &ResultView::clicked, this, [this](QPointF position) {
        const auto* figure = dynamic_cast<const SweepFigure*>(&m_view->figure());
        if (const std::optional<Scenario> scenario = figure != nullptr ? figure->scenarioAt(position) : std::nullopt)
            m_document.edit(*scenario, tr("Load from the sweep"));
    });
}

void SweepPane::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

SweepRequest SweepPane::request() const
{
    return {m_setting->currentData().toString().toStdString(), m_values->text().trimmed().toStdString(),
            static_cast<Metric>(m_result->currentIndex())};
}

void SweepPane::offerSettings()
{
    const QSignalBlocker quiet(m_setting);
    const QVariant chosen = m_setting->count() > 0 ? m_setting->currentData() : toQt(SweepRequest().key);
    m_setting->clear();
    Scenario scenario = m_document.scenario();
    for (const Knob& knob : knobsOf(scenario)) {
        const bool isPlain = knob.section == KnobSection::Strategy || knob.section == KnobSection::Workload;
        m_setting->addItem(isPlain ? toQt(knob.label) : toQt(labelOf(knob.section)) + ": " + toQt(knob.label),
                           toQt(knob.key));
    }
    m_setting->setCurrentIndex(std::max(0, m_setting->findData(chosen)));
}

void SweepPane::takeSaved()
{
    if (const FigureFlags saved = m_document.attachments().flagsOf("sweep");
        std::exchange(m_saved, saved) == saved || saved.empty())
        return;
    const SweepRequest wanted = sweepRequestOf(m_saved);
    const QSignalBlocker quiet(m_setting);
    m_setting->setCurrentIndex(std::max(0, m_setting->findData(toQt(wanted.key).replace('-', '_'))));
    m_values->setText(toQt(wanted.values));
    m_result->setCurrentIndex(static_cast<int>(wanted.result));
}

void SweepPane::refresh()
{
    if (!isVisible())
        return;
    offerSettings();
    try {
        takeSaved();
    } catch (const InputError& error) {
        m_view->showPlaceholder(tr("Sweep"), toQt(error.what()));
        return;
    }
    m_job.start(tr("Sweeping"), [this, wanted = request(), scenario = m_document.scenario(),
                                 pins = m_document.attachments().pins](LatestJob::Control& control) {
        return [this, sweep = std::make_shared<const KnobSweep>(sweepOf(wanted, scenario, pins, control.stop))] {
            m_sweep = sweep;
            display();
        };
    });
}

void SweepPane::display()
{
    if (!m_sweep)
        return;
    m_values->setPlaceholderText(toQt(joined(m_sweep->valueKeys, ", ")));
    m_view->setFigure(std::make_unique<SweepFigure>(m_sweep, request().result));
    m_view->figure().setPlaceholder(tr("No valid strategy here has this result."));
    m_view->showsScenario(flagsOf(request()));
}

} // namespace shardscope
