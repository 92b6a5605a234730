#include "core/plan/validity.h"

#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/plan.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardscope {
namespace {

class Checker {
public:
    Checker(const Scenario& scenario, bool explains)
        : m_scenario(scenario), m_strategy(scenario.strategy), m_report(explains)
    {
    }

    std::vector<Violation> run() &&
    {
        checkDevices();
        checkPerStageDegrees(m_scenario, m_report);
        const bool canBePlaced = m_report.isEmpty();
        if (!serves(m_scenario))
            checkBatch();
        checkServing(m_scenario, m_report);
        checkUnevenWork(m_scenario, m_report);
        checkStages();
        checkClasses(m_scenario, m_report);
        checkMode(m_scenario, m_report);
        checkExecution(m_scenario, m_report);
        forEachBlock(m_scenario.model, [this](const Block& block, int) {
            checkSplit(block, m_strategy.tp);
            for (const StageShape& stage : m_strategy.stages)
                checkSplit(block, stage.tp);
        });
        checkContext();
        checkSequenceSplit(m_strategy.tp);
        for (const StageShape& stage : m_strategy.stages)
            checkSequenceSplit(stage.tp);
        checkShardGroup();
        checkExpertGroup();
        if (m_strategy.passOrder.empty())
            checkSchedule();
        else
            checkOwnOrder(m_scenario, m_report);
        checkPrecision();
        checkProfiles(m_scenario, canBePlaced, m_report);
        checkPassLimit();
        return std::move(m_report).take();
    }

    std::vector<Violation> runOnMemoryOptions() &&
    {
        checkClasses(m_scenario, m_report);
        checkShardGroup();
        checkProfiles(m_scenario, true, m_report);
        return std::move(m_report).take();
    }

private:
    void checkDevices()
    {
        const int devices = deviceCount(m_scenario.cluster);
        if (devicesNeeded(m_strategy) != devices && m_report.breaks(Rule::DeviceCount))
            m_report.explain(fmt::format("{}{} needs {}, but the cluster has {}", describeDegrees(m_strategy),
                                         m_strategy.prefill.gpus > 0 ? " with the prefill pool" : "",
                                         formatCount(devicesNeeded(m_strategy), "GPU"), formatGrouped(devices)),
                             m_strategy.hasPerStageDegrees() ? "Change the stages or the cluster"
                                                             : "Change a degree or the GPU count");
    }

    void checkBatch()
    {
        const int batch = m_scenario.workload.globalBatch;
        const std::int64_t samplesAtOnce = std::int64_t{m_strategy.dp} * m_strategy.microBatch;
        if (batch % samplesAtOnce != 0 && m_report.breaks(Rule::BatchDivides))
            m_report.explain(
                fmt::format("{}micro-batch {} does not divide the global batch of {}",
                            m_strategy.hasPerStageDegrees() ? "the " : fmt::format("dp {} × ", m_strategy.dp),
                            m_strategy.microBatch, batch),
                fmt::format("Use a global batch that is a multiple of {}", samplesAtOnce));
    }

    /// Last, so that a search counts a strategy under this limit of ours only if nothing else is wrong with it.
    void checkPassLimit()
    {
        if (forwardPassCount(m_scenario) > maxForwardPasses && m_report.breaks(Rule::PassLimit))
            m_report.explain(fmt::format("{} micro-batches on {} exceed the limit of {} forward passes a step",
                                         formatGrouped(microBatchCount(m_scenario)),
                                         formatCount(m_strategy.pp, "stage"), formatGrouped(maxForwardPasses)),
                             newTokensOf(m_scenario) > 1 ? "Use a larger micro-batch or fewer new tokens"
                                                         : "Use a larger micro-batch");
    }

