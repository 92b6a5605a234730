#include "core/explore/sweep_request.h"

#include "core/explore/comparison.h"
#include "core/settings/knobs.h"

namespace shardscope {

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
