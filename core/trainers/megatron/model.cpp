#include "core/base/text.h"
#include "core/presets/scenario_file.h"
#include "core/trainers/megatron/arguments.h"

#include <fmt/format.h>

#include <charconv>

namespace shardscope {
namespace {

constexpr int gpt2Vocabulary = 50'257;

class ModelReader {
public:
    explicit ModelReader(const JsonNode& arguments)
        : m_arguments(arguments),
          m_isGated(isOn(arguments, "swiglu") || isOn(arguments, "quick_geglu")),
          m_hasBias(arguments.flagOr("add_bias_linear", true))
    {
    }

    Model read() &&
    {
        m_model.hidden = m_arguments.at("hidden_size").count(1, maxHidden);
        m_model.maxSequence = std::max(m_arguments.countOr("max_position_embeddings", 1, 1, maxSequenceLength),
                                       m_arguments.countOr("seq_length", 1, 1, maxSequenceLength));
        m_model.vocabulary = vocabulary();
        m_model.norm = wordOf(m_arguments, "normalization") == "rmsnorm" ? Norm::Rms : Norm::Layer;
        m_model.dropout =
            m_arguments.numberOr("hidden_dropout", 0.1, 0, 1) + m_arguments.numberOr("attention_dropout", 0.1, 0, 1) >
            0;
        m_model.input = {Embedding{.learnedPositions = learnsPositions() ? m_model.maxSequence : 0}};
        m_model.output = {Head{.tied = !isOn(m_arguments, "untie_embeddings_and_output_weights")}};

        if (const std::optional<JsonNode> pattern = hybridPatternOf(m_arguments))
            layHybrid(*pattern);
        else
            lay(m_arguments.at("num_layers").count(1, maxLayers));
        m_model.numerics = numericsOfMegatronArguments(m_arguments);

        checkShape(m_arguments, m_model);
        m_model.name = "megatron-" + lowercase(formatCompact(static_cast<double>(parameterCount(m_model))));
        m_model.source = "Megatron-LM's arguments";
        return std::move(m_model);
    }

private:
    /// For each layer, with its window and its rotation.
    std::vector<Block> attentions(int layers) const
    {
        const std::string windows = periodicPattern("window_attn_skip_freq", layers);
        const std::optional<JsonNode> noRope = m_arguments.find("no_rope_freq");
        // A list marks the layers that do not rotate, where the other lists mark those that have the thing.
        const char rotation = noRope && !parseNumber(noRope->text()) ? '0' : '1';
        const std::string rotations = periodicPattern("no_rope_freq", layers);
        std::vector<Block> blocks(layers, attention());
        for (int layer = 0; layer < layers; ++layer) {
            if (auto* plain = std::get_if<Attention>(&blocks[layer])) {
                plain->slidingWindow = windows[layer] == '1' ? plain->slidingWindow : 0;
                plain->rotary = plain->rotary && rotations[layer] == rotation;
            }
        }
        return blocks;
    }

    void lay(int layers)
    {
        const std::vector<Block> attends = attentions(layers);
        const std::string variant =
            wordOf(m_arguments, "experimental_attention_variant") + wordOf(m_arguments, "linear_attention_type");
        const std::string linear =
            variant.starts_with('g') ? periodicPattern("linear_attention_freq", layers) : std::string(layers, '0');
        const std::optional<Experts> routed = experts();
        const std::string pattern = routed ? expertPattern(layers) : std::string(layers, '0');
        for (int layer = 0; layer < layers; ++layer)
            appendLayer(m_model, {linear[layer] == '1' ? linearAttention() : attends[layer],
                                  routed && pattern[layer] != '0' ? Block(*routed) : mlp()});
    }

    void layHybrid(const JsonNode& pattern)
    {
        std::string symbols = pattern.text().substr(0, pattern.text().find('/'));
        std::erase(symbols, '|');
        const std::optional<Experts> routed = experts();
        if (symbols.empty() || symbols.size() > maxLayers ||
            symbols.find_first_not_of(routed ? "MG*-E" : "MG*-") != std::string::npos)
            pattern.fail("is no pattern of layers that can be simulated",
                         "Use M, G, * and -, and with --num-experts also E");
        const std::vector<Block> attends = attentions(static_cast<int>(symbols.size()));
        for (std::size_t layer = 0; const char symbol : symbols) {
            appendLayer(m_model, {symbol == 'M'             ? mamba()
                                  : symbol == 'G'           ? linearAttention()
                                  : symbol == '*'           ? attends[layer]
                                  : symbol == 'E' && routed ? Block(*routed)
                                                            : mlp()});
            ++layer;
        }
    }

