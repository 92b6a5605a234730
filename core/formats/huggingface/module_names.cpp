#include "core/formats/huggingface/module_names.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <unicode/regex.h>

namespace shardscope {

namespace {

constexpr std::size_t mostScannedBytes = 2'000'000'000;
/// In ICU's steps, of which each takes about a millisecond.
constexpr int regexTimeLimit = 2000;

constexpr std::string_view expertModules = "mlp.experts.0 ffn.experts.0 block_sparse_moe.experts.0 mixer.experts.0 "
                                           "feed_forward.experts.0";
constexpr std::string_view sharedModules =
    "mlp.shared_experts mlp.shared_expert ffn.shared_experts block_sparse_moe.shared_experts mixer.shared_experts "
    "feed_forward.shared_expert shared_mlp";

/// Nothing for a name that is not of the text model, or is of an expert other than the first.
std::optional<std::string> regexOf(std::string_view pattern)
{
    if (pattern.starts_with("re:"))
        return fmt::format("^(?:{})", pattern.substr(3));
    if (pattern == "Linear")
        return "\\.layers\\.";
    const std::size_t layers = pattern.find("layers.");
    const std::string_view owner = pattern.substr(0, layers);
    const std::string_view expert = after(pattern, ".experts.").value_or("");
    if (std::ranges::any_of(wordsOf("vis audio mtp"), [&](std::string_view other) { return contains(owner, other); }) ||
        expert.find_first_of("123456789") == 0)
        return std::nullopt;
    std::string regex = "\\.\\Q";
    for (const char letter : pattern.substr(layers == std::string_view::npos ? 0 : layers))
        regex += letter == '*' ? "\\E.*\\Q" : std::string(1, letter);
    return regex + (pattern.ends_with('.') ? "\\E" : "\\E(?:\\.|$)");
}

} // namespace

ModuleNames::ModuleNames(const Model& model)
{
    int layer = 0;
    for (const LayerGroup& group : model.layers) {
        for (int repeat = 0; repeat < group.repeat; ++repeat)
            addLayer(layer++, group.blocks);
    }
}

void ModuleNames::addLayer(int layer, std::span<const Block> blocks)
{
    const auto has = [&](const auto& test) { return std::ranges::any_of(blocks, test, blockTraitsOf); };
    const auto addMixer = [&](std::string_view modules, std::string_view inputs) {
        add({layer, WeightPart::MixerInput}, modules, inputs);
        add({layer, WeightPart::MixerOutput}, modules, "o_proj out_proj dense c_proj");
    };
    const auto addMlp = [&](WeightPart part, std::string_view modules) {
        add({layer, part}, modules, "up_proj gate_up_proj w3 fc1 c_fc dense_h_to_4h");
        add({layer, part, true}, modules, "down_proj w2 fc2 c_proj dense_4h_to_h");
    };
    if (has(&BlockTraits::kvHeads) || (has(&BlockTraits::heads) && !has(&BlockTraits::isRecurrent)))
        addMixer("self_attn attn attention mixer", "q_proj q_b_proj qkv_proj query_key_value c_attn");
    else if (has(&BlockTraits::isRecurrent))
        addMixer("linear_attn mixer mamba conv", "in_proj in_proj_qkv in_proj_qkvz");
    if (has(&BlockTraits::mlpWidth))
        addMlp(WeightPart::Mlp, "mlp feed_forward ffn mixer");
    if (has(&BlockTraits::experts)) {
        // Where both stand in one layer, as in Gemma 4, "mlp" is not the experts' parent.
        addMlp(WeightPart::Experts, has(&BlockTraits::mlpWidth) ? "experts.0 moe.experts.0" : expertModules);
        addMlp(WeightPart::SharedExperts, sharedModules);
    }
}

void ModuleNames::add(Matrix matrix, std::string_view modules, std::string_view projections)
{
    m_matrices.push_back(matrix);
    m_starts.push_back(m_names.size());
    for (const std::string_view module : wordsOf(modules)) {
        for (const std::string_view projection : wordsOf(projections))
            m_names += fmt::format("model.layers.{}.{}.{}\n", matrix.layer, module, projection);
    }
}

std::set<std::size_t> ModuleNames::matching(std::span<const JsonNode> patterns) const
{
    const icu::UnicodeString names = icu::UnicodeString::fromUTF8(m_names);
    std::set<std::size_t> found;
    std::size_t scannedBytes = 0;
    for (const JsonNode& pattern : patterns) {
        const std::optional<std::string> regex = regexOf(pattern.text());
        if (!regex)
            continue;
        scannedBytes += m_names.size();
        if (scannedBytes > mostScannedBytes)
            pattern.fail("the list is too long for so many layers", "Join its entries with *");
        UErrorCode status = U_ZERO_ERROR;
        icu::RegexMatcher matcher(icu::UnicodeString::fromUTF8(*regex), UREGEX_MULTILINE, status);
        matcher.setTimeLimit(regexTimeLimit, status);
        if (U_SUCCESS(status) != 0)
            matcher.reset(names);
        while (matcher.find(status) != 0) {
            const auto offset = static_cast<std::size_t>(matcher.start(status));
            found.insert(static_cast<std::size_t>(std::ranges::upper_bound(m_starts, offset) - m_starts.begin()) - 1);
        }
        if (U_FAILURE(status) != 0)
            pattern.fail(pattern.written() + " is not a regular expression that can be matched",
                         "Correct or simplify it");
    }
    return found;
}

} // namespace shardscope
