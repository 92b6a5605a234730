#include "core/open/bare_pipeline.h"

#include "core/base/text.h"

namespace shardscope {

Scenario barePipelineOf(Request request, Warnings& warnings)
{
    constexpr int usualStages = 4;
    request.model.emplace().name = "stated times";
    request.model->layers = {{maxLayers, {Dense()}}};
    const auto assume = [&](SettingId id, int value) { request.assume(id, value, settingOf(id).flag()); };
    if (!request.states(SettingId::GlobalBatch) || !request.states(SettingId::MicroBatches))
        assume(SettingId::MicroBatch, 1);
    if (!request.states(SettingId::OwnOrder)) {
        assume(SettingId::Pp, usualStages);
        if (!request.states(SettingId::GlobalBatch))
            assume(SettingId::MicroBatches, 2 * request.find(SettingId::Pp)->count(1, maxLayers));
    }
    return resolve(request, warnings);
}

} // namespace shardscope
