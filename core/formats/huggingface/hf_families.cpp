#include "core/formats/huggingface/hf_families.h"

#include "core/base/ranges.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

constexpr HfKey hiddenKey{{"hidden_size", "n_embd", "n_embed", "d_model"}, 1, maxHidden};
constexpr HfKey layersKey{{"num_hidden_layers", "n_layer", "n_layers", "num_layers"}, 1, maxLayers};
constexpr HfKey headsKey{{"num_attention_heads", "n_head", "n_heads"}, 1, maxHeads};
constexpr HfKey kvHeadsKey{{"num_key_value_heads", "num_kv_heads", "n_head_kv"}, 1, maxHeads};
constexpr HfKey headSizeKey{{"head_dim"}, 1, maxHeadSize};
constexpr HfKey innerKey{{"intermediate_size", "ffn_hidden_size", "n_inner", "ffn_dim"}, 1, maxInner};
constexpr HfKey vocabularyKey{{"vocab_size"}, 1, maxVocabulary};
constexpr HfKey positionsKey{
    {"max_position_embeddings", "n_positions", "max_seq_len", "seq_length"}, 1, maxSequenceLength};
constexpr HfKey windowKey{{"sliding_window"}, 0, maxSequenceLength};
constexpr HfKey expertsKey{{"num_local_experts", "num_experts", "n_routed_experts"}, 0, maxExperts};
constexpr HfKey perTokenKey{{"num_experts_per_tok"}, 1, maxExperts};
constexpr HfKey expertInnerKey{{"moe_intermediate_size"}, 1, maxExpertInner};
constexpr HfKey sharedExpertsKey{{"n_shared_experts"}, 0, maxInner / maxExpertInner};
constexpr HfKey denseLayersKey{{"first_k_dense_replace"}, 0, maxLayers};
constexpr HfKey keyValueRankKey{{"kv_lora_rank"}, 1, maxHidden};

/// A family's default sizes. Where one is nothing, it follows from the others or has to be stated.
struct Defaults {
    std::optional<int> vocabulary = {};
    std::optional<int> hidden = {};
    std::optional<int> layers = {};
    std::optional<int> heads = {};
    std::optional<int> inner = {};
    int positions = 2048;
    std::optional<int> kvHeads = {};
    std::optional<int> headSize = {};
    bool tied = false;
};

/// A decoder of Llama's shape, for a family to adjust before its layers are laid.
struct Shape {
    HfKeys& keys;
    Model model;
    int layers = 1;
    Attention attention;
    FeedForward mlp;

    Shape(HfKeys& config, const Defaults& defaults) : keys(config)
    {
        model.hidden = keys.size(hiddenKey, defaults.hidden);
        layers = keys.size(layersKey, defaults.layers);
        model.vocabulary = defaults.vocabulary == 0 ? 0 : keys.size(vocabularyKey, defaults.vocabulary);
        model.maxSequence = keys.derived(positionsKey, defaults.positions);
        model.input = {Embedding{}};
        model.output = {Head{.tied = keys.flag("tie_word_embeddings", defaults.tied)}};
        mlp = {.inner = defaults.inner ? keys.size(innerKey, defaults.inner) : keys.derived(innerKey, 4 * model.hidden),
               .gated = true};

        const int heads = attention.heads = keys.size(headsKey, defaults.heads);
        attention.kvHeads =
            defaults.kvHeads ? keys.sizeOrNull(kvHeadsKey, *defaults.kvHeads, heads) : keys.derived(kvHeadsKey, heads);
        attention.headSize =
            defaults.headSize || keys.find(headSizeKey) ? keys.size(headSizeKey, defaults.headSize) : evenHeadSize();
        if (heads % attention.kvHeads != 0)
            keys.fail(headsKey,
                      fmt::format("{} heads are not a multiple of the {} key-value heads", heads, attention.kvHeads),
                      "Correct this or num_key_value_heads");
    }

    int evenHeadSize() const
    {
        if (model.hidden % attention.heads != 0 || model.hidden / attention.heads > maxHeadSize)
            keys.fail(headsKey,
                      fmt::format("{} heads do not split the hidden size of {} into usable heads", attention.heads,
                                  model.hidden),
                      "Correct one of the two, or give head_dim");
        return model.hidden / attention.heads;
    }

    void setAttentionBias(bool bias) { attention.qkvBias = attention.outputBias = bias; }

