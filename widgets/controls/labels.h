#pragma once

#include <QLabel>

namespace shardscope {

/// A label that shows its text literally. `role` selects its look in the style sheet.
QLabel* plainLabel(const QString& text = {}, const char* role = "");

/// For text that changes with every edit. It takes the width that it is given and can be selected.
QLabel* readoutLabel(const char* role = "");

/// One line that ends in "…" where it has no room, and then shows the whole in its tooltip.
QLabel* elidedLabel(const char* role = "");

/// One line whose type shrinks where it has no room, so that no digit is lost.
QLabel* shrinkingLabel(const char* role = "");

/// Sets the tooltip and what a screen reader says.
void explain(QWidget& widget, const QString& name, const QString& help);

/// Changes a property that the style sheet selects on.
void setRole(QWidget& widget, const char* role);

} // namespace shardscope
