#include "app/tabs/serving_tab.h"

#include "app/document/document.h"
#include "core/explore/budget_flags.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/text_table.h"
#include "widgets/figures/runs/front_figure.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

constexpr std::string_view poolFlag = "--prefill-gpus";

SearchSpace spaceWith(const Flags& flags)
{
    SearchSpace space;
    if (flags.contains(std::string(poolFlag)))
        space.allowed[SettingId::PrefillGpus] = Allowed::oneOf(0);
    return space;
}

} // namespace

ServingTab::ServingTab(Document& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_pools(makeButton<QCheckBox>("triesPools", tr("Prefill pools"),
                                    tr("Also try giving some of the GPUs only the prompts"))),
      m_loadBest(makeButton("loadBest", tr("Load best"),
                            tr("Open the plan with the most tokens/s per GPU within the limits"))),
      m_loadForRate(
          makeButton("loadForRate", tr("Load fewest"), tr("Open the plan with the fewest GPUs for the request rate"))),
      m_sentence(paragraph("servingAnswer", "", 3)),
      m_table(described(new TextTable, "servingFront", tr("The front"), tr("Double-click a row to load its plan"))),
      m_view(new ResultView(QStringLiteral("search"), tr("Point at a marker for its plan, and click it to load it."))),
      m_figure(m_view->showNew<FrontFigure>())
{
    setObjectName(QStringLiteral("serving"));
    m_view->setObjectName(QStringLiteral("searchedFront"));
    m_pools->setChecked(true);
    QLayout* goal = hbox(
        {plainLabel(tr("First token")),
         {addField(firstTokenFlag, tr("First token"), tr("The longest mean wait for the first token, such as 2 s"),
                   tr("any")),
          1},
         plainLabel(tr("Per token")),
         {addField(perTokenFlag, tr("Per token"), tr("The longest mean time between tokens, such as 50 ms"), tr("any")),
          1},
         plainLabel(tr("Requests/s")),
         {addField(requestRateFlag, tr("Requests a second"), tr("A rate to find the fewest GPUs for"), {}), 1},
         plainLabel(tr("Price")),
         {addField("--price", tr("Price"), tr("The price of a GPU-hour, in any currency"), tr("GPU-hour")), 1}});
    arrange(this, vbox({wrappingRow(goal, 1, hbox({m_pools, m_loadBest, m_loadForRate}), 0),
                        m_sentence,
                        {divide(new QSplitter, "servingPanes", {{m_view, 38}, {m_table, 62}}), 1}},
                       4));

    connect(&document, &Document::scenarioChanged, this, &ServingTab::searchIfChanged);
    connect(&document, &Document::attachmentsChanged, this, &ServingTab::searchIfChanged);
    connect(m_pools, &QCheckBox::toggled, this, &ServingTab::searchIfChanged);
    connect(&m_job, &LatestJob::failed, this, &ServingTab::showProblem);
    connect(&m_job, &LatestJob::cancelled, this, [this] {
        m_asked.reset();
        m_sentence->setText(tr("The search was cancelled. It starts again with the next change."));
    });
    const auto choose = [this](std::size_t row) { Q_EMIT runChosen(Run(m_answer->outcome.table.runs[row])); };
    connect(m_view, &ResultView::runChosen, this, &ServingTab::runChosen);
    connect(m_table, &TextTable::cellActivated, this,
            [this, choose](int index) { choose(m_answer->summary.findings.front[index]); });
    connect(m_loadBest, &QPushButton::clicked, this,
            [this, choose] { choose(m_answer->summary.findings.best.front()); });
    connect(m_loadForRate, &QPushButton::clicked, this,
            [this] { Q_EMIT runChosen(m_answer->forRate.value_or(Run())); });
    display(nullptr);
}

QLineEdit* ServingTab::addField(std::string_view flag, const QString& name, const QString& help,
                                const QString& placeholder)
{
    QLineEdit* edit = lineEdit(QStringLiteral("serving") + toQt(flag.substr(1)), name, help, placeholder);
    edit->setMinimumWidth(8 * fontMetrics().averageCharWidth());
    m_fields.add(flag, edit);
    connect(edit, &QLineEdit::editingFinished, this, &ServingTab::readFields);
    return edit;
}

void ServingTab::setCurrent(const std::optional<Run>& run)
{
    m_figure->setCurrent(run);
    m_view->update();
}

void ServingTab::showEvent(QShowEvent* /*event*/)
{
    searchIfChanged();
}

void ServingTab::readFields()
{
    const Flags flags = m_fields.read(m_document.attachments().budget);
    try {
        servingGoalOf(flags);
        budgetOf(flags, m_document.scenario());
        m_document.setBudget(flags);
        if (!m_job.isRunning())
            display(m_answer);
    } catch (const InputError& error) {
        showProblem(toQt(error.what()));
    }
}

void ServingTab::searchIfChanged()
{
    if (!isVisible() || !serves(m_document.scenario()))
        return;
    m_fields.show(m_document.attachments().budget);
    Question question{withoutWhatVaries(m_document.scenario(), {}), m_fields.read()};
    if (!m_pools->isChecked() && !isMixed(question.scenario.cluster))
        question.flags[std::string(poolFlag)] = "0";
    if (question == std::exchange(m_asked, question))
        return;

    m_view->setOrigin({.kind = "search", .isOfScenario = true, .hasCommand = true, .inputFlags = question.flags});
    display(nullptr);
    m_job.start(tr("Searching the layouts"), [this, question](LatestJob::Control& control) {
        const auto& [scenario, flags] = question;
        return [this, answer = std::make_shared<const ServingAnswer>(
                          servingAnswerOf(scenario, spaceWith(flags), {}, servingGoalOf(flags),
                                          budgetOf(flags, scenario), {{}, control.stop}))] { display(answer); };
    });
}

void ServingTab::display(const std::shared_ptr<const ServingAnswer>& answer)
{
    m_answer = answer;
    const ServingAnswer none;
    const ServingAnswer& shown = answer ? *answer : none;
    setRole(*m_sentence, "");
    m_sentence->setText(answer ? toQt(joined(describe(*answer), " ")) : tr("Searching…"));
    m_loadBest->setEnabled(!shown.summary.findings.best.empty());
    m_loadForRate->setEnabled(shown.forRate.has_value());
    m_table->showRows(servingTableOf(shown.outcome.table, shown.summary.findings.front));
    m_figure->setTable(answer ? std::shared_ptr<const RunTable>(answer, &answer->outcome.table) : nullptr,
                       shown.goal.limits);
    m_figure->setPlaceholder(answer ? tr("No layout fits.") : tr("Searching…"));
    m_view->update();
}

void ServingTab::showProblem(const QString& message)
{
    setRole(*m_sentence, "problem");
    m_sentence->setText(message);
}

} // namespace shardscope
