#include "core/search/search.h"

#include "core/base/ranges.h"
#include "core/search/family_search.h"
#include "core/search/serving/serving_search.h"
#include "core/search/stages/stage_search.h"
#include "core/trainers/trainer_rules.h"

#include <fmt/format.h>

#include <condition_variable>
#include <future>
#include <thread>

namespace shardscope {
namespace {

/// A family is pruned with what the families well before it found, and never with what others happen to have finished
/// by then. That makes the outcome the same on any number of threads, and lets this many run at once.
constexpr std::size_t mostFamiliesAtOnce = 32;

/// How many of the families before it a family knows of. The first know little, and so had better not be many.
std::size_t knownTo(std::size_t family)
{
    return family - std::min((family + 3) / 4, mostFamiliesAtOnce);
}

RunTable emptyTableFor(const Scenario& scenario, const SearchSpace& space, const SearchOptions& options)
{
    const std::vector<int> counts = space.allowed[SettingId::Gpus].among({});
    Scenario largest = scenario;
    scaleTo(largest.cluster, counts.empty() ? deviceCount(scenario.cluster) : counts.back());
    RunTable table = tableFor(largest);
    if (counts.size() > 1)
        table.name = fmt::format("{} on {} to {} {}", scenario.model.name, formatGrouped(counts.front()),
                                 formatGrouped(counts.back()), scenario.cluster.groups.front().device.name);
    table.headroom = options.headroom;
    return table;
}

/// Hands families out to the threads, and puts what they find in order.
class Search {
public:
    Search(const Scenario& scenario, const SearchSpace& space, const SearchOptions& options,
           const SearchListener& listener)
        : m_scenario(scenario),
          m_space(space),
          m_options(options),
          m_listener(listener),
          m_families(familiesOf(scenario, space))
    {
        m_outcome.table = emptyTableFor(scenario, space, options);
    }

    SearchOutcome run() &&
    {
        const int threads =
            m_options.threads > 0 ? m_options.threads : static_cast<int>(std::thread::hardware_concurrency());
        std::vector<std::future<void>> helpers;
        for (std::size_t helper = 1; helper < std::min<std::size_t>(threads, mostFamiliesAtOnce); ++helper)
            helpers.push_back(std::async(std::launch::async, [this] { work(); }));
        work();
        for (std::future<void>& helper : helpers)
            helper.get();
        return std::move(m_outcome);
    }

private:
    struct Finds {
        std::vector<Run> runs;
        Rejections rejected;
    };

    bool isOver() const { return m_abandoned || m_listener.stop.stop_requested(); }

    /// A scatter shows no more of the landscape for having more dots than these give.
    bool isSampled(std::size_t family, std::size_t microBatch) const
    {
        constexpr std::size_t mostSampled = 1500;
        return m_options.coverage == Coverage::Best && (family + microBatch) % (m_sizeCount / mostSampled + 1) == 0;
    }

    bool sharesFrontier(std::size_t one, std::size_t other) const
    {
        return m_families[one].gpus == m_families[other].gpus &&
               m_families[one].globalBatch == m_families[other].globalBatch &&
               m_families[one].balancesStages == m_families[other].balancesStages;
    }

    Frontier emptyFrontier() const
    {
        return {capacityRangeBytes(m_scenario.cluster).second * (1 - m_options.headroom), m_options.ranked,
                m_options.objective};
    }

    void work()
    {
        try {
            FamilySearch search(m_scenario, m_space, m_options, m_orders);
            for (std::size_t index = m_next++; index < m_families.size(); index = m_next++) {
                if (!searchFamily(search, index))
                    return;
            }
        } catch (...) {
            const std::scoped_lock lock(m_mutex);
            m_abandoned = true;
            m_hasFailed = true;
            m_advanced.notify_all();
            throw;
        }
    }

    bool searchFamily(FamilySearch& search, std::size_t index)
    {
        constexpr std::size_t runsToShowAtOnce = 64;
        Finds finds;
        bool isWhole = false;
        if (const std::shared_ptr<const Frontier> frontier = frontierFor(index); !isOver()) {
            isWhole = true;
            const auto samples = [&](std::size_t microBatch) { return isSampled(index, microBatch); };
            finds.rejected = search.run(m_families[index], *frontier, samples, [&](Run run) {
                const bool suffices = m_options.coverage == Coverage::FirstThatFits && !run.overflows();
                finds.runs.push_back(std::move(run));
                // The earliest unfinished family need not wait for its end to be seen.
                if (finds.runs.size() >= runsToShowAtOnce && m_finished == index) {
                    const std::scoped_lock lock(m_mutex);
                    publish(finds.runs);
                }
                isWhole = !isOver();
                return isWhole && !suffices;
            });
        }
        finish(index, std::move(finds), isWhole);
        return isWhole;
    }

