// The one table of settings. Flags, help, completion, files, the panel, search limits, columns, filters, advice,
// sweeps, lessons and studies all read it.

#include "core/settings/settings.h"

#include "core/base/input_error.h"
#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/order_rules.h"
#include "core/syntax/pass_order_csv.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

template <class Part, auto... Path>
constexpr Access<Part> member{[](const Part& part) { return static_cast<double>((part.*....*Path)); },
                              [](Part& part, double value) {
                                  auto& held = (part.*....*Path);
                                  held = static_cast<std::remove_reference_t<decltype(held)>>(value);
                              }};

template <auto... Path>
constexpr Access<Strategy> ofStrategy = member<Strategy, Path...>;
template <auto... Path>
constexpr Access<Workload> ofWorkload = member<Workload, Path...>;

template <auto Member>
constexpr Access<Workload> ofServing = ofWorkload<&Workload::serving, Member>;

template <class Enum>
constexpr Domain choiceOf = choicesAmong(enumNames<Enum>);

template <auto Member>
constexpr Access<Strategy> ofExecution = ofStrategy<&Strategy::execution, Member>;

bool spreadsExperts(const Scenario& scenario)
{
    return scenario.strategy.ep > 1;
}

bool hasExperts(const Scenario& scenario)
{
    return expertsOf(scenario.model).has_value();
}

bool hasBlocks(const Scenario& scenario)
{
    return scenario.model.profiles.empty();
}

bool offloadsActivations(const Scenario& scenario)
{
    return scenario.strategy.offload.activations;
}

std::string phraseIf(bool isInEffect, std::string phrase)
{
    return isInEffect ? std::move(phrase) : std::string();
}

/// The degrees, or another setting's phrase, say it already.
std::string saidElsewhere(const Strategy&)
{
    return {};
}

bool followsDegrees(const Scenario& scenario)
{
    return !hasOwnStrategy(scenario, mainClassOf(scenario.model));
}

bool storesWeights(const Scenario& scenario)
{
    return scenario.workload.mode != Mode::Train && scenario.model.profiles.empty();
}

template <LayerClass Layers>
bool hasLayers(const Scenario& scenario)
{
    return hasClass(scenario.model, Layers);
}

void typeSplit(Scenario& scenario, std::string_view text, std::string_view place)
{
    const std::string word = lowercase(trimmed(text));
    const bool isWord = word == "balanced" || word == "even";
    const std::optional<std::vector<int>> split = isWord ? std::vector<int>() : parseCounts(text, 0);
    if (!split || std::ranges::any_of(*split, [](int layers) { return layers > maxLayers; }))
        throw InputError({}, place, fmt::format("\"{}\" is not a list of layer counts", text),
                         "Write one for each stage, such as 7,9,9,7, or else balanced or even");
    scenario.strategy.layersPerStage = *split;
    if (!word.empty())
        scenario.strategy.balanceStages = word == "balanced";
    if (word == "even")
        scenario.stack.balancesStages = false;
}

// clang-format off
template <auto Member>
constexpr Setting degree(SettingId id, std::string_view key, std::string_view help)
{
    EnumSet<Use> uses{Use::Searched, Use::Advised, Use::Vetted};
    if (id != SettingId::Cp)
        uses.insert(Use::Served);
    return {.id = id, .key = key, .label = key, .help = help, .group = SettingGroup::Parallelism,
            .domain = counts(1, maxDevices), .access = ofStrategy<Member>, .uses = uses, .phrase = saidElsewhere};
}

template <int PrefillPool::* Member>
constexpr Setting prefillDegree(SettingId id, std::string_view key, std::string_view label, std::string_view help,
                                Domain domain, bool (*exists)(const Scenario&) = serves)
{
    return {.id = id, .key = key, .label = label, .help = help, .group = SettingGroup::Serving, .domain = domain,
            .access = ofStrategy<&Strategy::prefill, Member>, .uses = {Use::Served, Use::Vetted},
            .mode = Mode::Inference,
            .applies = [](const Scenario& scenario) { return scenario.strategy.prefill.gpus > 0; }, .exists = exists,
            .phrase = saidElsewhere};
}

template <bool Freezing::* Member>
constexpr Setting frozenPart(SettingId id, std::string_view key, std::string_view label, std::string_view brief,
                             std::string_view help, bool (*exists)(const Scenario&))
{
    return {.id = id, .key = key, .label = label, .help = help, .group = SettingGroup::Frozen, .domain = onOrOff,
            .access = ofWorkload<&Workload::frozen, Member>, .uses = {Use::Vetted}, .spellings = {.brief = brief},
            .mode = Mode::Finetune, .exists = exists};
}

template <LayerClass Layers>
constexpr Setting classMethods(SettingId id, std::string_view key)
{
    return {.id = id, .key = key, .label = labelOf(Layers),
            .help = "What these layers do in place of dp, tp and ZeRO: ddp, fsdp, tp or mp (table sharding). A+B is A "
                    "inside a node and B across nodes.",
            .group = SettingGroup::Classes, .domain = choicesAmong(classStrategyNames),
            .access = Access<Strategy>{
                [](const Strategy& strategy) { return 1.0 * indexOf(strategy.classes[Layers]); },
                [](Strategy& strategy, double index) {
                    const int inside = index == 0 ? 0 : strategy.classes[Layers].insideDevices;
                    strategy.classes[Layers] = classStrategyAt(static_cast<int>(index));
                    strategy.classes[Layers].insideDevices = inside; }},
            .uses = {Use::Searched, Use::Advised}, .spellings = {.filter = keyOf(Layers), .value = "METHODS"},
            .exists = hasLayers<Layers>,
            .phrase = [](const Strategy& strategy) {
                const ClassStrategy& own = strategy.classes[Layers];
                return phraseIf(own.isOwn(), fmt::format(
                    "{} {}{}", Layers == LayerClass::Mlp ? labelOf(Layers) : keyOf(Layers),
                    classStrategyNames[indexOf(own)].label,
                    phraseIf(own.insideDevices > 0, fmt::format(" ({} inside)", own.insideDevices)))); }};
}

