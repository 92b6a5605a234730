#include "widgets/report/pages.h"

#include "core/syntax/text_file.h"
#include "widgets/export/export.h"
#include "widgets/theme/qt_text.h"

#include <QAbstractTextDocumentLayout>
#include <QTextBlock>
#include <QTextDocument>

#include <fmt/format.h>

#include <shardscope/version.h>

namespace shardscope {
namespace {

constexpr double figurePoints = 7;

} // namespace

Pages::Pages(const QString& title)
{
    constexpr QSizeF a4(794, 1123);
    m_buffer.open(QIODevice::WriteOnly);
    setUpPdf(m_pdf, a4, title);
    m_painter.begin(&m_pdf);
    paintFooter();
}

void Pages::prepare(QTextDocument& text)
{
    text.setDefaultFont(exportTheme({}).font(11));
    text.setDocumentMargin(0);
    text.setUseDesignMetrics(true);
    text.setPageSize(body.size());
}

void Pages::keepRoom(double height)
{
    if (m_top + height > body.bottom() && m_top > body.top())
        turn();
}

void Pages::addText(QTextDocument& text)
{
    const double end = text.documentLayout()->blockBoundingRect(text.lastBlock()).bottom();
    keepRoom(end);
    QAbstractTextDocumentLayout::PaintContext context;
    context.palette.setColor(QPalette::Text, lightTheme().text);
    for (int index = 0; index < text.pageCount(); ++index) {
        if (index > 0)
            turn();
        context.clip = QRectF(QPointF(0, index * body.height()), body.size());
        m_painter.save();
        m_painter.translate(QPointF(body.left(), m_top) - context.clip.topLeft());
        m_painter.setClipRect(context.clip);
        text.documentLayout()->draw(&m_painter, context);
        m_painter.restore();
    }
    m_top += end - (text.pageCount() - 1) * body.height() + gap;
}

double Pages::heightOf(const Figure& figure)
{
    constexpr double scale = figurePoints / screenFontPoints;
    return scale * std::min<double>(figure.exportSize().height(), figure.exportHeightAt(body.width() / scale));
}

void Pages::addFigure(const Figure& figure, FigureFlags flags, double height)
{
    flags["--size"] = fmt::format("{}x{:.0f}", body.width(), height);
    flags["--font-size"] = fmt::format("{}", figurePoints);
    ExportedFigure print(figure, flags);
    keepRoom(print.size().height());
    m_painter.save();
    m_painter.translate(body.left(), m_top);
    print.paint(m_painter);
    m_painter.restore();
    m_top += print.size().height() + gap;
}

void Pages::turn()
{
    m_pdf.newPage();
    m_top = body.top();
    paintFooter();
}

void Pages::paintFooter()
{
    const QRectF line(body.left(), body.bottom() + gap, body.width(), gap);
    m_painter.setFont(exportTheme({}).font(9));
    m_painter.setPen(lightTheme().muted);
    m_painter.drawText(line, Qt::AlignLeft, QStringLiteral("Simulated by ") + toQt(programName()));
    m_painter.drawText(line, Qt::AlignRight, QString::number(++m_count));
}

void Pages::save(const std::filesystem::path& path) &&
{
    m_painter.end();
    writeAtomically(path, std::string_view(m_buffer.data().constData(), m_buffer.data().size()));
}

} // namespace shardscope
