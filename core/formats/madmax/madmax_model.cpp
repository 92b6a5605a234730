#include "core/formats/madmax/madmax.h"
#include "core/plan/validity.h"
#include "core/presets/scenario_file.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace shardscope {
namespace {

enum class Type : std::uint8_t { Dlrm, DlrmTransformer, DlrmMoe, Llm, LlmMoe, Vit };

constexpr auto namesOf(Type)
{
    return std::to_array<EnumName>(
        {{"dlrm", {}}, {"dlrm_transformer", {}}, {"dlrm_moe", {}}, {"llm", {}}, {"llm_moe", {}}, {"vit", {}}});
}

class ModelReader {
public:
    ModelReader(const JsonNode& root, Warnings& warnings)
        : m_root(root), m_warnings(warnings), m_type(root.at("type").choice<Type>())
    {
    }

    Model read() &&
    {
        m_model.name = nameIn(m_root);
        m_model.source = "A MAD-Max model file";
        m_model.valueBytes = size("bytes_per_nonemb_param", 8);
        if (!std::has_single_bit(static_cast<unsigned>(m_model.valueBytes)))
            m_root.at("bytes_per_nonemb_param").fail("no precision has that many bytes", "Use 8, 4, 2 or 1");
        m_model.embeddingValueBytes = size("bytes_per_emb_param", 8);
        if (m_type == Type::Vit)
            readVit();
        else if (isAnyOf(m_type, {Type::Llm, Type::LlmMoe}))
            readLlm();
        else
            readDlrm();
        m_model.sequence = m_model.maxSequence;
        checkShape(m_root, m_model);
        return std::move(m_model);
    }

private:
    int size(std::string_view key, int most) const { return m_root.at(key).count(1, most); }

    /// Its count and how many are active; one of one for a type without experts.
    std::pair<int, int> readExperts() const
    {
        if (m_type != Type::DlrmMoe && m_type != Type::LlmMoe)
            return {1, 1};
        const int count = size("num_experts", maxExperts);
        return {count, size("num_active_experts", count)};
    }

    /// MAD-Max never uses the heads, so its files may have a number that does not divide the width.
    Attention readAttention() const
    {
        const int width = m_model.hidden;
        const int stated = size("num_transformer_heads", maxHeads);
        std::vector<int> counts = divisorsOf(width);
        std::erase_if(counts, [width](int count) { return count > maxHeads || width / count > maxHeadSize; });
        if (counts.empty())
            m_root.at("attention_dim").fail(fmt::format("{} cannot be divided into heads", width), "Round it");
        const int heads =
            std::ranges::min(counts, {}, [stated](int count) { return std::abs(std::log(1.0 * count / stated)); });
        if (heads != stated)
            m_warnings.push_back(
                m_root.at("num_transformer_heads")
                    .note(fmt::format("{} heads do not make up a width of {}; {} are used", stated, width, heads)));
        return {.heads = heads,
                .kvHeads = heads,
                .headSize = width / heads,
                .rotary = false,
                .causal = m_type == Type::Llm || m_type == Type::LlmMoe};
    }

    LayerGroup readTransformer()
    {
        m_model.hidden = size("attention_dim", maxHidden);
        const auto [count, active] = readExperts();
        const int inner = size("transformer_fc_dim", count > 1 ? maxExpertInner : maxInner);
        return {
            size("num_transformer_layers", maxLayers),
            {readAttention(), count > 1 ? Block(Experts{count, active, inner, 0, false}) : Block(FeedForward{inner})}};
    }

    void readLlm()
    {
        m_model.layers = {readTransformer()};
        m_model.vocabulary = size("entries_per_table", maxVocabulary);
        m_model.maxSequence = size("transformer_seq_len", maxSequenceLength);
        m_model.input = {Embedding{.learnedPositions = m_model.maxSequence}};
        m_model.output = {Head{.tied = true}};
    }

    void readVit()
    {
        constexpr int longestSide = 4096;
        constexpr int largestPatch = 1024;
        constexpr int channels = 3;
        m_model.layers = {readTransformer()};
        const int patch = size("patch_dim", largestPatch);
        const int across = (size("image_size", longestSide) - 1) / patch + 1;
        m_model.maxSequence = across * across;
        m_model.input = {PatchEmbedding{channels * patch * patch, m_model.maxSequence}};
        m_model.output = {Classifier{}};
    }

    void readDlrm()
    {
        const int width = size("mlp_dim", maxHidden);
        m_model.hidden = width;
        m_model.input = {EmbeddingTables{.tables = size("num_tables", maxTables),
                                         .rows = size("entries_per_table", maxTableRows),
                                         .width = size("emb_dim", maxTableWidth),
                                         .pooling = size("pooling_size", maxPooling)}};
        // Beside transformer layers the MLP has a width of its own.
        Dense dense{.inputs = m_type == Type::DlrmTransformer ? width : 0, .perSample = true};
        m_model.layers = {{size("num_bot_mlp_layers", maxLayers), {dense}}};
        if (m_type == Type::DlrmTransformer) {
            m_model.layers.push_back(readTransformer());
            m_model.maxSequence = size("transformer_seq_len", maxSequenceLength);
        }
        std::tie(dense.experts, dense.perToken) = readExperts();
        m_model.layers.push_back({size("num_top_mlp_layers", maxLayers), {dense}});
        m_model.layers[1].joinsTables = true;
    }

    const JsonNode& m_root;
    Warnings& m_warnings;
    Type m_type;
    Model m_model;
};

} // namespace

Model readMadMaxModel(const JsonNode& root, Warnings& warnings)
{
    return ModelReader(root, warnings).read();
}

} // namespace shardscope
