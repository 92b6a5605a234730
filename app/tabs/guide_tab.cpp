#include "app/tabs/guide_tab.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"

#include <QAbstractTextDocumentLayout>
#include <QBoxLayout>
#include <QDesktopServices>
#include <QFile>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>

namespace shardscope {
namespace {

/// Longer lines are hard to read.
constexpr int pageWidth = 840;
const QUrl guideUrl(QStringLiteral("qrc:/docs/guide.md"));

class ManualBrowser final : public QTextBrowser {
public:
    ManualBrowser()
    {
        setProperty("role", "card");
        setMaximumWidth(pageWidth + 60);
        setOpenLinks(false);
        connect(this, &QTextBrowser::anchorClicked, this,
                [this](const QUrl& link) { followLink(source().resolved(link)); });
        connect(this, &QTextBrowser::sourceChanged, this, [this] { document()->setDocumentMargin(18); });
    }

    QVariant loadResource(int type, const QUrl& name) override
    {
        if (type != QTextDocument::ImageResource)
            return QTextBrowser::loadResource(type, name);
        const QImage whole(':' + guideUrl.resolved(name).path());
        QImage picture = whole.scaledToWidth(qRound(std::min(whole.width(), m_pictureWidth) * devicePixelRatio()),
                                             Qt::SmoothTransformation);
        picture.setDevicePixelRatio(devicePixelRatio());
        return picture;
    }

protected:
    void resizeEvent(QResizeEvent* event) override
    {
        QTextBrowser::resizeEvent(event);
        // In steps, since the pictures are scaled again.
        constexpr int step = 60;
        if (const int fitting = std::clamp(width() / step * step - step, step, pageWidth);
            std::exchange(m_pictureWidth, fitting) != fitting) {
            document()->clear();
            reload();
        }
    }

private:
    void followLink(const QUrl& target)
    {
        if (target.scheme() == u"https")
            QDesktopServices::openUrl(target);
        if (target.scheme() != guideUrl.scheme() || !QFile::exists(':' + target.path()))
            return;
        setSource(target.adjusted(QUrl::RemoveFragment));
        scrollToHeading(target.fragment());
    }

    /// Qt gives Markdown's headings no anchors.
    void scrollToHeading(const QString& anchor)
    {
        static const QRegularExpression punctuation(QStringLiteral("[^\\w -]"));
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            if (block.blockFormat().headingLevel() > 0 &&
                block.text().toLower().remove(punctuation).replace(' ', '-') == anchor)
                verticalScrollBar()->setValue(qRound(document()->documentLayout()->blockBoundingRect(block).top()));
        }
    }

    int m_pictureWidth = pageWidth;
};

} // namespace

GuideTab::GuideTab(QWidget* parent) : DocumentTab(parent)
{
    ManualBrowser* pages = named("manual", new ManualBrowser);
    pages->setAccessibleName(tr("Manual"));
    pages->setSource(guideUrl);
    auto* back =
        onClick(makeButton("manualBack", tr("Back"), tr("Return to the page before")), pages, &QTextBrowser::backward);
    back->setEnabled(false);
    connect(pages, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    auto* home = onClick(makeButton("manualHome", tr("Guide"), tr("Return to the guide")), pages, &QTextBrowser::home);
    arrange(this, hbox({vbox({back, home, spareRoom}), {pages, 1}, spareRoom}));
    setFocusProxy(pages);
}

} // namespace shardscope