    void checkStages()
    {
        const int layers = layerCount(m_scenario.model);
        if (m_strategy.pp > layers && m_report.breaks(Rule::EnoughLayers))
            m_report.explain(
                fmt::format("pp {} is more than the model's {}", m_strategy.pp, formatCount(layers, "layer")),
                fmt::format("Use a pp of {} or less", layers));
        const int chunks = chunksOf(m_strategy);
        const std::int64_t parts = std::int64_t{m_strategy.pp} * chunks;
        // The embedding and the head can each make up a chunk.
        const Model& model = m_scenario.model;
        const int mostParts = layers + (model.input.empty() || model.output.empty() ? 0 : 2);
        if (m_strategy.pp <= layers && parts > mostParts && m_report.breaks(Rule::EnoughLayersForChunks))
            m_report.explain(fmt::format("pp {} × {} chunks is too many for the model's {}", m_strategy.pp, chunks,
                                         formatCount(layers, "layer")),
                             fmt::format("Keep pp × chunks to {} or less", mostParts));
        if (!m_strategy.layersPerStage.empty())
            checkStatedSplit(layers, chunks, mostParts > layers);
    }

    void checkStatedSplit(int layers, int chunks, bool endsMayBeEmpty)
    {
        const std::vector<int>& split = m_strategy.layersPerStage;
        const std::int64_t parts = std::int64_t{m_strategy.pp} * chunks;
        const std::int64_t sum = std::accumulate(split.begin(), split.end(), std::int64_t{0});
        const bool hasLength = std::ssize(split) == m_strategy.pp || std::ssize(split) == parts;
        if (sum == layers && hasLength && parts <= layers + 2) {
            const std::vector<int> byChunk = statedSplit(m_scenario);
            const int spared = chunks > 1 && endsMayBeEmpty ? 1 : 0;
            if (std::all_of(byChunk.begin() + spared, byChunk.end() - spared, [](int count) { return count > 0; }))
                return;
        }
        if (m_report.breaks(Rule::StageLayers))
            m_report.explain(sum == layers && hasLength
                                 ? fmt::format("the split {} leaves a {} without a layer", formatCounts(split),
                                               chunks > 1 ? "chunk" : "stage")
                                 : fmt::format("the split {} puts {} on {}", formatCounts(split),
                                               formatCount(sum, "layer"), formatCount(std::ssize(split), "stage")),
                             fmt::format("Give {} of at least {} that add up to {}{}",
                                         formatCount(m_strategy.pp, "number"), chunks, layers,
                                         chunks > 1 ? fmt::format(", or one for each of the {} chunks", parts) : ""));
    }

    /// `sizeInWords` has a {} for the size.
    void requireDivides(Rule rule, int degree, int size, std::string_view sizeInWords)
    {
        const Stack& stack = m_scenario.stack;
        if (size % degree == 0 || (stack.unevenShards && degree <= size) ||
            (stack.fractionalShards && rule != Rule::EpDividesExperts))
            return;
        if (m_report.breaks(rule)) {
            std::vector<int> choices = divisorsOf(size);
            const bool cut = choices.size() > 8;
            choices.resize(std::min<std::size_t>(choices.size(), 8));
            m_report.explain(fmt::format("{} {} does not divide the {}", labelOf(rule), degree,
                                         fmt::format(fmt::runtime(sizeInWords), size)),
                             fmt::format("Use {} {} of {}{}", rule == Rule::EpDividesExperts ? "an" : "a",
                                         labelOf(rule), fmt::join(choices, ", "), cut ? " or another divisor" : ""));
        }
    }

    /// A recommender's widths are averages over its layers, so they may be cut unevenly.
    bool takesAnyTp(const Block& block, int tp) const
    {
        const Widths widths = widthsOf(m_scenario.model, block);
        return widths.perSample && tp <= widths.inputs;
    }

    void checkSplit(const Block& block, int stageTp)
    {
        const BlockTraits traits = blockTraitsOf(block);
        const LayerClass layers = traits.layerClass;
        const int tp = m_strategy.hasPerStageDegrees() ? stageTp : tensorRanksOf(m_scenario, layers);
        if (traits.heads > 0)
            checkHeads(traits, stageTp);
        if (traits.groups > 0)
            requireDivides(Rule::TpDividesGroups, stageTp, traits.groups,
                           "{} groups of heads that share their weights");
        if (traits.kvHeads > 0 && traits.kvHeads != traits.heads) {
            if (traits.heads % traits.kvHeads != 0 && m_report.breaks(Rule::KvHeadsDivideHeads))
                m_report.explain(
                    fmt::format("{} heads are not a multiple of the {} key-value heads", traits.heads, traits.kvHeads),
                    "Correct one of the two");
            checkKvHeads(traits.kvHeads, stageTp);
        }
        if (traits.mlpWidth > 0)
            requireDivides(Rule::TpDividesWidth, tp, traits.mlpWidth, "MLP width of {}");
        if (const std::optional<Experts> experts = expertsOf(m_scenario.model, block)) {
            requireDivides(Rule::EpDividesExperts, m_strategy.ep, experts->count, "{} experts");
            if (const int slices =
                    std::min(std::max(tp, m_strategy.expertTp), expertSlicesOf(m_scenario, layers, *experts));
                !takesAnyTp(block, slices))
                requireDivides(Rule::TpDividesWidth, slices, experts->inner, "expert width of {}");
            requireDivides(Rule::TpDividesWidth, tp, experts->sharedInner, "shared experts' width of {}");
        } else if (traits.splitsWidth && !takesAnyTp(block, tp)) {
            requireDivides(Rule::TpDividesWidth, tp, widthsOf(m_scenario.model, block).inputs, "layer width of {}");
        }
    }

