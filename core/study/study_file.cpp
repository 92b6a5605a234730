#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/open/input.h"
#include "core/study/jobs.h"
#include "core/study/study_keys.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

/// In the order of JobWork's alternatives.
constexpr auto jobNames = std::to_array<EnumName>(
    {{"grid", {}}, {"baseline", {}}, {"sweep", {}}, {"best", {}}, {"sample", {}}, {"rerun", {}}, {"calibrate", {}}});
constexpr int mostChosen = 1'000'000;

std::optional<Allowed> allowedAt(StudyKeys& keys, SettingId id)
{
    const Setting& setting = settingOf(id);
    const std::optional<std::string> text = keys.list(setting.key, setting.domain.combines ? "/" : ",");
    return text ? std::optional(parseAllowed(id, *text, keys.at(setting.key).where())) : std::nullopt;
}

std::vector<int> countsAt(StudyKeys& keys, SettingId dimension, bool isNeeded = true)
{
    const std::vector<int> counts = allowedAt(keys, dimension).value_or(Allowed()).among({});
    if (counts.empty() && isNeeded)
        keys.at(settingOf(dimension).key).fail("no value is named", "Give one, a list or a range such as 128..4096");
    return counts;
}

std::optional<double> memoryLimitAt(StudyKeys& keys)
{
    const std::optional<std::string> text = keys.list("memory_limit");
    return text ? std::optional(parseBytes(*text, keys.at("memory_limit").where())) : std::nullopt;
}

RunFilter filterAt(StudyKeys& keys)
{
    return RunFilter(keys.list("filter", " ").value_or(""));
}

int countAt(StudyKeys& keys, std::string_view key, int fallback, int least, int most)
{
    const std::optional<JsonNode> value = keys.find(key);
    return value ? value->count(least, most) : fallback;
}

RunInputs inputsAt(StudyKeys& keys)
{
    RunInputs inputs{keys.texts("from"), keys.texts("measured")};
    if (inputs.from.empty() && inputs.measured.empty())
        keys.at("from").fail("nothing is named", "Name an earlier job or a file");
    if (const std::optional<std::string> columns = keys.list("columns"))
        inputs.columns = parseColumnMap(*columns, keys.at("columns").where());
    return inputs;
}

GridJob readGrid(StudyKeys& keys)
{
    countsAt(keys, SettingId::Gpus);
    countsAt(keys, SettingId::GlobalBatch);
    GridJob grid;
    for (const Setting* setting : settingsWith(Use::Searched)) {
        if (std::optional<Allowed> allowed = allowedAt(keys, setting->id))
            grid.limits.emplace_back(setting->id, std::move(*allowed));
    }
    return grid;
}

BaselineJob readBaseline(StudyKeys& keys)
{
    constexpr std::array degrees{Degree::Data, Degree::Tensor, Degree::Pipeline};
    keys.at("degree");
    BaselineJob baseline{keys.choice<Degree>("degree", degrees).value_or(Degree::Data),
                         countsAt(keys, SettingId::Gpus),
                         countsAt(keys, SettingId::GlobalBatch),
                         {}};
    if (const std::optional<JsonNode> count = keys.find("microbatches"))
        baseline.microBatches = count->count(1, maxGlobalBatch);
    return baseline;
}

SweepJob readSweep(StudyKeys& keys)
{
    SweepJob job{{.gpus = countsAt(keys, SettingId::Gpus, false), .memoryLimitBytes = memoryLimitAt(keys)}};
    if (const std::optional<std::string> methods = keys.list("methods"))
        job.sweep.methods = parseMethods(*methods, keys.at("methods").where());
    return job;
}

BestJob readBest(StudyKeys& keys)
{
    constexpr auto groups = std::to_array<EnumName>({{"model", {}}, {"batch", {}}});
    const std::optional<JsonNode> per = keys.find("per");
    return {countAt(keys, "count", BestJob().count, 1, mostChosen), per && per->choice(groups) == 1,
            keys.choice<Objective>("by", speedObjectives).value_or(Objective::Throughput)};
}

JobWork readWork(std::string_view kind, StudyKeys& keys)
{
    if (kind == "grid")
        return readGrid(keys);
    if (kind == "baseline")
        return readBaseline(keys);
    if (kind == "sweep")
        return readSweep(keys);
    if (kind == "best")
        return readBest(keys);
    if (kind == "sample")
        return SampleJob{countAt(keys, "count", SampleJob().count, 1, mostChosen),
                         countAt(keys, "seed", 0, 0, std::numeric_limits<int>::max())};
    return kind == "rerun" ? JobWork(RerunJob()) : CalibrateJob();
}

