#include "widgets/figures/runs/result_view.h"

#include <QMouseEvent>

namespace shardscope {
namespace {

class EmptyFigure final : public Figure {
public:
    explicit EmptyFigure(QString title) : m_title(std::move(title)) {}

    QString title() const override { return m_title; }
    bool isEmpty() const override { return true; }
    QString describeAt(QPointF) const override { return {}; }
    void writeCsv(std::ostream&) const override {}
    std::unique_ptr<Figure> copyForExport() const override { return std::make_unique<EmptyFigure>(m_title); }

protected:
    QString subtitle() const override { return {}; }
    std::vector<LegendEntry> legend(const Theme&) const override { return {}; }
    void paintData(QPainter&, QRectF, const Theme&) override {}

private:
    QString m_title;
};

} // namespace

ResultView::ResultView(const QString& kind, const QString& help, QWidget* parent)
    : FigureView(kind, help, parent), m_figure(std::make_unique<EmptyFigure>(QString()))
{
}

void ResultView::setFigure(std::unique_ptr<Figure> figure)
{
    // What is hidden stays so while the same figure is worked out again, as under a filter.
    if (figure->title() == m_figure->title())
        figure->hideSeries(m_figure->hiddenSeries());
    m_figure = std::move(figure);
    update();
}

void ResultView::showPlaceholder(const QString& title, const QString& text)
{
    setFigure(std::make_unique<EmptyFigure>(title));
    m_figure->setPlaceholder(text);
}

void ResultView::mouseMoveEvent(QMouseEvent* event)
{
    FigureView::mouseMoveEvent(event);
    setCursor(m_figure->runUnder(event->position()) != nullptr ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void ResultView::mouseReleaseEvent(QMouseEvent* event)
{
    // A copy, since loading the run may replace the figure.
    if (const Run* run = m_figure->runUnder(event->position()); run != nullptr && event->button() == Qt::LeftButton)
        Q_EMIT runChosen(Run(*run));
    else if (event->button() == Qt::LeftButton)
        Q_EMIT clicked(event->position());
}

} // namespace shardscope
