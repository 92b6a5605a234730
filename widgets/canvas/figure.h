#pragma once

#include "widgets/canvas/legend.h"

#include <QStringList>

#include <iosfwd>
#include <memory>

namespace shardscope {

/// What an export can change of an axis: nothing, its title, its range too, or also its scale.
enum class AxisFreedom : std::uint8_t { None, Title, Range, Scale };

/// A figure is drawn by one piece of code for the screen and for every export format. This class draws what they
/// share: the heading, the legend and the empty state.
class Figure {
public:
    Figure() = default;
    Figure(const Figure&) = delete;
    Figure& operator=(const Figure&) = delete;
    virtual ~Figure() = default;

    /// `headingInset` keeps the right end of the heading free for a view's buttons.
    void paint(QPainter& painter, QSizeF size, const Theme& theme, double headingInset = 0);

    /// Shown while the figure has no data.
    void setPlaceholder(QString text) { m_placeholder = std::move(text); }

    /// Whether what it shows rests on layer profiles that were not measured. The heading then says so.
    virtual bool isSynthetic() const { return false; }

    virtual QString title() const = 0;
    virtual bool isEmpty() const = 0;

    /// Plain text about what lies at `position` in the last painting; empty if nothing does.
    virtual QString describeAt(QPointF position) const = 0;

    /// The run that a click there would load; null if there is none.
    virtual const Run* runUnder(QPointF /*position*/) const { return nullptr; }

    virtual void writeCsv(std::ostream& out) const = 0;

    /// The same data, to be laid out afresh. What the view has changed, such as a zoom, travels as flags.
    virtual std::unique_ptr<Figure> copyForExport() const = 0;
    /// The flags of `plot` that give the view that is on show.
    virtual FigureFlags shownFlags() const { return {}; }
    /// Those that are its own. Throws InputError.
    virtual void takeFlags(const FigureFlags& /*flags*/) {}
    /// Across, and up.
    virtual std::array<AxisFreedom, 2> axisFreedom() const { return {AxisFreedom::Scale, AxisFreedom::Scale}; }
    bool hasAxes() const { return axisFreedom() != std::array{AxisFreedom::None, AxisFreedom::None}; }
    /// In the last painting.
    double headingBottom() const { return m_headingBottom; }
    virtual QSize exportSize() const { return {560, 380}; }
    /// For an export whose width alone is given.
    virtual double exportHeightAt(double width) const;

    /// While it is steady, new data leave the axes where they are, unless they do not fit them.
    void setSteady(bool isSteady) { m_isSteady = isSteady; }
    bool isSteady() const { return m_isSteady; }
    /// Fits the axes to the data again.
    virtual void refit() { m_dataArea = {}; }

    /// By their labels in the legend.
    virtual void hideSeries(const QStringList& labels) { m_hidden = labels; }
    /// Whether its legend has all that a zoom or a pointer could bring up, and so more than one drawing may show.
    virtual bool listsMoreThanItShows() const { return false; }
    void leaveOutOfLegend(QStringList labels) { m_unlisted = std::move(labels); }
    const QStringList& hiddenSeries() const { return m_hidden; }
    /// The series whose entry lay there in the last painting; empty if none did.
    QString seriesAt(QPointF position) const;

    // These need data.

    /// The legend as it is drawn: on the screen a hidden series is faded, and an export has its edits.
    std::vector<LegendEntry> shownLegend(const Theme& theme) const;
    virtual QString subtitle() const = 0;
    virtual std::vector<LegendEntry> legend(const Theme& theme) const = 0;

protected:
    virtual LegendPlace legendPlace() const { return LegendPlace::Above; }
    /// Comes before the legend, for a figure that leaves series out where it has little room.
    virtual void fitTo(QSizeF /*withLegend*/, const Theme& /*theme*/) {}
    virtual void paintData(QPainter& painter, QRectF area, const Theme& theme) = 0;
    /// Within the axes, as last painted into `area`.
    virtual QRectF plotWithin(QRectF area) const { return area.adjusted(56, 20, -10, -46); }

private:
    friend class FacetFigure;
    friend class PanelFigure;

    // The first two return what they leave of `area`.
    QRectF paintHeading(QPainter& painter, QRectF area, const Theme& theme, double inset) const;
    QRectF paintLegendOutside(QPainter& painter, QRectF area, const Theme& theme);
    void paintWithNotes(QPainter& painter, QRectF area, const Theme& theme);
    void paintWithLegend(QPainter& painter, QRectF area, const Theme& theme);

    QString m_placeholder = QStringLiteral("Nothing to show");
    bool m_isSteady = false;
    double m_headingBottom = 0;
    QStringList m_hidden;
    QStringList m_unlisted;
    std::vector<std::pair<QRectF, QString>> m_seriesPlaces;
    // As last painted. A legend that grows shorter does not move a steady figure's axes.
    QRectF m_area;
    QRectF m_dataArea;
};

} // namespace shardscope
