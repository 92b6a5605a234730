#pragma once

#include "widgets/canvas/series.h"

#include <QPaintDevice>

namespace shardscope {

/// A paint device that keeps what is drawn on it, to be measured or to be written in another language.
class Sketch final : public QPaintDevice {
public:
    /// With `Data`, charts and legends hand over what they hold in place of drawing it.
    enum class Keeps : std::uint8_t { Shapes, Data };

    struct Shape {
        QPolygonF points;
        QColor fill; ///< not valid if it has none, and likewise the stroke
        QColor stroke;
        double strokeWidth = 0;
        bool isDashed = false;
    };

    struct Text {
        QString text;
        QPointF origin; ///< the start of its baseline
        QRectF ink;
        double pixels = 0;
        bool isBold = false;
        bool isUpright = true;
        QColor color;
    };

    struct Panel {
        PlotFrame frame;
        std::vector<Series> series{};
        BarLayout bars{};
    };

    struct LegendPart {
        LegendEntry entry;
        QRectF place;
    };

    Sketch(QSizeF size, Keeps keeps);
    Sketch(const Sketch&) = delete;
    Sketch& operator=(const Sketch&) = delete;
    ~Sketch() override;

    /// The sketch that is being painted, if it keeps data; else null.
    static Sketch* takingData(const QPainter& painter);

    QPaintEngine* paintEngine() const override;

    // In the order of painting.
    std::vector<Shape> shapes;
    std::vector<Text> texts;
    std::vector<Panel> panels;
    std::vector<LegendPart> legend;

protected:
    int metric(PaintDeviceMetric metric) const override;

private:
    QSizeF m_size;
    Keeps m_keeps;
    std::unique_ptr<QPaintEngine> m_engine;
};

} // namespace shardscope
