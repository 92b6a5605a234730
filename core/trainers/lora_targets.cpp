#include "core/trainers/lora_targets.h"

#include "core/base/text.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/job_file.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

struct AdaptedModule {
    std::string_view names; ///< with spaces between
    EnumSet<LoraTarget> targets;
};

EnumSet<LoraTarget> targetsOfModule(std::string_view module)
{
    using enum LoraTarget;
    static constexpr auto fused = std::to_array<AdaptedModule>({
        {"linear_qkv attention_qkv", {Query, Key, Value}},
        {"linear_proj attention_dense", {Output}},
        {"attention", {Query, Key, Value, Output}},
        {"linear_fc1 mlp_fc1", {Gate, Up}},
        {"linear_fc2 mlp_fc2", {Down}},
        {"mlp", {Gate, Up, Down}},
    });
    if (const auto* known =
            firstWhere(fused, [&](const AdaptedModule& one) { return hasItem(wordsOf(one.names), module); }))
        return known->targets;
    const std::optional<LoraTarget> own =
        module.ends_with("_proj") ? fromKey<LoraTarget>(module.substr(0, module.rfind('_'))) : std::nullopt;
    return own ? EnumSet{*own} : EnumSet<LoraTarget>();
}

} // namespace

EnumSet<LoraTarget> loraTargetsAt(const JsonNode& root, std::string_view path, std::string_view usualModules)
{
    const std::optional<JsonNode> setting = nodeAt(root, path);
    const std::string modules = setting ? textAt(root, path) : std::string(usualModules);
    EnumSet<LoraTarget> targets;
    // One word may be a pattern, such as "layers.*.(q|v)_proj".
    if (contains(modules, "|")) {
        for (const std::string_view word : wordsOf(modules, ".()|_")) {
            if (const std::optional<LoraTarget> target = fromKey<LoraTarget>(word))
                targets.insert(*target);
        }
        return targets;
    }
    for (const std::string_view name : wordsOf(modules, " ,")) {
        const std::string_view module = name.substr(name.find_last_of(".*") + 1);
        if (module.empty() || module == "_proj" || module == "all" || module == "all-linear")
            return {};
        const EnumSet<LoraTarget> own = targetsOfModule(module);
        if (own.empty())
            refuseUnsimulated(setting.value_or(root), fmt::format("an adapter on {}", module));
        targets.insert(own);
    }
    return targets;
}

} // namespace shardscope
