#include "core/presets/distir_setting.h"

#include "core/base/text.h"

namespace shardscope {

Workload asInDistir(Workload workload, const Model& model)
{
    constexpr int promptTokens = 8;
    workload.optimizer = Optimizer::Sgd;
    workload.precision = Precision::Fp16;
    workload.mode = isDecoder(model) ? Mode::Inference : Mode::Train;
    if (isDecoder(model)) {
        workload.sequence = promptTokens;
        workload.newTokens = 0;
    }
    return workload;
}

bool namesDistirCluster(std::string_view fileName)
{
    const std::string name = lowercase(fileName);
    return std::ranges::any_of(std::array{"_dgx_", "v100", "_backend_"},
                               [&](const char* part) { return name.find(part) != std::string::npos; });
}

} // namespace shardscope
