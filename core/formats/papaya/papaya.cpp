#include "core/formats/papaya/papaya.h"

#include "core/base/text.h"
#include "core/presets/preset_nodes.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view speedFile = "speed_results.json";
constexpr std::string_view memoryFile = "mem_results.json";
constexpr std::string_view limitFile = "max_batch_results.json";

/// Papaya plans with 80% of 16,000 MiB on a card of 16 GB.
constexpr double plannedShare = 0.8 * 1000 * bytesPerMiB / bytesPerGiB;

bool hasKnownName(const fs::path& path)
{
    const std::string name = lowercase(path.filename().string());
    return name == speedFile || name == memoryFile || name == limitFile;
}

bool isRecord(std::string_view line)
{
    return !trimmed(line).empty() && !trimmed(line).starts_with("//");
}

struct Entry {
    PapayaRecord record;
    const PapayaPlace* place;
    bool isMemoryRun; ///< its speed, if it has one, only repeats the speed file's
};

class PapayaReader {
public:
    PapayaReader(fs::path root, Warnings& warnings) : m_root(std::move(root)), m_warnings(warnings) {}

    void read(const fs::path& file, bool hasSpeedBeside)
    {
        const auto [place, isNew] = m_places.insert(papayaPlaceOf(file));
        if (isNew && place->device.empty())
            note(file, {},
                 fmt::format("the folder \"{}\" is not named like v100 or 4v100, so one GPU is assumed",
                             place->machine));
        const bool isMemoryFile = lowercase(file.filename().string()).starts_with("mem");
        const std::string text = plainLinesOf(readText(file), file.string());
        const std::vector<std::string_view> lines = split(text, '\n');
        if (std::ranges::none_of(lines, isRecord))
            note(file, {}, "the file is empty");
        for (int number = 1; number <= std::ssize(lines); ++number) {
            const std::string_view line = lines[number - 1];
            if (!isRecord(line))
                continue;
            if (number == std::ssize(lines) && number > 1 && line.find('}') == std::string_view::npos) {
                note(file, fmt::format("line {}", number), "the last record is cut short, and is left out");
                continue;
            }
            PapayaRecord record = readPapayaRecord(JsonNode::parseLine(line, file.string(), number), *place);
            // What fails with the memory profiler on may run without it.
            if (!isMemoryFile || !hasSpeedBeside || record.peakMemoryBytes)
                m_entries.push_back({std::move(record), &*place, isMemoryFile && hasSpeedBeside});
        }
    }

    Benchmarks finish() &&
    {
        Benchmarks benchmarks;
        benchmarks.table.name = lastNameOf(m_root);
        std::erase_if(m_entries, [&](const Entry& entry) {
            const PapayaRecord& record = entry.record;
            if (record.largestBatch > 0)
                benchmarks.limits.push_back(
                    {record.network, record.method, record.layers, entry.place->gpus, record.largestBatch});
            return record.batchPerGpu == 0 || (!record.failed && !record.samplesPerS && !record.peakMemoryBytes);
        });
        survey();
        std::vector<Run>& runs = benchmarks.table.runs;
        for (const Entry& entry : m_entries) {
            if (!entry.isMemoryRun)
                runs.push_back(runOf(entry));
        }
        addMemory(runs);
        return benchmarks;
    }

private:
    using Shape = std::pair<int, int>;

    void note(const fs::path& file, std::string_view place, std::string_view remark)
    {
        m_warnings.push_back(located(file.string(), place, remark));
    }

    void survey()
    {
        for (const auto& [record, place, isMemoryRun] : m_entries) {
            double& peak = m_largestPeakBytes[place->device];
            peak = std::max(peak, record.peakMemoryBytes.value_or(0));
            m_families[{record.network, record.precision}].insert(place->family);
            if (record.layers > 0 && !record.failed)
                m_shapes[record.network].insert({record.layers, record.hidden});
        }
    }

    /// A network that was run at several sizes, or by several scripts, gets a name for each.
    std::string modelOf(const Entry& entry)
    {
        const PapayaRecord& record = entry.record;
        std::string model = record.network;
        if (m_families[{record.network, record.precision}].size() > 1)
            model = entry.place->family + '/' + model;
        const std::set<Shape>& shapes = m_shapes[record.network];
        if (shapes.size() < 2 || record.layers == 0)
            return model;
        // A failure does not state its width.
        const auto alike = shapes.lower_bound({record.layers, record.hidden});
        const int hidden = alike != shapes.end() && alike->first == record.layers ? alike->second : record.hidden;
        return fmt::format("{} {}x{}", model, record.layers, hidden);
    }

