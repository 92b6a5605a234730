#include "widgets/figures/teaching/schedule_view.h"

#include "widgets/theme/qt_text.h"

#include <QMenu>
#include <QMouseEvent>
#include <QToolTip>

namespace shardscope {

ScheduleView::ScheduleView(QWidget* parent)
    : FigureView(QStringLiteral("schedule"),
                 tr("Drag a pass along its row, or choose it with the arrows and move it with Shift+arrows. S splits a "
                    "backward pass, or joins its halves."),
                 parent)
{
    setFocusPolicy(Qt::StrongFocus);
}

void ScheduleView::select(PassPlace place)
{
    const PassOrder& order = m_figure.chart()->order;
    place.stage = std::clamp(place.stage, 0, static_cast<int>(order.size()) - 1);
    if (order[place.stage].empty())
        return;
    place.index = std::clamp(place.index, 0, static_cast<int>(order[place.stage].size()) - 1);
    m_figure.select(place);
    showValues({10, height() / typeScale() - 60}, m_figure.describePass(place));
    update();
}

void ScheduleView::edit(const QString& verb, const std::function<int(PassOrder&, PassPlace)>& change)
{
    const std::optional<PassPlace> place = m_figure.selection();
    if (!place)
        return;
    const ScheduleChart& chart = *m_figure.chart();
    const QString name =
        toQt(nameOf(chart.order[place->stage][place->index], place->stage, chart.shape, PassNames::AsDrawn));
    PassOrder order = chart.order;
    const int index = change(order, *place);
    if (order == chart.order)
        return;
    Q_EMIT reordered(order, verb.arg(name));
    // The owner may have refused it.
    if (!m_figure.isEmpty() && m_figure.chart()->order == order)
        m_figure.select(PassPlace{place->stage, index});
}

void ScheduleView::moveBy(int places)
{
    edit(tr("Move %1"), [places](PassOrder& order, PassPlace place) {
        const std::vector<OrderedPass>& row = order[place.stage];
        const int first = place.index - (place.index > 0 && row[place.index - 1].isPairedWithNext ? 1 : 0);
        return movePass(order, place,
                        places < 0 ? first + places : first + (row[first].isPairedWithNext ? 2 : 1) + places);
    });
}

void ScheduleView::splitOrJoinSelected()
{
    edit(tr("Split or join %1"), splitOrJoin);
}

void ScheduleView::mousePressEvent(QMouseEvent* event)
{
    m_figure.select(m_figure.passAt(event->position()));
    m_isDragging = event->button() == Qt::LeftButton && m_figure.selection();
    update();
}

void ScheduleView::mouseMoveEvent(QMouseEvent* event)
{
    const std::optional<PassPlace>& place = m_figure.selection();
    if (!m_isDragging || !place) {
        FigureView::mouseMoveEvent(event);
        setCursor(m_figure.passAt(event->position()) ? Qt::OpenHandCursor : Qt::ArrowCursor);
        return;
    }
    QToolTip::hideText();
    setCursor(Qt::ClosedHandCursor);
    m_figure.showGap(m_figure.gapAt(place->stage, event->position().x()));
    update();
}

void ScheduleView::mouseReleaseEvent(QMouseEvent* event)
{
    m_figure.showGap(std::nullopt);
    unsetCursor();
    update();
    if (std::exchange(m_isDragging, false))
        edit(tr("Move %1"), [&](PassOrder& order, PassPlace place) {
            return movePass(order, place, m_figure.gapAt(place.stage, event->position().x()));
        });
}

void ScheduleView::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    const int across = key == Qt::Key_Right ? 1 : key == Qt::Key_Left ? -1 : 0;
    const int down = key == Qt::Key_Down ? 1 : key == Qt::Key_Up ? -1 : 0;
    const std::optional<PassPlace> place = m_figure.selection();
    if (m_figure.isEmpty() || (across == 0 && down == 0 && key != Qt::Key_S))
        FigureView::keyPressEvent(event);
    else if (key == Qt::Key_S)
        splitOrJoinSelected();
    else if (place && across != 0 && event->modifiers().testFlag(Qt::ShiftModifier))
        moveBy(across);
    else
        select(place ? PassPlace{place->stage + down, place->index + across} : PassPlace());
}

void ScheduleView::fillMenu(QMenu& menu, QPointF position)
{
    if (const std::optional<PassPlace> pointed = m_figure.passAt(position))
        m_figure.select(pointed);
    const std::optional<PassPlace> place = m_figure.selection();
    if (!place)
        return;
    const PassLetter letter = m_figure.chart()->order[place->stage][place->index].letter;
    menu.addAction(tr("Move &Earlier\tShift+Left"), this, [this] { moveBy(-1); });
    menu.addAction(tr("Move &Later\tShift+Right"), this, [this] { moveBy(1); });
    if (letter != PassLetter::Forward)
        menu.addAction(letter == PassLetter::Backward ? tr("&Split into I and W\tS") : tr("&Join I and W\tS"), this,
                       &ScheduleView::splitOrJoinSelected);
}

} // namespace shardscope
