#include "core/explain/workings.h"
#include "core/plan/placement.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// Times are rounded to nanoseconds on the way.
constexpr Duration rounding(2);

std::string count(double value)
{
    constexpr double leastRounded = 1000;
    return value >= leastRounded ? formatGrouped(std::llround(value)) : fmt::format("{:.4g}", value);
}

std::optional<Operation> operationIn(const Pass& pass, const Span& span, std::string_view name)
{
    for (const Queue queue : allOf<Queue>()) {
        for (const QueuedTransfer& transfer : pass.transfers[queue]) {
            if (transfer.time == span.time && transfer.operation.name == name && transfer.operation.kind == span.kind)
                return transfer.operation;
        }
    }
    for (const PlacedLayer& layer : pass.layers) {
        for (const auto& [operation, time] : layer.operations->operations) {
            if (time.shifted(layer.start) == span.time && operation.name == name && operation.kind == span.kind)
                return operation;
        }
    }
    return std::nullopt;
}

Operation sendAt(const Result& result, const SpanPlace& place, int sender, std::string_view name)
{
    const int stage = result.devices[place.device].stage;
    const int from = result.devices[sender].stage;
    int tier = 0;
    for (const Channel& channel : result.step.channels) {
        if (channel.from == from && channel.touches(stage) && channel.nameAt(stage) == name &&
            std::ranges::binary_search(channel.transfers, place.clip->start, {},
                                       [](const SendRun& run) { return run.time.start; }))
            tier = pairPlacement(result.scenario, channel.from, channel.to).tier();
    }
    return {name, TimeCategory::SendRecv, place.span->role, Send{place.span->bytes, tier}};
}

/// The engine's own record of what the span stands for.
Operation operationAt(const Evaluation& evaluation, const SpanPlace& place)
{
    const Result& result = evaluation.result;
    const std::string_view name = evaluation.timeline->names[place.span->name];
    if (const std::optional<int> sender = trackOf(evaluation.timeline->devices[place.device], place.track).sender)
        return sendAt(result, place, *sender, name);
    const StageSummary& device = result.devices[place.device];
    for (const PassRun& run :
         std::ranges::equal_range(result.step.runs[device.stage], place.clip->start, {}, &PassRun::start)) {
        if (const std::optional<Operation> operation =
                operationIn(result.passesOf(device)[run.pass], *place.span, name))
            return *operation;
    }
    // Only the slowdown from a pass's own collectives is added by the timeline, and so has no operation.
    return {name, place.span->kind, place.span->role, Idle{0, Wait::Overlap}};
}

void addArithmetic(Derived& part, const Work& work, const KernelPrice& price)
{
    DerivationStep flops{"Work", {}, {}, formatFlops(price.flops), price.flops};
    if (const auto* gemm = std::get_if<Matmul>(&work)) {
        flops.formula = fmt::format("2 × {}rows × columns × depth", gemm->batch > 1 ? "GEMMs × " : "");
        flops.values = fmt::format("2 × {}{} × {} × {}", gemm->batch > 1 ? count(gemm->batch) + " × " : "",
                                   count(gemm->rows), count(gemm->columns), count(gemm->depth));
    } else if (const auto* scan = std::get_if<Scan>(&work)) {
        flops.formula = "FLOPs a value × values of the state × tokens";
        flops.values =
            fmt::format("{:.3g} × {} × {}", scan->flopsPerValue, count(scan->stateValues), count(scan->tokens));
    } else if (const auto* attention = std::get_if<FusedAttention>(&work)) {
        // A pair takes two FLOPs at least. A decode pass has fewer, since its `queries` counts each once for every key.
        const double flopsPerQuery = attention->flops / (attention->queries * attention->headSize);
        const double queries =
            attention->queries / (flopsPerQuery < 1.5 * attention->keysPerQuery ? attention->keysPerQuery : 1);
        const double each = attention->flops / (queries * attention->keysPerQuery * attention->headSize);
        flops.formula = "FLOPs an element × queries of all heads × keys a query × head size";
        flops.values = fmt::format("{:.3g} × {} × {} × {}", each, count(queries), count(attention->keysPerQuery),
                                   count(attention->headSize));
    }
    const std::string rate = formatFlops(price.flopsPerS()) + "/s";
    part.steps.push_back(flops);
    part.steps.push_back({"Rate", "peak × sustained clock × best efficiency × this shape's share",
                          fmt::format("{}/s × {:.3g} × {:.3g} × {:.3g}", formatFlops(price.peakFlopsPerS),
                                      price.sustainedClock, price.bestEfficiency, price.shapeEfficiency),
                          rate, price.flopsPerS()});
    part.steps.push_back(
        timeStep("Arithmetic", price.arithmeticSeconds(), "work / rate", fmt::format("{} / {}", flops.result, rate)));
}

