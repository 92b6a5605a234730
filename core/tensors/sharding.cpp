#include "core/tensors/sharding.h"

#include "core/base/text.h"
#include "core/plan/domains.h"
#include "core/plan/placement.h"
#include "core/tensors/layer_steps.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

namespace shardscope {
namespace {

struct LayerSite {
    ChunkId chunk;
    int number = noLayer;
};

/// A layer with experts or attention shows more than one without, and the last of a chunk also shows the pipeline.
LayerSite siteToShow(const Result& result, std::span<const Stage> stages, std::optional<int> wanted)
{
    LayerSite best;
    int bestWorth = -1;
    for (const ChunkId id :
         routeOf(result.plan.schedule, static_cast<int>(stages.size()), chunksOf(result.scenario.strategy))) {
        const ChunkPlan& chunk = stages[id.stage].placement.chunks[id.chunk];
        for (const StageLayer& layer : stages[id.stage].chunks[id.chunk]->layers) {
            const LayerProgram& program = layer.program();
            const int worth = (hasItem(program.matrices, true, &WeightMatrix::isRouted) ? 4 : 0) +
                              (hasItem(program.forward, TimeCategory::Attention, &Operation::kind) ? 2 : 0) +
                              (chunk.next.exists() && layer.number == chunk.firstLayer + chunk.layers - 1 ? 1 : 0);
            if (layer.number != noLayer && !program.matrices.empty() && worth > bestWorth &&
                layer.number == wanted.value_or(layer.number)) {
                best = {id, layer.number};
                bestWorth = worth;
            }
        }
    }
    if (best.number == noLayer)
        throw InputError(result.scenario.model.name, {}, "its layers do not say which matrices they have",
                         "Use a model that is not made of profiles");
    return best;
}

/// Neighbours along each of the degrees, or four along the only one.
std::vector<ShownGpu> gpusToShow(const Strategy& strategy, int stage, const LayerCuts& cuts)
{
    const Cuts degrees = TensorSide::ofOwn(1, {cuts.tp, cuts.cp, cuts.ep, cuts.dp}).cuts;
    std::set<int> indices{0};
    for (const Cut& degree : degrees)
        indices.insert(degree.stride);
    const std::vector<int> strides(++indices.begin(), indices.end());
    if (strides.size() == 1)
        indices.insert({2 * strides[0], 3 * strides[0]});
    else if (strides.size() == 2)
        indices.insert(strides[0] + strides[1]);
    const StageSite site = siteOf(strategy, stage);
    std::erase_if(indices, [&](int index) { return index >= site.devices(); });
    return mapped(indices, [&](int index) {
        const auto placeIn = [index](const Cut& degree) {
            return fmt::format("{} {}", degree.by, degree.partOf(index));
        };
        return ShownGpu{strategy.hasPerStageDegrees() ? site.firstRank + index : rankOf(strategy, stage, index), stage,
                        index, listed(mapped(degrees, placeIn))};
    });
}

/// Follows one layer through a simulated step.
class LayerFollower {
public:
    LayerFollower(const Result& result, const Stage& stage, LayerSite site)
        : m_result(result),
          m_stage(stage),
          m_site(site),
          m_parts(filtered(stage.chunks[site.chunk.chunk]->layers,
                           [&](const StageLayer& layer) { return layer.number == site.number; })),
          m_cuts(stage, site.chunk.stage, m_parts.front().timed->context.layout),
          m_device(*std::ranges::find(result.devices, site.chunk.stage, &StageSummary::stage))
    {
        for (const StageLayer& part : m_parts)
            append(m_matrices, part.program().matrices);
    }

    Sharding run() &&
    {
        const Scenario& scenario = m_result.scenario;
        m_sharding.caption =
            fmt::format("layer {} of {}, {}", m_site.number, scenario.model.name, describeDegrees(scenario.strategy));
        m_sharding.layer = m_site.number;
        m_sharding.device = static_cast<int>(&m_device - m_result.devices.data());
        m_sharding.gpus = gpusToShow(scenario.strategy, m_site.chunk.stage, m_cuts);
        addStored();

        LayerSteps layer(m_cuts, m_matrices, m_cuts.outputOf(m_matrices.back()).columns.size);
        const PassRun* forward = lastRunOf({PassKind::Forward});
        const PassRun* backward = lastRunOf({PassKind::Backward, PassKind::InputGradient});
        if (forward == nullptr)
            throw InputError({}, {}, "every forward pass of this layer is paired", "Choose another schedule");
        addPass(layer, *forward);
        addHandover(*forward, Payload::Activations);
        if (backward != nullptr) {
            addHandover(*backward, Payload::Gradients);
            addPass(layer, *backward);
            if (passOf(*backward).kind == PassKind::InputGradient)
                addPass(layer, *lastRunOf({PassKind::WeightGradient}));
            addEndOfStep();
        }
        return std::move(m_sharding);
    }

private:
    const Pass& passOf(const PassRun& run) const { return m_result.passesOf(m_device)[run.pass]; }
    const std::vector<PassRun>& runs() const { return m_result.step.runs[m_site.chunk.stage]; }

