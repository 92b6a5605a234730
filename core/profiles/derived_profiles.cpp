#include "core/profiles/derived_profiles.h"

#include "core/base/ranges.h"
#include "core/scenario/fields.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardscope {
namespace {

/// Layers times cells. Each is a few numbers in memory and two lines of a file.
constexpr double mostValues = 2e6;

/// The measured ones, if there are any.
ProfileTable basisOf(const ProfileTable& table, const std::string& device)
{
    ProfileTable cells = filtered(table, [&](const ProfileCell& cell) { return cell.device == device; });
    if (!std::ranges::all_of(cells, &ProfileCell::synthetic))
        std::erase_if(cells, [](const ProfileCell& cell) { return cell.synthetic; });
    return cells;
}

void requireRoom(std::size_t cells, int layers)
{
    if (static_cast<double>(cells) * layers > mostValues)
        throw InputError({}, "profiles",
                         fmt::format("{} cells of {} layers are more than the limit of {} in all", cells, layers,
                                     formatCompact(mostValues)),
                         "Ask for fewer layers, batch sizes or devices");
}

void fillGrid(Model& model, const std::string& device, const Derivation& derivation, Warnings& warnings)
{
    const ProfileTable basis = basisOf(model.profiles, device);
    const std::set<int> tps = valuesOf(basis, &ProfileCell::tp, derivation.maxTp);
    const std::set<int> batches = valuesOf(basis, &ProfileCell::batch, derivation.maxBatch);
    requireRoom(model.profiles.size() + tps.size() * batches.size(), layerCount(model));
    const CellPredictor predictor(model, basis, derivation.rule, derivation.nodes);
    const std::size_t before = model.profiles.size();
    for (const int tp : tps) {
        for (const int batch : batches) {
            if (findCell(model.profiles, device, tp, batch) == nullptr)
                model.profiles.push_back(predictor.predict(tp, batch));
        }
    }
    if (model.profiles.size() == before)
        return;
    if (derivation.rule == DerivingRule::Doubling)
        warnings.push_back(fmt::format(
            "the doubling rule copies the {}'s memory to other batch sizes and tp, and charges tp no traffic", device));
    else if (repeatsMemory(basis, device))
        warnings.push_back(fmt::format(
            "the {}'s memory is scaled from its smallest cell and its parameters, since all cells list the same",
            device));
}

void setDepth(Model& model, int layers, DerivingRule rule)
{
    const double growth = static_cast<double>(layers) / layerCount(model);
    const auto stretch = [&](std::vector<double>& values) {
        const double mean =
            std::accumulate(values.begin() + 1, values.end() - 1, 0.0) / static_cast<double>(values.size() - 2);
        const bool isLevel = std::equal(values.begin() + 2, values.end() - 1, values.begin() + 1);
        std::vector<double> stretched(layers, rule == DerivingRule::Doubling || isLevel ? values[1] : mean);
        stretched.front() = values.front();
        stretched.back() = values.back();
        values = std::move(stretched);
    };
    std::vector<double> parameterBytes = profiledParameterBytes(model);
    stretch(parameterBytes);
    setProfiledLayers(model, parameterBytes, profiledActiveShare(model));
    for (ProfileCell& cell : model.profiles) {
        stretch(cell.layerSeconds);
        stretch(cell.layerMemoryBytes);
        cell.optimizerSeconds *= growth;
        cell.layerNormSumSeconds *= growth;
        cell.synthetic = true;
    }
}

ProfileCell onDevice(ProfileCell cell, const DerivedDevice& device, DerivingRule rule)
{
    for (double& seconds : cell.layerSeconds)
        seconds *= device.layerFactor;
    for (const auto figure :
         {&ProfileCell::gapSeconds, &ProfileCell::layerNormSumSeconds, &ProfileCell::embeddingSumSeconds})
        cell.*figure *= device.layerFactor;
    cell.optimizerSeconds *= device.optimizerFactor;
    // Data is loaded by the host.
    cell.dataLoadingSeconds *= rule == DerivingRule::Doubling ? device.layerFactor : 1;
    cell.device = device.label;
    cell.synthetic = true;
    return cell;
}

void addDevices(Model& model, const Derivation& derivation)
{
    const std::set<std::string> known = devicesOf(model.profiles);
    const std::string wanted = derivation.source.empty() ? mainDeviceOf(model.profiles) : derivation.source;
    const auto source =
        std::ranges::find_if(known, [&](const std::string& label) { return namesDevice(label, wanted); });
    if (source == known.end())
        throw InputError({}, wanted, "no profile is for this device",
                         fmt::format("Derive from {}", fmt::join(known, " or ")));
    for (const DerivedDevice& device : derivation.devices) {
        const auto isTaken = [&](const ProfileCell& cell) {
            return namesDevice(cell.device, device.label) && cell.device.size() == device.label.size();
        };
        if (std::ranges::any_of(model.profiles, isTaken))
            throw InputError({}, device.label, "there are profiles for this device already",
                             "Name another, or take its files out of the folder");
        for (std::size_t index = 0, count = model.profiles.size(); index < count; ++index) {
            if (model.profiles[index].device == *source)
                model.profiles.push_back(onDevice(model.profiles[index], device, derivation.rule));
        }
        requireRoom(model.profiles.size(), layerCount(model));
    }
}

/// What is written must be read again.
void requireReadable(const ProfileCell& cell)
{
    if (cell.iterationSeconds() > maxProfileSeconds || std::ranges::max(cell.layerMemoryBytes) > maxLayerBytes)
        throw InputError({}, fmt::format("{}, tp {}, batch {}", cell.device, cell.tp, cell.batch),
                         fmt::format("the cell would take more than {} s, or a layer more than {}",
                                     formatCompact(maxProfileSeconds), formatBytes(maxLayerBytes)),
                         "Ask for fewer layers or a smaller batch");
}

} // namespace

