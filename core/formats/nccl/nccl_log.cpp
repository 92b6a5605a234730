#include "core/formats/nccl/nccl_log.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace shardscope {
namespace {

constexpr std::string_view nameLabel = "Collective test starting:";
constexpr std::string_view settingsLabel = "# nThread";

constexpr std::string_view devicesLabel = "# Using devices";

/// In the order of Traffic.
constexpr auto programs = std::to_array<std::string_view>(
    {"alltoall_perf", "all_reduce_perf", "all_gather_perf", "reduce_scatter_perf", "sendrecv_perf"});

using Cells = std::vector<std::string_view>;

/// The lines of one test.
struct Section {
    int firstLine = 0;
    bool hasSettings = false;
    CollectiveTest test{};
    std::set<std::string_view> hosts{};
    Cells header{};
    std::size_t prefixLetters = 0; ///< that a launcher puts before each line
    bool sums = false;
    bool hasRoot = false;
    std::string failure{};

    std::optional<std::string_view> cell(const Cells& row, std::string_view column) const
    {
        const auto index = static_cast<std::size_t>(std::ranges::find(header, column) - header.begin());
        return index < header.size() && index < row.size() ? std::optional(row[index]) : std::nullopt;
    }

    std::optional<double> number(const Cells& row, std::string_view column) const
    {
        return parseNumber(cell(row, column).value_or(""));
    }
};

std::optional<Traffic> collectiveNamedIn(std::string_view text)
{
    const auto letters = [](std::string_view name) { return joined(letterWordsOf(name), ""); };
    const std::string haystack = letters(text);
    for (const Traffic traffic : allOf<Traffic>()) {
        const std::string_view program = programs[static_cast<std::size_t>(traffic)];
        if (contains(haystack, letters(program.substr(0, program.rfind('_')))))
            return traffic;
    }
    return std::nullopt;
}

/// "#  Rank  0 Group  0 Pid 377129 on node-5 device  0 [0000:9d:00] NVIDIA H100". Split groups all run at once, and
/// alike.
void readRank(std::string_view line, Section& section)
{
    const Cells words = wordsOf(line);
    const auto following = [&](std::string_view label) {
        const auto at = std::ranges::find(words, label);
        return words.end() - at > 1 ? at[1] : std::string_view();
    };
    if (!following("Group").empty() && following("Group") != "0")
        return;
    section.hosts.insert(following("on"));
    section.test.group = {section.test.device.empty() ? 1 : section.test.group.ranks + 1,
                          static_cast<int>(section.hosts.size())};
    section.test.device = trimmed(after(line, "] ").value_or("GPU"));
}

void readRow(std::string_view line, int number, Section& section)
{
    Cells row = wordsOf(line.substr(std::min(section.prefixLetters, line.size())));
    const std::optional<double> bytes = section.number(row, "size");
    if (!bytes || !section.number(row, "count"))
        return;
    // Some versions leave the operation blank where there is none.
    if (section.number(row, "redop"))
        row.insert(row.begin() + (std::ranges::find(section.header, "redop") - section.header.begin()), "none");
    std::optional<double> microseconds = section.number(row, "time");
    if (section.cell(row, "cputime")) {
        // That is only the time to enqueue it. The real one is behind the bandwidth, which is printed to 0.01 GB/s.
        constexpr double leastExactGbPerS = 0.25;
        const std::optional<double> gbPerS = section.number(row, "algbw");
        if (gbPerS && *gbPerS < leastExactGbPerS)
            return;
        microseconds = gbPerS ? std::optional(*bytes / *gbPerS / 1e3) : std::nullopt;
    }
    const std::optional<double> bus = section.number(row, "busbw");
    if (!microseconds || !bus || *microseconds <= 0 || *microseconds > 1e12 || *bytes < 0 || *bytes > 1e15 ||
        std::abs(*bus) > 1e9) {
        section.failure = fmt::format("line {} has no result", number);
        return;
    }
    if (section.number(row, "#wrong") > 0)
        section.failure = fmt::format("line {} has wrong values", number);
    section.test.timings.push_back({*bytes, *microseconds / 1e6, *bus * 1e9});
    section.sums = section.cell(row, "redop").value_or("none") != "none";
    section.hasRoot = section.number(row, "root") >= 0;
}

void readLine(std::string_view line, int number, Section& section)
{
    if (contains(line, " failure") || (contains(line, "Out of bounds values") && contains(line, "FAILED"))) {
        if (section.failure.empty())
            section.failure = fmt::format("line {} says \"{}\"", number, trimmed(line).substr(0, 160));
    } else if (contains(line, " Rank ") && contains(line, " Pid ")) {
        readRank(line.substr(line.find(" Rank ")), section);
    } else if (const std::size_t mark = line.find('#');
               mark != std::string_view::npos && contains(line, " size ") && contains(line, "busbw")) {
        section.header = wordsOf(line.substr(mark + 1));
        section.prefixLetters = mark;
    } else {
        readRow(line, number, section);
    }
}

std::vector<Section> sectionsOf(std::string_view text)
{
    std::vector<Section> sections;
    for (int number = 0; const std::string_view line : split(text, '\n')) {
        ++number;
        const std::optional<std::string_view> name = after(line, nameLabel);
        const bool isSettings = contains(line, settingsLabel);
        // An excerpt may begin at the list of devices.
        const bool listsAgain = contains(line, devicesLabel) && (sections.empty() || !sections.back().hosts.empty());
        if (name || listsAgain ||
            (isSettings && (sections.empty() || sections.back().hasSettings || !sections.back().hosts.empty())))
            sections.push_back({.firstLine = number});
        if (sections.empty())
            continue;
        if (name)
            sections.back().test.name = trimmed(*name);
        sections.back().hasSettings |= isSettings;
        readLine(line, number, sections.back());
    }
    return sections;
}

/// Bus bandwidth is the message's size over the time, times a share that tells most collectives apart.
std::vector<Traffic> collectivesThatSuit(const Section& section)
{
    const CollectiveTest& test = section.test;
    const double share = test.largest().busBytesPerS * test.largest().seconds / test.largest().bytes;
    const double others = (test.group.ranks - 1.0) / test.group.ranks;
    std::vector<Traffic> suiting;
    for (const auto& [traffic, own, sums] : {std::tuple(Traffic::AllReduce, 2 * others, true),
                                             {Traffic::ReduceScatter, others, true},
                                             {Traffic::AllGather, others, false},
                                             {Traffic::AllToAll, others, false},
                                             {Traffic::SendRecv, 1.0, section.sums}}) {
        if (std::abs(share / own - 1) < 0.03 && sums == section.sums && !section.hasRoot)
            suiting.push_back(traffic);
    }
    return suiting;
}

/// Older versions do not say what ran.
void infer(Section& section, const std::string& file, Warnings& warnings)
{
    CollectiveTest& test = section.test;
    test.isNamed = false;
    const std::vector<Traffic> suiting = collectivesThatSuit(section);
    const std::optional<Traffic> named = collectiveNamedIn(lastNameOf(file));
    if (named && hasItem(suiting, *named))
        test.collective = named;
    else if (!suiting.empty())
        test.collective = suiting.front();
    test.name = test.collective ? programs[static_cast<std::size_t>(*test.collective)] : "unknown";
    if (test.collective != named && suiting.size() > 1)
        warnings.push_back(
            located(file, fmt::format("line {}", section.firstLine),
                    fmt::format("the test is not named, and is taken for {}; if it is {}, put that in the file's name",
                                test.name, programs[static_cast<std::size_t>(suiting[1])])));
}

} // namespace

