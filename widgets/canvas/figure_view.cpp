#include "widgets/canvas/figure_view.h"

#include "widgets/theme/qt_text.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <QSplitter>
#include <QToolButton>
#include <QToolTip>

namespace shardscope {

FigureView::FigureView(const QString& kind, const QString& help, QWidget* parent)
    : QWidget(parent),
      m_buttons(new QHBoxLayout),
      m_export(addButton(QStringLiteral("⤓"), tr("Export this figure as PNG, SVG, PDF or CSV, or copy it"))),
      m_maximise(addButton(QStringLiteral("⤢"), tr("Give this figure all the room, or take that back"))),
      m_origin{kind.toStdString()}
{
    setObjectName(kind);
    setAccessibleName(kind);
    setAccessibleDescription(help);
    setStatusTip(help);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(200, 190);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);

    m_export->setObjectName(QStringLiteral("export"));
    m_export->setAccessibleName(tr("Export the %1 figure").arg(kind));
    connect(m_export, &QToolButton::clicked, this, &FigureView::exportRequested);

    m_maximise->setObjectName(QStringLiteral("maximise"));
    m_maximise->setCheckable(true);
    connect(m_maximise, &QToolButton::toggled, this, &FigureView::setMaximised);

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(4, 5, 5, 4);
    m_buttons->setSpacing(2);
    layout->addLayout(m_buttons, 0, 0, Qt::AlignTop | Qt::AlignRight);
}

QToolButton* FigureView::addButton(const QString& text, const QString& help)
{
    auto* button = new QToolButton(this);
    button->setProperty("role", "quiet");
    button->setText(text);
    button->setToolTip(literalTip(help));
    button->setAccessibleName(help);
    m_buttons->insertWidget(0, button);
    return button;
}

void FigureView::showValues(QPointF position, const QString& text)
{
    QToolTip::showText(mapToGlobal((position * typeScale()).toPoint()), text.isEmpty() ? text : literalTip(text), this);
}

void FigureView::setPointedAt(bool isPointedAt)
{
    if (std::exchange(m_isPointedAt, isPointedAt) != isPointedAt)
        update();
}

bool FigureView::event(QEvent* event)
{
    if (!event->isSinglePointEvent() || typeScale() == 1)
        return QWidget::event(event);
    if (const auto* mouse = dynamic_cast<QMouseEvent*>(event)) {
        QMouseEvent scaled(mouse->type(), mouse->position() / typeScale(), mouse->globalPosition(), mouse->button(),
                           mouse->buttons(), mouse->modifiers());
        return QWidget::event(&scaled);
    }
    if (const auto* wheel = dynamic_cast<QWheelEvent*>(event)) {
        QWheelEvent scaled(wheel->position() / typeScale(), wheel->globalPosition(), wheel->pixelDelta(),
                           wheel->angleDelta(), wheel->buttons(), wheel->modifiers(), wheel->phase(),
                           wheel->inverted());
        return QWidget::event(&scaled);
    }
    return QWidget::event(event);
}

void FigureView::showEvent(QShowEvent*)
{
    bool sharesRoom = false;
    for (const QWidget* owner = parentWidget(); owner != nullptr; owner = owner->parentWidget())
        sharesRoom = sharesRoom || qobject_cast<const QSplitter*>(owner) != nullptr;
    m_maximise->setVisible(sharesRoom);
}

void FigureView::setMaximised(bool isMaximised)
{
    for (QWidget* pane : std::exchange(m_displaced, {})) {
        if (pane != nullptr)
            pane->show();
    }
    for (const QWidget* own = this; isMaximised && own->parentWidget() != nullptr; own = own->parentWidget()) {
        const auto* splitter = qobject_cast<QSplitter*>(own->parentWidget());
        for (int index = 0; splitter != nullptr && index < splitter->count(); ++index) {
            if (QWidget* pane = splitter->widget(index); pane != own && !pane->isHidden()) {
                pane->hide();
                m_displaced << pane;
            }
        }
    }
}

void FigureView::paintEvent(QPaintEvent*)
{
    const Theme& theme = themeOf(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.panel);
    const double scale = typeScale();
    painter.scale(scale, scale);
    figure().paint(painter, QSizeF(size()) / scale, theme, m_buttons->sizeHint().width() / scale);
    painter.resetTransform();
    painter.setPen(QPen(hasFocus() || m_isPointedAt ? theme.accent : theme.grid, m_isPointedAt ? 5 : 1));
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

void FigureView::mouseMoveEvent(QMouseEvent* event)
{
    showValues(event->position(), figure().describeAt(event->position()));
}

void FigureView::leaveEvent(QEvent*)
{
    QToolTip::hideText();
}

} // namespace shardscope
