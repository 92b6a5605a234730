#include "core/scenario/profile.h"

#include "core/base/ranges.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>

namespace shardscope {
namespace {

/// Of bytes against the batch size, by least squares. Nothing with one batch size.
std::optional<double> slopeOf(const std::map<double, double>& batchOfBytes)
{
    const auto count = static_cast<double>(batchOfBytes.size());
    double sumX = 0;
    double sumY = 0;
    double sumXX = 0;
    double sumXY = 0;
    for (const auto& [bytes, batch] : batchOfBytes) {
        sumX += batch;
        sumY += bytes;
        sumXX += batch * batch;
        sumXY += batch * bytes;
    }
    const double spread = count * sumXX - sumX * sumX;
    return spread > 0 ? std::optional((count * sumXY - sumX * sumY) / spread) : std::nullopt;
}

} // namespace

double ProfileCell::computeSeconds() const
{
    return std::accumulate(layerSeconds.begin(), layerSeconds.end(), 0.0);
}

double ProfileCell::iterationSeconds() const
{
    return computeSeconds() + gapSeconds + dataLoadingSeconds + optimizerSeconds + layerNormSumSeconds +
           embeddingSumSeconds;
}

double ProfileCell::memoryBytes() const
{
    return std::accumulate(layerMemoryBytes.begin(), layerMemoryBytes.end(), 0.0);
}

void sortCells(ProfileTable& table)
{
    std::ranges::sort(table, {}, [](const ProfileCell& cell) { return std::tie(cell.device, cell.tp, cell.batch); });
}

bool namesDevice(std::string_view label, std::string_view deviceName)
{
    const auto isSameLetter = [](unsigned char one, unsigned char other) {
        return std::tolower(one) == std::tolower(other);
    };
    return std::ranges::equal(label, deviceName.substr(0, label.size()), isSameLetter) &&
           (deviceName.size() == label.size() || deviceName[label.size()] == '-');
}

std::string profileLabelOf(std::string_view deviceName)
{
    // Many cards are an RTX, so for those the model's words count too.
    const bool isRtx = deviceName.starts_with("rtx-") && deviceName.ends_with("gb");
    std::string label(deviceName.substr(0, isRtx ? deviceName.rfind('-') : deviceName.find('-')));

    for (char& letter : label)
        letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return label;
}

bool isProfiled(const ProfileTable& table, std::string_view deviceName)
{
    return std::ranges::any_of(table, [&](const ProfileCell& cell) { return namesDevice(cell.device, deviceName); });
}

const ProfileCell* findCell(const ProfileTable& table, std::string_view deviceName, int tp, int batch)
{
    return firstWhere(table, [&](const ProfileCell& cell) {
        return cell.tp == tp && cell.batch == batch && namesDevice(cell.device, deviceName);
    });
}

std::vector<ProfilePiece> piecesOf(const ProfileTable& table, std::string_view deviceName, int tp, int batch)
{
    std::vector<ProfilePiece> pieces;
    while (batch > 0) {
        const ProfileCell* largest = nullptr;
        for (const ProfileCell& cell : table) {
            if (cell.tp == tp && cell.batch <= batch && (largest == nullptr || cell.batch > largest->batch) &&
                namesDevice(cell.device, deviceName))
                largest = &cell;
        }
        if (largest == nullptr)
            return {};
        pieces.push_back({largest, batch / largest->batch});
        batch %= largest->batch;
    }
    return pieces;
}

bool repeatsMemory(const ProfileTable& table, std::string_view device)
{
    const auto first = std::ranges::find(table, device, &ProfileCell::device);
    return std::ranges::count(table, device, &ProfileCell::device) > 1 &&
           std::ranges::all_of(table, [&](const ProfileCell& cell) {
               return cell.device != device || cell.layerMemoryBytes == first->layerMemoryBytes;
           });
}

MemorySplit splitMemory(const ProfileTable& table, const ProfileCell& cell, int layer, double parameterBytes)
{
    const auto isInSeries = [&](const ProfileCell& other) {
        return other.tp == cell.tp && other.device == cell.device;
    };
    const bool onlyMeasured = std::ranges::count_if(table, [&](const ProfileCell& other) {
                                  return !other.synthetic && isInSeries(other);
                              }) > 1;
    const double measuredBytes = cell.layerMemoryBytes[layer];

    // Metis's generator copies memory to larger batches, so a figure counts only for the smallest batch that has it.
    std::map<double, double> batchOfBytes{{measuredBytes, cell.batch}};
    for (const ProfileCell& other : table) {
        if (isInSeries(other) && !(onlyMeasured && other.synthetic)) {
            double& batch = batchOfBytes.try_emplace(other.layerMemoryBytes[layer], other.batch).first->second;
            batch = std::min<double>(batch, other.batch);
        }
    }
    const double ownBatch = batchOfBytes[measuredBytes];
    if (onlyMeasured && cell.synthetic)
        batchOfBytes.erase(measuredBytes);

    // 16 bytes for each 16-bit weight.
    constexpr double statePerWeightByte = 8;
    const double slope =
        slopeOf(batchOfBytes).value_or((measuredBytes - statePerWeightByte * parameterBytes / cell.tp) / ownBatch);
    const double growingBytes = std::clamp(slope * ownBatch, 0.0, measuredBytes);
    return {measuredBytes - growingBytes, growingBytes / cell.batch};
}

} // namespace shardscope
