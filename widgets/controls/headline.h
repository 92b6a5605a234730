#pragma once

#include "core/step/evaluation.h"

#include <QFrame>

class QAbstractButton;
class QLabel;

namespace shardscope {

/// The figures that sum up a strategy. Each is a button.
class Headline final : public QFrame {
    Q_OBJECT

public:
    struct Baseline {
        QString name;
        Readings readings;
    };

    explicit Headline(QWidget* parent = nullptr);

    void setEvaluation(const Evaluation& evaluation);
    void clear();
    /// Under each figure is then its change from that.
    void setBaseline(std::optional<Baseline> baseline);

Q_SIGNALS:
    void chosen(shardscope::Metric metric);

private:
    struct Tile {
        QAbstractButton* button;
        QLabel* caption;
        QLabel* value;
        QLabel* change;
    };

    void addTile(Metric metric, const char* name, const QString& help);
    void showChanges();

    EnumArray<Metric, Tile> m_tiles;
    std::optional<Readings> m_readings;
    std::optional<Baseline> m_baseline;
};

} // namespace shardscope
