#include "core/base/text.h"
#include "core/plan/order_rules.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/torchtitan/terms.h"
#include "core/trainers/trainer_info.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <sstream>
#include <toml++/toml.h>

namespace shardscope {
namespace {

constexpr auto unsimulatedInTitan = std::to_array<Unsimulated>({

    {"optimizer.name", "an optimizer other than Adam", "adam adamw"},
    {"model.converters", "a converter other than float8 or MX",
     "mx quantize.linear.mx quantize.grouped_mm.mx fp8-rowwise mxfp8 nvfp4 float8 quantize.linear.float8 "
     "quantize.grouped_mm.float8 quantize.dense.float8 quantize.moe.float8"},
    {"activation_checkpoint.mode", "recompute to a memory budget", "selective full"},

    {"parallelism.module_fqns_per_model_part", "stages that are listed by module"},
    {"parallelism.expert_parallel_comm_backend", "a dispatcher other than DeepEP", "standard deepep"},
});

/// The settings that mean nothing without the model's depth.
struct LayerSettings {
    TitanLayerSplit layerSplit;
    int perPart = 0;
    std::vector<int> firstLayers{0}; ///< of each part, if they are named
    int recomputesEvery = 0;

    void operator()(Scenario& scenario) const
    {
        Strategy& strategy = scenario.strategy;
        const int layers = layerCount(scenario.model);
        const auto named = static_cast<int>(firstLayers.size());
        if (traitsOf(strategy.schedule).isLooped && (named > 1 || perPart > 0))
            strategy.chunks = std::max(1, (named > 1 ? named : layerSplit.partsWith(layers, perPart)) / strategy.pp);
        const int parts = strategy.pp * chunksOf(strategy);
        if (named > 1) {
            for (int part = 0; part < named; ++part)
                strategy.layersPerStage.push_back(
                    std::max(0, (part + 1 < named ? firstLayers[part + 1] : layers) - firstLayers[part]));
        } else if (strategy.pp > 1) {
            strategy.layersPerStage = layerSplit.split(layers, parts);
        }
        if (recomputesEvery > 1)
            strategy.recomputeLayers = layers / parts / recomputesEvery;
    }
};

/// Its two forms have the same sections, but count the batch in samples or in tokens.
class TitanReader {
public:
    TitanReader(JsonNode root, Trainer form, Warnings& warnings)
        : m_root(std::move(root)),
          m_warnings(warnings),
          m_config{m_root.file(), form, stackPreset(infoOf(form).stackName)}
    {
    }

    RunConfig read(const std::optional<JsonNode>& origin) &&
    {
        refuseUnsimulated(m_root, unsimulatedInTitan);
        if (origin)
            readOrigin(*origin, m_config, m_warnings);
        readModel();
        readDegrees();
        readSchedule();
        readOwnOrder();
        if (isToml())
            readSamples();
        else
            readTokens();
        readRecompute();
        readPrecision();
        readOptions();
        if (flagOr("enable_cpu_offload", false))
            m_config.strategy.offload = {.optimizer = true, .weights = true};
        if (m_config.strategy.sequenceParallel)
            m_config.stack.pipelineTensorTraffic = flagOr("enable_async_tensor_parallel", false);
        if (wordOf(find("mixed_precision_reduce")) == "bfloat16")
            m_config.stack.fp32Gradients = false;
        m_layers.layerSplit = layerSplit();
        m_layers.perPart = countOr("pipeline_parallel_layers_per_stage", 0, maxLayers);
        readSplitPoints();
        m_config.finish = m_layers;
        return std::move(m_config);
    }

private:
    /// Older files name the first layer of each part but the first, as "layers.8".
    void readSplitPoints()
    {
        const std::optional<JsonNode> points = find("pipeline_parallel_split_points");
        if (!points || m_config.strategy.pp == 1)
            return;
        const std::string written = points->written();
        for (const std::string_view point : wordsOf(written, "[]\", ")) {
            const std::optional<std::vector<int>> layer = parseCounts(after(point, "layers.").value_or("none"));
            if (!layer || layer->size() != 1 || layer->front() <= m_layers.firstLayers.back())
                points->fail("the points are not layers in rising order", "Write them like layers.8");
            m_layers.firstLayers.push_back(layer->front());
        }
    }