    const PassRun* lastRunOf(std::initializer_list<PassKind> kinds) const
    {
        return firstWhere(runs() | std::views::reverse, [&](const PassRun& run) {
            const Pass& pass = passOf(run);
            return isAnyOf(pass.kind, kinds) && (pass.chunk == m_site.chunk.chunk || !hasMicroBatch(pass.kind));
        });
    }

    void addStored()
    {
        for (const StageLayer& part : m_parts) {
            Footprint footprint;
            footprint.addState(part.program().state, 1);
            m_sharding.storedBytes += stateOf(m_stage, footprint).device;
            m_sharding.storedBytes[MemoryUse::Activations] +=
                storedBy(part.program(), part.offloadSlack > 0).activationBytes;
        }
        for (const WeightMatrix& matrix : m_matrices) {
            StoredMatrix& stored = m_sharding.matrices.emplace_back(StoredMatrix{std::string(matrix.name), {}});
            for (const MemoryUse use : storedUses) {
                const ShardedTensor tensor = use == MemoryUse::Activations
                                                 ? m_cuts.keptOf(matrix)
                                                 : m_cuts.stateOf(matrix, use, m_cuts.isSharded(matrix, use));
                if (tensor.valueBytes > 0 && m_sharding.storedBytes[use] > 0)
                    stored.tensors[use] = tensor;
            }
        }
    }

    /// The layer's matrices travel together, so the largest of those that have the same replicas stands for them.
    std::vector<int> largestMatrices() const
    {
        std::vector<int> largest;
        for (const bool isRouted : {false, true}) {
            const auto found = std::ranges::max_element(m_matrices, {}, [isRouted](const WeightMatrix& matrix) {
                return matrix.isRouted == isRouted ? matrix.count * matrix.inputs * matrix.outputs : 0;
            });
            if (found->isRouted == isRouted)
                largest.push_back(static_cast<int>(found - m_matrices.begin()));
        }
        return largest;
    }

    /// The engine's first such transfer among the replicas in those runs that starts no sooner, or else its last.
    std::optional<ShardingStep>
    replicaTraffic(std::span<const PassRun> among, TimeCategory kind, const Placement& group,
                   const std::function<bool(const ShardingStep&, int layer)>& isWanted) const
    {
        for (const PassRun& run : among) {
            for (const auto& [operation, layer, time] : passOf(run).transfers[Queue::Data]) {
                const auto* collective = std::get_if<Collective>(&operation.work);
                if (collective == nullptr || operation.kind != kind || collective->group != group)
                    continue;
                ShardingStep step{std::string(operation.name), kind, operation.role, time.shifted(run.start)};
                step.isAside = true;
                step.bytes = operation.share * collective->bytes;
                if (isWanted(step, layer))
                    return step;
            }
        }
        return std::nullopt;
    }

    void addWeightGathers(std::span<const PassRun> among, std::string_view name, std::string_view sentence)
    {
        for (const int index : largestMatrices()) {
            const WeightMatrix& matrix = m_matrices[index];
            std::optional<ShardingStep> step = replicaTraffic(
                among, TimeCategory::AllGather, m_stage.placement.replicas[m_cuts.classOf(matrix)].sharding,
                [&](const ShardingStep& found, int layer) {
                    return found.name == name && (layer == m_site.number || layer == noLayer) &&
                           (layer != noLayer || found.role == Role::Step);
                });
            if (step)
                addStateStep(std::move(*step), index, m_cuts.shardsOf(matrix),
                             m_cuts.stateOf(matrix, MemoryUse::Weights, true),
                             m_cuts.stateOf(matrix, MemoryUse::Weights, false), sentence);
        }
    }