/// Where the steps of a derivation were priced, and what is said beside them.
struct Surroundings {
    const NodeGroup& nodes;
    std::vector<std::string>& notes;
};

void addSteps(Derived& part, const Work& work, const KernelPrice& price, const Surroundings& around)
{
    const auto time = [](double seconds) { return formatDuration(fromSeconds(seconds)); };
    if (price.flops > 0)
        addArithmetic(part, work, price);
    part.steps.push_back(timeStep("Memory traffic", price.memorySeconds(), "bytes / (bandwidth × efficiency)",
                                  fmt::format("{} / ({} × {:.3g})", formatDecimalBytes(price.bytes),
                                              formatByteRate(price.peakBytesPerS), price.memoryEfficiency)));
    const std::string launch =
        fmt::format("{}{}", price.kernels > 1 ? fmt::format("{} × ", price.kernels) : "", time(price.launchSeconds));
    part.steps.push_back(price.flops > 0
                             ? timeStep("Time", price.seconds(), "launch + max(arithmetic, memory traffic)",
                                        fmt::format("{} + max({}, {})", launch, time(price.arithmeticSeconds()),
                                                    time(price.memorySeconds())))
                             : timeStep("Time", price.seconds(), "launch + memory traffic",
                                        fmt::format("{} + {}", launch, time(price.memorySeconds()))));
    around.notes.emplace_back(price.arithmeticSeconds() > price.memorySeconds()
                                  ? "The kernel is bound by arithmetic, and crosses no link."
                                  : "The kernel is bound by the GPU's own memory, and crosses no link.");
}

DerivationStep bytesSent(const Work& work, const TransferPrice& price)
{
    DerivationStep sent{"Bytes", {}, {}, formatDecimalBytes(price.bytes), price.bytes};
    const auto* collective = std::get_if<Collective>(&work);
    if (collective == nullptr || collective->kind == TimeCategory::SendRecv || price.source == RateSource::FlatRates)
        return sent;
    const int ranks = collective->group.ranks;

    const std::string tensor = formatDecimalBytes(collective->bytes);
    sent.name = "Sent by each GPU";
    if (price.isOneShot) {
        sent.formula = "(n − 1) × tensor, in one shot";
        sent.values = fmt::format("{} × {}", ranks - 1, tensor);
    } else if (collective->fanout.multiprocessors > 0) {
        const double reached = price.tier > 0 ? collective->fanout.toDomains : collective->fanout.toRanks;
        sent.formula = fmt::format("tensor × {} reached for each copy × the share that is elsewhere",
                                   price.tier > 0 ? "nodes" : "GPUs");
        sent.values = fmt::format("{} × {:.3g} × {:.3g}", tensor, reached, price.bytes / collective->bytes / reached);
    } else if (collective->kind == TimeCategory::AllToAll) {
        sent.formula = price.tier > 0 ? "peers across this tier × tensor / n" : "peers on the fast links × tensor / n";
        sent.values = fmt::format("{:.4g} × {} / {}", price.bytes * ranks / collective->bytes, tensor, ranks);
    } else {
        const std::string_view rounds = collective->kind == TimeCategory::AllReduce ? "2 × " : "";
        sent.formula = fmt::format("{}(n − 1) / n × tensor", rounds);
        sent.values = fmt::format("{}{} / {} × {}", rounds, ranks - 1, ranks, tensor);
    }
    return sent;
}

