#pragma once

#include "core/engine/breakdown.h"

#include <QFrame>

class QLabel;

namespace shardscope {

/// The six figures that sum up a strategy.
class Headline final : public QFrame {
    Q_OBJECT

public:
    explicit Headline(QWidget* parent = nullptr);

    void setResult(const Result& result, const Breakdown& bars);
    void clear();

private:
    struct Tile {
        QLabel* caption;
        QLabel* value;
    };

    Tile addTile(const char* name, const QString& caption, const QString& help);
    void showTokenTiles(bool shown);

    Tile m_firstToken{};
    Tile m_perToken{};
    Tile m_stepTime{};
    Tile m_throughput{};
    Tile m_mfu{};
    Tile m_memory{};
    Tile m_exposed{};
    Tile m_bubble{};
};

} // namespace shardscope
