#include "widgets/controls/short_list_view.h"

#include "core/step/verdict.h"
#include "core/trainers/trainer_rules.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QMenu>

namespace shardscope {
namespace {

QFrame* cardOf(QBoxLayout* lines)
{
    auto* frame = new QFrame;
    frame->setProperty("role", "card");
    arrange(frame, lines, {8, 4, 6, 4});
    return frame;
}

QLabel* boldParagraph(const QString& key, const QString& text = {})
{
    QLabel* label = paragraph(key);
    QFont bold = label->font();
    bold.setBold(true);
    label->setFont(bold);
    label->setText(text);
    return label;
}

QToolButton* menuButton(const QString& key, const QString& text, const QString& help)
{
    auto* button = makeButton<QToolButton>(key, text, help);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    return button;
}

} // namespace

ShortListView::ShortListView(QWidget* parent)
    : QScrollArea(parent),
      m_whyNot(paragraph("whyNot")),
      m_whyNotCard(cardOf(vbox({boldParagraph("whyNotTitle", tr("Why not the open one?")), m_whyNot}, 0)))
{
    setObjectName(QStringLiteral("shortList"));
    setAccessibleName(tr("Short list"));
    setWidgetResizable(true);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(240);
    QBoxLayout* column = vbox({}, 4);
    for (std::size_t index = 0; index < mostListedPlans; ++index)
        column->addWidget(m_cards.emplace_back(makeCard(index)).frame);
    column->insertWidget(1, m_whyNotCard);
    column->addStretch();
    auto* content = new QWidget;
    arrange(content, column);
    setWidget(content);
    showPlans({}, {});
    showWhyNot({});
}

ShortListView::Card ShortListView::makeCard(std::size_t index)
{
    const auto key = [index](const char* name) { return name + QString::number(index); };
    Card card{nullptr,
              boldParagraph(key("planTitle")),
              paragraph(key("planFigures")),
              paragraph(key("planTrade")),
              elidedLabel("muted"),
              elidedLabel("muted"),
              menuButton(key("planTwins"), tr("Twins"), tr("Plans with the same degrees and nearly the same speed")),
              menuButton(key("planLaunch"), tr("Launch"), tr("Copy the settings that run this plan for real"))};
    // Copies, since loading a plan may replace the list.
    auto* load = onClick(makeButton<QToolButton>(key("planLoad"), tr("Load"), tr("Make this the open plan")), this,
                         [this, index] { Q_EMIT runChosen(Run(m_plans[index].run)); });
    auto* pin = onClick(makeButton<QToolButton>(key("planPin"), tr("Pin"), tr("Keep this plan for the Compare tab")),
                        this, [this, index] { Q_EMIT pinRequested(Scenario(m_plans[index].scenario)); });
    card.frame = cardOf(vbox({card.title, card.figures, card.trade, card.unchecked,
                              hbox({{card.starters, 1}, card.twins, load, pin, card.launch}, 3)},
                             0));
    return card;
}

void ShortListView::showPlans(std::vector<ListedPlan> plans, const Budget& budget)
{
    m_plans = std::move(plans);
    for (std::size_t index = 0; index < m_cards.size(); ++index) {
        m_cards[index].frame->setVisible(index < m_plans.size());
        if (index < m_plans.size())
            fill(m_cards[index], m_plans[index], budget);
    }
}

void ShortListView::fill(const Card& card, const ListedPlan& plan, const Budget& budget)
{
    const std::ptrdiff_t place = &plan - m_plans.data();
    card.title->setText(toQt(titleOf(plan, static_cast<std::size_t>(place))));
    card.figures->setText(toQt(describeFigures(plan.run, budget)));
    card.trade->setText(toQt(plan.trade));
    const QString unchecked = toQt(describeUnchecked(plan.scenario));
    card.unchecked->setText(unchecked);
    card.unchecked->setVisible(!unchecked.isEmpty());
    card.twins->setVisible(!plan.twins.empty());
    card.twins->setText(plan.twins.size() == 1 ? tr("1 twin") : tr("%1 twins").arg(plan.twins.size()));
    card.twins->menu()->clear();
    for (const Run& twin : plan.twins)
        card.twins->menu()->addAction(toQt(describeInFull(twin)).replace('&', "&&"), this,
                                      [this, twin] { Q_EMIT runChosen(Run(twin)); });

    const TrainerSet trainers = plan.run.trainers();
    card.starters->setText(trainers.empty() ? QString() : toQt(describeStarters(trainers)));
    card.launch->setVisible(!trainers.empty());
    card.launch->menu()->clear();
    for (const Trainer trainer : allOf<Trainer>()) {
        if (trainers.contains(trainer))
            card.launch->menu()->addAction(
                tr("For %1").arg(toQt(labelOf(trainer))), this,
                [this, trainer, scenario = plan.scenario] { Q_EMIT launchRequested(scenario, trainer); });
    }
}

void ShortListView::showWhyNot(const QString& text)
{
    m_whyNot->setText(text);
    m_whyNotCard->setVisible(!text.isEmpty());
}

} // namespace shardscope