template <LayerClass Layers>
constexpr Setting innerLevel(SettingId id, std::string_view key, std::string_view label)
{
    return {.id = id, .key = key, .label = label, .help = "The GPUs of the first of two levels.",
            .group = SettingGroup::Classes, .domain = counts(0, maxDevices, "A node"),
            .access = Access<Strategy>{
                [](const Strategy& strategy) { return 1.0 * strategy.classes[Layers].insideDevices; },
                [](Strategy& strategy, double gpus) {
                    strategy.classes[Layers].insideDevices = static_cast<int>(gpus); }},
            .uses = {Use::NoFlag}, .phrase = saidElsewhere};
}

constexpr auto settingTable = std::to_array<Setting>({
    {.id = SettingId::Gpus, .key = "gpus", .label = "GPUs",
     .help = "GPUs in all. The last node may be part-filled.",
     .group = SettingGroup::Scenario, .domain = counts(1, maxDevices),
     .access = Access<Scenario>{[](const Scenario& scenario) { return 1.0 * deviceCount(scenario.cluster); },
                                [](Scenario& scenario, double gpus) {
                                    scaleTo(scenario.cluster, static_cast<int>(gpus));
                                }},
     .uses = {Use::Served, Use::Searched, Use::Derived}, .usual = "dp x tp x pp x cp"},
    {.id = SettingId::Costs, .key = "costs", .label = "Costs",
     .help = "Our detailed model with the default stack, or MAD-Max's flat rates and simplifications.",
     .group = SettingGroup::Scenario, .domain = choiceOf<Pricing>,
     .uses = {Use::Derived}, .usual = "flat for a MAD-Max system"},
    {.id = SettingId::Hidden, .key = "hidden", .label = "Hidden size",
     .help = "The width of a profiled model.",
     .group = SettingGroup::Scenario, .domain = counts(1, maxHidden),
     .access = member<Scenario, &Scenario::model, &Model::hidden>, .uses = {Use::Derived}, .usual = "4096"},
    {.id = SettingId::SlowGpu, .key = "slow_gpu", .label = "Slow GPU",
     .help = "One GPU of the cluster takes so many times as long for every kernel, and the others wait for it.",
     .group = SettingGroup::Scenario, .domain = reals(1, 100, {"×", 1}),
     .uses = {Use::Derived}, .spellings = {.value = "FACTOR"}, .usual = "1"},
    {.id = SettingId::SlowRank, .key = "slow_rank", .label = "Its rank",
     .help = "Which GPU is the slow one. That says which stage it holds up.",
     .group = SettingGroup::Scenario, .domain = counts(0, maxDevices), .uses = {Use::Derived}, .usual = "0"},

    {.id = SettingId::GlobalBatch, .key = "global_batch", .label = "Global batch",
     .help = "Samples in one step, over all GPUs.",
     .group = SettingGroup::Workload, .domain = counts(1, maxGlobalBatch), .access = ofWorkload<&Workload::globalBatch>,
     .uses = {Use::Searched, Use::Required, Use::Vetted},
     .spellings = {.filter = "batch", .study = "batch batches", .column = "Batch"}, .usual = "dp x micro-batch x pp"},
    {.id = SettingId::Sequence, .key = "sequence", .label = "Sequence",
     .help = "Tokens in a sample, or in a prompt.",
     .group = SettingGroup::Workload, .domain = counts(1, maxSequenceLength), .access = ofWorkload<&Workload::sequence>,
     .uses = {Use::Served, Use::Required, Use::Vetted}, .spellings = {.flag = "seq", .study = "seq"},
      .usual = "4096, or the model's own",
     .exists = [](const Scenario& scenario) {
         return !hasTables(scenario.model) || hasClass(scenario.model, LayerClass::Transformer);
     }},
    {.id = SettingId::MeanLength, .key = "mean_length", .label = "Mean length",
     .help = "The tokens of a document, on average. Lengths then vary, from a fixed seed, and are cut at the sequence.",
     .group = SettingGroup::Workload, .domain = counts(0, maxSequenceLength, "As the sequence"),
     .access = ofWorkload<&Workload::lengths, &Lengths::meanTokens>, .uses = {Use::Vetted, Use::Unbounded},
     .usual = "all are as long as the sequence", .exists = takesLengths},
    {.id = SettingId::LengthSpread, .key = "length_spread", .label = "Spread",
     .help = "The standard deviation of the lengths' logarithm. At 1, one document in six is over 1.6 times the mean.",
     .group = SettingGroup::Workload, .domain = reals(0, 3),
     .access = ofWorkload<&Workload::lengths, &Lengths::spread>, .uses = {Use::Vetted},
     .spellings = {.value = "SIGMA"}, .exists = hasUnevenLengths},
    {.id = SettingId::Packing, .key = "packing", .label = "Packing",
     .help = "Packed documents fill each sample, and attend only within themselves. Padded, a sample is one document, "
             "as long as the longest of its micro-batch.",
     .group = SettingGroup::Workload, .domain = choiceOf<Packing>,
     .access = ofWorkload<&Workload::lengths, &Lengths::packing>, .uses = {Use::Vetted}, .exists = hasUnevenLengths},
    {.id = SettingId::Precision, .key = "precision", .label = "Precision",
     .help = "The number format of weights and activations. The fp8 formats and NVFP4 are for the layers' GEMMs; plain "
             "fp8 has one scale for a tensor.",
     .group = SettingGroup::Workload, .domain = choiceOf<Precision>, .access = ofWorkload<&Workload::precision>,
      .uses = {Use::Served, Use::Vetted},
     .usual = "the model's own, else bf16 or fp16"},
    {.id = SettingId::Optimizer, .key = "optimizer", .label = "Optimizer",
     .help = "It decides what is kept for each parameter: how many moments, how wide, and whether an fp32 copy.",
     .group = SettingGroup::Workload, .domain = choiceOf<Optimizer>, .access = ofWorkload<&Workload::optimizer>,
      .uses = {Use::Vetted},
     .exists = [](const Scenario& scenario) { return scenario.workload.mode != Mode::Inference; }},
    {.id = SettingId::Mode, .key = "mode", .label = "Mode",
     .help = "Train everything, fine-tune with parts frozen or with LoRA, or run the forward pass only.",
     .group = SettingGroup::Workload, .domain = choiceOf<Mode>, .access = ofWorkload<&Workload::mode>,
      .uses = {Use::Served, Use::Vetted},
     .usual = "train, or what the other settings imply"},
    {.id = SettingId::NewTokens, .key = "new_tokens", .label = "New tokens",
     .help = "Tokens generated for each prompt. The first comes from the prefill, and each other from a decode pass.",
     .group = SettingGroup::Workload, .domain = counts(0, maxNewTokens, "No cache"),
     .access = ofWorkload<&Workload::newTokens>, .uses = {Use::Served, Use::Vetted}, .mode = Mode::Inference,
     .exists = [](const Scenario& scenario) { return isDecoder(scenario.model); }},
    {.id = SettingId::LoraRank, .key = "lora_rank", .label = "LoRA rank",
     .help = "Freeze every weight, and train adapters of this rank in the layers that are not frozen otherwise.",
     .group = SettingGroup::Workload, .domain = counts(0, maxLoraRank, "Off"),
     .access = ofWorkload<&Workload::loraRank>, .uses = {Use::Vetted}, .mode = Mode::Finetune},

    {.id = SettingId::LoraTargets, .key = "lora_targets", .label = "LoRA targets",
     .help = "The matrices that get an adapter, joined with commas: q, k, v, o, gate, up and down.",
     .group = SettingGroup::Workload, .domain = setsOf(enumNames<LoraTarget>, "all"),
     .access = ofWorkload<&Workload::loraTargets>, .uses = {Use::Vetted}, .spellings = {.value = "LIST"},
     .mode = Mode::Finetune, .applies = [](const Scenario& scenario) { return scenario.workload.loraRank > 0; }},
    {.id = SettingId::MtpLayers, .key = "mtp_layers", .label = "MTP layers",
     .help = "Multi-token prediction: each depth adds a layer and logits of its own on the last stage.",
     .group = SettingGroup::Workload, .domain = counts(0, maxMtpLayers, "Off"),
     .access = ofWorkload<&Workload::mtpLayers>, .uses = {Use::TrainingOnly, Use::Vetted},
     .exists = [](const Scenario& scenario) {
         return isDecoder(scenario.model) && scenario.workload.mode != Mode::Inference;
     }},
    {.id = SettingId::WeightBits, .key = "weight_bits", .label = "Weights",
     .help = "How the layers' matrices are stored in inference, or while they are frozen: 16, 8, 4, fp8, int8, mxfp4, "
             "nvfp4, awq, gptq or nf4.",
     .group = SettingGroup::Workload, .domain = choiceOf<NumberFormat>,
     .access = ofWorkload<&Workload::weightFormat>, .uses = {Use::Served, Use::Vetted},
     .spellings = {.value = "N|FORMAT"}, .usual = "as the config says",
     .exists = storesWeights},
    {.id = SettingId::ExpertBits, .key = "expert_bits", .label = "Experts' weights",
     .help = "The same for the routed experts alone.",
     .group = SettingGroup::Workload, .domain = choiceOf<NumberFormat>,
     .access = ofWorkload<&Workload::expertFormat>, .uses = {Use::Served, Use::Vetted},
     .spellings = {.brief = "Experts", .value = "N|FORMAT"}, .usual = "as the other weights",
     .exists = [](const Scenario& scenario) { return storesWeights(scenario) && expertsOf(scenario.model); }},
    {.id = SettingId::KvBits, .key = "kv_bits", .label = "KV cache",
     .help = "How cached keys and values are stored, in the same words. A recurrent state stays in fp32.",
     .group = SettingGroup::Workload, .domain = choiceOf<NumberFormat>,
     .access = ofWorkload<&Workload::cacheFormat>, .uses = {Use::Served, Use::Vetted},
     .spellings = {.value = "N|FORMAT"}, .usual = "as the config says", .mode = Mode::Inference,
     .exists = [](const Scenario& scenario) { return isDecoder(scenario.model); }},

    {.id = SettingId::Batching, .key = "batching", .label = "Batching",
     .help = "One batch that begins and ends together, or a server whose requests come and go.",
     .group = SettingGroup::Serving, .domain = choiceOf<Batching>, .access = ofServing<&Serving::batching>,
     .uses = {Use::Served, Use::Vetted}, .usual = "static, or what the other settings imply", .mode = Mode::Inference,
     .exists = [](const Scenario& scenario) { return isDecoder(scenario.model); }},
    {.id = SettingId::Concurrency, .key = "concurrency", .label = "Concurrency",
     .help = "Serve with so many requests in flight, over all replicas; 0 for as many as can run. The sequence is the "
             "prompt, and the new tokens are the answer.",
     .group = SettingGroup::Serving, .domain = counts(0, maxConcurrency, "No limit"),
     .access = ofServing<&Serving::concurrency>, .uses = {Use::Served, Use::Vetted}, .mode = Mode::Inference,
     .exists = serves},
    {.id = SettingId::CachedPrefix, .key = "cached_prefix", .label = "Cached prefix",
     .help = "The share of each prompt that all requests have in common. It is cached once, and never prefilled again.",
     .group = SettingGroup::Serving, .domain = reals(0, 1, {"%", 0.01}), .access = ofServing<&Serving::cachedPrefix>,
     .uses = {Use::Served, Use::Vetted}, .spellings = {.value = "SHARE"}, .mode = Mode::Inference, .exists = serves},
    {.id = SettingId::DraftTokens, .key = "draft_tokens", .label = "Draft tokens",
     .help = "Speculative decoding: one more layer, as in MTP or EAGLE, proposes so many tokens, and a step checks "
             "them all.",
     .group = SettingGroup::Serving, .domain = counts(0, maxDraftTokens, "Off"),
     .access = ofServing<&Serving::draftTokens>, .uses = {Use::Served, Use::Vetted}, .mode = Mode::Inference,
     .exists = serves},
    {.id = SettingId::Acceptance, .key = "acceptance", .label = "Acceptance",
     .help = "The chance that a draft token is kept, if those before it were.",
     .group = SettingGroup::Serving, .domain = reals(0, 1, {"%", 0.01}), .access = ofServing<&Serving::acceptance>,
     .uses = {Use::Served, Use::Vetted}, .spellings = {.value = "SHARE"}, .mode = Mode::Inference,
     .applies = [](const Scenario& scenario) { return scenario.workload.serving.draftTokens > 0; }, .exists = serves},
    {.id = SettingId::StepTokens, .key = "step_tokens", .label = "Token budget",
     .help = "The most tokens in one step of a replica. A longer prompt is prefilled in chunks.",
     .group = SettingGroup::Serving, .domain = counts(0, maxStepTokens, "As the stack"),
     .access = ofStrategy<&Strategy::stepTokens>, .uses = {Use::Served, Use::Vetted}, .usual = "the stack's",
     .mode = Mode::Inference, .exists = serves},
    {.id = SettingId::PrefillGpus, .key = "prefill_gpus", .label = "Prefill pool",
     .help = "So many of the GPUs only prefill, and send each prompt's cache to the others, which dp, tp, pp and ep "
             "then describe. Of two kinds of node, the second prefills.",
     .group = SettingGroup::Serving, .domain = counts(0, maxDevices, "None"),
     .access = ofStrategy<&Strategy::prefill, &PrefillPool::gpus>, .uses = {Use::Served, Use::Vetted},
     .usual = "none", .mode = Mode::Inference, .exists = serves,
     .phrase = [](const Strategy& strategy) {
         return phraseIf(strategy.prefill.gpus > 0, "prefill pool " + describeDegrees(prefillStrategyOf(strategy)));
     }},
    prefillDegree<&PrefillPool::tp>(SettingId::PrefillTp, "prefill_tp", "Prefill tp",
        "The tp of the prefill pool's replicas; 0 for that of the others.", counts(0, maxDevices, "The same")),
    prefillDegree<&PrefillPool::pp>(SettingId::PrefillPp, "prefill_pp", "Prefill pp",
        "The pp of the prefill pool's replicas.", counts(1, maxDevices)),
    prefillDegree<&PrefillPool::ep>(SettingId::PrefillEp, "prefill_ep", "Prefill ep", "The prefill pool's ep.",
        counts(1, maxExperts), [](const Scenario& scenario) { return serves(scenario) && hasExperts(scenario); }),

    frozenPart<&Freezing::embedding>(SettingId::FreezeEmbedding, "freeze_embedding", "Freeze embedding", "Embedding",
        "Freeze the embedding or the tables, and a head that is tied to them.", [](const Scenario& scenario) {
            return !scenario.model.profiles.empty() || hasClass(scenario.model, LayerClass::Embedding);
        }),
    frozenPart<&Freezing::bottomMlp>(SettingId::FreezeBottomMlp, "freeze_bottom_mlp", "Freeze bottom MLP", "Bottom MLP",
        "Freeze the dense layers that run beside the tables.",
        [](const Scenario& scenario) { return joinLayerOf(scenario.model) > 0; }),
    frozenPart<&Freezing::transformer>(SettingId::FreezeTransformer, "freeze_transformer", "Freeze transformer",
        "Transformer", "Freeze every transformer layer.", hasLayers<LayerClass::Transformer>),
    frozenPart<&Freezing::topMlp>(SettingId::FreezeTopMlp, "freeze_top_mlp", "Freeze top MLP", "Top MLP",
        "Freeze the dense layers after the tables, or all of a plain MLP.", hasLayers<LayerClass::Mlp>),
    frozenPart<&Freezing::head>(SettingId::FreezeHead, "freeze_head", "Freeze head", "Head",
        "Freeze what follows the last layer.", [](const Scenario& scenario) {
            const Model& model = scenario.model;
            return !model.profiles.empty() || (!model.output.empty() && classOf(model.output[0]) != LayerClass::Mlp);
        }),
    {.id = SettingId::FreezeFirst, .key = "freeze_first", .label = "Freeze first layers",
     .help = "Freeze this many layers at the start of the model.",
     .group = SettingGroup::Frozen, .domain = counts(0, maxLayers, "None"),
     .access = ofWorkload<&Workload::frozen, &Freezing::firstLayers>, .uses = {Use::Vetted},
      .spellings = {.brief = "First layers"},
     .mode = Mode::Finetune},
    {.id = SettingId::FreezeFrom, .key = "freeze_from", .label = "Freeze from layer",
     .help = "Freeze this layer, counted from 0, and all after it.",
     .group = SettingGroup::Frozen, .domain = counts(0, maxLayers, "None"),
     .access = ofWorkload<&Workload::frozen, &Freezing::fromLayer>, .uses = {Use::Vetted},
      .spellings = {.brief = "From layer"},
     .usual = "none", .mode = Mode::Finetune},

    degree<&Strategy::dp>(SettingId::Dp, "dp",
        "Data parallelism: copies of the model, each on its share of the batch. Left open, it takes the other GPUs."),
    degree<&Strategy::tp>(SettingId::Tp, "tp", "Tensor parallelism: every matrix is split over this many GPUs."),
    degree<&Strategy::pp>(SettingId::Pp, "pp", "Pipeline parallelism: the layers are cut into this many stages."),
    degree<&Strategy::cp>(SettingId::Cp, "cp", "Context parallelism: every sequence is split over this many GPUs."),
    {.id = SettingId::Ep, .key = "ep", .label = "ep",
     .help = "Expert parallelism: the experts are spread over this many of a stage's GPUs.",
     .group = SettingGroup::Parallelism, .domain = counts(1, maxExperts), .access = ofStrategy<&Strategy::ep>,
     .uses = {Use::Served, Use::Searched, Use::Advised, Use::Vetted},
     .applies = [](const Scenario& scenario) {
         return (expertsOf(scenario.model) && followsDegrees(scenario)) || scenario.strategy.ep > 1;
     },
     .phrase = saidElsewhere},
    {.id = SettingId::MicroBatch, .key = "micro_batch", .label = "Micro-batch",
     .help = "Samples that go through the model together.",
     .group = SettingGroup::Parallelism, .domain = counts(1, maxGlobalBatch),
     .access = ofStrategy<&Strategy::microBatch>, .uses = {Use::Searched, Use::Advised, Use::Vetted},
     .spellings = {.column = "Micro"}, .usual = "1, or more in inference and for short samples",
     .phrase = saidElsewhere},
    {.id = SettingId::MicroBatches, .key = "microbatches", .label = "Per step",
     .help = "Micro-batches a step for each replica.",
     .group = SettingGroup::Parallelism, .domain = counts(1, maxGlobalBatch), .uses = {Use::Searched, Use::Derived},
     .spellings = {.filter = "micro-batches"}, .usual = "pp"},
    {.id = SettingId::SequenceParallel, .key = "sequence_parallel", .label = "Seq. parallel",
     .help = "Sequence parallelism: norms and residuals, and what they store, are split over the tp GPUs too.",
     .group = SettingGroup::Parallelism, .domain = onOrOff, .access = ofStrategy<&Strategy::sequenceParallel>,
     .uses = {Use::Searched, Use::Advised, Use::Vetted}, .spellings = {.filter = "sp", .column = "Seq. par."},
     .applies = [](const Scenario& scenario) { return scenario.strategy.tp > 1; },
     .phrase = [](const Strategy& strategy) {
         return phraseIf(strategy.tp > 1 && strategy.sequenceParallel, "sequence parallel");
     }},

    {.id = SettingId::AxisOrder, .key = "axis_order", .label = "Axis order",
     .help = "In which order the ranks count through the degrees. The first get the fastest links.",
     .group = SettingGroup::Pipeline, .domain = choiceOf<AxisOrder>, .access = ofStrategy<&Strategy::axisOrder>,
     .uses = {Use::Searched, Use::SearchedOnRequest, Use::OfSomeTrainers, Use::Vetted}, .spellings = {.value = "ORDER"},
     .applies = [](const Scenario& scenario) { return scenario.strategy.pp * scenario.strategy.cp > 1; },
     .phrase = [](const Strategy& strategy) {
         return phraseIf(!hasUsualAxisOrder(strategy), fmt::format("order {}", keyOf(strategy.axisOrder)));
     }},
    {.id = SettingId::ContextMethod, .key = "cp_method", .label = "cp method",
     .help = "Keys and values go round a ring beside the attention or are all gathered before it, or an all-to-all "
             "trades tokens for heads.",
     .group = SettingGroup::Experts, .domain = choiceOf<ContextMethod>, .access = ofStrategy<&Strategy::contextMethod>,
     .uses = {Use::Searched, Use::Advised, Use::Vetted},
     .applies = [](const Scenario& scenario) { return scenario.strategy.cp > 1; },
     .phrase = [](const Strategy& strategy) {
         return phraseIf(strategy.cp > 1, fmt::format("{} cp", keyOf(strategy.contextMethod)));
     }},
    {.id = SettingId::ExpertSplit, .key = "expert_split", .label = "Experts",
     .help = "Whether tp also cuts each expert. Automatic cuts wide ones, if there are GPUs enough.",
     .group = SettingGroup::Experts, .domain = choiceOf<ExpertSplit>, .access = ofStrategy<&Strategy::expertSplit>,
     .uses = {Use::Advised, Use::Vetted},
     .applies = [](const Scenario& scenario) {
         return expertsOf(scenario.model) && followsDegrees(scenario) && scenario.strategy.tp > 1;
     },
     .phrase = [](const Strategy& strategy) {
         return phraseIf(strategy.tp > 1 && strategy.expertSplit != ExpertSplit::Auto,
                         fmt::format("{} experts", keyOf(strategy.expertSplit)));
     }},
    {.id = SettingId::ExpertTp, .key = "expert_tp", .label = "Experts' tp",
     .help = "So many GPUs share each expert, whatever tp is. It overrides the choice between split and whole.",
     .group = SettingGroup::Experts, .domain = counts(0, maxDevices, "As above"),
     .access = ofStrategy<&Strategy::expertTp>, .uses = {Use::Searched, Use::SearchedOnRequest, Use::OfSomeTrainers, Use::Vetted},
     .spellings = {.filter = "etp", .column = "etp"}, .usual = "as --expert-split says", .exists = hasExperts},
    {.id = SettingId::ExpertImbalance, .key = "expert_imbalance", .label = "Imbalance",
     .help = "The tokens that the busiest GPU's experts get, over the mean.",
     .group = SettingGroup::Experts, .domain = reals(1, 64, {"×", 1}),
      .access = ofStrategy<&Strategy::expertImbalance>, .uses = {Use::Served, Use::Vetted},
     .spellings = {.value = "FACTOR"},
     .applies = [](const Scenario& scenario) { return scenario.strategy.ep > 1; },
     .phrase = [](const Strategy& strategy) {
         return phraseIf(strategy.ep > 1 && strategy.expertImbalance > 1,
                         fmt::format("imbalance {}", strategy.expertImbalance));
     }},

    {.id = SettingId::Dispatcher, .key = "dispatcher", .label = "Dispatcher",
     .help = "An all-to-all sends a token once for each expert; DeepEP and HybridEP send it once to each node. "
             "Automatic takes those across nodes, if the stack has them.",
     .group = SettingGroup::Experts, .domain = choiceOf<Dispatcher>, .access = ofExecution<&LayerExecution::dispatcher>,
     .uses = {Use::Served, Use::Advised, Use::OfSomeTrainers, Use::Vetted}, .applies = spreadsExperts,
     .exists = hasExperts},
    {.id = SettingId::DispatcherSms, .key = "dispatcher_sms", .label = "Dispatcher's SMs",
     .help = "The multiprocessors that DeepEP or HybridEP takes. More copy faster, and leave less for kernels beside "
             "them.",
     .group = SettingGroup::Experts, .domain = counts(0, 1024, "Its usual"),
     .access = ofExecution<&LayerExecution::dispatcherSms>, .uses = {Use::OfSomeTrainers, Use::Vetted}, .spellings = {.brief = "Its SMs"},
     .usual = "20 for DeepEP, 16 for HybridEP", .applies = spreadsExperts, .exists = hasExperts},
    {.id = SettingId::Fp8Dispatch, .key = "fp8_dispatch", .label = "fp8 dispatch",
     .help = "Tokens go to their experts in fp8. The results come back in bf16.",
     .group = SettingGroup::Experts, .domain = onOrOff, .access = ofExecution<&LayerExecution::fp8Dispatch>,
     .uses = {Use::OfSomeTrainers, Use::Vetted}, .applies = spreadsExperts,
     .exists = hasExperts},
    {.id = SettingId::OverlapExperts, .key = "overlap_experts", .label = "Overlap experts",
     .help = "Under 1F1B and interleaving, run each forward pass with another micro-batch's backward pass, so that "
             "one computes while the other's tokens travel.",
     .group = SettingGroup::Experts, .domain = onOrOff, .access = ofStrategy<&Strategy::overlapsExperts>,
     .uses = {Use::Searched, Use::Advised, Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted}, .spellings = {.brief = "Overlap"},
     .applies = spreadsExperts, .exists = hasExperts,
     .phrase = [](const Strategy& strategy) { return phraseIf(pairsForExperts(strategy), "experts overlapped"); }},
    {.id = SettingId::Schedule, .key = "schedule", .label = "Schedule",
     .help = "The order of passes on each stage. Those after 1F1B trade memory or traffic for a smaller bubble.",
     .group = SettingGroup::Pipeline, .domain = choiceOf<Schedule>, .access = ofStrategy<&Strategy::schedule>,
     .uses = {Use::Searched, Use::Advised, Use::Vetted},
     .applies = [](const Scenario& scenario) {
         return scenario.workload.mode != Mode::Inference ||
                scenario.strategy.schedule != Schedule::OneForwardOneBackward;
     },
     .phrase = [](const Strategy& strategy) {
         const Schedule schedule = scheduleOf(strategy);
         if (!strategy.passOrder.empty())
             return std::string("own order of passes");
         const std::string chunks = phraseIf(traitsOf(schedule).isLooped, fmt::format(" × {}", strategy.chunks));
         return phraseIf(strategy.pp > 1 || schedule == Schedule::GPipe, std::string(labelOf(schedule)) + chunks);
     }},
    {.id = SettingId::Chunks, .key = "chunks", .label = "Chunks",
     .help = "How many separate pieces of the model each stage has in the interleaved and looped schedules.",
     .group = SettingGroup::Pipeline, .domain = counts(1, maxLayers), .access = ofStrategy<&Strategy::chunks>,
     .uses = {Use::Searched, Use::Advised, Use::Vetted},
     .applies = [](const Scenario& scenario) { return traitsOf(scenario.strategy.schedule).isLooped; },
     .phrase = saidElsewhere},
    {.id = SettingId::OwnOrder, .key = "pass_order", .label = "Own order",
     .help = "The passes of each stage as PyTorch writes them, with | between the stages, such as 0F0,0B0|1F0,1B0. "
             "--schedule FILE.csv reads them from a file.",
     .group = SettingGroup::Pipeline, .domain = {},
     .access = TextAccess{[](const Scenario& scenario) { return joined(rowsOf(scenario.strategy.passOrder), "|"); }},
     .spellings = {.value = "ROWS"}, .usual = "the schedule's",
     .exists = [](const Scenario& scenario) { return !scenario.strategy.passOrder.empty(); }},
    {.id = SettingId::BalanceStages, .key = "balance_stages", .label = "Balance",
     .help = "Split the layers by their time, counting the embedding and the head, in place of evenly.",
     .group = SettingGroup::Pipeline, .domain = onOrOff, .access = ofStrategy<&Strategy::balanceStages>,
     .uses = {Use::Advised, Use::NoFlag, Use::Vetted},
     .applies = [](const Scenario& scenario) {
         return scenario.strategy.pp > 1 && scenario.strategy.layersPerStage.empty();
     },
     .phrase = [](const Strategy& strategy) {
         return phraseIf(strategy.pp > 1 && strategy.balanceStages && strategy.layersPerStage.empty(),
                         "balanced stages");
     }},
    {.id = SettingId::LayersPerStage, .key = "layers_per_stage", .label = "Stage layers",
     .help = "How many layers each stage has, such as 7,9,9,7, or each chunk. Balanced counts the embedding and the head.",
     .group = SettingGroup::Pipeline, .domain = {},
     .access = TextAccess{[](const Scenario& scenario) { return formatCounts(scenario.strategy.layersPerStage); },
                          typeSplit},
     .spellings = {.value = "A,B,...|balanced|even"}, .usual = "even"},
    {.id = SettingId::Stages, .key = "stages", .label = "Stages",
     .help = "dp x tp for each stage, such as 4x2 8x1. Mixed replicas share the micro-batch by their speed, or as in "
             "8x1:4@6+4@2: four at 6 samples and four at 2.",
     .group = SettingGroup::Pipeline, .domain = {},
     .access = TextAccess{[](const Scenario& scenario) { return formatStages(scenario.strategy.stages); },
                          [](Scenario& scenario, std::string_view text, std::string_view place) {
                              setStages(scenario.strategy, parseStages(text, {}, place));
                          }},
     .spellings = {.value = "DPxTP,..."}, .usual = "all alike"},
    {.id = SettingId::DeviceOrder, .key = "device_order", .label = "Device order",
     .help = "The order in which the listed stages fill the cluster's groups, such as V100,A100.",
     .group = SettingGroup::Pipeline, .domain = {},
     .access = TextAccess{
         [](const Scenario& scenario) { return formatGroupOrder(scenario.cluster, scenario.strategy.groupOrder); },
         [](Scenario& scenario, std::string_view text, std::string_view place) {
             scenario.strategy.groupOrder = parseGroupOrder(scenario.cluster, text, place);
         }},
     .spellings = {.value = "LIST"}, .usual = "as the cluster",
     .applies = [](const Scenario& scenario) { return scenario.strategy.hasPerStageDegrees(); },
     .exists = [](const Scenario& scenario) {
         return isMixed(scenario.cluster) || !scenario.strategy.groupOrder.empty();
     }},
    {.id = SettingId::StagePlans, .key = "stage_plans", .label = "Stages",
     .help = "Whether the stages are alike, or each has degrees of its own.",
     .group = SettingGroup::Pipeline, .domain = choiceOf<StagePlans>,
     .uses = {Use::Searched, Use::Derived, Use::NoFlag}},

    {.id = SettingId::Zero, .key = "zero", .label = "ZeRO",
     .help = "What the data-parallel copies share out between them in place of each holding it all.",
     .group = SettingGroup::Memory, .domain = choiceOf<Zero>, .access = ofStrategy<&Strategy::zero>,
     .uses = {Use::Searched, Use::Advised, Use::Vetted},
     .applies = [](const Scenario& scenario) { return followsDegrees(scenario) || scenario.strategy.zero != Zero::Off; },
     .phrase = [](const Strategy& strategy) {
         const std::string groups = phraseIf(strategy.shardGroup > 0, fmt::format(" in groups of {}", strategy.shardGroup));
         return phraseIf(strategy.zero != Zero::Off, fmt::format("ZeRO {}{}", keyOf(strategy.zero), groups));
     }},
    {.id = SettingId::ShardGroup, .key = "shard_group", .label = "Shard group",
     .help = "Hybrid sharding: ZeRO shards within groups of this many copies, and the groups replicate.",
     .group = SettingGroup::Memory, .domain = counts(0, maxDevices, "All"), .access = ofStrategy<&Strategy::shardGroup>,
     .uses = {Use::Searched, Use::SearchedOnRequest, Use::Advised, Use::Vetted},
     .applies = [](const Scenario& scenario) { return scenario.strategy.zero != Zero::Off; }, .phrase = saidElsewhere},
    {.id = SettingId::Recompute, .key = "recompute", .label = "Recompute",
     .help = "Redo part or all of each layer in the backward pass in place of storing its activations.",
     .group = SettingGroup::Memory, .domain = choiceOf<Recompute>, .access = ofStrategy<&Strategy::recompute>,
     .uses = {Use::Searched, Use::Advised, Use::TrainingOnly, Use::Vetted},
     .phrase = [](const Strategy& strategy) {
         if (strategy.recomputeLayers == 0)
             return phraseIf(strategy.recompute != Recompute::None, fmt::format("recompute {}", keyOf(strategy.recompute)));
         return fmt::format("recompute {}{}", formatCount(strategy.recomputeLayers, "layer"),
                            strategy.recompute == Recompute::Selective ? " and selective" : "");
     }},
    {.id = SettingId::RecomputeModules, .key = "recompute_modules", .label = "Recomputed modules",
     .help = "What selective recompute redoes, joined with commas: core_attn, layernorm, mla_up_proj, mlp, moe_act, "
             "moe and shared_experts.",
     .group = SettingGroup::Memory, .domain = setsOf(enumNames<RecomputeModule>, "auto"),
     .access = ofExecution<&LayerExecution::recomputeModules>, .uses = {Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted},
     .spellings = {.brief = "Modules", .value = "LIST"}, .usual = "as the stack",
     .applies = [](const Scenario& scenario) { return scenario.strategy.recompute == Recompute::Selective; },
     .exists = hasBlocks,
     .phrase = [](const Strategy& strategy) {
         const EnumSet<RecomputeModule> modules = strategy.execution.recomputeModules;
         return phraseIf(strategy.recompute == Recompute::Selective && !modules.empty(),
                         "of " + setsOf(enumNames<RecomputeModule>, {}).spell(static_cast<double>(modules)));
     },
     .implies = [](Strategy& strategy) { strategy.recompute = Recompute::Selective; }},
    {.id = SettingId::RecomputeLayers, .key = "recompute_layers", .label = "Recomputed layers",
     .help = "Recompute in full only this many layers of each stage, or of each chunk.",
     .group = SettingGroup::Memory, .domain = counts(0, maxLayers, "No limit"),
     .access = ofStrategy<&Strategy::recomputeLayers>,
      .uses = {Use::Searched, Use::SearchedOnRequest, Use::TrainingOnly, Use::Vetted},
     .spellings = {.brief = "Full in layers", .column = "Recomputed layers"}, .phrase = saidElsewhere},
    {.id = SettingId::ActivationBits, .key = "quantize_activations", .label = "Quantize bits",
     .help = "Store activations for the backward pass at this many bits.",
     .group = SettingGroup::Memory, .domain = counts(0, 16, "Off"), .access = ofStrategy<&Strategy::activationBits>,
     .uses = {Use::Searched, Use::Advised, Use::TrainingOnly, Use::Lossy, Use::Vetted},
     .spellings = {.filter = "bits", .column = "Bits", .value = "BITS"},
     .phrase = [](const Strategy& strategy) {
         return phraseIf(strategy.activationBits > 0, fmt::format("{}-bit activations", strategy.activationBits));
     }},

    {.id = SettingId::Loss, .key = "loss", .label = "Loss",
     .help = "A plain loss holds fp32 copies of all logits and a fused one 16-bit copies. A chunked one runs the head "
             "on a few tokens at a time.",
     .group = SettingGroup::Memory, .domain = choiceOf<Loss>, .access = ofExecution<&LayerExecution::loss>,
     .uses = {Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted}, .usual = "as the stack",
     .exists = [](const Scenario& scenario) { return anyBlock(scenario.model, &BlockTraits::makesLogits); }},
    {.id = SettingId::StepInBackward, .key = "step_in_backward", .label = "Step in backward",
     .help = "Update each layer as soon as it has its gradient, and free that. It needs one micro-batch a step.",
     .group = SettingGroup::Memory, .domain = onOrOff, .access = ofStrategy<&Strategy::stepsInBackward>,
     .uses = {Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted, Use::Unbounded}},
    {.id = SettingId::Offload, .key = "offload", .label = "Offload",
     .help = "What is kept in the host's memory: any of activations, optimizer and weights, joined with commas.",
     .group = SettingGroup::Offload, .domain = choicesAmong(offloadNames, true),
     .access = Access<Strategy>{[](const Strategy& strategy) { return 1.0 * indexOf(strategy.offload); },
                                [](Strategy& strategy, double index) {
                                    strategy.offload = offloadAt(static_cast<int>(index));
                                }},
     .uses = {Use::Searched, Use::Derived}, .spellings = {.value = "LIST"}},
    {.id = SettingId::OffloadActivations, .key = "offload_activations", .label = "Offload activations",
     .help = "Keep stored activations in the host's memory.",
     .group = SettingGroup::Offload, .domain = onOrOff, .access = ofStrategy<&Strategy::offload, &Offload::activations>,
     .uses = {Use::Advised, Use::NoFlag, Use::TrainingOnly, Use::Vetted}, .spellings = {.brief = "Activations"},
     .phrase = [](const Strategy& strategy) { return phraseIf(strategy.offload.activations, "activations offloaded"); }},
    {.id = SettingId::OffloadModules, .key = "offload_modules", .label = "Offloaded modules",
     .help = "Offload only the inputs of these, joined with commas: attn_norm, qkv_linear, core_attn, attn_proj, "
             "mlp_norm, expert_fc1 and moe_act.",
     .group = SettingGroup::Offload, .domain = setsOf(enumNames<OffloadModule>, "all"),
     .access = ofExecution<&LayerExecution::offloadModules>, .uses = {Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted},
     .spellings = {.brief = "Of modules", .value = "LIST"}, .applies = offloadsActivations, .exists = hasBlocks,
     .implies = [](Strategy& strategy) { strategy.offload.activations = true; }},
    {.id = SettingId::OffloadLayers, .key = "offload_layers", .label = "Offloaded layers",
     .help = "Offload the activations of only the first so many layers of each stage, or of each chunk.",
     .group = SettingGroup::Offload, .domain = counts(0, maxLayers, "All"),
     .access = ofStrategy<&Strategy::offloadLayers>, .uses = {Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted, Use::Unbounded},
     .spellings = {.brief = "Of layers"}, .usual = "all", .applies = offloadsActivations,
     .implies = [](Strategy& strategy) { strategy.offload.activations = true; }},
    {.id = SettingId::OffloadOptimizer, .key = "offload_optimizer", .label = "Offload optimizer",
     .help = "Keep the optimizer's state in the host's memory, and update it there.",
     .group = SettingGroup::Offload, .domain = onOrOff, .access = ofStrategy<&Strategy::offload, &Offload::optimizer>,
     .uses = {Use::Advised, Use::NoFlag, Use::TrainingOnly, Use::Vetted}, .spellings = {.brief = "Optimizer"},
     .phrase = [](const Strategy& strategy) { return phraseIf(strategy.offload.optimizer, "optimizer offloaded"); }},
    {.id = SettingId::OffloadFraction, .key = "optimizer_offload_fraction", .label = "Offloaded fraction",
     .help = "The share of an offloaded optimizer that is on the host. The GPU updates the rest.",
     .group = SettingGroup::Offload, .domain = reals(0.01, 1, {"%", 0.01}),
     .access = ofStrategy<&Strategy::optimizerOffloadShare>, .uses = {Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted},
     .spellings = {.brief = "Of it", .value = "SHARE"},
     .applies = [](const Scenario& scenario) { return scenario.strategy.offload.optimizer; },
     .implies = [](Strategy& strategy) { strategy.offload.optimizer = true; }},
    {.id = SettingId::OffloadWeights, .key = "offload_weights", .label = "Offload weights",
     .help = "Keep the weights in the host's memory, and fetch each layer's when it is due.",
     .group = SettingGroup::Offload, .domain = onOrOff, .access = ofStrategy<&Strategy::offload, &Offload::weights>,
     .uses = {Use::Advised, Use::NoFlag, Use::Vetted}, .spellings = {.brief = "Weights"},
     .phrase = [](const Strategy& strategy) { return phraseIf(strategy.offload.weights, "weights offloaded"); }},

    {.id = SettingId::CudaGraphs, .key = "cuda_graphs", .label = "CUDA graphs",
     .help = "What is replayed without the host issuing each kernel: the layers but for their routed experts, or the "
             "whole step.",
     .group = SettingGroup::Kernels, .domain = choiceOf<CudaGraphs>, .access = ofExecution<&LayerExecution::cudaGraphs>,
     .uses = {Use::OfSomeTrainers, Use::Vetted}, .exists = hasBlocks,
     .phrase = [](const Strategy& strategy) {
         const CudaGraphs graphs = strategy.execution.cudaGraphs;
         return phraseIf(graphs != CudaGraphs::None, fmt::format("{} CUDA graphs", keyOf(graphs)));
     }},
    {.id = SettingId::Fp8ParamGather, .key = "fp8_param_gather", .label = "fp8 weight gather",
     .help = "Keep and gather the layers' matrices only as they are cast for the GEMMs, without a 16-bit copy.",
     .group = SettingGroup::Kernels, .domain = onOrOff, .access = ofExecution<&LayerExecution::fp8ParamGather>,
     .uses = {Use::TrainingOnly, Use::OfSomeTrainers, Use::Vetted},
     .applies = [](const Scenario& scenario) {
         return traitsOf(scenario.workload.precision).casts() || scenario.strategy.execution.fp8ParamGather;
     },
     .exists = hasBlocks},

    classMethods<LayerClass::Embedding>(SettingId::Embedding, "embedding_parallel"),
    classMethods<LayerClass::Mlp>(SettingId::Mlp, "mlp_parallel"),
    classMethods<LayerClass::Transformer>(SettingId::Transformer, "transformer_parallel"),
    innerLevel<LayerClass::Embedding>(SettingId::EmbeddingInside, "embedding_inside", "Inner level of the embedding"),
    innerLevel<LayerClass::Mlp>(SettingId::MlpInside, "mlp_inside", "Inner level of the MLP"),
    innerLevel<LayerClass::Transformer>(SettingId::TransformerInside, "transformer_inside",
                                        "Inner level of the transformer"),
});
// clang-format on

static_assert(std::ranges::equal(settingTable, allOf<SettingId>(), {}, &Setting::id),
              "Each SettingId needs a row, in the same order");

} // namespace

std::span<const Setting> allSettings()
{
    return settingTable;
}

} // namespace shardscope
