#include "core/base/text.h"
#include "core/explain/workings.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

class MemoryExplainer {
public:
    MemoryExplainer(const Result& result, const MemoryPart& part)
        : m_result(result),
          m_device(result.devices[part.device]),
          m_terms(m_device.memoryTerms),
          m_use(part.use),
          m_explanation{std::string(labelOf(part.use)), placeOf(result, part.device), {{}}, {}}
    {
    }

    Explanation run() &&
    {
        switch (m_use) {
        case MemoryUse::Weights: addState(&StateBytes::weights, Zero::Weights, m_terms.parameters); break;
        case MemoryUse::Gradients: addState(&StateBytes::gradients, Zero::Gradients, m_terms.trained); break;
        case MemoryUse::Optimizer: addState(&StateBytes::optimizer, Zero::Optimizer, m_terms.trained); break;
        case MemoryUse::Activations: addActivations(); break;
        case MemoryUse::Logits: addLogits(); break;
        case MemoryUse::KvCache: addCache(); break;
        case MemoryUse::Buffers: addBuffers(); break;
        case MemoryUse::Reserve: addReserve(); break;
        }
        correctForMoment();
        if (steps().size() != 1)
            addSum(m_explanation.parts.front(), m_explanation.title, false);
        note("Memory is for one GPU at its fullest; a GiB is 2³⁰ bytes.");
        return std::move(m_explanation);
    }

private:
    std::vector<DerivationStep>& steps() { return m_explanation.parts.front().steps; }
    void note(std::string text) { m_explanation.notes.push_back(std::move(text)); }

    void add(std::string name, double bytes, std::string formula = {}, std::string values = {})
    {
        if (bytes != 0)
            steps().push_back(memoryStep(std::move(name), bytes, std::move(formula), std::move(values)));
    }

    /// The steps so far are those of the moment when most activations are stored, with all gradients there.
    void correctForMoment()
    {
        const bool isUsual = m_terms.fullest == Moment::MostActivations;
        if (isUsual && !m_result.plan.freesGradients)
            return;
        const double bytes = m_device.memory[m_use];
        if (m_use == MemoryUse::Buffers && !isUsual) {
            steps().clear();
            add(m_terms.fullest == Moment::Update ? "Room for the update" : "Working space", bytes,
                m_terms.fullest == Moment::Update ? "one more moment for each parameter"
                : m_terms.footprint.hookedBytes > 0
                    ? "what one layer needs while it runs, and every layer's input with its gradient"
                    : "what one layer needs while it runs");
        } else if (bytes == 0 && isAnyOf(m_use, {MemoryUse::Gradients, MemoryUse::Activations, MemoryUse::Logits})) {
            add("Not held at that moment", -sumOf(steps(), &DerivationStep::amount));
        }
        note(fmt::format("This GPU is fullest {}.", labelOf(m_terms.fullest)));
    }

    void addState(double StateBytes::* part, Zero shardedFrom, const Parameters& parameters)
    {
        const Scenario& scenario = m_result.scenario;
        const StagePlan& placement = m_result.plan.stages[m_device.stage];
        const std::unique_ptr<CostModel> costs = costModelFor(scenario, placement.layout);
        const StageContext stage{scenario, m_result.plan, placement, *costs};
        const bool hasClasses = std::ranges::any_of(allOf<ParameterClass>(), [&](ParameterClass of) {
            return of != ParameterClass::Common && m_terms.footprint.state[of].*part > 0;
        });
        const std::string common = hasClasses ? "Common layers" : m_explanation.title;
        double sum = 0;
        for (const ParameterClass of : allOf<ParameterClass>()) {
            const double bytes = m_terms.footprint.state[of].*part;
            const int shards = stage.shards(shardedFrom, of);
            const bool isCounted = parameters[of] > 0 && (!hasTables(scenario.model) || of == ParameterClass::Common ||
                                                          of == ParameterClass::Mlp);
            add(of == ParameterClass::Common ? common : fmt::format("{} layers", labelOf(of)), bytes / shards,
                isCounted ? "parameters on the GPU × bytes for each / ZeRO shards" : "bytes on the GPU / ZeRO shards",
                isCounted
                    ? fmt::format("{} × {:.3g} / {}", formatCompact(parameters[of]), bytes / parameters[of], shards)
                    : fmt::format("{} / {}", formatBytes(bytes), shards));
            sum += bytes / shards;
        }
        const Plan& plan = m_result.plan;
        const bool isOffloaded = m_use == MemoryUse::Weights ? plan.offload.weights
                                 : m_use == MemoryUse::Gradients
                                     ? plan.offloadsGradients
                                     : plan.offload.optimizer || traitsOf(scenario.workload.optimizer).isPaged;
        if (m_use == MemoryUse::Gradients && plan.stepsInBackward)
            add("Freed as each layer is updated", -sum);
        else if (isOffloaded)
            add("Kept on the host", m_device.memory[m_use] - sum);
        else if (m_use == MemoryUse::Optimizer && scenario.stack.castsOnGather && sum - m_device.memory[m_use] > 1)
            add("Its fp32 weights, which count as the weights", m_device.memory[m_use] - sum);
        noteState(shardedFrom);
    }

