#pragma once

#include "core/explore/advice.h"

#include <QWidget>

class QAbstractButton;
class QLabel;

namespace shardscope {

/// The best single changes, a button for each.
class AdviceBar final : public QWidget {
    Q_OBJECT

public:
    explicit AdviceBar(QWidget* parent = nullptr);

    void setAdvice(const Advice& advice);
    /// What is on show stays, so that nothing flickers, but can no longer be chosen.
    void expire();
    void clear();

Q_SIGNALS:
    void chosen(const shardscope::Suggestion& suggestion);

private:
    struct Offer {
        QAbstractButton* button;
        QLabel* change;
        QLabel* effect;
    };

    void showOffers(const QString& lead);

    std::vector<Suggestion> m_advice;
    QLabel* m_lead;
    std::vector<Offer> m_offers;
};

} // namespace shardscope