    void addStateStep(ShardingStep step, int matrix, Cut group, ShardedTensor before, ShardedTensor after,
                      std::string_view sentence)
    {
        step.matrix = matrix;
        step.group = group;
        step.inputs = {std::move(before)};
        step.output = std::move(after);
        step.sentence = fmt::format("{} This shows {}; the others go the same way.", sentence, m_matrices[matrix].name);
        m_sharding.steps.push_back(std::move(step));
    }

    void addPass(LayerSteps& layer, const PassRun& run)
    {
        addWeightGathers({&run, 1}, "Weights",
                         "ZeRO has dealt the weights out, so the replicas gather them just before they are needed.");
        std::vector<TimedOperation> operations;
        for (const PlacedLayer& placed : passOf(run).layers) {
            for (const auto& [operation, time] : placed.operations->operations) {
                if (placed.number == m_site.number)
                    operations.push_back({operation, time.shifted(run.start + placed.start)});
            }
        }
        append(m_sharding.steps, layer.stepsOf(operations));
    }

    /// Between the last layer of a chunk and the next stage.
    void addHandover(const PassRun& run, Payload payload)
    {
        const ChunkPlan& chunk = m_stage.placement.chunks[m_site.chunk.chunk];
        const bool goesOn = payload == Payload::Activations;
        const int own = m_site.chunk.stage;
        const int next = chunk.next.stage;
        const Channel* channel = firstWhere(m_result.step.channels, [&](const Channel& one) {
            return one.payload == payload && one.from == (goesOn ? own : next) && one.to == (goesOn ? next : own);
        });
        if (channel == nullptr || m_site.number != chunk.firstLayer + chunk.layers - 1)
            return;
        const SendRun& send = *std::ranges::min_element(channel->transfers, {}, [&](const SendRun& one) {
            return std::pair(one.microBatch != run.microBatch,
                             std::chrono::abs(one.time.start - run.start - (goesOn ? passOf(run).length : Duration())));
        });
        ShardedTensor here =
            m_cuts.residual(goesOn ? "Activations" : "Gradients", m_cuts.outputOf(m_matrices.back()).columns.size);
        ShardedTensor there = here;
        there.stage = next;
        m_sharding.steps.push_back(
            {.name = std::string(channel->nameAt(own)),
             .kind = TimeCategory::SendRecv,
             .role = goesOn ? Role::Forward : Role::Backward,
             .time = send.time,
             .inputs = {goesOn ? here : there},
             .output = goesOn ? there : here,
             .isAside = true,
             .group = {"pp", 1, 2},
             .bytes = send.bytes,
             .sentence = goesOn ? "pp cuts between layers. The next layer is on the next stage, so each GPU sends its "
                                  "activations to its partner there."
                                : "Once the later stages are done, the gradients of those activations come back."});
        const Strategy& strategy = m_result.scenario.strategy;
        if (goesOn)
            m_sharding.gpus.push_back(
                {strategy.hasPerStageDegrees() ? siteOf(strategy, next).firstRank : rankOf(strategy, next, 0), next, 0,
                 fmt::format("stage {}", next)});
    }

    void addGradientSums(int index, Duration from)
    {
        const WeightMatrix& matrix = m_matrices[index];
        const Replicas& replicas = m_stage.placement.replicas[m_cuts.classOf(matrix)];
        const Cut shards = m_cuts.shardsOf(matrix);
        const Cut copies = m_cuts.copiesOf(matrix);
        const auto isBucket = [&](const ShardingStep& found, int) {
            return found.time.start >= from && found.name.ends_with("radient bucket") &&
                   found.name.starts_with("Experts") == (m_cuts.classOf(matrix) == ParameterClass::Expert);
        };
        ShardedTensor terms = m_cuts.stateOf(matrix, MemoryUse::Gradients, false);
        terms.summands = TensorSide::ofOwn(1, {copies, shards}).cuts;
        const ShardedTensor scattered = withRowsCut(summedOver(terms, shards), shards);
        if (std::optional<ShardingStep> step =
                replicaTraffic(runs(), TimeCategory::ReduceScatter, replicas.sharding, isBucket))
            addStateStep(
                std::move(*step), index, shards, terms, scattered,
                "The replicas add up their gradients. Under ZeRO each keeps only the shard that it will update.");
        if (std::optional<ShardingStep> step =
                replicaTraffic(runs(), TimeCategory::AllReduce, replicas.copying, isBucket))
            addStateStep(std::move(*step), index, copies, scattered, summedOver(scattered, copies),
                         "Each replica has seen other samples, so they add up their gradients and all get the sum.");
    }