    void noteState(Zero shardedFrom)
    {
        const Scenario& scenario = m_result.scenario;
        note(fmt::format(
            "Of the model's {} parameters the stage has {}, in {}{}. Before ZeRO, each of its GPUs holds {}.",
            formatCompact(static_cast<double>(parameterCount(scenario.model))),
            formatCompact(static_cast<double>(m_device.parameters)), formatCount(m_device.layers, "layer"),
            m_result.plan.schedule == Schedule::DualPipe ? ", and a copy of the opposite stage's" : "",
            formatCompact(m_terms.parameters.total())));
        if (const std::string formats = describeWeightFormats(scenario);
            m_use == MemoryUse::Weights && scenario.workload.mode != Mode::Train && !formats.empty())
            note(fmt::format("Matrices that are not trained are stored as {}, with their scales. The embedding, the "
                             "head, the routers and the norms stay in the workload's precision.",
                             formats));
        if (const int depths = mtpLayersOf(scenario); depths > 0)
            note(fmt::format("The last stage also holds {} for multi-token prediction.", formatCount(depths, "layer")));
        if (m_use != MemoryUse::Weights && scenario.workload.mode == Mode::Finetune)
            note("Only the parameters that are trained count here.");
        note(fmt::format("The {} sharded between the data-parallel copies under ZeRO {}{}.",
                         m_use == MemoryUse::Optimizer ? "optimizer's state is" : lowercase(labelOf(m_use)) + " are",
                         keyOf(shardedFrom), shardedFrom == Zero::Weights ? "" : " and above"));
        if (m_use == MemoryUse::Optimizer)
            note(std::string(traitsOf(scenario.workload.optimizer).stateNote));
    }

    void addHeld(double Stored::* part)
    {
        for (std::size_t chunk = 0; chunk < m_terms.held.size(); ++chunk) {
            const double each = m_terms.stored[chunk].*part;
            add(m_terms.held.size() > 1 ? fmt::format("Stored by chunk {}", chunk) : "Stored",
                m_terms.held[chunk] * each, "micro-batches in flight × what each stores",
                fmt::format("{} × {}", m_terms.held[chunk], formatBytes(each)));
        }
    }

    void addActivations()
    {
        addHeld(&Stored::activationBytes);
        add("Waiting to be offloaded", m_terms.footprint.awaitingOffloadBytes,
            fmt::format("{} layers' worth", layersAwaitingOffload));

        const Scenario& scenario = m_result.scenario;
        const int layers = m_result.plan.stages[m_device.stage].chunks.front().layers;
        const double tokens = 1.0 * m_device.microBatch * scenario.workload.sequence / scenario.strategy.cp;
        // A profile's memory was measured, and offloaded layers leave nothing behind.
        const bool isByLayer = scenario.model.profiles.empty() && !m_result.plan.offload.activations;
        if (const double each = m_terms.stored.front().activationBytes;
            isByLayer && each > 0 && layers > 0 && scenario.model.hidden > 0)
            m_explanation.parts.push_back(
                {m_terms.held.size() > 1 ? "What one micro-batch stores in chunk 0" : "What one micro-batch stores",
                 {memoryStep("Each", each, "layers × tokens on the GPU × hidden size × mean bytes",
                             fmt::format("{} × {:.0f} × {} × {:.3g}", layers, tokens, scenario.model.hidden,
                                         each / (layers * tokens * scenario.model.hidden)))}});
        note(
            fmt::format("A micro-batch is held from its forward pass until its weight gradient is done; {} decides how "
                        "many are in flight. tp, sequence parallelism, recompute and quantizing lower the mean bytes.",
                        labelOf(m_result.plan.schedule)));
    }

