#include "core/syntax/json_node.h"

#include "core/base/quantity.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/syntax/json_parsing.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace shardscope {

using nlohmann::json;

struct JsonNode::Document {
    json root;
    std::string file;
};

namespace {

const char* whyOutside(double value, double minimum)
{
    if (value <= 0 && value < minimum)
        return value < 0 ? " is negative" : " is too small: it must not be zero";
    return value < minimum ? " is too small" : " is too large";
}

std::string shownOf(const json& value)
{
    if (value.is_structured())
        return value.is_object() ? "an object" : "a list";
    constexpr std::size_t longest = 60;
    const std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace);
    return text.size() > longest ? fmt::format("{}…", text.substr(0, longest)) : text;
}

/// `parse` reads a number that is written as text, whose unit may be `like` that one.
template <class Parse>
double numberIn(const JsonNode& node, const json& written, double minimum, double maximum, Parse parse,
                std::string_view like = {})
{
    const std::optional<double> value = written.is_number() ? written.get<double>()
                                        : node.isText()     ? parse(node.text())
                                                            : std::nullopt;
    const auto remedy = [&] { return fmt::format("Use a number from {:.10g} to {:.10g}", minimum, maximum); };
    if (!value)
        node.fail(shownOf(written) + ' ' + whyNoQuantity(node.isText() ? node.text() : "", like), remedy());
    if (*value < minimum || *value > maximum)
        node.fail(shownOf(written) + whyOutside(*value, minimum), remedy());
    return *value;
}

} // namespace

JsonNode::JsonNode(std::shared_ptr<const Document> document, const json* value, std::string place)
    : m_document(std::move(document)), m_value(value), m_place(std::move(place))
{
}

JsonNode JsonNode::of(json value, std::string file, std::string place)
{
    auto document = std::make_shared<const Document>(Document{std::move(value), std::move(file)});
    const json* root = &document->root;
    return {std::move(document), root, std::move(place)};
}

JsonNode JsonNode::parse(std::string_view text, std::string file)
{
    json root = parseJson(text, file);
    return of(std::move(root), std::move(file));
}

JsonNode JsonNode::parseLine(std::string_view text, std::string file, int line)
{
    json root = parseJson(text, file, line);
    return of(std::move(root), std::move(file), fmt::format("line {}", line));
}

std::string JsonNode::written() const
{
    return m_value->dump(-1, ' ', false, json::error_handler_t::replace);
}

JsonNode JsonNode::ofFlag(std::string flag, std::string_view value)
{
    return of(value, {}, std::move(flag));
}

JsonNode JsonNode::ofValue(std::string place, double value)
{
    return of(value, {}, std::move(place));
}

const std::string& JsonNode::file() const
{
    return m_document->file;
}

bool JsonNode::isObject() const
{
    return m_value->is_object();
}

bool JsonNode::isList() const
{
    return m_value->is_array();
}

bool JsonNode::isText() const
{
    return m_value->is_string();
}

bool JsonNode::mentions(std::string_view key) const
{
    return m_value->contains(key);
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const
{
    requireObject();
    const auto found = m_value->find(key);
    if (found == m_value->end() || found->is_null())
        return std::nullopt;
    return JsonNode(m_document, &*found, placeOf(key));
}

JsonNode JsonNode::at(std::string_view key) const
{
    if (std::optional<JsonNode> child = find(key))
        return std::move(*child);
    throw InputError(file(), placeOf(key), mentions(key) ? "the value is null" : "the key is missing",
                     fmt::format("Give a value for \"{}\"", key));
}

std::vector<std::string> JsonNode::keys() const
{
    requireObject();
    std::vector<std::string> keys;
    for (const auto& [key, value] : m_value->items())
        keys.push_back(key);
    return keys;
}

std::vector<JsonNode> JsonNode::items() const
{
    if (!m_value->is_array())
        fail(shown() + " is not a list", "Write it as [ ... ]");
    std::size_t index = 0;
    return mapped(*m_value, [&](const json& item) {
        return JsonNode(m_document, &item, fmt::format("{}[{}]", m_place, index++));
    });
}

JsonNode JsonNode::item(std::size_t index) const
{
    if (!isList())
        fail(shown() + " is not a list", "Write it as [ ... ]");
    if (index >= m_value->size())
        fail(fmt::format("the list has only {}", formatCount(std::ssize(*m_value), "entry", "entries")),
             "Give one for each layer");
    return {m_document, &(*m_value)[index], fmt::format("{}[{}]", m_place, index)};
}

double JsonNode::number(double minimum, double maximum) const
{
    return numberIn(*this, *m_value, minimum, maximum, parseDecimal);
}

int JsonNode::count(int minimum, int maximum) const
{
    const double value = numberIn(*this, *m_value, minimum, maximum, parseCount);
    if (value != std::floor(value))
        fail(shown() + " is not a whole number", "Round it");
    return static_cast<int>(value);
}

std::optional<JsonNode> nodeAt(const JsonNode& root, std::string_view path)
{
    std::optional<JsonNode> node = root;
    for (const std::string_view key : wordsOf(path, "."))
        node = node && node->isObject() ? node->find(key) : std::nullopt;
    return node;
}

bool JsonNode::flag() const
{

    if (m_value->is_boolean())
        return m_value->get<bool>();
    return m_value->is_number() ? count(0, 1) == 1 : choice(switchSpellings) % 2 == 1;
}

std::string JsonNode::text() const
{
    if (!isText())
        fail(shown() + " is not text", "Put it in double quotes");
    return m_value->get<std::string>();
}

std::size_t JsonNode::choice(std::span<const EnumName> names) const
{
    const std::string word = isText() ? lowercase(trimmed(text())) : shown();
    const std::optional<double> number = parseNumber(word);
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (names[index].key == word || (number && parseNumber(names[index].key) == number))
            return index;
    }
    fail(shown() + " is not a known value", "Use one of " + keyList(names));
}

