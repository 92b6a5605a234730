#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot.h"
#include "core/base/quantity.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/predict.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/settings/settings.h"
#include "core/study/study.h"

#include <fmt/format.h>

#include <ranges>

namespace shardscope {
namespace {

FigureRequest figureRequestFrom(ResultFigure kind, const Arguments& arguments)
{
    FigureRequest request{
        .kind = kind, .measure = measureOf(arguments.find("--quantity")), .lines = arguments.choice<Lines>("--lines")};
    request.query = runQueryFrom(arguments);
    request.query.objective = objectiveFrom(arguments);
    if (request.query.objective == Objective::Latency && !arguments.has("--quantity"))
        request.measure = Measure::Time;
    if (arguments.has("--memory-limit"))
        request.memoryLimitBytes = parseBytes(arguments.text("--memory-limit"), "--memory-limit");
    return request;
}

void refuseFlag(std::optional<std::string_view> flag, const RunTable& table)
{
    if (flag)
        throw InputError(table.name, *flag, "runs from a file cannot be drawn together with a scenario",
                         "Give one or the other; --filter chooses among the runs");
}

/// --model chooses among the runs where some are of that model, and else says what they were runs of.
void takeScenarioOfRows(FigureRequest& request, const RunTable& table, Arguments arguments, Warnings& warnings)
{
    refuseFlag(
        scenarioFlagBeyond(arguments, {"--model", "--gpus", "--cluster", "--stack", "--calibration", "--global-batch",
                                       "--seq", "--precision", "--optimizer", "--mode", "--new-tokens"}),
        table);
    const std::string model = lowercase(request.subject);
    if (std::ranges::none_of(table.runs, [&](const Run& run) { return lowercase(run.model) == model; }))
        request.subject.clear();
    else if (!findPreset(OwnFormat::Model, model))
        arguments.flags.erase("--model");
    std::optional<Scenario> base = std::move(request.ofRows.base);
    request.ofRows = requestFrom({}, arguments, warnings);
    request.ofRows.base = std::move(base);
    request.ofRows.forget(SettingId::Gpus);
}

FigureData fromFiles(FigureRequest request, RunTable table, const Arguments& arguments, Warnings& warnings)
{
    request.subject = arguments.text("--model");
    request.gpus = arguments.count("--gpus", 1, maxDevices);
    if (arguments.has("--methods"))
        throw InputError(table.name, "--methods", "the flag is for a scenario",
                         "Choose among a file's with --filter, as in method!=swap");
    if (request.kind == ResultFigure::Accuracy)
        takeScenarioOfRows(request, table, arguments, warnings);
    else
        refuseFlag(scenarioFlagBeyond(arguments, {"--model", "--gpus"}), table);
    FigureData data = analyse(std::make_shared<const RunTable>(std::move(table)), request);
    if (const auto* batches = std::get_if<Batches>(&data); batches != nullptr && batches->sets.size() > 1) {
        std::vector<std::string> labels = mapped(batches->sets, &SeriesSet::label);
        warnings.push_back(fmt::format("a picture shows {}; --model chooses another of {}", labels[batches->shown],
                                       joined(labels, "; ")));
    }
    return data;
}

FigureData fromEngine(const FigureRequest& request, std::span<const Input> inputs, Arguments arguments,
                      Warnings& warnings)
{
    Sweep sweep;
    if (arguments.has("--methods"))
        sweep.methods = parseMethods(arguments.text("--methods"), "--methods");
    if (const std::string gpus = arguments.text("--gpus"); !gpus.empty() && !parseCount(gpus)) {
        sweep.gpus = parseAllowed(SettingId::Gpus, gpus, "--gpus").among({});
        if (!sweep.gpus.empty())
            arguments.flags["--gpus"] = std::to_string(sweep.gpus.back());
    }
    const bool isGrid = request.kind == ResultFigure::Speedup || request.lines == Lines::ByStyle;
    Request said = requestFrom(inputs, arguments, warnings);
    said.scope = isGrid ? Scope::Grid : Scope::OneStrategy;
    const Scenario scenario = resolveFlags(said, warnings);
    if (!isGrid)
        requireValid(scenario, said.origin);
    return analyse(std::make_shared<const RunTable>(runsFor(request, scenario, sweep)), request);
}

Measure quantityFrom(const Arguments& arguments)
{
    const std::optional<JsonNode> flag = arguments.find("--quantity");
    if (flag && measureOf(flag) == Measure::Throughput)
        flag->fail("these runs record their step time", "Use time or memory");
    return measureOf(flag) == Measure::Memory ? Measure::Memory : Measure::Time;
}

/// Each of these runs, from a table or a log, states its whole scenario.
Agreement fromDescribedRuns(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const bool hasLogs = std::ranges::any_of(inputs, holds<RunConfig>);
    if (scenarioFlagBeyond(arguments,
                           {"--stack", "--calibration", hasLogs ? "--cluster" : "", hasLogs ? "--hostfile" : ""}))
        throw InputError({}, "plot accuracy", "each run names its own scenario",
                         "Leave out the scenario's flags but for --stack, --calibration and a log's --cluster");
    const Request named = partsFrom({}, arguments, warnings);
    MeasuredTable all = inputs.empty() ? publishedRuns() : MeasuredTable{inputs.front().path, {}};
    for (const Input& input : inputs) {
        if (const auto* table = std::get_if<MeasuredTable>(&input.contents))
            append(all.runs, table->runs);
        else if (const auto* log = std::get_if<RunConfig>(&input.contents))
            all.runs.push_back(measuredRunOf(*log, named, warnings));
        else
            refuseKind(input, "Give a table of measured runs");
        append(warnings, input.warnings);
    }
    const Measure quantity = quantityFrom(arguments);
    Agreement agreement =
        agreementOf(all, predict(all, warnings, RunScenarios(named.stack, named.calibration)), quantity);
    if (agreement.pairs.empty())
        throw InputError(all.name, {}, fmt::format("no run has both a measured and a predicted {}", keyOf(quantity)),
                         "`shardscope predict` says what is missing");
    return agreement;
}

} // namespace

std::vector<Input> plotInputsFrom(const Arguments& arguments)
{
    const ReadHints hints = hintsFrom(arguments);
    std::error_code error;
    std::vector<std::string> paths(arguments.operands.begin() + 1, arguments.operands.end());
    const bool namesPublished =
        !std::filesystem::exists(publishedRunsWord, error) && std::erase(paths, publishedRunsWord) > 0;
    std::vector<Input> inputs = readShowingProgress(paths, hints);
    if (namesPublished)
        inputs.push_back({std::string(publishedRunsName), publishedRuns(), {}});
    const std::string measured = arguments.text("--measured");
    for (const std::string_view path :
         std::filesystem::exists(measured, error) ? std::vector<std::string_view>{measured} : split(measured, ',')) {
        if (RunTable* table = path.empty() ? nullptr : runsIn(inputs.emplace_back(readInput(path, hints))))
            changeSources(*table, [](RunSource& source) { source.isMeasured = true; });
    }
    return inputs;
}

std::optional<RunTable> takeRuns(std::vector<Input>& inputs, Warnings& warnings)
{
    std::optional<RunTable> all;
    std::vector<Input> others;
    for (Input& input : inputs) {
        if (RunTable* table = runsIn(input)) {
            append(warnings, input.warnings);
            appendRuns(all ? *all : all.emplace(), std::move(*table));
        } else {
            others.push_back(std::move(input));
        }
    }
    inputs = std::move(others);
    return all;
}

FigureData resultsFrom(ResultFigure kind, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    FigureRequest request = figureRequestFrom(kind, arguments);
    const bool isNarrowed = std::ranges::any_of(std::array{"--filter", "--subset", "--model", "--gpus"},
                                                [&](const char* flag) { return arguments.has(flag); });
    // A table of measured runs is narrowed, and drawn in other ways, as any other table is.
    if (kind != ResultFigure::Accuracy || isNarrowed) {
        for (Input& input : inputs | std::views::filter(holds<MeasuredTable>))
            input.contents = runTableOf(std::get<MeasuredTable>(input.contents), input.path);
    }
    if (std::optional<RunTable> table = takeRuns(inputs, warnings)) {
        // Rows that do not say what they were runs of are taken as runs of the scenario.
        if (kind == ResultFigure::Accuracy && inputs.size() == 1 && holds<Scenario>(inputs.front())) {
            request.ofRows.base.emplace(std::get<Scenario>(inputs.front().contents)).strategy = {};
            inputs.clear();
        }
        if (!inputs.empty())
            throw InputError(
                inputs.front().path, {},
                fmt::format("{} cannot be drawn together with runs from a file", describeKind(inputs.front().contents)),
                "Give one or the other");
        return fromFiles(request, std::move(*table), arguments, warnings);
    }

    if (kind == ResultFigure::Accuracy)
        return fromDescribedRuns(inputs, arguments, warnings);
    return fromEngine(request, inputs, arguments, warnings);
}

RunQuery runQueryFrom(const Arguments& arguments)
{
    RunQuery query;
    query.filter = RunFilter(arguments.text("--filter"));
    query.subset = arguments.choice<Subset>("--subset").value_or(Subset::All);
    if (const std::optional<JsonNode> column = arguments.find("--color-by"))
        query.colouredBy = allRunColumns()[column->choice(runColumnNames())];
    return query;
}

Objective objectiveFrom(const Arguments& arguments)
{
    return arguments.choice<Objective>(arguments.has("--by") ? "--by" : "--against", speedObjectives)
        .value_or(Objective::Throughput);
}

} // namespace shardscope
