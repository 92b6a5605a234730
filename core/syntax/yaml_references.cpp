#include "core/syntax/yaml_references.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

namespace shardscope {
namespace {

/// References that stand for each other could go on for ever, or double at every step.
constexpr int mostReferencesInValue = 32;
constexpr std::size_t longestFilledValue = 1000;

class ReferenceFiller {
public:
    using Json = nlohmann::json;

    ReferenceFiller(const Json& root, const GivenValues& given) : m_root(root), m_given(given) {}

    // NOLINTBEGIN(misc-no-recursion): the nesting and the references of one value are limited.
    void fill(Json& value, const Json& section)
    {
        if (value.is_structured()) {
            for (const auto& item : value.items())
                fill(item.value(), value);
        } else if (value.is_string()) {
            m_left = mostReferencesInValue;
            std::string text = filled(value.get<std::string>(), section);
            // YAML 1.1 groups digits so.
            if (text.find_first_not_of("0123456789_") == std::string::npos && !text.starts_with('_'))
                std::erase(text, '_');
            value = lowercase(text) == "none" && text != "none" ? Json() : Json(text);
        }
    }

private:
    /// From the innermost reference outwards.
    std::string filled(std::string text, const Json& section)
    {
        while (m_left-- > 0 && text.size() <= longestFilledValue) {
            const std::size_t open = text.rfind("${");
            const std::size_t close = text.find('}', open);
            if (close == std::string::npos)
                break;
            const std::optional<std::string> value = valueOf(text.substr(open + 2, close - open - 2), section);
            if (!value)
                break;
            text.replace(open, close + 1 - open, *value);
        }
        return text;
    }

    std::optional<std::string> valueOf(const std::string& reference, const Json& section)
    {
        if (const auto given = m_given.find(reference); given != m_given.end())
            return given->second;
        if (contains(reference, ":"))
            return resolverValueOf(wordsOf(reference, ":, "));
        // NeMo's launcher puts the whole file under "training".
        const bool isNested = reference.starts_with("training.") && !m_root.contains("training");
        const Json* parent = nullptr;
        const Json* value = reference.starts_with('.') ? &section : &m_root;
        for (const std::string_view key : wordsOf(isNested ? after(reference, ".").value_or("") : reference, ".")) {
            if (!value->contains(key))
                return std::nullopt;
            parent = std::exchange(value, &value->at(std::string(key)));
        }
        if (parent == nullptr || value->is_structured())
            return std::nullopt;
        return value->is_string() ? filled(value->get<std::string>(), *parent)
               : value->is_null() ? "None"
                                  : value->dump();
    }
    // NOLINTEND(misc-no-recursion)

    std::optional<std::string> resolverValueOf(std::span<const std::string_view> words) const
    {
        if (words.size() == 3 && parseNumber(words[1]) && parseNumber(words[2]).value_or(0) > 0) {
            const double left = parseNumber(words[1]).value_or(0);
            const double right = parseNumber(words[2]).value_or(1);
            for (const auto& [name, result] : {std::pair("multiply", left * right),
                                               {"divide_floor", std::floor(left / right)},
                                               {"divide_ceil", std::ceil(left / right)}}) {
                if (words.front() == name)
                    return fmt::format("{}", result);
            }
        }
        words = words.subspan(!words.empty() && words.front() == "oc.env" ? 1 : 0);
        if (const auto given = words.empty() ? m_given.end() : m_given.find(words.front()); given != m_given.end())
            return given->second;
        if (words.size() != 2)
            return std::nullopt;
        return std::string(words.back() == "null" ? "None"
                                                  : words.back().substr(words.back().starts_with('-') ? 1 : 0));
    }

    const Json& m_root;
    const GivenValues& m_given;
    int m_left = 0;
};

} // namespace

JsonNode withReferencesFilledIn(const JsonNode& root, const GivenValues& given)
{
    nlohmann::json copy = root.value();
    ReferenceFiller(root.value(), given).fill(copy, copy);
    return JsonNode::of(std::move(copy), root.file());
}

} // namespace shardscope
