#pragma once

#include <QWidget>

#include <functional>
#include <set>
#include <vector>

class QAbstractButton;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace shardscope {

/// Sections of rows, each folded under a heading with a summary, and a field that finds a row by typed words.
class FoldingForm final : public QWidget {
    Q_OBJECT

public:
    explicit FoldingForm(QWidget* parent = nullptr);

    /// `addRows` is called when the section is first unfolded or searched.
    void addSection(const QString& key, const QString& title, std::function<void(QFormLayout&)> addRows);
    /// A section or a row that does not exist for the scenario is never shown.
    void describeSection(const QString& key, const QString& summary, bool exists);
    void setExists(QWidget* field, bool exists);
    /// Shows the rows as they should now be.
    void refresh();
    void focusFinder();
    /// Unfolds every section that exists and hides the finder, or takes that back.
    void setSpreadOut(bool isSpreadOut);

Q_SIGNALS:
    /// The owner is to give them their values.
    void rowsAdded();
    void searched();

private:
    struct Section {
        QAbstractButton* heading = nullptr;
        QLabel* title = nullptr;
        QLabel* summary = nullptr;
        std::function<void(QFormLayout&)> addRows;
        QFormLayout* rows = nullptr; ///< null until they are added
        bool exists = true;
    };

    void unfold();
    /// Says whether the section has anything to list.
    bool showRows(const Section& section, const QStringList& words) const;
    void focusFirstFound();

    QLineEdit* m_finder;
    QLabel* m_nothingFound;
    std::vector<Section> m_sections;
    std::set<const QWidget*> m_absent;
    bool m_isSpreadOut = false;
};

} // namespace shardscope
