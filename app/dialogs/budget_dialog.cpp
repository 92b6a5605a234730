#include "app/dialogs/budget_dialog.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QDialogButtonBox>
#include <QFormLayout>

namespace shardscope {

BudgetDialog::BudgetDialog(const Flags& flags, Scenario scenario, QWidget* parent)
    : QDialog(parent), m_given(flags), m_scenario(std::move(scenario)), m_summary(paragraph("budgetSummary", "", 3))
{
    setWindowTitle(tr("Budget"));
    auto* form = new QFormLayout;
    for (const BudgetFlag& one : budgetFlags()) {
        QLineEdit* edit = lineEdit(toQt(one.flag.substr(2)), toQt(one.label), toQt(one.help),
                                   toQt(one.usual.empty() ? one.hint : one.usual));
        form->addRow(toQt(one.label), m_fields.add(one.flag, edit));
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_accept = buttons->button(QDialogButtonBox::Ok);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    setLayout(vbox({form, m_summary, buttons}));
    m_fields.show(flags);
    for (const QLineEdit* edit : findChildren<QLineEdit*>())
        connect(edit, &QLineEdit::textChanged, this, &BudgetDialog::check);
    setMinimumWidth(90 * fontMetrics().averageCharWidth());
    check();
}

Flags BudgetDialog::flags() const
{
    return m_fields.read(m_given);
}

void BudgetDialog::check()
{
    bool isValid = true;
    try {
        const Budget budget = budgetOf(flags(), m_scenario);
        m_summary->setText(budget.tokens == 0
                               ? tr("Days and cost need the tokens. Failures are counted for each 1,000 GPU-days.")
                               : toQt(describeGoodput(budget.failures, deviceCount(m_scenario.cluster))));
    } catch (const InputError& error) {
        m_summary->setText(toQt(error.what()));
        isValid = false;
    }
    setRole(*m_summary, isValid ? "" : "problem");
    m_accept->setEnabled(isValid);
}

} // namespace shardscope