bool isNcclLog(std::string_view text)
{
    return contains(text, settingsLabel) || contains(text, devicesLabel);
}

CollectiveTests readNcclLog(std::string_view text, const std::string& file, Warnings& warnings)
{
    CollectiveTests found;
    std::vector<std::string> failures;
    for (Section& section : sectionsOf(text)) {
        CollectiveTest& test = section.test;
        if (section.failure.empty() && (test.timings.empty() || test.device.empty()))
            section.failure = test.timings.empty() ? "it has no results" : "it lists no devices";
        if (!section.failure.empty()) {
            failures.push_back(fmt::format("line {}: {} failed: {}", section.firstLine,
                                           test.name.empty() ? "the test" : test.name, section.failure));
            continue;
        }
        if (test.name.empty())
            infer(section, file, warnings);
        else if (!contains(test.name, "alltoallv"))
            test.collective = collectiveNamedIn(test.name);
        found.tests.push_back(std::move(test));
    }
    if (found.tests.empty())
        throw InputError(file, {},
                         failures.empty() ? "holds no test"
                                          : failures.front() + (failures.size() > 1 ? "; so did the others" : ""),
                         "Run nccl-tests again, with NCCL_DEBUG=INFO to see why it fails");
    for (const std::string& failure : failures)
        warnings.push_back(located(file, {}, failure + "; it is left out"));
    return found;
}

} // namespace shardscope