    std::shared_ptr<const Frontier> frontierFor(std::size_t index)
    {
        const std::size_t known = knownTo(index);
        std::unique_lock lock(m_mutex);
        m_advanced.wait(lock, [&] { return m_finished >= known || m_hasFailed; });
        if (m_hasFailed || known == 0 || !sharesFrontier(known - 1, index))
            return std::make_shared<Frontier>(emptyFrontier());
        return m_frontiers.at(known);
    }

    void finish(std::size_t index, Finds finds, bool isWhole)
    {
        const std::scoped_lock lock(m_mutex);
        m_outcome.isComplete = m_outcome.isComplete && isWhole;
        m_waiting.emplace(index, std::move(finds));
        while (auto next = m_waiting.extract(m_finished)) {
            m_outcome.rejected += next.mapped().rejected;
            publish(next.mapped().runs);
            if (!m_snapshot)
                m_snapshot = std::make_shared<const Frontier>(m_frontier);
            m_frontiers.emplace(++m_finished, m_snapshot);
            if (m_finished < m_families.size() && !sharesFrontier(m_finished - 1, m_finished)) {
                m_frontier = emptyFrontier();
                m_snapshot.reset();
            }
        }
        m_frontiers.erase(m_frontiers.begin(), m_frontiers.lower_bound(knownTo(m_finished)));
        m_advanced.notify_all();
    }

    /// Moves the runs to the table. The mutex must be held.
    void publish(std::vector<Run>& runs)
    {
        if (const std::size_t room = mostRuns - m_outcome.table.runs.size(); runs.size() > room) {
            runs.resize(room);
            m_outcome.isComplete = false;
            m_abandoned = true;
        }

        for (Run& run : runs) {
            if (m_options.coverage != Coverage::Exhaustive) {
                m_frontier.add(run);
                m_snapshot.reset();
            }
            if (m_options.coverage == Coverage::FirstThatFits && !run.overflows())
                m_abandoned = true;
            m_outcome.table.runs.push_back(std::move(run));
        }
        runs.clear();
        if (m_listener.progressed)
            m_listener.progressed(m_outcome, static_cast<double>(m_finished) / static_cast<double>(m_families.size()));
    }

    const Scenario& m_scenario;
    const SearchSpace& m_space;
    const SearchOptions& m_options;
    const SearchListener& m_listener;
    std::vector<Family> m_families;
    std::size_t m_sizeCount = sumOf(m_families, [](const Family& family) { return family.microBatches.size(); });
    std::shared_ptr<OrderCache> m_orders = std::make_shared<OrderCache>();
    std::atomic<std::size_t> m_next = 0;
    std::atomic<std::size_t> m_finished = 0; ///< the families before this are all in the table
    std::atomic<bool> m_abandoned = false;

