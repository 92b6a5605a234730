#include "widgets/export/script.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/json_writing.h"
#include "widgets/canvas/sketch.h"
#include "widgets/theme/qt_text.h"

#include <QFile>

#include <fmt/format.h>

namespace shardscope {
namespace {

using Symbol = LegendEntry::Symbol;

/// JSON's strings are Python's too, so no name can end one.
std::string literalOf(const QString& text)
{
    return jsonLine(text.toStdString());
}

std::string colorText(const QColor& color)
{
    if (!color.isValid())
        return "none";
    return color.name().toStdString() + (color.alpha() < 255 ? fmt::format("{:02x}", color.alpha()) : "");
}

double toFewDigits(double value)
{
    return QString::number(value, 'g', 8).toDouble();
}

std::string lookText(const LegendEntry& look)
{
    constexpr std::string_view markers = "oP^*XDhs";
    std::string text = fmt::format("Look(\"{}\"", colorText(look.color));
    if (isAnyOf(look.symbol, {Symbol::Line, Symbol::MarkedLine, Symbol::DashedLine}))
        text += look.symbol == Symbol::DashedLine ? ", line=\"--\"" : ", line=\"-\"";
    if (isAnyOf(look.symbol, {Symbol::Marker, Symbol::MarkedLine}))
        text += fmt::format(", marker=\"{}\"", markers[static_cast<std::size_t>(look.style)]);
    if (isAnyOf(look.symbol, {Symbol::Ring, Symbol::Hollow, Symbol::Frame}))
        text += fmt::format(", marker=\"{}\", is_hollow=True", look.symbol == Symbol::Frame ? 's' : 'o');
    if (isAnyOf(look.symbol, {Symbol::None, Symbol::Heading}))
        text += ", is_hollow=True";
    QString hatch;
    for (const auto& [flag, sign] : {std::pair(Rising, '/'), {Falling, '\\'}, {Level, '-'}, {Upright, '|'}})
        hatch += QString((look.hatch & flag) != 0 ? 6 : 0, sign);
    return text + (hatch.isEmpty() ? ")" : fmt::format(", hatch={})", literalOf(hatch)));
}

std::string axisText(const Axis& axis)
{
    const std::vector<std::string> ticks = mapped(axis.scale.ticks, [](const Tick& tick) {
        return fmt::format("{:.8g}: {}", tick.value, literalOf(toQt(tick.label)));
    });
    return fmt::format("Axis({}, ({:.6g}, {:.6g}), \"{}\", {},\n             {{{}}}{})", literalOf(axis.title),
                       axis.scale.minimum, axis.scale.maximum, axis.scale.logarithmic ? "log" : "linear",
                       axis.namesBars ? "False" : "True", joined(ticks, ", "),
                       axis.hasTurnedLabels ? ", degrees=90" : "");
}

/// What its owner may want to change goes into the program, and the numbers into the data.
class ScriptWriter {
public:
    explicit ScriptWriter(ExportedFigure& print)
        : m_print(print), m_sketch(print.sketch(Sketch::Keeps::Data)), m_page(print.size() / print.scale())
    {
        for (const Sketch::LegendPart& part : m_sketch->legend)
            nameOf(part.entry, part.entry.label);
        // The last is the page itself, for all that lies in no panel.
        for (std::size_t index = 0; index <= m_sketch->panels.size(); ++index)
            m_layers.push_back(
                {{"series", JsonValue::array()}, {"shapes", JsonValue::array()}, {"texts", JsonValue::array()}});
        for (std::size_t index = 0; const Sketch::Panel& panel : m_sketch->panels) {
            for (const Series& series : panel.series)
                addSeries(m_layers[index]["series"], series, panel.bars);
            ++index;
        }
        for (const Sketch::Shape& shape : m_sketch->shapes)
            addShape(shape);
        for (const Sketch::Text& text : m_sketch->texts)
            addText(text);
    }

    std::string data() const { return jsonLine(m_layers) + '\n'; }

    std::string settings(const std::string& dataName) const
    {
        const QSizeF inches = m_print.size() / pixelsPerInch;
        std::string text = fmt::format(
            "DATA = {}\nSIZE_INCHES = ({:.4g}, {:.4g})\nFONT = {}\nFONT_POINTS = {:.4g}\nIS_TRANSPARENT = {}\n",
            literalOf(toQt(dataName)), inches.width(), inches.height(),
            literalOf(QFontInfo(m_print.theme().font()).family()), m_print.style().fontPoints,
            m_print.style().isTransparent ? "True" : "False");
        const auto addTable = [&](std::string_view head, const std::vector<std::string>& rows, char close) {
            text += fmt::format("{}\n", head);
            for (const std::string& row : rows)
                text += fmt::format("    {},\n", row);
            text += fmt::format("{}\n", close);
        };
        addTable("TITLES: list[Text] = [", m_titles, ']');
        addTable("LOOKS: dict[str, Look] = {",
                 mapped(m_looks, [](const auto& look) { return literalOf(look.first) + ": " + look.second; }), '}');
        addTable("LEGEND: list[LegendRow] = [", legendRows(), ']');
        addTable("PANELS: list[Panel] = [",
                 mapped(m_sketch->panels,
                        [&](const Sketch::Panel& panel) {
                            const QRectF area = panel.frame.area;
                            const QPointF corner = onPage(area.bottomLeft());
                            return fmt::format(
                                "Panel(\n        ({:.3f}, {:.3f}, {:.3f}, {:.3f}),\n        {},\n        {},\n    )",
                                corner.x(), corner.y(), area.width() / m_page.width(), area.height() / m_page.height(),
                                axisText(panel.frame.x), axisText(panel.frame.y));
                        }),
                 ']');
        return text;
    }

private:
    QPointF onPage(QPointF position) const
    {
        return {position.x() / m_page.width(), 1 - position.y() / m_page.height()};
    }

