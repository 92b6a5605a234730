#include "widgets/controls/print_preview.h"

#include "widgets/export/export.h"

#include <QImage>
#include <QPainter>

namespace shardscope {
namespace {

constexpr double margin = 14;
constexpr double largestZoom = 2;

QImage chequers()
{
    QImage tile(16, 16, QImage::Format_RGB32);
    tile.fill(Qt::white);
    QPainter painter(&tile);
    for (const int at : {0, 8})
        painter.fillRect(at, at, 8, 8, lightTheme().grid);
    return tile;
}

} // namespace

PrintPreview::PrintPreview(QWidget* parent) : QWidget(parent)
{
    setObjectName(QStringLiteral("preview"));
    setAccessibleName(tr("Preview"));
    setMinimumSize(360, 260);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void PrintPreview::setPrint(std::shared_ptr<ExportedFigure> print)
{
    m_print = std::move(print);
    update();
}

void PrintPreview::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = themeOf(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.faded(theme.line, 0.45));
    if (!m_print)
        return;

    std::vector parts{ExportedFigure::Part::Figure};
    if (m_print->hasLegendFile())
        parts.push_back(ExportedFigure::Part::Legend);
    QSizeF all(m_print->size().width(), 0);
    for (const ExportedFigure::Part part : parts)
        all.rheight() += m_print->size(part).height();
    const double gaps = margin * static_cast<double>(parts.size() - 1);
    const double zoom =
        std::min({largestZoom, (width() - 2 * margin) / all.width(), (height() - 3 * margin - gaps) / all.height()});

    double top = (height() - margin - gaps - zoom * all.height()) / 2;
    for (const ExportedFigure::Part part : parts) {
        QImage image = imageOf(*m_print, zoom * devicePixelRatioF() * pixelsPerInch, part);
        image.setDevicePixelRatio(devicePixelRatioF());
        const QSizeF size = image.deviceIndependentSize();
        const QRect place = QRectF(QPointF((width() - size.width()) / 2, top), size).toRect();
        painter.fillRect(place, chequers());
        painter.drawImage(place.topLeft(), image);
        top += size.height() + margin;
    }
    painter.setPen(theme.text);
    painter.drawText(rect().adjusted(0, 0, -6, -3), Qt::AlignRight | Qt::AlignBottom,
                     tr("Shown at %1%").arg(qRound(100 * zoom)));
}

} // namespace shardscope