    bool isToml() const { return m_config.trainer == Trainer::TorchtitanToml; }

    std::optional<JsonNode> find(std::string_view section, std::string_view key) const
    {
        const std::optional<JsonNode> keys = m_root.find(section);
        return keys ? keys->find(key) : std::nullopt;
    }

    /// Keys have moved between these sections over time.
    std::optional<JsonNode> find(std::string_view key) const
    {
        for (const std::string_view section : {"parallelism", "training", "experimental", "compile", "float8"}) {
            if (std::optional<JsonNode> node = find(section, key))
                return node;
        }
        return std::nullopt;
    }

    int countOr(std::string_view key, int fallback, int maximum, int minimum = 1) const
    {
        const std::optional<JsonNode> node = find(key);
        return node ? node->count(minimum, maximum) : fallback;
    }

    bool flagOr(std::string_view key, bool fallback) const
    {
        const std::optional<JsonNode> node = find(key);
        return node ? node->flag() : fallback;
    }

    static std::string wordOf(const std::optional<JsonNode>& node) { return node ? lowercase(node->text()) : ""; }

    TitanLayerSplit layerSplit() const
    {
        return {countOr("pipeline_parallel_first_stage_less_layers", 1, maxLayers, 0),
                countOr("pipeline_parallel_last_stage_less_layers", 1, maxLayers, 0)};
    }

    void readModel()
    {
        const std::string module = wordOf(find("model", "name"));
        const std::string flavor = wordOf(find("model", "flavor"));
        const auto* known = std::ranges::find_if(titanModels, [&](const TitanModel& model) {
            return model.module == module && lowercase(model.flavor) == flavor;
        });
        // Older versions have Llama 2.
        const std::string preset = known != titanModels.end() ? std::string(known->preset)
                                   : module == "llama2"       ? "llama-2-" + flavor
                                                              : "";
        if (findPreset(OwnFormat::Model, preset)) {
            // A file of ours may have the same model under a name of its own.
            if (const Model named = modelPreset(preset);
                !m_config.model || parameterCount(*m_config.model) != parameterCount(named))
                m_config.model = named;
        } else if (!flavor.empty() && !m_config.model) {
            m_warnings.push_back(m_root.note(
                fmt::format("there is no preset for the model {} {}, so the scenario's is taken", module, flavor)));
        }
    }

    /// The recipe's keys have had three homes.
    std::optional<JsonNode> findOfFloat8(std::string_view key) const
    {
        for (const std::string_view kind : {"linear", "dense"}) {
            const std::optional<JsonNode> layers = find("quantize", kind);
            const std::optional<JsonNode> recipe = layers ? layers->find("float8") : std::nullopt;
            if (std::optional<JsonNode> node = recipe ? recipe->find(key) : std::nullopt)
                return node;
        }
        return find(key);
    }

    void readPrecision()
    {
        const std::optional<JsonNode> converters = find("model", "converters");
        const std::string named = converters ? lowercase(converters->written()) : "";
        // A config in Python has been turned into our own word for its format.
        if (const std::optional<Precision> own =
                converters && converters->isText() ? fromKey<Precision>(wordOf(converters)) : std::nullopt) {
            m_config.precision = own;
        } else if (contains(named, "float8") || flagOr("enable_float8_linear", false)) {
            const bool isRowwise = wordOf(findOfFloat8("recipe_name")).starts_with("rowwise");
            const std::optional<JsonNode> gathers = findOfFloat8("enable_fsdp_float8_all_gather");
            m_config.precision = isRowwise ? Precision::Fp8Rowwise : Precision::Fp8;
            m_config.strategy.execution.fp8ParamGather = !isRowwise && gathers && gathers->flag();
        } else if (contains(named, "mx")) {
            m_config.precision = Precision::Mxfp8;
        } else {
            m_config.precision = wordOf(find("mixed_precision_param")) == "float32" ? Precision::Fp32 : Precision::Bf16;
        }
    }

