#pragma once

#include "widgets/figures/legend.h"

#include <iosfwd>
#include <memory>

namespace shardscope {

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

    /// The same data and range without hover state, to be laid out afresh at another size.
    virtual std::unique_ptr<Figure> copyForExport() const = 0;

    virtual QSize exportSize() const { return {560, 380}; }

protected:
    virtual QString subtitle() const = 0;
    virtual std::vector<LegendEntry> legend(const Theme& theme) const = 0;
    virtual LegendPlace legendPlace() const { return LegendPlace::Above; }
    virtual void paintData(QPainter& painter, QRectF area, const Theme& theme) = 0;

private:
    friend class FacetFigure;

    void paintHeading(QPainter& painter, QRectF area, const Theme& theme) const;

    QString m_placeholder = QStringLiteral("Nothing to show");
};

} // namespace shardscope
