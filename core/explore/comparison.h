#pragma once

#include "core/base/input_error.h"
#include "core/presets/attachments.h"
#include "core/step/evaluation.h"

#include <iosfwd>

namespace shardscope {

struct Contender {
    std::string name;
    std::shared_ptr<const Evaluation> evaluation;
    std::optional<std::size_t> pin; ///< none for the scenario that is not pinned
};

struct Comparison {
    std::vector<Contender> contenders;
    std::size_t baseline = 0; ///< among the contenders
    Flags budget{};
    Warnings notes; ///< on pins that break a rule, and are left out
};

/// The pins, and then `current` unless it is one of them. Each has a name.
std::vector<Pin> namedWith(std::vector<Pin> pins, const Scenario& current);

/// Compares the pins and `current`. What `earlier` has simulated is not simulated again.
Comparison comparisonOf(const Attachments& attachments, const Scenario& current, const Comparison& earlier = {});

struct ComparisonRow {
    std::string label;
    std::vector<std::string> cells;
    std::optional<Metric> metric; ///< none for a setting
};

/// The settings that differ, and then the results with their change from the baseline.
std::vector<ComparisonRow> tableOf(const Comparison& comparison);

/// One under the other, each under its name.
Timeline stackedTimelinesOf(const Comparison& comparison);

void writeComparisonCsv(std::ostream& out, const Comparison& comparison);

} // namespace shardscope
