#include "widgets/basics/controls.h"

#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>
#include <QStyle>

namespace shardscope {
namespace {

/// QLabel's own hints lay its text out several times over.
class Readout final : public QLabel {
public:
    QSize sizeHint() const override { return {1, fontMetrics().height()}; }
    QSize minimumSizeHint() const override { return sizeHint(); }

protected:
    // Selectable text is a whole document, which is slower to lay out and to draw.
    void enterEvent(QEnterEvent* /*event*/) override { setTextInteractionFlags(Qt::TextSelectableByMouse); }

    void leaveEvent(QEvent* /*event*/) override
    {
        if (!hasSelectedText())
            setTextInteractionFlags(Qt::NoTextInteraction);
    }
};

class Elided final : public QLabel {
public:
    QSize minimumSizeHint() const override { return {1, fontMetrics().height()}; }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        painter.drawText(contentsRect(), static_cast<int>(alignment()),
                         fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width()));
    }

    void enterEvent(QEnterEvent* /*event*/) override
    {
        setToolTip(sizeHint().width() > width() ? literalTip(text()) : QString());
    }
};

class Shrinking final : public QLabel {
protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        const QRect room = contentsRect().adjusted(0, 0, -4, 0);
        if (const int wanted = fontMetrics().horizontalAdvance(text()); wanted > room.width() && room.width() > 0) {
            QFont smaller = font();
            smaller.setPointSizeF(QFontInfo(smaller).pointSizeF() * room.width() / wanted);
            painter.setFont(smaller);
        }
        painter.drawText(contentsRect(), static_cast<int>(alignment()), text());
    }
};

QLabel* showingPlainText(QLabel* label, const char* role)
{
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", role);
    return label;
}

} // namespace

QToolButton* viewButton(QButtonGroup& group, const QString& key, const QString& text, const QString& help)
{
    auto* made = makeButton<QToolButton>(key, text, help, "quiet");
    made->setCheckable(true);
    made->setChecked(group.buttons().isEmpty());
    made->setFocusPolicy(Qt::StrongFocus);
    group.addButton(made, static_cast<int>(group.buttons().size()));
    return made;
}

QComboBox* comboBox(const QString& key, const QString& name, const QString& help, std::span<const EnumName> choices,
                    int chosen)
{
    auto* box = described(new QComboBox, key, name, help);
    box->setMaxVisibleItems(30);
    for (const EnumName& choice : choices)
        box->addItem(toQt(choice.label));
    box->setCurrentIndex(chosen);
    return box;
}

QLineEdit* lineEdit(const QString& key, const QString& name, const QString& help, const QString& placeholder)
{
    auto* edit = described(new QLineEdit, key, name, help);
    edit->setPlaceholderText(placeholder);
    edit->setProperty("role", "field");
    return edit;
}

QProgressBar* thinProgressBar(const QString& name)
{
    auto* bar = new QProgressBar;
    bar->setTextVisible(false);
    bar->setFixedHeight(10);
    bar->setAccessibleName(name);
    return bar;
}

QLabel* paragraph(const QString& key, const char* role, int fewestLines)
{
    QLabel* label = named(key, plainLabel({}, role));
    label->setWordWrap(true);
    if (fewestLines > 0)
        label->setMinimumHeight(fewestLines * label->fontMetrics().lineSpacing() + 2);
    return label;
}

LayoutButton::LayoutButton(const char* role, QLayout* labels, QMargins margins)
{
    setProperty("role", role);
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    arrange(this, labels, margins);
    for (QWidget* label : findChildren<QWidget*>())
        label->setAttribute(Qt::WA_TransparentForMouseEvents);
}

QLabel* plainLabel(const QString& text, const char* role)
{
    return showingPlainText(new QLabel(text), role);
}

QLabel* readoutLabel(const char* role)
{
    return showingPlainText(new Readout, role);
}

QLabel* elidedLabel(const char* role)
{
    return showingPlainText(new Elided, role);
}

QLabel* shrinkingLabel(const char* role)
{
    return showingPlainText(new Shrinking, role);
}

void explain(QWidget& widget, const QString& name, const QString& help)
{
    widget.setAccessibleName(name);
    widget.setAccessibleDescription(help);
    widget.setToolTip(literalTip(help));
}

void setRole(QWidget& widget, const char* role)
{
    if (widget.property("role").toString() == QLatin1String(role))
        return;
    widget.setProperty("role", role);
    widget.style()->unpolish(&widget);
    widget.style()->polish(&widget);
}

} // namespace shardscope
