#include "widgets/controls/advice_bar.h"

#include "core/trainers/trainer_rules.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

constexpr std::size_t offers = 3;

} // namespace

AdviceBar::AdviceBar(QWidget* parent) : QWidget(parent), m_lead(elidedLabel("muted"))
{
    setObjectName(QStringLiteral("advice"));
    arrange(this, hbox({m_lead}), {12, 0, 0, 0});
    for (std::size_t index = 0; index < offers; ++index) {
        Offer& offer = m_offers.emplace_back(Offer{nullptr, elidedLabel(), plainLabel({}, "gain")});
        offer.button = new LayoutButton("offer", hbox({offer.change, offer.effect}, 7), {9, 3, 9, 3});
        layout()->addWidget(named(QStringLiteral("advice%1").arg(index + 1), offer.button));
        // A copy, since taking it replaces the advice.
        connect(offer.button, &QAbstractButton::clicked, this, [this, index] {
            if (index < m_advice.size())
                Q_EMIT chosen(Suggestion(m_advice[index]));
        });
    }

    m_lead->setContentsMargins(0, 3, 0, 3);
    clear();
}

void AdviceBar::setAdvice(const Advice& advice)
{
    m_advice = advice.suggestions;
    showOffers(m_advice.empty() ? tr("%1 Search tries all settings together.").arg(toQt(advice.whyNone)) : tr("Try"));
}

void AdviceBar::expire()
{
    m_advice.clear();
}

void AdviceBar::clear()
{
    m_advice.clear();
    showOffers(QStringLiteral(" "));
}

void AdviceBar::showOffers(const QString& lead)
{
    m_lead->setText(lead);
    for (std::size_t index = 0; index < offers; ++index) {
        const auto& [button, change, effect] = m_offers[index];
        button->setVisible(index < m_advice.size());
        if (index >= m_advice.size())
            continue;
        const Suggestion& suggestion = m_advice[index];
        change->setText(toQt(suggestion.change));
        effect->setText(toQt(suggestion.effect));
        setRole(*effect, suggestion.totals.fits() ? "gain" : "muted");
        button->layout()->invalidate();
        button->updateGeometry();
        explain(*button, change->text() + ' ' + effect->text(),
                tr("%1: a step takes %2, with %3 on the fullest GPU. A percentage is the change in throughput. %4Click "
                   "to use it.")
                    .arg(change->text(), toQt(formatDuration(suggestion.totals.stepTime)),
                         toQt(formatBytes(suggestion.totals.peakMemoryBytes)),
                         suggestion.trainers.empty() ? QString() : toQt(describeStarters(suggestion.trainers) + ". ")));
    }
}

} // namespace shardscope
