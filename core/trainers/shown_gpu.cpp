#include "core/base/text.h"
#include "core/presets/preset_nodes.h"
#include "core/trainers/run_config.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view amdDevice = "mi300x-192gb";

/// "NVIDIA H100 80GB HBM3". A model's name has a digit, which tells it from the maker's software.
std::optional<std::string> productNamedIn(std::string_view log)
{
    constexpr std::size_t longestName = 32;
    for (const std::string_view maker : {"NVIDIA GeForce RTX ", "NVIDIA RTX ", "NVIDIA ", "Tesla ", "AMD Instinct "}) {
        for (std::optional<std::string_view> rest = after(log, maker); rest; rest = after(*rest, maker)) {
            const std::string_view line = rest->substr(0, longestName);
            const std::string_view name = trimmed(line.substr(0, line.find_first_of("\n,;'\"()|[]")));
            const std::string_view model = name.substr(0, name.find_first_of(" -"));
            // RTX cards have a word before their number, as in "RTX PRO 6000".
            if ((model.find_first_of("0123456789") <= 2 || maker.ends_with("RTX ")) && !contains(model, "."))
                return fmt::format("{}{}", maker, name);
        }
    }
    return std::nullopt;
}

} // namespace

void readShownGpu(std::string_view log, RunConfig& config, Warnings& warnings)
{
    if (const std::optional<std::string> product = productNamedIn(log)) {
        if (const std::optional<std::string> device = devicePresetLike(*product))
            config.cluster = clusterWithDevice(*device);
        config.shownGpu = "the " + *product;
    } else if (contains(log, "gfx942")) {
        config.shownGpu = "AMD's gfx942";
        config.cluster = clusterWithDevice(amdDevice);
    } else if (const std::optional<std::string_view> rest = after(log, "gfx9")) {
        config.shownGpu = fmt::format("AMD's gfx9{}", rest->substr(0, 2));
    } else if (contains(log, "/opt/rocm") || contains(log, "amdhip64") || contains(log, "+rocm") ||
               contains(log, "RCCL version")) {
        config.shownGpu = "ROCm";
        config.cluster = clusterWithDevice(amdDevice);
        warnings.push_back(located(config.file, {},
                                   fmt::format("shows ROCm but not which of AMD's GPUs; unless a cluster is named, "
                                               "that is the {}",
                                               amdDevice)));
    }
}

} // namespace shardscope