    void readOptions()
    {
        Strategy& strategy = m_config.strategy;
        const std::string implementation = wordOf(find("optimizer", "implementation"));
        m_config.optimizer = wordOf(find("training", "dtype")) == "bfloat16" ? Optimizer::AdamPureBf16
                             : implementation.ends_with("bf16")              ? Optimizer::AdamBf16Moments
                                                                             : Optimizer::Adam;
        if (implementation == "foreach")
            m_config.stack.fusedOptimizer = false;
        const std::optional<JsonNode> early = find("optimizer", "early_step_in_backward");
        strategy.stepsInBackward = early && early->flag();
        if (strategy.cp > 1 && wordOf(find("context_parallel_rotate_method")) != "alltoall")
            strategy.contextMethod = ContextMethod::AllGather;
        strategy.execution.dispatcher =
            wordOf(find("expert_parallel_comm_backend")) == "deepep" ? Dispatcher::DeepEp : Dispatcher::AllToAll;
        if (!isToml() && strategy.pp * strategy.ep == 1 && !flagOr("disable_cuda_graphs", false))
            strategy.execution.cudaGraphs = CudaGraphs::Full;
    }

    void readDegrees()
    {
        Strategy& strategy = m_config.strategy;
        strategy.tp = countOr("tensor_parallel_degree", 1, maxDevices);
        strategy.pp = countOr("pipeline_parallel_degree", 1, maxLayers);
        strategy.cp = countOr("context_parallel_degree", 1, maxDevices);
        strategy.ep = countOr("expert_parallel_degree", 1, maxExperts);
        strategy.sequenceParallel = strategy.tp > 1 && flagOr("enable_sequence_parallel", true);
        m_config.expertTp = strategy.ep > 1 ? countOr("expert_tensor_parallel_degree", 1, maxDevices) : 0;

        const int copies = m_config.shardingGroups = countOr("data_parallel_replicate_degree", 1, maxDevices);
        // Below 1 it takes the rest of the GPUs.
        const int shards =
            countOr("data_parallel_shard_degree", countOr("data_parallel_degree", -1, maxDevices, -1), maxDevices, -1);
        strategy.dp =
            static_cast<int>(std::min<std::int64_t>(maxDevices + 1, std::int64_t{copies} * std::max(1, shards)));
        if (shards > 0)
            m_config.gpus = cappedDevicesNeeded(strategy);

        const std::optional<JsonNode> reshard = find("fsdp_reshard_after_forward");
        if (shards == 1 && strategy.cp == 1 && (copies > 1 || !reshard))
            return;
        // In a pipeline PyTorch holds whole gradients under any setting, which the stack knows.
        strategy.zero = wordOf(reshard) == "never" ? Zero::Gradients : Zero::Weights;
    }

    void readSchedule()
    {
        if (const std::optional<JsonNode> name = find("pipeline_parallel_schedule"); name && m_config.strategy.pp > 1)
            m_config.strategy.schedule = titanScheduleNamed(*name);
    }

    /// Our own scripts have the order in their heading.
    void readOwnOrder()
    {
        PassOrder order = std::exchange(m_config.strategy.passOrder, {});
        const std::optional<JsonNode> file = find("pipeline_parallel_schedule_csv");
        if (!file || file->spelled().empty() || m_config.strategy.pp == 1)
            return;
        if (order.empty())
            m_config.scheduleFile = file->spelled();
        else
            m_config.strategy = withOrder(std::move(m_config.strategy), std::move(order));
    }

    void readSamples()
    {
        const int local = countOr("local_batch_size", countOr("batch_size", 8, maxGlobalBatch), maxGlobalBatch);
        const int usual = local / countOr("pipeline_parallel_microbatches", local, local);
        const int each = m_config.strategy.pp > 1 ? countOr("pipeline_parallel_microbatch_size", usual, local) : local;
        if (local % each != 0)
            m_root.fail(fmt::format("the micro-batch of {} does not divide the local batch of {}", each, local),
                        "Change one of them");
        m_config.microBatch = each;
        m_config.microBatches = local / each;
        m_config.sequence = countOr("seq_len", 2048, maxSequenceLength);
        if (const int batch = countOr("global_batch_size", -1, maxGlobalBatch, -1); batch > 0)
            m_config.globalBatch = batch;
    }

