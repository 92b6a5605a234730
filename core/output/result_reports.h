#pragma once

#include "core/runs/agreement.h"
#include "core/runs/series.h"
#include "core/runs/speedup.h"
#include "core/syntax/json_writing.h"

#include <iosfwd>

namespace shardscope {

// What the figures of results come to, as JSON and as CSV, in seconds and bytes.

JsonValue speedupsJson(const Speedups& speedups);
JsonValue agreementJson(const Agreement& agreement);

/// An entry for each series, with its fits and its score.
JsonValue seriesJson(std::span<const SeriesSet> sets);

void writeSpeedupCsv(std::ostream& out, const Speedups& speedups);

/// The rows without a partner follow the pairs, each with its reason.
void writeAgreementCsv(std::ostream& out, const Agreement& agreement);

/// A row for each series.
void writeSeriesCsv(std::ostream& out, std::span<const SeriesSet> sets);

/// A row for each point, with the figures of its series.
void writeBatchCsv(std::ostream& out, std::span<const SeriesSet> sets);

} // namespace shardscope