/// Each row has degrees of its own, and nearly always a batch.
Request requestOfRows(StudyKeys& keys, Warnings& warnings)
{
    using enum SettingId;
    SettingSet without{Gpus, Dp, Tp, Pp, Cp, MicroBatch, MicroBatches, Stages};
    if (!keys.hasOwn(settingOf(GlobalBatch).key))
        without.insert(GlobalBatch);
    return keys.request(warnings, without);
}

/// A key that no kind of job knows is surely misspelt, and that is the first thing to say.
void checkSpelling(const JsonNode& node, std::initializer_list<std::string_view> further)
{
    StudyKeys keys(node, {});
    const std::initializer_list<std::string_view> shared{"model",       "scenario",     "cluster", "stack",
                                                         "calibration", "memory_limit", "columns", "methods",
                                                         "seed",        "size",         "by"};
    for (const auto& list : {shared, further}) {
        for (const std::string_view key : list)
            keys.find(key);
    }
    for (const Setting* setting : settingsWith(Use::Searched))
        keys.find(setting->key);
    Warnings unreported;
    keys.request(unreported);
    keys.requireAllUsed();
}

/// Files and presets may change while the study stays the same.
std::string recipeOf(const StudyKeys& keys, const StudyJob& job)
{
    const Request& request = job.request;
    const Scenario parts{{}, request.cluster.value_or(Cluster()), {}, {}, request.stack.value_or(Stack())};
    std::string recipe = keys.written() + scenarioText(parts) + (request.base ? scenarioText(*request.base) : "");
    for (const Model& model : job.models)
        recipe += scenarioText(scenarioOf(job, model));
    return recipe;
}

void readJob(StudyKeys keys, StudyJob& job, Warnings& warnings)
{
    keys.find("name");
    job.out = keys.list("out").value_or(job.name + ".csv");
    if (lowercase(fs::path(job.out).extension().string()) != ".csv")
        keys.at("out").fail("a job writes a CSV", "End the name with .csv");
    const std::string_view kind = jobNames[keys.at("job").choice(jobNames)].key;
    JobWork work = readWork(kind, keys);
    const bool makesRuns = kind == "grid" || kind == "baseline" || kind == "sweep";
    if (!makesRuns) {
        job.inputs = inputsAt(keys);
        job.filter = filterAt(keys);
        job.memoryLimitBytes = memoryLimitAt(keys);
    }
    if (kind != "best" && kind != "sample") {
        job.calibration = keys.list("calibration").value_or("");
        job.request = kind == "grid" || kind == "sweep" ? keys.request(warnings) : requestOfRows(keys, warnings);
        job.request.scope = kind == "sweep" ? Scope::OneStrategy : Scope::Grid;
        // A sweep grows the micro-batch from 1, and keeps the number of them.
        if (kind == "sweep" && !job.request.base &&
            !job.request.statesAny({SettingId::MicroBatch, SettingId::MicroBatches}))
            job.request.state(SettingId::MicroBatch, JsonNode::ofValue({}, 1));
        job.models = keys.models(warnings);
    }
    if (const std::optional<RunConfig>& config = job.request.config; job.models.empty() && config && config->model)
        job.models = {*config->model};
    if (job.models.empty() && job.request.base)
        job.models = {job.request.base->model};
    if (makesRuns && job.models.empty())
        keys.at("model").fail("the list is empty", "Name a preset or a file");
    if (job.models.size() == 1)
        job.request.model = job.models.front();
    keys.requireAllUsed();
    job.recipe = recipeOf(keys, job);
    job.work = std::move(work);
}

