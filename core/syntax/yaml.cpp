#include "core/syntax/yaml.h"

#include "core/base/text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <map>
#include <sstream>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

namespace shardscope {
namespace {

using nlohmann::json;

/// An alias counts for all that it stands for, since a few lines of them can stand for billions of values.
constexpr std::size_t mostYamlValues = 1'000'000;
constexpr std::size_t mostCharacters = 64 << 20;

std::string placeOf(const YAML::Mark& mark)
{
    return mark.is_null() ? "" : fmt::format("line {}, column {}", mark.line + 1, mark.column + 1);
}

class Builder : public YAML::EventHandler {
public:
    explicit Builder(std::string file) : m_file(std::move(file)) {}

    json result() && { return std::move(m_root); }

    void OnDocumentStart(const YAML::Mark& mark) override
    {
        m_mark = mark;
        if (!m_root.is_null())
            fail("a second document begins", "Keep one to a file");
    }

    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(mark, {}, anchor, {1, 0, 0}); }

    void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& text) override
    {
        add(mark, text, anchor, {1, text.size(), 0});
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override
    {
        m_mark = mark;
        const auto found = m_anchored.find(anchor);
        if (found == m_anchored.end())
            fail("the alias stands within what it names", "Remove it");
        add(mark, found->second.first, YAML::NullAnchor, found->second.second);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value) override
    {
        open(mark, json::array(), anchor);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value) override
    {
        open(mark, json::object(), anchor);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Size {
        std::size_t values = 0;
        std::size_t characters = 0;
        std::size_t depth = 0;
    };

    struct Open {
        json value;
        YAML::anchor_t anchor = YAML::NullAnchor;
        Size size{1, 0, 1};
        std::optional<std::string> key{};
    };

    [[noreturn]] void fail(std::string_view cause, std::string_view remedy) const
    {
        throw InputError(m_file, placeOf(m_mark), cause, remedy);
    }

    void checkDepth(std::size_t more) const
    {
        if (m_open.size() + more > maxNesting)
            fail(fmt::format("the YAML is nested more than {} deep", maxNesting), "Check that this is the right file");
    }

    void count(Size size)
    {
        m_total.values += size.values;
        m_total.characters += size.characters;
        if (m_total.values > mostYamlValues || m_total.characters > mostCharacters)
            fail("with its aliases written out, the file is larger than the limit of a million values or 64 MiB",
                 "Split it into smaller files");
    }

    void open(const YAML::Mark& mark, json empty, YAML::anchor_t anchor)
    {
        m_mark = mark;
        checkDepth(1);
        count({1, 0, 0});
        m_open.push_back({std::move(empty), anchor});
    }

    void close()
    {
        Open closed = std::move(m_open.back());
        m_open.pop_back();
        if (json& object = closed.value; object.is_object() && object.contains("<<")) {
            json merged = std::move(object["<<"]);
            object.erase("<<");
            for (const json& other : merged.is_array() ? merged : json::array({merged})) {
                if (!other.is_object())
                    fail("<< merges something other than a mapping", "Give it the alias of one");
                object.insert(other.begin(), other.end());
            }
        }
        place(std::move(closed.value), closed.anchor, closed.size);
    }

    void add(const YAML::Mark& mark, const json& value, YAML::anchor_t anchor, Size size)
    {
        m_mark = mark;
        checkDepth(size.depth);
        count(size);
        place(value, anchor, size);
    }

    void place(json value, YAML::anchor_t anchor, Size size)
    {
        if (anchor != YAML::NullAnchor) {
            count(size);
            m_anchored[anchor] = {value, size};
        }
        if (m_open.empty()) {
            m_root = std::move(value);
            return;
        }
        Open& parent = m_open.back();
        parent.size = {parent.size.values + size.values, parent.size.characters + size.characters,
                       std::max(parent.size.depth, size.depth + 1)};
        if (parent.value.is_array()) {
            parent.value.push_back(std::move(value));
        } else if (parent.key) {
            parent.value[*parent.key] = std::move(value);
            parent.key.reset();
        } else {
            parent.key = keyFor(parent.value, value);
        }
    }

    std::string keyFor(const json& object, const json& value) const
    {
        if (!value.is_string())
            fail("a key is not a word", "Write it as name: value");
        std::string key = value.get<std::string>();
        std::ranges::replace(key, '-', '_');
        if (object.contains(key))
            fail(fmt::format("the key \"{}\" is given twice", key), "Remove one of the two, or mend the indentation");
        return key;
    }

    std::string m_file;
    YAML::Mark m_mark;
    json m_root;
    Size m_total;
    std::vector<Open> m_open;
    std::map<YAML::anchor_t, std::pair<json, Size>> m_anchored;
};

} // namespace

JsonNode parseYaml(std::string_view text, const std::string& file)
{
    std::istringstream stream{std::string(text)};
    Builder builder(file);
    try {
        // The parser yields empty documents without end after some mistakes, such as a leading comma.
        constexpr int mostDocuments = 8;
        YAML::Parser parser(stream);
        for (int document = 0; document < mostDocuments && parser.HandleNextDocument(builder); ++document) {
        }
    } catch (const YAML::Exception& error) {
        if (contains(text, "\n\t"))
            throw InputError(file, placeOf(error.mark), "not valid YAML: it is indented with tabs", "Use spaces");
        throw InputError(file, placeOf(error.mark), "not valid YAML: " + error.msg,
                         "Mend the text or the indentation at that place");
    }
    return JsonNode::of(std::move(builder).result(), file);
}

} // namespace shardscope
