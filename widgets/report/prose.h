#pragma once

#include <QImage>
#include <QTextObjectInterface>

#include <filesystem>

namespace shardscope {

// A lesson's Markdown, for the window, for paper and for a browser. HTML in it stays text, and its pictures come only
// from the lesson's folder.

/// With its formulas typeset, and its pictures no wider than `width`.
void setProse(QTextDocument& document, const QString& markdown, const std::filesystem::path& folder, int width);

/// Only the links to terms are kept.
QString htmlOfProse(const std::string& markdown, const std::filesystem::path& folder);

QString plainOfProse(const std::string& markdown);

/// Draws a fraction within a line of text.
class FractionPainter final : public QObject, public QTextObjectInterface {
    Q_OBJECT
    Q_INTERFACES(QTextObjectInterface)

public:
    using QObject::QObject;

    QSizeF intrinsicSize(QTextDocument* document, int position, const QTextFormat& format) override;
    void drawObject(QPainter* painter, const QRectF& rect, QTextDocument* document, int position,
                    const QTextFormat& format) override;
};

} // namespace shardscope
