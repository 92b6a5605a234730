#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/huggingface/family_scope.h"
#include "core/formats/huggingface/hf_parts.h"
#include "core/presets/scenario_file.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace shardscope {

namespace {

void requireEveryBlockPlaced(const JsonNode& row)
{
    std::vector<std::string> placed;
    for (const char* list : {"input", "layer", "output"})
        append(placed, mapped(row.itemsAt(list), &JsonNode::text));
    const JsonNode blocks = row.at("blocks");
    for (const std::string& name : blocks.keys()) {
        if (const std::optional<JsonNode> block = blocks.find(name); block && !hasItem(placed, name))
            block->fail("the block has no place", "Name it in input, layer or output");
    }
}

Block blockOf(FamilyScope& scope, const JsonNode& name, const JsonNode& formulas)
{
    Block block = blockNamed(formulas.find("block").value_or(name));
    const std::map<std::string, JsonNode> values = scope.fill(fieldsOf(block), formulas);
    const BlockTraits traits = blockTraitsOf(block);
    if (traits.expertsPerToken > traits.experts)
        values.at("per_token")
            .fail(fmt::format("a token cannot go to {} of {} experts", traits.expertsPerToken, traits.experts),
                  "Correct one of the two");
    if (traits.kvHeads > 0 && traits.heads % traits.kvHeads != 0)
        values.at("heads").fail(
            fmt::format("{} heads are not a multiple of the {} key-value heads", traits.heads, traits.kvHeads),
            "Correct this or " + values.at("kv_heads").place());
    return block;
}

/// Those of the list that the row describes, and whose condition holds.
std::vector<Block> blocksOf(FamilyScope& scope, const JsonNode& row, std::string_view list)
{
    std::vector<Block> blocks;
    for (const JsonNode& name : row.itemsAt(list)) {
        const std::optional<JsonNode> formulas = row.at("blocks").find(name.text());
        if (formulas && (!formulas->find("when") || isTrue(scope.evaluate(formulas->at("when")))))
            blocks.push_back(blockOf(scope, name, *formulas));
    }
    return blocks;
}

} // namespace

std::vector<Misfit> foreignKeys(const ModelFamily& family, const JsonNode& config)
{
    const std::optional<JsonNode> signs = family.row.find("signs");
    std::vector<Misfit> misfits;
    if (!signs)
        return misfits;
    const std::vector<std::string> known = FamilyScope(family, config).knownKeys();
    const std::vector<std::string> foreignSigns = filtered(signs->keys(), [&](const std::string& sign) {
        return std::ranges::none_of(known, [&](const std::string& key) { return contains(key, sign); });
    });
    for (const std::string& key : config.keys()) {
        const std::string* sign =
            firstWhere(foreignSigns, [&](const std::string& part) { return contains(key, part); });
        if (const std::optional<JsonNode> value = config.find(key);
            sign != nullptr && value && isTrue(unquoted(*value)))
            misfits.push_back({*value, fmt::format("asks for {}, which the {} family does not have",
                                                   signs->textOr(*sign), family.name)});
    }
    return misfits;
}

FamilyReading readAsFamily(const ModelFamily& family, const JsonNode& config,
                           const std::function<void(const Misfit&)>& onMisfit)
{
    const JsonNode& row = family.row;
    requireEveryBlockPlaced(row);
    FamilyScope scope(family, config);
    std::ranges::for_each(foreignKeys(family, config), onMisfit);

    Model model;
    scope.fill(fieldsOf(model), row.at("model"));
    model.numerics.emplace();
    if (const std::optional<JsonNode> numerics = row.find("numerics"))
        scope.fill(fieldsOf(*model.numerics), *numerics);
    model.input = blocksOf(scope, row, "input");
    model.output = blocksOf(scope, row, "output");

    const JsonNode refusals = row.find("refuses").value_or(JsonNode::of(nlohmann::json::object(), {}));
    std::vector<std::string> unrefused = refusals.keys();
    for (int layer = 0, layers = scope.evaluate(row.at("layers")).count(1, maxLayers); layer < layers; ++layer) {
        scope.setLayer(layer);
        std::erase_if(unrefused, [&](const std::string& key) {
            const std::optional<JsonNode> condition = refusals.find(key);
            const bool isRefused = condition && isTrue(scope.evaluate(*condition));
            if (isRefused)
                onMisfit(
                    {scope.key(key),
                     fmt::format("with this value, the {} family has a shape that cannot be simulated", family.name)});
            return isRefused;
        });
        // Pruning may have left nothing of a layer.
        if (std::vector<Block> blocks = blocksOf(scope, row, "layer"); !blocks.empty())
            appendLayer(model, std::move(blocks));
    }
    if (model.layers.empty())
        config.fail("no layer has a block", "Check the kinds of its layers");
    checkShape(config, model);
    return {std::move(model), {scope.defaultsUsed().begin(), scope.defaultsUsed().end()}};
}

} // namespace shardscope
