#include "core/plan/order_rules.h"

#include "core/base/text.h"
#include "core/plan/plan.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>

#include <map>

namespace shardscope {
namespace {

class FaultFinder {
public:
    FaultFinder(const PassOrder& order, PassNames names) : m_order(order), m_shape(orderShapeOf(order)), m_names(names)
    {
    }

    std::optional<OrderFault> run() &&
    {
        for (int stage = 0; stage < m_shape.stages; ++stage) {
            for (int index = 0; index < std::ssize(m_order[stage]); ++index) {
                if (std::optional<OrderFault> fault = enter({stage, index}))
                    return fault;
            }
        }
        std::optional<OrderFault> missing = findMissing();
        return missing ? missing : findDeadlock();
    }

private:
    using enum PassLetter;

    const OrderedPass& at(PassPlace place) const { return m_order[place.stage][place.index]; }
    int chunkCount() const { return m_shape.stages * m_shape.chunks; }
    std::string nameAt(PassPlace place) const { return nameOf(at(place), place.stage, m_shape, m_names); }

    int stageOf(int chunk, int microBatch) const
    {
        const bool isMirror = m_shape.schedule == Schedule::DualPipe && 2 * microBatch >= m_shape.microBatches;
        return chunkIdOf(m_shape.schedule, m_shape.stages, chunk, isMirror).stage;
    }

    std::optional<PassPlace> find(int chunk, PassLetter letter, int microBatch) const
    {
        const auto found = m_places.find({chunk, letter, microBatch});
        return found != m_places.end() ? std::optional(found->second) : std::nullopt;
    }

    std::optional<OrderFault> enter(PassPlace place)
    {
        const auto [chunk, letter, microBatch, isPaired] = at(place);
        if (const int stage = stageOf(chunk, microBatch); stage != place.stage)
            return OrderFault{fmt::format("{} belongs on stage {}, not on stage {}", nameAt(place), stage, place.stage),
                              "Deal the chunks out to the stages in turn, or two to each in a V",
                              {place},
                              place.stage};
        for (const PassLetter other : allOf<PassLetter>()) {
            const bool overlaps =
                other == letter || (other != Forward && letter != Forward && (other == Backward || letter == Backward));
            if (const std::optional<PassPlace> earlier = overlaps ? find(chunk, other, microBatch) : std::nullopt)
                return OrderFault{other == letter
                                      ? fmt::format("{} is there twice", nameAt(place))
                                      : fmt::format("{} repeats the work of {}", nameAt(place), nameAt(*earlier)),
                                  other == letter ? "Take one of them out" : "Write either B, or I and W",
                                  {*earlier, place},
                                  place.stage};
        }
        m_places[{chunk, letter, microBatch}] = place;
        return std::nullopt;
    }

    std::optional<PassLetter> missingFrom(int chunk, int microBatch) const
    {
        const auto has = [&](PassLetter letter) { return find(chunk, letter, microBatch).has_value(); };
        if (!has(Forward))
            return Forward;
        if (has(Backward) || (has(InputGradient) && has(WeightGradient)))
            return std::nullopt;
        return has(InputGradient) ? WeightGradient : has(WeightGradient) ? InputGradient : Backward;
    }

    std::optional<OrderFault> findMissing() const
    {
        constexpr std::size_t mostNamed = 5;
        std::vector<std::string> missing;
        int firstStage = 0;
        for (int microBatch = 0; microBatch < m_shape.microBatches && missing.size() <= mostNamed; ++microBatch) {
            for (int chunk = 0; chunk < chunkCount() && missing.size() <= mostNamed; ++chunk) {
                if (const std::optional<PassLetter> letter = missingFrom(chunk, microBatch)) {
                    const int stage = stageOf(chunk, microBatch);
                    firstStage = missing.empty() ? stage : firstStage;
                    missing.push_back(nameOf({chunk, *letter, microBatch}, stage, m_shape, m_names));
                }
            }
        }
        if (missing.empty())
            return std::nullopt;
        if (missing.size() > mostNamed)
            missing.back() = "and more";
        return OrderFault{"the order lacks " + joined(missing, ", "),
                          fmt::format("Give each of the {} an F, and a B or an I and a W, for each of the {}",
                                      formatCount(chunkCount(), "chunk"),
                                      formatCount(m_shape.microBatches, "micro-batch", "micro-batches")),
                          {},
                          firstStage};
    }

