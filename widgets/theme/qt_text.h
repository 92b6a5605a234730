#pragma once

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <QStringList>

#include <filesystem>
#include <string_view>
#include <vector>

namespace shardscope {

inline QString toQt(std::string_view text)
{
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline QStringList toQt(const std::vector<std::string>& texts)
{
    const std::vector<QString> converted = mapped(texts, QString::fromStdString);
    return {converted.begin(), converted.end()};
}

inline std::vector<std::string> toStd(const QStringList& texts)
{
    return mapped(texts, &QString::toStdString);
}

inline std::filesystem::path toPath(const QString& path)
{
    return path.toStdString();
}

/// Qt guesses whether a tooltip is HTML. This shows `text` literally whatever it holds, and lets long lines wrap.
inline QString literalTip(const QString& text)
{
    constexpr qsizetype longestUnwrapped = 70;
    const bool wraps = !text.contains('\n') && text.size() > longestUnwrapped;
    return QStringLiteral("<p style='white-space:%1'>%2</p>").arg(wraps ? "pre-wrap" : "pre", text.toHtmlEscaped());
}

/// As Qt's rich text. The attributes are those of the table.
QString htmlTableOf(const TextRows& rows, const QString& attributes,
                    Qt::AlignmentFlag afterFirstColumn = Qt::AlignLeft);

/// Menus and buttons take "&" as the mark of a shortcut.
inline QString withoutMnemonics(QString text)
{
    return text.replace('&', QStringLiteral("&&"));
}

} // namespace shardscope
