#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/huggingface/hf_parts.h"
#include "core/formats/huggingface/module_names.h"
#include "core/syntax/expression.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace shardscope {

namespace {

constexpr int usualGroupSize = 128;
constexpr int mostGroupSize = 1 << 20;

struct Storage {
    NumberFormat format = NumberFormat::Auto;
    double groupedBits = 0;

    bool operator==(const Storage&) const = default;
};

[[noreturn]] void refuseFormat(const JsonNode& node)
{
    node.fail(node.written() + " is not a known format of weights",
              "Take quantization_config out of a copy of the file, and give --weight-bits");
}

/// Each group of weights has a 16-bit scale, and may have a zero point. -1 makes each row one group.
Storage groupedStorage(NumberFormat format, const JsonNode& scheme, int bits, bool hasZeroPoint)
{
    const int group = scheme.countOr("group_size", scheme.textOr("strategy", "group") == "group" ? usualGroupSize : -1,
                                     -1, mostGroupSize);
    return {format, bits + (group > 0 ? (16.0 + (hasZeroPoint ? bits : 0)) / group : 0)};
}

/// As ModelOpt names it.
Storage storageOfAlgorithm(const JsonNode& algorithm)
{
    constexpr auto formats =
        std::to_array<std::pair<std::string_view, NumberFormat>>({{"nvfp4", NumberFormat::Nvfp4},
                                                                  {"mxfp4", NumberFormat::Mxfp4},
                                                                  {"awq", NumberFormat::Awq},
                                                                  {"fp8", NumberFormat::Fp8},
                                                                  {"int8", NumberFormat::Int8},
                                                                  {"w8a", NumberFormat::Int8},
                                                                  {"mixed_precision", NumberFormat::Auto}});
    for (const auto& [word, format] : formats) {
        if (contains(lowercase(algorithm.text()), word))
            return {format};
    }
    refuseFormat(algorithm);
}

/// As compressed-tensors describes it.
Storage storageOfScheme(const JsonNode& scheme)
{
    const int bits = scheme.at("num_bits").count(1, 16);
    if (scheme.textOr("type", "int") != "float")
        return bits == 8 ? Storage{NumberFormat::Int8}
                         : groupedStorage(NumberFormat::Bits4, scheme, bits, !scheme.flagOr("symmetric", true));
    if (bits != 4 && bits != 8)
        refuseFormat(scheme.at("num_bits"));
    constexpr int mxGroupSize = 32;
    const bool isMx = scheme.countOr("group_size", 0, -1, mostGroupSize) == mxGroupSize;
    return {bits == 8 ? NumberFormat::Fp8 : isMx ? NumberFormat::Mxfp4 : NumberFormat::Nvfp4};
}

/// Of every matrix that no list names.
Storage usualStorage(const JsonNode& quantization, std::string_view method)
{
    if (method == "fp8" || method == "fbgemm_fp8")
        return {NumberFormat::Fp8};
    if (method == "mxfp4")
        return {NumberFormat::Mxfp4};
    if (method == "awq" || method == "gptq")
        return groupedStorage(method == "awq" ? NumberFormat::Awq : NumberFormat::Gptq, quantization,
                              quantization.countOr("bits", quantization.countOr("w_bit", 4, 1, 8), 1, 8), true);
    if (quantization.flagOr("load_in_8bit", false))
        return {NumberFormat::Int8};
    if (quantization.flagOr("load_in_4bit", false))
        return {NumberFormat::Nf4, quantization.flagOr("bnb_4bit_use_double_quant", false) ? 0 : 4 + 32.0 / 64};
    if (const std::optional<JsonNode> algorithm = quantization.find("quant_algo"))
        return storageOfAlgorithm(*algorithm);
    if (method != "compressed-tensors" && method != "modelopt")
        refuseFormat(quantization.at("quant_method"));
    return {};
}

/// The storage of each of a model's matrices, which each statement of a checkpoint overwrites.
class Checkpoint {
public:
    explicit Checkpoint(const Model& model) : m_names(model), m_storages(m_names.matrices().size()) {}

    template <class Predicate>
    void storeWhere(Storage storage, const Predicate& applies)
    {
        for (std::size_t index = 0; index < m_storages.size(); ++index)
            m_storages[index] = applies(m_names.matrices()[index]) ? storage : m_storages[index];
    }

    void store(Storage storage, std::span<const JsonNode> patterns)
    {
        for (const std::size_t index : m_names.matching(patterns))
            m_storages[index] = storage;
    }

