#include "widgets/controls/markdown_view.h"

#include "core/lessons/lesson.h"
#include "widgets/theme/qt_text.h"
#include "widgets/theme/theme.h"

#include <QAbstractTextDocumentLayout>
#include <QApplication>
#include <QEvent>
#include <QImage>
#include <QTextBlock>

#include <cmath>

namespace shardscope {

MarkdownView::MarkdownView(QWidget* parent) : QTextBrowser(parent)
{
    setOpenLinks(false);
    setFrameShape(QFrame::NoFrame);
    setProperty("role", "prose");
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    document()->setDocumentMargin(0);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            [this](QSizeF size) { setFixedHeight(static_cast<int>(std::ceil(size.height())) + 2); });
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        if (link.toString().startsWith('#'))
            Q_EMIT termChosen(link.fragment());
    });
}

void MarkdownView::showMarkdown(const QString& markdown, const std::filesystem::path& folder)
{
    m_markdown = markdown;
    m_folder = folder;
    typeset();
    setVisible(!markdown.isEmpty());
}

void MarkdownView::typeset()
{
    document()->setMarkdown(m_markdown, {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
}

void MarkdownView::changeEvent(QEvent* event)
{
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        typeset();
}

QVariant MarkdownView::loadResource(int /*type*/, const QUrl& name)
{
    // Given nothing, Qt would go and read the file itself.
    QImage blank(1, 1, QImage::Format_ARGB32);
    blank.fill(Qt::transparent);
    if (m_folder.empty() || !name.isRelative())
        return blank;
    try {
        const QImage picture(toQt(fileWithin(m_folder, name.path().toStdString()).string()));
        return picture.isNull()
                   ? blank
                   : picture.scaledToWidth(std::min(picture.width(), viewport()->width()), Qt::SmoothTransformation);
    } catch (const InputError&) {
        return blank;
    }
}

} // namespace shardscope
