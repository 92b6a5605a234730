#include "core/study/runner.h"

#include "core/base/input_error.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/input.h"
#include "core/presets/scenario_file.h"
#include "core/study/jobs.h"
#include "core/study/results_folder.h"

#include <fmt/format.h>

#include <set>
#include <shardscope/version.h>
#include <sstream>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

std::string calibrationNameOf(const StudyJob& job)
{
    return fs::path(job.out).replace_extension(".calibration.json").string();
}

std::string describeRuns(const RunTable& table)
{
    std::string text = formatCount(std::ssize(table.runs), "row");
    if (const auto failed = std::ranges::count_if(table.runs, &Run::failed); failed > 0)
        text += fmt::format(", {} failed", formatGrouped(failed));
    if (const auto over = std::ranges::count_if(table.runs, &Run::overflows); over > 0)
        text += fmt::format(", {} beyond memory", formatGrouped(over));
    return text;
}

class Runner {
public:
    Runner(const Study& study, const StudyRun& run)
        : m_study(study), m_run(run), m_folder(run.folder), m_steps(stepsOf(study))
    {
    }

    std::vector<StudyStep> run() &&
    {
        for (m_current = 0; m_current < m_steps.size(); ++m_current) {
            if (!isStopped()) {
                report(StepStatus::Running, {});
                tryStep();
            }
            if (!hasEnded(step().status))
                report(StepStatus::Cancelled, {});
        }
        return std::move(m_steps);
    }

private:
    StudyStep& step() { return m_steps[m_current]; }
    bool isStopped() const { return m_run.stop.stop_requested(); }

    void report(StepStatus status, std::string detail)
    {
        step().status = status;
        step().detail = std::move(detail);
        if (status != StepStatus::Done && status != StepStatus::Kept)
            step().files.clear();
        if (m_run.progressed)
            m_run.progressed(m_steps, m_current);
    }

    void tryStep()
    {
        try {
            const std::size_t jobs = m_study.jobs.size();
            if (m_current < jobs)
                runJob(m_study.jobs[m_current]);
            else
                drawFigure(m_study.figures[m_current - jobs]);
        } catch (const std::exception& error) {
            if (!isStopped())
                report(StepStatus::Failed, messageOf(error));
        }
    }

    void claim(const std::string& name)
    {
        const fs::path path = m_folder.pathOf(name);
        if (!m_claimed.insert(path).second)
            throw InputError({}, name, "an earlier step writes this file too", "Give each its own");
        step().files.push_back(path);
    }

    /// Null if no job has that name.
    const StudyStep* finishedJob(const std::string& name) const
    {
        const auto job = std::ranges::find(m_study.jobs, name, &StudyJob::name);
        if (job == m_study.jobs.end())
            return nullptr;
        const StudyStep& other = m_steps[job - m_study.jobs.begin()];
        if (!hasEnded(other.status))
            throw InputError({}, name, "that job does not come before this one", "Change their order");
        if (other.files.empty())
            throw InputError({}, name,
                             fmt::format("that job is needed, but {}",
                                         other.status == StepStatus::Failed ? "failed" : "was skipped"),
                             "Fix it first");
        return &other;
    }

    std::optional<fs::path> findInput(const std::string& name) const
    {
        if (const StudyStep* job = finishedJob(name))
            return job->files.front();
        std::vector<fs::path> folders = m_study.inputFolders;
        folders.push_back(m_folder.root());
        for (const fs::path& folder : folders) {
            if (std::error_code error; fs::exists(folder / name, error))
                return folder / name;
        }
        return std::nullopt;
    }

    fs::path inputPath(const std::string& name) const
    {
        if (std::optional<fs::path> path = findInput(name))
            return std::move(*path);
        throw InputError({}, name, "is neither an earlier job nor a file beside the study or among its results",
                         "Check the name");
    }

    std::vector<std::pair<fs::path, bool>> pathsOf(const RunInputs& inputs)
    {
        std::vector<std::pair<fs::path, bool>> paths;
        for (const auto* names : {&inputs.from, &inputs.measured}) {
            for (const std::string& name : *names)
                paths.emplace_back(inputPath(name), names == &inputs.measured);
        }
        for (const auto& [path, isMeasured] : paths) {
            for (const fs::path& own : step().files) {
                if (std::error_code error; fs::equivalent(path, own, error))
                    throw InputError(path.string(), {}, "the output would replace its input", "Name another");
            }
        }
        return paths;
    }

    JobInput read(const RunInputs& inputs, bool takesDescribed, Warnings& notes)
    {
        JobInput all;
        for (const auto& [path, isMeasured] : pathsOf(inputs)) {
            Input input = readInput(path, {inputs.columns});
            append(notes, input.warnings);
            const auto* described = std::get_if<MeasuredTable>(&input.contents);
            if (RunTable* table = runsIn(input)) {
                if (isMeasured)
                    changeSources(*table, [](RunSource& source) { source.isMeasured = true; });
                appendRuns(all.table, std::move(*table));
            } else if (described != nullptr && takesDescribed) {
                append(all.described, described->runs);
            } else {
                refuseKind(input, "Give a table of runs");
            }
        }
        return all;
    }

