#include "core/explore/knob_sweep.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/explore/comparison.h"
#include "core/open/edits.h"
#include "core/plan/validity.h"
#include "core/runs/run_table.h"
#include "core/settings/knobs.h"
#include "core/syntax/csv.h"

#include <fmt/format.h>

namespace shardscope {

namespace {

SweptPoint pointOf(const Scenario& scenario)
{
    if (const std::vector<Violation> broken = violations(scenario); !broken.empty())
        return {{}, broken.front().cause};
    try {
        const Result result = simulateStep(scenario);
        return {readingsOf(result, breakdownOf(result, busiestStage(result))), describeInFull(result)};
    } catch (const InputError& error) {
        return {{}, error.what()};
    }
}

/// Commas or spaces separate the values, but "400 Gb/s" is one.
std::vector<std::string> itemsOf(std::string_view text, std::string_view like)
{
    std::vector<std::string> items;
    for (const std::string_view word : wordsOf(text, ", ")) {
        const bool isUnit = !like.empty() && word.find_first_of("0123456789") == std::string_view::npos;
        if (isUnit && !items.empty())
            items.back().append(" ").append(word);
        else
            items.emplace_back(word);
    }
    return items;
}

} // namespace

std::vector<double> parseKnobValues(Scenario scenario, std::string_view key, std::string_view text,
                                    std::string_view place)
{
    const Knob knob = knobNamed(scenario, key, place);
    std::vector<double> values;
    for (const std::string& word : itemsOf(text, knob.domain().unit.suffix)) {
        if (const double value = JsonNode::ofFlag(std::string(place), word).valueIn(knob.domain());
            !hasItem(values, value))
            values.push_back(value);
        if (values.size() > mostSweptValues)
            throw InputError({}, place, "there are too many values", fmt::format("Give {} at most", mostSweptValues));
    }
    return values.empty() ? valuesWorthTrying(scenario, key) : values;
}

KnobSweep sweepKnob(std::vector<Pin> starts, std::string_view key, std::vector<double> values,
                    const std::stop_token& stop)
{
    Scenario sample = starts.back().scenario;
    const Knob knob = knobNamed(sample, key);
    KnobSweep sweep;
    sweep.key = knob.key;
    sweep.label = knob.label;
    sweep.unit = knob.domain().unit.suffix;
    sweep.unitScale = knob.domain().unit.scale;
    sweep.isChoice = knob.domain().isSpelled() || knob.domain().type == Domain::Type::Switch;
    sweep.values = std::move(values);
    if (!sweep.isChoice)
        std::ranges::sort(sweep.values);
    for (const double value : sweep.values) {
        sweep.valueLabels.push_back(knob.domain().describe(value));
        sweep.valueKeys.push_back(knob.domain().spell(value));
    }

    // Starts that differ only in the swept setting would give the same line.
    for (Pin& start : starts) {
        const auto isRepeatOf = [&](const SweptLine& earlier) {
            return std::ranges::all_of(sweep.values, [&](double value) {
                return withKnob(start.scenario, key, value) == withKnob(earlier.start.scenario, key, value);
            });
        };
        if (std::ranges::any_of(sweep.lines, isRepeatOf))
            continue;
        SweptLine& line = sweep.lines.emplace_back(SweptLine{std::move(start), {}});
        for (const double value : sweep.values)
            line.points.push_back(stop.stop_requested() ? SweptPoint()
                                                        : pointOf(withKnob(line.start.scenario, key, value)));
    }
    return sweep;
}

void writeSweepCsv(std::ostream& out, const KnobSweep& sweep)
{
    CsvWriter csv(out);
    csv.text("name").text(sweep.key);
    for (const Metric metric : allOf<Metric>())
        csv.text(fmt::format("{}{}", keyOf(metric), isTime(metric) ? "_s" : metric == Metric::Memory ? "_bytes" : ""));
    csv.header({"throughput_unit", "fits", "detail"});
    for (const SweptLine& line : sweep.lines) {
        for (std::size_t index = 0; index < line.points.size(); ++index) {
            const std::optional<Readings>& readings = line.points[index].readings;
            csv.text(line.start.name).text(sweep.valueKeys[index]);
            for (const Metric metric : allOf<Metric>())
                csv.number(readings && readings->has(metric) ? std::optional(readings->values[metric]) : std::nullopt);
            csv.text(readings ? readings->throughputUnit : "").number(readings && readings->fits ? 1 : 0);
            csv.text(line.points[index].detail).endRow();
        }
    }
}

SweepRequest sweepRequestOf(const FigureFlags& flags)
{
    SweepRequest request;
    for (const auto& [flag, value] : flags) {
        if (flag == "--vary")
            request.key = value;
        else if (flag == "--values")
            request.values = value;
        else if (flag == "--result")
            request.result = JsonNode::ofFlag(flag, value).choice<Metric>();
    }
    return request;
}

FigureFlags flagsOf(const SweepRequest& request)
{
    FigureFlags flags{{"--vary", request.key}, {"--result", std::string(keyOf(request.result))}};
    if (!request.values.empty())
        flags["--values"] = request.values;
    return flags;
}

KnobSweep sweepOf(const SweepRequest& request, const Scenario& scenario, const std::vector<Pin>& pins,
                  const std::stop_token& stop)
{
    Scenario sample = scenario;
    const std::string key = knobNamed(sample, request.key, "--vary").key;
    return sweepKnob(namedWith(pins, scenario), key, parseKnobValues(scenario, key, request.values, "--values"), stop);
}

} // namespace shardscope
