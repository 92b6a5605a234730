#include "widgets/canvas/shaped_text.h"

#include "widgets/theme/fills.h"

#include <QCoreApplication>
#include <QFontMetricsF>
#include <QHash>
#include <QPaintEngine>
#include <QPainter>
#include <QStaticText>

namespace shardscope {
namespace {

constexpr qsizetype mostRemembered = 4000;

const QStaticText& shaped(const QString& text, const QFont& font)
{
    static QHash<std::pair<QString, QFont>, QStaticText> known;
    // They hold fonts, which must go before the application does.
    [[maybe_unused]] static const bool isCleanedUp = (qAddPostRoutine([] { known.clear(); }), true);

    const std::pair key(text, font);
    if (const auto found = known.constFind(key); found != known.cend())
        return *found;
    if (known.size() >= mostRemembered)
        known.clear();
    QStaticText& made = known[key];
    made.setTextFormat(Qt::PlainText);
    made.setText(text);
    made.prepare({}, font);
    return made;
}

} // namespace

double textWidth(const QString& text, const QFont& font)
{
    return shaped(text, font).size().width();
}

QString elided(const QString& text, const QFont& font, double width)
{
    return textWidth(text, font) <= width ? text : QFontMetricsF(font).elidedText(text, Qt::ElideRight, width);
}

void paintText(QPainter& painter, QRectF box, Qt::AlignmentFlag side, const QString& text)
{
    if (painter.paintEngine()->type() != QPaintEngine::Raster || painter.transform().isScaling()) {
        painter.drawText(box, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextDontClip | Qt::TextSingleLine, text);
        return;
    }
    const QStaticText& line = shaped(text, painter.font());
    const QSizeF spare = box.size() - line.size();
    const double share = side == Qt::AlignRight ? 1 : side == Qt::AlignHCenter ? 0.5 : 0;
    painter.drawStaticText(box.topLeft() + QPointF(share * spare.width(), spare.height() / 2), line);
}

double wrappedHeight(const QString& text, const QFont& font, double width)
{
    return QFontMetricsF(font).boundingRect(QRectF(0, 0, width, 0), Qt::TextWordWrap | Qt::TextDontClip, text).height();
}

void paintCaption(QPainter& painter, QRectF box, const QString& text, const Fill& fill, const QColor& color)
{
    if (fill.color.alpha() == 0)
        return;
    const double width = textWidth(text, painter.font());
    if (fill.hatch != NoHatch) {
        QRectF clear(0, 0, width + 2, painter.font().pixelSize() + 1);
        clear.moveCenter(box.center());
        painter.fillRect(clear & box.adjusted(0.3, 0, -0.3, 0), fill.color);
    }
    painter.setPen(color);
    if (width <= box.width() - 0.5) {
        paintText(painter, box, Qt::AlignHCenter, text);
        return;
    }
    painter.save();
    painter.translate(box.center());
    painter.scale(std::max(narrowestCaption, (box.width() - 0.5) / width), 1);
    paintText(painter, box.translated(-box.center()), Qt::AlignHCenter, text);
    painter.restore();
}

} // namespace shardscope