    void addEndOfStep()
    {
        if (m_parts.front().trainability() != Trainability::Trained)
            return;
        const Duration done = m_sharding.steps.back().time.start;
        for (const int index : largestMatrices())
            addGradientSums(index, done);
        const int index = largestMatrices().back();
        const WeightMatrix& matrix = m_matrices[index];
        const PassRun& update = *lastRunOf({PassKind::Update});
        const bool isSharded = m_cuts.isSharded(matrix, MemoryUse::Optimizer);
        ShardingStep step{
            "Optimizer", TimeCategory::OtherCompute, Role::Step, {update.start, update.start + passOf(update).length}};
        step.isAside = true;
        addStateStep(std::move(step), index, {}, m_cuts.stateOf(matrix, MemoryUse::Gradients, isSharded),
                     m_cuts.stateOf(matrix, MemoryUse::Weights, isSharded),
                     isSharded
                         ? "Each replica updates only its own shard, so it needs the optimizer's state for no more."
                         : "Each GPU updates all the weights that it holds, so replicas all do the same.");
        if (matrix.bytesEach.optimizer > 0)
            m_sharding.steps.back().inputs.push_back(m_cuts.stateOf(matrix, MemoryUse::Optimizer, isSharded));
        addWeightGathers(runs(), "Updated weights", "The replicas gather the shards that the others have updated.");
    }

    const Result& m_result;
    const Stage& m_stage;
    LayerSite m_site;
    std::vector<StageLayer> m_parts; ///< the layer, or its blocks where they are fetched one by one
    LayerCuts m_cuts;
    const StageSummary& m_device;
    std::vector<WeightMatrix> m_matrices;
    Sharding m_sharding;
};

std::string_view collectiveWordOf(TimeCategory kind)
{
    switch (kind) {
    case TimeCategory::AllReduce: return "all-reduce";
    case TimeCategory::AllGather: return "all-gather";
    case TimeCategory::ReduceScatter: return "reduce-scatter";
    case TimeCategory::AllToAll: return "all-to-all";
    default: return {};
    }
}

} // namespace

std::string ShardingStep::title() const
{
    constexpr std::array<std::string_view, enumCount<Role>> phases{"Forward",  "Recompute", "Backward",
                                                                   "Backward", "Backward",  "End of the step"};
    const bool isHalf = multiplies && isAnyOf(role, {Role::InputGradient, Role::WeightGradient});
    return fmt::format("{}: {}", phases[static_cast<std::size_t>(role)],
                       listed({name, std::string(isHalf ? labelOf(role) : collectiveWordOf(kind))}));
}

Sharding shardingOf(const Result& result, const Flags& flags)
{
    const std::optional<JsonNode> flag = flagIn(flags, "--layer");
    const std::optional<int> layer =
        flag ? std::optional(flag->count(0, layerCount(result.scenario.model) - 1)) : std::nullopt;
    LayerCache layers(result.scenario);
    StageBuilder builder(layers);
    const std::span<const Stage> stages = builder.build(result.scenario, result.plan, Detail::EveryPass);
    const LayerSite site = siteToShow(result, stages, layer);
    return LayerFollower(result, stages[site.chunk.stage], site).run();
}

int chosenStepOf(const Sharding& sharding, const Flags& flags)
{
    const std::vector<ShardingStep>& steps = sharding.steps;
    const std::optional<JsonNode> flag = flagIn(flags, "--operation");
    if (!flag)
        return static_cast<int>((std::ranges::find(steps, true, &ShardingStep::multiplies) - steps.begin()) %
                                std::ssize(steps));
    const std::string text = lowercase(flag->text());
    if (parseNumber(text))
        return flag->count(1, static_cast<int>(steps.size())) - 1;
    for (const std::string_view words : wordsOf(text, "|")) {
        const auto found = std::ranges::find_if(steps, [&](const ShardingStep& step) {
            return std::ranges::all_of(wordsOf(words, " ,:"), [title = lowercase(step.title())](std::string_view word) {
                return contains(title, word);
            });
        });
        if (found != steps.end())
            return static_cast<int>(found - steps.begin());
    }
    flag->fail(fmt::format("no operation of this layer is called \"{}\"", flag->text()), "The figure's CSV lists them");
}

} // namespace shardscope