    void checkHeads(const BlockTraits& traits, int tp)
    {
        const int heads = traits.heads;
        requireDivides(Rule::TpDividesHeads, tp, heads,
                       traits.isRecurrent ? "{} heads of a recurrent layer" : "{} attention heads");
        // A recurrence cannot go round a ring, so it trades tokens for heads under either method.
        const bool tradesHeads =
            m_strategy.cp > 1 && (traits.isRecurrent || m_strategy.contextMethod == ContextMethod::AllToAll);
        if (tradesHeads && heads % (std::int64_t{m_strategy.tp} * m_strategy.cp) != 0 &&
            !m_scenario.stack.unevenShards && m_report.breaks(Rule::CpDividesHeads))
            m_report.explain(
                fmt::format("{} splits the {} heads, which tp {} × cp {} does not divide",
                            traits.isRecurrent ? "a recurrent layer under cp" : "all-to-all context parallelism", heads,
                            m_strategy.tp, m_strategy.cp),
                traits.isRecurrent ? "Lower cp" : "Lower cp, or use the ring method");
    }

    void checkKvHeads(int kvHeads, int tp)
    {
        const Stack& stack = m_scenario.stack;
        // With more ranks than key-value heads, each head is copied to an equal number of ranks.
        if (kvHeads % tp == 0 || stack.unevenShards || stack.fractionalShards ||
            (stack.copiesKvHeads && tp % kvHeads == 0))
            return;
        if (!m_report.breaks(Rule::TpMatchesKvHeads))
            return;
        if (stack.copiesKvHeads)
            m_report.explain(
                fmt::format("tp {} is neither a divisor nor a multiple of the {} key-value heads", tp, kvHeads),
                fmt::format("Use a tp that divides {0} or is a multiple of {0}", kvHeads));
        else
            m_report.explain(
                fmt::format("tp {} does not divide the {} key-value heads, and the {} stack does not copy them", tp,
                            kvHeads, stack.name),
                fmt::format("Use a tp that divides {}", kvHeads));
    }

    void checkContext()
    {
        // Unless the heads are dealt out, each device gets an early and a late piece of the sequence, to even out the
        // causal mask.
        const bool ring = m_strategy.contextMethod != ContextMethod::AllToAll;
        const int pieces = (ring ? 2 : 1) * m_strategy.cp;
        const int sequence = m_scenario.workload.sequence;
        if (m_strategy.cp > 1 && sequence % pieces != 0 && !m_scenario.stack.unevenShards &&
            m_report.breaks(Rule::CpDividesSequence))
            m_report.explain(
                fmt::format("{}cp {} does not divide the sequence of {}", ring ? "2 × " : "", m_strategy.cp, sequence),
                fmt::format("Change cp, or use a sequence that is a multiple of {}", pieces));
    }

    void checkSequenceSplit(int tp)
    {
        const int sequence = m_scenario.workload.sequence;
        const std::int64_t parts = std::int64_t{tp} * m_strategy.cp;
        if (m_strategy.sequenceParallel && tp > 1 && sequence % parts != 0 && !m_scenario.stack.unevenShards &&
            m_report.breaks(Rule::TpDividesSequence))
            m_report.explain(
                fmt::format("the sequence of {} cannot be split over the {} GPUs of tp × cp", sequence, parts),
                fmt::format("Switch it off, or use a sequence that is a multiple of {}", parts));
    }

