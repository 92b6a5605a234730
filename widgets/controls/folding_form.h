#pragma once

#include <QObject>

#include <set>
#include <vector>

class QAbstractButton;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace shardscope {

/// Folds the rows of a form into sections, each under a heading with a summary, and finds a row by typed words.
class FoldingForm final : public QObject {
    Q_OBJECT

public:
    explicit FoldingForm(QFormLayout* form);

    /// Adds the field to type into. It searches the rows of the sections.
    void addFinder();

    /// Adds a heading, folded, for the rows that are added up to the next one.
    void beginSection(const QString& key, const QString& title);

    void setSummary(const QString& key, const QString& summary);

    /// A row that does not exist for the scenario is never shown, nor is a section without rows.
    void setExists(QWidget* field, bool exists);

    /// Shows the rows as they should now be.
    void refresh();

private:
    struct Section {
        int headingRow = 0;
        QAbstractButton* heading = nullptr;
        QLabel* title = nullptr;
        QLabel* summary = nullptr;
    };

    QWidget* fieldAt(int row) const;
    void showRow(int row, bool isShown);
    void focusFirstFound();

    QFormLayout* m_form;
    QLineEdit* m_finder = nullptr;
    QLabel* m_nothingFound = nullptr;
    std::vector<Section> m_sections;
    std::set<const QWidget*> m_absent;
};

} // namespace shardscope
