#include "tests/fit/kernels.h"

#include "core/base/ranges.h"
#include "core/cost/roofline.h"
#include "core/presets/presets.h"
#include "core/scenario/fields.h"
#include "core/syntax/csv_table.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace shardscope::fit {
namespace {

enum class KernelKind : std::uint8_t { Bf16Gemm, Fp8Gemm, Attention };
constexpr std::array kernelKinds{KernelKind::Bf16Gemm, KernelKind::Fp8Gemm, KernelKind::Attention};

struct Timing {
    KernelKind kind;
    std::vector<Work> kernels;
    double seconds;
};

using TimingsByDevice = std::map<std::string, std::vector<Timing>>;

constexpr auto kernelConstants = std::to_array<std::string_view>(
    {"matmul_efficiency", "fp8_efficiency", "tile_overhead_depth", "last_wave_loss", "attention_efficiency",
     "attention_overhead_keys", "memory_efficiency", "kernel_launch_s"});

/// The first three columns are the GPU, the number format and the time. `timingOf` gets the others as numbers.
template <class TimingOf>
void readTimings(const std::filesystem::path& file, std::span<const EnumName> header, TimingsByDevice& timings,
                 const TimingOf& timingOf)
{
    constexpr std::size_t firstSize = 3;
    const std::string text = readText(file);
    std::optional<CsvTable> table = CsvTable::open(text, header, static_cast<int>(header.size()), file.string());
    if (!table)
        throw InputError(file.string(), {}, "no header row was found", "It needs " + keyList(header));
    Warnings unreported;
    table->readHeader(unreported);
    while (table->nextRow()) {
        std::vector<double> sizes;
        for (std::size_t column = firstSize; column < header.size(); ++column)
            sizes.push_back(table->number(column).value_or(0));
        if (const std::optional<Timing> timing = timingOf(table->text(1), sizes, table->number(2).value_or(0) / 1e6))
            timings[std::string(table->text(0))].push_back(*timing);
    }
}

std::optional<Timing> gemmTiming(std::string_view format, std::span<const double> sizes, double seconds)
{
    const Matmul gemm{.rows = sizes[0], .columns = sizes[1], .depth = sizes[2], .fp8 = format == "fp8"};
    // An fp8 timing is of a whole linear layer, which first casts its input from two bytes to one.
    if (gemm.fp8)
        return Timing{KernelKind::Fp8Gemm, {MemoryBound{3 * gemm.rows * gemm.depth}, gemm}, seconds};
    return format == "bf16" ? std::optional(Timing{KernelKind::Bf16Gemm, {gemm}, seconds}) : std::nullopt;
}

/// Causal, and forward only.
std::optional<Timing> attentionTiming(std::string_view format, std::span<const double> sizes, double seconds)
{
    const double tokens = sizes[0] * sizes[1];
    const double keys = sizes[1] / 2;
    const double queries = tokens * sizes[2];
    const double headSize = sizes[4];
    const FusedAttention attention{4 * queries * keys * headSize, keys, queries, headSize,
                                   4 * headSize * (queries + tokens * sizes[3])};
    return format == "bf16" ? std::optional(Timing{KernelKind::Attention, {attention}, seconds}) : std::nullopt;
}

double ratioOf(const Timing& timing, const NodeGroup& nodes)
{
    const Roofline roofline(nodes, Precision::Bf16);
    return sumOf(timing.kernels, [&](const Work& work) { return secondsOf(roofline.priceOf(work)); }) / timing.seconds;
}

/// Least absolute log error, by changing one constant at a time in ever smaller steps.
NodeGroup fitted(NodeGroup nodes, std::span<const Timing> timings)
{
    const auto loss = [&] {
        return sumOf(timings, [&](const Timing& timing) { return std::abs(std::log(ratioOf(timing, nodes))); });
    };
    const Fields fields = fieldsOf(nodes.device);
    double least = loss();
    for (double step = 0.25; step > 1e-3;) {
        const double before = least;
        for (const std::string_view key : kernelConstants) {
            const Binding& constant = fieldNamed(fields, key).binding;
            for (const double factor : {1 + step, 1 / (1 + step)}) {
                const double kept = constant.get();
                constant.set(std::clamp(kept * factor, constant.domain.minimum, constant.domain.maximum));
                if (const double tried = loss(); tried < least * (1 - 1e-6))
                    least = tried;
                else
                    constant.set(kept);
            }
        }
        step = least < before ? step : step / 2;
    }
    return nodes;
}

std::string errorsOf(std::span<const Timing> all, KernelKind kind, const NodeGroup& before, const NodeGroup& after)
{
    const std::vector<Timing> timings = filtered(all, [kind](const Timing& timing) { return timing.kind == kind; });
    const auto mean = [&](const NodeGroup& nodes) {
        return formatPercent(
            sumOf(timings, [&](const Timing& timing) { return std::abs(ratioOf(timing, nodes) - 1); }) /
            static_cast<double>(timings.size()));
    };
    return timings.empty() ? "" : fmt::format("{}; {}", mean(before), mean(after));
}

} // namespace

void printKernelFits(const std::filesystem::path& folder)
{
    TimingsByDevice timings;
    readTimings(folder / "gemm.csv",
                std::to_array<EnumName>({{"gpu", {}}, {"dtype", {}}, {"time_us", {}}, {"m", {}}, {"n", {}}, {"k", {}}}),
                timings, gemmTiming);
    readTimings(folder / "attention_prefill.csv",
                std::to_array<EnumName>({{"gpu", {}},
                                         {"dtype", {}},
                                         {"time_us", {}},
                                         {"batch", {}},
                                         {"seq_len", {}},
                                         {"heads", {}},
                                         {"kv_heads", {}},
                                         {"head_dim", {}}}),
                timings, attentionTiming);

    std::string errors = "\nMean error with the preset, and fitted: bf16 GEMMs, fp8 GEMMs, attention\n";
    for (const auto& [device, own] : timings) {
        if (!findPreset(OwnFormat::Device, device))
            continue;
        NodeGroup preset;
        preset.device = devicePreset(device);
        // A kernel timed by itself is over before the clock drops.
        preset.device.sustainedClock = 1;
        NodeGroup best = fitted(preset, own);
        const Fields fields = fieldsOf(best.device);
        for (const std::string_view key : kernelConstants)
            fmt::print("device,{},{},{:.3g}\n", device, key, fieldNamed(fields, key).binding.get());
        errors += fmt::format("| `{}` | {} |", device, own.size());
        for (const KernelKind kind : kernelKinds)
            errors += fmt::format(" {} |", errorsOf(own, kind, preset, best));
        errors += '\n';
    }
    fmt::print("{}", errors);
}

} // namespace shardscope::fit
