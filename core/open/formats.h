#pragma once

#include "core/open/input.h"

namespace shardscope {

/// A file's text, and the views of it that readers share.
struct SourceText {
    std::filesystem::path path;
    std::string text;
    const ReadHints& hints;

    std::string file() const { return path.string(); }
    /// Enough of it to recognise a table by.
    std::string_view start() const;
    /// See plainLinesOf.
    const std::string& lines();
    /// Whether it begins like a JSON object. It is then a JSON format or none.
    bool isJson() const;
    /// Null unless it is JSON and its root is an object. Throws InputError for bad syntax.
    const JsonNode* object();

    /// The same, or else of a mapping in YAML. Null for bad YAML too.
    const JsonNode* tree();

    std::optional<std::string> madeLines{};
    std::optional<JsonNode> madeRoot{};
    std::optional<JsonNode> madeYaml{};
};

struct Format {
    std::string_view name;     ///< as a message lists it, such as "a Chrome trace"; empty for one that is refused
    std::string_view patterns; ///< of its files' usual names, for the file dialog
    bool (*recognises)(SourceText& source);
    /// Fills the input's contents and its warnings. Throws InputError.
    void (*read)(SourceText& source, Input& input);
};

/// A file is of the first that recognises it.
std::span<const Format> allFormats();
/// "Open a Shardscope file, a ..., or a hostfile"
std::string adviceOnFormats();
/// "*.json *.csv ..."
std::string filePatterns();

} // namespace shardscope
