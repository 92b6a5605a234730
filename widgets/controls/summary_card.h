#pragma once

#include <QFrame>

#include <vector>

class QBoxLayout;
class QLabel;

namespace shardscope {

/// What a document comes to: a few figures, and a sentence. It stands where a plan has its headline.
class SummaryCard final : public QFrame {
    Q_OBJECT

public:
    struct Tile {
        QString caption;
        QString value;
    };

    /// `key` names the sentence.
    explicit SummaryCard(const char* key, QWidget* parent = nullptr);

    void setTiles(const std::vector<Tile>& tiles);
    void setSentence(const QString& text);
    /// Empty if no tile has that caption.
    QString valueOf(const QString& caption) const;

private:
    struct Labels {
        QWidget* tile;
        QLabel* caption;
        QLabel* value;
    };

    QBoxLayout* m_row;
    std::vector<Labels> m_tiles;
    QLabel* m_sentence;
};

} // namespace shardscope
