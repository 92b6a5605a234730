#pragma once

// A Scenario is a plain value: a model, a cluster, a strategy, a workload and a stack. When this header is installed,
// the text of each header below takes the place of its line.

// clang-format off
#include "core/base/enums.h"
#include "core/base/input_error.h"
#include "core/base/units.h"
#include "core/scenario/blocks/block_traits.h"
#include "core/scenario/blocks/attention.h"
#include "core/scenario/blocks/embeddings.h"
#include "core/scenario/blocks/heads.h"
#include "core/scenario/blocks/mlp.h"
#include "core/scenario/blocks/profiled.h"
#include "core/scenario/blocks/recurrent.h"
#include "core/scenario/blocks/residual.h"
#include "core/scenario/blocks/weight_formats.h"
#include "core/scenario/numerics.h"
#include "core/scenario/profile.h"
#include "core/scenario/model.h"
#include "core/scenario/workload.h"
#include "core/scenario/cluster.h"
#include "core/scenario/class_strategy.h"
#include "core/scenario/stage_shape.h"
#include "core/scenario/layer_execution.h"
#include "core/scenario/pass_order.h"
#include "core/scenario/strategy.h"
#include "core/scenario/stack.h"
#include "core/scenario/scenario.h"
// clang-format on

#include <map>

namespace shardscope {

/// Settings by the keys that `shardscope list settings` shows, with their values as a flag takes them.
using SettingValues = std::map<std::string, std::string>;

} // namespace shardscope
