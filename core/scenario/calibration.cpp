#include "core/scenario/calibration.h"

#include "core/base/input_error.h"
#include "core/base/ranges.h"
#include "core/scenario/field_kinds.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view calibratedSuffix = " (calibrated)";
constexpr double leastEfficiency = 0.01;
constexpr double longestLatencySeconds = 1;

void setRate(double& peak, double& efficiency, double rate)
{
    efficiency = std::clamp(rate / peak, leastEfficiency, 1.0);
    if (rate > peak || rate < leastEfficiency * peak)
        peak = rate / efficiency;
}

void scaleRate(double& peak, double& efficiency, double factor)
{
    if (factor != 1)
        setRate(peak, efficiency, std::min(fastestBytesPerS, peak * efficiency * factor));
}

/// A measured rate holds at every size, so what makes small work slower goes.
void measure(Device& device, const MeasuredRates& rates, Precision precision)
{
    if (rates.flopsPerS > 0) {
        setRate(precision == Precision::Fp32 ? device.fp32FlopsPerS : device.fp16FlopsPerS, device.matmulEfficiency,
                rates.flopsPerS);
        // What was measured is the rate with or without TF32, whichever the run had.
        device.tf32FlopsPerS = precision == Precision::Fp32 ? 0 : device.tf32FlopsPerS;
        device.sustainedClock = 1;
        device.tileOverheadDepth = device.lastWaveLoss = device.speedSpread = 0;
        device.kernelLaunchSeconds = rates.launchSeconds;
    } else if (rates.launchSeconds > 0) {
        device.kernelLaunchSeconds = rates.launchSeconds;
    }
    if (rates.memoryBytesPerS > 0) {
        setRate(device.memoryBytesPerS, device.memoryEfficiency, rates.memoryBytesPerS);
        device.streamingGain = 1;
    }
}

void measure(Link& link, double bytesPerS)
{
    if (bytesPerS > 0)
        link = {.bytesPerS = bytesPerS, .efficiency = 1, .startSeconds = 0, .hopSeconds = 0, .ramp = 0};
}

/// The clock sets the pace of GEMMs and of attention alike.
void scaleCompute(Device& device, const Factors& factors)
{
    const double clock = device.sustainedClock * factors.compute;
    device.sustainedClock = std::clamp(clock, leastEfficiency, 1.0);
    const double rest = clock / device.sustainedClock;
    for (const auto& [efficiency, factor] : {std::pair(&device.matmulEfficiency, rest),
                                             {&device.fp8Efficiency, rest},
                                             {&device.fp4Efficiency, rest},
                                             {&device.attentionEfficiency, rest * factors.attention},
                                             {&device.portableAttentionEfficiency, rest * factors.attention}})
        *efficiency = std::clamp(*efficiency * factor, leastEfficiency, 1.0);
}

void lengthen(double& seconds, double factor)
{
    seconds = std::min(longestLatencySeconds, seconds * factor);
}

void scale(NodeGroup& nodes, const Factors& factors)
{
    scaleCompute(nodes.device, factors);
    scaleRate(nodes.device.memoryBytesPerS, nodes.device.memoryEfficiency, factors.memory);
    lengthen(nodes.device.kernelLaunchSeconds, factors.launch);
    for (int tier = 0; tier <= nodes.lastTier(); ++tier) {
        Link& link = nodes.tiers[tier].link;
        scaleRate(link.bytesPerS, link.efficiency,
                  tier < nodes.networkTier() ? factors.insideBandwidth : factors.networkBandwidth);
        lengthen(link.startSeconds, factors.latency);
        lengthen(link.hopSeconds, factors.latency);
    }

    for (CollectiveFit& fit : nodes.collectiveFits) {
        fit.busBytesPerS *= nodes.needsNetwork(fit.nodes) ? factors.networkBandwidth : factors.insideBandwidth;
        lengthen(fit.latencySeconds, factors.latency);
    }
}

/// Installs those of the fits that are of one kind. They take the place of earlier ones of their kind and tier.
void install(NodeGroup& nodes, std::vector<CollectiveFit> fits, bool extrapolate)
{
    std::erase_if(fits, [extrapolate](const CollectiveFit& fit) { return fit.extrapolates != extrapolate; });
    std::erase_if(nodes.collectiveFits, [&](const CollectiveFit& old) {
        return old.extrapolates == extrapolate &&
               hasItem(fits, nodes.needsNetwork(old.nodes),
                       [&](const CollectiveFit& fit) { return nodes.needsNetwork(fit.nodes); });
    });
    nodes.collectiveFits.insert(extrapolate ? nodes.collectiveFits.end() : nodes.collectiveFits.begin(), fits.begin(),
                                fits.end());
}

