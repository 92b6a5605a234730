#pragma once

#include "core/base/input_error.h"
#include "core/scenario/fields.h"

#include <QDialog>

class QFormLayout;
class QLabel;
class QTabWidget;

namespace shardscope {

class FieldEditor;
class GroupList;

enum class ScenarioPart : std::uint8_t { Model, Cluster, Stack };

constexpr auto namesOf(ScenarioPart)
{
    return std::to_array<EnumName>({{"model", "Model"}, {"cluster", "Cluster"}, {"stack", "Stack"}});
}

/// Edits every figure of one part of a scenario, on a copy, and says what the edit does to the step.
class PartDialog final : public QDialog {
    Q_OBJECT

public:
    PartDialog(const Scenario& scenario, ScenarioPart part, QWidget* parent);

    /// A changed part that still has its old name is marked as edited. The strategy follows a changed cluster.
    Scenario scenario(Warnings& notes) const;

private:
    QFormLayout& addPage(const QString& title, const Fields& fields);
    void addRows(QFormLayout& form, const Fields& fields);
    void addBlocks(QFormLayout& form, std::vector<Block>& blocks);
    void addModelPages();
    void addLayerPage(std::size_t group);
    void copyToEqualLayers();
    void resetEditor();
    void showGroup(int index);
    /// Returns the first tier's.
    QFormLayout& addTierPages(int groupIndex);
    void addDevicePresets(QFormLayout& form, Device& device);
    void showSummary();

    Scenario m_original;
    Scenario m_draft;
    FieldEditor* m_editor = nullptr;
    GroupList* m_groups = nullptr;
    QTabWidget* m_pages;
    QLabel* m_summary;
};

} // namespace shardscope