    /// A pass that this one needs and that has not run, if there is one.
    std::optional<PassPlace> awaitedBy(PassPlace place) const
    {
        const auto [chunk, letter, microBatch, isPaired] = at(place);
        const std::array needed{
            find(letter == Forward ? chunk - 1 : chunk, letter == WeightGradient ? InputGradient : Forward, microBatch),
            find(chunk + 1, Backward, microBatch), find(chunk + 1, InputGradient, microBatch)};
        for (const std::optional<PassPlace>& other :
             std::span(needed).first(letter == Backward || letter == InputGradient ? 3 : 1)) {
            if (other && other->index >= m_done[other->stage])
                return other;
        }
        return std::nullopt;
    }

    struct Wait {
        PassPlace waiter;
        PassPlace awaited;
    };

    /// What holds up the stage's next pass, or either half of its next pair.
    std::optional<Wait> waitOf(int stage) const
    {
        const PassPlace next{stage, m_done[stage]};
        for (int index = next.index; index <= next.index + (at(next).isPairedWithNext ? 1 : 0); ++index) {
            if (const std::optional<PassPlace> awaited = awaitedBy({stage, index}))
                return Wait{{stage, index}, *awaited};
        }
        return std::nullopt;
    }

    /// Runs all that can run. Returns what each stage is then left waiting for.
    std::map<int, Wait> runUntilStuck()
    {
        m_done.assign(m_shape.stages, 0);
        std::map<int, Wait> waits;
        for (bool hasMoved = true; std::exchange(hasMoved, false);) {
            waits.clear();
            for (int stage = 0; stage < m_shape.stages; ++stage) {
                while (m_done[stage] < std::ssize(m_order[stage]) && !waits.contains(stage)) {
                    if (const std::optional<Wait> wait = waitOf(stage)) {
                        waits.emplace(stage, *wait);
                    } else {
                        m_done[stage] += at({stage, m_done[stage]}).isPairedWithNext ? 2 : 1;
                        hasMoved = true;
                    }
                }
            }
        }
        return waits;
    }

    std::optional<OrderFault> findDeadlock()
    {
        const std::map<int, Wait> waits = runUntilStuck();
        if (waits.empty())
            return std::nullopt;
        // Each stuck stage waits for another, so following them for long enough ends in a circle.
        int first = waits.begin()->first;
        for (std::size_t hop = 0; hop < waits.size(); ++hop)
            first = waits.at(first).awaited.stage;

        constexpr std::size_t mostTold = 4;
        OrderFault fault{{}, "Move one of these, so that no pass stands before one that it waits for", {}, first};
        std::vector<std::string> links;
        for (int stage = first; links.empty() || stage != first; stage = waits.at(stage).awaited.stage) {
            const auto [waiter, awaited] = waits.at(stage);
            const PassPlace blocker = waits.at(awaited.stage).waiter;
            fault.passes.insert(fault.passes.end(), {waiter, awaited});
            links.push_back(fmt::format("{} waits for {}{}", nameAt(waiter), nameAt(awaited),
                                        blocker == awaited  ? ""
                                        : blocker == waiter ? ", which comes after it"
                                                            : ", which comes after " + nameAt(blocker)));
        }
        if (links.size() > mostTold) {
            links.resize(mostTold);
            links.back() = "and so on, in a circle";
        }
        fault.cause = "the order deadlocks: " + joined(links, "; ");
        return fault;
    }