    /// GPT-2's shape: LayerNorm, biases, and an MLP of two matrices.
    void makeClassic(bool bias, bool dropout)
    {
        model.norm = Norm::Layer;
        model.dropout = dropout;
        setAttentionBias(bias);
        mlp.gated = false;
        mlp.bias = bias;
    }

    void learnPositions()
    {
        attention.rotary = false;
        std::get<Embedding>(model.input.front()).learnedPositions = model.maxSequence;
    }

    /// The window is for the layers that "layer_types" marks, or without that list for those that `slides` picks.
    Model lay(int window = 0, const std::function<bool(int)>& slides = {}, const std::function<Block(int)>& mlpOf = {})
    {
        const std::optional<JsonNode> list = keys.config().find("layer_types");
        const std::vector<JsonNode> types = list ? list->items() : std::vector<JsonNode>();
        if (list && std::ssize(types) < layers)
            list->fail(fmt::format("the list has {} for {} layers", formatCount(std::ssize(types), "entry", "entries"),
                                   layers),
                       "Give one for each layer");
        for (int layer = 0; layer < layers; ++layer) {
            const bool windowed = list ? types[layer].text() == "sliding_attention" : !slides || slides(layer);
            attention.slidingWindow = windowed ? window : 0;
            appendLayer(model, {attention, mlpOf ? mlpOf(layer) : Block(mlp)});
        }
        return std::move(model);
    }
};

/// An absent key means the family's window; null means none.
int windowOf(const HfKeys& keys, int byDefault)
{
    return keys.derived(windowKey, keys.config().mentions(windowKey.names.front()) ? 0 : byDefault);
}

/// The MLP itself if there are no experts.
Block expertsOr(const FeedForward& mlp, const HfKeys& keys, const Experts& experts)
{
    if (experts.count == 0)
        return mlp;
    if (experts.perToken > experts.count)
        keys.fail(perTokenKey, fmt::format("a token cannot go to {} of {} experts", experts.perToken, experts.count),
                  "Correct one of the two");
    if (experts.inner > maxExpertInner)
        keys.fail(innerKey, fmt::format("{} is too wide for an expert", experts.inner),
                  fmt::format("Use {} at most", maxExpertInner));
    return experts;
}

/// Version 5 of Transformers lists the kinds, where earlier ones count the first layers.
bool isDense(const HfKeys& keys, int layer, int firstDenseLayers)
{
    const std::vector<JsonNode> kinds = keys.config().itemsAt("mlp_layer_types");
    return layer < std::ssize(kinds) ? kinds[layer].text() == "dense" : layer < firstDenseLayers;
}

Model readLlama(HfKeys& keys)
{
    Shape shape(keys, {32'000, 4096, 32, 32, 11'008});
    shape.setAttentionBias(keys.flag("attention_bias", false));
    shape.mlp.bias = keys.flag("mlp_bias", false);
    return shape.lay();
}

