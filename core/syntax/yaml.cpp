#include "core/base/text.h"
#include "core/syntax/json_parsing.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <yaml-cpp/yaml.h>

namespace shardscope {
namespace {

using nlohmann::json;

// An alias counts for all that it stands for, since a few lines of them can stand for billions of values.
constexpr std::size_t mostYamlValues = 1'000'000;
constexpr std::size_t mostYamlCharacters = 64 << 20;

std::string placeOf(const YAML::Mark& mark)
{
    return mark.is_null() ? "" : fmt::format("line {}, column {}", mark.line + 1, mark.column + 1);
}

class YamlConverter {
public:
    explicit YamlConverter(const std::string& file) : m_file(file) {}

    // NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
    json convert(const YAML::Node& node, int depth)
    {
        m_characters += node.IsScalar() ? node.Scalar().size() : 0;
        if (++m_values > mostYamlValues || m_characters > mostYamlCharacters)
            fail(node, "with its aliases written out, the file is larger than the limit of a million values or 64 MiB",
                 "Split it into smaller files");
        if (!node.IsMap() && !node.IsSequence())
            return node.IsScalar() ? json(node.Scalar()) : json();
        if (depth >= maxNesting)
            fail(node,
                 fmt::format("the YAML is nested more than {} deep, or an alias stands within what it names",
                             maxNesting),
                 "Check that this is the right file");

        json value = node.IsMap() ? json::object() : json::array();
        for (const auto& item : node) {
            json own = convert(node.IsSequence() ? YAML::Node(item) : item.second, depth + 1);
            if (node.IsSequence())
                value.push_back(std::move(own));
            // A key that is repeated with its value leaves no doubt.
            else if (const auto [kept, isNew] = value.emplace(keyOf(item.first), own); !isNew && *kept != own)
                fail(item.first, fmt::format("the key \"{}\" is given twice", keyOf(item.first)),
                     "Remove one of the two, or fix the indentation");
        }
        merge(node, value);
        return value;
    }

private:
    [[noreturn]] void fail(const YAML::Node& node, std::string_view cause, std::string_view remedy) const
    {
        throw InputError(m_file, placeOf(node.Mark()), cause, remedy);
    }

    std::string keyOf(const YAML::Node& node) const
    {
        if (!node.IsScalar())
            fail(node, "a key is not a word", "Write it as name: value");
        std::string key = node.Scalar();
        std::ranges::replace(key, '-', '_');
        return key;
    }

    void merge(const YAML::Node& node, json& object) const
    {
        if (!object.contains("<<"))
            return;
        const json merged = std::move(object["<<"]);
        object.erase("<<");
        for (const json& other : merged.is_array() ? merged : json::array({merged})) {
            if (!other.is_object())
                fail(node, "<< merges something other than a mapping", "Give it the alias of one");
            object.insert(other.begin(), other.end());
        }
    }

    const std::string& m_file;
    std::size_t m_values = 0;
    std::size_t m_characters = 0;
};

/// The loader would drop a second document without a word, and its LoadAll never ends after some mistakes.
void requireOneDocument(std::string_view text, const std::string& file)
{
    bool hasContent = false;
    for (int number = 1; const std::string_view line : split(text, '\n')) {
        if (hasContent && (trimmed(line) == "---" || line.starts_with("--- ")) && line.starts_with('-'))
            throw InputError(file, fmt::format("line {}", number), "a second document begins", "Keep one to a file");
        hasContent = hasContent || line.substr(0, 1).find_first_not_of("#% \r") != std::string_view::npos;
        ++number;
    }
}

} // namespace

JsonNode parseYaml(std::string_view text, const std::string& file)
{
    if (text.size() > mostYamlBytes)
        throw InputError(file, {}, "the YAML is larger than the limit of 4 MiB", "Split it into smaller files");
    requireOneDocument(text, file);
    try {
        return JsonNode::of(YamlConverter(file).convert(YAML::Load(std::string(text)), 0), file);
    } catch (const YAML::Exception& error) {
        // These are yaml-cpp's words for its own limit on depth.
        if (error.msg == YAML::ErrorMsg::BAD_FILE)
            throw InputError(file, placeOf(error.mark), fmt::format("the YAML is nested more than {} deep", maxNesting),
                             "Check that this is the right file");
        if (contains(text, "\n\t"))
            throw InputError(file, placeOf(error.mark), "not valid YAML: it is indented with tabs", "Use spaces");
        throw InputError(file, placeOf(error.mark), "not valid YAML: " + error.msg,
                         "Fix the syntax or the indentation there");
    }
}

} // namespace shardscope
