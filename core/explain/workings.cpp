#include "core/explain/workings.h"

#include "core/base/ranges.h"

namespace shardscope {

DerivationStep timeStep(std::string name, double seconds, std::string formula, std::string values)
{
    return {std::move(name), std::move(formula), std::move(values), formatDuration(fromSeconds(seconds)), seconds};
}

DerivationStep timeStep(std::string name, Duration time, std::string formula, std::string values)
{
    return timeStep(std::move(name), toSeconds(time), std::move(formula), std::move(values));
}

DerivationStep memoryStep(std::string name, double bytes, std::string formula, std::string values)
{
    return {std::move(name), std::move(formula), std::move(values), formatBytes(bytes), bytes};
}

void addSum(Derived& part, std::string name, bool isTime)
{
    double sum = sumOf(part.steps, &DerivationStep::amount);
    std::string formula = part.steps.size() > 1 ? "their sum" : "";
    part.steps.push_back(isTime ? timeStep(std::move(name), sum, std::move(formula))
                                : memoryStep(std::move(name), sum, std::move(formula)));
}

std::string placeOf(const Result& result, int device)
{
    return "stage " + result.nameOf(result.devices[device]);
}

int tightestDevice(const Result& result)
{
    return static_cast<int>(std::ranges::max_element(result.devices, {}, &StageSummary::overshootBytes) -
                            result.devices.begin());
}

} // namespace shardscope