    int headSize(std::string_view key, int fallback) const
    {
        return m_arguments.countOr(key, fallback, 1, maxHeadSize);
    }
    int headCount(std::string_view key, int fallback) const { return m_arguments.countOr(key, fallback, 1, maxHeads); }
    Block mlp() const { return FeedForward{inner(), m_isGated, m_hasBias}; }

    Block mamba() const
    {
        const int size = headSize("mamba_head_dim", 64);
        return Mamba2{.heads = headCount("mamba_num_heads", std::clamp(2 * m_model.hidden / size, 1, maxHeads)),
                      .headSize = size,
                      .groups = headCount("mamba_num_groups", 8),
                      .stateSize = headSize("mamba_state_dim", 128)};
    }

    Block linearAttention() const
    {
        return LinearAttention{.keyHeads = headCount("linear_num_key_heads", 16),
                               .valueHeads = headCount("linear_num_value_heads", 32),
                               .keySize = headSize("linear_key_head_dim", 128),
                               .valueSize = headSize("linear_value_head_dim", 128),
                               .convolution = m_arguments.countOr("linear_conv_kernel_dim", 4, 1, 64)};
    }

    Indexer indexer() const
    {
        if (wordOf(m_arguments, "experimental_attention_variant") != "dsa")
            return {};
        return {m_arguments.at("dsa_indexer_topk").count(1, maxSequenceLength),
                m_arguments.at("dsa_indexer_n_heads").count(1, maxHeads),
                m_arguments.at("dsa_indexer_head_dim").count(1, maxHeadSize)};
    }

    bool rotates() const
    {
        const std::string type = wordOf(m_arguments, "position_embedding_type");
        return contains(type, "rope") || contains(type, "rotary") || type == "yarn" ||
               isOn(m_arguments, "use_rotary_position_embeddings");
    }

    bool learnsPositions() const
    {
        const std::string type = wordOf(m_arguments, "position_embedding_type");
        return !rotates() && (type.empty() || contains(type, "absolute")) &&
               m_arguments.flagOr("add_position_embedding", true);
    }

    int vocabulary() const
    {
        for (const std::string_view key : {"vocab_size", "padded_vocab_size"}) {
            if (const std::optional<JsonNode> size = m_arguments.find(key))
                return size->count(1, maxVocabulary);
        }
        if (!statesVocabulary(m_arguments))
            m_arguments.fail("the vocabulary is not stated, and only the tokenizer knows it",
                             "Give the whole log, which has it after the arguments");
        return gpt2Vocabulary;
    }

    int inner() const
    {
        // With a gate it keeps the parameters of four times the width, in multiples of 64.
        const int usual =
            isOn(m_arguments, "swiglu") ? std::max(1, m_model.hidden * 8 / 3 / 64) * 64 : 4 * m_model.hidden;
        return m_arguments.countOr("ffn_hidden_size", usual, 1, maxInner);
    }

    Block attention() const
    {
        const int heads = m_arguments.at("num_attention_heads").count(1, maxHeads);
        const auto size = [&](std::string_view key, int fallback) {
            return m_arguments.countOr(key, fallback, 1, maxHidden);
        };
        if (isOn(m_arguments, "multi_latent_attention"))
            return LatentAttention{heads,
                                   size("q_lora_rank", 0),
                                   size("kv_lora_rank", 32),
                                   size("qk_head_dim", 128),
                                   size("qk_pos_emb_head_dim", 64),
                                   size("v_head_dim", 128),
                                   m_hasBias,
                                   false,
                                   false,
                                   indexer()};
        const bool groups = isOn(m_arguments, "group_query_attention");
        const std::string window = wordOf(m_arguments, "window_size");
        const std::vector<std::string_view> reach = wordsOf(window, "(), ");
        const double keysBefore = reach.empty() ? -1 : parseNumber(reach.front()).value_or(-1);
        return Attention{.heads = heads,
                         .kvHeads = m_arguments.countOr(groups ? "num_query_groups" : "num_key_value_heads",
                                                        groups ? 1 : heads, 1, heads),
                         .headSize = m_arguments.countOr(
                             "kv_channels", std::clamp(m_model.hidden / heads, 1, maxHeadSize), 1, maxHeadSize),
                         .slidingWindow = static_cast<int>(std::clamp<double>(keysBefore + 1, 0, maxSequenceLength)),
                         .qkvBias = m_hasBias || isOn(m_arguments, "add_qkv_bias"),
                         .outputBias = m_hasBias,
                         .rotary = rotates(),
                         .queryKeyNorm = isOn(m_arguments, "qk_layernorm"),
                         .sinks = wordOf(m_arguments, "softmax_type") == "learnable",
                         .gate = isOn(m_arguments, "attention_output_gate") ? OutputGate::Element : OutputGate::None};
    }

