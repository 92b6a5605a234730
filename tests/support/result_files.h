#pragma once

#include "core/explore/figure_data.h"
#include "tests/support/fixtures.h"

namespace shardscope::test {

/// DistIR's header above these rows.
std::string gridCsv(std::string_view rows);

/// Model "a": Base 100 samples/s in 0.1 s; D 300 at 30 GB, and 200 in 0.05 s; P 150; a hybrid 400; a failed T.
/// Model "b" has no Base: T 50, P 80 and a hybrid 120.
std::string twoModelsCsv();

/// A tree of Papaya's, whose folder it returns. On one V100, for a batch b:
///   exact       0.1 + 0.01 b s and 1000 + 2000 b MiB, for b = 1, 2, 4; 8 fails
///   checkpoint  0.1 + 0.015 b s and 1000 + 200 b MiB, for b = 10, 20, 40
/// On four, exact reaches 100 samples/s. Another network reaches 999 on one.
std::string writeBenchmarks(const Scratch& scratch);

/// The files' runs in one table.
std::shared_ptr<const RunTable> runsOf(const std::vector<std::string>& paths, const ColumnMap& columns = {});

template <class Data>
Data analysed(const std::vector<std::string>& paths, const FigureRequest& request)
{
    return std::get<Data>(analyse(runsOf(paths), request));
}

/// It must be there.
const BatchSeries& seriesNamed(const SeriesSet& set, std::string_view name, std::int64_t gpus);

} // namespace shardscope::test