/// What the gain stands for.
std::string_view nameOfGain(const TransferPrice& price)
{
    if (price.source != RateSource::Links)
        return price.source == RateSource::FlatRates ? "flat-rate factor" : "fitted factor";
    if (price.wire == Wire::ToHost)
        return "share of the link";
    if (price.tier > 0)
        return price.gain >= 1 && price.gain == std::round(price.gain) ? "adapters in use"
                                                                       : "adapters in use over the oversubscription";
    return price.gain > 1 ? "gain from sums in the switch" : "share of the links in use";
}

std::string describeLink(const Work& work, const TransferPrice& price, const NodeGroup& nodes)
{
    const auto* collective = std::get_if<Collective>(&work);
    if (collective == nullptr)
        return fmt::format("It {} {}.", price.wire == Wire::HostMemory ? "is bound by" : "crosses",
                           labelOf(price.wire));
    const Placement& group = collective->group;
    const int outermost = std::min(group.tier(), nodes.lastTier());
    if (outermost == 0)
        return fmt::format("Its n = {} GPUs lie in one {}, so it crosses only {}.", group.ranks,
                           nodes.tiers.front().name, labelOf(price.wire));
    return fmt::format(
        "Its n = {} GPUs lie on {} {}s, so it crosses {}{}.", formatGrouped(group.ranks),
        formatGrouped(group.partsAt(outermost)), nodes.tiers[outermost - 1].name,
        outermost >= nodes.networkTier() ? labelOf(Wire::Network) : labelOf(price.wire),
        price.tier < outermost
            ? fmt::format("; the links inside a {} are the slower here, and set the pace", nodes.tiers[price.tier].name)
            : "");
}

void addSteps(Derived& part, const Work& work, const TransferPrice& price, const Surroundings& around)
{
    std::vector<std::string>& notes = around.notes;
    const DerivationStep sent = bytesSent(work, price);
    DerivationStep rate{"Rate", "bandwidth × efficiency",
                        fmt::format("{} × {:.3g}", formatByteRate(price.peakBytesPerS), price.efficiency),
                        formatByteRate(price.bytesPerS()), price.bytesPerS()};
    if (price.gain != 1) {
        rate.formula += fmt::format(" × {}", nameOfGain(price));
        rate.values += fmt::format(" × {:.3g}", price.gain);
    }
    const DerivationStep wire = timeStep(price.wire == Wire::HostMemory ? "Time" : "On the wire", price.wireSeconds(),
                                         "bytes / rate", fmt::format("{} / {}", sent.result, rate.result));
    const bool hasHops = price.source == RateSource::Links && !std::holds_alternative<HostCopy>(work);
    const DerivationStep latency = timeStep("Latency", price.latencySeconds, hasHops ? "start-up + hops" : "");
    DerivationStep time =
        timeStep("Time", price.seconds(), "latency + wire", fmt::format("{} + {}", latency.result, wire.result));
    if (price.ramp > 0) {
        time.formula += " + ramp × √(latency × wire)";
        time.values += fmt::format(" + {:.3g} × √({} × {})", price.ramp, latency.result, wire.result);
    }
    part.steps.insert(part.steps.end(), {sent, rate, wire});
    if (price.latencySeconds > 0)
        part.steps.insert(part.steps.end(), {latency, time});
    notes.push_back(describeLink(work, price, around.nodes));
    if (const auto* collective = std::get_if<Collective>(&work);
        collective != nullptr && collective->fanout.multiprocessors > 0)
        notes.push_back(fmt::format("The tensor has a copy of each token for each of its experts, but a token goes "
                                    "only once to each node and GPU. The kernels that send it take {} multiprocessors.",
                                    collective->fanout.multiprocessors));
    if (price.source == RateSource::Measurement)
        notes.emplace_back("Its rate and latency follow the cluster's calibration.");
    if (price.source == RateSource::FlatRates)
        notes.emplace_back("At flat rates a transfer takes its whole size over one rate, whatever the group.");
}

