#pragma once

#include <QSpinBox>

#include <optional>
#include <string>
#include <string_view>

namespace shardscope {

/// Takes "4k" and "5e3" as well as digits. What it cannot take leaves the old value, and a tooltip says why.
class CountBox : public QSpinBox {
public:
    using QSpinBox::QSpinBox;

protected:
    QValidator::State validate(QString& text, int& position) const override;
    void fixup(QString& text) const override;
    int valueFromText(const QString& text) const override;
    QString textFromValue(int value) const override;

private:
    std::optional<int> valueIn(const QString& text) const;
};

/// The same for a number that is shown in one unit, and may be typed in any other of its kind.
class QuantityBox final : public QDoubleSpinBox {
public:
    /// `scale` is the unit in bytes, seconds or the like.
    QuantityBox(std::string_view unit, double scale) : m_unit(unit), m_scale(scale) {}

protected:
    QValidator::State validate(QString& text, int& position) const override;
    void fixup(QString& text) const override;
    double valueFromText(const QString& text) const override;
    QString textFromValue(double value) const override;

private:
    std::optional<double> valueIn(const QString& text) const;

    std::string m_unit;
    double m_scale;
};

} // namespace shardscope
