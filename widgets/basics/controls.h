#pragma once

#include "core/base/enums.h"

#include <QButtonGroup>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLayout>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

namespace shardscope {

// Every control has a key, which is its object name, and help, which is its tooltip and what a screen reader says.

void explain(QWidget& widget, const QString& name, const QString& help);

template <class Widget>
Widget* named(const QString& key, Widget* widget)
{
    widget->setObjectName(key);
    return widget;
}

template <class Widget>
Widget* described(Widget* widget, const QString& key, const QString& name, const QString& help)
{
    explain(*widget, name, help);
    return named(key, widget);
}

template <class Button = QPushButton>
Button* makeButton(const QString& key, const QString& text, const QString& help, const char* role = "")
{
    auto* made = new Button;
    made->setText(text);
    made->setProperty("role", role);
    return described(made, key, QString(text).remove('&'), help);
}

template <class Button, class Context, class Action>
Button* onClick(Button* clickable, Context* context, const Action& action)
{
    QObject::connect(clickable, &Button::clicked, context, action);
    return clickable;
}

/// One of several views, of which the first is chosen. Its id in the group is its place there.
QToolButton* viewButton(QButtonGroup& group, const QString& key, const QString& text, const QString& help);

QComboBox* comboBox(const QString& key, const QString& name, const QString& help,
                    std::span<const EnumName> choices = {}, int chosen = 0);
QLineEdit* lineEdit(const QString& key, const QString& name, const QString& help, const QString& placeholder = {});
QProgressBar* thinProgressBar(const QString& name);

/// `fewestLines` keeps what lies below it from jumping as the text changes.
QLabel* paragraph(const QString& key, const char* role = "", int fewestLines = 0);

/// A button that holds labels, and is as large as they need.
class LayoutButton final : public QPushButton {
    Q_OBJECT

public:
    /// `role` selects its look in the style sheet.
    LayoutButton(const char* role, QLayout* labels, QMargins margins);

    QSize sizeHint() const override { return layout()->totalSizeHint(); }
    QSize minimumSizeHint() const override { return layout()->totalMinimumSize(); }
};

/// A label that shows its text literally. `role` selects its look in the style sheet.
QLabel* plainLabel(const QString& text = {}, const char* role = "");

/// For text that changes with every edit. It takes the width that it is given and can be selected.
QLabel* readoutLabel(const char* role = "");

/// One line that ends in "…" where it has no room, and then shows the whole in its tooltip.
QLabel* elidedLabel(const char* role = "");

/// One line whose type shrinks where it has no room, so that no digit is lost.
QLabel* shrinkingLabel(const char* role = "");

/// Changes a property that the style sheet selects on.
void setRole(QWidget& widget, const char* role);

} // namespace shardscope
