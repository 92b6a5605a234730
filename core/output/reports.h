#pragma once

#include "core/engine/breakdown.h"
#include "core/engine/timeline.h"
#include "core/explore/cluster_choice.h"
#include "core/explore/serving_answer.h"
#include "core/open/input.h"
#include "core/runs/agreement.h"
#include "core/runs/series.h"
#include "core/runs/serving_score.h"
#include "core/runs/speedup.h"
#include "core/search/summary.h"
#include "core/step/schedule_chart.h"
#include "core/syntax/json_writing.h"

#include <iosfwd>

namespace shardscope {

// The JSON that commands print. Its keys are a contract with scripts.

/// `log` is that of this very run, if there is one.
std::string simulationJson(const Result& result, const std::optional<RunConfig>& log, const Warnings& warnings,
                           const Budget& budget = {});

/// Of a pipeline with stated times.
std::string scheduleJson(const ScheduleChart& chart, const Warnings& warnings);

/// A search keeps only its runs' totals, so `resultOf` simulates one again in full.
std::string searchJson(const SearchOutcome& outcome, const SearchSummary& summary, Objective objective,
                       const std::function<Result(const Run&)>& resultOf, double elapsedSeconds,
                       const Warnings& warnings = {}, std::span<const ListedPlan> shortList = {},
                       std::string_view whyNot = {});

std::string clusterChoiceJson(const ClusterChoice& choice, const Warnings& warnings);

std::string scoreJson(const Score& score, const Predictions& predictions, const Warnings& warnings);

std::string scoreJson(const ServingScore& score, const Predictions& predictions, const Warnings& warnings);

/// With the keys of `searchJson`, as far as they apply.
std::string servingSearchJson(const ServingAnswer& answer, const Scenario& scenario, double elapsedSeconds,
                              const Warnings& warnings);

/// One input's object; for several, an object whose "inputs" lists them. Its keys are a contract with scripts.
std::string inspectionJson(std::span<const Input> inputs);

// What the JSON of a simulation and that of an inspected file have in common.

JsonValue resultJson(const Result& result);
/// The keys that only a server's result has. Of the budget only the price counts.
void addServing(JsonValue& object, const Result& result, const Budget& budget);
/// The keys that the searches of training and of serving share.
JsonValue outcomeJson(const SearchOutcome& outcome, const SearchSummary& summary,
                      const std::function<JsonValue(const Run&)>& runJson, double elapsedSeconds);
JsonValue modelSummary(const Model& model);
JsonValue strategyJson(const Strategy& strategy);
void addBars(JsonValue& object, const Breakdown& bars);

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

class MemoryOverTime;
struct Mesh;

// The numbers behind the figures, as CSV in seconds and bytes.

void writeTimelineCsv(std::ostream& out, const Timeline& timeline, Interval view);
void writeBreakdownCsv(std::ostream& out, const Breakdown& bars);
void writeBreakdownsCsv(std::ostream& out, const Breakdown& simulated, const Breakdown& measured);
void writeMemoryCsv(std::ostream& out, std::span<const StageSummary> stages);

void writeMemoryOverTimeCsv(std::ostream& out, const MemoryOverTime& course);
void writeMeshCsv(std::ostream& out, const Mesh& mesh);
void writeProfilesCsv(std::ostream& out, const Model& model);

} // namespace shardscope
