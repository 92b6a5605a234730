#pragma once

#include "core/scenario/domain.h"

#include <QPushButton>

namespace shardscope {

/// A button that shows a set, with a menu in which its members are ticked.
class SetBox : public QPushButton {
    Q_OBJECT

public:
    explicit SetBox(const Domain& domain, QWidget* parent = nullptr);

    /// It has a bit for each member.
    void setValue(double value);

Q_SIGNALS:
    void chosen(double value);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void showValue();

    Domain m_domain;
    unsigned m_bits = 0;
};

} // namespace shardscope