    void checkShardGroup()
    {
        const std::int64_t replicas = std::int64_t{m_strategy.dp} * m_strategy.cp;
        if (m_strategy.zero != Zero::Off && m_strategy.shardGroup > 0 && !m_strategy.hasPerStageDegrees() &&
            replicas % m_strategy.shardGroup != 0 && m_report.breaks(Rule::ShardGroupDivides))
            m_report.explain(fmt::format("groups of {} do not divide the {} of dp × cp", m_strategy.shardGroup,
                                         formatCount(replicas, "replica")),
                             fmt::format("Use a divisor of {}, or shard over all", replicas));
    }

    void checkExpertGroup()
    {
        if (m_strategy.ep == 1)
            return;
        const std::int64_t replicas = std::int64_t{m_strategy.dp} * m_strategy.cp;
        const bool split = m_strategy.expertTp == 0 && expertTp(m_scenario) > 1 && !serves(m_scenario);
        const std::int64_t places = split ? replicas : devicesPerStage(m_strategy);
        if (!expertsOf(m_scenario.model)) {
            if (m_report.breaks(Rule::EpDividesExperts))
                m_report.explain(fmt::format("ep is {}, but the model has no experts", m_strategy.ep),
                                 "Use an ep of 1");
        } else if (places % m_strategy.ep != 0 && m_report.breaks(Rule::EpDividesStage))
            m_report.explain(fmt::format("ep {} does not divide {}, which is {}", m_strategy.ep,
                                         split ? "dp × cp" : "dp × tp × cp", places),
                             split ? "Raise dp, lower ep, or keep experts whole" : "Raise dp or lower ep");
    }

    void checkSchedule()
    {
        const Schedule schedule = scheduleOf(m_strategy);
        const int stages = m_strategy.pp;
        const int microBatches = microBatchCount(m_scenario);
        const auto counted = [&] { return formatCount(microBatches, "micro-batch", "micro-batches"); };
        const auto batchFor = [&](std::int64_t count) { return count * m_strategy.dp * m_strategy.microBatch; };
        if (schedule == Schedule::Interleaved && (m_scenario.stack.needsWholeRounds || pairsForExperts(m_strategy)) &&
            microBatches % stages != 0 && m_report.breaks(Rule::WholeRounds))
            m_report.explain(
                fmt::format("interleaving goes in rounds of pp {}, which does not divide {}", stages, counted()),
                fmt::format("Use a global batch that is a multiple of {}", batchFor(stages)));
        if (const int rounds = std::max(1, microBatches / stages);
            schedule == Schedule::InterleavedZb && microBatches % rounds != 0 && m_report.breaks(Rule::WholeRounds))
            m_report.explain(fmt::format("{} do not make {} equal rounds for pp {}", counted(), rounds, stages),
                             fmt::format("Use a global batch that is a multiple of {}", batchFor(stages)));
        if (traitsOf(schedule).pairsPasses && microBatches < 2 * stages && m_report.breaks(Rule::EnoughMicroBatches))
            m_report.explain(fmt::format("{} needs twice as many micro-batches as stages, but has {} for pp {}",
                                         labelOf(schedule), microBatches, stages),
                             fmt::format("Use a global batch of at least {}", batchFor(2 * std::int64_t{stages})));
        if (schedule == Schedule::DualPipe && (stages % 2 != 0 || microBatches % 2 != 0) &&
            m_report.breaks(Rule::EvenDualPipe))
            m_report.explain(
                fmt::format("DualPipe feeds half of the batch to each end, but has pp {} and {}", stages, counted()),
                "Make both even, or use DualPipeV");
    }

    void checkPrecision()
    {
        for (const NodeGroup& group : m_scenario.cluster.groups) {
            if (const Precision precision = m_scenario.workload.precision;
                peakFlopsPerS(group.device, precision) <= 0 && m_report.breaks(Rule::DeviceHasPrecision))
                m_report.explain(fmt::format("the {} has no {}", group.device.name, keyOf(precision)),
                                 "Use another precision or another cluster");
            if (!group.device.ratesAreKnown && m_scenario.model.profiles.empty() &&
                m_report.breaks(Rule::DeviceRatesKnown))
                m_report.explain(fmt::format("no device preset says how fast the {} is", group.device.name),
                                 "Add a preset of that name, or use a model with layer profiles for it");
        }
    }