    std::optional<Experts> experts() const
    {
        const int count = m_arguments.countOr("num_experts", 1, 0, maxExperts);
        if (count <= 1)
            return std::nullopt;
        return Experts{count,
                       m_arguments.countOr("moe_router_topk", m_arguments.countOr("topk", 2, 1, count), 1, count),
                       m_arguments.countOr("moe_ffn_hidden_size", std::min(inner(), maxExpertInner), 1, maxExpertInner),
                       m_arguments.countOr("moe_shared_expert_intermediate_size", 0, 0, maxInner),
                       m_isGated,
                       m_arguments.countOr("moe_latent_size", 0, 0, maxHidden),
                       m_hasBias,
                       isOn(m_arguments, "moe_shared_expert_gate")};
    }

    static std::string listedPattern(const JsonNode& list, int layers)
    {
        std::string pattern = expandedPattern(list);
        if (std::ssize(pattern) != layers || pattern.find_first_not_of("01") != std::string::npos)
            list.fail(fmt::format("is no list of {} zeros and ones", layers), "Give one for each layer");
        return pattern;
    }

    /// The list under that key; or, for a number, '1's with a '0' at the end of each period of that length.
    std::string periodicPattern(std::string_view key, int layers) const
    {
        const std::optional<JsonNode> stated = m_arguments.find(key);
        if (stated && !parseNumber(stated->text()))
            return listedPattern(*stated, layers);
        std::string pattern(layers, '1');
        const int period = stated ? stated->count(1, maxLayers) : layers + 1;
        for (int layer = period - 1; layer < layers; layer += period)
            pattern[layer] = '0';
        return pattern;
    }

    /// A '1' for each layer that has experts, and a '0' for the others.
    std::string expertPattern(int layers) const
    {
        const std::optional<JsonNode> stated = m_arguments.find("moe_layer_freq");
        if (stated && !parseNumber(stated->text()))
            return listedPattern(*stated, layers);
        // Megatron-LM begins each period with experts, and Megatron-DeepSpeed ends it with them.
        const int period =
            stated ? stated->count(1, maxLayers) : m_arguments.countOr("expert_interval", 1, 1, maxLayers);
        std::string pattern(layers, '0');
        for (int layer = stated ? 0 : period - 1; layer < layers; layer += period)
            pattern[layer] = '1';
        return pattern;
    }

    const JsonNode& m_arguments;

    bool m_isGated;
    bool m_hasBias;
    Model m_model;
};

} // namespace

bool isOn(const JsonNode& arguments, std::string_view key)
{
    return arguments.flagOr(key, false);
}

std::string wordOf(const JsonNode& arguments, std::string_view key)
{
    const std::optional<JsonNode> node = arguments.find(key);
    if (node && node->text().starts_with('$'))
        node->fail(node->written() + " is a variable", "Give it a value");
    return node ? lowercase(node->text()) : "";
}

bool statesVocabulary(const JsonNode& arguments)
{
    const std::string tokenizer = lowercase(arguments.textOr("tokenizer_type", ""));
    return arguments.mentions("vocab_size") || arguments.mentions("padded_vocab_size") ||
           tokenizer == "gpt2bpetokenizer" || (tokenizer.empty() && arguments.mentions("merge_file"));
}

std::optional<JsonNode> hybridPatternOf(const JsonNode& arguments)
{
    const std::optional<JsonNode> pattern = arguments.find("hybrid_layer_pattern");
    return pattern ? pattern : arguments.find("hybrid_override_pattern");
}

std::string expandedPattern(const JsonNode& pattern)
{
    constexpr std::size_t longest = std::size_t{4} * maxLayers;
    const std::string text = pattern.text();
    std::string whole;
    std::vector<std::size_t> openedAt;
    std::size_t itemStart = 0; // of what a "*" would repeat
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char mark = text[at];
        if (mark == '(' || mark == '[') {
            openedAt.push_back(whole.size());
        } else if ((mark == ')' || mark == ']') && !openedAt.empty()) {
            itemStart = openedAt.back();
            openedAt.pop_back();
        } else if (mark == '*') {
            unsigned times = 0;
            const std::size_t digits = std::min(text.find_first_not_of(' ', at + 1), text.size());
            const auto [end, error] = std::from_chars(text.data() + digits, text.data() + text.size(), times);
            const std::string item = whole.substr(itemStart);
            if (error != std::errc() || times > longest || whole.size() + times * item.size() > longest)
                pattern.fail("the pattern has a \"*\" without a sensible count", "Write it like t*4 or [1]*58");
            whole.resize(itemStart);
            for (; times > 0; --times)
                whole += item;
            at = end - text.data() - 1;
        } else if (!contains(",+ ", {&mark, 1})) {
            itemStart = whole.size();
            whole += mark;
        }
    }
    return whole;
}

Model modelOfMegatronArguments(const JsonNode& arguments)
{
    return ModelReader(arguments).read();
}

} // namespace shardscope
