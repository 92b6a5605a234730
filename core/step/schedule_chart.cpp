#include "core/step/schedule_chart.h"

#include "core/base/text.h"
#include "core/engine/own_order.h"
#include "core/plan/validity.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr double longestStatedSeconds = 1e4;

ChunkTimes chunkTimesIn(std::string_view text, const JsonNode& flag)
{
    const std::vector<Duration> times = mapped(split(text, ','), [&](std::string_view number) {
        return fromSeconds(JsonNode::ofFlag(flag.where(), trimmed(number)).number(0, longestStatedSeconds));
    });
    if (times.size() != 3 && times.size() != 4)
        flag.fail(fmt::format("\"{}\" is not three times", text),
                  "Give the forward pass, the input gradient and the weight gradient, such as 1,1,1");
    if (times[0] == Duration::zero())
        flag.fail("the forward pass takes no time", "Give it more than 0");
    return {times[0], times[1], times[2], times.size() == 4 ? std::optional(times[3]) : std::nullopt};
}

Duration lengthOf(PassKind kind, const ChunkTimes& times)
{
    const Slot slot{kind};
    const Duration sum = (slot.runsForward() ? times.forward : Duration::zero()) +
                         (slot.runsInputGradient() ? times.inputGradient : Duration::zero()) +
                         (slot.runsWeightGradient() ? times.weightGradient : Duration::zero());
    return kind == PassKind::Paired ? times.paired.value_or(sum) : sum;
}

const ChunkTimes& timesOn(const PassTimes& times, std::size_t stage)
{
    return times.stages[times.stages.size() == 1 ? 0 : stage];
}

void requireChartable(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    const std::int64_t passes = std::int64_t{traitsOf(scheduleOf(strategy)).splitsBackward ? 3 : 2} * strategy.pp *
                                chunksOf(strategy) * microBatchCount(scenario);
    if (std::cmp_greater(passes, mostChartedPasses))
        throw InputError({}, {},
                         fmt::format("the schedule has more than the {} passes that can be laid out one by one",
                                     formatGrouped(mostChartedPasses)),
                         "Use fewer micro-batches, or look at the timeline of a model");
}

std::string scheduleNameOf(const Strategy& strategy)
{
    const int chunks = chunksOf(strategy);
    if (!strategy.passOrder.empty())
        return "Own order";
    return std::string(labelOf(scheduleOf(strategy))) +
           (traitsOf(scheduleOf(strategy)).isLooped ? fmt::format(" × {}", chunks) : "");
}

ScheduleChart chartOfStep(const Scenario& scenario, const Plan& plan, const StepProgram& program,
                          const StepRecord& step)
{
    const Strategy& strategy = scenario.strategy;
    ScheduleChart chart{scheduleNameOf(strategy),
                        {strategy.pp, chunksOf(strategy), plan.microBatches, plan.schedule},
                        passOrderOf(plan),
                        {},
                        {}};
    for (int stage = 0; stage < strategy.pp; ++stage) {
        std::vector<Interval>& times = chart.times.emplace_back();
        for (const PassRun& run : step.runs[stage]) {
            if (const Pass& pass = program.passesOf(stage)[run.pass];
                hasMicroBatch(pass.kind) && pass.kind != PassKind::Decode)
                times.insert(times.end(), pass.kind == PassKind::Paired ? 2 : 1, {run.start, run.start + pass.length});
        }
        chart.length = std::max(chart.length, times.back().end);
        std::vector<int> held(program.chunksPerStage());
        findHeldAtPeak(program.order->stages[stage], std::vector(held.size(), 1.0), held);
        chart.held.push_back(plan.isForwardOnly ? 1 : sumOf(held, std::identity()));
    }
    return chart;
}

ScheduleChart chartOfFault(const Strategy& strategy, OrderFault fault, const PassTimes& stated)
{
    ScheduleChart chart{scheduleNameOf(strategy), orderShapeOf(strategy.passOrder), strategy.passOrder, {}, {}};
    chart.fault = std::move(fault);
    for (const std::vector<OrderedPass>& row : chart.order) {
        const ChunkTimes& own = timesOn(stated, chart.times.size());
        std::vector<Interval>& times = chart.times.emplace_back();
        for (Duration end{}; times.size() < row.size(); chart.length = std::max(chart.length, end)) {
            const OrderedPass& pass = row[times.size()];
            const Duration start = end;
            end += lengthOf(pass.isPairedWithNext ? PassKind::Paired : kindOf(pass.letter), own);
            times.insert(times.end(), pass.isPairedWithNext ? 2 : 1, {start, end});
        }
    }
    return chart;
}

} // namespace