    void addLogits()
    {
        addHeld(&Stored::logitBytes);
        add(m_result.plan.isForwardOnly ? "While the head runs" : "While the loss runs",
            m_terms.footprint.workingLogitBytes);
        note(fmt::format("Logits are a score for each token and each of the {} entries of the vocabulary, on the stage "
                         "that has the head.",
                         formatGrouped(m_result.scenario.model.vocabulary)));
        const Loss loss = m_result.plan.stages[m_device.stage].layout.execution.loss;
        if (loss == Loss::Chunked && !m_result.plan.isForwardOnly)
            note(fmt::format("The head and the loss run on one of {} chunks of the tokens at a time.",
                             lossChunksOf(m_result.scenario.stack, loss)));
    }

    void addCache()
    {
        const Footprint& footprint = m_terms.footprint;
        const int rounds = m_result.plan.rounds();
        const double each = footprint.cacheBytes - footprint.recurrentBytes;
        add("Keys and values", each * rounds, "micro-batches × the keys and values of each",
            fmt::format("{} × {}", rounds, formatBytes(each)));
        add("Recurrent state", footprint.recurrentBytes * rounds, "micro-batches × the state of each",
            fmt::format("{} × {}", rounds, formatBytes(footprint.recurrentBytes)));
        note("The cache holds the prompt and every new token, for the stage's layers and the GPU's heads. A layer with "
             "a window or chunks holds only one of those.");
        if (const NumberFormat format = cacheFormatOf(m_result.scenario); format != NumberFormat::Auto)
            note(fmt::format("Its format is {}.", labelOf(format)));
        if (footprint.recurrentBytes > 0)
            note("A recurrent layer holds a state of fixed size in fp32, and the last inputs of its convolution.");
    }

    void addBuffers()
    {
        const BufferParts parts = bufferPartsOf(m_result.scenario.stack, m_terms.footprint);
        add("Working space", parts.workingBytes, "the most that one layer needs while it runs");
        add("Fetched weights", parts.fetchedWeightBytes,
            fmt::format("{} in full: one running, the rest prefetched",
                        formatCount(1 + m_result.scenario.stack.prefetchLayers, "layer")));
        add("Gradients to be scattered", parts.gradientBytes, "a bucket, or one layer's if that is more");
    }

    void addReserve()
    {
        const ReserveParts parts = reservePartsOf(m_result.scenario, m_terms.moments[Moment::MostActivations]);
        add("Runtime", parts.fixedBytes, "the stack's fixed reserve");
        add("Communicators", parts.groups * parts.groupBytes, "groups × a buffer for each",
            fmt::format("{} × {}", parts.groups, formatBytes(parts.groupBytes)));
        add("Allocator", parts.allocatorOverhead * parts.passingBytes, "overhead × (activations + logits + buffers)",
            fmt::format("{:.3g} × {}", parts.allocatorOverhead, formatBytes(parts.passingBytes)));
    }

    const Result& m_result;
    const StageSummary& m_device;
    const MemoryTerms& m_terms;
    MemoryUse m_use;
    Explanation m_explanation;
};

} // namespace

Explanation explainTopic(const Evaluation& evaluation, const MemoryPart& part)
{
    const Result& result = evaluation.result;
    if (result.serving && part.use == MemoryUse::KvCache)
        return explainServedCache(result, *result.serving, part.device);
    return MemoryExplainer(result, part).run();
}

} // namespace shardscope