void addSteps(Derived& part, const Work& work, const StatedPrice& price, const Surroundings& /*around*/)
{
    const auto* measured = std::get_if<Measured>(&work);
    part.steps.push_back(timeStep("Time", price.seconds(),
                                  measured != nullptr
                                      ? fmt::format("{:.3g} × the time in the layer profile", measured->share)
                                      : "from the layer profile"));
}

/// A wait has no size to price: the engine works out its length where it arises.
std::string formulaOfWait(Wait cause, const Scenario& scenario, const Device& device)
{
    switch (cause) {
    case Wait::Overlap:
        return fmt::format("{:.3g}, or a dispatcher's share of the multiprocessors, × the time that compute runs "
                           "beside a collective; and waits for a shared link",
                           device.overlapSlowdown);
    case Wait::SlowestGpu:
        return fmt::format("speed spread {:.3g} × √(2 ln {} GPUs) × the stage's work", device.speedSpread,
                           deviceCount(scenario.cluster));
    case Wait::PassStart: return "the stack's host time for each pass";
    case Wait::Router: return "the stack's host time for each routing";
    case Wait::Scheduler: return "the stack's host time for each step and each request, less what the GPU's work hides";
    case Wait::Host: break;
    }
    return "the stack's host time, as far as kernels do not hide it";
}

} // namespace

Derived priceSteps(const Evaluation& evaluation, const SpanPlace& place, std::vector<std::string>& notes)
{
    const Result& result = evaluation.result;
    const StageSummary& device = result.devices[place.device];
    StagePlan stage = result.plan.stages[device.stage];
    stage.layOutFor(device.rankClass);
    const Operation operation = operationAt(evaluation, place);
    const Duration length = place.span->time.length();

    Derived part;
    if (const auto* idle = std::get_if<Idle>(&operation.work)) {
        part.steps.push_back(timeStep("Wait", length,
                                      formulaOfWait(idle->cause, result.scenario,
                                                    result.scenario.cluster.groups[stage.layout.nodeGroup].device)));
        return part;
    }
    const Price price = costModelFor(result.scenario, stage.layout)->priceOf(operation.work);
    std::visit(
        [&](const auto& terms) {
            addSteps(part, operation.work, terms, {result.scenario.cluster.groups[stage.layout.nodeGroup], notes});
        },
        price);

    const double seconds = operation.share * secondsOf(price);
    if (operation.share != 1)
        part.steps.push_back(timeStep("This span", seconds, operation.share > 1 ? "repeats × time" : "its piece × time",
                                      fmt::format("{:.4g} × {}", operation.share, part.steps.back().result)));
    // A send's size is recorded in single precision.
    const Duration more = length - fromSeconds(seconds);
    const Duration tolerance = rounding + length / 100'000;
    if (more < -tolerance) {
        part.steps.push_back(timeStep("This span", length, "time − what it did before the last GPU joined",
                                      fmt::format("{} − {}", part.steps.back().result, formatDuration(-more))));
    } else if (more > tolerance) {
        const bool gathers = std::holds_alternative<Send>(operation.work) && result.scenario.stack.scatterSends;
        part.steps.push_back(timeStep("In all", length,
                                      gathers ? "time + gathering the scattered parts"
                                              : "time + waiting for slower GPUs or a shared link",
                                      fmt::format("{} + {}", part.steps.back().result, formatDuration(more))));
    }
    return part;
}

} // namespace shardscope
