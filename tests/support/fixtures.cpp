#include "tests/support/fixtures.h"

#include "core/base/ranges.h"
#include "core/engine/timeline.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/scenario/fields.h"
#include "core/settings/settings.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope::test {

namespace fs = std::filesystem;

std::string Scratch::path(const std::string& name) const
{
    return (fs::path(m_folder.path().toStdString()) / name).string();
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const
{
    fs::create_directories(fs::path(path(name)).parent_path());
    writeAtomically(path(name), bytes);
    return path(name);
}

fs::path referenceData()
{
    const std::string folder = qgetenv("SHARDSCOPE_REFERENCE_DATA").toStdString();
    return folder.empty() ? fs::path(SHARDSCOPE_SOURCE_DIR) / "../shared/data" : fs::path(folder);
}

std::string example(const std::string& name)
{
    return SHARDSCOPE_SOURCE_DIR "/profiles/examples/" + name;
}

Scenario scenarioOf(std::string_view model, int dp, int tp, int pp, int globalBatch, int sequence)
{
    Scenario scenario;
    scenario.model = modelPreset(model);
    scenario.cluster = clusterPreset("dgx-h100");
    scenario.strategy.dp = dp;
    scenario.strategy.tp = tp;
    scenario.strategy.pp = pp;
    scenario.workload.globalBatch = globalBatch;
    scenario.workload.sequence = sequence;
    scaleTo(scenario.cluster, dp * tp * pp);
    return scenario;
}

Scenario serverOf(std::string_view model, int tp, int concurrency)
{
    Scenario scenario = scenarioOf(model, 1, tp, 1, 1, 1024);
    scenario.stack = stackPreset("vllm");
    scenario.workload.mode = Mode::Inference;
    scenario.workload.newTokens = 128;
    scenario.workload.serving = {Batching::Continuous, concurrency};
    return scenario;
}

int testEffort()
{
    return std::max(1, qEnvironmentVariableIntValue("SHARDSCOPE_TEST_EFFORT"));
}

namespace {

/// Draws one of a list.
struct Picker {
    std::mt19937& random;

    template <class Value>
    Value operator()(std::initializer_list<Value> values) const
    {
        return std::data(values)[random() % values.size()];
    }
};

void drawClasses(Scenario& scenario, const Picker& pick)
{
    for (const LayerClass layers : allOf<LayerClass>()) {
        const ShardingMethod special = layers == LayerClass::Embedding ? ShardingMethod::Mp : ShardingMethod::Tp;
        if (hasClass(scenario.model, layers) && pick({true, true, false}))
            scenario.strategy.classes[layers] = {pick({ShardingMethod::Ddp, special}),
                                                 pick({ShardingMethod::Ddp, ShardingMethod::Fsdp, special}),
                                                 pick({0, 2})};
    }
    settleDegrees(scenario);
}

void drawSettings(Scenario& scenario, const Picker& pick)
{
    // The degrees, the batch and the layer classes must agree with each other, so they are chosen by hand.
    for (const Setting* setting : settingsBeyond({SettingId::GlobalBatch, SettingId::Sequence, SettingId::Dp,
                                                  SettingId::Tp, SettingId::Pp, SettingId::MicroBatch})) {
        const Domain& domain = setting->domain;
        const double step = domain.type == Domain::Type::Real ? 0.5 : pick({1, 2, 2, 4, 7});
        if (setting->group == SettingGroup::Classes)
            continue;
        // Many kinds of kernel and orders of the axes rule each other out, so the usual one is drawn more often.
        const bool isOftenRefused = setting->group == SettingGroup::Kernels ||
                                    isAnyOf(setting->id, {SettingId::Precision, SettingId::AxisOrder,
                                                          SettingId::StepInBackward, SettingId::ExpertTp});
        if (isOftenRefused && pick({true, true, false}))
            continue;
        // Uneven work switches the bounds off, and would leave their tests too few cases.
        if (isAnyOf(setting->id, {SettingId::MeanLength, SettingId::SlowGpu}) && pick({true, true, true, false}))
            continue;
        if (domain.type == Domain::Type::Choice)
            setting->set(scenario, static_cast<double>(pick.random() % domain.names.size()));
        else if (pick({true, false, false}))
            setting->set(scenario, std::min(domain.minimum + step, domain.maximum));
    }
}

void keepSettingsOfItsKind(Scenario& scenario)
{
    // A server has its own settings, and only some of the others.
    const bool isServed = serves(scenario);
    for (const Setting* setting : settingsBeyond({})) {
        if (isServed ? setting->isOfStrategy() && !setting->has(Use::Served) : setting->group == SettingGroup::Serving)
            setting->set(scenario, setting->defaultValue());
    }
    if (isServed)
        fitClusterToStrategy(scenario);
}

} // namespace

Model modelOfConfig(std::string keys)
{
    std::ranges::replace(keys, '\'', '"');
    return std::get<Model>(inputOf('{' + keys + '}').contents);
}

std::span<const Model> modelsOfEveryBlock()
{
    static const std::vector<Model> models = mapped(
        std::array{
            "'qwen3_next'", "'nemotron_h','hybrid_override_pattern':'MEM*-EME','moe_latent_size':1024", "'jamba'",
            "'deepseek_v32','quantization_config':{'quant_method':'fp8'}", "'deepseek_v4'", "'hy_v4'",
            "'llama4_text','attention_chunk_size':300", "'gpt_oss','quantization_config':{'quant_method':'mxfp4'}",
            "'gemma4_text','num_kv_shared_layers':2,'attention_k_eq_v':true", "'falcon_h1','mamba_n_groups':4",
            "'lfm2','full_attn_idxs':[2]", "'kimi_linear'", "'minimax'", "'gptj'", "'mllama_text_model'", "'laguna'"},
        [](const char* keys) { return modelOfConfig(std::string("'num_hidden_layers':8,'model_type':") + keys); });
    return models;
}

Scenario randomScenario(std::mt19937& random)
{
    const Picker pick{random};
    const int dp = pick({1, 2, 3, 8});
    const int microBatch = pick({1, 4});
    Scenario scenario =
        scenarioOf(pick({"gpt2", "llama-3.1-8b", "mlp-small", "mixtral-8x7b", "deepseek-v3", "gpt2", "vit-b-16",
                         "dlrm-a-moe", "dlrm-a-transformer"}),
                   dp, pick({1, 2, 4}), pick({1, 2, 3, 4}), dp * microBatch * pick({1, 2, 7, 8}), pick({16, 1024}));
    for (LayerGroup& group : scenario.model.layers)
        group.repeat = std::min(group.repeat, 10);
    if (pick({true, false, false}))
        scenario.model = modelsOfEveryBlock()[random() % modelsOfEveryBlock().size()];
    drawSettings(scenario, pick);
    Strategy& strategy = scenario.strategy;
    strategy.microBatch = microBatch;
    strategy.cp = pick({1, 1, 2, 4});
    strategy.ep = expertsOf(scenario.model) ? pick({1, 2, 4}) : 1;
    for (const Field& field : fieldsOf(scenario.stack)) {
        if (field.binding.domain.type == Domain::Type::Switch)
            field.binding.set(pick({0, 1}));
    }
    scenario.stack.prefetchLayers = pick({0, 1, 3});
    scenario.stack.hostSecondsPerKernel = scenario.stack.hostSecondsPerPass = scenario.stack.hostSecondsPerRouting =
        pick({0.0, 1e-4});
    scenario.stack.fsdpCopyBytes = pick({0.0, 4.0});
    NodeGroup& nodes = scenario.cluster.groups.front();
    nodes.inside().devices = pick({0, 0, 0, 24});
    nodes.inside().throughHost = nodes.inside().devices == 0 && pick({false, false, false, true});
    nodes.network().link.bytesPerS = pick({1e9, 50e9});
    fitClusterToStrategy(scenario);

    if (pick({true, true, false})) {
        scenario.stack.coarseLookups = scenario.stack.fetchesByBlock = false;
        scenario.stack.prefetchOvertakes = true;
    }
    Workload& workload = scenario.workload;
    workload.mode = pick({Mode::Train, Mode::Train, Mode::Finetune, Mode::Finetune, Mode::Inference});
    workload.newTokens = pick({0, workload.newTokens, workload.newTokens});
    if (workload.mode == Mode::Inference)
        strategy.schedule = pick({Schedule::GPipe, Schedule::OneForwardOneBackward});
    if (hasTables(scenario.model)) {
        strategy.cp = 1;
        strategy.offload.weights = strategy.offload.optimizer = false;
        fitClusterToStrategy(scenario);
    }
    if (strategy.cp == 1 && pick({true, false, false}))
        drawClasses(scenario, pick);
    keepSettingsOfItsKind(scenario);
    return scenario;
}

Breakdown barsOf(const Scenario& scenario, int stage)
{
    return breakdownOf(simulateStep(scenario), stage);
}

double trafficOf(const Scenario& scenario, TimeCategory kind)
{
    const Timeline timeline = timelineOf(simulateStep(scenario));
    double bytes = 0;
    forEachSpan(timeline, {{}, timeline.length},
                [&](const DeviceLanes& device, const Track&, const Clip&, const Span& span) {
                    bytes += &device == timeline.devices.data() && span.kind == kind ? span.bytes : 0;
                });
    return bytes;
}

double bytesOf(const Scenario& scenario, MemoryUse use, int stage)
{
    return simulateStep(scenario).stages[stage].memory[use];
}

Duration timeOf(const Scenario& scenario, std::string_view name)
{
    const Timeline timeline = timelineOf(simulateStep(scenario));
    Duration time{};
    forEachSpan(timeline, {{}, timeline.length},
                [&](const DeviceLanes& device, const Track&, const Clip&, const Span& span) {
                    time += &device == timeline.devices.data() && timeline.names[span.name] == name ? span.time.length()
                                                                                                    : Duration::zero();
                });
    return time;
}

QList<Rule> brokenRules(const Scenario& scenario)
{
    QList<Rule> rules;
    for (const Violation& violation : violations(scenario))
        rules << violation.rule;
    return rules;
}

Input inputOf(std::string_view bytes)
{
    return readInput(Scratch().write("input", bytes));
}

std::string writeProfiles(const Scratch& scratch)
{
    for (const int batch : {1, 2}) {
        scratch.write(fmt::format("profiles/DeviceType.A100_tp1_bs{}.json", batch),
                      fmt::format(R"({{
            "model": {{"model_name": "toy", "num_layers": 6,
                       "parameters": {{"parameters_per_layer_bytes": [{0}, {0}, {0}, {0}, {0}, {0}]}}}},
            "execution_time": {{"forward_backward_time_ms": {1}, "batch_generator_time_ms": 3, "optimizer_time_ms": 12,
                                "layer_compute_total_ms": [{2}, {3}, {3}, {3}, {3}, {4}]}},
            "execution_memory": {{"layer_memory_total_mb": [{5}, {5}, {5}, {5}, {5}, {5}]}}}})",
                                  100 << 20, 123 * batch + 6, batch, 30 * batch, 2 * batch, 1000 + 100 * batch));
    }
    return scratch.path("profiles");
}

