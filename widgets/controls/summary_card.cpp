#include "widgets/controls/summary_card.h"

#include "core/base/ranges.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QBoxLayout>
#include <QLabel>

namespace shardscope {

SummaryCard::SummaryCard(const char* key, QWidget* parent)
    : QFrame(parent), m_row(hbox({}, 22)), m_sentence(paragraph(key))
{
    setProperty("role", "card");
    setAccessibleName(tr("Summary"));
    // Its height is fixed, so that a longer sentence moves nothing.
    m_sentence->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_sentence->setMinimumSize(160, 3 * fontMetrics().lineSpacing());
    arrange(this, hbox({m_row, {m_sentence, 1}}, 22), {11, 3, 11, 3});
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
}

void SummaryCard::setTiles(const std::vector<Tile>& tiles)
{
    while (m_tiles.size() < tiles.size()) {
        Labels& made = m_tiles.emplace_back(Labels{new QWidget, plainLabel({}, "muted"), plainLabel({}, "figure")});
        m_row->addWidget(arrange(made.tile, vbox({made.caption, made.value}, 0)));
    }
    for (std::size_t index = 0; index < m_tiles.size(); ++index) {
        const Tile tile = index < tiles.size() ? tiles[index] : Tile();
        m_tiles[index].caption->setText(tile.caption);
        m_tiles[index].value->setText(tile.value);
        m_tiles[index].tile->setVisible(index < tiles.size());
    }
}

void SummaryCard::setSentence(const QString& text)
{
    m_sentence->setText(text);
    m_sentence->setToolTip(literalTip(text));
}

QString SummaryCard::valueOf(const QString& caption) const
{
    const Labels* found = firstWhere(m_tiles, [&](const Labels& labels) { return labels.caption->text() == caption; });
    return found != nullptr ? found->value->text() : QString();
}

} // namespace shardscope
