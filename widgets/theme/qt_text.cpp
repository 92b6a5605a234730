#include "widgets/theme/qt_text.h"

namespace shardscope {

QString htmlTableOf(const TextRows& rows, const QString& attributes, Qt::AlignmentFlag afterFirstColumn)
{
    QString html;
    for (const TextRow& row : rows) {
        html += QStringLiteral("<tr>");
        for (const std::string& cell : row)
            html += QStringLiteral("<%1 align=%2>%3</%1>")
                        .arg(&row == rows.data() ? "th" : "td",
                             &cell != row.data() && afterFirstColumn == Qt::AlignRight ? "right" : "left",
                             toQt(cell).toHtmlEscaped());
        html += QStringLiteral("</tr>");
    }
    return rows.empty() ? html : QStringLiteral("<table %1>%2</table>").arg(attributes, html);
}

} // namespace shardscope
