#include "widgets/controls/quantity_boxes.h"

#include "core/base/quantity.h"
#include "widgets/theme/qt_text.h"

#include <QToolTip>

#include <cmath>

namespace shardscope {
namespace {

void sayWhyNot(const QWidget& box, const QString& cause)
{
    if (box.isVisible())
        QToolTip::showText(box.mapToGlobal(box.rect().bottomLeft()), QWidget::tr("That %1.").arg(cause));
}

} // namespace

std::optional<int> CountBox::valueIn(const QString& text) const
{
    if (!text.isEmpty() && text == specialValueText())
        return minimum();
    const std::optional<double> count = parseCount(text.toStdString());
    if (!count || *count != std::floor(*count) || *count < minimum() || *count > maximum())
        return std::nullopt;
    return static_cast<int>(*count);
}

QValidator::State CountBox::validate(QString& text, int&) const
{
    return valueIn(text) ? QValidator::Acceptable : QValidator::Intermediate;
}

void CountBox::fixup(QString&) const
{
    sayWhyNot(*this, tr("is not a whole number from %1 to %2").arg(minimum()).arg(maximum()));
}

int CountBox::valueFromText(const QString& text) const
{
    return valueIn(text).value_or(value());
}

QString CountBox::textFromValue(int value) const
{
    return QString::number(value);
}

std::optional<double> QuantityBox::valueIn(const QString& text) const
{
    // The text is rounded, so reading it back would be an edit.
    if (text == textFromValue(value()))
        return value();
    const std::optional<double> quantity = parseQuantity(text.toStdString(), m_unit, m_scale);
    if (!quantity || *quantity / m_scale < minimum() || *quantity / m_scale > maximum())
        return std::nullopt;
    return *quantity / m_scale;
}

QValidator::State QuantityBox::validate(QString& text, int&) const
{
    return valueIn(text) ? QValidator::Acceptable : QValidator::Intermediate;
}

void QuantityBox::fixup(QString& text) const
{
    sayWhyNot(*this, parseQuantity(text.toStdString(), m_unit)
                         ? tr("is not from %1 to %2").arg(textFromValue(minimum()), textFromValue(maximum()))
                         : toQt(whyNoQuantity(text.toStdString(), m_unit)));
}

double QuantityBox::valueFromText(const QString& text) const
{
    return valueIn(text).value_or(value());
}

/// Shows 989 and 0.25, where the base class would pad both with zeros.
QString QuantityBox::textFromValue(double value) const
{
    const double rounded = QString::number(value, 'f', decimals()).toDouble();
    return (QString::number(rounded, 'f', QLocale::FloatingPointShortest) + ' ' + toQt(m_unit)).trimmed();
}

} // namespace shardscope
