#include "core/output/report_parts.h"

#include "core/settings/settings.h"

namespace shardscope {

JsonValue modelSummary(const Model& model)
{
    return {{"name", model.name},
            {"parameters", parameterCount(model)},
            {"active_parameters", activeParameterCount(model)},
            {"layers", layerCount(model)}};
}

JsonValue strategyJson(const Strategy& strategy)
{
    JsonValue object = jsonOf(strategy);
    object["chunks"] = chunksOf(strategy);
    if (strategy.hasPerStageDegrees())
        object.update({{"dp", mostReplicas(strategy)},
                       {"stages", formatStages(strategy.stages)},
                       {"device_order", strategy.groupOrder}});
    return object;
}

void addBars(JsonValue& object, const Breakdown& bars)
{
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (kind != TimeCategory::ExposedComm)
            object["serialized_s"][keyOf(kind)] = toSeconds(bars.serialized[kind]);
        if (!isTransfer(kind))
            object["overlapped_s"][keyOf(kind)] = toSeconds(bars.overlapped[kind]);
    }
}

} // namespace shardscope
