#include "widgets/report/prose.h"

#include "core/lessons/lesson.h"
#include "core/lessons/math.h"
#include "widgets/theme/qt_text.h"

#include <QBuffer>
#include <QPainter>
#include <QTextBlock>
#include <QTextCursor>
#include <QTextDocument>

namespace shardscope {
namespace {

constexpr int fractionObject = QTextFormat::UserObject;
constexpr int fractionProperty = QTextFormat::UserProperty;

QChar markOfFormula(std::size_t index)
{
    return QChar(static_cast<char16_t>(firstMathMark + index));
}

/// Returns the formulas, whose marks are left in the text.
std::vector<Math> readMarkdown(QTextDocument& document, const std::string& markdown)
{
    MarkedText marked = withMathMarked(markdown);
    document.setMarkdown(toQt(marked.text), {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    return std::move(marked.formulas);
}

/// Gives each run of text in one format to `change`, which returns the format that it is to have.
void changeFormats(QTextDocument& document, const std::function<QTextCharFormat(const QTextCharFormat&)>& change)
{
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        for (const QTextLayout::FormatRange& range : block.textFormats()) {
            QTextCursor cursor(&document);
            cursor.setPosition(block.position() + range.start);
            cursor.setPosition(cursor.position() + range.length, QTextCursor::KeepAnchor);
            if (const QTextCharFormat format = change(range.format); format != range.format)
                cursor.setCharFormat(format);
        }
    }
}

/// With the picture itself in place of its name, so that nothing is ever fetched.
QTextCharFormat withPictureInside(QTextImageFormat format, const std::filesystem::path& folder, int width)
{
    QImage picture;
    try {
        if (const QUrl name(format.name()); !folder.empty() && name.isRelative())
            picture.load(toQt(fileWithin(folder, name.path().toStdString()).string()));
    } catch (const InputError&) {
        picture = {};
    }
    if (picture.isNull()) {
        picture = QImage(1, 1, QImage::Format_ARGB32);
        picture.fill(Qt::transparent);
    }
    QBuffer png;
    picture.scaledToWidth(std::clamp(width, 1, picture.width()), Qt::SmoothTransformation).save(&png, "PNG");
    format.setName(QStringLiteral("data:image/png;base64,") + QString::fromLatin1(png.data().toBase64()));
    return format;
}

void insertRuns(QTextCursor& cursor, std::span<const MathRun> runs, QTextCharFormat format)
{
    constexpr std::array levels{QTextCharFormat::AlignNormal, QTextCharFormat::AlignSuperScript,
                                QTextCharFormat::AlignSubScript};
    for (const MathRun& run : runs) {
        format.setFontItalic(run.isItalic);
        format.setVerticalAlignment(levels[static_cast<std::size_t>(run.level)]);
        cursor.insertText(toQt(run.text).replace(' ', QChar::Nbsp), format);
    }
}

/// The numerator and the denominator, each laid out by itself.
struct FractionParts {
    FractionParts(const QTextDocument& document, const QTextFormat& format)
    {
        const auto term = format.property(fractionProperty).value<MathTerm>();
        for (const auto& [part, runs] : {std::pair(&above, &term.runs), {&below, &term.denominator}}) {
            part->setDefaultFont(document.defaultFont());
            part->setUseDesignMetrics(document.useDesignMetrics());
            part->setDocumentMargin(1);
            QTextCursor cursor(part);
            insertRuns(cursor, *runs, {});
        }
    }

    QTextDocument above;
    QTextDocument below;
};

QString htmlOfRuns(std::span<const MathRun> runs)
{
    constexpr std::array<const char*, 3> levels{"%1", "<sup>%1</sup>", "<sub>%1</sub>"};
    QString html;
    for (const MathRun& run : runs)
        html += QString::fromLatin1(levels[static_cast<std::size_t>(run.level)])
                    .arg(QString::fromLatin1(run.isItalic ? "<i>%1</i>" : "%1").arg(toQt(run.text).toHtmlEscaped()));
    return html;
}

QString htmlOfMath(const Math& math)
{
    QString html;
    for (const auto& [runs, denominator] : math)
        html += denominator.empty() ? htmlOfRuns(runs)
                                    : QStringLiteral("<span class=fraction><span>%1</span><span>%2</span></span>")
                                          .arg(htmlOfRuns(runs), htmlOfRuns(denominator));
    return QStringLiteral("<span class=math>%1</span>").arg(html);
}

} // namespace

QSizeF FractionPainter::intrinsicSize(QTextDocument* document, int /*position*/, const QTextFormat& format)
{
    const FractionParts parts(*document, format);
    return {std::max(parts.above.size().width(), parts.below.size().width()) + 4,
            parts.above.size().height() + parts.below.size().height()};
}

void FractionPainter::drawObject(QPainter* painter, const QRectF& rect, QTextDocument* document, int /*position*/,
                                 const QTextFormat& format)
{
    FractionParts parts(*document, format);
    QAbstractTextDocumentLayout::PaintContext context;
    context.palette.setColor(QPalette::Text, painter->pen().color());
    const double bar = rect.top() + parts.above.size().height();
    for (const auto& [part, top] : {std::pair(&parts.above, rect.top()), {&parts.below, bar}}) {
        painter->save();
        painter->translate(rect.center().x() - part->size().width() / 2, top);
        part->documentLayout()->draw(painter, context);
        painter->restore();
    }
    painter->fillRect(QRectF(rect.left() + 1, bar - 0.5, rect.width() - 2, 1), painter->pen().color());
}

void setProse(QTextDocument& document, const QString& markdown, const std::filesystem::path& folder, int width)
{
    if (document.findChild<FractionPainter*>() == nullptr)
        document.documentLayout()->registerHandler(fractionObject, new FractionPainter(&document));
    const std::vector<Math> formulas = readMarkdown(document, markdown.toStdString());
    changeFormats(document, [&](const QTextCharFormat& format) {
        return format.isImageFormat() ? withPictureInside(format.toImageFormat(), folder, width) : format;
    });
    for (std::size_t index = 0; index < formulas.size(); ++index) {
        QTextCursor cursor = document.find(QString(markOfFormula(index)));
        if (cursor.isNull())
            continue;
        const QTextCharFormat around = cursor.charFormat();
        cursor.removeSelectedText();
        for (const MathTerm& term : formulas[index]) {
            if (term.denominator.empty()) {
                insertRuns(cursor, term.runs, around);
                continue;
            }
            QTextCharFormat fraction = around;
            fraction.setObjectType(fractionObject);
            fraction.setVerticalAlignment(QTextCharFormat::AlignMiddle);
            fraction.setProperty(fractionProperty, QVariant::fromValue(term));
            cursor.insertText(QString(QChar::ObjectReplacementCharacter), fraction);
        }
    }
}

QString htmlOfProse(const std::string& markdown, const std::filesystem::path& folder)
{
    constexpr int widestPicture = 900;
    QTextDocument document;
    const std::vector<Math> formulas = readMarkdown(document, markdown);
    changeFormats(document, [&](QTextCharFormat format) {
        const bool isTerm = format.anchorHref().startsWith('#');
        format.setAnchor(isTerm);
        format.setAnchorHref(
            isTerm ? QStringLiteral("#term-") + toQt(anchorOf(format.anchorHref().mid(1).toStdString())) : QString());
        // The page's own style says how links look.
        for (const int property : {QTextFormat::ForegroundBrush, QTextFormat::TextUnderlineStyle,
                                   QTextFormat::TextToolTip, QTextFormat::ImageAltText, QTextFormat::ImageTitle})
            format.clearProperty(property);
        return format.isImageFormat() ? withPictureInside(format.toImageFormat(), folder, widestPicture) : format;
    });
    const QString whole = document.toHtml();
    QString html =
        whole.mid(whole.indexOf('>', whole.indexOf(u"<body")) + 1).chopped(std::string_view("</body></html>").size());
    for (std::size_t index = 0; index < formulas.size(); ++index)
        html.replace(markOfFormula(index), htmlOfMath(formulas[index]));
    return html;
}

QString plainOfProse(const std::string& markdown)
{
    QTextDocument document;
    const std::vector<Math> formulas = readMarkdown(document, markdown);
    QString text = document.toPlainText();
    for (std::size_t index = 0; index < formulas.size(); ++index)
        text.replace(markOfFormula(index), toQt(plainOf(formulas[index])));
    return text;
}

} // namespace shardscope
