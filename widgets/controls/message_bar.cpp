#include "widgets/controls/message_bar.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QPushButton>
#include <QToolButton>

namespace shardscope {

MessageBar::MessageBar(QWidget* parent)
    : QFrame(parent), m_text(readoutLabel()), m_offer(new QPushButton), m_close(new QToolButton)
{
    m_text->setWordWrap(true);

    m_close->setText(QStringLiteral("×"));
    m_close->setProperty("role", "quiet");
    explain(*m_close, tr("Dismiss"), tr("Dismiss this message"));

    arrange(this, hbox({{m_text, 1}, m_offer, m_close}), {11, 5, 6, 5});
    m_offer->hide();
    m_close->hide();
    connect(m_close, &QToolButton::clicked, this, &QWidget::hide);
    // A copy, since accepting usually replaces the message.
    connect(m_offer, &QPushButton::clicked, this, [this] { std::function<void()>{m_accept}(); });
}

void MessageBar::makeDismissible()
{
    m_close->show();
    hide();
}

void MessageBar::keepRoomForTwoLines()
{
    layout()->setContentsMargins(11, 2, 6, 2);
    m_text->setMinimumHeight(2 * QFontMetrics(QApplication::font()).lineSpacing() + 2);
}

void MessageBar::showMessage(Tone tone, const QString& text, Offer offer)
{
    setRole(*this, std::array{"card", "caution", "danger"}[static_cast<std::size_t>(tone)]);
    m_text->setText(text);
    m_offer->setText(withoutMnemonics(offer.text));
    explain(*m_offer, offer.text, offer.text);
    m_offer->setVisible(offer.accept != nullptr);
    m_accept = std::move(offer.accept);
    show();
}

QString MessageBar::text() const
{
    return m_text->text();
}

} // namespace shardscope
