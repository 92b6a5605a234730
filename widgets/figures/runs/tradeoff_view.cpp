#include "widgets/figures/runs/tradeoff_view.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QToolButton>
#include <QWheelEvent>

#include <cmath>
#include <utility>

namespace shardscope {
namespace {

constexpr double zoomPerNotch = 1.35;
constexpr double anglePerNotch = 120;

/// A thinner box is a slip of the hand.
constexpr double thinnestBox = 4;

} // namespace

TradeoffView::TradeoffView(QWidget* parent)
    : FigureView(QStringLiteral("tradeoff"),
                 tr("Click a marker, or use ← → and Enter, to load its strategy. Drag a box, scroll or +/− to zoom; "
                    "Home for all. Click the legend to hide a series, or double-click to see it alone."),
                 parent),
      m_showAll(addButton(tr("Fit"), tr("Show all the markers")))
{
    setFocusPolicy(Qt::StrongFocus);
    m_showAll->setObjectName(QStringLiteral("showAll"));
    connect(m_showAll, &QToolButton::clicked, this, [this] {
        m_figure.showAll();
        update();
    });
}

void TradeoffView::addScaleButtons()
{
    for (const auto& [axis, name] : {std::pair(Qt::Vertical, "y"), {Qt::Horizontal, "x"}}) {
        QToolButton* button = addButton(tr("Log %1").arg(name), tr("Make the %1 axis logarithmic").arg(name));
        button->setObjectName(QStringLiteral("log_") + name);
        button->setCheckable(true);
        connect(button, &QToolButton::clicked, this, [this, axis] {
            m_figure.setLogarithmic(axis, !m_figure.isLogarithmic(axis));
            update();
        });
        m_scaleButtons.emplace_back(axis, button);
    }
}

QToolButton* TradeoffView::addLatencyButton()
{
    QToolButton* button = addButton(tr("ms"), tr("Plot memory against latency in place of throughput"));
    button->setObjectName(QStringLiteral("latency"));
    button->setAccessibleName(tr("Against latency"));
    button->setCheckable(true);
    return button;
}

void TradeoffView::paintEvent(QPaintEvent* event)
{
    // The figure's owner changes it directly, so this is where the buttons hear of that.
    m_showAll->setEnabled(m_figure.isZoomed());
    for (const auto& [axis, button] : m_scaleButtons)
        button->setChecked(m_figure.isLogarithmic(axis));
    FigureView::paintEvent(event);
    if (!m_box)
        return;
    QColor wash = themeOf(palette()).accent;
    QPainter painter(this);
    painter.scale(typeScale(), typeScale());
    painter.setPen(wash);
    wash.setAlpha(36);
    painter.setBrush(wash);
    painter.drawRect(*m_box);
}

void TradeoffView::mouseMoveEvent(QMouseEvent* event)
{
    if (m_pressedAt &&
        (m_box || (event->position() - *m_pressedAt).manhattanLength() >= QApplication::startDragDistance())) {
        m_box = QRectF(*m_pressedAt, event->position()).normalized() & m_figure.plotArea();
        m_figure.setPointed(std::nullopt);
        showValues({}, {});
        update();
        return;
    }
    FigureView::mouseMoveEvent(event);
    point(m_figure.runAt(event->position()));
    setCursor(m_figure.pointed() ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void TradeoffView::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton && !m_figure.isEmpty())
        m_pressedAt = event->position();
}

void TradeoffView::mouseReleaseEvent(QMouseEvent* event)
{
    const std::optional<QPointF> pressedAt =
        event->button() == Qt::LeftButton ? std::exchange(m_pressedAt, {}) : std::nullopt;
    if (!pressedAt)
        return;
    if (const std::optional<QRectF> box = std::exchange(m_box, {}); !box)
        choose(m_figure.runAt(*pressedAt));
    else if (std::min(box->width(), box->height()) >= thinnestBox)
        m_figure.zoomTo(*box);
    update();
}

void TradeoffView::wheelEvent(QWheelEvent* event)
{
    zoomAround(event->position(), std::pow(zoomPerNotch, event->angleDelta().y() / anglePerNotch));
}

void TradeoffView::keyPressEvent(QKeyEvent* event)
{
    const std::optional<std::size_t> pointed = m_figure.pointed();
    const auto positionOf = [this](std::size_t run) {
        return m_figure.positionOf(m_figure.table()->runs[run]).value_or(m_figure.plotArea().center());
    };
    const QPointF centre = pointed ? positionOf(*pointed) : m_figure.plotArea().center();
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
        point(m_figure.marks().neighbour(pointed, event->key() == Qt::Key_Right));
        if (const std::optional<std::size_t> run = m_figure.pointed())
            showValues(positionOf(*run), m_figure.describe(*run));
        break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomAround(centre, zoomPerNotch); break;
    case Qt::Key_Minus: zoomAround(centre, 1 / zoomPerNotch); break;
    case Qt::Key_Home: m_showAll->click(); break;
    case Qt::Key_Escape:
        m_pressedAt.reset();
        m_box.reset();
        update();
        break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Space: choose(pointed); break;
    default: FigureView::keyPressEvent(event);
    }
}

void TradeoffView::leaveEvent(QEvent* event)
{
    FigureView::leaveEvent(event);
    point(std::nullopt);
}

void TradeoffView::point(std::optional<std::size_t> run)
{
    if (run == m_figure.pointed())
        return;
    m_figure.setPointed(run);
    update();
}

void TradeoffView::choose(std::optional<std::size_t> run)
{
    // Held here, since loading the run may replace the figure's table.
    if (const std::shared_ptr<const RunTable> table = m_figure.table(); run)
        Q_EMIT runChosen(table->runs[*run]);
}

void TradeoffView::zoomAround(QPointF centre, double factor)
{
    const QRectF plot = m_figure.plotArea();
    m_figure.zoomTo(QRectF(centre + (plot.topLeft() - centre) / factor, plot.size() / factor));
    m_showAll->setEnabled(m_figure.isZoomed());
    update();
}

} // namespace shardscope
