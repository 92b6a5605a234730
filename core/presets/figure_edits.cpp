#include "core/presets/figure_edits.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/json_node.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr auto editFlags = std::to_array<std::string_view>(
    {"--rename", "--recolor", "--marker", "--order", "--hide", "--labels", "--note", "--arrow", "--x-line", "--y-line",
     "--x-unit", "--y-unit", "--x-ticks", "--y-ticks", "--with", "--columns"});

constexpr std::size_t mostEditsOfAKind = 200;

/// One part of a flag's value, such as "GEMM=Matmul".
struct EditItem {
    std::string subject;
    std::string text;
};

enum class EditText : std::uint8_t { Optional, Needed };

class EditReader {
public:
    EditReader(const FigureFlags& flags, std::string_view origin) : m_flags(flags), m_origin(origin) {}

    std::optional<JsonNode> find(std::string_view flag) const { return flagIn(m_flags, flag, m_origin); }

    /// Where every item needs a text, a part with no "=" goes on with the one before, so a text may hold the separator.
    std::vector<EditItem> itemsOf(std::string_view flag, char separator, EditText text, std::string_view example) const
    {
        const std::optional<JsonNode> node = find(flag);
        const std::string value = node ? node->text() : "";
        std::vector<EditItem> items;
        for (const std::string_view part : split(value, separator)) {
            const std::optional<std::string_view> own = after(part, "=");
            if (!node || trimmed(part).empty())
                continue;
            if (!own && text == EditText::Needed && items.empty())
                node->fail(fmt::format("\"{}\" has no =", part), fmt::format("Write it like {}", example));
            if (!own && text == EditText::Needed)
                items.back().text += separator + std::string(part);
            else
                items.push_back(
                    {std::string(trimmed(part.substr(0, part.find('=')))), std::string(trimmed(own.value_or("")))});
            if (items.size() > mostEditsOfAKind)
                node->fail(fmt::format("it has more than {} parts", mostEditsOfAKind), "Give fewer");
        }
        return items;
    }

    std::vector<double> numbersIn(std::string_view flag, std::string_view text, std::size_t count,
                                  std::string_view example) const
    {
        constexpr double largest = 1e18;
        const std::vector<std::string_view> words = wordsOf(text, ", >");
        const std::vector<double> numbers =
            mapped(words, [](std::string_view word) { return parseNumber(word).value_or(HUGE_VAL); });
        if (numbers.size() != count ||
            !std::ranges::all_of(numbers, [](double one) { return std::abs(one) <= largest; }))
            throw InputError(std::string(m_origin), flag, fmt::format("\"{}\" is not a place", text),
                             fmt::format("Write it like {}, in the figure's own units", example));
        return numbers;
    }

    AxisEdits axisOf(const std::string& prefix) const
    {
        const auto marksOf = [&](const std::string& flag, char separator, std::string_view example) {
            return mapped(itemsOf(flag, separator, EditText::Optional, example), [&](const EditItem& item) {
                return Tick{numbersIn(flag, item.subject, 1, example).front(), item.text};
            });
        };
        const std::optional<JsonNode> unit = find(prefix + "-unit");
        AxisEdits axis{unit ? std::optional(unit->choice<AxisUnit>()) : std::nullopt,
                       marksOf(prefix + "-ticks", ',', "0,20,40=forty"),
                       marksOf(prefix + "-line", ';', "80=Limit;100")};
        std::ranges::sort(axis.ticks, {}, &Tick::value);
        return axis;
    }

private:
    const FigureFlags& m_flags;
    std::string_view m_origin;
};

void readSeriesEdits(FigureEdits& edits, const EditReader& reader)
{
    const auto editOf = [&](const EditItem& item) -> SeriesEdit& { return edits.series[seriesKeyOf(item.subject)]; };
    for (const EditItem& item : reader.itemsOf("--rename", ',', EditText::Needed, "GEMM=Matmul"))
        editOf(item).name = item.text;
    for (const EditItem& item : reader.itemsOf("--recolor", ',', EditText::Needed, "GEMM=#1b9e77"))
        editOf(item).color = item.text;
    for (const EditItem& item : reader.itemsOf("--marker", ',', EditText::Needed, "Base=square"))
        editOf(item).marker = JsonNode::ofFlag("--marker", item.text).choice<MarkerShape>();
    for (int place = 0; const EditItem& item : reader.itemsOf("--order", ',', EditText::Optional, {}))
        editOf(item).place = place++;
    for (const EditItem& item : reader.itemsOf("--hide", ',', EditText::Optional, {}))
        editOf(item).isHidden = true;
    for (const EditItem& item : reader.itemsOf("--labels", ',', EditText::Optional, {})) {
        if (item.subject == "all" || item.subject == "none")
            edits.labelsAll = item.subject == "all";
        else
            editOf(item).isLabelled = true;
    }
}

} // namespace

const SeriesEdit& FigureEdits::of(std::string_view label) const
{
    static const SeriesEdit none;
    const auto found = series.empty() ? series.end() : series.find(seriesKeyOf(label));
    return found == series.end() ? none : found->second;
}

std::string seriesNameOf(std::string_view label)
{
    std::string name(trimmed(label));
    std::erase_if(name, [](char sign) { return sign == ',' || sign == '='; });
    return name;
}

std::string seriesKeyOf(std::string_view label)
{
    return lowercase(seriesNameOf(label));
}

FigureEdits editsOf(const FigureFlags& flags, std::string_view origin)
{
    const EditReader reader(flags, origin);
    FigureEdits edits;
    readSeriesEdits(edits, reader);
    constexpr std::string_view note = "120,40=Warm-up";
    for (const EditItem& item : reader.itemsOf("--note", ';', EditText::Needed, note)) {
        const std::vector<double> place = reader.numbersIn("--note", item.subject, 2, note);
        edits.notes.push_back({{place[0], place[1]}, {}, item.text});
    }
    constexpr std::string_view arrow = "120,40>90,25=Peak";
    for (const EditItem& item : reader.itemsOf("--arrow", ';', EditText::Optional, arrow)) {
        const std::vector<double> place = reader.numbersIn("--arrow", item.subject, 4, arrow);
        edits.notes.push_back({{place[0], place[1]}, std::array{place[2], place[3]}, item.text});
    }
    edits.x = reader.axisOf("--x");
    edits.y = reader.axisOf("--y");
    return edits;
}

bool isEditFlag(std::string_view flag)
{
    return hasItem(editFlags, flag);
}

} // namespace shardscope
