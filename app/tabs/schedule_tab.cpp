#include "app/tabs/schedule_tab.h"

#include "app/document/document.h"
#include "app/document/evaluator.h"
#include "core/open/edits.h"
#include "core/syntax/pass_order_csv.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/figures/teaching/schedule_view.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

constexpr int unitTimesId = 0;
constexpr int modelTimesId = 1;
constexpr int ownOrderIndex = enumCount<Schedule>;

} // namespace

ScheduleTab::ScheduleTab(Document& document, const Evaluator& evaluator, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_evaluator(evaluator),
      m_schedule(comboBox("labSchedule", tr("Schedule"), tr("The built-in schedule to start from"),
                          settingOf(SettingId::Schedule).domain.names)),
      m_times(new QButtonGroup(this)),
      m_passTimes(lineEdit("passTimes", tr("Pass times"),
                           tr("The forward pass, the input gradient and the weight gradient. For times that differ by "
                              "stage, give three for each, with / between the stages."),
                           QStringLiteral("1,1,1"))),
      m_sendTime(lineEdit("sendTime", tr("Send time"), tr("What a send to the next stage takes"), QStringLiteral("0"))),
      m_stated(arrange(new QWidget, hbox({plainLabel(tr("F,I,W")), m_passTimes, plainLabel(tr("Send")), m_sendTime}))),
      m_open(makeButton("openSchedule", tr("Open…"), tr("Read an order of passes from a CSV file in PyTorch's form"))),
      m_save(makeButton("saveSchedule", tr("Save…"), tr("Write this order as a CSV file in PyTorch's form"))),
      m_view(new ScheduleView)
{
    setObjectName(QStringLiteral("scheduleTab"));
    m_passTimes->setMaximumWidth(fontMetrics().horizontalAdvance(QString(14, '0')));
    m_sendTime->setMaximumWidth(fontMetrics().horizontalAdvance(QString(6, '0')));
    m_stated->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);
    QLayout* bar = hbox({m_schedule,
                         viewButton(*m_times, "unitTimes", tr("Unit times"), tr("Times that you state, with no model")),
                         viewButton(*m_times, "modelTimes", tr("Model's"), tr("The times that the plan's passes take")),
                         m_stated, spareRoom, m_open, m_save});
    arrange(this, vbox({bar, {m_view, 1}}, 4));
    connectControls();
}

void ScheduleTab::connectControls()
{
    connect(&m_document, &Document::scenarioChanged, this, &ScheduleTab::refresh);
    connect(&m_document, &Document::refused, this, &ScheduleTab::refresh);
    connect(&m_evaluator, &Evaluator::evaluationChanged, this, &ScheduleTab::refresh);
    connect(m_times, &QButtonGroup::idClicked, this, &ScheduleTab::refresh);
    for (const QLineEdit* field : {m_passTimes, m_sendTime})
        connect(field, &QLineEdit::editingFinished, this, &ScheduleTab::refresh);
    connect(m_schedule, &QComboBox::activated, this, &ScheduleTab::chooseSchedule);
    connect(m_view, &ScheduleView::reordered, this, &ScheduleTab::reorder);
    connect(m_open, &QPushButton::clicked, this, &ScheduleTab::openRequested);
    connect(m_save, &QPushButton::clicked, this,
            [this] { Q_EMIT saveRequested(passOrderCsv(m_view->figure().chart()->order)); });
}

FigureView* ScheduleTab::showExhibit(const Exhibit& exhibit)
{
    const auto textOf = [&](std::string_view flag) {
        const std::optional<JsonNode> value = flagIn(exhibit.flags, flag);
        return value ? toQt(value->text()) : QString();
    };
    m_passTimes->setText(textOf("--pass-times"));
    m_sendTime->setText(textOf("--send-time"));
    m_times->button(m_passTimes->text().isEmpty() ? modelTimesId : unitTimesId)->setChecked(true);
    refresh();
    return m_view;
}

void ScheduleTab::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void ScheduleTab::chooseSchedule(int index)
{
    if (index == ownOrderIndex)
        return;
    Scenario scenario = m_document.scenario();
    scenario.strategy.passOrder.clear();
    m_document.edit(withKnob(std::move(scenario), settingOf(SettingId::Schedule).key, index),
                    tr("Change the schedule"));
}

void ScheduleTab::reorder(const PassOrder& order, const QString& description)
{
    Scenario scenario = m_document.scenario();
    if (serves(scenario))
        return refresh();
    scenario.strategy = withOrder(scenario.strategy, order);
    m_document.edit(std::move(scenario), description);
}

Flags ScheduleTab::statedTimes() const
{
    const auto textOf = [](const QLineEdit& field) {
        return (field.text().trimmed().isEmpty() ? field.placeholderText() : field.text()).toStdString();
    };
    return {{"--pass-times", textOf(*m_passTimes)}, {"--send-time", textOf(*m_sendTime)}};
}

ScheduleChart ScheduleTab::chartOfPlan() const
{
    // An order that cannot run has no times of the model's, and is still drawn so that it can be mended.
    if (const std::shared_ptr<const Evaluation>& evaluation = m_evaluator.evaluation();
        m_times->checkedId() == modelTimesId && evaluation)
        return scheduleChartOf(evaluation->result);
    return scheduleChartOf(m_document.scenario(), passTimesOf(statedTimes()).value_or(PassTimes()));
}

void ScheduleTab::refresh()
{
    if (!isVisible())
        return;
    const Strategy& strategy = m_document.scenario().strategy;
    m_schedule->removeItem(ownOrderIndex);
    if (!strategy.passOrder.empty())
        m_schedule->addItem(tr("Own order"));
    m_schedule->setCurrentIndex(strategy.passOrder.empty() ? static_cast<int>(strategy.schedule) : ownOrderIndex);
    // A lesson offers its own controls.
    for (QWidget* control : std::initializer_list<QWidget*>{m_schedule, m_open, m_save})
        control->setVisible(!m_document.isInLesson());
    // A server has no schedule to choose.
    for (QWidget* control : std::initializer_list<QWidget*>{m_schedule, m_open})
        control->setEnabled(!serves(m_document.scenario()));
    const bool isStated = m_times->checkedId() == unitTimesId;
    m_stated->setVisible(isStated);
    m_view->showsScenario(isStated ? statedTimes() : Flags());
    try {
        m_view->figure().setCharts({chartOfPlan()});
    } catch (const InputError& error) {
        m_view->figure().setCharts({});
        m_view->figure().setPlaceholder(toQt(error.what()));
    }
    const ScheduleChart* chart = m_view->figure().chart();
    m_save->setEnabled(chart != nullptr && !chart->fault);
    m_view->update();
}

} // namespace shardscope
