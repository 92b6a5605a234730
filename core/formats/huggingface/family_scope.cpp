#include "core/formats/huggingface/family_scope.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace shardscope {

FamilyScope::FamilyScope(ModelFamily family, JsonNode config) : m_family(std::move(family)), m_config(std::move(config))
{
    setLayer(0);
}

void FamilyScope::setLayer(int layer)
{
    m_definitions = {{"layer", JsonNode::of(layer, {})}};
}

JsonNode FamilyScope::evaluate(const JsonNode& formula, std::span<const EnumName> choices)
{
    const Expression& expression = m_parsed.try_emplace(formula.place(), formula).first->second;
    const JsonNode value = expression.evaluate([&](const std::string& name) {
        return hasItem(choices, name, &EnumName::key) ? JsonNode::of(name, {}) : lookUp(name, formula);
    });
    const bool isOfNoKey = value.file().empty() && m_beingDefined.empty();
    return isOfNoKey ? JsonNode::of(value.value(), formula.file(), formula.place()) : value;
}

std::map<std::string, JsonNode> FamilyScope::fill(const Fields& fields, const JsonNode& formulas)
{
    const std::vector<std::string> names = mapped(fields, [](const Field& field) { return std::string(field.key); });
    for (const std::string& name : formulas.keys()) {
        if (name != "block" && name != "when" && !hasItem(names, name))
            formulas.fail(fmt::format("there is no \"{}\" here", name),
                          didYouMean(name, names, "Use " + joined(names, ", ")));
    }
    std::map<std::string, JsonNode> values;
    for (const Field& field : fields) {
        const bool isText = field.binding.text != nullptr;
        const bool isRequired = field.presence == Presence::Required && !isText;
        const std::optional<JsonNode> formula = isRequired ? formulas.at(field.key) : formulas.find(field.key);
        if (!formula)
            continue;
        const JsonNode value = isText ? *formula : evaluate(*formula, field.binding.domain.names);
        if (value.value().is_boolean() && field.binding.domain.type == Domain::Type::Count)
            JsonNode::of(value.flag() ? 1 : 0, value.file(), value.place()).assignTo(field);
        else if (!value.value().is_null())
            value.assignTo(field);
        else if (isRequired)
            value.fail("the key is missing", fmt::format("Give a value for \"{}\"", value.place()));
        values.emplace(field.key, value);
    }
    return values;
}

JsonNode FamilyScope::key(const std::string& name)
{
    if (const auto known = m_keys.find(name); known != m_keys.end())
        return known->second;
    std::optional<JsonNode> stated;
    for (const std::string& spelling : namesOfKey(name)) {
        const std::optional<JsonNode> value = m_config.find(spelling);
        if (value && stated && unquoted(*value).value() != stated->value())
            value->fail(fmt::format("differs from {}, which means the same", stated->place()), "Remove one of the two");
        stated = value ? unquoted(*value) : stated;
    }
    if (!stated) {
        const bool isNull = m_config.mentions(name) && isListed("nullable", name);
        const std::optional<JsonNode> usual = isNull ? std::nullopt : entry("defaults", name);
        stated = unquoted(JsonNode::of(usual ? usual->value() : nullptr, m_config.file(),
                                       m_config.place().empty() ? name : m_config.place() + '.' + name));
        if (stated->value().is_number_integer() && isTrue(*stated) && !isListed("quiet", name))
            m_defaultsUsed.insert(name + ' ' + stated->written());
    }
    return m_keys.emplace(name, *stated).first->second;
}

std::vector<std::string> FamilyScope::knownKeys() const
{
    std::vector<std::string> keys = mapped(m_family.row.itemsAt("ignores"), &JsonNode::text);
    for (const std::string& name : m_family.row.at("defaults").keys())
        append(keys, namesOfKey(name));
    return keys;
}

std::optional<JsonNode> FamilyScope::entry(std::string_view part, const std::string& name) const
{
    const std::optional<JsonNode> entries = m_family.row.find(part);
    return entries ? entries->find(name) : std::nullopt;
}

std::vector<std::string> FamilyScope::namesOfKey(const std::string& name) const
{
    std::vector<std::string> names{name};
    if (const std::optional<JsonNode> others = entry("aliases", name))
        append(names, mapped(others->isList() ? others->items() : std::vector{*others}, &JsonNode::text));
    return names;
}

bool FamilyScope::isListed(std::string_view list, const std::string& name) const
{
    return hasItem(m_family.row.itemsAt(list), name, &JsonNode::text);
}

JsonNode FamilyScope::lookUp(const std::string& name, const JsonNode& formula)
{
    // Within its own definition, a name means the config's key.
    const std::optional<JsonNode> definition = hasItem(m_beingDefined, name) ? std::nullopt : entry("let", name);
    if (const auto known = m_definitions.find(name); known != m_definitions.end())
        return known->second;
    if (definition) {
        if (std::ssize(m_beingDefined) >= maxNesting)
            formula.fail(fmt::format("definitions are nested more than {} deep", maxNesting), "Use fewer");
        m_beingDefined.push_back(name);
        const JsonNode value = evaluate(*definition);
        m_beingDefined.pop_back();
        return m_definitions.emplace(name, value).first->second;
    }
    if (const JsonNode defaults = m_family.row.at("defaults"); !defaults.mentions(name))
        formula.fail(fmt::format("\"{}\" is not defined", name),
                     didYouMean(name, defaults.keys(), "Add it to the family's defaults, or to let"));
    return key(name);
}

} // namespace shardscope
