#include "widgets/figures/timeline/timeline_view.h"

#include "core/tensors/collective_play.h"
#include "widgets/figures/timeline/find_bar.h"
#include "widgets/figures/timeline/range_table.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QMenu>
#include <QShortcut>
#include <QToolButton>
#include <QWheelEvent>

#include <cmath>

namespace shardscope {
namespace {

constexpr double zoomPerNotch = 1.35;
constexpr double anglePerNotch = 120;
constexpr double panPerStep = 0.15;

int headingHeight()
{
    return qRound(28 * typeScale());
}

Duration scaled(Duration duration, double factor)
{
    return Duration(std::llround(static_cast<double>(duration.count()) * std::clamp(factor, -4.0, 4.0)));
}

} // namespace

TimelineView::TimelineView(QWidget* parent)
    : FigureView(QStringLiteral("timeline"),
                 tr("Scroll or +/− zooms down to the kernels, drag or arrows pan, Shift+drag sums up a range, Ctrl+F "
                    "finds spans, Home shows all, a double click opens a collective. Right-click for more."),
                 parent)
{
    setFocusPolicy(Qt::StrongFocus);
    connect(addButton(tr("Fit"), tr("Show the whole step")), &QToolButton::clicked, this, &TimelineView::showAll);
    QToolButton* finder = addButton(tr("Find"), tr("Find spans by their name or kind (Ctrl+F)"));
    finder->setObjectName(QStringLiteral("find"));
    connect(finder, &QToolButton::clicked, this, [this] { find(); });
    connect(new QShortcut(QKeySequence::Find, this), &QShortcut::activated, finder, &QToolButton::click);
    const auto addSwitch = [this](const char* name, const QString& text, const QString& help) {
        QToolButton* button = addButton(text, help);
        button->setObjectName(name);
        button->setCheckable(true);
        return button;
    };
    m_transfers = addSwitch("transfers", tr("Comm."), tr("Show the rows of communication"));
    m_transfers->setAccessibleName(tr("Communication"));
    m_transfers->setChecked(true);
    m_byPass = addSwitch("byPass", tr("Passes"), tr("Colour by forward and backward pass, with micro-batch numbers"));
    connect(m_transfers, &QToolButton::toggled, this,
            [this](bool on) { setLanes(on ? LanesShown::All : LanesShown::Computation); });
    connect(m_byPass, &QToolButton::toggled, this,
            [this](bool on) { setColouring(on ? Colouring::ByPass : Colouring::ByKind); });
    setColouring(Colouring::ByPass);
}

void TimelineView::setTimeline(std::shared_ptr<const Timeline> timeline, const QString& caption)
{
    m_figure.setTimeline(std::move(timeline), caption);
    m_byPass->setVisible(m_figure.isEmpty() || m_figure.knowsPasses());
    m_drag.reset();
    if (m_rangeTable != nullptr)
        m_rangeTable->hide();
    if (m_findBar != nullptr)
        searchSpans();
    update();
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
    // A copy, since it may be the cause of the selection that it replaces.
    const Stretch target = *stretch;
    reveal(target);
    Q_EMIT selected(target);
}

void TimelineView::reveal(Stretch target)
{
    TimelineWindow window = m_figure.window();
    if (target.time.end <= window.time.start || target.time.start >= window.time.end)
        window.time = window.time.shifted(target.time.start - window.time.start - window.time.length() / 2);
    window.firstDevice = std::clamp(window.firstDevice, target.device - window.devices + 1, target.device);
    m_figure.setWindow(window);
    dropRange();
    m_figure.select(target);
}

void TimelineView::showTime(Interval time)
{
    TimelineWindow window = m_figure.window();
    window.time = time;
    m_figure.setWindow(window);
    update();
}

void TimelineView::zoomAround(Interval time, int times)
{
    const Duration margin = std::max(time.length(), shortestTimelineView) * (times - 1) / 2;
    showTime({time.start - margin, time.end + margin});
}

void TimelineView::find(const QString& words)
{
    if (m_findBar == nullptr) {
        m_findBar = new FindBar(this);
        connect(m_findBar, &FindBar::stepRequested, this, &TimelineView::goToMatch);
        connect(m_findBar, &FindBar::wordsChanged, this, &TimelineView::searchSpans);
    }
    m_findBar->open(words);
    placeFloats();
}

void TimelineView::searchSpans()
{
    const auto show = [this](std::shared_ptr<const SpanMatches> matches) {
        m_figure.setMatches(std::move(matches));
        m_findBar->showCount(m_figure.matches());
        placeFloats();
        update();
    };
    const auto search = [timeline = m_figure.timeline(), words = m_findBar->words().toStdString()] {
        return timeline && !words.empty() ? std::make_shared<const SpanMatches>(findSpans(*timeline, words)) : nullptr;
    };
    // A simulated step has few, and is searched at once so that what is lit does not flicker as a knob turns.
    if (constexpr std::size_t mostPatternsAtOnce = 2000;
        m_figure.isEmpty() || m_figure.timeline()->patterns.size() <= mostPatternsAtOnce) {
        m_search.abandon();
        show(search());
        return;
    }
    m_search.start(tr("Finding spans"),
                   [show, search](LatestJob::Control&) { return [show, matches = search()] { show(matches); }; });
}

void TimelineView::goToMatch(Seek seek)
{
    const SpanMatches* matches = m_figure.matches();
    if (matches == nullptr)
        return;
    const TimelineWindow window = m_figure.window();
    const std::optional<Stretch> from = m_figure.selection();
    const SpanOrder edge{seek == Seek::Forwards ? window.time.start : window.time.end, -1};
    const std::optional<SpanPlace> match =
        nextSpan(matches->spans, from ? SpanOrder{from->time.start, from->device, from->track} : edge, seek);
    if (!match)
        return;
    if (constexpr int mostLengthsShown = 40; window.time.length() / mostLengthsShown > match->time().length())
        zoomAround(match->time(), mostLengthsShown / 2);
    if (match->track >= std::ssize(matches->spans.devices[match->device].computation.tracks))
        setLanes(LanesShown::All);
    reveal({match->device, match->track, match->time()});
}

void TimelineView::summarise(Interval range)
{
    if (m_figure.isEmpty() || range.length() <= Duration::zero())
        return;
    if (m_rangeTable == nullptr) {
        m_rangeTable = new RangeTable(this);
        connect(m_rangeTable, &RangeTable::nameChosen, this, &TimelineView::find);
        connect(m_rangeTable, &RangeTable::dismissed, this, &TimelineView::dropRange);
    }
    const Timeline& timeline = *m_figure.timeline();
    const TimelineWindow& window = m_figure.window();
    m_figure.setMeasure(range);
    m_rangeTable->showRange(timeline, std::span(timeline.devices).subspan(window.firstDevice, window.devices), range);
    placeFloats();
    update();
}

void TimelineView::dropRange()
{
    if (m_rangeTable != nullptr && m_rangeTable->isAncestorOf(QApplication::focusWidget()))
        setFocus();
    if (m_rangeTable != nullptr)
        m_rangeTable->hide();
    m_figure.setMeasure(std::nullopt);
    update();
}

/// The find bar lies over the subtitle, and the table on the side where it hides less of its range.
void TimelineView::placeFloats()
{

    if (m_findBar != nullptr) {
        m_findBar->adjustSize();
        m_findBar->move(qRound(76 * typeScale()), 2);
    }
    if (m_rangeTable == nullptr)
        return;
    const QRect room = rect().adjusted(4, headingHeight(), -4, -4);
    const std::optional<Interval> range = m_figure.measure();
    const Interval shown = m_figure.window().time;
    const bool goesLeft = range && range->start - shown.start > shown.end - range->end;
    const QSize size = QSize(88 * fontMetrics().averageCharWidth(), m_rangeTable->fullHeight()).boundedTo(room.size());
    m_rangeTable->setGeometry({{goesLeft ? room.left() : room.right() - size.width(), room.top()}, size});
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/)
{
    placeFloats();
}

void TimelineView::fillMenu(QMenu& menu, QPointF position)
{
    const std::optional<Stretch> stretch =
        rect().contains(position.toPoint()) ? m_figure.stretchAt(position) : m_figure.selection();
    // The timeline may be replaced while the menu is open.
    const auto add = [&, timeline = m_figure.timeline()](const QString& text, const std::function<void()>& action) {
        menu.addAction(text, this, [this, timeline, action] {
            if (timeline == m_figure.timeline())
                action();
        });
    };
    if (stretch) {
        const Timeline& timeline = *m_figure.timeline();
        if (const std::optional<FigureFlags> collective = collectiveIn(stretch))
            add(tr("Show How This C&ollective Works\tEnter"),
                [this, flags = *collective] { Q_EMIT collectiveChosen(flags); });
        add(tr("&Zoom to This"), [this, time = stretch->time] { zoomAround(time, 2); });
        add(tr("Se&lect This"), [this, stretch] { goTo(stretch); });
        if (m_figure.knowsCauses())
            add(tr("Go to What It &Waited For"), [this, stretch] {
                m_figure.select(stretch);
                goTo(m_figure.cause());
            });
        if (const std::optional<SpanPlace> span = firstSpanIn(timeline, stretch->device, stretch->track, stretch->time);
            span && span->time() == stretch->time)
            add(tr("Find All of This &Name"), [this, name = toQt(timeline.names[span->span->name])] { find(name); });
        add(tr("Show Only %1").arg(withoutMnemonics(toQt(timeline.devices[stretch->device].name))),
            [this, device = stretch->device] {
                m_figure.setWindow({m_figure.window().time, device, 1, m_figure.window().hidesCommunication});
                update();
            });
        add(tr("Sum Up &This Stretch"), [this, time = stretch->time] { summarise(time); });
        if (const QString text = m_figure.describeAt(position); !text.isEmpty())
            add(tr("&Copy Its Figures"), [text] { QApplication::clipboard()->setText(text); });
    }
    add(tr("&Sum Up What Is on Show\tS"), [this] { summarise(m_figure.window().time); });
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
    if (event->button() != Qt::LeftButton)
        return;
    m_drag = Drag{event->position(), m_figure.window(),
                  event->modifiers().testFlag(Qt::ShiftModifier) ? Dragged::Range : Dragged::Lanes};
    if (const Minimap& minimap = m_figure.minimap(); minimap.rect().contains(event->position())) {
        constexpr double gripPx = 3;
        const Interval shown = m_drag->window.time;
        const bool isOnFrame = shown.length() < minimap.timeAt(minimap.rect().right()) &&
                               minimap.timeAt(event->position().x() + gripPx) >= shown.start &&
                               minimap.timeAt(event->position().x() - gripPx) <= shown.end;
        m_drag->what = isOnFrame ? Dragged::MinimapFrame : Dragged::MinimapStretch;
    }
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    if (m_drag)
        dragTo(event->position());
    else
        FigureView::mouseMoveEvent(event);
}

void TimelineView::dragTo(QPointF position)
{
    const TimelineLayout* geometry = m_figure.layout();
    if (!m_drag || geometry == nullptr)
        return;
    Drag& drag = *m_drag;
    const QPointF offset = position - drag.from;
    drag.moved = drag.moved || offset.manhattanLength() >= QApplication::startDragDistance() / 2.0;
    if (!drag.moved)
        return;
    const auto between = [&](const auto& axis) {
        const Duration from = axis.timeAt(drag.from.x());
        const Duration to = axis.timeAt(position.x());
        return Interval{std::min(from, to), std::max(from, to)};
    };
    const Minimap& minimap = m_figure.minimap();
    switch (drag.what) {
    case Dragged::Range:
        m_figure.setMeasure(between(*geometry));
        update();
        break;
    case Dragged::MinimapStretch: showTime(between(minimap)); break;
    case Dragged::MinimapFrame:
        showTime(drag.window.time.shifted(minimap.timeAt(position.x()) - minimap.timeAt(drag.from.x())));
        break;
    case Dragged::Lanes:
        setCursor(Qt::ClosedHandCursor);
        pan(drag.window, -offset.x() / geometry->plot().width(), -qRound(offset.y() / geometry->deviceHeight()));
        break;
    }
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event)
{
    unsetCursor();
    const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
    const TimelineLayout* geometry = m_figure.layout();
    if (!drag || geometry == nullptr)
        return;
    if (const std::optional<Interval> range = m_figure.measure(); range && drag->moved && drag->what == Dragged::Range)
        summarise(*range);
    if (const Interval shown = drag->window.time; !drag->moved && drag->what == Dragged::MinimapStretch)
        showTime(shown.shifted(m_figure.minimap().timeAt(drag->from.x()) - shown.start - shown.length() / 2));
    if (drag->moved || drag->what == Dragged::MinimapStretch || drag->what == Dragged::MinimapFrame)
        return;
    const std::optional<int> device = geometry->deviceAt(event->position().y());
    if (device && event->position().x() < geometry->plot().left()) {
        Q_EMIT deviceChosen(*device);
        return;
    }
    const Duration time = geometry->timeAt(event->position().x());
    dropRange();
    m_figure.select(m_figure.stretchAt(event->position()));
    Q_EMIT timeChosen(time);
    if (const std::optional<Stretch> selection = m_figure.selection())
        Q_EMIT selected(*selection);
}

std::optional<FigureFlags> TimelineView::collectiveIn(const std::optional<Stretch>& stretch) const
{
    const std::optional<SpanPlace> place =
        stretch ? firstSpanIn(*m_figure.timeline(), stretch->device, stretch->track, stretch->time) : std::nullopt;
    if (!place)
        return std::nullopt;
    const std::string& name = m_figure.timeline()->names[place->span->name];
    const std::optional<CollectiveKind> kind = collectiveKindOf(place->span->kind, name);
    if (!kind)
        return std::nullopt;
    FigureFlags flags{{"--collective", std::string(keyOf(*kind))}, {"--of", name}};
    // A trace's collective is not one of the plan's, so it brings its own size.
    if (!m_figure.knowsCauses() && place->span->bytes > 0)
        flags["--bytes"] = QString::number(place->span->bytes, 'f', 0).toStdString();
    return flags;
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const std::optional<FigureFlags> collective = collectiveIn(m_figure.stretchAt(event->position())))
        Q_EMIT collectiveChosen(*collective);
    else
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
    case Qt::Key_Return:
        if (const std::optional<FigureFlags> collective = collectiveIn(m_figure.selection()))
            Q_EMIT collectiveChosen(*collective);
        break;
    case Qt::Key_S: summarise(m_figure.window().time); break;
    case Qt::Key_Escape:
        if (m_figure.measure())
            dropRange();
        else
            showAll();
        break;
    case Qt::Key_Home: showAll(); break;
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
    updateLanes();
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
    updateLanes();
}

void TimelineView::updateLanes()
{
    update(rect().adjusted(0, headingHeight(), 0, 0));
}

void TimelineView::showAll()
{
    m_figure.refit();
    dropRange();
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
