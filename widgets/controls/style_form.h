#pragma once

#include "widgets/canvas/figure.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace shardscope {

/// The controls of a figure's style.
class StyleForm final : public QWidget {
    Q_OBJECT

public:
    /// The figure must outlive the form.
    StyleForm(const Figure& figure, const FigureStyle& style, QWidget* parent = nullptr);

    /// As typed, and so perhaps not valid.
    FigureFlags flags() const;
    /// What the figure comes to where its sides are left to it.
    void showSize(QSizeF pixels);

Q_SIGNALS:
    void changed();

private:
    struct AxisControls {
        QLineEdit* title;
        QLineEdit* from;
        QLineEdit* to;
        QComboBox* spacing;
    };

    void addSizeRows(const FigureStyle& style);
    void addTypeRows(const FigureStyle& style);
    void addTitleRows(const Figure& figure, const FigureStyle& style);
    AxisControls addAxisRows(const char* name, const AxisStyle& style, AxisFreedom freedom);
    void addRow(const QString& label, std::initializer_list<QWidget*> controls);
    void usePreset(int index);
    void useUnit(LengthUnit unit);

    QFormLayout* m_form;
    LengthUnit m_shownUnit = LengthUnit::Inch;
    QComboBox* m_preset = nullptr;
    QLineEdit* m_width = nullptr;
    QLineEdit* m_height = nullptr;
    QComboBox* m_unit = nullptr;
    QComboBox* m_font = nullptr;
    QDoubleSpinBox* m_points = nullptr;
    QSpinBox* m_dpi = nullptr;
    QComboBox* m_palette = nullptr;
    QComboBox* m_legend = nullptr;
    QCheckBox* m_transparent = nullptr;
    QCheckBox* m_heading = nullptr;
    QLineEdit* m_title = nullptr;
    QLineEdit* m_subtitle = nullptr;
    AxisControls m_x{};
    AxisControls m_y{};
};

} // namespace shardscope