std::string writeClusterfile(const Scratch& scratch)
{
    return scratch.write("clusterfile.json", R"({
        "fast": {"instance_type": "A100", "memory": 80, "intra_bandwidth": 200, "inter_bandwidth": 16},
        "slow": {"instance_type": "V100", "memory": 15, "intra_bandwidth": 5e10, "inter_bandwidth": 4e8},
        "unused": {"instance_type": "Unheard", "memory": 1, "intra_bandwidth": 1, "inter_bandwidth": 1}})");
}

MadMaxTexts::MadMaxTexts()
    : model(R"({"name": "Shop", "type": "DLRM", "bytes_per_nonemb_param": 4, "bytes_per_emb_param": 2,
        "num_bot_mlp_layers": 2, "num_top_mlp_layers": 2, "mlp_dim": 1000,
        "num_tables": 16, "entries_per_table": 1e6, "emb_dim": 100, "pooling_size": 10})"),
      system(R"({"name": "Pair", "type": "GPU", "num_devices": 8, "num_nodes": 2,
        "f64_flops": 1e12, "f32_flops": 2e12, "f16_flops": 4e12, "i8_ops": 8e12, "flops_util": 0.5,
        "mem_cap": 4e9, "mem_bw": 2e11, "mem_bw_util": 0.5, "num_nvlinks": 4, "bw_per_nvlink": 1e10, "nvlink_util": 0.5,
        "num_ibroce_ports": 2, "ibroce_bw": 8e9, "ibroce_util": 0.5, "ar_perc_intra": 0.5})"),
      task(R"({"name": "Train", "type": "pretrain", "emb_parallel": ["mp"], "emb_parallel_degree": [8],
        "local_emb_bs": 8000, "mlp_parallel": ["fsdp"], "mlp_parallel_degree": [8], "local_mlp_bs": 1000})")
{
}

std::vector<std::string> MadMaxTexts::write(const Scratch& scratch) const
{
    return {scratch.write("model.json", model.toStdString()), scratch.write("system.json", system.toStdString()),
            scratch.write("task.json", task.toStdString())};
}

QString errorOf(const std::function<void()>& action)
{
    try {
        action();
    } catch (const InputError& error) {
        return QString::fromUtf8(error.what());
    }
    return QStringLiteral("no error");
}

bool isNear(double actual, double expected, double relative)
{
    return std::abs(actual - expected) <= relative * std::abs(expected);
}

} // namespace shardscope::test
