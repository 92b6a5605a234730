#include "tests/fit/kernels.h"

#include "core/base/ranges.h"
#include "core/base/statistics.h"
#include "core/cost/roofline.h"
#include "core/presets/preset_nodes.h"
#include "core/scenario/fields.h"
#include "tests/fit/kernel_timings.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope::fit {
namespace {

/// A constant is fitted only where there are timings of a kind that shows it.
struct KernelConstant {
    std::string_view key;
    KernelKind shownBy;
    double prior = 0; ///< that it is pulled towards, where others can make up for it
};

constexpr auto kernelConstants = std::to_array<KernelConstant>({
    {"matmul_efficiency", KernelKind::Bf16},
    {"fp8_efficiency", KernelKind::Fp8},
    {"scaled_fp8_share", KernelKind::Fp8Block},
    {"fp4_efficiency", KernelKind::Fp4},
    {"tile_overhead_depth", KernelKind::Bf16, 128},
    {"last_wave_loss", KernelKind::Bf16, 0.5},
    {"streaming_gain", KernelKind::Bf16},
    {"kernel_launch_s", KernelKind::Bf16},
    {"expert_efficiency", KernelKind::Experts},
    {"attention_efficiency", KernelKind::Attention},
    {"attention_overhead_keys", KernelKind::Attention, 256},
    {"efficiency", KernelKind::InNode},
    {"start_s", KernelKind::InNode},
    {"hop_s", KernelKind::InNode},
    {"ramp", KernelKind::InNode},
    {"switch_reduction_gain", KernelKind::InNode},
});

double ratioOf(const Timing& timing, const NodeGroup& nodes)
{
    const Roofline roofline(nodes, Precision::Bf16);
    const auto secondsEach = [&](const Work& work) {
        Price price = roofline.priceOf(work);
        if (auto* kernel = std::get_if<KernelPrice>(&price); kernel != nullptr && !timing.isSustained)
            kernel->sustainedClock = 1;
        return secondsOf(price);
    };
    return sumOf(timing.kernels, secondsEach) / timing.seconds;
}

Fields constantsOf(NodeGroup& nodes, std::span<const Timing> timings)
{
    Fields all = fieldsOf(nodes.device);
    append(all, fieldsOf(nodes.inside().link));
    Fields shown;
    for (const auto& [key, shownBy, prior] : kernelConstants) {
        if (std::ranges::count(timings, shownBy, &Timing::kind) > 0)
            shown.push_back(fieldNamed(all, key));
    }
    return shown;
}

/// Least absolute log error, by changing one constant at a time in ever smaller steps.
NodeGroup fitted(NodeGroup nodes, std::span<const Timing> timings)
{
    const Fields constants = constantsOf(nodes, timings);
    const auto pullOn = [](const Field& field) {
        constexpr double pullWeight = 0.003;
        const double prior = std::ranges::find(kernelConstants, field.key, &KernelConstant::key)->prior;
        return prior > 0 ? pullWeight * std::pow(std::log(field.binding.get() / prior), 2) : 0;
    };
    const auto loss = [&] {
        return sumOf(timings, [&](const Timing& timing) { return std::abs(std::log(ratioOf(timing, nodes))); }) /
                   static_cast<double>(timings.size()) +
               sumOf(constants, pullOn);
    };
    double least = loss();
    for (double step = 0.25; step > 1e-3;) {
        const double before = least;
        for (const Field& field : constants) {
            const Binding& constant = field.binding;
            for (const double factor : {1 + step, 1 / (1 + step)}) {
                const double kept = constant.get();
                constant.set(std::clamp(kept * factor, constant.domain.minimum, constant.domain.maximum));
                if (const double tried = loss(); tried < least * (1 - 1e-5))
                    least = tried;
                else
                    constant.set(kept);
            }
        }
        step = least < before ? step : step / 2;
    }
    return nodes;
}

/// A row of a table: the median error of each kind, and the mean error of all.
std::string errorsOf(std::span<const Timing> timings, const NodeGroup& nodes)
{
    EnumArray<KernelKind, std::vector<double>> errors;
    double sum = 0;
    for (const Timing& timing : timings)
        sum += errors[timing.kind].emplace_back(std::abs(ratioOf(timing, nodes) - 1));
    std::string row = fmt::format("| `{}` | {} |", nodes.device.name, timings.size());
    for (const KernelKind kind : allOf<KernelKind>())
        row += errors[kind].empty() ? " |" : fmt::format(" {:.0f}% |", 100 * median(errors[kind]));
    return row + fmt::format(" {:.0f}% |\n", 100 * sum / static_cast<double>(timings.size()));
}

} // namespace

void printKernelFits(const std::filesystem::path& folder)
{
    std::string ofPresets;
    std::string ofFits;
    for (const auto& [device, timings] : readKernelTimings(folder)) {
        const NodeGroup preset = clusterWithDevice(device).groups.front();
        NodeGroup best = fitted(preset, timings);
        for (const Field& constant : constantsOf(best, timings))
            fmt::print("kernels,{},{},{:.3g}\n", device, constant.key, constant.binding.get());
        ofPresets += errorsOf(timings, preset);
        ofFits += errorsOf(timings, best);
    }
    std::string header = "| device | timings |";
    for (const KernelKind kind : allOf<KernelKind>())
        header += fmt::format(" {} |", keyOf(kind));
    header += " all |";
    fmt::print("\nErrors with the presets\n{0}\n{1}\nWith the constants above\n{0}\n{2}", header, ofPresets, ofFits);
}

} // namespace shardscope::fit
