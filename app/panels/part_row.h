#pragma once

#include "core/open/input.h"
#include "core/presets/scenario_file.h"
#include "widgets/controls/part_dialog.h"

#include <QWidget>

class QComboBox;

namespace shardscope {

/// The scenario's model, cluster or stack: its name among the presets, and a button to edit it.
class PartRow final : public QWidget {
    Q_OBJECT

public:
    PartRow(ScenarioPart part, OwnFormat format, const QString& help, QWidget* parent = nullptr);

    /// A name that is no preset is listed first for as long as it is in use.
    void showName(const std::string& name);

Q_SIGNALS:
    void presetChosen(const QString& name);
    void editRequested();

protected:
    bool eventFilter(QObject* field, QEvent* event) override;

private:
    /// Typing narrows the list to the names that have the text in them. Text that is no name is dropped.
    void makeFiltering();

    QComboBox* m_names;
};

} // namespace shardscope
