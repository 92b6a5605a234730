#include "widgets/controls/folding_form.h"

#include "widgets/controls/controls.h"
#include "widgets/controls/panes.h"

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

} // namespace

FoldingForm::FoldingForm(QFormLayout* form) : QObject(form), m_form(form) {}

void FoldingForm::addFinder()
{
    m_finder = lineEdit(QStringLiteral("findSetting"), tr("Find a setting"),
                        tr("Shows the settings that mention these words (Ctrl+K). Enter goes to the first."),
                        tr("Find a setting"));

    m_form->addRow(m_finder);
    m_nothingFound = plainLabel(tr("No such setting in this mode"), "muted");
    m_form->addRow(m_nothingFound);
    connect(m_finder, &QLineEdit::textChanged, this, &FoldingForm::refresh);
    connect(m_finder, &QLineEdit::returnPressed, this, &FoldingForm::focusFirstFound);
}

void FoldingForm::beginSection(const QString& key, const QString& title)
{
    Section section{.headingRow = m_form->rowCount(),
                    .title = plainLabel(title, "strong"),
                    .summary = named(key + QStringLiteral("Summary"), elidedLabel("muted"))};
    section.summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    section.heading = described(new LayoutButton("tile", hbox({section.title, {section.summary, 1}}, 8), {2, 2, 2, 2}),
                                key, title, tr("Fold or unfold these settings"));
    section.heading->setCheckable(true);
    connect(section.heading, &QAbstractButton::toggled, this, &FoldingForm::refresh);
    m_form->addRow(section.heading);
    m_sections.push_back(section);
}

void FoldingForm::setSummary(const QString& key, const QString& summary)
{
    for (const Section& section : m_sections) {
        if (section.heading->objectName() == key) {
            section.summary->setText(summary);
            section.heading->setAccessibleDescription(summary);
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

void FoldingForm::refresh()
{
    // Not before it is needed, since looking its icon up is a fair part of the start.
    if (!m_finder->text().isEmpty())
        m_finder->setClearButtonEnabled(true);
    const QStringList words = m_finder->text().split(' ', Qt::SkipEmptyParts);
    for (int row = 0; row < m_sections.front().headingRow; ++row) {
        if (fieldAt(row) != m_nothingFound)
            showRow(row, !m_absent.contains(fieldAt(row)));
    }
    bool hasAny = false;
    for (auto section = m_sections.begin(); section != m_sections.end(); ++section) {
        const int end = section + 1 == m_sections.end() ? m_form->rowCount() : section[1].headingRow;
        const QString title = section->heading->accessibleName();
        const bool isOpen = section->heading->isChecked() || !words.isEmpty();
        bool hasRows = false;
        for (int row = section->headingRow + 1; row < end; ++row) {
            const bool isListed = !m_absent.contains(fieldAt(row)) && mentionsAll(*fieldAt(row), title, words);
            showRow(row, isListed && isOpen);
            hasRows = hasRows || isListed;
        }
        section->title->setText((isOpen ? QStringLiteral("▾ ") : QStringLiteral("▸ ")) + title);
        showRow(section->headingRow, hasRows);
        hasAny = hasAny || hasRows;
    }
    showRow(m_sections.front().headingRow - 1, !hasAny);
}

QWidget* FoldingForm::fieldAt(int row) const
{
    return m_form->itemAt(row, QFormLayout::FieldRole)->widget();
}

void FoldingForm::showRow(int row, bool isShown)
{
    // Only on a change, since it lays the whole form out again.
    if (m_form->isRowVisible(row) != isShown)
        m_form->setRowVisible(row, isShown);
}

void FoldingForm::focusFirstFound()
{
    for (int row = m_sections.front().headingRow; row < m_form->rowCount(); ++row) {
        if (m_form->isRowVisible(row) && fieldAt(row)->isEnabled() &&
            qobject_cast<LayoutButton*>(fieldAt(row)) == nullptr) {
            fieldAt(row)->setFocus();
            return;
        }
    }
}

} // namespace shardscope
