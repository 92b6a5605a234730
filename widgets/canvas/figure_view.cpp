#include "widgets/canvas/figure_view.h"

#include "core/base/ranges.h"
#include "widgets/canvas/accessible_figure.h"
#include "widgets/theme/qt_text.h"

#include <QAccessible>
#include <QBoxLayout>
#include <QMenu>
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
    describeFiguresToScreenReaders();
    setFocusPolicy(Qt::TabFocus);
    setStatusTip(help);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(200, 145);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);

    m_export->setObjectName(QStringLiteral("export"));
    m_export->setAccessibleName(tr("Export the %1 figure").arg(kind));
    connect(m_export, &QToolButton::clicked, this, &FigureView::exportRequested);

    m_maximise->setObjectName(QStringLiteral("maximise"));
    m_maximise->setAccessibleName(tr("Maximise the %1 figure").arg(kind));
    m_maximise->setCheckable(true);
    connect(m_maximise, &QToolButton::toggled, this, &FigureView::displacePanes);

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
    button->setAccessibleName(text);
    button->setAccessibleDescription(help);
    // The context menu has them all, so Tab goes from one figure straight to the next.
    button->setFocusPolicy(Qt::NoFocus);
    m_buttons->insertWidget(0, button);
    return button;
}

void FigureView::showValues(QPointF position, const QString& text)
{
    QToolTip::showText(mapToGlobal((position * typeScale()).toPoint()), text.isEmpty() ? text : literalTip(text), this);
    if (std::exchange(m_values, text) != text && hasFocus()) {
        QAccessibleEvent change(this, QAccessible::DescriptionChanged);
        QAccessible::updateAccessibility(&change);
    }
}

QString FigureView::readout()
{
    return figure().isEmpty() ? tr("Empty") : m_values.isEmpty() ? figure().subtitle() : m_values;
}

void FigureView::setMaximised(bool isMaximised)
{
    m_maximise->setChecked(isMaximised);
}

bool FigureView::event(QEvent* event)
{
    if (!event->isSinglePointEvent())
        return QWidget::event(event);
    if (const auto* mouse = dynamic_cast<QMouseEvent*>(event)) {
        QMouseEvent scaled(mouse->type(), mouse->position() / typeScale(), mouse->globalPosition(), mouse->button(),
                           mouse->buttons(), mouse->modifiers());
        const bool isHandled = clickLegend(scaled) || QWidget::event(&scaled);
        event->setAccepted(scaled.isAccepted());
        return isHandled;
    }
    if (const auto* wheel = dynamic_cast<QWheelEvent*>(event)) {
        QWheelEvent scaled(wheel->position() / typeScale(), wheel->globalPosition(), wheel->pixelDelta(),
                           wheel->angleDelta(), wheel->buttons(), wheel->modifiers(), wheel->phase(),
                           wheel->inverted());
        return QWidget::event(&scaled);
    }
    return QWidget::event(event);
}

bool FigureView::clickLegend(const QMouseEvent& event)
{
    const QString series = figure().seriesAt(event.position());
    if (series.isEmpty() || event.type() == QEvent::MouseButtonRelease)
        return false;
    if (event.type() == QEvent::MouseMove && event.buttons() == Qt::NoButton) {
        const std::optional<ParallelismStyle> style = fromKey<ParallelismStyle>(series.toStdString());
        showValues(event.position(), tr("%1\nClick to hide or show it. Double-click to see it alone.")
                                         .arg(style ? toQt(describe(*style)) : series));
        setCursor(Qt::PointingHandCursor);
        return true;
    }
    if (event.button() != Qt::LeftButton)
        return false;
    // In a double click, this takes back what its first click did.
    toggleSeries(series);
    if (event.type() == QEvent::MouseButtonDblClick)
        isolateSeries(series);
    return true;
}