    const PassOrder& m_order;
    OrderShape m_shape;
    PassNames m_names;
    std::map<std::tuple<int, PassLetter, int>, PassPlace> m_places;
    std::vector<int> m_done; ///< how many passes each stage has run
};

} // namespace

bool OrderShape::suits(Schedule other) const
{
    const ScheduleTraits& own = traitsOf(schedule);
    const ScheduleTraits& its = traitsOf(other);
    return own.hasChunks == its.hasChunks && own.isLooped == its.isLooped && own.isVShaped == its.isVShaped &&
           (its.splitsBackward || !own.splitsBackward);
}

OrderShape orderShapeOf(const PassOrder& order)
{
    const auto stages = static_cast<int>(order.size());
    OrderShape shape{.stages = stages};
    bool splits = false;
    for (const std::vector<OrderedPass>& row : order) {
        for (const OrderedPass& pass : row) {
            shape.chunks = std::max(shape.chunks, pass.chunk / stages + 1);
            shape.microBatches = std::max(shape.microBatches, pass.microBatch + 1);
            splits = splits || isAnyOf(pass.letter, {PassLetter::InputGradient, PassLetter::WeightGradient});
        }
    }
    const bool startsAtBothEnds = stages % 2 == 0 && !order.back().empty() && order.back().front().chunk == 0;
    if (shape.chunks == 1 && startsAtBothEnds)
        shape.schedule = Schedule::DualPipe;
    else if (shape.chunks == 1)
        shape.schedule = splits ? Schedule::ZbH1 : Schedule::OneForwardOneBackward;
    else if (shape.chunks == 2 && stages > 1 && hasItem(order.front(), 2 * stages - 1, &OrderedPass::chunk))
        shape.schedule = Schedule::ZbV;
    else
        shape.schedule = splits ? Schedule::InterleavedZb : Schedule::Interleaved;
    return shape;
}

Strategy withOrder(Strategy strategy, PassOrder order)
{
    const OrderShape shape = orderShapeOf(order);
    strategy.passOrder = std::move(order);
    if (!shape.suits(strategy.schedule))
        strategy.schedule = shape.schedule;
    if (traitsOf(strategy.schedule).isLooped)
        strategy.chunks = shape.chunks;
    return strategy;
}

std::string nameOf(const OrderedPass& pass, int stage, const OrderShape& shape, PassNames names)
{
    if (names == PassNames::AsInFiles)
        return cellOf(pass);
    return fmt::format("{}{}{} on stage {}", keyOf(pass.letter), pass.microBatch + 1,
                       shape.chunks > 1 ? fmt::format(" of chunk {}", pass.chunk) : "", stage);
}

std::optional<OrderFault> faultOf(const PassOrder& order, PassNames names)
{
    return FaultFinder(order, names).run();
}

void checkOwnOrder(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const OrderShape shape = orderShapeOf(strategy.passOrder);
    constexpr std::string_view giveUp = "or choose a built-in schedule";
    if (scenario.workload.mode == Mode::Inference) {
        if (report.breaks(Rule::InferenceSchedule))
            report.explain("the order of passes has backward passes, and inference has none", "Use the 1f1b schedule");
    } else if (shape.stages != strategy.pp || shape.microBatches != microBatchCount(scenario)) {
        if (report.breaks(Rule::OrderSuitsPipeline))
            report.explain(fmt::format("the order of passes is for {} and {}, not for {} and {}",
                                       formatCount(shape.stages, "stage"),
                                       formatCount(shape.microBatches, "micro-batch", "micro-batches"), strategy.pp,
                                       microBatchCount(scenario)),
                           fmt::format("Use those, {}", giveUp));
    } else if (!shape.suits(strategy.schedule) || shape.chunks != chunksOf(strategy) ||
               (shape.schedule == Schedule::DualPipe && shape.microBatches % 2 != 0)) {
        if (report.breaks(Rule::OrderSuitsPipeline))
            report.explain(fmt::format("the order of passes does not lay out its chunks and backward passes as {} does",
                                       labelOf(strategy.schedule)),
                           fmt::format("Leave the schedule and the chunks to the order, {}", giveUp));
    } else if (std::optional<OrderFault> fault = faultOf(strategy.passOrder, PassNames::AsDrawn);
               fault && report.breaks(Rule::OrderRuns)) {
        report.explain(std::move(fault->cause), std::move(fault->remedy));
    }
}

} // namespace shardscope
