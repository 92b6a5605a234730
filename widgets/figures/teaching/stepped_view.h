#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/canvas/stepped_figure.h"

namespace shardscope {

/// Goes through a figure's frames by the arrow keys, or by a click on its strip.
class SteppedView final : public FigureView {
    Q_OBJECT

public:
    SteppedView(const QString& kind, const QString& help, std::unique_ptr<SteppedFigure> figure,
                QWidget* parent = nullptr);

    SteppedFigure& figure() override { return *m_figure; }
    void setFigure(std::unique_ptr<SteppedFigure> figure);
    /// Says whether there is such a frame.
    bool showFrame(int frame);

Q_SIGNALS:
    void frameChanged();

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::unique_ptr<SteppedFigure> m_figure;
};

} // namespace shardscope
