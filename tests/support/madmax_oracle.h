#pragma once

#include "core/cost/work.h"

#include <QJsonObject>

namespace shardscope::test {

struct OracleStep {
    double seconds = 0;
    EnumArray<TimeCategory, double> sums;
};

/// MAD-Max's step, event by event from its published rules, with its defects put right. It shares nothing with the
/// engine, and knows no pipelines.
OracleStep madMaxOracle(const QJsonObject& model, const QJsonObject& system, const QJsonObject& task);

} // namespace shardscope::test
