#include "core/base/text.h"
#include "core/formats/papaya/papaya.h"
#include "core/runs/memory_methods.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace shardscope {
namespace {

constexpr int largestBatch = 1 << 20;
constexpr double largestFigure = 1e15;

/// A larger peak is in bytes, and a smaller one in MiB.
constexpr double mostMebibytes = 1e7;

/// A recorded step time that is further than this from batch / ips is in some other unit.
constexpr double widestTimeRatio = 1.4;

/// Apex's level O0 is fp32.
std::string precisionAt(std::string_view level)
{
    return level == "o0" ? "fp32" : fmt::format("fp16 O{}", level.substr(1));
}

/// A label joins its savers with "-" or "_". Swin's failures put their precision before those.
void readMethod(const JsonNode& line, PapayaRecord& record)
{
    const std::optional<JsonNode> named = line.find(line.mentions("alg") ? "alg" : "algorithm");
    std::string label = named ? lowercase(named->text()) : "";
    std::ranges::replace(label, '_', '-');
    MemoryMethod savers{.checkpoint = line.flagOr("ckpt", false)};
    std::vector<std::string> unknown;
    for (const std::string_view word : split(label, '-')) {
        if (word == "fp32" || word.starts_with("fp16o"))
            record.precision = word == "fp32" ? precisionAt("o0") : precisionAt(word.substr(4));
        else if (word == "ckpt" || word == "checkpoint")
            savers.checkpoint = true;
        else if (word == "l1" || word == "l4bit" || word == "quantize")
            savers.quantize = true;
        else if (word == "swap")
            savers.swap = true;
        else if (word == "cpu" && label.ends_with("cpu-off"))
            savers.checkpoint = savers.swap = true;
        else if (!word.empty() && word != "none" && word != "exact" && word != "off")
            unknown.emplace_back(word);
    }
    if (unknown.empty() || nameOf(savers) != exactMethod)
        unknown.emplace_back(nameOf(savers));
    record.method = joined(unknown, "+");
}

std::optional<double> positive(const JsonNode& line, std::string_view key)
{
    constexpr double smallestFigure = 1e-9;
    const double value = line.numberOr(key, 0, -1, largestFigure);
    return value >= smallestFigure ? std::optional(value) : std::nullopt;
}

void readFigures(const JsonNode& line, int gpus, PapayaRecord& record)
{
    // The lines that spell it "alg" give the batch and the peak of all the GPUs together.
    const int sharedBy = line.mentions("alg") ? gpus : 1;
    const JsonNode batch = line.at("batch_size");
    const int stated = batch.count(1, largestBatch);
    if (stated % sharedBy != 0 || 1.0 * stated * gpus * record.microBatches > maxGlobalBatch)
        batch.fail(fmt::format("{} is no batch for {} GPUs", stated, gpus),
                   "Check it, and the count in the folder's name");
    record.batchPerGpu = stated / sharedBy;

    record.samplesPerS = positive(line, "ips");
    record.failed = line.find("ips") && !record.samplesPerS;
    if (const std::optional<double> peak = positive(line, line.find("peak") ? "peak" : "peak_mem");
        peak && !record.failed)
        record.peakMemoryBytes = *peak * (*peak > mostMebibytes ? 1 : bytesPerMiB) / sharedBy;
    if (!record.samplesPerS)
        return;
    // BERT's "bacth_time" is of the last step alone, and is not used.
    const double implied = 1.0 * record.batchPerGpu * gpus * record.microBatches / *record.samplesPerS;
    const double recorded = positive(line, "batch_time").value_or(implied);
    record.stepSeconds = std::abs(std::log(recorded / implied)) < std::log(widestTimeRatio) ? recorded : implied;
}

} // namespace

PapayaPlace papayaPlaceOf(const std::filesystem::path& file)
{
    std::error_code error;
    std::filesystem::path folder = std::filesystem::absolute(file, error).lexically_normal().parent_path();
    if (lowercase(folder.filename().string()) == "results")
        folder = folder.parent_path();
    PapayaPlace place{.family = folder.parent_path().filename().string(),
                      .machine = folder.filename().string(),
                      .device = {},
                      .variant = {}};
    // The name is a count, a device and a variant, of which only the device is needed: "4xv100", "a100_nvlink".
    const std::string name = lowercase(place.machine);
    std::string_view rest = name;
    const auto take = [&rest](std::string_view letters) {
        const std::string_view taken = rest.substr(0, rest.find_first_not_of(letters));
        rest.remove_prefix(taken.size());
        return taken;
    };
    constexpr std::string_view digits = "0123456789";
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
    const std::string_view count = take(digits);
    if (!count.empty() && rest.size() > 1 && contains("x_-", rest.substr(0, 1)))
        rest.remove_prefix(1);
    const std::string_view series = take(letters);
    const std::string_view number = take(digits);
    const std::string_view suffix = take(letters);
    const bool isSeries = series.size() == 1 || series == "mi" || series == "gh" || series == "gb" || series == "rtx";
    if (isSeries && !number.empty() && number.size() <= 4 && suffix.size() <= 1 && count.size() <= 4 &&
        !count.starts_with('0') && (rest.empty() || contains("-_ ", rest.substr(0, 1)))) {
        std::from_chars(count.begin(), count.end(), place.gpus);
        place.device = fmt::format("{}{}{}", series, number, suffix);
        place.variant = rest.substr(rest.empty() ? 0 : 1);
    }
    return place;
}

PapayaRecord readPapayaRecord(const JsonNode& line, const PapayaPlace& place)
{
    PapayaRecord record{.network = std::string(trimmed(line.at("network").text())),
                        .method = {},
                        .precision = lowercase(place.family).ends_with("fp16") ? "fp16" : "",
                        .layers = line.countOr("layer_num", 0, 1, maxLayers),
                        .hidden = line.countOr("hidden_size", 0, 1, maxHidden),
                        .microBatches = line.countOr("grad_acc", 1, 1, largestBatch)};
    if (const std::optional<JsonNode> level = line.find("fp16")) {
        constexpr auto levels = std::to_array<EnumName>({{"o0", {}}, {"o1", {}}, {"o2", {}}, {"o3", {}}});
        record.precision = level->isText() ? precisionAt(levels[level->choice(levels)].key)
                           : level->flag() ? "fp16"
                                           : "fp32";
    }
    readMethod(line, record);
    if (line.mentions("max_batch_size") && !line.mentions("batch_size"))
        record.largestBatch = std::max(0, line.countOr("max_batch_size", 0, -1, largestBatch));
    else
        readFigures(line, place.gpus, record);
    return record;
}

} // namespace shardscope
