#include "app/panels/plan_summary.h"

#include "app/document/document.h"
#include "app/document/evaluator.h"
#include "core/diagnose/difference.h"
#include "core/explore/budget_flags.h"
#include "core/lessons/teaching.h"
#include "core/plan/validity.h"
#include "core/settings/degree_editing.h"
#include "core/step/verdict.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/advice_bar.h"
#include "widgets/controls/headline.h"
#include "widgets/controls/message_bar.h"
#include "widgets/theme/qt_text.h"

#include <QBoxLayout>
#include <QLabel>

namespace shardscope {

PlanSummary::PlanSummary(Document& document, const Evaluator& evaluator, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_evaluator(evaluator),
      m_headline(new Headline),
      m_baseline(document, *m_headline),
      m_verdict(named("verdict", new MessageBar)),
      m_advice(new AdviceBar),
      m_unchecked(named("unchecked", elidedLabel("cautionLine"))),
      // The caution is beside the advice and not under it, so that nothing moves as a click loads a strategy.
      m_adviceRow(arrange(new QWidget, hbox({m_advice, {m_unchecked, 1}})))
{
    setObjectName(QStringLiteral("planSummary"));
    setAccessibleName(tr("The plan's figures"));
    m_unchecked->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_unchecked->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    arrange(this, vbox({m_headline, m_verdict, m_adviceRow}, 4));

    connect(m_headline, &Headline::chosen, this, &PlanSummary::metricChosen);
    connect(m_headline, &Headline::budgetChosen, this, &PlanSummary::budgetChosen);
    connect(&document, &Document::attachmentsChanged, this, &PlanSummary::showBudget);
    connect(m_advice, &AdviceBar::chosen, this,
            [this](const Suggestion& suggestion) { m_document.edit(suggestion.scenario, toQt(suggestion.change)); });
    connect(&document, &Document::scenarioChanged, m_advice, &AdviceBar::expire);
    connect(&evaluator, &Evaluator::advised, m_advice, &AdviceBar::setAdvice);
    connect(&evaluator, &Evaluator::adviceDropped, m_advice, &AdviceBar::clear);
    connect(&document, &Document::logChanged, this, [this, &evaluator] {
        if (evaluator.evaluation())
            showVerdict(*evaluator.evaluation());
    });
    follow(evaluator, &Evaluator::evaluationChanged, this, [this, &evaluator] {
        if (evaluator.evaluation())
            showEvaluation(*evaluator.evaluation());
        else
            showRefusal(evaluator.refusal());
    });
}

void PlanSummary::fitToType()
{
    m_verdict->keepRoomForTwoLines();
}

void PlanSummary::showFor(const LessonScene* scene)
{
    m_baseline.setSceneBefore(scene != nullptr ? scene->before : std::nullopt);
    // On a grid of stated times, the model's own would only confuse.
    m_headline->setHidden(scene != nullptr && scene->exhibit.flags.contains("--pass-times"));
    m_adviceRow->setHidden(scene != nullptr);
    m_verdict->setHidden(scene != nullptr && m_evaluator.evaluation() != nullptr);
}

void PlanSummary::showEvaluation(const Evaluation& evaluation)
{
    m_unchecked->setText(toQt(describeUnchecked(evaluation.result.scenario)));
    m_headline->setEvaluation(evaluation);
    showVerdict(evaluation);
    showBudget();
}

void PlanSummary::showVerdict(const Evaluation& evaluation)
{
    const Result& result = evaluation.result;
    const RunConfig* log = result.scenario == m_document.scenario() ? m_document.log() : nullptr;
    const std::optional<StepDifference> difference =
        log != nullptr ? std::optional(differenceOf(result, *log)) : std::nullopt;
    QString verdict = toQt(difference ? verdictOn(*difference) : verdictOn(result, evaluation.bars));
    for (const std::string& caution : cautions(result.scenario))
        verdict += tr(" Note: %1.").arg(toQt(caution));

    m_headline->showMeasured(difference);
    m_verdict->showMessage(result.fits() || difference ? MessageBar::Tone::Plain : MessageBar::Tone::Danger, verdict);
    m_verdict->setHidden(m_adviceRow->isHidden());
}

void PlanSummary::showBudget()
{
    try {
        m_headline->showBudget(budgetOf(m_document.attachments().budget, m_document.scenario()));
    } catch (const InputError& error) {
        m_headline->showBudget({});
        m_unchecked->setText(tr("The budget is not used: %1").arg(toQt(error.what())));
    }
}

void PlanSummary::showRefusal(const QString& reason)
{
    const Scenario& scenario = m_document.scenario();
    MessageBar::Offer offer;
    if (const std::optional<Scenario> valid = nearestValid(scenario); valid && *valid != scenario) {
        offer = {tr("Use %1").arg(toQt(describeChoice(*valid, scenario))),
                 [this, adjusted = *valid] { m_document.edit(adjusted, tr("Use the nearest valid strategy")); }};
    }
    m_headline->clear();
    m_headline->showMeasured({});
    m_unchecked->clear();
    m_verdict->showMessage(MessageBar::Tone::Danger, reason, offer);
    m_verdict->setHidden(m_headline->isHidden());
}

} // namespace shardscope