DerivedDevice deviceByRatio(std::string label, const Device& source, const Device& target)
{
    const auto flopsPerS = [](const Device& device) {
        return device.fp16FlopsPerS * device.matmulEfficiency * device.sustainedClock;
    };
    const auto bytesPerS = [](const Device& device) { return device.memoryBytesPerS * device.memoryEfficiency; };
    return {std::move(label), flopsPerS(source) / flopsPerS(target), bytesPerS(source) / bytesPerS(target)};
}

std::set<std::string> devicesOf(const ProfileTable& table)
{
    std::set<std::string> devices;
    for (const ProfileCell& cell : table)
        devices.insert(cell.device);
    return devices;
}

std::set<int> valuesOf(const ProfileTable& cells, int ProfileCell::* key, int most)
{
    std::set<int> values;
    for (const ProfileCell& cell : cells)
        values.insert(cell.*key);
    for (const int value : powersOfTwo(most > 0 ? most : *values.rbegin()))
        values.insert(value);
    return values;
}

std::string mainDeviceOf(const ProfileTable& table)
{
    return std::ranges::max(devicesOf(table), {}, [&](const std::string& device) {
        return std::ranges::count_if(table,
                                     [&](const ProfileCell& cell) { return !cell.synthetic && cell.device == device; });
    });
}

std::vector<int> powersOfTwo(int most)
{
    std::vector<int> values;
    for (std::int64_t value = 1; value <= most; value *= 2)
        values.push_back(static_cast<int>(value));
    return values;
}

Model deriveProfiles(Model model, const Derivation& derivation, Warnings& warnings)
{
    if (layerCount(model) < fewestProfiledLayers || std::ssize(model.layers) != layerCount(model))
        throw InputError(model.name, {}, "deriving needs a row for the embedding, for each layer and for the head",
                         "Open a folder of layer profiles");
    for (const std::string& device : devicesOf(model.profiles))
        fillGrid(model, device, derivation, warnings);
    if (derivation.layers > 0 && derivation.layers != layerCount(model)) {
        requireRoom(model.profiles.size(), derivation.layers);
        setDepth(model, derivation.layers, derivation.rule);
    }
    addDevices(model, derivation);
    std::ranges::for_each(model.profiles, requireReadable);
    sortCells(model.profiles);
    return model;
}

std::string describe(const PredictionErrors& errors)
{
    if (errors.cells == 0)
        return {};
    return fmt::format("Predicting each of the {} measured cells from the others, this rule is off by {} in time (at "
                       "worst {}) and {} in memory (at worst {}).",
                       errors.cells, formatPercent(errors.meanTime), formatPercent(errors.worstTime),
                       formatPercent(errors.meanMemory), formatPercent(errors.worstMemory));
}

} // namespace shardscope
