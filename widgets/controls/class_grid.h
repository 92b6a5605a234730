#pragma once

#include "core/scenario/scenario.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace shardscope {

/// A row for each of the model's layer classes, with its method inside a node and across nodes.
class ClassGrid final : public QWidget {
    Q_OBJECT

public:
    explicit ClassGrid(QWidget* parent = nullptr);

    void showScenario(const Scenario& scenario);

Q_SIGNALS:
    void chosen(shardscope::LayerClass layers, const shardscope::ClassStrategy& strategy);

private:
    struct Row {
        QLabel* label = nullptr;
        QComboBox* inside = nullptr;
        QComboBox* across = nullptr;
        int insideDevices = 0;
    };

    QComboBox* makeBox(LayerClass layers, const char* level, const QString& name);
    void choose(LayerClass layers);

    EnumArray<LayerClass, Row> m_rows;
};

} // namespace shardscope
