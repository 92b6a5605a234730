#pragma once

#include "core/base/input_error.h"
#include "core/scenario/fields.h"

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>

namespace shardscope {

inline constexpr int maxNesting = 64;

/// A value in a JSON file that knows where it is, so that every complaint names the file and the place.
class JsonNode {
public:
    /// Throws InputError with the line and column.
    static JsonNode parse(std::string_view text, std::string file);

    /// One line of a file that has a value on each.
    static JsonNode parseLine(std::string_view text, std::string file, int line);

    /// A value that was read from another notation.
    static JsonNode of(nlohmann::json value, std::string file, std::string place = {});

    /// A value typed on the command line, to be read and checked like one from a file.
    static JsonNode ofFlag(std::string flag, std::string_view value);

    /// A value that the program has made for `place`.
    static JsonNode ofValue(std::string place, double value);

    const std::string& file() const;
    bool isFlag() const { return file().empty() && isText(); }
    const nlohmann::json& value() const { return *m_value; }
    bool isObject() const;
    bool isList() const;
    bool isText() const;

    /// Whether the key is there, even as null.
    bool mentions(std::string_view key) const;

    /// Nothing if the key is absent or null.
    std::optional<JsonNode> find(std::string_view key) const;
    JsonNode at(std::string_view key) const;
    std::vector<JsonNode> items() const;
    JsonNode item(std::size_t index) const;
    /// Those of the list under that key; none if it is absent or null.
    std::vector<JsonNode> itemsAt(std::string_view key) const;
    std::vector<std::string> keys() const;

    // Numbers may be quoted, and whole ones may be written as 4096.0 or 5e7.
    double number(double minimum, double maximum) const;
    int count(int minimum, int maximum) const;
    bool flag() const;
    std::string text() const;

    /// The index of the name that this value spells, in any letter case.
    std::size_t choice(std::span<const EnumName> names) const;
    template <class Enum>
    Enum choice(std::span<const Enum> offered = allOf<Enum>()) const
    {
        return offered[choice(namesAmong(offered))];
    }

    int countOr(std::string_view key, int fallback, int minimum, int maximum) const;
    double numberOr(std::string_view key, double fallback, double minimum, double maximum) const;
    bool flagOr(std::string_view key, bool fallback) const;
    std::string textOr(std::string_view key, std::string_view fallback = {}) const;

    /// Checked against the domain, which must not be of text.
    double valueIn(const Domain& domain) const;
    /// The text of a scalar, or the items of a list with `separator` between them.
    std::string spelled(std::string_view separator = ",") const;
    void assignTo(const Field& field) const;

    /// Fills the fields from this object. A key that is neither a field nor in `otherKeys` gets a warning.
    void read(const Fields& fields, std::initializer_list<std::string_view> otherKeys, Warnings& warnings) const;

    [[noreturn]] void fail(std::string_view cause, std::string_view remedy) const;
    std::string note(std::string_view remark) const;

    /// As compact JSON.
    std::string written() const;

    const std::string& place() const { return m_place; }

    /// "file: place"
    std::string where() const;

private:
    struct Document;

    JsonNode(std::shared_ptr<const Document> document, const nlohmann::json* value, std::string place);
    std::string placeOf(std::string_view key) const;
    std::string shown() const;
    void requireObject() const;

    std::shared_ptr<const Document> m_document;
    const nlohmann::json* m_value;
    std::string m_place;
};

/// Down a path with dots. Nothing if any part of it is absent or null.
std::optional<JsonNode> nodeAt(const JsonNode& root, std::string_view path);

} // namespace shardscope
