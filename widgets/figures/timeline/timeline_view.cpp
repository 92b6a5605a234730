#include "widgets/figures/timeline/timeline_view.h"

#include <QApplication>
#include <QKeyEvent>
#include <QToolButton>
#include <QWheelEvent>

#include <cmath>

namespace shardscope {
namespace {

constexpr double zoomPerNotch = 1.35;
constexpr double anglePerNotch = 120;
constexpr double panPerStep = 0.15;

Duration scaled(Duration duration, double factor)
{
    return Duration(std::llround(static_cast<double>(duration.count()) * std::clamp(factor, -4.0, 4.0)));
}

} // namespace

TimelineView::TimelineView(QWidget* parent)
    : FigureView(QStringLiteral("timeline"),
                 tr("Scroll or +/− zooms, Ctrl+scroll shows fewer stages, drag or arrows pan, Shift+drag measures, "
                    "Home shows all. Click a span to select it; [ goes to its cause, ] to the next."),
                 parent)
{
    setFocusPolicy(Qt::StrongFocus);
    connect(addButton(tr("Fit"), tr("Show the whole step")), &QToolButton::clicked, this, &TimelineView::showAll);
    const auto addSwitch = [this](const char* name, const QString& text, const QString& help) {
        QToolButton* button = addButton(text, help);
        button->setObjectName(name);
        button->setCheckable(true);
        return button;
    };
    m_transfers = addSwitch("transfers", tr("Comm."), tr("Show the communication lanes"));
    m_transfers->setChecked(true);
    m_byPass = addSwitch("byPass", tr("Passes"), tr("Colour by forward and backward pass, with micro-batch numbers"));
    connect(m_transfers, &QToolButton::toggled, this,
            [this](bool on) { setLanes(on ? LanesShown::All : LanesShown::Computation); });
    connect(m_byPass, &QToolButton::toggled, this,
            [this](bool on) { setColouring(on ? Colouring::ByPass : Colouring::ByKind); });
}

void TimelineView::setColouring(Colouring colouring)
{
    m_figure.setColouring(colouring);
    m_byPass->setChecked(colouring == Colouring::ByPass);
    update();
}

void TimelineView::setLanes(LanesShown lanes)
{
    m_figure.setLanes(lanes);
    m_transfers->setChecked(lanes == LanesShown::All);
    update();
}

QToolButton* TimelineView::addCriticalPathButton()
{
    QToolButton* button = addButton(tr("Critical path"), tr("Light the chain of spans that decides the step time"));
    button->setObjectName(QStringLiteral("criticalPath"));
    button->setCheckable(true);
    return button;
}

void TimelineView::selectNext()
{
    if (m_figure.isEmpty())
        return;
    const Duration start = m_figure.window().time.start;
    const Stretch from = m_figure.selection().value_or(Stretch{m_figure.window().firstDevice, 0, {start, start}});
    if (const std::optional<SpanPlace> next =
            firstSpanIn(*m_figure.timeline(), from.device, from.track, {from.time.end, m_figure.timeline()->length}))
        goTo(Stretch{next->device, next->track, next->time()});
}

void TimelineView::goTo(const std::optional<Stretch>& stretch)
{
    if (!stretch)
        return;
    const Stretch target = *stretch;
    TimelineWindow window = m_figure.window();
    if (target.time.end <= window.time.start || target.time.start >= window.time.end)
        window.time = window.time.shifted(target.time.start - window.time.start - window.time.length() / 2);
    window.firstDevice = std::clamp(window.firstDevice, target.device - window.devices + 1, target.device);
    m_figure.setWindow(window);
    m_figure.select(target);
    update();
    Q_EMIT selected(target);
}

void TimelineView::wheelEvent(QWheelEvent* event)
{
    const TimelineLayout* geometry = m_figure.layout();
    if (geometry == nullptr)
        return;
    const QRectF plot = geometry->plot();
    const QPointF offset = event->position() - plot.topLeft();
    const QPointF notches = QPointF(event->angleDelta()) / anglePerNotch;
    const double factor = std::pow(zoomPerNotch, notches.y());
    if (std::abs(notches.x()) > std::abs(notches.y()))
        pan(m_figure.window(), -panPerStep * notches.x(), 0);
    else if (event->modifiers().testFlag(Qt::ControlModifier))
        zoomDevices(factor, std::clamp(offset.y() / plot.height(), 0.0, 1.0));
    else
        zoomTime(factor, std::clamp(offset.x() / plot.width(), 0.0, 1.0));
}

void TimelineView::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton)
        m_drag = Drag{event->position(), m_figure.window(), event->modifiers().testFlag(Qt::ShiftModifier)};
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    const TimelineLayout* geometry = m_figure.layout();
    if (!m_drag || geometry == nullptr) {
        FigureView::mouseMoveEvent(event);
        return;
    }
    Drag& drag = *m_drag;
    const QPointF offset = event->position() - drag.from;
    drag.moved = drag.moved || offset.manhattanLength() >= QApplication::startDragDistance() / 2.0;
    if (!drag.moved)
        return;
    if (drag.measures) {
        const Duration from = geometry->timeAt(drag.from.x());
        const Duration to = geometry->timeAt(event->position().x());
        m_figure.setMeasure(Interval{std::min(from, to), std::max(from, to)});
        update();
        return;
    }
    setCursor(Qt::ClosedHandCursor);
    pan(drag.window, -offset.x() / geometry->plot().width(), -qRound(offset.y() / geometry->deviceHeight()));
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event)
{
    unsetCursor();
    const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
    const TimelineLayout* geometry = m_figure.layout();
    if (!drag || drag->moved || geometry == nullptr)
        return;
    const std::optional<int> device = geometry->deviceAt(event->position().y());
    if (device && event->position().x() < geometry->plot().left()) {
        Q_EMIT deviceChosen(*device);
        return;
    }
    const Duration time = geometry->timeAt(event->position().x());
    m_figure.selectAt(event->position());
    update();
    Q_EMIT timeChosen(time);
    if (const std::optional<Stretch> selection = m_figure.selection())
        Q_EMIT selected(*selection);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent*)
{
    showAll();
}

