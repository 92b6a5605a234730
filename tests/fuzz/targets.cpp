#include "tests/fuzz/targets.h"

#include "core/analysis/run_filter.h"
#include "core/io/calibration_file.h"
#include "core/io/chrome_trace.h"
#include "core/io/deepspeed_config.h"
#include "core/io/figure_style.h"
#include "core/io/hf_config.h"
#include "core/io/madmax.h"
#include "core/io/measured_csv.h"
#include "core/io/megatron_log.h"
#include "core/io/metis_profiles.h"
#include "core/io/nccl_log.h"
#include "core/io/plain_lines.h"
#include "core/io/run_csv.h"
#include "core/io/scenario_file.h"
#include "core/io/study_text.h"
#include "core/io/text_file.h"
#include "core/io/torchtitan_config.h"
#include "core/lessons/formula.h"
#include "core/lessons/lesson.h"
#include "core/scenario/quantity.h"
#include "core/study/study.h"
#include "tests/fuzz/uses.h"

#include <fmt/core.h>

#include <fstream>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

namespace shardscope::fuzz {
namespace {

template <auto read>
void ofJson(std::string_view bytes)
{
    Warnings warnings;
    use(read(JsonNode::parse(bytes, "file"), warnings));
}

template <auto read>
void ofLines(std::string_view bytes)
{
    Warnings warnings;
    use(read(plainLinesOf(decodeText(std::string(bytes)), "file"), "file", warnings));
}

/// For the readers that take a path. The file is in memory.
std::filesystem::path fileWith(std::string_view bytes)
{
    static const std::string path = fmt::format("/proc/self/fd/{}", ::memfd_create("fuzz", 0));
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

void anyFile(std::string_view bytes)
{
    use(readInput(fileWith(bytes)).contents);
}

void scenario(std::string_view bytes)
{
    Warnings warnings;
    const JsonNode root = JsonNode::parse(bytes, "file");
    const Scenario read = readScenario(root, warnings);
    readAttachments(root, read, warnings);
    use(read);
}

void calibration(std::string_view bytes)
{
    Warnings warnings;
    const JsonNode root = JsonNode::parse(bytes, "file");
    use(root.find(formatKey) ? readCalibration(root, warnings) : readDistirCalibration(root, warnings));
}

void madMax(std::string_view bytes)
{
    if (madMaxFileOf(JsonNode::parse(bytes, "file")))
        anyFile(bytes);
}

void metisProfile(std::string_view bytes)
{
    Warnings warnings;
    const JsonNode root = JsonNode::parse(bytes, "DeviceType.A100_tp1_bs1.json");
    use(readMetisProfiles({&root, 1}, warnings));
}

/// A hostfile, and from the first brace on its cluster file.
void metisCluster(std::string_view bytes)
{
    const std::size_t brace = std::min(bytes.find('{'), bytes.size());
    const HostList hosts = readHostfile(bytes.substr(0, brace), "hostfile");
    use(clusterOf(hosts, readClusterfile(JsonNode::parse(bytes.substr(brace), "file"))).cluster);
}

void grid(std::string_view bytes)
{
    Warnings warnings;
    use(readRunCsv(bytes, "file", warnings));
}

void papaya(std::string_view bytes)
{
    Warnings warnings;
    const std::filesystem::path file = fileWith(bytes);
    use(readPapaya({&file, 1}, file, warnings));
}

void trace(std::string_view bytes)
{
    Warnings warnings;
    std::istringstream in{std::string(bytes)};
    use(readChromeTrace(in, "file", warnings));
}

void study(std::string_view bytes)
{
    Warnings warnings;
    readStudy(parseStudyText(bytes, "file", warnings), warnings);
}

void lesson(std::string_view bytes)
{
    Warnings warnings;
    readLesson(bytes, "file", {}, warnings);
}

/// What is typed into a field or a flag. The first byte chooses which.
void typed(std::string_view bytes)
{
    const std::size_t choice = bytes.empty() ? 0 : static_cast<unsigned char>(bytes.front());
    const std::string text(bytes.substr(bytes.empty() ? 0 : 1));
    parseCount(text);
    parseQuantity(text, "GB/s");
    switch (choice % 5) {
    case 0: parseAllowed(static_cast<Dimension>(choice / 5 % enumCount<Dimension>), text, {}); break;
    case 1: samplesImpliedBy(parseStages(text, {}, {})); break;
    case 2: RunFilter{text}.accepts({}); break;
    case 3: formatAmount(evaluate(text, [](std::string_view) { return Amount{2}; })); break;
    default: flagsOf(styleOf({{"--size", text}})); break;
    }
}

constexpr auto all = std::to_array<Target>({
    {"any-file", anyFile},
    {"scenario", scenario},
    {"hf-config", ofJson<readHfConfig>},
    {"deepspeed", ofJson<readDeepSpeedConfig>},
    {"calibration", calibration},
    {"madmax", madMax},
    {"metis-profile", metisProfile},
    {"metis-cluster", metisCluster},
    {"grid", grid},
    {"measured", ofLines<readMeasuredCsv>},
    {"papaya", papaya},
    {"trace", trace},
    {"megatron-log", ofLines<readMegatronLog>},
    {"megatron-script", ofLines<readMegatronScript>},
    {"torchtitan-toml", ofLines<readTorchtitanToml>},
    {"torchtitan-script", ofLines<readTorchtitanScript>},
    {"nccl", ofLines<readNcclLog>},
    {"study", study},
    {"lesson", lesson},
    {"typed", typed},
});

} // namespace

std::span<const Target> targets()
{
    return all;
}

} // namespace shardscope::fuzz
