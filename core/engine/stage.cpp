#include "core/engine/stage.h"

namespace shardscope {
namespace {

/// Profiles list the embedding and the head as layers.
bool isBody(std::span<const Block> blocks, bool isLayer)
{
    const auto* profiled = std::get_if<Profiled>(&blocks.front());
    return isLayer && (profiled == nullptr || profiled->role == ProfiledRole::Body);
}

void addChunk(Stage& stage, int index, const ChunkPlan& chunk)
{
    const Model& model = stage.scenario.model;
    const int endLayer = chunk.firstLayer + chunk.layers;
    ChunkLayers& layers = stage.chunks.emplace_back();
    layers.reserve(chunk.layers + 2);
    int toRecompute = stage.plan.fullyRecomputed;
    const auto append = [&](std::span<const Block> blocks, int first, int count) {
        if (blocks.empty() || count <= 0)
            return;
        const bool body = isBody(blocks, first != noLayer);
        const LayerContext usual = contextOf(stage.plan, index, blocks, first != noLayer);
        for (int number = first; number < first + count; ++number) {
            LayerContext context = usual;
            context.recompute = body && toRecompute-- > 0 ? Recompute::Full : usual.recompute;
            context.inputIsSplit = !layers.empty() && layers.back().program().leavesOutputSplit;
            context.endsChunk = number == endLayer - 1 && std::holds_alternative<Dense>(blocks.back());
            const bool repeats = number > first && layers.back().timed->context == context;
            layers.push_back({repeats ? layers.back().timed : &stage.cache.layer(blocks, context), number, body});
        }
        for (const Block& block : blocks)
            stage.ownedParameters += chunk.isMirror ? 0 : count * parameterCount(model, block);
    };

    if (!chunk.previous.exists())
        append(model.input, noLayer, 1);
    int groupStart = 0;
    for (const LayerGroup& group : model.layers) {
        const int first = std::max(groupStart, chunk.firstLayer);
        groupStart += group.repeat;
        append(group.blocks, first, std::min(groupStart, endLayer) - first);
    }
    if (!chunk.next.exists())
        append(model.output, noLayer, 1);
}

} // namespace

double sumOver(const ChunkLayers& layers, double LayerProgram::* figure)
{
    double total = 0;
    for (const StageLayer& layer : layers)
        total += layer.program().*figure;
    return total;
}

Tally<ParameterClass, double> Stage::parameters() const
{
    Tally<ParameterClass, double> total;
    for (const ChunkLayers& layers : chunks) {
        for (const StageLayer& layer : layers)
            total += layer.program().parameters;
    }
    return total;
}

double Stage::sum(double LayerProgram::* figure) const
{
    double total = 0;
    for (const ChunkLayers& layers : chunks)
        total += sumOver(layers, figure);
    return total;
}

LayerContext contextOf(const Plan& plan, int stage, std::span<const Block> blocks, bool isLayer)
{
    const StagePlan& placement = plan.stages[stage];
    const bool body = isBody(blocks, isLayer);
    const auto beginsModel = [](const ChunkPlan& chunk) { return !chunk.previous.exists(); };
    return {.layout = placement.layout,
            .recompute = body ? plan.recompute : Recompute::None,
            .activationBits = body ? plan.activationBits : 0,
            .splitsBackward = splitsBackward(plan.schedule),
            .holdsEmbedding = body || std::ranges::any_of(placement.chunks, beginsModel)};
}

Stage buildStage(const Scenario& scenario, const Plan& plan, int index, LayerCache& cache)
{
    const StagePlan& placement = plan.stages[index];
    Stage stage{scenario, plan, placement, cache, cache.costs(placement.layout), {}};
    stage.chunks.reserve(placement.chunks.size());
    for (const ChunkPlan& chunk : placement.chunks)
        addChunk(stage, index, chunk);
    return stage;
}

} // namespace shardscope
