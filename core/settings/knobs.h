#pragma once

#include "core/scenario/scenario.h"
#include "core/syntax/json_node.h"

namespace shardscope {

enum class KnobSection : std::uint8_t { Strategy, Workload, Cluster, Stack, Model };

constexpr auto namesOf(KnobSection)
{
    return std::to_array<EnumName>({{"strategy", "Strategy"},
                                    {"workload", "Workload"},
                                    {"cluster", "Cluster"},
                                    {"stack", "Stack"},
                                    {"model", "Model"}});
}

/// A setting that has a number or a choice, bound to the scenario that it was asked of.
struct Knob {
    std::string key; ///< "tp", "gpus", "between_nodes.bytes_per_s", "stack.overlap_sends"
    std::string label;
    KnobSection section;
    Field field;

    const Domain& domain() const { return field.binding.domain; }
    double value() const { return field.binding.get(); }
};

/// Of a mixed cluster, those of its first group.
std::vector<Knob> knobsOf(Scenario& scenario);

/// A hyphen counts as an underscore. Throws InputError at `place`.
Knob knobNamed(Scenario& scenario, std::string_view key, std::string_view place = {});

/// Every choice or divisor, or else doublings either side of the present value.
std::vector<double> valuesWorthTrying(Scenario scenario, std::string_view key);

/// One line of what a scenario is.
struct Fact {
    std::string key;
    std::string label;
    KnobSection section;
    std::string text;
};

/// The same keys in the same order for every scenario: the names of its parts, its knobs, and its lists.
std::vector<Fact> factsOf(Scenario scenario);

} // namespace shardscope
