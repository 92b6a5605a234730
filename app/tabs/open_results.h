#pragma once

#include "core/runs/run_table.h"

#include <QWidget>

class QComboBox;
class QPushButton;

namespace shardscope {

/// The files of results that are open in one tab, as one table, and the choice of which to show.
class OpenResults final : public QWidget {
    Q_OBJECT

public:
    explicit OpenResults(QWidget* parent = nullptr);

    /// Shows them with the others. A file that is opened again replaces its older self.
    void add(std::shared_ptr<RunTable> table);

    /// Null before the first, and after the last is closed.
    std::shared_ptr<const RunTable> table() const { return m_files.empty() ? nullptr : m_table; }
    const std::vector<RunSource>& allFiles() const { return m_files; }

    /// Of the one file that is chosen, if one of several is.
    std::optional<std::string> path() const;

    /// Those that are on show.
    std::vector<RunSource> files() const;

Q_SIGNALS:
    void changed();
    void joinRequested();

private:
    void change(const std::function<void(RunTable&)>& edit);
    void setTable(std::shared_ptr<const RunTable> table);
    void fillMenu();

    std::shared_ptr<const RunTable> m_table;
    std::vector<RunSource> m_files;
    QComboBox* m_choice;
    QPushButton* m_button;
};

} // namespace shardscope
