#pragma once

#include "core/study/report.h"

#include <QString>

namespace shardscope {

/// The scenario, the verdict and the tables, as rich text.
QString htmlOf(const Report& report);

} // namespace shardscope
