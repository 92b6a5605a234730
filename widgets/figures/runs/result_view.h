#pragma once

#include "widgets/canvas/figure_view.h"

namespace shardscope {

/// Shows whichever figure it is given, or says why there is none.
class ResultView final : public FigureView {
    Q_OBJECT

public:
    ResultView(const QString& kind, const QString& help, QWidget* parent = nullptr);

    Figure& figure() override { return *m_figure; }
    void setFigure(std::unique_ptr<Figure> figure);
    /// A new one, which is there until another is set.
    template <class Shown>
    Shown* showNew()
    {
        auto figure = std::make_unique<Shown>();
        Shown* shown = figure.get();
        setFigure(std::move(figure));
        return shown;
    }
    void showPlaceholder(const QString& title, const QString& text);

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);
    void clicked(QPointF position);

protected:
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    std::unique_ptr<Figure> m_figure;
};

} // namespace shardscope
