#include "widgets/canvas/accessible_figure.h"

#include "widgets/canvas/figure_view.h"

#include <QAccessibleWidget>

namespace shardscope {
namespace {

class AccessibleFigure final : public QAccessibleWidget {
public:
    explicit AccessibleFigure(FigureView* view) : QAccessibleWidget(view, QAccessible::Chart), m_view(view) {}

    QString text(QAccessible::Text which) const override
    {
        if (which == QAccessible::Name && !m_view->figure().title().isEmpty())
            return m_view->figure().title();
        if (which == QAccessible::Description)
            return m_view->readout() + QStringLiteral(". ") + m_view->statusTip();
        return QAccessibleWidget::text(which);
    }

private:
    FigureView* m_view;
};

QAccessibleInterface* accessibleFigureOf(const QString& /*className*/, QObject* object)
{
    auto* view = qobject_cast<FigureView*>(object);
    return view != nullptr ? new AccessibleFigure(view) : nullptr;
}

} // namespace

void describeFiguresToScreenReaders()
{
    QAccessible::installFactory(accessibleFigureOf);
}

} // namespace shardscope
