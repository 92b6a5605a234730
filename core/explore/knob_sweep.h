#pragma once

#include "core/presets/attachments.h"
#include "core/step/evaluation.h"

#include <iosfwd>
#include <stop_token>

namespace shardscope {

inline constexpr std::size_t mostSweptValues = 200;

struct SweptPoint {
    std::optional<Readings> readings; ///< none if it breaks a rule
    std::string detail;               ///< the strategy, or else that rule
};

struct SweptLine {
    Pin start;
    std::vector<SweptPoint> points; ///< one for each value
};

/// One setting run through some values, from each of several scenarios.
struct KnobSweep {
    std::string key;
    std::string label;
    std::string unit;
    double unitScale = 1;
    bool isChoice = false;
    std::vector<double> values; ///< ascending, unless they are choices
    std::vector<std::string> valueLabels;
    std::vector<std::string> valueKeys;
    std::vector<SweptLine> lines;
};

/// "2,4,8" in the units that the key names; if `text` is empty, those worth trying. Throws InputError at `place`.
std::vector<double> parseKnobValues(Scenario scenario, std::string_view key, std::string_view text,
                                    std::string_view place);

KnobSweep sweepKnob(std::vector<Pin> starts, std::string_view key, std::vector<double> values,
                    const std::stop_token& stop = {});

void writeSweepCsv(std::ostream& out, const KnobSweep& sweep);

/// What the flags --vary, --values and --result ask for.
struct SweepRequest {
    std::string key = "micro_batch";
    std::string values; ///< empty: those worth trying
    Metric result = Metric::Throughput;

    bool operator==(const SweepRequest&) const = default;
};

/// Throws InputError.
SweepRequest sweepRequestOf(const FigureFlags& flags);
FigureFlags flagsOf(const SweepRequest& request);

/// From the scenario and from each pin. Throws InputError.
KnobSweep sweepOf(const SweepRequest& request, const Scenario& scenario, const std::vector<Pin>& pins,
                  const std::stop_token& stop = {});

} // namespace shardscope
