#pragma once

#include <QFrame>

#include <functional>

class QLabel;
class QPushButton;
class QToolButton;

namespace shardscope {

/// A message in the flow of the window, which interrupts nothing, with at most one thing to do about it.
class MessageBar final : public QFrame {
    Q_OBJECT

public:
    enum class Tone : std::uint8_t { Plain, Caution, Danger };

    struct Offer {
        QString text;
        std::function<void()> accept;
    };

    explicit MessageBar(QWidget* parent = nullptr);

    /// It can then be closed, and starts out so.
    void makeDismissible();

    /// So that what lies below stays put from one message to the next.
    void keepRoomForTwoLines();
    void showMessage(Tone tone, const QString& text, Offer offer = {});
    QString text() const;

private:
    QLabel* m_text;
    QPushButton* m_offer;
    QToolButton* m_close;
    std::function<void()> m_accept;
};

} // namespace shardscope
