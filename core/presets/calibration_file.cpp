#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/json_writing.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <shardscope/version.h>

namespace shardscope {
namespace {

constexpr std::string_view deviceKey = "device_parameters";
constexpr std::string_view networkKey = "network_bandwidth";
constexpr std::string_view allReduceKey = "allreduce_parameters";
constexpr double bytesPerGigabit = 1.25e8;

std::vector<JsonNode> tripleOf(const JsonNode& list, std::string_view parts)
{
    std::vector<JsonNode> items = list.items();
    if (items.size() != 3)
        list.fail(fmt::format("the list has {}", formatCount(std::ssize(items), "entry", "entries")),
                  fmt::format("Give three: {}", parts));
    return items;
}

void readDevice(const JsonNode& list, MeasuredRates& rates)
{
    const std::vector<JsonNode> items = tripleOf(list, "seconds a byte, seconds a FLOP and the launch overhead");
    rates.memoryBytesPerS = 1 / std::max(1 / fastestBytesPerS, items[0].number(0, 1e-6));
    rates.flopsPerS = 1 / items[1].number(1e-18, 1e-9);
    rates.launchSeconds = items[2].number(0, 1);
}

double bytesPerSOf(const JsonNode& gigabitsPerS)
{
    return gigabitsPerS.number(0.01, fastestBytesPerS / bytesPerGigabit) * bytesPerGigabit;
}

/// We have one rate for a node's links, so pairs are averaged, as DistIR does for a group.
void readNetwork(const JsonNode& node, MeasuredRates& rates, Warnings& warnings)
{
    if (!node.isList()) {
        rates.linkBytesPerS = bytesPerSOf(node);
        return;
    }
    std::map<std::pair<int, int>, double> links;
    for (const JsonNode& item : node.items()) {
        const std::vector<JsonNode> entry = tripleOf(item, "source, destination and Gb/s");
        const int source = entry[0].count(0, maxDevices);
        const int destination = entry[1].count(0, maxDevices);
        if (source != destination)
            links[std::minmax(source, destination)] = bytesPerSOf(entry[2]);
    }
    std::vector<double> toHost;
    std::vector<double> toPeer;
    for (const auto& [ends, bytesPerS] : links)
        (ends.first == 0 ? toHost : toPeer).push_back(bytesPerS);
    const auto meanOf = [](const std::vector<double>& values) {
        return values.empty() ? 0
                              : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    };
    rates.hostLinkBytesPerS = meanOf(toHost);
    rates.linkBytesPerS = meanOf(toPeer);
    if (!toPeer.empty() && std::ranges::max(toPeer) > 1.25 * std::ranges::min(toPeer))
        warnings.push_back(node.note(fmt::format("the links differ; all are given their mean, {} Gb/s",
                                                 formatNumber(rates.linkBytesPerS / bytesPerGigabit))));
}

std::vector<CollectiveFit> readAllReduces(const JsonNode& object)
{
    std::vector<CollectiveFit> fits;
    for (const std::string& key : object.keys()) {
        const JsonNode list = object.at(key);
        const std::optional<std::vector<int>> size = parseCounts(key);
        if (!size || size->size() != 1 || size->front() > maxDevicesPerNode)
            list.fail("the key is not a group's size", fmt::format("Use a number up to {}", maxDevicesPerNode));
        const int ranks = size->front();
        const std::vector<JsonNode> terms = tripleOf(list, "seconds a gigabit, seconds a rank and fixed seconds");
        // The last two were fitted at one size, so only their sum means anything.
        const double fixedSeconds = std::clamp(terms[1].number(-1, 1) * ranks + terms[2].number(-1, 1), 0.0, 1.0);
        if (ranks > 1)
            fits.push_back(allReduceFit(ranks, terms[0].number(0, 1e3) / bytesPerGigabit, fixedSeconds));
    }
    std::ranges::sort(fits, {}, &CollectiveFit::ranks);
    return fits;
}

} // namespace

bool isDistirCalibration(const JsonNode& root)
{
    return root.mentions(deviceKey) || root.mentions(networkKey) || root.mentions(allReduceKey);
}

Calibration readDistirCalibration(const JsonNode& root, Warnings& warnings)
{
    root.read({}, {deviceKey, networkKey, allReduceKey}, warnings);
    Calibration calibration{
        std::filesystem::path(root.file()).stem().string(), "Measured by DistIR", {}, distirCalibrationConventions()};
    if (const std::optional<JsonNode> device = root.find(deviceKey))
        readDevice(*device, calibration.rates);
    if (const std::optional<JsonNode> network = root.find(networkKey))
        readNetwork(*network, calibration.rates, warnings);
    if (const std::optional<JsonNode> allReduces = root.find(allReduceKey))
        calibration.collectiveFits = readAllReduces(*allReduces);
    return calibration;
}

Calibration readCalibration(const JsonNode& root, Warnings& warnings)
{
    Calibration calibration;
    root.read(fieldsOf(calibration),
              {formatKey, versionKey, "written_by", "of_distir", "rates", "factors", allReduceFitsKey, collectivesKey},
              warnings);
    if (root.flagOr("of_distir", false))
        calibration.conventions = distirCalibrationConventions();
    if (const std::optional<JsonNode> rates = root.find("rates"))
        rates->read(fieldsOf(calibration.rates), {}, warnings);
    if (const std::optional<JsonNode> factors = root.find("factors"))
        factors->read(fieldsOf(calibration.factors), {}, warnings);

    calibration.collectiveFits = readCollectiveFits(root, warnings);
    return calibration;
}

std::string calibrationText(const Calibration& calibration)
{
    JsonValue object{{formatKey, keyOf(OwnFormat::Calibration)},
                     {versionKey, calibrationFormatVersion},
                     {"written_by", programName()}};
    object.update(jsonOf(calibration));
    object["of_distir"] = calibration.conventions == distirCalibrationConventions();
    object["rates"] = jsonOf(calibration.rates);
    object["factors"] = jsonOf(calibration.factors);
    writeCollectiveFits(object, calibration.collectiveFits);
    return jsonText(object);
}

} // namespace shardscope