    /// Returns whether it could keep every difference.
    bool mark(Model& model) const
    {
        std::vector<WeightFormats> formats(layerCount(model));
        bool isExact = true;
        for (std::size_t index = 0; index < m_storages.size(); ++index) {
            const Matrix& matrix = m_names.matrices()[index];
            WeightFormats& layer = formats[matrix.layer];
            if (matrix.isSecond) {
                isExact = isExact && m_storages[index] == m_storages[index - 1];
                continue;
            }
            layer.parts[matrix.part] = m_storages[index].format;
            layer.groupedBits = std::max(layer.groupedBits, m_storages[index].groupedBits);
        }
        auto layer = formats.begin();
        for (const LayerGroup& group : std::exchange(model.layers, {})) {
            for (int repeat = 0; repeat < group.repeat; ++repeat, ++layer) {
                std::vector<Block> blocks = group.blocks;
                if (*layer != WeightFormats())
                    blocks.emplace_back(*layer);
                appendLayer(model, std::move(blocks));
            }
        }
        return isExact;
    }

private:
    ModuleNames m_names;
    std::vector<Storage> m_storages;
};

void readGroups(const JsonNode& groups, Checkpoint& checkpoint)
{
    for (const std::string& name : groups.keys()) {
        const JsonNode group = groups.at(name);
        if (const std::optional<JsonNode> scheme = group.find("weights"))
            checkpoint.store(storageOfScheme(*scheme), group.itemsAt("targets"));
    }
}

void readListedLayers(const JsonNode& layers, Checkpoint& checkpoint)
{
    std::map<NumberFormat, std::vector<JsonNode>> namesByFormat;
    for (const std::string& name : layers.keys())
        namesByFormat[storageOfAlgorithm(layers.at(name).at("quant_algo")).format].push_back(
            JsonNode::of(name, layers.file(), layers.place()));
    for (const auto& [format, names] : namesByFormat)
        checkpoint.store({format}, names);
}

NumberFormat cacheFormatIn(const JsonNode& quantization)
{
    if (const std::optional<JsonNode> algorithm = quantization.find("kv_cache_quant_algo"))
        return lowercase(algorithm->text()) == "none" ? NumberFormat::Auto : storageOfAlgorithm(*algorithm).format;
    const std::optional<JsonNode> scheme = quantization.find("kv_cache_scheme");
    return !scheme ? NumberFormat::Auto
                   : (scheme->isText() ? storageOfAlgorithm(*scheme) : storageOfScheme(*scheme)).format;
}

std::optional<JsonNode> quantizationOf(const JsonNode& root, const JsonNode& config)
{
    for (const JsonNode& part : {root, config}) {
        if (std::optional<JsonNode> stated = part.find("quantization_config"); stated && isTrue(*stated))
            return stated->find("quantization").value_or(*stated);
    }
    const std::filesystem::path file = root.file();
    const std::filesystem::path beside = file.parent_path() / "hf_quant_config.json";
    if (std::error_code absent; file.filename() != "config.json" || !std::filesystem::exists(beside, absent))
        return std::nullopt;
    const JsonNode own = JsonNode::parse(readText(beside), beside.string());
    return own.find("quantization").value_or(own);
}

} // namespace

void readQuantization(const JsonNode& root, const JsonNode& config, Model& model, Warnings& warnings)
{
    const std::optional<JsonNode> quantization = quantizationOf(root, config);
    if (!quantization)
        return;
    const std::string method = lowercase(trimmed(quantization->textOr("quant_method")));
    const Storage usual = usualStorage(*quantization, method);
    std::vector<JsonNode> excluded;
    for (const char* key :
         {"modules_to_not_convert", "ignore", "ignored_layers", "exclude_modules", "llm_int8_skip_modules"})
        append(excluded, quantization->itemsAt(key));

    // Without a list, these two methods mean what their makers' checkpoints do: gpt-oss and Llama 3.1 405B.
    const int lastLayer = layerCount(model) - 1;
    const bool hasExperts = expertsOf(model).has_value();
    Checkpoint checkpoint(model);
    checkpoint.storeWhere(usual, [&](const Matrix& matrix) {
        if (method == "mxfp4" && hasExperts)
            return matrix.part == WeightPart::Experts;
        return method != "fbgemm_fp8" || !excluded.empty() ||
               (matrix.part == WeightPart::Mlp && matrix.layer > 0 && matrix.layer < lastLayer);
    });
    if (config.textOr("expert_dtype") == "fp4")
        checkpoint.storeWhere({NumberFormat::Mxfp4},
                              [](const Matrix& matrix) { return matrix.part == WeightPart::Experts; });
    if (const std::optional<JsonNode> layers = quantization->find("quantized_layers"); layers && isTrue(*layers)) {
        readListedLayers(*layers, checkpoint);
    } else {
        if (const std::optional<JsonNode> groups = quantization->find("config_groups"); groups && usual == Storage())
            readGroups(*groups, checkpoint);
        checkpoint.store({}, excluded);
    }
    if (!checkpoint.mark(model))
        warnings.push_back(
            quantization->note("stores the matrices of one MLP differently; all count as its up projection"));
    model.cacheFormat = cacheFormatIn(*quantization);
}

} // namespace shardscope