    const Shared<RunSource>& sourceOf(const Entry& entry)
    {
        const PapayaPlace& place = *entry.place;
        const auto [known, isNew] = m_sources.try_emplace({&place, entry.record.method, entry.record.precision});
        if (!isNew)
            return known->second;
        RunSource source{.name = (fs::path(place.family) / place.machine).string(),
                         .path = m_root.string(),
                         .isMeasured = true,
                         .platform = {place.device + (place.variant.empty() ? "" : " " + place.variant),
                                      {},
                                      entry.record.precision,
                                      {}},
                         .method = entry.record.method};
        const auto [device, isNewDevice] = m_devices.try_emplace(place.device);
        if (isNewDevice && !place.device.empty())
            device->second = deviceCalled(place.device, m_largestPeakBytes[place.device]);
        if (const std::optional<Device>& preset = device->second) {
            source.capacityBytes = preset->memoryBytes;
            source.plannedBytes = plannedShare * nominalMemoryBytes(*preset);
        }
        return known->second = Shared(std::move(source));
    }

    Run runOf(const Entry& entry)
    {
        const PapayaRecord& record = entry.record;
        return {.model = modelOf(entry),
                .globalBatch = record.batchPerGpu * entry.place->gpus * record.microBatches,
                .dp = entry.place->gpus,
                .microBatches = record.microBatches,
                .stepSeconds = entry.isMemoryRun ? std::nullopt : record.stepSeconds,
                .samplesPerS = entry.isMemoryRun ? std::nullopt : record.samplesPerS,
                .peakMemoryBytes = record.peakMemoryBytes,
                .details = {},
                .source = sourceOf(entry)};
    }

    /// A memory file's last peak for a batch goes to the timed runs that lack one, or else makes a row of its own.
    void addMemory(std::vector<Run>& runs)
    {
        const auto keyOf = [](const Run& run) { return std::tuple(run.model, &*run.source, run.microBatch()); };
        std::map<std::tuple<std::string, const RunSource*, int>, std::vector<std::size_t>> rows;
        std::vector<bool> hasOwnPeak;
        for (const Run& run : runs) {
            if (!run.failed())
                rows[keyOf(run)].push_back(hasOwnPeak.size());
            hasOwnPeak.push_back(run.peakMemoryBytes.has_value());
        }
        for (const Entry& entry : m_entries) {
            if (!entry.isMemoryRun)
                continue;
            const Run run = runOf(entry);
            std::vector<std::size_t>& alike = rows[keyOf(run)];
            if (alike.empty()) {
                alike.push_back(runs.size());
                runs.push_back(run);
                hasOwnPeak.push_back(false);
            }
            for (const std::size_t row : alike) {
                if (!hasOwnPeak[row])
                    runs[row].peakMemoryBytes = run.peakMemoryBytes;
            }
        }
    }

    fs::path m_root;
    Warnings& m_warnings;
    std::set<PapayaPlace> m_places;
    std::vector<Entry> m_entries;
    std::map<std::string, double> m_largestPeakBytes;
    std::map<std::string, std::optional<Device>> m_devices;
    std::map<std::string, std::set<Shape>> m_shapes;
    std::map<std::pair<std::string, std::string>, std::set<std::string>> m_families;
    std::map<std::tuple<const PapayaPlace*, std::string, std::string>, Shared<RunSource>> m_sources;
};

} // namespace

bool isPapayaFile(std::string_view text, const fs::path& path)
{
    constexpr std::size_t longestStart = 1 << 16;
    const std::vector<std::string_view> lines = split(text.substr(0, longestStart), '\n');
    const auto first = std::ranges::find_if(lines, isRecord);
    if (first == lines.end())
        return hasKnownName(path);
    return first->find("\"network\"") != std::string_view::npos &&
           first->find("batch_size\"") != std::string_view::npos;
}

std::vector<fs::path> papayaFilesIn(const fs::path& folder)
{
    // Enough for the tool's whole checkout, without going through someone's whole disk.
    constexpr int deepest = 5;
    constexpr int mostEntries = 200'000;
    std::vector<fs::path> files;
    std::error_code error;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
    for (int seen = 0; !error && entry != fs::end(entry) && seen < mostEntries; entry.increment(error), ++seen) {
        const std::string name = lowercase(entry->path().filename().string());
        if (entry.depth() >= deepest || name.starts_with('.') || name.starts_with("old_") ||
            name.find("_archive") != std::string::npos)
            entry.disable_recursion_pending();
        if (std::error_code ignored; hasKnownName(entry->path()) && entry->is_regular_file(ignored))
            files.push_back(entry->path());
    }
    std::ranges::sort(files);
    return files;
}

Benchmarks readPapaya(std::span<const fs::path> files, const fs::path& root, Warnings& warnings)
{
    PapayaReader reader(root, warnings);
    for (const fs::path& file : files) {
        const auto isSpeedBeside = [&](const fs::path& other) {
            return other.parent_path() == file.parent_path() && lowercase(other.filename().string()) == speedFile;
        };
        reader.read(file, std::ranges::any_of(files, isSpeedBeside));
    }
    return std::move(reader).finish();
}

} // namespace shardscope
