#pragma once

#include "core/base/enums.h"
#include "widgets/controls/labels.h"

#include <QButtonGroup>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

namespace shardscope {

// Every control has a key, which is its object name, and help, which is its tooltip and what a screen reader says.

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

} // namespace shardscope
