#pragma once

#include "core/presets/figure_edits.h"
#include "core/presets/figure_style.h"

#include <QColor>
#include <QFont>
#include <QStringList>

class QPalette;

namespace shardscope {

struct Theme {
    bool dark = false;
    QColor window;
    QColor panel; ///< behind figures
    QColor text;
    QColor muted;
    QColor line; ///< axes and borders
    QColor grid;
    QColor accent;
    QColor danger;
    QColor caution;
    QColor gain;
    // Of an export. On the screen they are the defaults.
    bool isForExport = false;
    FigureStyle style{};
    FigureEdits edits{};
    QString family{};

    const SeriesEdit& editOf(const QString& label) const
    {
        return edits.of(edits.series.empty() ? "" : label.toStdString());
    }

    /// Sized in pixels, so that a figure looks the same on the screen and in every format.
    QFont font(int pixels = 11, bool bold = false) const;
    /// Behind a label that may lie on a line.
    QColor backing() const { return style.isTransparent ? QColor(Qt::transparent) : panel; }

    /// `color` with `strength` of its contrast against the panel; opaque, so it exports alike everywhere.
    QColor faded(const QColor& color, double strength) const;
};

const Theme& lightTheme();
const Theme& darkTheme();
const Theme& themeOf(const QPalette& palette);

/// Sets the palette and the style sheet of the application.
void applyTheme(const Theme& theme);

/// Each once, whichever foundries supply it.
QStringList installedFamilies();
/// On white. Its family is empty if the style names one that is not installed.
Theme exportTheme(const FigureStyle& style, FigureEdits edits = {});

/// Enlarges the type of the whole application, and the figures with it.
void setTypeScale(double scale);
double typeScale();

QColor mixed(const QColor& one, const QColor& other, double shareOfOther);

} // namespace shardscope
