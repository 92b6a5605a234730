#pragma once

#include "core/formats/tables/column_map.h"

#include <QDialog>

class QComboBox;
class QDialogButtonBox;
class QLabel;

namespace shardscope {

/// Asks which of a table's columns are which of ours. It shows the first rows, and starts from a guess.
class ColumnDialog final : public QDialog {
    Q_OBJECT

public:
    ColumnDialog(const QString& file, TableGlimpse glimpse, QWidget* parent);

    ColumnMap columns() const;

private:
    struct Choice {
        const MappableColumn* ours;
        QComboBox* header;
        QComboBox* unit;
    };

    QWidget* makePreview() const;
    void check();

    TableGlimpse m_glimpse;
    std::vector<Choice> m_choices;
    QLabel* m_status;
    QDialogButtonBox* m_buttons;
};

} // namespace shardscope
