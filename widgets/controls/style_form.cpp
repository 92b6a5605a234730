#include "widgets/controls/style_form.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QFormLayout>
#include <QSpinBox>

namespace shardscope {
namespace {

constexpr int ownSize = 0;
constexpr int customSize = 1 + static_cast<int>(sizePresets.size());

QString textOf(std::optional<double> value, double factor = 1, int digits = 4)
{
    return value ? QString::number(*value * factor, 'g', digits) : QString();
}

QString numberIn(const QLineEdit& edit)
{
    return edit.text().trimmed().replace(',', '.');
}

} // namespace

StyleForm::StyleForm(const Figure& figure, const FigureStyle& style, QWidget* parent)
    : QWidget(parent), m_form(new QFormLayout(this))
{
    m_form->setContentsMargins({});
    addSizeRows(style);
    addTypeRows(style);
    m_palette = comboBox("palette", tr("Palette"), tr("The colours; in grey, areas are told apart by hatches too"),
                         enumNames<Palette>, static_cast<int>(style.palette));
    addRow(tr("Palette"), {m_palette});
    m_legend = comboBox("legend", tr("Legend"),
                        tr("Inside, it goes where it covers least. A file of its own is named NAME-legend."),
                        enumNames<LegendSite>, static_cast<int>(style.legend));
    addRow(tr("Legend"), {m_legend});
    m_transparent = makeButton<QCheckBox>("transparent", tr("Transparent"), tr("Leave the background out"));
    m_transparent->setChecked(style.isTransparent);
    addRow(tr("Background"), {m_transparent});
    addTitleRows(figure, style);
    m_x = addAxisRows("x", style.x, figure.axisFreedom().front());
    m_y = addAxisRows("y", style.y, figure.axisFreedom().back());

    for (QLineEdit* edit : findChildren<QLineEdit*>(Qt::FindDirectChildrenOnly)) {
        edit->setMinimumWidth(40);
        connect(edit, &QLineEdit::textChanged, this, &StyleForm::changed);
    }
    for (const QComboBox* box : findChildren<QComboBox*>())
        connect(box, &QComboBox::currentIndexChanged, this, &StyleForm::changed);
    for (const QCheckBox* box : {m_transparent, m_heading})
        connect(box, &QCheckBox::toggled, this, &StyleForm::changed);
    connect(m_points, &QDoubleSpinBox::valueChanged, this, &StyleForm::changed);
    connect(m_dpi, &QSpinBox::valueChanged, this, &StyleForm::changed);
}

void StyleForm::addRow(const QString& label, std::initializer_list<QWidget*> controls)
{
    QBoxLayout* row = hbox({}, 4);
    for (QWidget* control : controls)
        row->addWidget(control, control == *controls.begin() || qobject_cast<QLineEdit*>(control) != nullptr ? 1 : 0);
    m_form->addRow(label, row);
}

void StyleForm::addSizeRows(const FigureStyle& style)
{
    m_preset = comboBox("preset", tr("Size"), tr("A preset sets the width and the size of the type"));
    m_preset->addItem(tr("The figure's own"));
    for (const SizePreset& preset : sizePresets)
        m_preset->addItem(toQt(preset.name.label));
    m_preset->addItem(tr("Custom"));
    const auto* preset = std::ranges::find_if(sizePresets, [&](const SizePreset& other) {
        return other.widthInches == style.widthInches && other.heightInches == style.heightInches;
    });
    m_preset->setCurrentIndex(style.widthInches ? 1 + static_cast<int>(preset - sizePresets.begin()) : ownSize);
    addRow(tr("Size"), {m_preset});

    m_shownUnit = style.unit;
    m_width = lineEdit("width", tr("Width"), tr("The width of the figure on the page"));
    m_height = lineEdit("height", tr("Height"), tr("Left empty, it suits the width"));
    m_width->setText(textOf(style.widthInches, unitsPerInch(m_shownUnit)));
    m_height->setText(textOf(style.heightInches, unitsPerInch(m_shownUnit)));
    m_unit = comboBox("unit", tr("Unit"), tr("Pixels are 96 to the inch"), enumNames<LengthUnit>,
                      static_cast<int>(m_shownUnit));
    addRow({}, {m_width, plainLabel(QStringLiteral("×")), m_height, m_unit});

    connect(m_preset, &QComboBox::currentIndexChanged, this, &StyleForm::usePreset);
    connect(m_unit, &QComboBox::currentIndexChanged, this,
            [this](int index) { useUnit(static_cast<LengthUnit>(index)); });
    for (const QLineEdit* side : {m_width, m_height})
        connect(side, &QLineEdit::textEdited, this, [this] { m_preset->setCurrentIndex(customSize); });
}

void StyleForm::addTypeRows(const FigureStyle& style)
{
    m_font = comboBox("font", tr("Font"), tr("A PDF embeds it; an SVG only names it"));
    m_font->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_font->addItem(tr("The window's"), QString());
    for (const auto& [label, key] :
         {std::pair(tr("Serif"), "serif"), {tr("Sans serif"), "sans"}, {tr("Monospace"), "mono"}})
        m_font->addItem(label, QLatin1String(key));
    m_font->insertSeparator(m_font->count());
    for (const QString& family : installedFamilies())
        m_font->addItem(family, family);
    if (m_font->findData(toQt(style.font)) < 0 && !style.font.empty())
        m_font->addItem(toQt(style.font), toQt(style.font));
    m_font->setCurrentIndex(style.font.empty() ? 0 : m_font->findData(toQt(style.font)));
    m_points = described(new QDoubleSpinBox, "fontSize", tr("Font size"),
                         tr("Of the labels, on the page. Lines and markers scale with it."));
    m_points->setRange(smallestFontPoints, largestFontPoints);
    m_points->setSingleStep(0.5);
    m_points->setSuffix(tr(" pt"));
    m_points->setValue(style.fontPoints);
    addRow(tr("Font"), {m_font, m_points});

    m_dpi = described(new QSpinBox, "dpi", tr("Resolution"), tr("Of a PNG, and of the picture on the clipboard"));
    m_dpi->setRange(lowestDpi, highestDpi);
    m_dpi->setSuffix(tr(" dpi"));
    m_dpi->setValue(style.dpi);
    addRow(tr("Resolution"), {m_dpi});
}

void StyleForm::addTitleRows(const Figure& figure, const FigureStyle& style)
{
    m_heading =
        makeButton<QCheckBox>("heading", tr("Title and subtitle"), tr("A paper's caption usually takes its place"));
    m_title = lineEdit("title", tr("Title"), tr("In place of the figure's own"), figure.title());
    m_subtitle = lineEdit("subtitle", tr("Subtitle"), tr("In place of the figure's own; a space leaves it out"),
                          figure.subtitle());
    m_heading->setChecked(true);
    for (const auto& [edit, text] : {std::pair(m_title, style.title), {m_subtitle, style.subtitle}}) {
        edit->setText(text == "" ? QStringLiteral(" ") : toQt(text.value_or("")));
        connect(m_heading, &QCheckBox::toggled, edit, &QWidget::setEnabled);
    }
    m_heading->setChecked(style.hasHeading);
    addRow(tr("Heading"), {m_heading});
    addRow({}, {m_title});
    addRow({}, {m_subtitle});
}

StyleForm::AxisControls StyleForm::addAxisRows(const char* name, const AxisStyle& style, AxisFreedom freedom)
{
    const QString axis = tr("%1 axis").arg(name);
    const QString key(name);
    const QString rangeHelp = tr("In the units on the axis, and a time in ms; left empty, it suits the data");
    const AxisControls controls{
        lineEdit(key + "Title", axis + tr(" title"), tr("In place of the axis's own; a space leaves it out"),
                 tr("Title")),
        lineEdit(key + "From", axis + tr(" from"), rangeHelp, tr("From")),
        lineEdit(key + "To", axis + tr(" to"), rangeHelp, tr("To")),
        comboBox(key + "Scale", axis + tr(" scale"), tr("Linear or logarithmic"), enumNames<Spacing>)};
    for (QWidget* control :
         std::initializer_list<QWidget*>{controls.title, controls.from, controls.to, controls.spacing})
        control->setParent(this);
    const bool hasTitle = freedom != AxisFreedom::None;
    const bool hasRange = isAnyOf(freedom, {AxisFreedom::Range, AxisFreedom::Scale});
    controls.title->setVisible(hasTitle);
    controls.from->setVisible(hasRange);
    controls.to->setVisible(hasRange);
    controls.spacing->setVisible(freedom == AxisFreedom::Scale);
    if (hasTitle) {
        controls.title->setText(style.title == "" ? QStringLiteral(" ") : toQt(style.title.value_or("")));
        addRow(axis, {controls.title});
    }
    if (hasRange) {
        controls.from->setText(textOf(style.minimum, 1, 10));
        controls.to->setText(textOf(style.maximum, 1, 10));
        controls.spacing->setCurrentIndex(freedom == AxisFreedom::Scale ? static_cast<int>(style.spacing) : 0);
        addRow({}, {controls.from, controls.to, controls.spacing});
    }
    return controls;
}

void StyleForm::usePreset(int index)
{
    if (index == customSize)
        return;
    const SizePreset* preset = index == ownSize ? nullptr : &sizePresets[index - 1];
    m_width->setText(preset != nullptr ? textOf(preset->widthInches, unitsPerInch(m_shownUnit)) : QString());
    m_height->setText(preset != nullptr ? textOf(preset->heightInches, unitsPerInch(m_shownUnit)) : QString());
    m_points->setValue(preset != nullptr ? preset->fontPoints : screenFontPoints);
}

void StyleForm::useUnit(LengthUnit unit)
{
    const double factor = unitsPerInch(unit) / unitsPerInch(std::exchange(m_shownUnit, unit));
    for (QLineEdit* side : {m_width, m_height}) {
        if (const double length = numberIn(*side).toDouble(); length > 0)
            side->setText(textOf(length, factor));
    }
}

void StyleForm::showSize(QSizeF pixels)
{
    m_width->setPlaceholderText(textOf(pixels.width(), unitsPerInch(m_shownUnit) / pixelsPerInch,
                                       3 + (m_shownUnit == LengthUnit::Pixel ? 1 : 0)));
    m_height->setPlaceholderText(textOf(pixels.height(), unitsPerInch(m_shownUnit) / pixelsPerInch,
                                        3 + (m_shownUnit == LengthUnit::Pixel ? 1 : 0)));
}

FigureFlags StyleForm::flags() const
{
    const auto textIn = [](const QLineEdit* edit) {
        return edit->text().isEmpty() ? std::nullopt : std::optional(edit->text().trimmed().toStdString());
    };
    FigureStyle style;
    style.font = m_font->currentData().toString().toStdString();
    style.fontPoints = m_points->value();
    style.dpi = m_dpi->value();
    style.palette = static_cast<Palette>(m_palette->currentIndex());
    style.legend = static_cast<LegendSite>(m_legend->currentIndex());
    style.isTransparent = m_transparent->isChecked();
    style.hasHeading = m_heading->isChecked();
    style.title = textIn(m_title);
    style.subtitle = textIn(m_subtitle);
    for (const auto& [axis, controls] : {std::pair(&style.x, m_x), {&style.y, m_y}}) {
        axis->title = textIn(controls.title);
        axis->spacing = static_cast<Spacing>(controls.spacing->currentIndex());
    }

    FigureFlags flags = flagsOf(style);
    const QString height = numberIn(*m_height);
    if (const QString width = numberIn(*m_width); !width.isEmpty() || !height.isEmpty())
        flags["--size"] = ((width.isEmpty() ? m_width->placeholderText() : width) +
                           (height.isEmpty() ? height : 'x' + height) + toQt(keyOf(m_shownUnit)))
                              .toStdString();
    for (const auto& [flag, controls] : {std::pair("--x-range", m_x), {"--y-range", m_y}}) {
        if (const QString range = numberIn(*controls.from) + ".." + numberIn(*controls.to); range != u"..")
            flags[flag] = range.toStdString();
    }
    return flags;
}

} // namespace shardscope
