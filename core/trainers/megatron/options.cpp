// Megatron-LM's flags for how layers and the optimizer are run, both ways.
#include "core/base/text.h"
#include "core/settings/settings.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/megatron/arguments.h"
#include "core/trainers/script_builder.h"

#include <cmath>

namespace shardscope {

namespace {

constexpr auto recipes = std::to_array<std::pair<Precision, std::string_view>>(
    {{Precision::Fp8, "tensorwise"}, {Precision::Fp8Blockwise, "blockwise"}, {Precision::Mxfp8, "mxfp8"}});

/// Of a list as a script gives it or as a log prints it.
template <class Module>
EnumSet<Module> modulesIn(const JsonNode& arguments, std::string_view key)
{
    const std::optional<JsonNode> list = arguments.find(key);
    const std::string written = list ? lowercase(list->written()) : "";
    EnumSet<Module> modules;
    for (const std::string_view word : wordsOf(written, "[]\"', ")) {
        if (const std::optional<Module> module = fromKey<Module>(word))
            modules.insert(*module);
    }
    return modules;
}

template <class Module>
std::string wordsFor(EnumSet<Module> modules)
{
    const std::vector<Module> members =
        filtered(allOf<Module>(), [&](Module module) { return modules.contains(module); });
    return joined(mapped(members, [](Module module) { return std::string(keyOf(module)); }), " ");
}

Precision precisionOf(const JsonNode& arguments)
{
    if (arguments.mentions("fp4") || arguments.mentions("fp4_format"))
        return Precision::Nvfp4;
    if (arguments.mentions("fp8") || arguments.mentions("fp8_format") || isOn(arguments, "fp8_hybrid") ||
        isOn(arguments, "fp8_e4m3")) {
        const std::string name = wordOf(arguments, "fp8_recipe");
        const auto* recipe = firstWhere(recipes, [&](const auto& known) { return known.second == name; });
        return recipe != nullptr ? recipe->first : Precision::Fp8;
    }
    if (isOn(arguments, "bf16"))
        return Precision::Bf16;
    return isOn(arguments, "fp16") ? Precision::Fp16 : Precision::Fp32;
}

Optimizer optimizerOf(const JsonNode& arguments)
{
    const std::string name = wordOf(arguments, "optimizer");
    if (name == "sgd" || name.ends_with("muon"))
        return name == "sgd" ? Optimizer::Sgd : Optimizer::Muon;
    const bool isNarrow = wordOf(arguments, "exp_avg_dtype").ends_with("16");
    if (isNarrow != wordOf(arguments, "exp_avg_sq_dtype").ends_with("16"))
        refuseUnsimulated(arguments.at(isNarrow ? "exp_avg_dtype" : "exp_avg_sq_dtype"),
                          "two moments of different widths");
    return isNarrow ? Optimizer::AdamBf16Moments : Optimizer::Adam;
}

CudaGraphs graphsOf(const JsonNode& arguments)
{
    const std::string kind = wordOf(arguments, "cuda_graph_impl");
    const auto namesWholeStep = [&](std::string_view key) {
        const std::optional<JsonNode> scope = arguments.find(key);
        return scope && contains(scope->written(), "full_iteration");
    };
    if ((kind.empty() || kind == "none") && !isOn(arguments, "enable_cuda_graph") &&
        !isOn(arguments, "external_cuda_graph"))
        return CudaGraphs::None;
    return std::ranges::any_of(std::array{"cuda_graph_impl", "cuda_graph_scope", "cuda_graph_modules"}, namesWholeStep)
               ? CudaGraphs::Full
               : CudaGraphs::Partial;
}

void readExperts(const JsonNode& arguments, Strategy& strategy)
{
    LayerExecution& execution = strategy.execution;
    strategy.overlapsExperts = strategy.ep > 1 && isOn(arguments, "overlap_moe_expert_parallel_comm");
    execution.dispatcher = Dispatcher::AllToAll;
    if (strategy.ep == 1 ||
        (wordOf(arguments, "moe_token_dispatcher_type") != "flex" && !isOn(arguments, "moe_enable_deepep")))
        return;
    execution.dispatcher =
        wordOf(arguments, "moe_flex_dispatcher_backend") == "hybridep" ? Dispatcher::HybridEp : Dispatcher::DeepEp;
    const auto most = static_cast<int>(settingOf(SettingId::DispatcherSms).domain.maximum);
    const int older = arguments.countOr(fmt::format("moe_{}_num_sms", keyOf(execution.dispatcher)), 0, 0, most);
    const int multiprocessors = arguments.countOr("moe_flex_dispatcher_num_sms", older, 0, most);
    execution.dispatcherSms = multiprocessors != traitsOf(execution.dispatcher).multiprocessors ? multiprocessors : 0;
}

void readSavers(const JsonNode& arguments, RunConfig& config)
{
    Strategy& strategy = config.strategy;
    EnumSet<RecomputeModule>& recomputed = strategy.execution.recomputeModules;
    if (strategy.recompute == Recompute::Selective)
        recomputed = modulesIn<RecomputeModule>(arguments, "recompute_modules");
    if (isOn(arguments, "moe_layer_recompute") && strategy.recompute != Recompute::Full) {
        strategy.recompute = Recompute::Selective;
        recomputed.insert(RecomputeModule::Moe);
    }
    // That is what its stacks call selective.
    if (recomputed == EnumSet{RecomputeModule::CoreAttn})
        recomputed = {};

    const auto shareAt = [&](std::string_view key) {
        const std::optional<JsonNode> share = arguments.find(key);
        return share ? share->number(0, 1) : 1;
    };
    const int layers = layerCount(config.model.value_or(Model()));
    if (const int offloaded = arguments.countOr("cpu_offloading_num_layers", 0, 0, maxLayers); offloaded > 0) {
        strategy.offload.activations = true;
        // All but the last is the most that it allows.
        strategy.offloadLayers = offloaded + 1 < layers ? offloaded : 0;
    } else if (const double share = shareAt("activation_offload_fraction");
               isOn(arguments, "fine_grained_activation_offloading") && share > 0) {
        strategy.offload.activations = true;
        strategy.execution.offloadModules = modulesIn<OffloadModule>(arguments, "offload_modules");
        const int inChunk = (layers - 1) / (strategy.pp * chunksOf(strategy)) + 1;
        strategy.offloadLayers = share < 1 ? std::max(1, static_cast<int>(std::lround(share * inChunk))) : 0;
    }
    const double onHost = shareAt("optimizer_offload_fraction");
    strategy.offload.optimizer =
        strategy.offload.optimizer && onHost >= settingOf(SettingId::OffloadFraction).domain.minimum;
    strategy.optimizerOffloadShare = strategy.offload.optimizer ? onHost : 1;
}

/// It refuses a module that the model lacks.
EnumSet<RecomputeModule> recomputedModulesOf(const ScriptBuilder& builder)
{
    const Model& model = builder.scenario.model;
    EnumSet<RecomputeModule> modules;
    for (const RecomputeModule module : allOf<RecomputeModule>()) {
        const bool exists = module == RecomputeModule::MlaUpProj ? findBlock<LatentAttention>(model) != nullptr
                            : module == RecomputeModule::MoeAct  ? expertsOf(model).has_value()
                                                                 : true;
        if (exists && builder.execution.recomputeModules.contains(module))
            modules.insert(module);
    }
    return modules;
}

void addFormats(ScriptBuilder& builder)
{
    const Workload& workload = builder.scenario.workload;
    const EnumSet<RecomputeModule> modules =
        builder.plan.recompute == Recompute::Selective ? recomputedModulesOf(builder) : EnumSet<RecomputeModule>();
    if (workload.precision == Precision::Nvfp4) {
        builder.flag("--fp4-format", "e2m1");
        builder.flagIf(builder.execution.fp8ParamGather, "--fp4-param-gather");
    } else if (const auto* recipe =
                   firstWhere(recipes, [&](const auto& known) { return known.first == workload.precision; })) {
        builder.flag("--fp8-format", workload.precision == Precision::Fp8 ? "hybrid" : "e4m3");
        // Its default, delayed scaling, cannot redo these two.
        if (workload.precision != Precision::Fp8 || modules.contains(RecomputeModule::Layernorm) ||
            modules.contains(RecomputeModule::MoeAct))
            builder.flag("--fp8-recipe", recipe->second);
        builder.flagIf(builder.execution.fp8ParamGather, "--fp8-param-gather");
        builder.flagIf(builder.execution.fp8ParamGather && workload.precision == Precision::Mxfp8 &&
                           !shardsGradients(builder.strategy.zero),
                       "--reuse-grad-buf-for-mxfp8-param-ag");
    }

    const bool narrowsMoments = workload.optimizer == Optimizer::AdamBf16Moments;
    builder.flag("--optimizer", keyOf(narrowsMoments ? Optimizer::Adam : workload.optimizer));
    builder.flagIf(narrowsMoments || builder.strategy.offload.optimizer, "--use-precision-aware-optimizer");
    if (narrowsMoments) {
        builder.flag("--exp-avg-dtype", "bf16");
        builder.flag("--exp-avg-sq-dtype", "bf16");
    }
}

void addSavers(ScriptBuilder& builder)
{
    const Strategy& strategy = builder.strategy;
    if (builder.plan.recompute == Recompute::Selective) {
        const EnumSet<RecomputeModule> modules = recomputedModulesOf(builder);
        if (!modules.empty() || builder.execution.recomputeModules.empty())
            builder.flag("--recompute-granularity", "selective");
        builder.flagIf(!modules.empty(), "--recompute-modules " + wordsFor(modules));
    }
    builder.flagIf(strategy.offload.optimizer, "--optimizer-cpu-offload");
    if (strategy.offload.optimizer && strategy.optimizerOffloadShare < 1)
        builder.flag("--optimizer-offload-fraction", strategy.optimizerOffloadShare);
    if (!strategy.offload.activations)
        return;
    if (builder.execution.offloadModules.empty()) {
        builder.flag("--cpu-offloading-num-layers",
                     std::min(builder.plan.offloadedLayers, layerCount(builder.scenario.model) - 1));
        return;
    }
    builder.flag("--fine-grained-activation-offloading");
    builder.flag("--offload-modules " + wordsFor(builder.execution.offloadModules));
    if (const int inChunk = std::ranges::max(builder.split); builder.plan.offloadedLayers < inChunk)
        builder.flag("--activation-offload-fraction",
                     fmt::format("{:.4g}", 1.0 * builder.plan.offloadedLayers / inChunk));
}

void addExperts(ScriptBuilder& builder)
{
    const LayerExecution& execution = builder.execution;
    const bool isFlex = execution.dispatcher != Dispatcher::AllToAll;
    builder.flag("--moe-token-dispatcher-type", isFlex ? "flex" : "alltoall");
    if (isFlex) {
        builder.flag("--moe-flex-dispatcher-backend", keyOf(execution.dispatcher));
        builder.flag("--moe-flex-dispatcher-num-sms", execution.dispatcherSms);
        builder.note(fmt::format("install {}, which the dispatcher needs", labelOf(execution.dispatcher)));
    }
    builder.flagIf(builder.scenario.stack.fusedRouting, "--moe-permute-fusion");
    builder.flagIf(builder.scenario.stack.fusedRouting, "--moe-router-fusion");
    builder.flagIf(builder.plan.pairsForExperts, "--overlap-moe-expert-parallel-comm");
    if (execution.cudaGraphs == CudaGraphs::Full) {
        builder.flag("--moe-expert-rank-capacity-factor", 1.5);
        builder.flag("--use-transformer-engine-op-fuser");
        builder.note(
            "a graph needs fixed shapes, so a GPU drops what it gets beyond 1.5 times its even share of tokens");
    }
}

void addGraphs(ScriptBuilder& builder)
{
    if (builder.execution.cudaGraphs == CudaGraphs::Full) {
        builder.flag("--cuda-graph-impl", "full_iteration");
        builder.flag("--no-check-for-nan-in-loss-and-grad");
    } else if (builder.execution.cudaGraphs == CudaGraphs::Partial) {
        builder.flag("--cuda-graph-impl", "transformer_engine");
        builder.flagIf(expertsOf(builder.scenario.model).has_value(),
                       "--cuda-graph-modules attn moe_router moe_preprocess");
    }
}

} // namespace

void readMegatronOptions(const JsonNode& arguments, RunConfig& config)
{
    config.precision = precisionOf(arguments);
    config.optimizer = optimizerOf(arguments);
    LayerExecution& execution = config.strategy.execution;
    execution.cudaGraphs = graphsOf(arguments);
    execution.fp8ParamGather = traitsOf(*config.precision).casts() &&
                               (isOn(arguments, "fp8_param_gather") || isOn(arguments, "fp4_param_gather"));
    readExperts(arguments, config.strategy);
    readSavers(arguments, config);
}

void addMegatronOptions(ScriptBuilder& builder)
{
    addFormats(builder);
    addSavers(builder);
    if (expertsOf(builder.scenario.model))
        addExperts(builder);
    addGraphs(builder);
}

} // namespace shardscope