bool hasDevice(const Cluster& cluster, std::string_view device)
{
    return std::ranges::any_of(cluster.groups, [&](const NodeGroup& nodes) { return nodes.device.name == device; });
}

} // namespace

Fields fieldsOf(Calibration& calibration)
{
    return field_kinds::identity(calibration.name, calibration.source,
                                 {{"device", "Device", "What it was measured on.", &calibration.device}});
}

Fields fieldsOf(MeasuredRates& rates)
{
    const auto bandwidth = [](double& value) { return field_kinds::real(value, 0, fastestBytesPerS, {"GB/s", 1e9}); };
    return {
        {"flops_per_s", "Matrix rate", "At the workload's precision.", field_kinds::computeRate(rates.flopsPerS, 0)},
        {"memory_bytes_per_s", "Memory bandwidth", "As kernels reach it.", bandwidth(rates.memoryBytesPerS)},
        {"kernel_launch_s", "Kernel launch", "The fixed cost of every kernel.",
         field_kinds::latency(rates.launchSeconds)},
        {"link_bytes_per_s", "Link", "Between two GPUs of a node.", bandwidth(rates.linkBytesPerS)},
        {"host_link_bytes_per_s", "Host link", "Between a GPU and its host.", bandwidth(rates.hostLinkBytesPerS)},
    };
}

Fields fieldsOf(Factors& factors)
{
    const auto factor = [](double& value) { return field_kinds::real(value, 1e-3, 1e3, {"×", 1}); };
    return {
        {"compute", "Compute rate", "Of GEMMs and attention.", factor(factors.compute)},
        {"attention", "Attention rate", "Of attention, besides.", factor(factors.attention)},
        {"memory", "Memory bandwidth", "Of the GPU's own memory.", factor(factors.memory)},
        {"launch", "Kernel launch", "The fixed cost of every kernel.", factor(factors.launch)},
        {"inside_bandwidth", "Bandwidth inside a node", "Of its links.", factor(factors.insideBandwidth)},
        {"network_bandwidth", "Network bandwidth", "Between nodes.", factor(factors.networkBandwidth)},
        {"latency", "Link latency", "Inside and between nodes.", factor(factors.latency)},
        {"host", "Host time", "To issue kernels, passes and steps.", factor(factors.host)},
    };
}

Cluster calibrated(Cluster cluster, const Calibration& calibration, Precision precision)
{
    const bool picksGroups = hasDevice(cluster, calibration.device);
    for (NodeGroup& nodes : cluster.groups) {
        if (picksGroups && nodes.device.name != calibration.device)
            continue;
        measure(nodes.device, calibration.rates, precision);
        measure(nodes.inside().link, calibration.rates.linkBytesPerS);
        measure(nodes.toHost, calibration.rates.hostLinkBytesPerS);
        if (calibration.rates.linkBytesPerS > 0)
            std::erase_if(nodes.collectiveFits, [](const CollectiveFit& fit) { return !fit.extrapolates; });
        install(nodes, calibration.collectiveFits, false);
        scale(nodes, calibration.factors);
        install(nodes, calibration.collectiveFits, true);
    }
    if (!isCalibrated(cluster.name))
        cluster.name += calibratedSuffix;
    return cluster;
}

Scenario calibrated(Scenario scenario, const Calibration& calibration)
{
    scenario.cluster = calibrated(std::move(scenario.cluster), calibration, scenario.workload.precision);
    for (const auto seconds : hostTimes)
        lengthen(scenario.stack.*seconds, calibration.factors.host);
    return scenario;
}

std::optional<std::string> describeMismatch(const Cluster& cluster, const Calibration& calibration)
{
    if (calibration.device.empty() || hasDevice(cluster, calibration.device))
        return std::nullopt;
    return fmt::format("the calibration {} was measured on {}, but is applied to {}", calibration.name,
                       calibration.device, cluster.groups.front().device.name);
}

void requireUncalibrated(const Cluster& cluster, const Calibration& calibration)
{
    if (isCalibrated(cluster.name) && calibration.factors != Factors())
        throw InputError(
            calibration.name, {},
            fmt::format("{} is calibrated already, and the factors would multiply", uncalibratedName(cluster.name)),
            "Choose the cluster and the stack afresh, and then apply it");
}

bool isCalibrated(std::string_view clusterName)
{
    return clusterName.ends_with(calibratedSuffix);
}

std::string_view uncalibratedName(std::string_view clusterName)
{
    return clusterName.substr(0, clusterName.size() - (isCalibrated(clusterName) ? calibratedSuffix.size() : 0));
}

} // namespace shardscope