void FigureView::toggleSeries(const QString& label)
{
    QStringList hidden = figure().hiddenSeries();
    if (!hidden.removeOne(label))
        hidden << label;
    figure().hideSeries(hidden);
    update();
}

void FigureView::isolateSeries(const QString& label)
{
    const std::vector<LegendEntry> entries = figure().shownLegend(themeOf(palette()));
    const auto own = std::ranges::find(entries, label, &LegendEntry::label);
    if (own == entries.end())
        return;
    const std::vector<LegendEntry> set =
        filtered(entries, [&](const LegendEntry& entry) { return entry.seriesSet == own->seriesSet; });
    const bool isAlone =
        std::ranges::all_of(set, [&](const LegendEntry& entry) { return entry.isHidden != (entry.label == label); });
    QStringList hidden = figure().hiddenSeries();
    for (const LegendEntry& entry : set) {
        hidden.removeAll(entry.label);
        if (!isAlone && entry.label != label)
            hidden << entry.label;
    }
    figure().hideSeries(hidden);
    update();
}

void FigureView::addSeriesMenus(QMenu& menu)
{
    const std::vector<LegendEntry> series = filtered(figure().shownLegend(themeOf(palette())),
                                                     [](const LegendEntry& entry) { return entry.seriesSet != 0; });
    if (series.empty())
        return;
    QMenu* shown = menu.addMenu(tr("&Series"));
    QMenu* alone = menu.addMenu(tr("Show &Only"));
    for (const LegendEntry& entry : series) {
        QAction* toggle =
            shown->addAction(withoutMnemonics(entry.label), this, [this, label = entry.label] { toggleSeries(label); });
        toggle->setCheckable(true);
        toggle->setChecked(!entry.isHidden);
        alone->addAction(withoutMnemonics(entry.label), this, [this, label = entry.label] { isolateSeries(label); });
    }
}

void FigureView::fillMenu(QMenu& menu, QPointF /*position*/)
{
    if (figure().isSteady())
        menu.addAction(tr("Fit the &Axes"), this, [this] {
            figure().refit();
            update();
        });
}

void FigureView::contextMenuEvent(QContextMenuEvent* event)
{
    QToolTip::hideText();
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (!figure().isEmpty()) {
        fillMenu(*menu,
                 event->reason() == QContextMenuEvent::Mouse ? QPointF(event->pos()) / typeScale() : QPointF(-1, -1));
        addSeriesMenus(*menu);
    }
    menu->addSeparator();
    for (int index = 0; index < m_buttons->count(); ++index) {
        auto* button = qobject_cast<QToolButton*>(m_buttons->itemAt(index)->widget());
        if (button->isHidden())
            continue;
        const QString text = button == m_export     ? tr("&Export…")
                             : button == m_maximise ? tr("&Maximise")
                                                    : button->accessibleName();
        // Queued, so that the menu has gone before a dialog opens.
        QAction* action = menu->addAction(text, button, &QToolButton::click, Qt::QueuedConnection);
        action->setCheckable(button->isCheckable());
        action->setChecked(button->isChecked());
        action->setEnabled(button->isEnabled());
    }
    menu->popup(event->globalPos());
}

void FigureView::showEvent(QShowEvent*)
{
    bool sharesRoom = false;
    for (const QWidget* owner = parentWidget(); owner != nullptr; owner = owner->parentWidget())
        sharesRoom = sharesRoom || qobject_cast<const QSplitter*>(owner) != nullptr;
    m_maximise->setVisible(sharesRoom);
}

void FigureView::displacePanes(bool isMaximised)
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
    painter.setPen(hasFocus() ? theme.accent : theme.grid);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

void FigureView::mouseMoveEvent(QMouseEvent* event)
{
    unsetCursor();
    showValues(event->position(), figure().describeAt(event->position()));
}

void FigureView::leaveEvent(QEvent*)
{
    m_values.clear();
    QToolTip::hideText();
}

} // namespace shardscope