    const Scenario& m_scenario;
    const Strategy& m_strategy;
    RuleReport m_report;
};

/// A prefill pool's degrees are looked at once all else is right.
std::vector<Violation> violationsOf(const Scenario& scenario, bool explains)
{
    std::vector<Violation> broken = Checker(scenario, explains).run();
    if (!broken.empty() || scenario.strategy.prefill.gpus == 0)
        return broken;
    broken = Checker(prefillPoolOf(scenario), explains).run();
    broken.resize(std::min<std::size_t>(broken.size(), 1));
    for (Violation& violation : broken)
        violation.rule = Rule::PrefillPool;
    return broken;
}

std::optional<Rule> firstOf(const std::vector<Violation>& broken)
{
    return broken.empty() ? std::nullopt : std::optional(broken.front().rule);
}

} // namespace

std::vector<Violation> violations(const Scenario& scenario)
{
    return violationsOf(scenario, true);
}

std::optional<Rule> firstBrokenRule(const Scenario& scenario)
{
    return firstOf(violationsOf(scenario, false));
}

std::optional<Rule> firstRuleAgainstMemoryOptions(const Scenario& scenario)
{
    return firstOf(Checker(scenario, false).runOnMemoryOptions());
}

bool isValid(const Scenario& scenario)
{
    return !firstBrokenRule(scenario);
}

std::string describe(const Violation& violation)
{
    return fmt::format("{}. {}.", violation.cause, violation.remedy);
}

void requireValid(const Scenario& scenario, std::string_view origin)
{
    const std::vector<Violation> broken = violations(scenario);
    if (broken.empty())
        return;
    const Violation& last = broken.back();
    if (broken.size() == 1)
        throw InputError(origin, labelOf(last.rule), last.cause, last.remedy);
    std::string list = fmt::format("the strategy breaks {} rules:", broken.size());
    for (const Violation& violation : broken)
        list +=
            fmt::format("\n  {}: {}", labelOf(violation.rule), &violation == &last ? last.cause : describe(violation));
    throw InputError(origin, {}, list, last.remedy);
}

Warnings cautions(const Scenario& scenario)
{
    Warnings warnings;
    if (scenario.workload.sequence > scenario.model.maxSequence && scenario.model.profiles.empty()) {
        warnings.push_back(fmt::format("the sequence of {} is longer than the model's maximum of {}",
                                       scenario.workload.sequence, scenario.model.maxSequence));
    }
    if (scenario.workload.precision == Precision::Bf16 && defaultPrecision(scenario.cluster) != Precision::Bf16)
        warnings.emplace_back("the device has no bf16; it is priced as fp16");
    const Workload& workload = scenario.workload;
    const Strategy& strategy = scenario.strategy;
    if (strategy.activationBits >= 8 * bytesPerElement(workload.precision))
        warnings.push_back(fmt::format("activations have only {} bits to begin with, so nothing is quantized",
                                       strategy.activationBits));
    addModeCautions(scenario, warnings);
    addExecutionCautions(scenario, warnings);
    if (strategy.zero != Zero::Off && hasOwnStrategy(scenario, mainClassOf(scenario.model)))
        warnings.push_back(fmt::format("ZeRO does nothing, since the {} layers have a strategy of their own",
                                       keyOf(mainClassOf(scenario.model))));
    const std::optional<Experts> experts = expertsOf(scenario.model);
    if (const double most = experts ? mostImbalance(*experts, strategy.ep) : 1; strategy.expertImbalance > most)
        warnings.push_back(
            fmt::format("with these experts and ep {} the imbalance is {} at most", strategy.ep, formatNumber(most)));
    addProfileCautions(scenario, warnings);
    addStageCautions(scenario, warnings);
    return warnings;
}

std::vector<int> divisorsOf(int number)
{
    std::vector<int> divisors;
    for (int divisor = 1; divisor <= number / divisor; ++divisor) {
        if (number % divisor != 0)
            continue;
        divisors.push_back(divisor);
        if (divisor != number / divisor)
            divisors.push_back(number / divisor);
    }
    std::ranges::sort(divisors);
    return divisors;
}

} // namespace shardscope