    void readTokens()
    {
        const std::optional<JsonNode> length = find("max_context_length");
        if (length)
            m_config.sequence = length->count(1, maxSequenceLength);
        const auto samplesIn = [&](std::string_view key) -> std::optional<int> {
            const std::optional<JsonNode> node = find(key);
            const double tokens = node ? node->number(-1, 1e15) : 0;
            if (!node || tokens <= 0)
                return std::nullopt;
            const double samples = tokens / m_config.sequence.value_or(1);
            if (!length || samples < 1 || samples != std::floor(samples) || samples > maxGlobalBatch)
                node->fail("the tokens are no whole number of stated sequences",
                           "Give --training.max_context_length, and a multiple of it here");
            return static_cast<int>(samples);
        };
        m_config.microBatch = samplesIn("num_tokens_per_microbatch_per_dp_rank");
        m_config.globalBatch = samplesIn("num_tokens_per_train_step");
        m_config.microBatches = countOr("num_pp_microbatches", 1, maxGlobalBatch);
    }

    void readRecompute()
    {
        Recompute& recompute = m_config.strategy.recompute = Recompute::Selective;
        const std::optional<JsonNode> mode = find("activation_checkpoint", "mode");

        if (mode)
            recompute = mode->choice<Recompute>();
        // A number stands for every nth layer in full.
        const std::optional<JsonNode> option = find("activation_checkpoint", "selective_ac_option");
        if (!isToml() || recompute != Recompute::Selective || (option && option->isText() && wordOf(option) == "op"))
            return;
        m_layers.recomputesEvery = option ? option->count(1, maxLayers) : 2;
        recompute = m_layers.recomputesEvery == 1 ? Recompute::Full : Recompute::None;
    }

    JsonNode m_root;
    Warnings& m_warnings;
    RunConfig m_config;
    LayerSettings m_layers;
};

} // namespace

bool isTorchtitanToml(std::string_view text, const std::filesystem::path& path)
{
    const auto isSection = [](std::string_view line) {
        return line.starts_with("[training]") || line.starts_with("[parallelism]");
    };
    return lowercase(path.extension().string()) == ".toml" || std::ranges::any_of(split(text, '\n'), isSection);
}

RunConfig readTorchtitanToml(std::string_view text, const std::string& file, Warnings& warnings)
{
    // Each dot of a key nests a table, and toml++ recurses into those without a limit.
    constexpr std::size_t mostBytes = 1 << 20;
    constexpr std::ptrdiff_t mostDots = 4096;
    if (text.size() > mostBytes || std::ranges::count(text, '.') > mostDots)
        throw InputError(file, {}, "is past the limit for TOML of 1 MiB and 4,096 dots",
                         "Check that this is the right file");
    std::ostringstream json;
    try {
        json << toml::json_formatter(toml::parse(text));
    } catch (const toml::parse_error& error) {
        throw InputError(file,
                         fmt::format("line {}, column {}", error.source().begin.line, error.source().begin.column),
                         fmt::format("not valid TOML: {}", error.description()), "Fix the text at that place");
    }
    const JsonNode root = JsonNode::parse(json.str(), file);
    if (!root.mentions("training") && !root.mentions("parallelism"))
        root.fail("is TOML, but has neither [training] nor [parallelism]", "Give a job file of torchtitan's");
    return configOfTorchtitan(root, Trainer::TorchtitanToml, originIn(text, file), warnings);
}

RunConfig configOfTorchtitan(const JsonNode& settings, Trainer form, const std::optional<JsonNode>& origin,
                             Warnings& warnings)
{
    return TitanReader(settings, form, warnings).read(origin);
}

} // namespace shardscope
