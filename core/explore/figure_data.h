#pragma once

#include "core/open/row_scenarios.h"
#include "core/runs/agreement.h"
#include "core/runs/run_query.h"
#include "core/runs/series.h"
#include "core/runs/speedup.h"
#include "core/search/batch_sweep.h"

#include <stop_token>

namespace shardscope {

// From a table of runs to what a figure shows. The window, `plot` and studies all come this way.

enum class ResultFigure : std::uint8_t { Tradeoff, Speedup, Accuracy, Scaling, Batch };

struct ResultFigureTraits {
    EnumName name;
    std::string_view help;
    std::string_view controls;    ///< the flags of `plot` that have a control in a table's tab
    std::string_view moreFlags{}; ///< the others that it takes, beyond those of all figures of runs
};

constexpr auto traitTableOf(ResultFigure)
{
    return std::to_array<ResultFigureTraits>({
        {{"tradeoff", "Tradeoff"},
         "Peak memory against throughput or latency, for every run",
         "--against",
         "--by --memory-limit --color-by"},
        {{"speedup", "Speedup"}, "The best D, T, P and Hybrid over Base", "--against --memory-limit", "--by"},
        {{"accuracy", "Accuracy"}, "Simulated against measured runs", "--quantity", "--against --by"},
        {{"scaling", "Scaling"},
         "The best throughput against the number of GPUs",
         "--lines --memory-limit",
         "--methods"},
        {{"batch", "Batch"},
         "Throughput and memory against the batch: does saving memory pay?",
         "--lines --memory-limit",
         "--methods"},
    });
}

struct FigureRequest {
    ResultFigure kind = ResultFigure::Tradeoff;
    RunQuery query{};      ///< its objective is throughput or latency
    std::string subject{}; ///< only the runs of this model, or with this label
    std::optional<double> memoryLimitBytes{};
    Measure measure = Measure::Throughput;
    std::optional<Lines> lines{};
    std::optional<int> gpus{};      ///< only the runs on so many
    std::optional<int> shownGpus{}; ///< a batch figure shows the runs on so many, if it has any
    Request ofRows{};               ///< for measured runs that have no simulated ones beside them
};

struct Tradeoffs {
    Scatter whole;
    std::vector<Scatter> facets;
};

struct Scaling {
    std::vector<SeriesSet> sets;
};

/// The figure shows one set, on one number of GPUs.
struct Batches {
    std::vector<SeriesSet> sets;
    std::size_t shown = 0;
    std::int64_t gpus = 1;
};

using FigureData = std::variant<Tradeoffs, Speedups, Agreement, Scaling, Batches>;

/// The runs must have their sources. Throws InputError where there is nothing to show, and says why.
FigureData analyse(const std::shared_ptr<const RunTable>& table, const FigureRequest& request,
                   const std::stop_token& stop = {});

/// The runs that our engine makes of a scenario, for a speedup, a scaling or a batch figure.
RunTable runsFor(const FigureRequest& request, const Scenario& scenario, Sweep sweep, const std::stop_token& stop = {});

} // namespace shardscope
