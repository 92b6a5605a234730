#pragma once

#include "core/analysis/run_table.h"

#include <QWidget>

class QComboBox;

namespace shardscope {

class RunExplorer;

/// The runs of an opened file, or the Overview's strategies as a table.
class ResultsTab final : public QWidget {
    Q_OBJECT

public:
    explicit ResultsTab(QWidget* parent = nullptr);

    RunExplorer& explorer() { return *m_explorer; }

    void setGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder);
    void setCurrent(const std::optional<Run>& run);

    /// Shows it. A file that is opened again replaces its older self.
    void addFile(const QString& path, RunTable table);

private:
    struct Source {
        QString path;
        std::shared_ptr<const RunTable> table;
        QString placeholder;
    };

    bool showsGrid() const;
    void showSource();
    void showCurrent();

    std::vector<Source> m_sources{1}; ///< the grid comes first
    std::optional<Run> m_current;
    QComboBox* m_sourceBox;
    RunExplorer* m_explorer;
};

} // namespace shardscope
