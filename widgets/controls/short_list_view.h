#pragma once

#include "core/explore/short_list.h"

#include <QScrollArea>

class QLabel;
class QToolButton;

namespace shardscope {

/// The few plans that a search comes to, each on a card, and what speaks against the open one.
class ShortListView final : public QScrollArea {
    Q_OBJECT

public:
    explicit ShortListView(QWidget* parent = nullptr);

    void showPlans(std::vector<ListedPlan> plans, const Budget& budget);
    /// Empty hides it.
    void showWhyNot(const QString& text);

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);
    void pinRequested(const shardscope::Scenario& scenario);
    void launchRequested(const shardscope::Scenario& scenario, shardscope::Trainer trainer);

private:
    /// They are reused, so that the focus survives a search's updates.
    struct Card {
        QWidget* frame;
        QLabel* title;
        QLabel* figures;
        QLabel* trade;
        QLabel* unchecked;
        QLabel* starters;
        QToolButton* twins;
        QToolButton* launch;
    };

    Card makeCard(std::size_t index);
    void fill(const Card& card, const ListedPlan& plan, const Budget& budget);

    std::vector<ListedPlan> m_plans;
    std::vector<Card> m_cards;
    QLabel* m_whyNot;
    QWidget* m_whyNotCard;
};

} // namespace shardscope
