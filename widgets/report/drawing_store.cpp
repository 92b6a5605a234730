#include "widgets/report/drawing_store.h"

#include "widgets/export/export.h"

#include <QRegularExpression>

namespace shardscope {

int DrawingStore::add(ExportedFigure& print)
{
    constexpr std::size_t bytesPerNumber = 5;
    // Qt opens a group at every change of the painter's state, and writes more digits than a screen can show.
    static const QRegularExpression emptyGroup(QStringLiteral(R"(<g [^>]*>\s*</g>)"));
    static const QRegularExpression spareDigits(QStringLiteral(R"((\d\.\d\d)\d+)"));
    QString svg = QString::fromUtf8(svgOf(print)).remove(emptyGroup);
    svg.remove(0, svg.indexOf(u"<svg"));
    std::vector<int> drawing;
    for (const QString& written : svg.split('<', Qt::SkipEmptyParts)) {
        // What follows a tag is text, which must stay as it is.
        const qsizetype end = written.indexOf('>') + 1;
        const QString text = written.mid(end);
        const QString element = written.left(end).simplified().replace(spareDigits, QStringLiteral("\\1")) +
                                (text.trimmed().isEmpty() ? QString() : text);
        if (!m_numbers.contains(element)) {
            m_numbers.insert(element, static_cast<int>(m_elements.size()));
            m_bytes += m_elements.emplace_back(element.toStdString()).size() + bytesPerNumber;
        }
        drawing.push_back(m_numbers.value(element));
    }
    const auto known = std::ranges::find(m_drawings, drawing);
    if (known != m_drawings.end())
        return static_cast<int>(known - m_drawings.begin());
    m_bytes += bytesPerNumber * drawing.size();
    m_drawings.push_back(std::move(drawing));
    return static_cast<int>(m_drawings.size()) - 1;
}

JsonValue DrawingStore::json() const
{
    return {{"elements", m_elements}, {"drawings", m_drawings}};
}

} // namespace shardscope