    std::optional<Calibration> calibrationNamed(const std::string& name) const
    {
        if (name.empty())
            return m_run.calibration;
        const StudyStep* job = finishedJob(name);
        const Input input = readInput(job != nullptr ? job->files.back() : inputPath(name));
        if (!holds<Calibration>(input))
            refuseKind(input, "Name a calibration, or a job that makes one");
        return std::get<Calibration>(input.contents);
    }

    /// Nothing if it reads a folder, whose files may change unseen.
    std::optional<std::string> recipeOf(const StudyJob& job)
    {
        std::string recipe = fmt::format("{}\n{}\n{}", programName(), job.recipe,
                                         job.request.calibration ? calibrationText(*job.request.calibration) : "");
        for (const auto& [path, isMeasured] : pathsOf(job.inputs)) {
            const std::string contents = fingerprintOfFile(path);
            if (contents.empty())
                return std::nullopt;
            recipe += contents;
        }
        return recipe;
    }

    void runJob(StudyJob job)
    {
        if (const auto* unfit = std::get_if<UnfitJob>(&job.work))
            return report(unfit->isMistake ? StepStatus::Failed : StepStatus::Skipped, unfit->reason);
        if (!job.needsItsInput && !findInput(job.inputs.from.front()))
            return report(
                StepStatus::Skipped,
                fmt::format("its input {} is not in the data folder or beside the job file", job.inputs.from.front()));
        const bool calibrates = std::holds_alternative<CalibrateJob>(job.work);
        claim(job.out);
        if (calibrates)
            claim(calibrationNameOf(job));
        step().holdsRuns = true;
        // A calibration that the whole study names is not there yet for the job that makes it.
        job.request.calibration = calibrationNamed(job.calibration == job.name ? "" : job.calibration);
        const std::optional<std::string> recipe = recipeOf(job);
        if (recipe && !m_run.redoesAll && m_folder.isCurrent(job.out, *recipe) &&
            (!calibrates || m_folder.isCurrent(calibrationNameOf(job), *recipe)))
            return report(StepStatus::Kept, job.out);

        Warnings notes;
        const JobResult result = doJob(job, read(job.inputs, calibrates, notes), m_run.stop);
        if (isStopped())
            return;
        std::ostringstream csv;
        writeRunCsv(csv, result.table);
        m_folder.write(job.out, recipe.value_or(""), csv.view(), notes);
        if (result.calibration)
            m_folder.write(calibrationNameOf(job), recipe.value_or(""), calibrationText(*result.calibration), notes);
        notes.insert(notes.begin(), result.notes.begin(), result.notes.end());
        notes.insert(notes.begin(), fmt::format("{}: {}", job.out, describeRuns(result.table)));
        if (!job.remark.empty())
            notes.push_back(job.remark);
        report(StepStatus::Done, joined(notes, "; "));
    }

    void drawFigure(StudyFigure figure)
    {
        if (!figure.mistake.empty())
            return report(StepStatus::Failed, figure.mistake);
        for (const std::string& name : figure.outs)
            claim(name);
        figure.request.ofRows.calibration = calibrationNamed(figure.calibration);
        Warnings notes{joined(figure.outs, ", ")};
        const auto table = std::make_shared<const RunTable>(read(figure.inputs, false, notes).table);
        const auto data = std::make_shared<const FigureData>(analyse(table, figure.request, m_run.stop));
        if (isStopped())
            return;
        for (const fs::path& file : step().files)
            m_run.draw(data, file, figure.size);
        if (const auto* agreement = std::get_if<Agreement>(data.get()))
            notes.push_back(describe(*agreement));
        report(StepStatus::Done, joined(notes, "; "));
    }

    const Study& m_study;
    const StudyRun& m_run;
    ResultsFolder m_folder;
    std::vector<StudyStep> m_steps;
    std::size_t m_current = 0;
    std::set<fs::path> m_claimed;
};

} // namespace

std::vector<StudyStep> stepsOf(const Study& study)
{
    std::vector<StudyStep> steps;
    for (const StudyJob& job : study.jobs) {
        const auto* unfit = std::get_if<UnfitJob>(&job.work);
        steps.push_back(
            {job.name, std::string(kindOf(job.work)), StepStatus::Waiting, unfit != nullptr ? unfit->reason : job.out});
    }
    for (const StudyFigure& figure : study.figures)
        steps.push_back({fs::path(figure.name).stem().string(), fmt::format("{} figure", keyOf(figure.request.kind)),
                         StepStatus::Waiting, figure.mistake.empty() ? joined(figure.outs, ", ") : figure.mistake});
    return steps;
}

std::string describe(std::span<const StudyStep> steps)
{
    std::vector<std::string> parts;
    for (const StepStatus status : allOf<StepStatus>()) {
        if (const auto count = std::ranges::count(steps, status, &StudyStep::status); count > 0)
            parts.push_back(fmt::format("{} {}", count, lowercase(labelOf(status))));
    }
    return joined(parts, ", ");
}

std::vector<StudyStep> runStudy(const Study& study, const StudyRun& run)
{
    return Runner(study, run).run();
}

} // namespace shardscope
