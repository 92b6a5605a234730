#include "widgets/basics/panes.h"

namespace shardscope {

namespace {

QBoxLayout* filledWith(QBoxLayout* box, std::initializer_list<Pane> panes, int spacing)
{
    box->setSpacing(spacing);
    for (const Pane& pane : panes) {
        if (pane.widget != nullptr)
            box->addWidget(pane.widget, pane.share);
        else if (pane.layout != nullptr)
            box->addLayout(pane.layout, pane.share);
        else
            box->addStretch();
    }
    return box;
}

class WrappingRow final : public QWidget {
public:
    WrappingRow(Pane first, Pane second)
        : m_first(first.layout), m_second(second.layout), m_box(hbox({first, second}, 4))
    {
        arrange(this, m_box);
    }

    QSize minimumSizeHint() const override
    {
        return {std::max(m_first->minimumSize().width(), m_second->minimumSize().width()),
                m_box->minimumSize().height()};
    }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override
    {
        const bool fits =
            m_first->minimumSize().width() + m_box->spacing() + m_second->minimumSize().width() <= width();
        m_box->setDirection(fits ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    }

private:
    QLayout* m_first;
    QLayout* m_second;
    QBoxLayout* m_box;
};

} // namespace

QWidget* wrappingRow(QLayout* first, int firstShare, QLayout* second, int secondShare)
{
    return new WrappingRow({first, firstShare}, {second, secondShare});
}

QBoxLayout* hbox(std::initializer_list<Pane> panes, int spacing)
{
    return filledWith(new QHBoxLayout, panes, spacing);
}

QBoxLayout* vbox(std::initializer_list<Pane> panes, int spacing)
{
    return filledWith(new QVBoxLayout, panes, spacing);
}

QWidget* arrange(QWidget* widget, QLayout* layout, QMargins margins)
{
    layout->setContentsMargins(margins);
    widget->setLayout(layout);
    return widget;
}

QSplitter* divide(QSplitter* splitter, const char* key, std::initializer_list<Pane> panes)
{
    splitter->setObjectName(key);
    splitter->setHandleWidth(6);
    splitter->setChildrenCollapsible(false);
    QList<int> sizes;
    for (const Pane& pane : panes) {
        splitter->addWidget(pane.widget);
        // A splitter puts each under the one before, and a screen reader would read them backwards.
        pane.widget->raise();
        // Far more than there is, so that they count as proportions.
        sizes << 100 * pane.share;
    }
    splitter->setSizes(sizes);
    return splitter;
}

void chainTabOrder(QWidget& before, QWidget& part)
{
    QWidget* last = &before;
    for (QWidget* control : part.findChildren<QWidget*>()) {
        if (control->window() == part.window() && (control->focusPolicy() & Qt::TabFocus) != 0 &&
            control->focusProxy() == nullptr)
            QWidget::setTabOrder(std::exchange(last, control), control);
    }
}

QScrollArea* scrolling(QWidget* content)
{
    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setFrameShape(QFrame::NoFrame);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
}

} // namespace shardscope