void TimelineView::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomTime(2, 0.5); break;
    case Qt::Key_Minus: zoomTime(0.5, 0.5); break;
    case Qt::Key_PageUp: zoomDevices(2, 0); break;
    case Qt::Key_PageDown: zoomDevices(0.5, 0); break;
    case Qt::Key_Left: pan(m_figure.window(), -panPerStep, 0); break;
    case Qt::Key_Right: pan(m_figure.window(), panPerStep, 0); break;
    case Qt::Key_Up: pan(m_figure.window(), 0, -1); break;
    case Qt::Key_Down: pan(m_figure.window(), 0, 1); break;
    case Qt::Key_BracketLeft: goTo(m_figure.cause()); break;
    case Qt::Key_BracketRight: selectNext(); break;
    case Qt::Key_Home:
    case Qt::Key_Escape: showAll(); break;
    default: FigureView::keyPressEvent(event);
    }
}

void TimelineView::zoomTime(double factor, double anchor)
{
    TimelineWindow window = m_figure.window();
    const Duration length = std::max(scaled(window.time.length(), 1 / factor), shortestTimelineView);
    window.time.start += scaled(window.time.length() - length, anchor);
    window.time.end = window.time.start + length;
    m_figure.setWindow(window);
    update();
}

void TimelineView::zoomDevices(double factor, double anchor)
{
    TimelineWindow window = m_figure.window();
    const double wanted = window.devices / factor;
    const int devices = std::max(1, static_cast<int>(factor > 1 ? std::floor(wanted) : std::ceil(wanted)));
    window.firstDevice += qRound((window.devices - devices) * anchor);
    window.devices = devices;
    m_figure.setWindow(window);
    update();
}

void TimelineView::pan(TimelineWindow from, double widths, int devices)
{
    from.time = from.time.shifted(scaled(from.time.length(), widths));
    from.firstDevice += devices;
    m_figure.setWindow(from);
    update();
}

void TimelineView::showAll()
{
    m_figure.showAll();
    m_figure.setMeasure(std::nullopt);
    update();
}

void TimelineView::light(int device, std::optional<TimeCategory> kind)
{
    const std::optional<Highlight> highlight = kind ? std::optional(Highlight{device, *kind}) : std::nullopt;
    if (highlight == m_figure.highlight())
        return;
    m_figure.setHighlight(highlight);
    update();
}

} // namespace shardscope