    std::mutex m_mutex;
    std::condition_variable m_advanced;
    bool m_hasFailed = false;
    std::map<std::size_t, Finds> m_waiting; ///< finished before their turn
    Frontier m_frontier = emptyFrontier();
    std::shared_ptr<const Frontier> m_snapshot;                         ///< of it; null once it has changed
    std::map<std::size_t, std::shared_ptr<const Frontier>> m_frontiers; ///< as it was after so many families
    SearchOutcome m_outcome;
};

std::vector<Run> searchStagesOfEachSize(Scenario scenario, const SearchSpace& space, const SearchOptions& options,
                                        const SearchListener& listener)
{
    std::vector<Run> runs;
    for (const Family& size : sizesOf(scenario, space)) {
        size.applyTo(scenario);
        append(runs, searchStages(scenario, space, options.headroom, listener));
    }
    return runs;
}

} // namespace

std::vector<std::pair<std::string_view, std::int64_t>> Rejections::byReason() const
{
    std::vector<std::pair<std::string_view, std::int64_t>> counts{
        {"certain not to fit in memory", tooLarge},
        {"offloads more than the host holds", tooLargeForHost},
        {"no trainer can start it", unstartable},
        {"fits under no trainer's own stack", tooLargeForTrainers},
        {"certain to be outdone by others", dominated}};
    for (const Rule rule : allOf<Rule>())
        counts.emplace_back(keyOf(rule), broken[rule]);
    append(counts, byTrainer);
    std::erase_if(counts, [](const auto& count) { return count.second == 0; });
    std::ranges::sort(counts, {}, [](const auto& count) { return std::pair(-count.second, count.first); });
    return counts;
}

Rejections& Rejections::operator+=(const Rejections& other)
{
    broken += other.broken;
    for (const auto& [rule, count] : other.byTrainer)
        byTrainer[rule] += count;
    unstartable += other.unstartable;
    tooLargeForTrainers += other.tooLargeForTrainers;
    tooLarge += other.tooLarge;
    tooLargeForHost += other.tooLargeForHost;
    dominated += other.dominated;
    return *this;
}

SearchRequest searchAround(const Scenario& scenario, SearchSpace limits, const SearchOptions& options)
{
    limits.trainerStacks = trainerStacksFor(scenario);
    const SearchSpace space = suitedTo(scenario, std::move(limits));
    return {withoutWhatVaries(scenario, space), space, options};
}

SearchOutcome search(const Scenario& scenario, const SearchSpace& space, const SearchOptions& options,
                     const SearchListener& listener)
{
    if (serves(scenario))
        return searchServing(scenario, space, options, listener);
    const SearchSpace suited = suitedTo(scenario, space);
    if (!suited.covers(StagePlans::Own) || options.coverage == Coverage::FirstThatFits)
        return Search(scenario, suited, options, listener).run();

    std::future<std::vector<Run>> own =
        std::async(options.threads == 1 ? std::launch::deferred : std::launch::async,
                   [&] { return searchStagesOfEachSize(scenario, suited, options, listener); });
    SearchOutcome outcome = Search(scenario, suited, options, listener).run();
    std::vector<Run>& runs = outcome.table.runs;
    const std::ptrdiff_t uniform = std::ssize(runs);
    std::ranges::move(own.get(), std::back_inserter(runs));
    const auto bySize = [](const Run& run) { return std::pair(run.gpus(), run.globalBatch); };
    std::ranges::inplace_merge(runs, runs.begin() + uniform, {}, bySize);
    outcome.isComplete = outcome.isComplete && !listener.stop.stop_requested();
    return outcome;
}

SearchOutcome searchGrid(const Scenario& scenario, int threads, const SearchListener& listener)
{
    return search(scenario, scatterGridAround(scenario), {.coverage = Coverage::Exhaustive, .threads = threads},
                  listener);
}

std::optional<Run> firstFitOnMoreGpus(const Scenario& scenario, const SearchSpace& space, SearchOptions options,
                                      const std::stop_token& stop)
{
    if (isMixed(scenario.cluster))
        return std::nullopt;
    options.coverage = Coverage::FirstThatFits;
    options.ranked = 0;
    const auto fitOn = [&](int gpus) -> std::optional<Run> {
        SearchSpace scaled = space;
        scaled.allowed[SettingId::Gpus] = Allowed::oneOf(gpus);
        const std::vector<Run> runs = search(scenario, scaled, options, {{}, stop}).table.runs;
        const auto fitting = std::ranges::find(runs, false, &Run::overflows);
        return fitting == runs.end() ? std::nullopt : std::optional(*fitting);
    };
    const std::vector<int> counts = space.allowed[SettingId::Gpus].among({});
    const int perNode = scenario.cluster.groups.front().devicesPerNode;
    for (int tooFew = counts.empty() ? deviceCount(scenario.cluster) : counts.back(); tooFew <= maxDevices / 2;
         tooFew *= 2) {
        std::optional<Run> doubled = fitOn(2 * tooFew);
        if (!doubled)
            continue;
        const int step = tooFew < perNode ? 1 : std::max(1, tooFew / 8 / perNode) * perNode;
        for (int gpus = (tooFew / step + 1) * step; gpus < 2 * tooFew; gpus += step) {
            if (std::optional<Run> fewer = fitOn(gpus))
                return fewer;
        }
        return doubled;
    }
    return std::nullopt;
}

} // namespace shardscope