constexpr Defaults mistralDefaults{32'000, 4096, 32, 32, 14'336, 131'072, 8};

Model readMistral(HfKeys& keys)
{
    return Shape(keys, mistralDefaults).lay(windowOf(keys, 4096));
}

Model readMixtral(HfKeys& keys)
{
    Shape shape(keys, mistralDefaults);
    const Block experts =
        expertsOr(shape.mlp, keys, {keys.size(expertsKey, 8), keys.size(perTokenKey, 2), shape.mlp.inner});
    return shape.lay(windowOf(keys, 0), {}, [&](int) { return experts; });
}

int qwenWindow(const HfKeys& keys)
{
    return keys.flag("use_sliding_window", false) ? windowOf(keys, 4096) : 0;
}

Model layQwen(Shape& shape)
{
    const int fullLayers = shape.keys.derived({{"max_window_layers"}, 0, maxLayers}, 28);
    return shape.lay(qwenWindow(shape.keys), [=](int layer) { return layer >= fullLayers; });
}

Model readQwen2(HfKeys& keys)
{
    Shape shape(keys, {151'936, 4096, 32, 32, 22'016, 32'768, 32});
    shape.attention.qkvBias = true;
    return layQwen(shape);
}

Model readQwen3(HfKeys& keys)
{
    Shape shape(keys, {151'936, 4096, 32, 32, 22'016, 32'768, 32, 128});
    shape.setAttentionBias(keys.flag("attention_bias", false));
    shape.attention.queryKeyNorm = true;
    return layQwen(shape);
}

Model readQwen3Moe(HfKeys& keys)
{
    Shape shape(keys, {151'936, 2048, 24, 32, 6144, 32'768, 4});
    shape.setAttentionBias(keys.flag("attention_bias", false));
    shape.attention.queryKeyNorm = true;
    const Block experts = expertsOr(
        shape.mlp, keys, {keys.size(expertsKey, 128), keys.size(perTokenKey, 8), keys.size(expertInnerKey, 768)});
    const int step = keys.derived({{"decoder_sparse_step"}, 1, maxLayers}, 1);
    const std::vector<int> denseLayers = mapped(keys.config().itemsAt("mlp_only_layers"),
                                                [](const JsonNode& layer) { return layer.count(0, maxLayers); });
    return shape.lay(qwenWindow(keys), {}, [&](int layer) {
        return (layer + 1) % step == 0 && !hasItem(denseLayers, layer) ? experts : Block(shape.mlp);
    });
}

/// Every `period`th layer sees the whole sequence.
Model readGemma(HfKeys& keys, int vocabulary, int positions, int period, bool queryKeyNorm)
{
    Shape shape(keys, {vocabulary, 2304, 26, 8, 9216, positions, 4, 256, true});
    shape.setAttentionBias(keys.flag("attention_bias", false));
    shape.attention.queryKeyNorm = queryKeyNorm;
    shape.attention.norms = shape.mlp.norms = 2;
    return shape.lay(windowOf(keys, 4096), [=](int layer) { return (layer + 1) % period != 0; });
}

Model readGemma2(HfKeys& keys)
{
    return readGemma(keys, 256'000, 8192, 2, false);
}

Model readGemma3(HfKeys& keys)
{
    return readGemma(keys, 262'208, 131'072, keys.derived({{"sliding_window_pattern"}, 1, maxLayers}, 6), true);
}

/// The layer that predicts a second token is left out, as Transformers leaves it out.
Model readLatent(HfKeys& keys, int usualExperts)
{
    Model model;
    model.hidden = keys.size(hiddenKey, 7168);
    model.vocabulary = keys.size(vocabularyKey, 129'280);
    model.maxSequence = keys.derived(positionsKey, 4096);
    model.input = {Embedding{}};
    model.output = {Head{.tied = keys.flag("tie_word_embeddings", false)}};
    const LatentAttention attention{.heads = keys.size(headsKey, 128),
                                    .queryRank = keys.sizeOrNull({{"q_lora_rank"}, 0, maxHidden}, 1536, 0),
                                    .keyValueRank = keys.size(keyValueRankKey, 512),
                                    .keySize = keys.size({{"qk_nope_head_dim"}, 1, maxHeadSize}, 128),
                                    .rotarySize = keys.size({{"qk_rope_head_dim"}, 0, maxHeadSize}, 64),
                                    .valueSize = keys.size({{"v_head_dim"}, 1, maxHeadSize}, 128),
                                    .bias = keys.flag("attention_bias", false)};
    const FeedForward mlp{.inner = keys.size(innerKey, 18'432), .gated = true};
    const int inner = keys.size(expertInnerKey, 2048);
    const Block experts = expertsOr(mlp, keys,
                                    {keys.size(expertsKey, usualExperts), keys.size(perTokenKey, 8), inner,
                                     inner * keys.sizeOrNull(sharedExpertsKey, 1, 0)});
    const int denseLayers = keys.size(denseLayersKey, 3);
    for (int layer = 0, layers = keys.size(layersKey, 61); layer < layers; ++layer)
        appendLayer(model, {attention, isDense(keys, layer, denseLayers) ? Block(mlp) : experts});
    return model;
}

Model readDeepSeek(HfKeys& keys)
{
    return readLatent(keys, 256);
}

Model readGpt2(HfKeys& keys)
{
    Shape shape(keys, {.vocabulary = 50'257, .hidden = 768, .layers = 12, .heads = 12, .tied = true});
    shape.model.maxSequence = keys.size(positionsKey, 1024);
    shape.makeClassic(true, keys.drops("resid_pdrop", 0.1));
    shape.learnPositions();
    return shape.lay();
}

Model readGptNeoX(HfKeys& keys)
{
    Shape shape(keys, {50'432, 6144, 44, 64, 24'576});
    shape.makeClassic(true, keys.drops("hidden_dropout", 0));
    shape.setAttentionBias(keys.flag("attention_bias", true));
    return shape.lay();
}

Model readBloom(HfKeys& keys)
{
    Shape shape(keys, {.vocabulary = 250'880, .hidden = 64, .layers = 2, .heads = 8, .tied = true});
    shape.makeClassic(true, keys.drops("hidden_dropout", 0));
    shape.attention.rotary = false;
    shape.mlp.inner = 4 * shape.model.hidden;
    shape.model.input = {Embedding{.norm = true}};
    return shape.lay();
}

Model readFalcon(HfKeys& keys)
{
    Shape shape(keys, {.vocabulary = 65'024, .hidden = 4544, .layers = 32, .heads = 71, .tied = true});
    shape.makeClassic(keys.flag("bias", false), keys.drops("hidden_dropout", 0));
    shape.attention.rotary = !keys.flag("alibi", false);
    const bool grouped = keys.flag("new_decoder_architecture", false);
    if (!grouped)
        shape.attention.kvHeads = keys.flag("multi_query", true) ? 1 : shape.attention.heads;
    if (keys.flag("parallel_attn", true))
        shape.mlp.norms = keys.derived({{"num_ln_in_parallel_attn"}, 1, 2}, grouped ? 2 : 1) - 1;
    return shape.lay();
}

Model readPhi3(HfKeys& keys)
{
    Shape shape(keys, {32'064, 3072, 32, 32, 8192, 4096});
    shape.model.dropout = keys.drops("resid_pdrop", 0);
    return shape.lay(windowOf(keys, 0));
}

int classCount(const HfKeys& keys)
{
    const std::optional<JsonNode> labels = keys.config().find("id2label");
    return keys.derived({{"num_labels"}, 0, maxVocabulary}, labels ? static_cast<int>(labels->keys().size()) : 2);
}

/// With the head that it is pre-trained with, unless the config names the bare encoder or a classifier.
Model readBert(HfKeys& keys)
{
    Shape shape(keys, {.vocabulary = 30'522, .hidden = 768, .layers = 12, .heads = 12, .inner = 3072, .tied = true});
    Model& model = shape.model;
    model.maxSequence = keys.size(positionsKey, 512);
    shape.makeClassic(true, keys.drops("hidden_dropout_prob", 0.1));
    shape.attention.rotary = false;
    shape.attention.causal = keys.flag("is_decoder", false);
    model.input = {Embedding{model.maxSequence, keys.size({{"type_vocab_size"}, 0, maxVocabulary}, 2), true}};
    std::get<Head>(model.output.front()).transform = true;
    if (keys.isClass("BertModel"))
        model.output = {Classifier{.classes = 0, .norm = false, .pooler = true}};
    else if (keys.isClass("ForSequenceClassification"))
        model.output = {Classifier{.classes = classCount(keys), .norm = false, .pooler = true}};
    else if (keys.isClass("ForTokenClassification") || keys.isClass("ForQuestionAnswering"))
        model.output = {Classifier{.classes = classCount(keys), .norm = false, .pooler = false}};
    else if (keys.isClass("ForPreTraining"))
        model.output.emplace_back(Classifier{.classes = 2, .norm = false, .pooler = true});
    return shape.lay();
}

/// With its classifier, or else as the bare encoder with its pooler.
Model readVit(HfKeys& keys)
{
    constexpr int longestSide = 4000;
    constexpr HfKey patchKey{{"patch_size"}, 1, 256};
    Shape shape(keys, {0, 768, 12, 12, 3072});
    shape.makeClassic(true, keys.drops("hidden_dropout_prob", 0));
    shape.attention.qkvBias = keys.flag("qkv_bias", true);
    shape.attention.rotary = false;
    shape.attention.causal = false;
    const int patch = keys.size(patchKey, 16);
    const int across = keys.size({{"image_size"}, 1, longestSide}, 224) / patch;
    if (across == 0)
        keys.fail(patchKey, "a patch is larger than the image", "Correct this or image_size");
    Model& model = shape.model;
    model.maxSequence = across * across + 1;
    model.input = {PatchEmbedding{patch * patch * keys.size({{"num_channels"}, 1, 64}, 3), model.maxSequence}};
    const bool classifies = keys.isClass("ForImageClassification") ||
                            (!keys.config().find("architectures") && keys.config().find("id2label"));
    model.output = {Classifier{.classes = classifies ? classCount(keys) : 0, .norm = true, .pooler = !classifies}};
    return shape.lay();
}

struct Family {
    std::string_view type;
    Model (*read)(HfKeys&);
};

constexpr auto families = std::to_array<Family>({
    {"llama", readLlama},
    {"mistral", readMistral},
    {"mixtral", readMixtral},
    {"qwen2", readQwen2},
    {"qwen3", readQwen3},
    {"qwen3_moe", readQwen3Moe},
    {"gemma2", readGemma2},
    {"gemma3", readGemma3},
    {"gemma3_text", readGemma3},
    {"deepseek_v3", readDeepSeek},
    {"gpt2", readGpt2},
    {"gpt_neox", readGptNeoX},
    {"bloom", readBloom},
    {"falcon", readFalcon},
    {"phi3", readPhi3},
    {"bert", readBert},
    {"vit", readVit},
});

bool hasGatedActivation(const HfKeys& keys, bool otherwise)
{
    for (const std::string_view key : {"hidden_act", "hidden_activation", "activation_function"}) {
        if (const std::optional<JsonNode> name = keys.config().find(key); name && name->isText())
            return name->text() == "silu" || name->text().ends_with("glu") ||
                   (otherwise && !name->text().starts_with("relu"));
    }
    return otherwise;
}

} // namespace

std::optional<Model> readFamily(std::string_view type, HfKeys& keys)
{
    const auto* family = std::ranges::find(families, type, &Family::type);
    return family != families.end() ? std::optional(family->read(keys)) : std::nullopt;
}

bool hasUsualKeys(const HfKeys& keys)
{
    return keys.find(hiddenKey) && keys.find(layersKey) && keys.find(headsKey) && keys.find(vocabularyKey);
}

Model readUnknownFamily(HfKeys& keys, std::vector<std::string>& assumptions)
{
    if (keys.find(keyValueRankKey)) {
        assumptions.emplace_back("latent attention and experts as in deepseek_v3");
        return readLatent(keys, 0);
    }
    const JsonNode& config = keys.config();
    const auto assumeIf = [&](bool open, std::string_view assumption) {
        if (open)
            assumptions.emplace_back(assumption);
    };
    Shape shape(keys, {});
    const bool layerNorm = config.mentions("layer_norm_eps") || config.mentions("layer_norm_epsilon");
    shape.model.norm = layerNorm ? Norm::Layer : Norm::Rms;
    shape.mlp.gated = hasGatedActivation(keys, !layerNorm && keys.find(innerKey));
    shape.setAttentionBias(keys.flag("attention_bias", false));
    shape.mlp.bias = keys.flag("mlp_bias", false);
    assumeIf(true, "causal attention with rotary positions");
    assumeIf(true, layerNorm ? "one LayerNorm before each block" : "one RMSNorm before each block");
    assumeIf(true, shape.mlp.gated ? "a gated MLP of three matrices" : "an MLP of two matrices");
    assumeIf(!keys.find(innerKey), fmt::format("an MLP width of {}", shape.mlp.inner));
    assumeIf(!keys.find(kvHeadsKey), "as many key-value heads as query heads");
    assumeIf(!keys.find(expertsKey), "no experts");
    assumeIf(!keys.find(headSizeKey), fmt::format("a head size of {}", shape.attention.headSize));
    assumeIf(!config.find("attention_bias"), "no attention biases");
    assumeIf(!config.find("mlp_bias"), "no MLP biases");
    assumeIf(!config.find("tie_word_embeddings"), "a head that is not tied to the embedding");
    assumeIf(!keys.find(positionsKey), fmt::format("sequences of up to {}", shape.model.maxSequence));
    assumeIf(true, "no dropout");

    Experts experts{.count = keys.derived(expertsKey, 0), .gated = shape.mlp.gated};
    if (experts.count > 0) {
        experts.perToken = keys.size(perTokenKey, std::nullopt);
        experts.inner = keys.derived(expertInnerKey, shape.mlp.inner);
        experts.sharedInner = keys.derived({{"shared_expert_intermediate_size"}, 0, maxInner},
                                           experts.inner * keys.derived(sharedExpertsKey, 0));
    }
    const Block sparse = expertsOr(shape.mlp, keys, experts);
    const int denseLayers = keys.derived(denseLayersKey, 0);
    const int window = keys.flag("use_sliding_window", true) ? windowOf(keys, 0) : 0;
    assumeIf(experts.count > 0, fmt::format("{} experts of width {} in every layer from layer {} on", experts.count,
                                            experts.inner, denseLayers));
    assumeIf(window > 0 && !config.find("layer_types"), "the sliding window in every layer");
    return shape.lay(window, {},
                     [&](int layer) { return isDense(keys, layer, denseLayers) ? Block(shape.mlp) : sparse; });
}

std::vector<std::string> familyNames()
{
    return mapped(families, [&](const Family& family) { return std::string(family.type); });
}

} // namespace shardscope
