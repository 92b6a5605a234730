#include "widgets/controls/folding_form.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"

#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

namespace shardscope {

namespace {

bool mentionsAll(const QWidget& field, const QString& title, const QStringList& words)
{
    const QString text =
        QStringList{title, field.objectName(), field.accessibleName(), field.accessibleDescription()}.join(' ');
    return std::ranges::all_of(words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

QWidget* fieldAt(const QFormLayout& form, int row)
{
    return form.itemAt(row, QFormLayout::FieldRole)->widget();
}

} // namespace

FoldingForm::FoldingForm(QWidget* parent)
    : QWidget(parent),
      m_finder(lineEdit(QStringLiteral("findSetting"), tr("Find a setting"),
                        tr("Shows the settings that mention these words (Ctrl+K). Enter goes to the first."),
                        tr("Find a setting"))),
      m_nothingFound(plainLabel(tr("No such setting in this mode"), "muted"))
{
    arrange(this, vbox({m_finder, m_nothingFound}, 3));
    connect(m_finder, &QLineEdit::textChanged, this, [this] {
        // Not before it is needed, since looking its icon up is a fair part of the start.
        m_finder->setClearButtonEnabled(true);
        unfold();
        Q_EMIT searched();
    });
    connect(m_finder, &QLineEdit::returnPressed, this, &FoldingForm::focusFirstFound);
}

void FoldingForm::addSection(const QString& key, const QString& title, std::function<void(QFormLayout&)> addRows)
{
    Section section{.title = plainLabel(title, "strong"),
                    .summary = named(key + QStringLiteral("Summary"), elidedLabel("muted")),
                    .addRows = std::move(addRows)};
    section.summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    section.heading = described(new LayoutButton("tile", hbox({section.title, {section.summary, 1}}, 8), {2, 2, 2, 2}),
                                key, title, tr("Fold or unfold these settings"));
    section.heading->setCheckable(true);
    connect(section.heading, &QAbstractButton::toggled, this, &FoldingForm::unfold);
    layout()->addWidget(section.heading);
    m_sections.push_back(std::move(section));
}

void FoldingForm::describeSection(const QString& key, const QString& summary, bool exists)
{
    for (Section& section : m_sections) {
        if (section.heading->objectName() == key) {
            section.summary->setText(summary);
            section.heading->setAccessibleDescription(summary);
            section.exists = exists;
        }
    }
}

void FoldingForm::setExists(QWidget* field, bool exists)
{
    if (exists)
        m_absent.erase(field);
    else
        m_absent.insert(field);
}

void FoldingForm::focusFinder()
{
    m_finder->setFocus(Qt::ShortcutFocusReason);
}

void FoldingForm::setSpreadOut(bool isSpreadOut)
{
    m_isSpreadOut = isSpreadOut;
    if (isSpreadOut)
        m_finder->clear();
    m_finder->setVisible(!isSpreadOut);
    unfold();
}

void FoldingForm::unfold()
{
    auto* column = qobject_cast<QBoxLayout*>(layout());
    for (Section& section : m_sections) {
        const bool isWanted =
            section.heading->isChecked() || !m_finder->text().isEmpty() || (m_isSpreadOut && section.exists);
        if (section.rows != nullptr || !isWanted)
            continue;
        section.rows = new QFormLayout;
        section.rows->setVerticalSpacing(4);
        QWidget* body = arrange(new QWidget, section.rows, {0, 0, 0, 4});
        section.addRows(*section.rows);
        column->insertWidget(column->indexOf(section.heading) + 1, body);
        chainTabOrder(*section.heading, *body);
        Q_EMIT rowsAdded();
    }
    refresh();
}

bool FoldingForm::showRows(const Section& section, const QStringList& words) const
{
    if (section.rows == nullptr)
        return section.exists;
    bool hasRows = false;
    for (int row = 0; row < section.rows->rowCount(); ++row) {
        const QWidget* field = fieldAt(*section.rows, row);
        const bool isListed = section.exists && !m_absent.contains(field) &&
                              mentionsAll(*field, section.heading->accessibleName(), words);
        // Only on a change, since it lays the whole form out again.
        if (section.rows->isRowVisible(row) != isListed)
            section.rows->setRowVisible(row, isListed);
        hasRows = hasRows || isListed;
    }
    return hasRows;
}

void FoldingForm::refresh()
{
    const QStringList words = m_finder->text().split(' ', Qt::SkipEmptyParts);
    bool hasAny = false;
    for (const Section& section : m_sections) {
        const bool isOpen = section.heading->isChecked() || !words.isEmpty() || m_isSpreadOut;
        const bool hasRows = showRows(section, words);
        section.title->setText((isOpen ? QStringLiteral("▾ ") : QStringLiteral("▸ ")) +
                               section.heading->accessibleName());
        section.heading->setVisible(hasRows);
        if (section.rows != nullptr)
            section.rows->parentWidget()->setVisible(hasRows && isOpen);
        hasAny = hasAny || hasRows;
    }
    m_nothingFound->setVisible(!hasAny && !m_isSpreadOut);
}

void FoldingForm::focusFirstFound()
{
    for (const Section& section : m_sections) {
        for (int row = 0; section.rows != nullptr && row < section.rows->rowCount(); ++row) {
            if (QWidget* field = fieldAt(*section.rows, row); field->isVisible() && field->isEnabled()) {
                field->setFocus();
                return;
            }
        }
    }
}

} // namespace shardscope
