#include "app/window/clicker.h"

#include "app/panels/lesson_page.h"
#include "app/panels/lesson_panel.h"
#include "app/tabs/tensors_tab.h"
#include "app/window/main_window.h"

#include <QShortcut>

namespace shardscope {

Clicker::Clicker(MainWindow& window) : QObject(&window), m_window(window)
{
    for (const Qt::Key key : {Qt::Key_PageDown, Qt::Key_Right})
        m_keys << new QShortcut(key, &window, this, [this] { move(1); });
    for (const Qt::Key key : {Qt::Key_PageUp, Qt::Key_Left})
        m_keys << new QShortcut(key, &window, this, [this] { move(-1); });
    m_keys << new QShortcut(Qt::Key_Escape, &window, this, &Clicker::escaped);
    setEnabled(false);
}

void Clicker::setEnabled(bool isEnabled)
{
    for (QShortcut* key : std::as_const(m_keys))
        key->setEnabled(isEnabled);
}

void Clicker::move(int direction)
{
    const bool isInLesson = m_window.document().isInLesson();
    // A lesson's step speaks of one operation of a layer, but of all the rounds of a collective.
    if (auto* tensors = qobject_cast<TensorsTab*>(m_window.workspace().currentWidget());
        tensors != nullptr && (!isInLesson || tensors->showsCollective()) && tensors->stepBy(direction))
        return;
    if (isInLesson && direction > 0)
        m_window.sidePanels().lessons().page().advance();
    else if (isInLesson)
        m_window.sidePanels().lessons().page().retreat();
}

} // namespace shardscope