void readFigure(StudyKeys keys, StudyFigure& figure, Warnings& warnings)
{
    FigureRequest& request = figure.request;
    request.kind = keys.at("figure").choice<ResultFigure>();
    figure.outs = keys.texts("out");
    if (figure.outs.empty())
        figure.outs = {fmt::format("{}.pdf", keyOf(request.kind))};
    figure.name = figure.outs.front();
    figure.inputs = inputsAt(keys);
    if (const std::optional<JsonNode> size = keys.find("size"))
        figure.size = pictureSizeOf(*size);
    request.query.filter = filterAt(keys);
    request.query.objective = keys.choice<Objective>("by", speedObjectives).value_or(Objective::Throughput);
    request.subject = keys.list("only").value_or("");
    request.memoryLimitBytes = memoryLimitAt(keys);
    request.lines = keys.choice<Lines>("lines");
    if (const std::optional<JsonNode> gpus = request.kind == ResultFigure::Batch ? keys.find("on_gpus") : std::nullopt)
        request.gpus = gpus->count(1, maxDevices);
    if (request.kind == ResultFigure::Accuracy) {
        request.measure = measureOf(keys.find("quantity"));
        figure.calibration = keys.list("calibration").value_or("");
        request.ofRows = requestOfRows(keys, warnings);
        if (const std::vector<Model> models = keys.models(warnings); models.size() == 1)
            request.ofRows.model = models.front();
    }
    keys.requireAllUsed();
}

Study readOwnStudy(const JsonNode& root, Warnings& warnings)
{
    if (ownFormatOf(root).value_or(OwnFormat::Study) != OwnFormat::Study)
        root.at(formatKey).fail("this is no study", "Write shardscope-study");
    StudyKeys keys(root, {});
    for (const std::string_view key : std::initializer_list<std::string_view>{
             formatKey, versionKey, "name", "description", "setting", "jobs", "figures"})
        keys.find(key);
    keys.requireAllUsed();
    const fs::path file(root.file());

    const std::optional<JsonNode> shared = root.find("setting");
    if (shared)
        checkSpelling(*shared, {});
    Study study{root.textOr("name", file.stem().string()), {file.parent_path()}};
    for (const JsonNode& node : root.itemsAt("jobs")) {
        StudyJob job{node.place()};
        try {
            job.name = node.at("name").text();
            checkSpelling(node, {"name", "job", "out", "degree", "from", "measured", "filter", "count", "per"});
            readJob({node, shared}, job, warnings);
        } catch (const InputError& error) {
            job.work = UnfitJob{error.what(), true};
        }
        if (hasItem(study.jobs, job.name, &StudyJob::name))
            node.fail(fmt::format("another job is named \"{}\" too", job.name), "Give each a name of its own");
        study.jobs.push_back(std::move(job));
    }
    for (const JsonNode& node : root.itemsAt("figures")) {
        StudyFigure& figure = study.figures.emplace_back(StudyFigure{node.place()});
        try {
            readFigure({node, shared}, figure, warnings);
        } catch (const InputError& error) {
            figure.mistake = error.what();
        }
    }
    return study;
}

} // namespace

Study readStudy(const JsonNode& root, Warnings& warnings)
{
    Study study = isDistirJobFile(root) ? readDistirJobs(root) : readOwnStudy(root, warnings);
    if (study.jobs.empty() && study.figures.empty())
        root.fail("the study has no jobs and no figures", "`shardscope examples` writes one to start from");
    return study;
}

Study readStudy(const fs::path& file, Warnings& warnings)
{
    const Input input = readInput(file);
    if (!holds<StudyText>(input))
        refuseKind(input, "Give a study; `shardscope examples` writes one");
    append(warnings, input.warnings);
    return readStudy(std::get<StudyText>(input.contents).root, warnings);
}

Scenario scenarioOf(const StudyJob& job, const Model& model)
{
    Warnings unreported;
    return resolve(forModel(job.request, model), unreported);
}

std::string_view kindOf(const JobWork& work)
{
    if (const auto* unfit = std::get_if<UnfitJob>(&work))
        return unfit->isMistake ? "mistaken" : "other";
    return jobNames[work.index()].key;
}

std::array<int, 2> pictureSizeOf(const JsonNode& node)
{
    std::string text = lowercase(node.text());
    std::ranges::replace(text, 'x', ',');
    const std::optional<std::vector<int>> sides = parseCounts(text);
    constexpr int shortest = 200;
    constexpr int longest = 8192;
    if (!sides || sides->size() != 2 || std::ranges::min(*sides) < shortest || std::ranges::max(*sides) > longest)
        node.fail(fmt::format("\"{}\" is not a size", node.text()),
                  fmt::format("Write it like 1366x768, each side from {} to {}", shortest, longest));
    return {sides->front(), sides->back()};
}

Measure measureOf(const std::optional<JsonNode>& node)
{
    if (node && lowercase(node->text()) == keyOf(Objective::Latency))
        return Measure::Time;
    return node ? node->choice<Measure>() : Measure::Throughput;
}

} // namespace shardscope
