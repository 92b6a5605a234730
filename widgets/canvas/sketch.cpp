#include "widgets/canvas/sketch.h"

#include <QFontMetricsF>
#include <QPaintEngine>
#include <QPainterPath>

namespace shardscope {
namespace {

class SketchEngine final : public QPaintEngine {
public:
    explicit SketchEngine(Sketch& sketch) : QPaintEngine(AllFeatures), m_sketch(sketch) {}

    bool begin(QPaintDevice* /*device*/) override { return true; }
    bool end() override { return true; }
    void updateState(const QPaintEngineState& /*changes*/) override {}
    Type type() const override { return User; }
    /// Figures hold bitmaps only on the screen.
    void drawPixmap(const QRectF& /*target*/, const QPixmap& /*pixmap*/, const QRectF& /*source*/) override {}

    void drawPath(const QPainterPath& path) override
    {
        for (const QPolygonF& part : path.toSubpathPolygons())
            keep(part, true);
    }

    using QPaintEngine::drawPolygon;
    void drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) override
    {
        QPolygonF shape(QList(points, points + count));
        if (mode != PolylineMode && count > 0)
            shape << points[0];
        keep(shape, mode != PolylineMode);
    }

    void drawTextItem(const QPointF& origin, const QTextItem& item) override
    {
        const QTransform& transform = state->transform();
        const QRectF ink = QFontMetricsF(item.font()).tightBoundingRect(item.text()).translated(origin);
        if (!item.text().trimmed().isEmpty())
            m_sketch.texts.push_back({item.text(), transform.map(origin), transform.mapRect(ink),
                                      item.font().pixelSize() * scale(), item.font().bold(), !transform.isRotating(),
                                      state->pen().color()});
    }

private:
    double scale() const { return std::hypot(state->transform().m21(), state->transform().m22()); }

    void keep(const QPolygonF& points, bool isFilled)
    {
        const QPen pen = state->pen();
        const auto visible = [](const QBrush& brush) {
            return brush.style() != Qt::NoBrush && brush.color().alpha() > 0 ? brush.color() : QColor();
        };
        Sketch::Shape shape{state->transform().map(points), isFilled ? visible(state->brush()) : QColor(),
                            pen.style() != Qt::NoPen ? visible(pen.brush()) : QColor(), pen.widthF() * scale(),
                            pen.style() != Qt::SolidLine};
        if (shape.stroke.isValid() || (shape.fill.isValid() && !shape.points.boundingRect().isEmpty()))
            m_sketch.shapes.push_back(std::move(shape));
    }

    Sketch& m_sketch;
};

} // namespace

Sketch::Sketch(QSizeF size, Keeps keeps) : m_size(size), m_keeps(keeps), m_engine(std::make_unique<SketchEngine>(*this))
{
}

Sketch::~Sketch() = default;

Sketch* Sketch::takingData(const QPainter& painter)
{
    auto* sketch = dynamic_cast<Sketch*>(painter.device());
    return sketch != nullptr && sketch->m_keeps == Keeps::Data ? sketch : nullptr;
}

QPaintEngine* Sketch::paintEngine() const
{
    return m_engine.get();
}

int Sketch::metric(PaintDeviceMetric metric) const
{
    switch (metric) {
    case PdmWidth: return qCeil(m_size.width());
    case PdmHeight: return qCeil(m_size.height());
    case PdmDpiX:
    case PdmDpiY:
    case PdmPhysicalDpiX:
    case PdmPhysicalDpiY: return static_cast<int>(pixelsPerInch);
    case PdmDevicePixelRatioScaled: return static_cast<int>(devicePixelRatioFScale());
    default: return 1;
    }
}

} // namespace shardscope
