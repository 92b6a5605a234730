#include "tests/fuzz/targets.h"

#include "core/base/quantity.h"
#include "core/formats/calculon/calculon.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/formats/huggingface/hf_config.h"
#include "core/formats/madmax/madmax.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/formats/nccl/nccl_log.h"
#include "core/formats/study/study_text.h"
#include "core/formats/tables/run_csv.h"
#include "core/lessons/formula.h"
#include "core/lessons/lesson.h"
#include "core/lessons/math.h"
#include "core/presets/figure_style.h"
#include "core/presets/scenario_file.h"
#include "core/runs/run_filter.h"
#include "core/study/study.h"
#include "core/syntax/expression.h"
#include "core/syntax/json_parsing.h"
#include "core/syntax/pass_order_csv.h"
#include "core/syntax/text_file.h"
#include "core/trainers/readers.h"
#include "tests/fuzz/uses.h"

#include <fmt/format.h>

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

template <auto read>
void ofScript(std::string_view bytes)
{
    Warnings warnings;
    use(read(plainLinesOf(decodeText(std::string(bytes)), "file"), "file", {.values = {{"TP", "2"}}}, warnings));
}

void jobYaml(std::string_view bytes)
{
    Warnings warnings;
    use(readJobConfig(parseYaml(bytes, "file"), {}, warnings));
}

void calculon(std::string_view bytes)
{
    Warnings warnings;
    const JsonNode root = JsonNode::parse(bytes, "file");
    use(isCalculonModel(root)    ? Contents(readCalculonModel(root, warnings))
        : isCalculonSystem(root) ? Contents(readCalculonSystem(root, warnings))
                                 : Contents(readCalculonExecution(root, warnings)));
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
    withMathMarked(bytes);
    readLesson(bytes, "file", {}, warnings);
}

void schedule(std::string_view bytes)
{
    passOrderCsv(readPassOrderCsv(bytes, "file"));
}

/// What is typed into a field or a flag. The first byte chooses which.
void typed(std::string_view bytes)
{
    const std::size_t choice = bytes.empty() ? 0 : static_cast<unsigned char>(bytes.front());
    const std::string text(bytes.substr(bytes.empty() ? 0 : 1));
    parseCount(text);
    parseQuantity(text, "GB/s");
    switch (choice % 6) {
    case 0: parseAllowed(static_cast<SettingId>(choice / 6 % enumCount<SettingId>), text, {}); break;
    case 1: samplesImpliedBy(parseStages(text, {}, {})); break;
    case 2: RunFilter{text}.accepts({}); break;
    case 3: formatAmount(evaluate(text, [](std::string_view) { return Amount{2}; })); break;
    case 4:
        Expression(JsonNode::ofFlag({}, text)).evaluate([](const std::string& name) {
            return JsonNode::parse(name.size() > 1 ? "[2, {}]" : "2", {});
        });
        break;
    default: flagsOf(styleOf({{"--size", text}})); break;
    }
}

constexpr auto all = std::to_array<Target>({
    {"any-file", anyFile},
    {"scenario", scenario},
    {"hf-config", ofJson<[](const JsonNode& root, Warnings& warnings) { return readHfConfig(root, warnings); }>},
    {"deepspeed", ofJson<readDeepSpeedConfig>},
    {"calibration", calibration},
    {"madmax", madMax},
    {"metis-profile", metisProfile},
    {"metis-cluster", metisCluster},
    {"grid", grid},
    {"measured", ofLines<readMeasuredCsv>},
    {"serving", ofLines<readServingCsv>},
    {"papaya", papaya},
    {"trace", trace},
    {"megatron-log", ofLines<readMegatronLog>},
    {"megatron-script", ofScript<readMegatronScript>},
    {"trl-script", ofScript<readTrlScript>},
    {"torchtune-script", ofScript<readTorchtuneScript>},
    {"job-yaml", jobYaml},
    {"torchtitan-log", ofLines<readTorchtitanLog>},
    {"trainer-state", ofJson<readTrainerState>},
    {"calculon", calculon},
    {"torchtitan-toml", ofLines<readTorchtitanToml>},
    {"torchtitan-script", ofScript<readTorchtitanScript>},
    {"nccl", ofLines<readNcclLog>},
    {"study", study},
    {"lesson", lesson},
    {"schedule", schedule},
    {"typed", typed},
});

} // namespace

std::span<const Target> targets()
{
    return all;
}

} // namespace shardscope::fuzz