StepProgram programOf(const Plan& plan, const PassTimes& times)
{
    StepProgram program;
    program.order = std::make_shared<const PipelineOrder>(plan);
    program.rounds = plan.rounds();
    const PassSequence& sequence = program.order->sequence;
    program.passOfTask.resize(sequence.tasks.size());
    for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
        const std::vector<int>& tasks = sequence.tasksOfStages[stage];
        program.stages.push_back({{}, static_cast<int>(program.passes.size()), static_cast<int>(tasks.size())});
        for (const int task : tasks) {
            Pass pass;
            pass.kind = sequence.tasks[task].slot.kind;
            pass.length = lengthOf(pass.kind, timesOn(times, stage));
            program.passOfTask[task] = program.add(std::move(pass));
        }
        for (const ChunkPlan& chunk : plan.stages[stage].chunks)
            program.chunks.push_back({.previous = chunk.previous, .next = chunk.next, .toNext = {times.send}});
    }
    return program;
}

std::optional<PassTimes> passTimesOf(const Flags& flags)
{
    const std::optional<JsonNode> flag = flagIn(flags, "--pass-times");
    const std::optional<JsonNode> send = flagIn(flags, "--send-time");
    if (!flag && send)
        send->fail("a model's sends take what its links make them take", "Add --pass-times, or leave it out");
    if (!flag)
        return std::nullopt;
    const std::string text = flag->text();
    return PassTimes{mapped(split(text, '/'), [&](std::string_view one) { return chunkTimesIn(one, *flag); }),
                     send ? fromSeconds(send->number(0, longestStatedSeconds)) : Duration::zero()};
}

Duration ScheduleChart::busy(int stage) const
{
    Cover cover;
    for (const Interval& time : times[stage])
        cover.add(time);
    return cover.length();
}

double ScheduleChart::bubble() const
{
    double busySeconds = 0;
    for (int stage = 0; stage < shape.stages; ++stage)
        busySeconds += toSeconds(busy(stage));
    return std::max(0.0, 1 - busySeconds / (shape.stages * toSeconds(length)));
}

ScheduleChart scheduleChartOf(const Scenario& scenario, const PassTimes& times)
{
    const Strategy& strategy = scenario.strategy;
    const std::vector<Violation> broken = violations(scenario);
    if (broken.size() != 1 || broken.front().rule != Rule::OrderRuns)
        requireValid(scenario);
    if (times.stages.size() != 1 && std::ssize(times.stages) != strategy.pp)
        throw InputError({}, "--pass-times",
                         fmt::format("there are times for {} stages, but pp is {}", times.stages.size(), strategy.pp),
                         "Give one F,I,W for all, or one for each stage with / between them");
    requireChartable(scenario);

    ScheduleChart chart;
    if (std::optional<OrderFault> fault =
            broken.empty() ? std::nullopt : faultOf(strategy.passOrder, PassNames::AsDrawn)) {
        chart = chartOfFault(strategy, std::move(*fault), times);
    } else {
        const Plan plan = expand(scenario, statedSplit(scenario));
        const StepProgram program = programOf(plan, times);
        chart = chartOfStep(scenario, plan, program, StepTimer().record(program));
    }
    chart.hasStatedTimes = true;
    return chart;
}

ScheduleChart scheduleChartOf(const Result& result)
{
    requireChartable(result.scenario);
    return chartOfStep(result.scenario, result.plan, result.program, result.step);
}

std::string describe(const ScheduleChart& chart)
{
    if (chart.fault)
        return "it cannot run";
    return fmt::format("{}, bubble {}, at most {} held",
                       chart.hasStatedTimes ? fmt::format("{:.6g} units", toSeconds(chart.length))
                                            : formatDuration(chart.length),
                       formatPercent(chart.bubble()), std::ranges::max(chart.held));
}

} // namespace shardscope
