#include "core/formats/huggingface/families.h"

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/json_parsing.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace shardscope {

namespace {

using Rows = std::map<std::string, JsonNode>;

constexpr std::string_view familiesFolder = "families";
constexpr std::size_t mostAncestors = 64;

void addRows(Rows& rows, std::string_view text, const std::string& file)
{
    const JsonNode root = parseYaml(text, file);
    for (const std::string& name : root.keys())
        rows.insert_or_assign(lowercase(name), root.at(name));
}

Rows allRows()
{
    static const Rows builtIn = [] {
        Rows rows;
        for (const EmbeddedFile& file : embeddedFiles()) {
            if (file.path.starts_with(familiesFolder))
                addRows(rows, file.text, std::string(file.path));
        }
        return rows;
    }();
    Rows rows = builtIn;
    for (const std::filesystem::path& file : userPresetFiles(familiesFolder, {".yaml", ".yml", ".json"}))
        addRows(rows, readText(file), file.string());
    return rows;
}

/// The YAML reader spells every key so.
std::string rowNameOf(std::string_view type)
{
    std::string name = lowercase(trimmed(type));
    std::ranges::replace(name, '-', '_');
    return name;
}

// NOLINTNEXTLINE(misc-no-recursion): `merged` limits the rows.
void mergeRow(nlohmann::json& into, const JsonNode& row, const Rows& rows, std::size_t& merged)
{
    static const std::vector<std::string> parts{"like",     "refused", "defaults", "aliases", "ignores", "nullable",
                                                "quiet",    "signs",   "let",      "refuses", "model",   "layers",
                                                "numerics", "input",   "layer",    "output",  "blocks"};
    for (const std::string& key : row.keys()) {
        if (!hasItem(parts, key))
            row.fail(fmt::format("a family has no \"{}\"", key), didYouMean(key, parts, "Use " + joined(parts, ", ")));
    }
    if (const std::optional<JsonNode> like = row.find("like")) {
        for (const JsonNode& name : like->isList() ? like->items() : std::vector{*like}) {
            const auto parent = rows.find(rowNameOf(name.text()));
            if (parent == rows.end())
                name.fail(fmt::format("there is no family \"{}\"", name.text()),
                          "`shardscope list families` shows them");
            if (++merged > mostAncestors)
                name.fail("the family is like itself", "Name another");
            mergeRow(into, parent->second, rows, merged);
        }
    }
    into.update(row.value(), /*merge_objects=*/true);
}

} // namespace

std::optional<ModelFamily> findFamily(std::string_view type)
{
    const Rows rows = allRows();
    const auto row = rows.find(rowNameOf(type));
    if (row == rows.end() || row->first.starts_with('_'))
        return std::nullopt;
    nlohmann::json whole = nlohmann::json::object();
    std::size_t merged = 0;
    mergeRow(whole, row->second, rows, merged);
    return ModelFamily{row->first, JsonNode::of(std::move(whole), row->second.file(), row->first)};
}

std::vector<std::string> familyNames()
{
    std::vector<std::string> names;
    for (const auto& [name, row] : allRows()) {
        if (!name.starts_with('_') && !row.mentions("refused"))
            names.push_back(name);
    }
    return names;
}

UnknownFamily::UnknownFamily(const JsonNode& at, std::string_view cause, std::string nearest)
    : InputError(
          at.file(), at.place(), cause,
          fmt::format("To go on with a model that may differ, name a family to read it as, such as --read-as {}. "
                      "`shardscope list families` shows them",
                      nearest)),
      m_file(at.file()),
      m_cause(located({}, at.place(), cause)),
      m_nearest(std::move(nearest))
{
}

} // namespace shardscope
