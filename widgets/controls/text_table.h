#pragma once

#include <QTableWidget>

#include <string>
#include <vector>

namespace shardscope {

/// A few rows of finished text, which are chosen whole.
class TextTable final : public QTableWidget {
    Q_OBJECT

public:
    explicit TextTable(QWidget* parent = nullptr);

    /// The first is the heading.
    void showRows(const std::vector<std::vector<std::string>>& rows);
};

} // namespace shardscope
