#pragma once

#include "core/analysis/speedup.h"

#include <QColor>
#include <QFont>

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

    /// `color` with `strength` of its contrast against the panel; opaque, so it exports alike everywhere.
    QColor faded(const QColor& color, double strength) const;
};

const Theme& lightTheme();
const Theme& darkTheme();
const Theme& themeOf(const QPalette& palette);

/// Sets the style, the palette and the style sheet of the application.
void applyTheme(const Theme& theme);

// The colours that readers of the papers know, and ours for the rest.
QColor colorOf(Kind kind);
QColor colorOf(Style style);
QColor colorOf(StyleGroup style);
QColor colorOf(MemoryUse use);
QColor colorOf(PassKind pass);

/// For values that have no order.
QColor categoryColor(int index);

/// For `count` values in order, from violet to yellow.
QColor rampColor(int index, int count);

/// Paler for each later chunk of a stage.
QColor passColor(PassKind pass, int chunk, int chunks);

/// Sized in pixels, so that a figure looks the same on the screen and in every format.
QFont figureFont(int pixels = 11, bool bold = false);

} // namespace shardscope