    /// Adds the look if it is new. One that differs from its namesake gets a number.
    QString nameOf(const LegendEntry& look, const QString& label)
    {
        const std::string text = lookText(look);
        for (int number = 1;; ++number) {
            const QString name = number == 1 ? label : QStringLiteral("%1 (%2)").arg(label, QString::number(number));
            const auto* known = firstWhere(m_looks, [&](const auto& other) { return other.first == name; });
            if (known == nullptr)
                m_looks.emplace_back(name, text);
            if (known == nullptr || known->second == text)
                return name;
        }
    }

    std::vector<std::string> legendRows() const
    {
        std::vector<std::string> rows;
        for (auto first = m_sketch->legend.begin(); first != m_sketch->legend.end();) {
            const auto end = std::find_if(first, m_sketch->legend.end(), [&](const Sketch::LegendPart& part) {
                return part.place.top() != first->place.top();
            });
            const QPointF at = onPage({first->place.left(), first->place.center().y()});
            const auto names = mapped(std::span(first, end),
                                      [](const Sketch::LegendPart& part) { return literalOf(part.entry.label); });
            rows.push_back(fmt::format("LegendRow({:.3f}, {:.3f}, [{}])", at.x(), at.y(), joined(names, ", ")));
            first = end;
        }
        return rows;
    }

    void addSeries(JsonValue& all, const Series& series, BarLayout bars)
    {
        // Such a series is only its labels, which come as texts.
        if (series.look.symbol == Symbol::None)
            return;
        const bool isBars = series.form == Series::Form::Bars;
        const QString label = shownLabel(series.look.label, m_print.theme());
        all.push_back({{"look", nameOf(series.look, label).toStdString()},
                       {"form", isBars                              ? (bars.direction == Qt::Vertical ? "bar" : "barh")
                                : series.isStacked()                ? "area"
                                : series.form == Series::Form::Line ? "line"
                                                                    : "points"},
                       {"x", mapped(series.values, [](QPointF value) { return toFewDigits(value.x()); })},
                       {"y", mapped(series.values, [](QPointF value) { return toFewDigits(value.y()); })},
                       {"base", mapped(series.bases, toFewDigits)},
                       {"size", isBars ? bars.width : 2 * series.markerRadius / baseFontPixels},
                       {"alpha", series.opacity}});
    }

    /// The layer that has room for it, and how that writes a position.
    std::pair<JsonValue*, std::function<JsonValue(QPointF)>> layerAt(QRectF bounds)
    {
        const auto found = std::ranges::find_if(m_sketch->panels, [&](const Sketch::Panel& panel) {
            return panel.frame.area.adjusted(-1, -1, 1, 1).contains(bounds.normalized().adjusted(0, 0, 0.01, 0.01));
        });
        return {&m_layers[found - m_sketch->panels.begin()], [this, found](QPointF position) {
                    const QPointF at =
                        found == m_sketch->panels.end() ? onPage(position) : found->frame.valuesAt(position);
                    return JsonValue::array({toFewDigits(at.x()), toFewDigits(at.y())});
                }};
    }

    void addShape(const Sketch::Shape& shape)
    {
        const auto* swatch = firstWhere(m_sketch->legend, [&](const Sketch::LegendPart& part) {
            return part.entry.symbol == Symbol::Swatch && part.entry.color == shape.fill;
        });
        const auto [layer, place] = layerAt(shape.points.boundingRect());
        (*layer)["shapes"].push_back(
            {{"fill", swatch != nullptr ? swatch->entry.label.toStdString() : colorText(shape.fill)},
             {"edge", colorText(shape.stroke)},
             {"width", toFewDigits(shape.strokeWidth / baseFontPixels)},
             {"line", shape.isDashed ? "--" : "-"},
             {"points", mapped(shape.points, place)}});
    }

    void addText(const Sketch::Text& text)
    {
        const double size = toFewDigits(text.pixels / baseFontPixels);
        const std::string weight = text.isBold ? "bold" : "normal";
        if (text.ink.bottom() <= m_print.figure().headingBottom()) {
            const QPointF at = onPage(text.origin);
            m_titles.push_back(fmt::format("Text({:.3f}, {:.3f}, {}, \"{}\", {:.3g}, \"{}\")", at.x(), at.y(),
                                           literalOf(text.text), colorText(text.color), size, weight));
            return;
        }
        const auto [layer, place] = layerAt({text.origin, text.origin});
        const JsonValue at = place(text.origin);
        (*layer)["texts"].push_back(
            {at[0], at[1], text.text.toStdString(), colorText(text.color), size, weight, text.isUpright ? 0 : 90});
    }

    static constexpr double baseFontPixels = screenFontPoints * pixelsPerInch / pointsPerInch;

    ExportedFigure& m_print;
    std::unique_ptr<Sketch> m_sketch;
    QSizeF m_page;
    JsonValue m_layers = JsonValue::array();
    std::vector<std::pair<QString, std::string>> m_looks;
    std::vector<std::string> m_titles;
};

} // namespace

FigureScript scriptOf(ExportedFigure& print, const std::string& dataName)
{
    QFile file(QStringLiteral(":/figure.py"));
    if (!file.open(QIODevice::ReadOnly))
        throw std::runtime_error("the script's template is missing");
    std::string program = file.readAll().toStdString();
    const ScriptWriter writer(print);
    const std::size_t first = program.find("DATA = ");
    program.replace(first, program.find("\n\ndef ", first) - first, writer.settings(dataName));
    return {std::move(program), writer.data()};
}

} // namespace shardscope
