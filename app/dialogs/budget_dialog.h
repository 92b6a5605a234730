#pragma once

#include "core/explore/budget_flags.h"
#include "widgets/basics/flag_fields.h"

#include <QDialog>

class QLabel;
class QLineEdit;

namespace shardscope {

/// The tokens, the price and the failures that days and cost go by.
class BudgetDialog final : public QDialog {
    Q_OBJECT

public:
    BudgetDialog(const Flags& flags, Scenario scenario, QWidget* parent = nullptr);

    Flags flags() const;

private:
    /// What they come to, or what is wrong with them.
    void check();

    Flags m_given; ///< some may have no field here
    Scenario m_scenario;
    FlagFields m_fields;
    QLabel* m_summary;
    QPushButton* m_accept = nullptr;
};

} // namespace shardscope
