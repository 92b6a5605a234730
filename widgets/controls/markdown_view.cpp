#include "widgets/controls/markdown_view.h"

#include "widgets/report/prose.h"

#include <QAbstractTextDocumentLayout>
#include <QEvent>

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
    setProse(*document(), m_markdown, m_folder, viewport()->width());
}

void MarkdownView::changeEvent(QEvent* event)
{
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        typeset();
}

} // namespace shardscope
