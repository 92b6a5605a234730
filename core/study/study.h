#pragma once

#include "core/explore/figure_data.h"
#include "core/formats/tables/column_map.h"
#include "core/search/space.h"
#include "core/syntax/json_node.h"

#include <filesystem>

namespace shardscope {

/// Every strategy of a space, for each model.
struct GridJob {
    std::vector<std::pair<SettingId, Allowed>> limits;
};

/// One degree takes up all the GPUs.
struct BaselineJob {
    Degree degree = Degree::Data;
    std::vector<int> gpus;
    std::vector<int> globalBatches;
    std::optional<int> microBatches; ///< of a pipeline; without it, the best power of two up to 128
};

struct SweepJob {
    Sweep sweep;
};

struct BestJob {
    int count = 10;
    bool isPerBatch = false;
    Objective by = Objective::Throughput;
};

struct SampleJob {
    int count = 100;
    int seed = 0;
};

struct RerunJob {};

/// It writes the calibration beside its CSV, under the same name.
struct CalibrateJob {};

/// One that cannot be done, as was plain when the study was read.
struct UnfitJob {
    std::string reason;
    bool isMistake = false; ///< it fails; otherwise it is skipped
};

using JobWork = std::variant<GridJob, BaselineJob, SweepJob, BestJob, SampleJob, RerunJob, CalibrateJob, UnfitJob>;

/// Where a job or a figure gets its runs. Each name is an earlier job's or a file's.
struct RunInputs {
    std::vector<std::string> from{};
    std::vector<std::string> measured{}; ///< the same, whatever their names say
    ColumnMap columns{};
};

struct StudyJob {
    std::string name;
    std::string out{}; ///< below the study's folder of results
    JobWork work = UnfitJob{};
    Request request{.scope = Scope::Grid};
    std::string calibration{}; ///< an earlier job or a file
    std::vector<Model> models{};
    RunInputs inputs{};
    bool needsItsInput = true; ///< otherwise it is skipped without
    RunFilter filter{};
    std::optional<double> memoryLimitBytes{};
    std::string recipe{}; ///< all that its result depends on, but for its inputs and its calibration
    std::string remark{};
};

struct StudyFigure {
    std::string name;
    std::vector<std::string> outs{};
    FigureRequest request{};
    std::string calibration{};
    RunInputs inputs{};
    std::optional<std::array<int, 2>> size{};
    std::string mistake{}; ///< in its description
};

struct Study {
    std::string name;
    std::vector<std::filesystem::path> inputFolders; ///< where files are looked for, before the folder of results
    std::vector<StudyJob> jobs{};
    std::vector<StudyFigure> figures{};
};

/// Ours or DistIR's. A mistake within one job or figure makes that one fail when it is run; any other throws
/// InputError.
Study readStudy(const JsonNode& root, Warnings& warnings);
Study readStudy(const std::filesystem::path& file, Warnings& warnings);

/// What the job's keys come to for one of its models.
Scenario scenarioOf(const StudyJob& job, const Model& model);

/// "grid", "baseline"; "other" or "mistaken" for one that cannot be done.
std::string_view kindOf(const JobWork& work);

/// "1366x768". Throws InputError.
std::array<int, 2> pictureSizeOf(const JsonNode& node);

/// "latency" is the step time too. Throughput without a node.
Measure measureOf(const std::optional<JsonNode>& node);

} // namespace shardscope