std::vector<JsonNode> JsonNode::itemsAt(std::string_view key) const
{
    const std::optional<JsonNode> list = find(key);
    return list ? list->items() : std::vector<JsonNode>();
}

std::string JsonNode::textOr(std::string_view key, std::string_view fallback) const
{
    const std::optional<JsonNode> child = find(key);
    return child ? child->text() : std::string(fallback);
}

int JsonNode::countOr(std::string_view key, int fallback, int minimum, int maximum) const
{
    const std::optional<JsonNode> child = find(key);
    return child ? child->count(minimum, maximum) : fallback;
}

double JsonNode::numberOr(std::string_view key, double fallback, double minimum, double maximum) const
{
    const std::optional<JsonNode> child = find(key);
    return child ? child->number(minimum, maximum) : fallback;
}

bool JsonNode::flagOr(std::string_view key, bool fallback) const
{
    const std::optional<JsonNode> child = find(key);
    return child ? child->flag() : fallback;
}

double JsonNode::valueIn(const Domain& domain) const
{
    if (domain.type == Domain::Type::Switch)
        return flag() ? 1 : 0;
    if (domain.type == Domain::Type::Count)
        return count(static_cast<int>(domain.minimum), static_cast<int>(domain.maximum));
    if (domain.type == Domain::Type::Real) {
        const auto parse = [&](std::string_view typed) { return parseQuantity(typed, domain.unit.suffix); };
        return numberIn(*this, *m_value, domain.minimum, domain.maximum, parse, domain.unit.suffix);
    }
    if (!domain.combines && domain.type != Domain::Type::Set)
        return static_cast<double>(choice(domain.names));

    // The first of the parts stands for none of them.
    std::vector<EnumName> parts = filtered(domain.names, [](EnumName name) { return !contains(name.key, ","); });
    if (domain.type == Domain::Type::Set) {
        parts = {{domain.minimumLabel, {}}};
        append(parts, domain.members);
    }
    const std::string list = spelled();
    std::size_t index = 0;
    for (const std::string_view part : split(list, ','))
        index |= (std::size_t{1} << ofFlag(where(), part).choice(parts)) / 2;
    return static_cast<double>(index);
}

std::string JsonNode::spelled(std::string_view separator) const
{
    std::vector<std::string> texts;
    for (const JsonNode& item : isList() ? items() : std::vector{*this})
        texts.push_back(item.isText() ? item.text() : item.written());
    return joined(texts, separator);
}

void JsonNode::assignTo(const Field& field) const
{
    if (field.binding.text != nullptr)
        *field.binding.text = text();
    else
        field.binding.set(valueIn(field.binding.domain));
}

void JsonNode::read(const Fields& fields, std::initializer_list<std::string_view> otherKeys, Warnings& warnings) const
{
    std::vector<std::string> known(otherKeys.begin(), otherKeys.end());
    for (const Field& field : fields) {
        known.emplace_back(field.key);
        const std::optional<JsonNode> child = field.presence == Presence::Required ? at(field.key) : find(field.key);
        if (child)
            child->assignTo(field);
        else if (mentions(field.key))
            warnings.push_back(located(file(), placeOf(field.key), "is null, so the default is used"));
    }
    requireObject();
    for (const auto& [key, value] : m_value->items()) {
        if (std::ranges::find(known, key) != known.end())
            continue;
        const std::optional<std::string> meant = nearestWord(key, known);
        warnings.push_back(located(file(), placeOf(key),
                                   meant ? fmt::format("unknown key, ignored; did you mean \"{}\"?", *meant)
                                         : "unknown key, ignored"));
    }
}

void JsonNode::fail(std::string_view cause, std::string_view remedy) const
{
    throw InputError(file(), m_place, cause, remedy);
}

std::string JsonNode::note(std::string_view remark) const
{
    return located(file(), m_place, remark);
}

std::string JsonNode::where() const
{
    return m_place.empty() ? file() : located(file(), {}, m_place);
}

std::string JsonNode::placeOf(std::string_view key) const
{
    return m_place.empty() ? std::string(key) : fmt::format("{}.{}", m_place, key);
}

std::string JsonNode::shown() const
{
    return shownOf(*m_value);
}

void JsonNode::requireObject() const
{
    if (!isObject())
        fail(shown() + " is not an object", "Write it as { \"key\": value, ... }");
}

} // namespace shardscope
